"""What an import reads and writes in bulk."""

from collections.abc import Collection as Many
from collections.abc import Sequence
from typing import NamedTuple

from pymongo import InsertOne, UpdateOne
from pymongo.errors import BulkWriteError

from daybell.adapters.mongo.control import CONTROL
from daybell.adapters.mongo.damage import QueryResult, read_all
from daybell.adapters.mongo.database import Database
from daybell.adapters.mongo.devices import DeviceStore, StoredDevice, device_key
from daybell.adapters.mongo.documents import (
    Document,
    driver_errors,
    duplicate_positions,
    to_document,
    to_overwrite,
)
from daybell.domain.users.device import Device


class ImportedDevice(StoredDevice):
    arrived_with_native: bool | None = None
    """An import gave it a native token. If it has none now, that one failed, and the same file mustn't restore it."""


class DeviceWrite(NamedTuple):
    device: ImportedDevice
    old: ImportedDevice | None


class ImportStore:
    def __init__(self, db: Database) -> None:
        self._tokens = db.collection(DeviceStore.NAME)
        self._control = db.collection(CONTROL)

    @driver_errors()
    def devices(self, user_ids: Many[str], arriving: Many[Device]) -> QueryResult[ImportedDevice]:
        """Returns every device of these users, and the active devices that hold a token of the arriving ones."""
        owned = {"userId": {"$in": list(user_ids)}}
        holding = {"fingerprint": {"$in": [device.fingerprint for device in arriving]}, "active": True}
        found = [*self._tokens.find(owned, hint="by_user"), *self._tokens.find(holding, hint="one_owner")]
        if native := [device.native_fingerprint for device in arriving if device.native]:
            holding = {"nativeFingerprint": {"$in": native, "$exists": True}, "active": True}
            found += self._tokens.find(holding)
        return read_all("device", ImportedDevice.model_validate, found)

    @driver_errors()
    def write_devices(self, writes: Sequence[DeviceWrite]) -> bool:
        """Returns False if a login or a retirement changed one of the devices first.

        The writes are made in order, because one device must give up a token before another takes it.
        """
        if not writes:
            return True
        try:
            result = self._tokens.bulk_write([_guarded_write(*write) for write in writes])
        except BulkWriteError as error:
            duplicate_positions(error)
            return False
        return result.inserted_count + result.matched_count == len(writes)

    @driver_errors()
    def stored_before(self, batch: str) -> set[int]:
        """Returns the positions in this batch of the users whom an import stored in format 1 or 1.1.

        Those formats kept nothing else by which an erased user can be recognized.
        """
        return set((self._control.find_one({"_id": f"import/{batch}"}) or {}).get("stored", ()))

    @driver_errors()
    def history_of(self, item: str) -> list[str]:
        """Returns the digests of what the last import gave for a shared item. They outlast its deletion."""
        return list((self._control.find_one({"_id": f"imported/{item}"}) or {}).get("digests", ()))

    @driver_errors()
    def save_history(self, item: str, digests: Sequence[str]) -> None:
        self._control.replace_one({"_id": f"imported/{item}"}, {"digests": digests}, upsert=True)


def _guarded_write(device: ImportedDevice, old: Device | None) -> InsertOne[Document] | UpdateOne:
    key = {"_id": device_key(device.user_id, device.device_id)}
    if old is None:
        return InsertOne(key | to_document(device))
    tokens = {"fingerprint": old.fingerprint, "nativeFingerprint": old.native_fingerprint}
    update = to_overwrite(device, exclude={"alarms"} if device.continues(old) else None)
    return UpdateOne(key | tokens | {"imported": True, "active": old.active}, update)

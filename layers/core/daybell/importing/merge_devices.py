"""Merges incoming devices with the stored ones, so that each token keeps a single active owner."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from daybell.adapters.mongo.devices import StoredDevice
from daybell.adapters.mongo.imports import DeviceWrite
from daybell.domain.users.device import MAX_ACTIVE_DEVICES, Device, Retirement
from daybell.importing.incoming import ImportOutcome, IncomingDevice, IncomingUser


class DeviceMerge:
    """Decides the device writes for one batch, and collects them in `writes` without storing them.

    `stored` has every device of the batch's users, and every active device that has one of the batch's tokens.
    """

    def __init__(self, stored: Iterable[StoredDevice], now: datetime) -> None:
        self.writes: list[DeviceWrite] = []
        self._now = now
        self._of_user: defaultdict[str, dict[str, StoredDevice]] = defaultdict(dict)
        self._token_owners: dict[str, StoredDevice] = {}
        for device in stored:
            self._remember(device)

    def merge(self, user: IncomingUser) -> dict[int, ImportOutcome]:
        """Merges a user's devices, the most recently seen first, so that those stay active if there are too many."""
        newest = sorted(user.devices.items(), key=lambda item: item[1].device.last_seen_at, reverse=True)
        return {position: self._merge(device) for position, device in newest}

    def active(self, user_id: str) -> list[StoredDevice]:
        return [device for device in self._of_user[user_id].values() if device.active]

    def _merge(self, incoming: IncomingDevice) -> ImportOutcome:
        new = incoming.device
        old = self._of_user[new.user_id].get(new.device_id)
        if old is None:
            return self._add(incoming)
        if (old.token, old.active) == (new.token, new.active):
            return ImportOutcome.UNCHANGED
        file_retires_it = old.imported and old.active and old.token == new.token
        if not (file_retires_it or _is_newer(incoming, old)) or (
            new.active and self._reason_to_retire(incoming)
        ):
            return ImportOutcome.KEPT
        self._write(new.model_copy(update={"active_since": old.active_since}) if old.active else new, old)
        return ImportOutcome.UPDATED

    def _add(self, incoming: IncomingDevice) -> ImportOutcome:
        """Adds a device that Daybell doesn't have.

        One that can't be active is stored as retired, so that a later import doesn't take it for new and activate
        it.
        """
        reason = self._reason_to_retire(incoming) if incoming.device.active else None
        self._write(self._retired(incoming.device, reason) if reason else incoming.device, None)
        return ImportOutcome.KEPT if reason else ImportOutcome.ADDED

    def _reason_to_retire(self, incoming: IncomingDevice) -> str | None:
        """Returns why this device can't be active, or None if it can. It may retire the token's current owner.

        A token that Daybell has retired for this user stays retired, even if it comes back under another device
        id.
        """
        new = incoming.device
        others = [old for old in self._of_user[new.user_id].values() if old.device_id != new.device_id]
        for other in others:
            if other.token == new.token and not other.active and not other.arrived_retired:
                return other.retired_reason
        if sum(other.active for other in others) >= MAX_ACTIVE_DEVICES:
            return Retirement.TOO_MANY_DEVICES
        return None if self._try_to_free_token(incoming) else Retirement.TOKEN_MOVED

    def _try_to_free_token(self, incoming: IncomingDevice) -> bool:
        """Retires the token's owner if the incoming device is newer. Returns whether the token is now free."""
        owner = self._token_owners.get(incoming.device.fingerprint)
        if owner and _is_newer(incoming, owner):
            self._write(self._retired(owner, Retirement.TOKEN_MOVED), owner)
        return incoming.device.fingerprint not in self._token_owners

    def _retired(self, device: Device, reason: str) -> Device:
        return device.model_copy(update={"active": False, "retired_at": self._now, "retired_reason": reason})

    def _write(self, device: Device, old: StoredDevice | None) -> None:
        if old and old.active:
            self._token_owners.pop(old.fingerprint, None)
        imported = StoredDevice(**vars(device) | {"imported": True, "arrived_retired": not device.active})
        self.writes.append(DeviceWrite(imported, old))
        self._remember(imported)

    def _remember(self, device: StoredDevice) -> None:
        self._of_user[device.user_id][device.device_id] = device
        if device.active:
            self._token_owners[device.fingerprint] = device


def _is_newer(incoming: IncomingDevice, old: StoredDevice) -> bool:
    """Whether an incoming device may replace a stored one.

    It may if it was seen later and the stored one came from a file too. A login or a retirement in Daybell is
    final.
    """
    last_written_by_import = bool(old.imported and (old.active or old.arrived_retired))
    return (
        last_written_by_import and incoming.has_last_seen and incoming.device.last_seen_at > old.last_seen_at
    )

"""Who wins between a file and Daybell, for devices and their tokens."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from daybell.adapters.mongo.devices import StoredDevice
from daybell.adapters.mongo.imports import DeviceWrite
from daybell.domain.users.device import MAX_ACTIVE_DEVICES, Device, Retirement
from daybell.importing.incoming import ImportOutcome, IncomingUser, StatedDevice


class DeviceMerge:
    """Decides a batch against the devices that its users have, and those that hold its tokens."""

    def __init__(self, stored: Iterable[StoredDevice], now: datetime) -> None:
        self.writes: list[DeviceWrite] = []
        self._now = now
        self._of_user: defaultdict[str, dict[str, StoredDevice]] = defaultdict(dict)
        self._holders: dict[str, StoredDevice] = {}
        for device in stored:
            self._remember(device)

    def merge(self, arrival: IncomingUser) -> dict[int, ImportOutcome]:
        """The most recently seen go first, so that they get the places that a user has."""
        newest = sorted(arrival.devices.items(), key=lambda item: item[1].device.last_seen_at, reverse=True)
        return {place: self._merge(stated) for place, stated in newest}

    def active(self, user_id: str) -> list[StoredDevice]:
        return [device for device in self._of_user[user_id].values() if device.active]

    def _merge(self, stated: StatedDevice) -> ImportOutcome:
        new = stated.device
        old = self._of_user[new.user_id].get(new.device_id)
        if old is None:
            return self._add(stated)
        if (old.token, old.active) == (new.token, new.active):
            return ImportOutcome.UNCHANGED
        died = old.imported and old.active and old.token == new.token
        if not (died or _is_newer(stated, old)) or (new.active and self._objection(stated)):
            return ImportOutcome.KEPT
        self._write(new.model_copy(update={"active_since": old.active_since}) if old.active else new, old)
        return ImportOutcome.UPDATED

    def _add(self, stated: StatedDevice) -> ImportOutcome:
        """One that may not ring is stored too, retired, so that no later run finds its place empty."""
        reason = self._objection(stated) if stated.device.active else None
        self._write(self._retired(stated.device, reason) if reason else stated.device, None)
        return ImportOutcome.KEPT if reason else ImportOutcome.ADDED

    def _objection(self, stated: StatedDevice) -> str | None:
        new = stated.device
        others = [old for old in self._of_user[new.user_id].values() if old.device_id != new.device_id]
        for other in others:
            if other.token == new.token and not other.active and not other.arrived_retired:
                return other.retired_reason
        if sum(other.active for other in others) >= MAX_ACTIVE_DEVICES:
            return Retirement.TOO_MANY_DEVICES
        return None if self._frees_token(stated) else Retirement.TOKEN_MOVED

    def _frees_token(self, stated: StatedDevice) -> bool:
        holder = self._holders.get(stated.device.fingerprint)
        if holder and _is_newer(stated, holder):
            self._write(self._retired(holder, Retirement.TOKEN_MOVED), holder)
        return stated.device.fingerprint not in self._holders

    def _retired(self, device: Device, reason: str) -> Device:
        return device.model_copy(update={"active": False, "retired_at": self._now, "retired_reason": reason})

    def _write(self, device: Device, old: StoredDevice | None) -> None:
        if old and old.active:
            self._holders.pop(old.fingerprint, None)
        imported = StoredDevice(**vars(device) | {"imported": True, "arrived_retired": not device.active})
        self.writes.append(DeviceWrite(imported, old))
        self._remember(imported)

    def _remember(self, device: StoredDevice) -> None:
        self._of_user[device.user_id][device.device_id] = device
        if device.active:
            self._holders[device.fingerprint] = device


def _is_newer(stated: StatedDevice, old: StoredDevice) -> bool:
    """A file can only overtake a file: a login or a retirement in Daybell is final."""
    from_a_file = old.imported and (old.active or old.arrived_retired)
    return bool(from_a_file) and stated.dated and stated.device.last_seen_at > old.last_seen_at

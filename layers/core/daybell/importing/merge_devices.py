"""Merges incoming devices with the stored ones, so that each token keeps a single active owner."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from daybell.adapters.mongo.imports import DeviceWrite, ImportedDevice
from daybell.domain.errors import RefusedError
from daybell.domain.users.device import (
    MAX_ACTIVE_DEVICES,
    MAX_RETIRED_DEVICES,
    Device,
    Retirement,
    fingerprint,
)
from daybell.importing.incoming import DERIVED_ID, ImportOutcome, IncomingDevice, IncomingUser, UserResult

_DELIVERY_FIELDS = ("token", "native", "muted_categories", "channels", "silenced_by", "platform", "locale")
"""What decides how a push reaches a device. A file may give some of them and say nothing of the others."""
_ONE_PHONE = (
    "the user has a device with only the other kind of token, and if that is the same phone it would ring twice; "
    "put both tokens in one row, or give this one a deviceId"
)


class DeviceMerge:
    """Decides the device writes for one batch, and collects them in `writes` without storing them.

    `stored` has every device of the batch's users, and every active device that has one of the batch's tokens.
    """

    def __init__(self, stored: Iterable[ImportedDevice], now: datetime) -> None:
        self.writes: list[DeviceWrite] = []
        self._now = now
        self._of_user: defaultdict[str, dict[str, ImportedDevice]] = defaultdict(dict)
        self._token_owners: dict[str, ImportedDevice] = {}
        for device in stored:
            self._remember(device)

    def merge(self, user: IncomingUser, result: UserResult) -> None:
        """Merges a user's devices, the most recently seen first, so that those stay active if there are too many."""
        stored, earlier_writes = list(self._of_user[user.user_id].values()), len(self.writes)
        newest = sorted(user.devices.items(), key=lambda item: item[1].device.last_seen_at, reverse=True)
        for position, incoming in newest:
            if not user.is_exported and self._may_double_a_phone(incoming.device, stored):
                result.devices[position] = RefusedError("may_be_one_phone", _ONE_PHONE)
                continue
            outcome, why_kept = self._merge(incoming, stored)
            result.devices[position] = outcome
            if why_kept:
                result.note(outcome, f"device {incoming.device.device_id}: {why_kept}")
        for new, old in self.writes[earlier_writes:]:
            if old or (stored and new.active):
                result.note(
                    ImportOutcome.UPDATED, f"device {new.device_id}: {_change(new, old)}", new.user_id
                )

    def active(self, user_id: str) -> list[ImportedDevice]:
        return [device for device in self._of_user[user_id].values() if device.active]

    def _may_double_a_phone(self, new: Device, stored: Sequence[Device]) -> bool:
        """Whether a token that comes without a device id may be the other token of a phone that Daybell has."""
        if not (new.active and new.device_id.startswith(DERIVED_ID)):
            return False
        is_known = any(
            old.device_id == new.device_id or old.fingerprints & new.fingerprints for old in stored
        )
        return not is_known and any(
            not (old.token and new.token) and not (old.native and new.native)
            for old in stored
            if self._of_user[old.user_id][old.device_id].active
        )

    def _merge(
        self, incoming: IncomingDevice, stored: Sequence[ImportedDevice]
    ) -> tuple[ImportOutcome, str | None]:
        """Returns the outcome and, if that is KEPT, why."""
        given = incoming.device
        old = self._of_user[given.user_id].get(given.device_id)
        if _may_have_been_retired(incoming, old, stored):
            return (
                ImportOutcome.KEPT,
                "it may have logged out, as Daybell keeps only the latest retired devices",
            )
        if old is None:
            return self._add(incoming)
        new = _completed(given, old)
        if all(getattr(new, name) == getattr(old, name) for name in (*_DELIVERY_FIELDS, "active")):
            return ImportOutcome.UNCHANGED, None
        file_retires_it = (
            old.imported and old.active and not new.active and given.fingerprint in old.fingerprints
        )
        if _only_fills_gaps(new, old):
            seen = max(old.last_seen_at, new.last_seen_at) if incoming.has_last_seen else old.last_seen_at
            new = _with_tokens(
                old, last_seen_at=seen, **{name: getattr(new, name) for name in _DELIVERY_FIELDS}
            )
        elif not (file_retires_it or _is_newer(incoming, old)):
            return ImportOutcome.KEPT, "the file's isn't newer" if old.active else _retired_as(
                old.retired_reason
            )
        if new.active and (reason := self._reason_to_retire(incoming._replace(device=new))):
            return ImportOutcome.KEPT, f"the file's token can't be used ({reason})"
        self._write(new.model_copy(update={"active_since": old.active_since}) if old.active else new, old)
        return ImportOutcome.UPDATED, None

    def _add(self, incoming: IncomingDevice) -> tuple[ImportOutcome, str | None]:
        """Adds a device that Daybell doesn't have.

        One that can't be active is stored as retired, so that a later import doesn't take it for new and activate
        it.
        """
        reason = self._reason_to_retire(incoming) if incoming.device.active else None
        self._write(self._retired(incoming.device, reason) if reason else incoming.device, None)
        return (ImportOutcome.KEPT, _retired_as(reason)) if reason else (ImportOutcome.ADDED, None)

    def _reason_to_retire(self, incoming: IncomingDevice) -> str | None:
        """Returns why this device can't be active, or None if it can. It may retire its tokens' current owners.

        A token that Daybell has retired for this user stays retired, even if it comes back under another device
        id.
        """
        new = incoming.device
        others = [old for old in self._of_user[new.user_id].values() if old.device_id != new.device_id]
        for other in others:
            if other.fingerprints & new.fingerprints and not other.active and not other.arrived_retired:
                return other.retired_reason
        if sum(other.active for other in others) >= MAX_ACTIVE_DEVICES:
            return Retirement.TOO_MANY_DEVICES
        return None if self._try_to_free_tokens(incoming) else Retirement.TOKEN_MOVED

    def _try_to_free_tokens(self, incoming: IncomingDevice) -> bool:
        """Retires its tokens' other owners if the device is newer than each. Returns whether the tokens are free.

        A row with both of a phone's tokens needs no date to replace the user's imported device that has only one.
        """
        new = incoming.device
        holders = filter(None, map(self._token_owners.get, sorted(new.fingerprints)))
        owners = {(each.user_id, each.device_id): each for each in holders}
        owners.pop((new.user_id, new.device_id), None)
        if not all(_is_newer(incoming, owner) or _is_half_of(new, owner) for owner in owners.values()):
            return False
        for owner in owners.values():
            self._write(self._retired(owner, Retirement.TOKEN_MOVED), owner)
        return True

    def _retired(self, device: Device, reason: str) -> Device:
        return device.model_copy(update={"active": False, "retired_at": self._now, "retired_reason": reason})

    def _write(self, device: Device, old: ImportedDevice | None) -> None:
        for released in old.fingerprints if old and old.active else ():
            self._token_owners.pop(released, None)
        marks = {
            "imported": True,
            "alarms": None,  # The write leaves them as they are stored, or clears them.
            "arrived_retired": not device.active,
            "arrived_with_native": True if device.native else old and old.arrived_with_native,
        }
        imported = ImportedDevice(**vars(device) | marks)
        self.writes.append(DeviceWrite(imported, old))
        self._remember(imported)

    def _remember(self, device: ImportedDevice) -> None:
        self._of_user[device.user_id][device.device_id] = device
        if device.active:
            self._token_owners |= dict.fromkeys(device.fingerprints, device)


def _change(new: Device, old: Device | None) -> str:
    if old is None:
        return "added"
    if not new.active:
        return _retired_as(new.retired_reason)
    return "changed" if old.active else "active again"


def _retired_as(reason: str | None) -> str:
    return f"retired ({reason})"


def _may_have_been_retired(
    incoming: IncomingDevice, old: Device | None, stored: Sequence[ImportedDevice]
) -> bool:
    """Whether the file would activate a token whose retirement Daybell may no longer have.

    A login or a logout deletes a user's earliest retired devices, but never leaves fewer than the limit. For a user
    with that many, a token counts as alive only if it was seen after Daybell last registered or retired a device.
    """
    new = incoming.device
    if len(stored) < MAX_RETIRED_DEVICES or not new.active:
        return False
    if old and old.active and old.fingerprints & new.fingerprints:
        return False
    return any(
        not incoming.has_last_seen or new.last_seen_at <= (each.retired_at or each.last_seen_at)
        for each in stored
        if not _was_last_written_by_import(each)
    )


def _completed(given: Device, old: Device) -> Device:
    """Takes from the stored device what the file says nothing of.

    Another Expo token means another installation, for which none of that holds. Nor does a retired device that
    comes back keep a token that the file doesn't repeat.
    """
    is_reinstalled = given.token and old.token and given.token != old.token
    if is_reinstalled or (given.active and not old.active):
        return given
    return _with_tokens(
        given, **{name: getattr(given, name) or getattr(old, name) for name in _DELIVERY_FIELDS}
    )


def _with_tokens(device: Device, **fields: Any) -> Device:
    """Returns a copy with these fields, among them `token` and `native`, and with the fingerprints to match."""
    native = fields["native"] and fingerprint(fields["native"].token)
    main = fingerprint(fields["token"]) if fields["token"] else native
    return device.model_copy(update=fields | {"fingerprint": main, "native_fingerprint": native})


def _only_fills_gaps(new: Device, old: ImportedDevice) -> bool:
    """Whether the file only adds to a device that an earlier file brought. That needs no later date."""
    restores_native = old.arrived_with_native and new.native and not old.native
    agrees = all(getattr(old, name) in (None, getattr(new, name)) for name in _DELIVERY_FIELDS)
    return bool(old.imported and old.active and new.active and agrees and not restores_native)


def _is_half_of(new: Device, old: ImportedDevice) -> bool:
    return bool(old.imported and old.user_id == new.user_id and old.fingerprints < new.fingerprints)


def _is_newer(incoming: IncomingDevice, old: ImportedDevice) -> bool:
    """Whether an incoming device may replace a stored one.

    It may if it was seen later and the stored one came from a file too. A login or a retirement in Daybell is
    final.
    """
    is_later = incoming.has_last_seen and incoming.device.last_seen_at > old.last_seen_at
    return is_later and _was_last_written_by_import(old)


def _was_last_written_by_import(device: ImportedDevice) -> bool:
    return bool(device.imported and (device.active or device.arrived_retired))

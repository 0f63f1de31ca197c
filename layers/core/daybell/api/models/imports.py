"""A batch of users from another system. Each part is judged alone, by the model of its own route."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from pydantic import Field, StrictBool, ValidationError, field_validator
from pydantic_core import to_json

from daybell.api.models.device import DeviceInput
from daybell.api.models.fields import Input, Moment, Name, UserId
from daybell.api.models.reminder import ReminderInput
from daybell.api.models.user import UserPatch
from daybell.api.problems import Cause, causes
from daybell.domain.catalog import Catalog
from daybell.domain.errors import RefusedError
from daybell.domain.users.device import Retirement
from daybell.domain.users.reminder import Reminder
from daybell.domain.users.user import User
from daybell.importing.incoming import IncomingUser, StatedDevice


class ImportEntry(Input):
    user_id: str
    user: dict[str, Any] = Field(default_factory=dict, description="As for `PATCH`.")
    devices: list[dict[str, Any]] = Field(
        default_factory=list,
        description="As for `PUT`, with `deviceId`, and optionally `active`, `lastSeenAt` and `retiredReason`.",
    )
    reminders: list[dict[str, Any]] = Field(default_factory=list, description="As for `PUT`, with `label`.")


class ImportBatch(Input):
    users: list[ImportEntry]
    send_from: Moment | None = None
    dry_run: StrictBool = False
    restore_erased: StrictBool = Field(False, description="Also those erased since this batch was stored.")

    @field_validator("users")
    @classmethod
    def _each_once(cls, users: list[ImportEntry]) -> list[ImportEntry]:
        if len({entry.user_id for entry in users}) < len(users):
            raise RefusedError("duplicate_user", "a batch has each user once")
        return users

    def digest(self) -> str:
        return hashlib.blake2b(to_json(self.users), digest_size=16).hexdigest()


class _Identity(Input):
    user_id: UserId


class _Device(DeviceInput):
    READ_ONLY = frozenset({"retiredAt"})

    device_id: Name = Field(exclude=True)
    active: StrictBool = True
    last_seen_at: Moment | None = None
    retired_reason: str | None = None

    def stated(self, user_id: str, now: datetime) -> StatedDevice:
        device = self.login(user_id, self.device_id).to_device(None, now)
        fields: dict[str, Any] = {"last_seen_at": min(self.last_seen_at or now, now)}
        if not self.active:
            known = self.retired_reason in list(Retirement)
            reason = (
                self.retired_reason if known else device.retired_reason or Retirement.RETIRED_BEFORE_IMPORT
            )
            fields |= {"active": False, "retired_at": now, "retired_reason": reason}
        return StatedDevice(device.model_copy(update=fields), dated=self.last_seen_at is not None)


class _Reminder(ReminderInput):
    READ_ONLY = frozenset({"next", "done"})

    label: Name = Field(exclude=True)


class EntryValidator:
    """One request's validation. Most users share their zone and reminders with others, so each is read once."""

    def __init__(self, catalog: Catalog, now: datetime) -> None:
        self.catalog, self.now = catalog, now
        self._settings: dict[bytes, dict[str, Any]] = {}
        self._reminders: dict[bytes, Reminder] = {}

    def settings(self, body: dict[str, Any]) -> dict[str, Any]:
        """The fields of `User` that it states."""
        if (key := to_json(body)) not in self._settings:
            patch = UserPatch.model_validate(body)
            user = patch.applied_to(User(id=""), self.catalog, self.now)
            stated = (name for name in patch.model_fields_set if getattr(patch, name) is not None)
            self._settings[key] = {
                name: value for name in stated if (value := getattr(user, name)) is not None
            }
        return dict(self._settings[key])

    def reminder(self, body: dict[str, Any]) -> Reminder:
        if (key := to_json(body)) not in self._reminders:
            reminder = _Reminder.model_validate(body)
            self._reminders[key] = reminder.reminder(reminder.label, self.catalog, self.now)
        return self._reminders[key]


class Reading:
    """What of an entry can be stored, if anything, and the causes for the rest."""

    def __init__(self, entry: ImportEntry, send_from: datetime | None, judge: EntryValidator) -> None:
        self.causes: list[Cause] = []
        self.arrival: IncomingUser | None = None
        self._entry, self._judge = entry, judge
        with self._judging(""):
            _Identity.model_validate({"userId": entry.user_id})
            self.arrival = self._read(IncomingUser(entry.user_id, send_from=send_from))

    def _read(self, arrival: IncomingUser) -> IncomingUser | None:
        with self._judging("/user"):
            arrival.settings = self._judge.settings(self._entry.user)
        arrival.rejected = bool(self.causes)
        for place, device in enumerate(self._entry.devices):
            with self._judging(f"/devices/{place}"):
                arrival.devices[place] = _Device.model_validate(device).stated(
                    arrival.user_id, self._judge.now
                )
        for place, reminder in enumerate(self._entry.reminders):
            with self._judging(f"/reminders/{place}"):
                arrival.reminders[place] = self._judge.reminder(reminder)
        if arrival.rejected:
            return self._opt_outs(arrival.send_from)
        if self.causes and not (arrival.settings or arrival.devices or arrival.reminders):
            return None
        instants = [arrival.settings.pop("send_from", None), arrival.send_from]
        arrival.send_from = max(filter(None, instants), default=None)
        return arrival

    def _opt_outs(self, send_from: datetime | None) -> IncomingUser | None:
        """These outlive a rejection: the user's reminders and tokens may come in other files."""
        enabled, categories = self._entry.user.get("enabled"), self._entry.user.get("categories")
        choices = (categories or {}) if isinstance(categories, dict | None) else {None: False}
        unwanted = {name: on for name, on in choices.items() if on is not True and on is not None}
        off = {
            name: False
            for name, on in unwanted.items()
            if on is False and name in self._judge.catalog.categories
        }
        doubtful = not isinstance(enabled, bool | None) or len(off) < len(unwanted)
        if not (doubtful or off or enabled is False):
            return None
        settings = {"enabled": enabled is not False, "categories": off}
        return IncomingUser(
            self._entry.user_id, settings, send_from=send_from, rejected=True, doubtful=doubtful
        )

    @contextmanager
    def _judging(self, pointer: str) -> Iterator[None]:
        try:
            yield
        except ValidationError as error:
            found = causes(error.errors())
            self.causes += [c.model_copy(update={"pointer": pointer + c.pointer}) for c in found]
        except RefusedError as refusal:
            self.causes.append(cause_of(refusal, pointer))


def cause_of(refusal: RefusedError, pointer: str) -> Cause:
    return Cause(pointer=pointer + refusal.pointer, code=refusal.code, detail=str(refusal))

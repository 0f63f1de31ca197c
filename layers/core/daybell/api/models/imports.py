"""The body of an import request. Settings, devices and reminders are each validated by their own route's model.

They are validated one by one, so that an invalid reminder doesn't reject the device next to it.
"""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from typing import Annotated, Any

from pydantic import Field, StrictBool, ValidationError, WrapValidator, field_validator
from pydantic_core import to_json

from daybell.api.models.caregiver import CaregiverInput
from daybell.api.models.device import DeviceInput
from daybell.api.models.exported_schedule import with_its_progress
from daybell.api.models.fields import Input, Moment, Time, Zone, parsed_by
from daybell.api.models.ids import DeviceId, Label, UserId
from daybell.api.models.reminder import ReminderInput, ReminderPatch
from daybell.api.models.shared import Nonce
from daybell.api.models.shared_imports import EarlierSchedule
from daybell.api.models.user import UserPatch
from daybell.api.problems import Cause, causes
from daybell.domain.catalog import Catalog
from daybell.domain.errors import RefusedError
from daybell.domain.history.answering import MAX_DONE_MARKS
from daybell.domain.occurrences.answers import AnswerState
from daybell.domain.occurrences.ids import DatedSlot
from daybell.domain.record import Record
from daybell.domain.time.parsing import parse_date, parse_slot
from daybell.domain.users.broadcast import FixedBroadcast
from daybell.domain.users.caregiver import MAX_CAREGIVERS
from daybell.domain.users.default import TEXT, Override, why_no_default
from daybell.domain.users.device import Retirement
from daybell.domain.users.user import User
from daybell.domain.users.zone_source import ZoneSource
from daybell.importing.incoming import (
    IncomingDefault,
    IncomingDevice,
    IncomingReminder,
    IncomingUser,
    with_stored_slots,
)


def _none_if_invalid(value: Any, validate: Callable[[Any], Any]) -> Any:
    try:
        return validate(value)
    except ValidationError:
        return None


def _parse_mark(text: str) -> str:
    day, _, slot = text.partition("/")
    return str(DatedSlot(parse_date(day), parse_slot(slot)) if slot else parse_date(day))


def _parse_field_name(text: str) -> str:
    if text not in (field.alias for field in ReminderPatch.model_fields.values()):
        raise RefusedError("unknown_field", "a reminder has no field of this name")
    return text


_AS_GIVEN = {"vars", "today_vars", "today_date", "tags"}
_NONE_IF_INVALID = WrapValidator(_none_if_invalid)
_Marks = Annotated[list[Annotated[str, parsed_by(_parse_mark)]], Field(max_length=2 * MAX_DONE_MARKS)]


class ImportEntry(Input):
    user_id: str
    user: dict[str, Any] = Field(
        default_factory=dict,
        description="As for `PATCH`, and optionally `caregivers` and an export's `zoneSource`.",
    )
    devices: list[dict[str, Any]] = Field(
        default_factory=list,
        description="`PUT`'s body and `deviceId`. Optional: `active`, `lastSeenAt`, `retiredAt` and `retiredReason`.",
    )
    reminders: list[dict[str, Any]] = Field(
        default_factory=list,
        description="As for `PUT`, with `label`, and optionally `done` and `skipped`. "
        "One with `source: default` is as among an export's `defaults`, and leaves the user a follower.",
    )
    exported: StrictBool = Field(False, description="The settings are whole, so none is taken from a device.")


class ImportBatch(Input):
    users: list[ImportEntry]
    send_from: Moment | None = None
    dry_run: StrictBool = False
    restore_erased: StrictBool = Field(False, description="Bring back those of these users who were erased.")
    timezone: Zone | None = Field(None, description="For the users who have no zone, here or in Daybell.")

    @field_validator("users")
    @classmethod
    def _each_once(cls, users: list[ImportEntry]) -> list[ImportEntry]:
        if len({entry.user_id for entry in users}) < len(users):
            raise RefusedError("duplicate_user", "a batch has each user once")
        return users

    def digest(self) -> str:
        """Returns a hash of the users, by which formats 1 and 1.1 noted that they had stored a batch."""
        return hashlib.blake2b(
            to_json(self.users, exclude={"__all__": {"exported"}}), digest_size=16
        ).hexdigest()


class _Identity(Input):
    user_id: UserId


class _Caregiver(CaregiverInput):
    READ_ONLY = frozenset()

    caregiver_id: UserId


class _FixedBroadcast(FixedBroadcast):
    nonce: Nonce
    due_at: Moment


class _Settings(UserPatch):
    zone_source: ZoneSource | None = None
    switched_off_by_app: Annotated[tuple[str, ...], Field(max_length=100)] | None = None
    fixed_broadcasts: Annotated[tuple[_FixedBroadcast, ...], Field(max_length=500)] | None = None
    caregivers: Annotated[list[_Caregiver], Field(max_length=MAX_CAREGIVERS)] | None = None

    def applied_to(self, user: User, catalog: Catalog, now: datetime) -> User:
        """A caregiver needn't exist yet, as they may come later in the file."""
        user = (
            super()
            .applied_to(user, catalog, now)
            .model_copy(update={"caregivers": None, "locale_chosen": self.locale_chosen})
        )
        if self.fixed_broadcasts:
            fixed = tuple(FixedBroadcast(**dict(each)) for each in self.fixed_broadcasts)
            user = user.model_copy(update={"fixed_broadcasts": fixed})
        for position, each in enumerate(self.caregivers or ()):
            user = user.with_caregiver(
                each.to_caregiver(each.caregiver_id, catalog, f"/caregivers/{position}")
            )
        return user


class _Device(DeviceInput):
    """A device as for PUT, plus the fields that only an import may set."""

    READ_ONLY = frozenset({"provider", "alarms"})

    device_id: DeviceId = Field(exclude=True)
    active: StrictBool = True
    last_seen_at: Moment | None = None
    retired_at: Annotated[Moment | None, _NONE_IF_INVALID] = None
    retired_reason: str | None = None

    def incoming(self, user_id: str, now: datetime) -> IncomingDevice:
        device = self.login(user_id, self.device_id).to_device(None, now)
        fields: dict[str, Any] = {"last_seen_at": min(self.last_seen_at or now, now)}
        if self.active:
            device.check_reachable()
        else:
            known = self.retired_reason in list(Retirement)
            reason = (
                self.retired_reason if known else device.retired_reason or Retirement.RETIRED_BEFORE_IMPORT
            )
            fields |= {
                "active": False,
                "retired_at": min(self.retired_at or now, now),
                "retired_reason": reason,
            }
        return IncomingDevice(device.model_copy(update=fields), has_last_seen=self.last_seen_at is not None)


class _Reminder(ReminderInput):
    READ_ONLY = frozenset({"next", "etag", "source", "overridden"})

    label: Label = Field(exclude=True)
    done: _Marks | None = Field(None, exclude=True)
    skipped: _Marks | None = Field(None, exclude=True)

    @property
    def marks(self) -> dict[str, AnswerState]:
        done = dict.fromkeys(self.done or (), AnswerState.DONE)
        return done | dict.fromkeys(self.skipped or (), AnswerState.SKIPPED)


class _Followed(Record):
    """The fields that the entry of a default has besides a reminder's."""

    overridden: list[Annotated[str, parsed_by(_parse_field_name)]] = Field([])
    removed: StrictBool = False
    bridge: EarlierSchedule | None = None
    offset: str = Field("", pattern=r"^([+-][01][0-9]:[0-5][0-9])?$")
    day_starts_at: Time | None = None


class EntryValidator:
    """Validates settings and reminders for one request. Many users have identical ones, so it caches results."""

    def __init__(self, catalog: Catalog, now: datetime, check_template: Callable[[str | None], None]) -> None:
        self.catalog, self.now = catalog, now
        self._check_template = cache(check_template)
        self._settings: dict[bytes, dict[str, Any]] = {}
        self._reminders: dict[tuple[bytes, bool], IncomingReminder] = {}

    def settings(self, body: dict[str, Any]) -> dict[str, Any]:
        """Returns the values that the body gives, by the name of their field in `User`. Nulls are left out.

        `vars` are as the body has them, nulls too. So are the others in `_AS_GIVEN`, which need the user's zone.
        """
        if (key := to_json(body)) not in self._settings:
            patch = _Settings.model_validate(body)
            user = patch.applied_to(User(id=""), self.catalog, self.now)
            given = {name for name in patch.model_fields_set if getattr(patch, name) is not None}
            self._settings[key] = {
                name: value for name in given - _AS_GIVEN if (value := getattr(user, name)) is not None
            } | {name: value for name in _AS_GIVEN if (value := getattr(patch, name))}
        return dict(self._settings[key])

    def reminder(self, body: dict[str, Any], *, is_exported: bool) -> IncomingReminder:
        if (key := (to_json(body), is_exported)) not in self._reminders:
            reminder = _Reminder.model_validate(body)
            if is_exported and reminder.back_off and self.catalog.category(reminder.category).urgent:
                # Its category became urgent after it was set. Rejecting it would lose the reminder.
                reminder = reminder.model_copy(update={"back_off": None})
            definition = reminder.definition(reminder.label, self.catalog)
            if is_exported and reminder.schedule.progress:
                definition = definition.model_copy(update={"schedule": with_its_progress(reminder.schedule)})
            self._check_template(definition.template)
            self._reminders[key] = IncomingReminder(definition, reminder.marks, reminder.vars or {})
        return self._reminders[key]

    def default(self, body: dict[str, Any]) -> IncomingDefault:
        """Validates the overridden fields as part of a made-up reminder, as the default may not be stored yet."""
        followed = _Followed.model_validate(body)
        made_up: dict[str, Any] = (
            {} if TEXT.intersection(followed.overridden) else {"title": "-", "template": None}
        )
        if "schedule" not in followed.overridden:
            made_up["schedule"] = {"times": ["12:00"], "dayStartsAt": followed.day_starts_at}
        own = {field.alias for field in _Followed.model_fields.values()}
        fields = {name: value for name, value in body.items() if name not in own}
        definition, marks, _ = self.reminder(fields | made_up, is_exported=True)
        refusal = why_no_default(definition, self.catalog)
        if refusal and (refusal.pointer != "/category" or "category" in followed.overridden):
            raise refusal
        if definition.schedule.is_a_course and not definition.schedule.progress:
            raise RefusedError(
                "missing", "a default's count needs it, as an export has it", "/schedule/progress"
            )
        if definition.schedule.interval_minutes and not definition.schedule.offset:
            raise RefusedError(
                "missing", "give its offset, as in 2027-01-11T14:00+01:00", "/schedule/startAt"
            )
        override = Override(label=definition.label, removed=followed.removed or None)
        if not followed.removed:
            bridge = followed.bridge.to_store() if followed.bridge else None
            override = Override(label=definition.label, bridge=bridge).with_fields_of(
                definition, followed.overridden
            )
        return IncomingDefault(override, with_stored_slots(marks, definition.schedule), followed.offset)


class ValidatedEntry:
    """One user's entry, split into what can be stored (`incoming`, or None) and the errors (`causes`)."""

    def __init__(self, entry: ImportEntry, batch: ImportBatch, validator: EntryValidator) -> None:
        self.causes: list[Cause] = []
        self.incoming: IncomingUser | None = None
        self._entry, self._validator = entry, validator
        with self._collecting_errors(""):
            _Identity.model_validate({"userId": entry.user_id})
            self.incoming = self._validate(
                IncomingUser(
                    entry.user_id,
                    fallback_zone=batch.timezone,
                    send_from=batch.send_from,
                    is_exported=entry.exported,
                )
            )

    def _validate(self, incoming: IncomingUser) -> IncomingUser | None:
        with self._collecting_errors("/user"):
            settings = self._validator.settings(self._entry.user)
            for caregiver in settings.get("caregivers", ()):
                User(id=incoming.user_id).with_caregiver(caregiver)  # Refuses the user as their own.
            incoming.settings = settings
        incoming.settings_rejected = bool(self.causes)
        for position, device in enumerate(self._entry.devices):
            with self._collecting_errors(f"/devices/{position}"):
                incoming.devices[position] = _Device.model_validate(device).incoming(
                    incoming.user_id, self._validator.now
                )
        for position, reminder in enumerate(self._entry.reminders):
            with self._collecting_errors(f"/reminders/{position}"):
                if reminder.get("source") == "default":
                    incoming.defaults[position] = self._validator.default(reminder)
                else:
                    incoming.reminders[position] = self._validator.reminder(
                        reminder, is_exported=incoming.is_exported
                    )
        if incoming.settings_rejected:
            return self._only_opt_outs(incoming.send_from)
        if self.causes and not (
            incoming.settings or incoming.devices or incoming.reminders or incoming.defaults
        ):
            return None
        incoming.variables = incoming.settings.pop("vars", {})
        instants = [incoming.settings.pop("send_from", None), incoming.send_from]
        incoming.send_from = max(filter(None, instants), default=None)
        return incoming

    def _only_opt_outs(self, send_from: datetime | None) -> IncomingUser | None:
        """Returns just the opt-outs from settings that were rejected, or None if there are none.

        They are stored even so, because another file may bring this user's reminders and tokens.
        """
        enabled, categories = self._entry.user.get("enabled"), self._entry.user.get("categories")
        choices = (categories or {}) if isinstance(categories, dict | None) else {None: False}
        unwanted = {name: on for name, on in choices.items() if on is not True and on is not None}
        off = {
            name: False
            for name, on in unwanted.items()
            if on is False and name in self._validator.catalog.categories
        }
        enabled_unreadable = not isinstance(enabled, bool | None)
        opt_out_unreadable = enabled_unreadable or len(off) < len(unwanted)
        if not (opt_out_unreadable or off or enabled is False):
            return None
        settings: dict[str, Any] = {"categories": off}
        settings |= {"enabled": False} if enabled is False else {}
        return IncomingUser(
            self._entry.user_id,
            settings,
            send_from=send_from,
            settings_rejected=True,
            opt_out_unreadable=opt_out_unreadable,
            enabled_unreadable=enabled_unreadable,
        )

    @contextmanager
    def _collecting_errors(self, pointer: str) -> Iterator[None]:
        """Adds a validation error in the block to `causes`, under this JSON Pointer, instead of raising it."""
        try:
            yield
        except ValidationError as error:
            found = causes(error.errors())
            self.causes += [c.model_copy(update={"pointer": pointer + c.pointer}) for c in found]
        except RefusedError as refusal:
            self.causes.append(cause_of(refusal, pointer))


def cause_of(refusal: RefusedError, pointer: str) -> Cause:
    return Cause(pointer=pointer + refusal.pointer, code=refusal.code, detail=str(refusal))

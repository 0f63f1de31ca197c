"""The fields that an import reads, with the names that each may have in a file."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, NamedTuple, get_args, get_type_hints

from daybell.cli.importing import amounts, values
from daybell.cli.importing.dates import timestamp
from daybell.domain.record import Record
from daybell.domain.time.parsing import WEEKDAYS
from daybell.domain.users.reminder import ReminderDefinition

Part = Literal["user", "device", "reminder", "history"]
Scope = Part | Literal["row"]
"""Where in the file a name appears. `enabled` is the reminder's inside a reminder, but the user's in a flat row."""

Location = tuple[str, ...]
"""The path to a value in the API's body for its part, such as ("schedule", "times")."""
Values = dict[Location, Any]
"""The values of a user's settings, a device or a reminder, by their location in the API's body."""

USER_ID: Location = ("userId",)
TOKEN: Location = ("token",)
NATIVE_TOKEN: Location = ("native", "token")
TOKEN_FIELDS = (TOKEN, NATIVE_TOKEN, ("native", "apns"), ("native", "fcm"))
"""The last two are native tokens in a column that names the provider. devices.py moves them to NATIVE_TOKEN."""
MUTED: Location = ("mutedCategories",)
TIMES: Location = ("schedule", "times")
AS_NEEDED: Location = ("schedule", "asNeeded")
DOSE: Location = ("dose",)
DOSE_UNIT: Location = ("doseUnit",)
PAUSE: Location = ("pause",)
INCLUDE_URGENT: Location = ("pause", "includeUrgent")
LOCAL_DATE: Location = ("localDate",)
SLOT: Location = ("slot",)
STATE: Location = ("state",)
ANSWERED_AT: Location = ("answeredAt",)
ZONE_AND_LOCALE: tuple[Location, ...] = (("timezone",), ("locale",))
"""The fields that both a user and a device have."""

VAGUE_SWITCHES = {"active", "isactive", "valid", "isvalid", "retired", "deleted", "isdeleted", "deletedat"}
"""Names of a device's switch that another system may as well use for a reminder's or a user's."""


@dataclass(frozen=True)
class Unreadable:
    """Stands in for a value that can't be parsed, so that its part is rejected rather than stored without it."""

    cause: str


class Field(NamedTuple):
    part: Part
    location: Location
    read: Callable[[Any], Any]
    """Converts the file's value to the API's type. See values.py."""

    @property
    def is_date(self) -> bool:
        if self.part == "history":
            return self.location in (LOCAL_DATE, ANSWERED_AT)
        return self.location[-1] in ("startDate", "endDate", "at", "startAt", "lastSeenAt", "todayDate") or (
            self.location[0] in ("pause", "tags")
            and len(self.location) > 1
            and self.location != INCLUDE_URGENT
        )

    @property
    def lists_dates(self) -> bool:
        return self.read in (values.pauses, values.date_times)

    @property
    def needs_a_reminder(self) -> bool:
        """Whether another system may use its name for something else: a user's `group`, a `locked` account."""
        if self.part == "history":
            return True
        return self.location[0] in ("dose", "doseUnit", "group", "locked") or self.location == AS_NEEDED

    @property
    def is_object(self) -> bool:
        return self.read in (values.json_object, values.tags, values.pauses) and self.location != ("data",)

    @property
    def is_on_off(self) -> bool:
        return self.location[0] in ("enabled", "categories", "active", "permission")


@lru_cache(maxsize=4096)
def normalize_name(name: str) -> str:
    """Reduces a name to lowercase letters and digits, so that `User ID`, `user_id` and `userId` are the same."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).lower()))


def _fields(part: Part, *rows: tuple[str, Callable[[Any], Any], str]) -> dict[str, Field]:
    """Builds a table of fields by name, from rows of (location, converter, names separated by spaces)."""
    return {
        normalize_name(name): Field(part, tuple(location.split("/")), read)
        for location, read, names in rows
        for name in names.split()
    }


def _under_own_names(read: Callable[[Any], Any], names: str, under: str = "") -> list[tuple[str, Any, str]]:
    """Returns rows for `_fields`, for fields whose name in a file is their name in the API."""
    return [(under + name, read, f"{name} {under}{name}") for name in names.split()]


def _own_fields(model: type[Record]) -> list[tuple[str, Any, str]]:
    """Returns a row for each of a model's fields, read as its type suggests. A later row with that name wins."""
    readers = {bool: values.on_off, int: values.whole_number, str: values.text}
    hints, rows = get_type_hints(model), []
    for name, field in model.model_fields.items():
        kind, *_ = get_args(hints[name]) or [hints[name]]
        rows += _under_own_names(readers.get(kind, values.json_object), field.alias or name)
    return rows


def _pause_fields(owner: str) -> list[tuple[str, Any, str]]:
    return [
        ("pause", values.pauses, f"pause pauses {owner}Pause {owner}Pauses"),
        ("pause/from", values.day, f"pause.from {owner}Pause.from"),
        ("pause/until", values.pause_end, f"pause.until {owner}Pause.until"),
    ]


_USER = _fields(
    "user",
    ("userId", values.identifier, "userId user uid"),
    ("timezone", values.as_is, "timezone tz zone"),
    ("locale", values.as_is, "locale language"),
    ("localeChosen", values.on_off, "localeChosen"),
    ("enabled", values.on_off, "enabled userEnabled notificationsEnabled"),
    ("enabled", values.not_deleted, "userDeleted"),
    ("enabled", values.inverted_on_off, "optedOut optOut unsubscribed"),
    ("categories", values.switched_off, "categoriesOff"),
    ("quietHours/from", values.as_is, "quietFrom quietHours.from"),
    ("quietHours/to", values.as_is, "quietTo quietHours.to"),
    *_under_own_names(values.json_object, "categories quietHours vars todayVars"),
    *_under_own_names(values.day, "todayDate"),
    *_under_own_names(values.tags, "tags"),
    *_pause_fields("user"),
    ("pause/includeUrgent", values.only_if_on, "includeUrgent pause.includeUrgent userPause.includeUrgent"),
    *_under_own_names(values.whole_number, "dailyCap"),
    *_under_own_names(values.on_off, "discreet"),
    *_under_own_names(values.as_is, "sendFrom"),
)
_DEVICE = _fields(
    "device",
    ("deviceId", values.identifier, "deviceId installationId"),
    ("token", values.tokens, "token pushToken expoToken expoPushToken deviceToken notificationToken"),
    ("native/token", values.identifier, "nativeToken"),
    ("native/apns", values.identifier, "apnsToken"),
    ("native/fcm", values.identifier, "fcmToken"),
    ("native/provider", values.word, "nativeProvider"),
    ("native/sandbox", values.on_off, "nativeSandbox apnsSandbox"),
    ("mutedCategories", values.category_names, "mutedCategories"),
    ("channels", values.json_object, "deviceChannels"),
    ("active", values.on_off, "active isActive enabled valid isValid deviceActive"),
    ("active", values.not_deleted, "deviceDeleted"),
    ("active", values.inverted_on_off, "retired dead deleted isDeleted"),
    ("active", values.always_false, "retiredAt deletedAt"),
    ("lastSeenAt", timestamp, "lastSeenAt lastSeen lastUsedAt lastUsed lastActiveAt updatedAt"),
    *_under_own_names(values.as_is, "platform permission retiredReason silencedBy"),
)
_REMINDER = _fields(
    "reminder",
    *_own_fields(ReminderDefinition),
    ("schedule/times", values.times_or_as_needed, "times time schedule.times"),
    ("schedule/asNeeded", values.as_needed, "asNeeded prn schedule.asNeeded"),
    ("dose", amounts.dose, "dose"),
    ("doseUnit", values.as_is, "doseUnit"),
    ("group", values.identifier, "group reminderGroup"),
    ("locked", values.on_off, "locked reminderLocked"),
    ("enabled", values.on_off, "enabled reminderEnabled"),
    ("enabled", values.not_deleted, "reminderDeleted"),
    ("timezone", values.as_is, "timezone reminderTimezone"),
    ("vars", values.json_object, "vars reminderVars"),
    ("schedule/weekdays", values.weekdays, "weekdays daysOfWeek schedule.weekdays"),
    *_pause_fields("reminder"),
    *_under_own_names(values.done_marks, "done"),
    *_under_own_names(values.skipped_marks, "skipped"),
    *_under_own_names(values.identifier, "label"),
    *_under_own_names(values.word, "category"),
    *_under_own_names(values.json_object, "data"),
    *((f"followUp/{name}", values.whole_number, f"followUp.{name}") for name in ("everyMinutes", "times")),
    *((f"backOff/{name}", values.whole_number, f"backOff.{name}") for name in ("afterDays", "everyDays")),
    *_under_own_names(values.json_object, "cycle weekdayTimes", under="schedule/"),
    *_under_own_names(values.whole_number, "daysOn daysOff", under="schedule/cycle/"),
    *((f"schedule/cycle/{name}", values.whole_number, f"cycle.{name}") for name in ("daysOn", "daysOff")),
    *(
        (f"schedule/weekdayTimes/{day}", values.times, f"weekdayTimes.{day} schedule.weekdayTimes.{day}")
        for day in WEEKDAYS
    ),
    *_under_own_names(values.month_days, "monthDays", under="schedule/"),
    *_under_own_names(values.whole_number, "everyMinutes everyDays everyMonths", under="schedule/"),
    *_under_own_names(values.whole_number, "intervalMinutes count", under="schedule/"),
    *_under_own_names(values.as_is, "from to rrule dayStartsAt", under="schedule/"),
    *_under_own_names(values.date_times, "dateTimes", under="schedule/"),
    *_under_own_names(values.only_if_on, "fromLastDone", under="schedule/"),
    *_under_own_names(values.day, "at startAt startDate endDate", under="schedule/"),
)
_HISTORY = _fields(
    "history",
    ("localDate", values.day, "localDate date scheduledDate doseDate"),
    ("slot", values.as_is, "slot scheduledTime doseTime"),
    ("state", values.answer_state, "state status"),
    ("answeredAt", values.answered_at, "answeredAt takenAt"),
)
SCOPES: dict[Scope, dict[str, Field]] = {
    "user": _USER,
    "device": _DEVICE
    | {"channels": _DEVICE["devicechannels"]}  # In a user's row, that word usually means push, mail or SMS.
    | {name: field for name, field in _USER.items() if field.location == USER_ID}
    | {
        name: field._replace(part="device")
        for name, field in _USER.items()
        if field.location in ZONE_AND_LOCALE
    },
    "reminder": _REMINDER,
    "history": _HISTORY | {name: _REMINDER[name] for name in ("label", "title", "dose", "doseunit")},
    "row": _HISTORY | _REMINDER | _DEVICE | _USER,
}

"""Maps the names of columns and JSON keys to Daybell's fields."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from daybell.cli.common import CommandError
from daybell.cli.importing import values
from daybell.cli.importing.dates import timestamp

Part = Literal["user", "device", "reminder"]
Scope = Part | Literal["row"]
"""Where in the file a name appears. `enabled` is the reminder's inside a reminder, but the user's in a flat row."""

Location = tuple[str, ...]
"""The path to a value in the API's body for its part, such as ("schedule", "times")."""
USER_ID: Location = ("userId",)
ZONE_AND_LOCALE: tuple[Location, ...] = (("timezone",), ("locale",))
"""The fields that both a user and a device have."""


class Field(NamedTuple):
    part: Part
    location: Location
    read: Callable[[Any], Any]
    """Converts the file's value to the API's type. See values.py."""

    @property
    def is_date(self) -> bool:
        return self.location[-1] in ("startDate", "endDate", "at", "lastSeenAt")

    @property
    def is_object(self) -> bool:
        return self.location in (("schedule",), ("categories",), ("quietHours",), ("vars",))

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


_USER = _fields(
    "user",
    ("userId", values.identifier, "userId user uid"),
    ("timezone", values.as_is, "timezone tz zone"),
    ("locale", values.as_is, "locale language"),
    ("enabled", values.on_off, "enabled userEnabled notificationsEnabled"),
    ("enabled", values.inverted_on_off, "optedOut optOut unsubscribed"),
    ("categories", values.switched_off, "categoriesOff"),
    ("quietHours/from", values.as_is, "quietFrom quietHours.from"),
    ("quietHours/to", values.as_is, "quietTo quietHours.to"),
    *_under_own_names(values.json_object, "categories quietHours vars"),
    *_under_own_names(values.whole_number, "dailyCap"),
    *_under_own_names(values.on_off, "discreet"),
    *_under_own_names(values.as_is, "sendFrom"),
)
_DEVICE = _fields(
    "device",
    ("deviceId", values.identifier, "deviceId installationId"),
    ("token", values.as_is, "token pushToken expoToken expoPushToken deviceToken notificationToken"),
    ("active", values.on_off, "active isActive enabled valid isValid"),
    ("active", values.inverted_on_off, "retired dead deleted isDeleted"),
    ("active", values.always_false, "retiredAt deletedAt"),
    ("lastSeenAt", timestamp, "lastSeenAt lastSeen lastUsedAt lastUsed lastActiveAt updatedAt"),
    *_under_own_names(values.as_is, "platform permission retiredReason"),
)
_REMINDER = _fields(
    "reminder",
    ("schedule/times", values.times, "times time schedule.times"),
    ("enabled", values.on_off, "enabled reminderEnabled"),
    ("timezone", values.as_is, "timezone reminderTimezone"),
    *_under_own_names(values.identifier, "label"),
    *_under_own_names(values.word, "category"),
    *_under_own_names(values.text, "title body template url"),
    *_under_own_names(values.json_object, "schedule data"),
    *_under_own_names(values.whole_number, "lateLimitMinutes"),
    *_under_own_names(values.on_off, "ignoreQuietHours"),
    *_under_own_names(values.weekdays, "weekdays", under="schedule/"),
    *_under_own_names(values.month_days, "monthDays", under="schedule/"),
    *_under_own_names(values.whole_number, "everyMinutes everyDays", under="schedule/"),
    *_under_own_names(values.as_is, "from to", under="schedule/"),
    *_under_own_names(values.day, "at startDate endDate", under="schedule/"),
)
_SCOPES: dict[Scope, dict[str, Field]] = {
    "user": _USER,
    "device": _DEVICE
    | {name: field for name, field in _USER.items() if field.location == USER_ID}
    | {
        name: field._replace(part="device")
        for name, field in _USER.items()
        if field.location in ZONE_AND_LOCALE
    },
    "reminder": _REMINDER,
    "row": _REMINDER | _DEVICE | _USER,
}
_MEMBER = re.compile(r"\s*(categories|vars)[._ ](.+?)\s*", re.IGNORECASE)
_IGNORED_SILENTLY = {"", "id", "v", "createdat", "activesince", "fingerprint", "next", "done", "notsending"}
_MAY_AFFECT_SENDING = re.compile(
    "opt(ed)?(in|out)|subscri|abled|activ|valid|status|state$|dead|delet|revok|expir|mute|block|paus|consent|allow"
    "|notif|prefer|quiet|days|repeat|recur|freq|interval|cron|schedul|until|zone|token|remind|devices"
)


class FieldNames:
    """Looks up names, applying --column and --ignore, and collects the unknown ones in `unknown`."""

    def __init__(self, renamed: Mapping[str, str], ignored: Iterable[str]) -> None:
        self._renamed = {normalize_name(old): new for old, new in renamed.items()}
        self._ignored = set(map(normalize_name, ignored))
        self._found: dict[tuple[str, Scope], Field | None] = {}
        self.unknown: dict[str, None] = {}
        for new in renamed.values():
            if not self.knows(new):
                raise CommandError(f"--column: Daybell has no field named {new}{_suggestion(new)}")

    def knows(self, name: str) -> bool:
        return self.look_up(name, "row") is not None

    def ignores(self, name: str) -> bool:
        return normalize_name(name) in self._ignored

    def look_up(self, name: str, scope: Scope) -> Field | None:
        if self.ignores(name):
            return None
        name = self._renamed.get(normalize_name(name), name)
        if (field := _SCOPES[scope].get(normalize_name(name))) or scope not in ("row", "user"):
            return field
        if not (member := _MEMBER.fullmatch(name)):
            return None
        if member[1].lower() == "vars":
            return Field("user", ("vars", member[2]), values.as_is)
        return Field("user", ("categories", member[2].lower()), values.on_off)

    def field(self, name: str, scope: Scope) -> Field | None:
        """Like `look_up`, but also records an unknown name. Used for names that have a value, which would be lost."""
        if (name, scope) not in self._found:
            self._found[name, scope] = field = self.look_up(name, scope)
            if field is None and normalize_name(name) not in self._ignored | _IGNORED_SILENTLY:
                self.unknown[name] = None
        return self._found[name, scope]

    def refuse_risky_unknowns(self) -> None:
        """Stops the import if an unknown name may affect what rings.

        Leaving out `email` is harmless. Leaving out `muted` or a misspelt `wekdays` would send pushes that nobody
        wants.
        """
        risky = [
            n
            for n in self.unknown
            if _MAY_AFFECT_SENDING.search(normalize_name(n)) or self.knows(n) or _suggestion(n)
        ]
        in_rows = {
            field.location: name for (name, scope), field in self._found.items() if field and scope == "row"
        }
        if ("active",) in in_rows and ("token",) not in in_rows:
            risky.append(in_rows["active",])  # with no token, it must mean the user or a reminder
        if risky:
            listed = ", ".join(f'"{name}"{_suggestion(name)}' for name in risky)
            raise CommandError(
                f"{listed} may decide what rings, and isn't a field that Daybell reads there. "
                "Pass --column NAME=FIELD to say what it is, or --ignore NAME. Nothing was imported."
            )


def _suggestion(name: str) -> str:
    close = get_close_matches(normalize_name(name), _SCOPES["row"], n=1, cutoff=0.85)
    if not close or close[0] == normalize_name(name):
        return ""
    return f" (did you mean {_SCOPES['row'][close[0]].location[-1]}?)"

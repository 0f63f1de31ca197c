"""The names that a column or a JSON key may have, and where each one's value goes."""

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
"""Where a name stands. In a reminder `enabled` is the reminder's; in a flat row it is the user's."""

Location = tuple[str, ...]
USER_ID: Location = ("userId",)
REPORTED: tuple[Location, ...] = (("timezone",), ("locale",))
"""A user has these, and so has each device."""


class Field(NamedTuple):
    part: Part
    location: Location
    """In the body that the API takes for the part."""
    read: Callable[[Any], Any]

    @property
    def is_dated(self) -> bool:
        return self.location[-1] in ("startDate", "endDate", "at", "lastSeenAt")

    @property
    def has_members(self) -> bool:
        return self.location in (("schedule",), ("categories",), ("quietHours",), ("vars",))

    @property
    def is_switch(self) -> bool:
        return self.location[0] in ("enabled", "categories", "active", "permission")


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """`User ID`, `user_id` and `userId` are one name."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).lower()))


def _fields(part: Part, *rows: tuple[str, Callable[[Any], Any], str]) -> dict[str, Field]:
    """Each row is a location, how to read its value, and the names that it goes by."""
    return {
        plain(name): Field(part, tuple(location.split("/")), read)
        for location, read, names in rows
        for name in names.split()
    }


def _named(read: Callable[[Any], Any], names: str, under: str = "") -> list[tuple[str, Any, str]]:
    return [(under + name, read, f"{name} {under}{name}") for name in names.split()]


_USER = _fields(
    "user",
    ("userId", values.identifier, "userId user uid"),
    ("timezone", values.as_is, "timezone tz zone"),
    ("locale", values.as_is, "locale language"),
    ("enabled", values.switch, "enabled userEnabled notificationsEnabled"),
    ("enabled", values.opposite, "optedOut optOut unsubscribed"),
    ("categories", values.switched_off, "categoriesOff"),
    ("quietHours/from", values.as_is, "quietFrom quietHours.from"),
    ("quietHours/to", values.as_is, "quietTo quietHours.to"),
    *_named(values.structure, "categories quietHours vars"),
    *_named(values.whole, "dailyCap"),
    *_named(values.switch, "discreet"),
    *_named(values.as_is, "sendFrom"),
)
_DEVICE = _fields(
    "device",
    ("deviceId", values.identifier, "deviceId installationId"),
    ("token", values.as_is, "token pushToken expoToken expoPushToken deviceToken notificationToken"),
    ("active", values.switch, "active isActive enabled valid isValid"),
    ("active", values.opposite, "retired dead deleted isDeleted"),
    ("active", values.never, "retiredAt deletedAt"),
    ("lastSeenAt", timestamp, "lastSeenAt lastSeen lastUsedAt lastUsed lastActiveAt updatedAt"),
    *_named(values.as_is, "platform permission retiredReason"),
)
_REMINDER = _fields(
    "reminder",
    ("schedule/times", values.times, "times time schedule.times"),
    ("enabled", values.switch, "enabled reminderEnabled"),
    ("timezone", values.as_is, "timezone reminderTimezone"),
    *_named(values.identifier, "label"),
    *_named(values.word, "category"),
    *_named(values.text, "title body template url"),
    *_named(values.structure, "schedule data"),
    *_named(values.whole, "lateLimitMinutes"),
    *_named(values.switch, "ignoreQuietHours"),
    *_named(values.weekdays, "weekdays", under="schedule/"),
    *_named(values.month_days, "monthDays", under="schedule/"),
    *_named(values.whole, "everyMinutes everyDays", under="schedule/"),
    *_named(values.as_is, "from to", under="schedule/"),
    *_named(values.day, "at startDate endDate", under="schedule/"),
)
_SCOPES: dict[Scope, dict[str, Field]] = {
    "user": _USER,
    "device": _DEVICE
    | {name: field for name, field in _USER.items() if field.location == USER_ID}
    | {name: field._replace(part="device") for name, field in _USER.items() if field.location in REPORTED},
    "reminder": _REMINDER,
    "row": _REMINDER | _DEVICE | _USER,
}
_MEMBER = re.compile(r"\s*(categories|vars)[._ ](.+?)\s*", re.IGNORECASE)
_BOOKKEEPING = {"", "id", "v", "createdat", "activesince", "fingerprint", "next", "done", "notsending"}
_MAY_DECIDE = re.compile(
    "opt(ed)?(in|out)|subscri|abled|activ|valid|status|state$|dead|delet|revok|expir|mute|block|paus|consent|allow"
    "|notif|prefer|quiet|days|repeat|recur|freq|interval|cron|schedul|until|zone|token|remind|devices"
)


class Names:
    """Looks names up under the operator's --column and --ignore, and keeps those that mean nothing."""

    def __init__(self, renamed: Mapping[str, str], ignored: Iterable[str]) -> None:
        self._renamed = {plain(old): new for old, new in renamed.items()}
        self._ignored = set(map(plain, ignored))
        self._found: dict[tuple[str, Scope], Field | None] = {}
        self.unknown: dict[str, None] = {}
        for new in renamed.values():
            if not self.knows(new):
                raise CommandError(f"--column: Daybell has no field named {new}{_suggestion(new)}")

    def knows(self, name: str) -> bool:
        return self.look_up(name, "row") is not None

    def ignores(self, name: str) -> bool:
        return plain(name) in self._ignored

    def look_up(self, name: str, scope: Scope) -> Field | None:
        if self.ignores(name):
            return None
        name = self._renamed.get(plain(name), name)
        if (field := _SCOPES[scope].get(plain(name))) or scope not in ("row", "user"):
            return field
        if not (member := _MEMBER.fullmatch(name)):
            return None
        if member[1].lower() == "vars":
            return Field("user", ("vars", member[2]), values.as_is)
        return Field("user", ("categories", member[2].lower()), values.switch)

    def field(self, name: str, scope: Scope) -> Field | None:
        """The same, for a name that has a value to lose."""
        if (name, scope) not in self._found:
            self._found[name, scope] = field = self.look_up(name, scope)
            if field is None and plain(name) not in self._ignored | _BOOKKEEPING:
                self.unknown[name] = None
        return self._found[name, scope]

    def check(self) -> None:
        """Leaving out `email` is harmless. Leaving out `muted` or `wekdays` would ring when it shouldn't."""
        risky = [n for n in self.unknown if _MAY_DECIDE.search(plain(n)) or self.knows(n) or _suggestion(n)]
        in_rows = {
            field.location: name for (name, scope), field in self._found.items() if field and scope == "row"
        }
        if ("active",) in in_rows and ("token",) not in in_rows:
            risky.append(in_rows["active",])  # it is about the user or a reminder, then
        if risky:
            listed = ", ".join(f'"{name}"{_suggestion(name)}' for name in risky)
            raise CommandError(
                f"{listed} may decide what rings, and isn't a field that Daybell reads there. "
                "Pass --column NAME=FIELD to say what it is, or --ignore NAME. Nothing was imported."
            )


def _suggestion(name: str) -> str:
    close = get_close_matches(plain(name), _SCOPES["row"], n=1, cutoff=0.85)
    if not close or close[0] == plain(name):
        return ""
    return f" (did you mean {_SCOPES['row'][close[0]].location[-1]}?)"

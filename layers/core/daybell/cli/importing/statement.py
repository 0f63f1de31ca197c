"""What one row says about one user."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from daybell.cli.importing.dates import DateOrder, year_first
from daybell.cli.importing.fields import REPORTED, USER_ID, Field, Location, Names, Part, Scope, plain
from daybell.cli.importing.values import as_is
from daybell.domain.users.device import fingerprint

Values = dict[Location, Any]

_NOTHING = {"", "NULL", "\\N"}
_NOTHING_UNLESS_PROSE = {"null", "n/a", "nan", "none", "undefined", "-"}
_PROSE = {"title", "body", "label", "vars"}
_SPREADSHEET_ERROR = re.compile(r"#(N/A|(REF|VALUE|DIV/0|NUM|NULL|SPILL)!|NAME\?)")


@dataclass(frozen=True)
class Unreadable:
    """Takes a value's place, so that its part is rejected and never stored without it."""

    cause: str


@dataclass
class Statement:
    line: int
    cells: list[str]
    """The row as it was written, for the file of rejected rows."""
    user_id: str | None = None
    user: Values = field(default_factory=dict)
    devices: list[Values] = field(default_factory=list)
    reminders: list[Values] = field(default_factory=list)
    fault: str | None = None
    """Why the row as a whole can't be read."""

    @property
    def is_empty(self) -> bool:
        return not (self.user or self.devices or self.reminders)


class Interpreter:
    def __init__(self, names: Names, date_order: DateOrder | None) -> None:
        self.names = names
        self.date_order = date_order

    def row(self, line: int, cells: list[str], named: Iterable[tuple[str, Any]]) -> Statement:
        """A flat row: a user, with at most one device and one reminder."""
        statement = Statement(line, cells)
        self.add(statement, named, "row")
        for device in statement.devices:
            device.update({at: statement.user[at] for at in REPORTED if at in statement.user})
        return finished(statement)

    def add(self, statement: Statement, named: Iterable[tuple[str, Any]], scope: Scope) -> None:
        parts: dict[Part, Values] = {"user": statement.user, "device": {}, "reminder": {}}
        for name, raw in named:
            known = None if raw is None or raw == "" else self.names.field(name, scope)
            if known:
                for location, value in self._values(known, raw):
                    _put(parts[known.part], location, value)
        if scope == "row" and not parts["device"].keys() & {("token",), ("deviceId",)}:
            parts["device"] = {}  # an updatedAt or a platform beside no token is no device
        statement.devices += [_identified(parts["device"])] if parts["device"] else []
        statement.reminders += [parts["reminder"]] if parts["reminder"] else []

    def _values(self, known: Field, raw: Any) -> Iterator[tuple[Location, Any]]:
        """An object's members are read as the columns `schedule.times` or `categories.meal` would be."""
        if _is_nothing(known, raw):
            return
        value = self._read(known, raw)
        if not (known.has_members and isinstance(value, dict)):
            yield known.location, value
            return
        for key, member in value.items():
            if not self.names.ignores(name := f"{known.location[0]}.{key}"):
                unlisted = Field(known.part, (*known.location, key), as_is)
                yield from self._values(self.names.look_up(name, known.part) or unlisted, member)

    def _read(self, known: Field, raw: Any) -> Any:
        if isinstance(raw, str) and _SPREADSHEET_ERROR.fullmatch(raw):
            return Unreadable(f"{raw} is a spreadsheet's error")
        if isinstance(raw, float) and not math.isfinite(raw):
            return Unreadable(f"{raw} isn't a value that JSON has")
        try:
            dated = known.is_dated and isinstance(raw, str)
            return known.read(year_first(raw, self.date_order) if dated else raw)
        except ValueError as error:
            return Unreadable(str(error))


def finished(statement: Statement) -> Statement:
    """Takes the user's id from among their settings."""
    match statement.user.pop(USER_ID, None):
        case str(user_id):
            statement.user_id = user_id
            if statement.is_empty and not statement.fault:
                statement.fault = "the row has a userId and nothing else"
        case Unreadable(cause):
            statement.fault = f"userId: {cause}"
        case other:
            statement.fault = "userId: missing" if other is None else "userId: must be text or a whole number"
    return statement


def _is_nothing(known: Field, raw: Any) -> bool:
    """`none` under a switch may mean off, so there it is a value, to be refused."""
    if not isinstance(raw, str):
        return raw is None
    if known.is_switch and plain(raw) != "null":
        return raw.strip() in _NOTHING
    said = raw.strip()
    return said in _NOTHING or (known.location[0] not in _PROSE and said.lower() in _NOTHING_UNLESS_PROSE)


def _put(values: Values, location: Location, value: Any) -> None:
    """Two names may lead to one place, as `isActive` and `deletedAt` do."""
    other = values.setdefault(location, value)
    if other is value or other == value or isinstance(other, Unreadable):
        return
    if isinstance(other, bool) and isinstance(value, bool):
        values[location] = False
    elif location == ("lastSeenAt",):
        values[location] = max(other, value, key=str)
    else:
        values[location] = Unreadable("the row gives it twice, with different values")


def _identified(device: Values) -> Values:
    """Many systems store only the token. The app's first login replaces this id with its own."""
    if ("deviceId",) not in device and isinstance(token := device.get(("token",)), str):
        device["deviceId",] = f"imported-{fingerprint(ascii(token.strip()))[:16]}"
    return device

"""Parses one CSV row or JSON document into the values that it gives for a user, their devices and reminders."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from daybell.cli.importing.dates import DateOrder, year_first
from daybell.cli.importing.field_names import (
    USER_ID,
    ZONE_AND_LOCALE,
    Field,
    FieldNames,
    Location,
    Part,
    Scope,
    normalize_name,
)
from daybell.cli.importing.values import as_is
from daybell.domain.users.device import fingerprint

Values = dict[Location, Any]
"""The values of a user's settings, a device or a reminder, by their location in the API's body."""

_BLANK = {"", "NULL", "\\N"}
_BLANK_UNLESS_FREE_TEXT = {"null", "n/a", "nan", "none", "undefined", "-"}
_FREE_TEXT_FIELDS = {"title", "body", "label", "vars"}
_SPREADSHEET_ERROR = re.compile(r"#(N/A|(REF|VALUE|DIV/0|NUM|NULL|SPILL)!|NAME\?)")


@dataclass(frozen=True)
class Unreadable:
    """Stands in for a value that can't be parsed, so that its part is rejected rather than stored without it."""

    cause: str


@dataclass
class Row:
    line: int
    cells: list[str]
    """The row as it was written, for the file of rejected rows."""
    user_id: str | None = None
    user: Values = field(default_factory=dict)
    devices: list[Values] = field(default_factory=list)
    reminders: list[Values] = field(default_factory=list)
    error: str | None = None
    """Why the whole row can't be read, if it can't."""

    @property
    def is_empty(self) -> bool:
        return not (self.user or self.devices or self.reminders)


class RowParser:
    """Turns (name, value) pairs into a Row."""

    def __init__(self, names: FieldNames, date_order: DateOrder | None) -> None:
        self.names = names
        self.date_order = date_order

    def flat_row(self, line: int, cells: list[str], pairs: Iterable[tuple[str, Any]]) -> Row:
        """Parses a row without nested lists: a user, with at most one device and one reminder."""
        row = Row(line, cells)
        self.add(row, pairs, "row")
        for device in row.devices:
            device.update({at: row.user[at] for at in ZONE_AND_LOCALE if at in row.user})
        return extract_user_id(row)

    def add(self, row: Row, pairs: Iterable[tuple[str, Any]], scope: Scope) -> None:
        """Parses these pairs into the row, adding at most one device and one reminder."""
        parts: dict[Part, Values] = {"user": row.user, "device": {}, "reminder": {}}
        for name, raw in pairs:
            known_field = None if raw is None or raw == "" else self.names.field(name, scope)
            if known_field:
                for location, value in self._values(known_field, raw):
                    _put(parts[known_field.part], location, value)
        if scope == "row" and not parts["device"].keys() & {("token",), ("deviceId",)}:
            parts["device"] = {}  # without a token or an id, a column such as updatedAt isn't about a device
        row.devices += [_with_device_id(parts["device"])] if parts["device"] else []
        row.reminders += [parts["reminder"]] if parts["reminder"] else []

    def _values(self, known_field: Field, raw: Any) -> Iterator[tuple[Location, Any]]:
        """Yields the location and parsed value of a field, or of each member if it is an object.

        So `"schedule": {"times": ...}` is read like a column named `schedule.times`.
        """
        if _is_blank(known_field, raw):
            return
        value = self._read(known_field, raw)
        if not (known_field.is_object and isinstance(value, dict)):
            yield known_field.location, value
            return
        for key, member in value.items():
            if not self.names.ignores(name := f"{known_field.location[0]}.{key}"):
                unlisted = Field(known_field.part, (*known_field.location, key), as_is)
                yield from self._values(self.names.look_up(name, known_field.part) or unlisted, member)

    def _read(self, known_field: Field, raw: Any) -> Any:
        if isinstance(raw, str) and _SPREADSHEET_ERROR.fullmatch(raw):
            return Unreadable(f"{raw} is a spreadsheet's error")
        if isinstance(raw, float) and not math.isfinite(raw):
            return Unreadable(f"{raw} isn't a value that JSON has")
        try:
            is_date_text = known_field.is_date and isinstance(raw, str)
            return known_field.read(year_first(raw, self.date_order) if is_date_text else raw)
        except ValueError as error:
            return Unreadable(str(error))


def extract_user_id(row: Row) -> Row:
    """Moves the user id from the row's settings to `user_id`, or sets `error` if there is no usable one."""
    match row.user.pop(USER_ID, None):
        case str(user_id):
            row.user_id = user_id
            if row.is_empty and not row.error:
                row.error = "the row has a userId and nothing else"
        case Unreadable(cause):
            row.error = f"userId: {cause}"
        case other:
            row.error = "userId: missing" if other is None else "userId: must be text or a whole number"
    return row


def _is_blank(known_field: Field, raw: Any) -> bool:
    """Whether a value means "not given", like an empty cell, NULL or n/a.

    In an on/off field, "none" or "-" may mean off. There it counts as a value, and is refused as unreadable.
    """
    if not isinstance(raw, str):
        return raw is None
    if known_field.is_on_off and normalize_name(raw) != "null":
        return raw.strip() in _BLANK
    text = raw.strip()
    return text in _BLANK or (
        known_field.location[0] not in _FREE_TEXT_FIELDS and text.lower() in _BLANK_UNLESS_FREE_TEXT
    )


def _put(values: Values, location: Location, value: Any) -> None:
    """Stores a value, and settles a conflict if two names lead to one location, as `isActive` and `deletedAt` do.

    Off wins over on, and the later `lastSeenAt` wins. Any other conflict makes the value unreadable.
    """
    other = values.setdefault(location, value)
    if other is value or other == value or isinstance(other, Unreadable):
        return
    if isinstance(other, bool) and isinstance(value, bool):
        values[location] = False
    elif location == ("lastSeenAt",):
        values[location] = max(other, value, key=str)
    else:
        values[location] = Unreadable("the row gives it twice, with different values")


def _with_device_id(device: Values) -> Values:
    """Derives a device id from the token if there is none, as many systems store only the token.

    When the app first logs in, its own device id takes the token over.
    """
    if ("deviceId",) not in device and isinstance(token := device.get(("token",)), str):
        device["deviceId",] = f"imported-{fingerprint(ascii(token.strip()))[:16]}"
    return device

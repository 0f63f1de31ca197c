"""Combines all of a user's rows into one entry of an import request."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from daybell.cli.importing import doses
from daybell.cli.importing.devices import main_token
from daybell.cli.importing.fields import (
    DOSE,
    MUTED,
    NATIVE_TOKEN,
    PAUSE,
    TIMES,
    TOKEN,
    ZONE_AND_LOCALE,
    Location,
    Unreadable,
    Values,
)
from daybell.cli.importing.pauses import gather_pauses
from daybell.cli.importing.row import Row
from daybell.cli.importing.unsendable import escaped, why_unsendable
from daybell.cli.importing.values import EVERY_DAY

_INVALID_VALUE: list[Any] = []
"""Sent in place of an unreadable value. The API refuses it, except in `_LISTS`, which get False instead.

The API then treats it like any invalid value. For example, it holds a user whose `enabled` is unreadable.
"""
_LISTS = {("done",), ("skipped",), ("caregivers",), MUTED, PAUSE}

_WEEKDAYS: Location = ("schedule", "weekdays")


@dataclass
class EntryPart:
    """A user's settings, one device or one reminder, with the rows that it came from."""

    values: Values
    rows: list[Row]

    def body(self) -> dict[str, Any]:
        body: dict[str, Any] = {}
        for location, value in sorted(self.values.items(), key=lambda item: -len(item[0])):
            parent = body
            for name in location[:-1]:
                parent = parent.setdefault(name, {})
            if isinstance(value, Unreadable):
                value = False if location in _LISTS else _INVALID_VALUE
            parent[location[-1]] = value
        return body


@dataclass
class UserEntry:
    """Everything that the file says about one user."""

    user_id: str
    rows: list[Row]
    user: EntryPart
    devices: list[EntryPart] = field(default_factory=list)
    reminders: list[EntryPart] = field(default_factory=list)

    @classmethod
    def of(cls, rows: list[Row]) -> Self:
        devices = _grouped([EntryPart(v, [row]) for row in rows for v in row.devices], "deviceId")
        reminders = _grouped([EntryPart(v, [row]) for row in rows for v in row.reminders], "label")
        user = _combined([EntryPart(row.user, [row]) for row in rows])
        gather_pauses(user.values)
        entry = cls(
            rows[0].user_id or "",
            rows,
            user,
            [*map(_current_device, devices)],
            [*map(_combined_reminder, reminders)],
        )
        entry._leave_zone_and_locale_to_devices()
        return entry

    def body(self) -> dict[str, Any]:
        devices, reminders = ([part.body() for part in parts] for parts in (self.devices, self.reminders))
        body = {"userId": self.user_id, "user": self.user.body(), "devices": devices, "reminders": reminders}
        return body | {"exported": True} if all(row.is_exported for row in self.rows) else body

    def mark_unsendable(self) -> bool:
        """Makes each value unreadable for which the API refuses a whole request. Returns whether it found any."""
        user_id, self.user_id = self.user_id, escaped(self.user_id)
        found = user_id != self.user_id
        for part in (self.user, *self.devices, *self.reminders):
            for location, value in list(part.values.items()):
                if cause := why_unsendable(location, None if isinstance(value, Unreadable) else value):
                    del part.values[location]
                    part.values[tuple(map(escaped, location))], found = Unreadable(cause), True
        return found

    def halves(self) -> list[Self]:
        """Splits the devices and reminders between two entries, which both have the settings.

        Devices come first, because one may bring the zone that a reminder needs.
        """
        half = (len(self.devices) + len(self.reminders)) // 2
        rest = max(0, half - len(self.devices))
        return [
            replace(self, devices=self.devices[:half], reminders=self.reminders[:rest]),
            replace(self, devices=self.devices[half:], reminders=self.reminders[rest:]),
        ]

    def _leave_zone_and_locale_to_devices(self) -> None:
        """Drops the user's zone or locale if the rows disagree only because the devices do.

        A phone and a tablet can be in different zones. The API then uses the zone of the device that was seen
        last.
        """
        for location in ZONE_AND_LOCALE:
            given = {repr(row.user[location]) for row in self.rows if location in row.user}
            if len(given) > 1 and given == {
                repr(d.values[location]) for d in self.devices if location in d.values
            }:
                del self.user.values[location]


def _grouped(parts: Sequence[EntryPart], key: str) -> Iterator[list[EntryPart]]:
    """Groups the parts that have the same value for `key`. A part without one is a group of its own."""
    groups = defaultdict(list)
    for position, part in enumerate(parts):
        name = part.values.get((key,))
        groups[name if isinstance(name, str) else position].append(part)
    return iter(groups.values())


def _combined(parts: Sequence[EntryPart]) -> EntryPart:
    """Merges the values of several parts. A value on which they disagree becomes Unreadable."""
    values: Values = {}
    lines: dict[Location, int] = {}
    for part in parts:
        for location, value in part.values.items():
            first, line = values.setdefault(location, value), part.rows[0].line
            first_line = lines.setdefault(location, line)
            if isinstance(value, Unreadable):
                values[location] = value
            elif first is not value and first != value and not isinstance(first, Unreadable):
                values[location] = Unreadable(f"lines {first_line} and {line} disagree about it")
    return EntryPart(values, [row for part in parts for row in part.rows])


def _combined_reminder(parts: Sequence[EntryPart]) -> EntryPart:
    """Merges the rows of one reminder. Rows that differ only in their times and doses add up, as in 08:00 and 20:00."""
    combined = _combined(parts)
    times, amounts = ([part.values.get(at) for part in parts] for at in (TIMES, DOSE))
    others = [part.values | {TIMES: None, DOSE: None} for part in parts]
    if all(isinstance(some, list) for some in times) and others.count(others[0]) == len(others):
        combined.values[TIMES] = [time for some in times for time in some or ()]
        if amounts.count(amounts[0]) < len(amounts):
            combined.values[DOSE] = doses.by_time(amounts, times)
    if combined.values.get(_WEEKDAYS) == EVERY_DAY:
        del combined.values[_WEEKDAYS]
    if isinstance(dose := combined.values.get(DOSE), tuple):
        combined.values[DOSE] = doses.as_sent(dose, combined.body().get("schedule"))
    gather_pauses(combined.values)
    return combined


def _current_device(parts: Sequence[EntryPart]) -> EntryPart:
    """Chooses among the rows of one device: the newest with a live token, or else the newest of all.

    A token is live if its own newest row says so. Between rows with the same date or none, one that retires it
    wins.
    """
    by_age = sorted(parts, key=lambda part: (str(part.values.get(("lastSeenAt",), "")), is_dead(part)))
    last_of_token = {repr(main_token(part.values)): part for part in by_age}
    latest_rows = [part for part in by_age if part is last_of_token[repr(main_token(part.values))]]
    chosen = next((part for part in reversed(latest_rows) if not is_dead(part)), latest_rows[-1])
    dead = {repr(main_token(part.values)) for part in latest_rows if is_dead(part)}
    values = chosen.values
    for part in reversed(by_age):
        if not is_dead(part) and repr(main_token(part.values)) not in dead:
            values = _with_other_token(values, part.values)
    return EntryPart(values, [row for part in parts for row in part.rows])


def _with_other_token(device: Values, row: Values) -> Values:
    """Fills a device's gaps from another of its rows, if that has the kind of token that it lacks and no rival one.

    Some systems keep Expo's token in one row and the native one in another.
    """
    tokens = [at for at in (TOKEN, NATIVE_TOKEN) if at in row]
    agrees = all(device.get(at, row[at]) == row[at] for at in tokens)
    return row | device if agrees and any(at not in device for at in tokens) else device


def is_dead(device: EntryPart) -> bool:
    return device.values.get(("active",), True) is not True

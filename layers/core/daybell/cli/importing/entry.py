"""All that a file says about one user, put together as the API takes it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from daybell.cli.importing.fields import REPORTED, Location
from daybell.cli.importing.statement import Statement, Unreadable, Values

_REFUSED_ANYWHERE: list[Any] = []
"""No field takes an empty list. The API then does for an unreadable value all that it does for a wrong one."""

_TIMES: Location = ("schedule", "times")


@dataclass
class Piece:
    """A user's settings, a device or a reminder, with the rows that it comes from."""

    values: Values
    rows: list[Statement]

    def body(self) -> dict[str, Any]:
        body: dict[str, Any] = {}
        for location, value in sorted(self.values.items(), key=lambda item: -len(item[0])):
            holder = body.setdefault(location[0], {}) if len(location) > 1 else body
            holder[location[-1]] = _REFUSED_ANYWHERE if isinstance(value, Unreadable) else value
        return body


@dataclass
class Entry:
    user_id: str
    rows: list[Statement]
    user: Piece
    devices: list[Piece] = field(default_factory=list)
    reminders: list[Piece] = field(default_factory=list)

    @classmethod
    def of(cls, rows: list[Statement]) -> Self:
        devices = _grouped([Piece(v, [row]) for row in rows for v in row.devices], "deviceId")
        reminders = _grouped([Piece(v, [row]) for row in rows for v in row.reminders], "label")
        user = _combined([Piece(row.user, [row]) for row in rows])
        entry = cls(
            rows[0].user_id or "", rows, user, [*map(_current, devices)], [*map(_reminder, reminders)]
        )
        entry._leave_to_devices()
        return entry

    def body(self) -> dict[str, Any]:
        devices, reminders = ([piece.body() for piece in pieces] for pieces in (self.devices, self.reminders))
        return {"userId": self.user_id, "user": self.user.body(), "devices": devices, "reminders": reminders}

    def halves(self) -> list[Self]:
        """Each has the settings. Devices go first, as one may bring the zone that a reminder needs."""
        half = (len(self.devices) + len(self.reminders)) // 2
        rest = max(0, half - len(self.devices))
        return [
            replace(self, devices=self.devices[:half], reminders=self.reminders[:rest]),
            replace(self, devices=self.devices[half:], reminders=self.reminders[rest:]),
        ]

    def _leave_to_devices(self) -> None:
        """A phone and a tablet may well be in different zones. The API takes that of the last one seen."""
        for location in REPORTED:
            stated = {repr(row.user[location]) for row in self.rows if location in row.user}
            if len(stated) > 1 and stated == {
                repr(d.values[location]) for d in self.devices if location in d.values
            }:
                del self.user.values[location]


def _grouped(pieces: Sequence[Piece], key: str) -> Iterator[list[Piece]]:
    groups = defaultdict(list)
    for place, piece in enumerate(pieces):
        name = piece.values.get((key,))
        groups[name if isinstance(name, str) else place].append(piece)
    return iter(groups.values())


def _combined(pieces: Sequence[Piece]) -> Piece:
    """A row may leave out what another says, but not contradict it."""
    values: Values = {}
    lines: dict[Location, int] = {}
    for piece in pieces:
        for location, value in piece.values.items():
            first, line = values.setdefault(location, value), piece.rows[0].line
            since = lines.setdefault(location, line)
            if isinstance(value, Unreadable):
                values[location] = value
            elif first != value and not isinstance(first, Unreadable):
                values[location] = Unreadable(f"lines {since} and {line} disagree about it")
    return Piece(values, [row for piece in pieces for row in piece.rows])


def _reminder(pieces: Sequence[Piece]) -> Piece:
    """Rows that differ only in their times, as in a table with a row for each, are one reminder."""
    combined = _combined(pieces)
    times = [piece.values.get(_TIMES) for piece in pieces]
    others = [piece.values | {_TIMES: None} for piece in pieces]
    if all(isinstance(some, list) for some in times) and others.count(others[0]) == len(others):
        combined.values[_TIMES] = [time for some in times for time in some or ()]
    return combined


def _current(pieces: Sequence[Piece]) -> Piece:
    """Of a device's rows, that of its newest token that is still alive, or else its newest.

    A token's own newest row says whether it is alive. Where the dates don't tell, a row that retires it does.
    """
    by_age = sorted(pieces, key=lambda piece: (str(piece.values.get(("lastSeenAt",), "")), _is_dead(piece)))
    last_of_token = {repr(piece.values.get(("token",))): piece for piece in by_age}
    standing = [piece for piece in by_age if piece is last_of_token[repr(piece.values.get(("token",)))]]
    chosen = next((piece for piece in reversed(standing) if not _is_dead(piece)), standing[-1])
    return Piece(chosen.values, [row for piece in pieces for row in piece.rows])


def _is_dead(device: Piece) -> bool:
    return device.values.get(("active",), True) is not True

"""Parses one CSV row or JSON document into the values that it gives for a user, their devices and reminders."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from daybell.cli.common import CommandError
from daybell.cli.importing.amounts import one_amount
from daybell.cli.importing.dates import DateOrder, all_year_first, year_first
from daybell.cli.importing.devices import devices_in, names_a_device
from daybell.cli.importing.doses import gather_amounts
from daybell.cli.importing.field_names import FieldNames
from daybell.cli.importing.fields import (
    AS_NEEDED,
    DOSE,
    INCLUDE_URGENT,
    MUTED,
    SLOT,
    TIMES,
    USER_ID,
    ZONE_AND_LOCALE,
    Field,
    Location,
    Part,
    Scope,
    Unreadable,
    Values,
    normalize_name,
)
from daybell.cli.importing.history_rows import Answer, as_answer, defines_a_reminder, is_history, may_be_a_log
from daybell.cli.importing.values import (
    PLACEHOLDERS,
    WHEN_NEEDED,
    WeekdayNumbers,
    as_is,
    is_json,
    is_off,
    named_weekdays,
)
from daybell.domain.users.shared import SharedKind

_ACTIVE: Location = ("active",)
_COUNT: Location = ("schedule", "count")
_COUNTED = {("schedule", "intervalMinutes"), ("schedule", "rrule"), ("schedule", "startAt")}
_BLANK = {"", "NULL", "\\N"}
_FREE_TEXT_FIELDS = {"title", "body", "label", "vars", "todayVars"}
_SPREADSHEET_ERROR = re.compile(r"#(N/A|(REF|VALUE|DIV/0|NUM|NULL|SPILL)!|NAME\?)")

_ARMED = ("device", "alarms")
"""Only a phone can say what it has armed."""


class SharedItem(NamedTuple):
    kind: SharedKind
    name: Any
    body: Any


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
    vague_switch: str | None = None
    """A column such as `active` that is off in this row, and whose name doesn't say what it switches."""
    switch_is_beside_device: bool = False
    """Whether the column before or after that one is a device's."""
    is_a_user: bool = False
    """Whether it is a document about the user, and not one about a token or a reminder of theirs."""
    is_exported: bool = False
    shared: SharedItem | None = None
    """In a line of an export that isn't a user's."""
    answers: list[Answer] = field(default_factory=list)
    history: dict[str, Any] | None = None
    """In a line of an export. `cells` has the line without it."""

    @property
    def has_only_history(self) -> bool:
        return not (self.user or self.devices or self.reminders)

    @property
    def is_empty(self) -> bool:
        return self.has_only_history and not (self.answers or self.history)


class RowParser:
    """Turns (name, value) pairs into a Row."""

    def __init__(
        self, names: FieldNames, date_order: DateOrder | None, weekday_numbers: WeekdayNumbers | None
    ) -> None:
        self.names = names
        self.date_order = date_order
        self._weekday_numbers = weekday_numbers
        self.read_as_empty: Counter[str] = Counter()
        """How often each field had a placeholder such as n/a."""

    def flat_row(self, line: int, cells: list[str], pairs: Iterable[tuple[str, Any]]) -> Row:
        """Parses a row without nested lists: a user, with at most one device and one reminder."""
        row = Row(line, cells)
        self.add(row, pairs, "row")
        for device in row.devices:
            device.update({at: row.user[at] for at in ZONE_AND_LOCALE if at in row.user})
        return extract_user_id(row)

    def add(self, row: Row, pairs: Iterable[tuple[str, Any]], scope: Scope) -> None:
        """Parses these pairs into the row, adding at most one reminder, and a device for each token."""
        parts: dict[Part, Values] = {"user": row.user, "device": {}, "reminder": {}, "history": {}}
        known = list(self._known(pairs, scope))
        if scope == "row":
            known = self._without_strays(known)
        names: dict[Location, str] = {}
        for name, known_field, raw in known:
            for location, value in self._values(known_field, raw):
                _put(parts[known_field.part], location, self._with_named_days(row, location, value))
                if location != _ACTIVE or value is False:
                    names[location] = name
        device, reminder = parts["device"], parts["reminder"]
        self._relate_columns(reminder, names)
        if scope == "history" or any(each.part == "history" for _, each, _ in known):
            reminder = self._set_history_apart(row, parts["history"], reminder, names)
        if scope == "row" and reminder:
            self._refuse_a_bare_pause(row, names)
        if (
            scope == "row"
            and self.names.is_vague(names.get(_ACTIVE, ""))
            and ("retiredReason",) not in device
        ):
            row.vague_switch = names[_ACTIVE]
            row.switch_is_beside_device = _is_beside_a_devices(row.vague_switch, known)
        if scope == "row" and not names_a_device(device):
            if device.get(MUTED):
                raise _whose_muted_categories(row, names[MUTED])
            device = {}  # without a token or an id, a column such as updatedAt isn't about a device
        row.devices += devices_in(device)
        row.reminders += [reminder] if reminder else []

    def _set_history_apart(
        self, row: Row, history: Values, reminder: Values, names: dict[Location, str]
    ) -> Values:
        """Returns the reminder if the row defines it too, as in a table that joins each dose with its reminder."""
        is_vague = self.names.is_a_bare_time(name := names.get(TIMES, ""))
        if is_vague and (SLOT not in history or reminder.keys() <= {TIMES, DOSE, ("label",), ("title",)}):
            raise _whose_time(row, name)
        row.answers.append(answer := as_answer(history, reminder))
        self.names.has_whole_dates |= answer.is_for_the_whole_date
        return reminder if defines_a_reminder(reminder) else {}

    def _relate_columns(self, reminder: Values, names: dict[Location, str]) -> None:
        """Settles the values whose meaning depends on another column."""
        if normalize_name(names.get(_COUNT, "")) == "count" and not reminder.keys() & _COUNTED:
            del reminder[_COUNT]  # It counts something else, such as the pills that are left.
            self.names.unknown["count"] = None
        if reminder.get(TIMES) == WHEN_NEEDED:
            del reminder[TIMES]
            reminder[AS_NEEDED] = True
        gather_amounts(reminder)
        self.names.has_doses |= DOSE in reminder

    def _without_strays(self, known: list[tuple[str, Field, Any]]) -> list[tuple[str, Field, Any]]:
        """Leaves out a column such as `group` in a row that has no reminder, and `date` in one that isn't history."""
        if not any(each.needs_a_reminder for _, each, _ in known):
            return known
        given = {name: each for name, each, raw in known if not _is_blank(each, raw)}
        if is_history(given) or (may_be_a_log(given) and any(map(self.names.is_a_bare_time, given))):
            return known
        has_a_reminder = any(each.location == ("label",) for each in given.values())
        strays = [
            name
            for name, each, _ in known
            if each.part == "history" or (each.needs_a_reminder and not has_a_reminder)
        ]
        known = [each for each in known if each[1].part != "history" or each[0] in given]
        strays = [name for name, _, _ in known if name in strays]
        self.names.unknown |= dict.fromkeys(name for name in strays if not self.names.is_redirected(name))
        return [each for each in known if each[0] not in strays]

    def _refuse_a_bare_pause(self, row: Row, names: dict[Location, str]) -> None:
        for location, name in names.items():
            if (
                location[0] == "pause"
                and location != INCLUDE_URGENT
                and name.lower().startswith("pause")
                and not self.names.is_redirected(name)
            ):
                raise _whose_pause(row, name)

    def _known(self, pairs: Iterable[tuple[str, Any]], scope: Scope) -> Iterator[tuple[str, Field, Any]]:
        """Yields each name that is a field, with its value. It looks inside the objects that are no field."""
        waiting = list(pairs)[::-1]
        while waiting:
            name, raw = waiting.pop()
            self.names.note_present([name])
            if raw is None or raw == "" or self.names.ignores(name) or (scope, name) == _ARMED:
                continue
            objects = [each for each in (raw if isinstance(raw, list) else [raw]) if isinstance(each, dict)]
            if objects and not self.names.look_up(name, scope):
                waiting += [(f"{name}.{key}", member) for each in objects for key, member in each.items()][
                    ::-1
                ]
            elif known_field := self.names.field(name, scope):
                yield name, known_field, raw
            else:
                self.names.note_unknown_value(name, raw)

    def _values(self, known_field: Field, raw: Any) -> Iterator[tuple[Location, Any]]:
        """Yields the location and parsed value of a field, or of each member if it is an object.

        So `"schedule": {"times": ...}` is read like a column named `schedule.times`.
        """
        owner, *members = known_field.location
        if (raw is None and owner == "vars") or (
            owner == "tags" and members and (raw is None or is_off(raw))
        ):
            yield known_field.location, None  # It removes the variable or the tag, as in a PATCH.
            return
        if _is_blank(known_field, raw):
            if isinstance(raw, str) and raw.strip() not in _BLANK:
                self.read_as_empty[known_field.location[-1]] += 1
            return
        if (value := self._read(known_field, raw)) is None:
            return
        if not (known_field.is_object and isinstance(value, dict)):
            yield known_field.location, value
            return
        for key, member in value.items():
            self.names.note_present([name := ".".join((*known_field.location, key))])
            if not self.names.ignores(name):
                unlisted = Field(known_field.part, (*known_field.location, key), as_is)
                yield from self._values(self.names.look_up(name, known_field.part) or unlisted, member)

    def _with_named_days(self, row: Row, location: Location, value: Any) -> Any:
        if location != ("schedule", "weekdays") or not isinstance(value, list):
            return value
        if not self._weekday_numbers and any(isinstance(day, int) for day in value):
            raise CommandError(
                f"line {row.line}: the weekdays are numbers. Which day is 0 or 1? Pass --weekday-numbers sun=0 "
                "(JavaScript, cron), mon=1 (ISO), mon=0 (Python) or sun=1 (Apple, Expo, Java). Nothing was imported."
            )
        try:
            return named_weekdays(value, self._weekday_numbers) if self._weekday_numbers else value
        except ValueError as error:
            return Unreadable(str(error))

    def _read(self, known_field: Field, raw: Any) -> Any:
        if isinstance(raw, str) and _SPREADSHEET_ERROR.fullmatch(raw):
            return Unreadable(f"{raw} is a spreadsheet's error")
        if isinstance(raw, float) and not math.isfinite(raw):
            return Unreadable(f"{raw} isn't a value that JSON has")
        try:
            if isinstance(raw, str) and known_field.is_date:
                raw = year_first(raw, self.date_order)
            elif isinstance(raw, str) and known_field.lists_dates and not is_json(raw):
                raw = all_year_first(raw, self.date_order)
            return known_field.read(raw)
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
    So it is under `dose.sun`, where it may mean that nothing is taken.
    """
    if not isinstance(raw, str):
        return raw is None
    if (known_field.is_on_off or known_field.read is one_amount) and normalize_name(raw) != "null":
        return raw.strip() in _BLANK
    text = raw.strip()
    return text in _BLANK or (
        known_field.location[0] not in _FREE_TEXT_FIELDS and text.lower() in PLACEHOLDERS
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


def _is_beside_a_devices(name: str, known: list[tuple[str, Field, Any]]) -> bool:
    """A timestamp such as updatedAt doesn't count, since any table has one."""
    known = [each for each in known if not each[1].needs_a_reminder]
    position = [each for each, _, _ in known].index(name)
    neighbours = known[:position][-1:] + known[position + 1 :][:1]
    return any(each.part == "device" and each.location != ("lastSeenAt",) for _, each, _ in neighbours)


def _whose_muted_categories(row: Row, name: str) -> CommandError:
    return CommandError(
        f"line {row.line}: \"{name}\" is a device's field, and the row has no device. If these are the user's "
        f"opt-outs, pass --column {name}=categoriesOff, or else --ignore {name}. Nothing was imported."
    )


def _whose_time(row: Row, name: str) -> CommandError:
    return CommandError(
        f'line {row.line}: "{name}" could be the time of one dose in a history, or the reminder\'s. Pass --column '
        f"{name}=slot, {name}=answeredAt or {name}=times. Nothing was imported."
    )


def _whose_pause(row: Row, name: str) -> CommandError:
    field = normalize_name(name).title().replace("from", "From").replace("until", "Until")
    return CommandError(
        f'line {row.line}: "{name}" could pause the reminder or the user. Pass --column {name}=reminder{field} or '
        f"--column {name}=user{field}. Nothing was imported."
    )

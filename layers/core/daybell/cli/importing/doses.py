"""Makes the API's `dose` of a reminder's amounts, which may come from one cell, several columns or several rows.

The API takes the first entry that matches. In a file no dose may match two, so their order means nothing.
"""

from collections.abc import Iterator, Sequence
from datetime import date, datetime
from itertools import combinations
from typing import Any

from daybell.api.models.schedule import ScheduleInput
from daybell.cli.importing.amounts import OTHERWISE, Amount, Condition, condition, with_unit
from daybell.cli.importing.fields import DOSE, DOSE_UNIT, Unreadable, Values
from daybell.domain.errors import RefusedError
from daybell.domain.time.parsing import FIRST_DATE, LAST_DATE, WEEKDAYS, clock_time, parse_time
from daybell.domain.time.schedule import DAY, Schedule
from daybell.domain.users.dose import MAX_DOSE_ENTRIES


def gather_amounts(reminder: Values) -> None:
    """Moves one row's `doseUnit`, and its columns such as `dose.fri`, into `dose`."""
    unit = reminder.pop(DOSE_UNIT, None)
    columns = {at[1]: reminder.pop(at) for at in list(reminder) if at[0] == "dose" and at != DOSE}
    own = reminder.get(DOSE, ())
    if unreadable := [each for each in (own, unit, *columns.values()) if isinstance(each, Unreadable)]:
        reminder[DOSE] = unreadable[0]
    elif not isinstance(own, tuple):
        if columns or unit:
            reminder[DOSE] = Unreadable("a dose in JSON takes no other column, such as doseUnit")
    elif own or columns:
        amounts = [*own, *((condition(name) or OTHERWISE, text) for name, text in columns.items())]
        try:
            reminder[DOSE] = tuple(
                Amount(when, with_unit(text, unit and str(unit).strip())) for when, text in amounts
            )
        except ValueError as error:
            reminder[DOSE] = Unreadable(str(error))


def by_time(doses: Sequence[Any], times: Sequence[Any]) -> tuple[Amount, ...] | Unreadable:
    """For a reminder with a row for each time, whose doses differ."""
    if unreadable := [each for each in doses if isinstance(each, Unreadable)]:
        return unreadable[0]
    if not all(isinstance(own, tuple) and not any(each.when.times for each in own) for own in doses):
        return Unreadable("give the row of each time its own amount, or all of them the same dose")
    try:
        slots = [tuple(sorted({parse_time(str(time)) for time in own})) for own in times]
    except RefusedError:
        return Unreadable("it can't be matched to a time that is invalid")
    return tuple(
        Amount(when._replace(times=own), text)
        for amounts, own in zip(doses, slots, strict=True)
        for when, text in amounts
    )


def as_sent(amounts: Sequence[Amount], schedule: Any) -> str | list[dict[str, Any]] | Unreadable:
    """The API's last entry must match every dose. Without `else`, one amount can be that if none is left out."""
    amounts = sorted(set(amounts), key=_order)
    if len(amounts) > MAX_DOSE_ENTRIES:
        return Unreadable(f"a dose has at most {MAX_DOSE_ENTRIES} amounts")
    for one, other in combinations(amounts, 2):
        if one.text != other.text and _overlap(one.when, other.when):
            return Unreadable(f"{one.text} and {other.text} are both given for the same dose")
    if amounts[-1].when != OTHERWISE and (gap := _first_gap(amounts, schedule)):
        return Unreadable(f"no amount is given for {gap}; add one for it, or one after else:")
    *named, last = (entry for each in amounts for entry in _entries(each))
    return [*named, {"text": last["text"]}] if named else last["text"]


def _order(amount: Amount) -> tuple[Any, ...]:
    """Puts the last step of a taper last, as it goes on if the reminder's end is put off."""
    when = amount.when
    days = [WEEKDAYS.index(day) for day in when.weekdays]
    return when == OTHERWISE, when.first or FIRST_DATE, when.last or LAST_DATE, days, when.times, amount.text


def _entries(amount: Amount) -> Iterator[dict[str, Any]]:
    first, last, weekdays, times = amount.when
    given = {"weekdays": list(weekdays), "from": first and str(first), "until": last and str(last)}
    for slot in times or [None]:
        yield {"text": amount.text} | {
            name: value for name, value in (given | {"slot": slot}).items() if value
        }


def _overlap(one: Condition, other: Condition) -> bool:
    if OTHERWISE in (one, other):
        return one == other
    lists = ((one.weekdays, other.weekdays), (one.times, other.times))
    first = max(one.first or FIRST_DATE, other.first or FIRST_DATE)
    return first <= min(one.last or LAST_DATE, other.last or LAST_DATE) and all(
        not (a and b) or set(a) & set(b) for a, b in lists
    )


def _first_gap(amounts: Sequence[Amount], body: Any) -> str | None:
    """Names a dose that the schedule may have, and no amount is for."""
    try:
        schedule = ScheduleInput.model_validate(body).to_store()
    except ValueError:
        return None  # The API refuses the schedule.
    conditions = [each.when for each in amounts]
    for day, time in _possible_doses(schedule, conditions):
        dose = Condition(day, day, (WEEKDAYS[day.weekday()],), (time,))
        if not any(_overlap(dose, each) for each in conditions):
            is_dated = any(each.first or each.last for each in conditions) and day.year > FIRST_DATE.year
            return f"{day if is_dated else dose.weekdays[0]} {time}".strip()
    return None


def _possible_doses(schedule: Schedule, conditions: Sequence[Condition]) -> Iterator[tuple[date, str]]:
    """Yields those of a week from each date on which the amounts change. An interval's may be at any time."""
    first, last = schedule.span()
    if schedule.start_at:
        start = datetime.fromisoformat(schedule.start_at) - schedule.day_start
        may_be_in_another_zone = start.tzinfo and schedule.is_a_course
        first = max(first, start.date() - DAY if may_be_in_another_zone else start.date())
    changes = {first, *(each.last + DAY for each in conditions if each.last)}
    weeks = {day + offset * DAY for day in changes for offset in range(7)}
    own_times = schedule.date_times or {}
    weekdays = schedule.weekdays or (not schedule.times and schedule.weekday_times) or WEEKDAYS
    for day in sorted(day for day in weeks.union(own_times) if first <= day <= last):
        own, spilled = schedule.slots_if_it_runs(day)
        slots = [""] if schedule.interval_minutes or schedule.as_needed else list(own_times.get(day, ()))
        slots += own if WEEKDAYS[day.weekday()] in weekdays else ()
        slots += spilled if WEEKDAYS[day.weekday() - 1] in weekdays else ()
        yield from ((day, clock_time(slot)) for slot in slots)

"""Refuses a schedule whose fields have no meaning together, and names them."""

from typing import TYPE_CHECKING

from daybell.domain.errors import RefusedError
from daybell.domain.time.parsing import FIRST_DATE, WEEKDAYS
from daybell.domain.time.rule_text import parse_rule

if TYPE_CHECKING:
    from daybell.domain.time.schedule import Schedule

MAX_TIMES_PER_DAY = 48
MAX_COURSE = 2000
"""The largest `count` with times or a window. Each edit counts the doses that are left, one by one."""
MAX_DATES, MAX_DATED_TIMES = 400, 2400
"""For `dateTimes`, which every push of its user has to read."""

_DAY_RULES = ("weekdays", "month_days", "every_days", "every_months", "cycle", "rrule")
_DATES = (*_DAY_RULES, "start_date", "end_date", "date_times")
_REFUSED_WITH = {
    "at": ("rings once", (*_DATES, "day_starts_at", "start_at", "count")),
    "interval_minutes": ("runs from startAt until count is reached", _DATES),
    "as_needed": ("never rings", (*_DATES, "start_at", "count")),
}


def check_schedule(schedule: "Schedule") -> None:
    given = {name for name in schedule.model_fields_set if getattr(schedule, name)}
    if given != {"times"}:
        _check_form(schedule, given)
        _check_start(schedule, given)
        _check_days(schedule, given)
    _check_size(schedule)


def _check_form(schedule: "Schedule", given: set[str]) -> None:
    forms = [name for name in ("times", "every_minutes", *_REFUSED_WITH) if name in given]
    forms += ["weekday_times"] if "weekday_times" in given and "times" not in given else []
    if len(forms) > 1 or not (forms or schedule.date_times):
        clash = f", not {_spelt(schedule, *forms)}" if forms else ""
        raise _invalid(f"give exactly one of times, everyMinutes, intervalMinutes, at and asNeeded{clash}")
    if len(given & {"every_minutes", "from_", "to"}) not in (0, 3):
        raise _invalid("everyMinutes, from and to go together")
    for form in given & _REFUSED_WITH.keys():
        why, refused = _REFUSED_WITH[form]
        if others := [name for name in refused if name in given]:
            what = "days or dates" if others[0] in _DATES else "such field"
            detail = f"{_spelt(schedule, form)} {why}, so it takes no {what}; leave out {_spelt(schedule, *others)}"
            raise _invalid(detail)


def _check_start(schedule: "Schedule", given: set[str]) -> None:
    if schedule.from_last_done and not schedule.interval_minutes:
        other = next(name for name in ("at", "as_needed", "every_minutes", "times", *given) if name in given)
        raise _invalid(f"fromLastDone goes with intervalMinutes, and not with {_spelt(schedule, other)}")
    if not schedule.start_at and (counted := sorted(given & {"interval_minutes", "count"})):
        detail = f"{_spelt(schedule, counted[-1])} counts from startAt, which is missing"
        raise RefusedError("missing", detail, "/startAt")
    if schedule.start_at and not schedule.interval_minutes:
        if not schedule.count:
            detail = "with times, startAt needs count; for a course without an end, give startDate"
            raise RefusedError("missing", detail, "/count")
        if schedule.count > MAX_COURSE:
            raise RefusedError("too_many_doses", f"with times, count is at most {MAX_COURSE}", "/count")


def _check_days(schedule: "Schedule", given: set[str]) -> None:
    rules = [name for name in _DAY_RULES if name in given]
    if len(rules) > 1:
        raise _invalid(f"give at most one choice of days, not {_spelt(schedule, *rules)}")
    if rules and rules[0] not in ("weekdays", "month_days") and not schedule.start_date:
        detail = f"{_spelt(schedule, *rules)} counts from startDate, which is missing"
        raise RefusedError("missing", detail, "/startDate")
    if schedule.start_date and schedule.end_date and schedule.end_date < schedule.start_date:
        raise _invalid("endDate is before startDate", "/endDate")
    if schedule.rrule:
        parse_rule(schedule.rrule)
    weekdays, weekday_times = set(schedule.weekdays or ()), schedule.weekday_times or {}
    if not weekday_times.keys() <= (weekdays or set(WEEKDAYS)):
        raise _invalid("weekdayTimes has a day that isn't among the weekdays", "/weekdayTimes")
    if rules and not (
        schedule.times or schedule.every_minutes or (weekdays and weekdays == weekday_times.keys())
    ):
        named = "weekdayTimes" if weekday_times else "dateTimes"
        detail = f"give times too, for the days of {_spelt(schedule, *rules)} that {named} leaves out"
        raise RefusedError("missing", detail, "/times")


def _check_size(schedule: "Schedule") -> None:
    own, spilled = (
        schedule.slots_if_it_runs(FIRST_DATE) if schedule.every_minutes else (schedule.times or (), ())
    )
    sizes = [len({*own, *spilled}), *map(len, (schedule.weekday_times or {}).values())]
    if schedule.date_times:
        sizes += (dated := list(map(len, schedule.date_times.values())))
        check_dated_times(len(dated), sum(dated))
    if max(sizes) > MAX_TIMES_PER_DAY:
        raise RefusedError("too_many_times", f"a reminder rings at most {MAX_TIMES_PER_DAY} times a day")


def check_dated_times(dates: int, times: int, pointer: str = "/dateTimes") -> None:
    if dates > MAX_DATES or times > MAX_DATED_TIMES:
        detail = f"dateTimes has at most {MAX_DATES} dates, and {MAX_DATED_TIMES} times in all"
        raise RefusedError("too_many_dates", detail, pointer)


def _spelt(schedule: "Schedule", *names: str) -> str:
    return " and ".join(type(schedule).model_fields[name].alias or name for name in names)


def _invalid(detail: str, pointer: str = "") -> RefusedError:
    return RefusedError("invalid_schedule", detail, pointer)

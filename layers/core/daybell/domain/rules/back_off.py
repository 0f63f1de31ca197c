"""Backing off: a reminder that is ignored rings on fewer dates.

The rule reads the dates on which the reminder rang while it had `backOff`, and the instant of the user's latest answer,
tap or snooze. Only earlier dates decide a date, so all its slots and devices agree.
"""

from collections.abc import Callable, Iterator, Mapping
from datetime import date, datetime
from heapq import nlargest
from itertools import islice

from daybell.domain.rules.preferences import Preferences
from daybell.domain.users.reminder import Reminder

RungDates = Mapping[date, datetime]
"""The dates on which a reminder rang while it had `backOff`, each with the instant of its first push."""

_MAX_PROJECTED_DATES = 366
"""A prediction follows this many of a schedule's dates. It knows of no later push, so the rest count as ringing."""


def can_back_off(reminder: Reminder, preferences: Preferences) -> bool:
    """A category may have become urgent since the reminder was set."""
    return reminder.back_off is not None and not preferences.is_urgent(reminder)


def is_backed_off(reminder: Reminder, day: date, rung: RungDates) -> bool:
    """Whether its last `afterDays` dates that rang were all ignored, and the latest is under `everyDays` ago."""
    if (back_off := reminder.back_off) is None:
        return False
    latest = nlargest(back_off.after_days, (each for each in rung if each < day))
    return (
        len(latest) == back_off.after_days
        and (day - latest[0]).days < back_off.every_days
        and all(_was_ignored(reminder, each, rung[each]) for each in latest)
    )


def _was_ignored(reminder: Reminder, day: date, first_push: datetime) -> bool:
    """A date isn't ignored if 08:00 is tapped and 20:00 isn't, or if one of its slots was answered ahead."""
    since = reminder.state.ignored_since
    return (since is None or first_push > since) and reminder.state.marks_on(day).is_empty


class Projection:
    """Predicts on which dates a reminder is backed off, if the user ignores every push from now on."""

    def __init__(
        self,
        reminder: Reminder,
        rung: RungDates,
        coming: Iterator[date],
        first_push_on: Callable[[date], datetime | None],
    ) -> None:
        """`coming` are the dates that have slots ahead, in order. `first_push_on` gives None for a silent one."""
        self._reminder, self._rung = reminder, dict(rung)
        self._coming, self._first_push_on = islice(coming, _MAX_PROJECTED_DATES), first_push_on
        self._next = next(self._coming, None)
        self._backed_off: dict[date, bool] = {}

    def is_backed_off(self, day: date) -> bool:
        """`first_push_on` may ask this of the date that it was given, as only earlier dates decide that."""
        while (current := self._next) and current < day:
            if not self._decide(current) and (instant := self._first_push_on(current)):
                self._rung.setdefault(current, instant)
            self._next = next(self._coming, None)
        return self._decide(day)

    def _decide(self, day: date) -> bool:
        if day not in self._backed_off:
            self._backed_off[day] = is_backed_off(self._reminder, day, self._rung)
        return self._backed_off[day]

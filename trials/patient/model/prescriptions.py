"""Makes the schedule and the amounts that a drug begins with."""

from collections.abc import Callable
from datetime import datetime, time, timedelta, timezone
from random import Random

from trials.patient.model.amounts import Amounts
from trials.patient.model.schedules import (
    DAY,
    AsNeeded,
    Course,
    Dated,
    FromLastDone,
    Interval,
    Monthly,
    Schedule,
    Times,
    Weekly,
    near,
    time_in,
)

_DAYTIME = (range(6, 22),)


def any_schedule(rng: Random, now: datetime) -> Schedule:
    return rng.choices(list(KINDS), list(KINDS.values()))[0](rng, now)


def any_amounts(rng: Random, now: datetime, schedule: Schedule) -> Amounts:
    usual, numbered, tapered, weekly = (f"{each} mg" for each in rng.sample(range(1, 1000), 4))
    return Amounts(
        usual,
        (rng.randrange(len(schedule.bands)), numbered)
        if isinstance(schedule, Times) and rng.random() < 0.4
        else None,
        (near(rng, now), tapered) if rng.random() < 0.3 else None,
        (near(rng, now).weekday(), weekly) if rng.random() < 0.3 else None,
    )


def _times(rng: Random, bands: tuple[range, ...]) -> tuple[time, ...]:
    return tuple(time_in(rng, band) for band in bands)


def _daily(rng: Random, now: datetime) -> Times:
    once = [(range(17),), (range(7, 24),)]
    twice = [(range(5, 10), range(16, 22))] * 3
    bedtime = [(range(22, 27),), (range(10, 14), range(22, 27))]
    bands = rng.choice([*once, *twice, *bedtime, (range(6, 8), range(13, 15), range(20, 22))])
    return Times(bands, _times(rng, bands))


def _weekly(rng: Random, now: datetime) -> Schedule:
    return Weekly(_DAYTIME, _times(rng, _DAYTIME), weekday=(now + rng.randint(0, 1) * DAY).weekday())


def _monthly(rng: Random, now: datetime) -> Schedule:
    monthly = Monthly(_DAYTIME, _times(rng, _DAYTIME), start=now.date(), months=rng.choice((1, 3)))
    return monthly.falling_on(now.date() + rng.randint(0, 1) * DAY)


def _dated(rng: Random, now: datetime) -> Schedule:
    daily, is_rota = _daily(rng, now), rng.random() < 0.4
    days = [now.date() + each * DAY for each in range(-3, 7)] if is_rota else [near(rng, now)]
    dates = {day: _times(rng, daily.bands) for day in days}
    return Dated(daily.bands, daily.times, dates=dates, is_rota=is_rota)


def _course(rng: Random, now: datetime) -> Schedule:
    daily, start = _daily(rng, now), now.replace(second=0) + timedelta(minutes=rng.choice((1, 200, 700)))
    return Course(daily.bands, daily.times, start=start, count=rng.randint(2, len(daily.times) + 2))


def _interval(rng: Random, now: datetime) -> Interval:
    offset = timezone(timedelta(hours=rng.choice((-8, 0, 9))))
    return Interval(timedelta(hours=rng.choice((8, 12, 36))), now.astimezone(offset)).edited(rng, now)


def _from_last_done(rng: Random, now: datetime) -> Schedule:
    step = timedelta(hours=rng.choice((6, 8, 12)))
    return FromLastDone(step, _interval(rng, now).start, rng.choice((None, 3, 4)))


def _as_needed(rng: Random, now: datetime) -> Schedule:
    return AsNeeded()


KINDS: dict[Callable[[Random, datetime], Schedule], int] = {
    _daily: 12,
    _weekly: 2,
    _monthly: 2,
    _dated: 4,
    _course: 6,
    _interval: 2,
    _from_last_done: 4,
    _as_needed: 1,
}
"""What makes a schedule of each kind, and the kind's weight among the stories."""

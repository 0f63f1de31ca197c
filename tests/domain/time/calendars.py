"""Zones, schedules, and what a schedule names, worked out apart from the code under test."""

from datetime import UTC, date, datetime, timedelta
from functools import cache
from importlib.resources import files
from itertools import pairwise

from hypothesis import strategies as st

from daybell.domain.time.zones import load_zone

DAY = timedelta(days=1)
NEW_YEAR = datetime(2027, 1, 1, tzinfo=UTC)
WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
ZONES = sorted(set(files("tzdata").joinpath("zones").read_text().split()) - {"EST", "MST", "Factory"})

# Changes at midnight, before it, of half an hour and of two hours, which a draw from all zones would seldom meet.
_ODD_ZONES = ["Africa/Cairo", "America/Nuuk", "America/Santiago", "Antarctica/Troll", "Australia/Lord_Howe"]


@cache
def changes(zone):
    """The instants in 2027 at which the zone's offset changes."""

    def offset(minute):
        return (NEW_YEAR + timedelta(minutes=minute)).astimezone(load_zone(zone)).utcoffset()

    def narrowed(low, high):
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if offset(middle) == offset(low) else (low, middle)
        return NEW_YEAR + timedelta(minutes=high)

    weeks = pairwise(range(0, 366 * 1440, 7 * 1440))
    return [narrowed(low, high) for low, high in weeks if offset(low) != offset(high)]


@st.composite
def zoned_starts(draw):
    """A zone, and an instant shortly before one of its clock changes, or else before a month's end."""
    zone = draw(st.sampled_from(ZONES) | st.sampled_from(_ODD_ZONES))
    edge = draw(st.sampled_from(changes(zone) or [NEW_YEAR.replace(month=month) for month in (1, 3, 5)]))
    return zone, edge - timedelta(minutes=draw(st.integers(0, 2 * 1440)), seconds=30)


def schedules(near):
    night = st.sampled_from(["23:00", "23:30", "00:00", "00:30", "01:00", "01:30", "02:00", "02:30", "03:00"])
    slot = night | st.times().map("{:%H:%M}".format)
    day = st.integers(-2, 3).map(lambda days: str(near + days * DAY))
    slots = st.fixed_dictionaries({"times": st.lists(slot, min_size=1, max_size=5, unique=True)})
    by_weekday = st.dictionaries(
        st.sampled_from(WEEKDAYS), st.lists(slot, min_size=1, unique=True, max_size=3), min_size=1
    )
    window = {
        "everyMinutes": st.sampled_from([30, 45, 60, 90, 480]),
        "from": slot,
        "to": slot | st.just("24:00"),
    }
    days = st.one_of(
        st.just({}),
        st.fixed_dictionaries(
            {"weekdays": st.lists(st.sampled_from(WEEKDAYS[::-1]), min_size=1, unique=True)}
        ),
        st.fixed_dictionaries({"monthDays": st.lists(st.sampled_from([1, 14, 28, 30, 31]), min_size=1)}),
        st.fixed_dictionaries({"everyDays": st.integers(1, 3), "startDate": day}),
        st.fixed_dictionaries(
            {
                "cycle": st.fixed_dictionaries({"daysOn": st.integers(1, 3), "daysOff": st.integers(0, 2)}),
                "startDate": day,
            }
        ),
        st.lists(day, min_size=2, max_size=2).map(
            lambda span: {"startDate": min(span), "endDate": max(span)}
        ),
    )
    repeating = st.builds(dict.__or__, slots | st.fixed_dictionaries(window), days)
    repeating |= st.builds(lambda usual, others: usual | {"weekdayTimes": others}, slots, by_weekday)
    once = st.builds(lambda *wall: {"at": "T".join(wall)}, day, slot)
    return st.integers(0, 7).flatmap(lambda kind: once if kind == 7 else repeating)


def named_on(schedule, day):
    """The slots that a schedule names on a local date."""
    walls = [
        wall for start in (day - DAY, day) if _is_chosen(schedule, start) for wall in _walls(schedule, start)
    ]
    return sorted({f"{wall:%H:%M}" for wall in walls if wall.date() == day})


def _walls(schedule, day):
    def wall(slot):
        return datetime.fromisoformat(str(day)) + timedelta(hours=int(slot[:2]), minutes=int(slot[3:]))

    if own := schedule.get("weekdayTimes", {}).get(WEEKDAYS[day.weekday()]):
        return [wall(slot) for slot in own]
    if "everyMinutes" not in schedule:
        return [wall(slot) for slot in schedule.get("times") or [schedule["at"][-5:]]]
    first, last, step = (
        wall(schedule["from"]),
        wall(schedule["to"]),
        timedelta(minutes=schedule["everyMinutes"]),
    )
    walls = [
        first + n * step for n in range(49) if first + n * step <= (last + DAY if last < first else last)
    ]
    return [each for each in walls if each - first < DAY]


def _is_chosen(schedule, day):
    since = (day - date.fromisoformat(schedule.get("startDate", str(day)))).days
    cycle = schedule.get("cycle", {"daysOn": 1})
    month_days = range(day.day, 32 if (day + DAY).day == 1 else day.day + 1)
    return (
        schedule.get("at", str(day)).startswith(str(day))
        and since >= 0
        and since % schedule.get("everyDays", 1) == 0
        and since % sum(cycle.values()) < cycle["daysOn"]
        and str(day) <= schedule.get("endDate", "9999")
        and WEEKDAYS[day.weekday()] in schedule.get("weekdays", WEEKDAYS)
        and any(wanted in month_days for wanted in schedule.get("monthDays", [day.day]))
    )

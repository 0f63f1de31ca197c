"""Varied users for the case `wide`, as the lines of a file to import."""

import random
from collections.abc import Iterator
from datetime import UTC, date, datetime
from typing import Any, NamedTuple
from zoneinfo import available_timezones

from daybell.domain.time.schedule import DAY

Json = dict[str, Any]

NOW = datetime(2026, 10, 14, 15, 2, tzinfo=UTC)
TODAY = NOW.date()
FIRST_DATE = TODAY - 30 * DAY
NURSE, GROUP = "nurse", "pills"
LINK = {"name": "Nurse", "can": ["view", "answer"]}
SUBJECTS = {"app": "subject-of-the-app", "backend": "subject-of-the-backend"}
"""The users whose requests are timed. Each caller has its own, as the last request erases them."""

WALK = {"category": "activity", "title": "Walk", "schedule": {"times": ["18:00"]}}
DEFAULTS = {
    "walk": WALK,
    "lunch": {"category": "meal", "template": "lunch", "schedule": {"times": ["12:30"]}},
    "diary": {"category": "mood", "title": "Diary", "tag": "trial", "schedule": {"times": ["21:00"]}},
}

_ZONES = sorted(zone for zone in available_timezones() if zone.startswith(("Europe/", "America/", "Asia/")))
_CATEGORIES = ("meal", "mood", "activity", "hydration", "sleep")
_WATCHED = {"category": "safety", "followUp": {"everyMinutes": 10, "times": 2}, "escalateAfterMinutes": 45}


class Size(NamedTuple):
    users: int
    reminders: int
    """Of each subject."""


def lines(size: Size) -> Iterator[Json]:
    """A third of the users have a week of history, and the subjects have 30 days."""
    rng = random.Random(size.users)
    yield _user(rng, NURSE, "Europe/Madrid", devices=1)
    for number in range(size.users):
        user = _user(rng, rng.randbytes(12).hex(), rng.choice(_ZONES), devices=rng.choice((0, 1, 1, 1, 2)))
        reminders = [_reminder(rng, f"r{each}", rng.randrange(10)) for each in range(rng.randrange(5))]
        reminders += [WALK | {"label": "walk"}] * (number % 10 == 0)
        yield _with(rng, user, reminders, days=7 * (number % 3 == 0))
    for subject in SUBJECTS.values():
        user = _user(rng, subject, "Europe/Madrid", devices=2) | {"dailyCap": 100, "quietHours": None}
        reminders = [_reminder(rng, f"r{each}", each % 5) for each in range(size.reminders)]
        yield _with(rng, user, reminders, days=30)


def _user(rng: random.Random, user_id: str, zone: str, *, devices: int) -> Json:
    sometimes = {
        "quietHours": {"from": "22:30", "to": "07:00"},
        "dailyCap": rng.randrange(2, 9),
        "tags": {"trial": str(FIRST_DATE)},
        "vars": {"name": rng.randbytes(4).hex()},
    }
    return {
        "userId": user_id,
        "timezone": zone,
        "locale": rng.choice(("en", "es", "de-DE", "ja")),
        "devices": [
            {
                "deviceId": f"phone-{each}",
                "token": token(user_id, each),
                "platform": rng.choice(("ios", "android")),
            }
            for each in range(devices)
        ],
    } | {name: value for name, value in sometimes.items() if rng.random() < 0.25}


def token(user_id: str, number: int) -> str:
    return f"ExponentPushToken[{user_id}-{number}]"


def _reminder(rng: random.Random, label: str, kind: int) -> Json:
    times = sorted(
        {f"{rng.randrange(6, 23):02}:{rng.choice(('00', '30'))}" for _ in range(rng.randint(1, 3))}
    )
    start = {"startDate": str(FIRST_DATE - rng.randrange(400) * DAY)}
    kinds: list[Json] = [
        _WATCHED | {"group": GROUP, "dose": "5 mg", "schedule": {"times": ["08:00", "14:00", "20:00"]}},
        {"schedule": {"everyMinutes": 60, "from": "08:00", "to": "22:00"}},
        _WATCHED | {"schedule": {"intervalMinutes": 480, "startAt": f"{FIRST_DATE}T06:00"}},
        {"backOff": {"afterDays": 3, "everyDays": 4}, "schedule": {"times": times}},
        {"schedule": start | {"times": times, "rrule": "FREQ=MONTHLY;BYDAY=1TH,3TH,-1MO"}},
        {"schedule": {"times": times, "weekdays": ["mon", "wed", "fri"]}},
        {"schedule": start | {"times": times, "cycle": {"daysOn": 21, "daysOff": 7}}},
        {"schedule": {"at": f"{TODAY + rng.randrange(1, 90) * DAY}T{times[0]}"}},
        {
            "category": "safety",
            "schedule": {"times": times, "count": 60, "startAt": f"{TODAY - 9 * DAY}T06:00"},
        },
        {"schedule": {"times": times}},
    ]
    return {"label": label, "title": f"Time for {label}", "category": rng.choice(_CATEGORIES)} | kinds[kind]


def _with(rng: random.Random, user: Json, reminders: list[Json], *, days: int) -> Json:
    history = [
        answer
        for reminder in reminders
        for back in range(2, 2 + days)
        for answer in _answers(rng, reminder, TODAY - back * DAY)
    ]
    return user | {"reminders": reminders, "history": history}


def _answers(rng: random.Random, reminder: Json, day: date) -> Iterator[Json]:
    """Only of what rings every day. One dose in five has no answer."""
    schedule = reminder["schedule"]
    hourly = [f"{hour:02}:00" for hour in range(8, 23)] if "everyMinutes" in schedule else []
    for slot in schedule["times"] if schedule.keys() == {"times"} else hourly:
        if (chance := rng.random()) > 0.2:
            state = "done" if chance > 0.3 else "skipped"
            yield {"label": reminder["label"], "localDate": str(day), "slot": slot, "state": state}

"""Times Daybell's consumers by when each push arrives at the sandbox."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from http import HTTPStatus

from benchmarks.bench.fixtures import (
    Figures,
    check_setup_finished_before,
    fresh_lab,
    instant_after_setup,
    users_due_at,
)
from benchmarks.lab import Lab, LabError, clock, wait_until
from benchmarks.population import Daily, Person, expected, key_of, store
from daybell.adapters.mongo.messages import MessageStore
from daybell.domain.queues import QUEUES
from daybell.local.sandbox import Accepted
from daybell.settings import CONSUMER_CONCURRENCY

EXPO_LIMIT = 600
_NO_LIMIT = 1_000_000
_SAFETY_REMINDERS = 10


def capped(size: int) -> Figures:
    """Measures a peak on one queue under Expo's rate limit, with `safety` reminders falling due during it."""
    with fresh_lab() as lab:
        lab.sandbox.rate_limit = EXPO_LIMIT
        lab.consumers(*["meal"] * CONSUMER_CONCURRENCY, "safety")
        due = instant_after_setup(size)
        step = size / EXPO_LIMIT / (_SAFETY_REMINDERS + 1)
        urgent = [
            Person(size + n, (Daily("pill", "safety", due + timedelta(seconds=round(n * step))),))
            for n in range(1, _SAFETY_REMINDERS + 1)
        ]
        accepted = plan_and_send(lab, users_due_at(size, due) + urgent, due)
        return (
            arrivals(accepted, due)
            | throttling(lab)
            | {
                "operations_a_push": _database_operations(lab) / size,
                "worst_safety_seconds": max(lateness(accepted, urgent)),
            }
        )


def uncapped(size: int, template: str | None = None) -> Figures:
    """Measures the same peak without a rate limit."""
    with fresh_lab(rate_limit=_NO_LIMIT) as lab:
        lab.consumers(*["meal"] * CONSUMER_CONCURRENCY)
        due = instant_after_setup(size)
        return arrivals(plan_and_send(lab, users_due_at(size, due, template=template), due), due)


def off_peak(seconds: int) -> Figures:
    """Measures lateness at five reminders a second, one on each queue, so that each has a frame to itself."""
    with fresh_lab() as lab:
        lab.sandbox.rate_limit = EXPO_LIMIT
        lab.consumers(*QUEUES)
        start = instant_after_setup(seconds * len(QUEUES))
        slots = [(queue, start + timedelta(seconds=second)) for second in range(seconds) for queue in QUEUES]
        people = [Person(number, (Daily("any", *slot),)) for number, slot in enumerate(slots)]
        late = sorted(lateness(plan_and_send(lab, people, start), people))
        percentiles = {f"p{p}_seconds": late[math.ceil(len(late) * p / 100) - 1] for p in (50, 99, 100)}
        return {"pushes": len(late), "early": sum(seconds < 0 for seconds in late)} | percentiles


def arrivals(accepted: Sequence[Accepted], due: datetime) -> Figures:
    """Summarises when the pushes arrived. The rate counts from `due`, so it includes the wait for the first."""
    after = [(each.at - due).total_seconds() for each in accepted]
    unique = len({each.push["to"] for each in accepted})
    by_second = Counter(map(math.floor, after))
    return {
        "pushes": unique,
        "duplicates": len(accepted) - unique,
        "first_seconds": min(after),
        "seconds": max(after),
        "per_second": unique / max(after),
        "by_second": [by_second[second] for second in range(max(by_second) + 1)],
    }


def throttling(lab: Lab) -> Figures:
    statuses = [answered.status for answered in lab.sandbox.answered]
    return {"requests": len(statuses), "throttled": statuses.count(HTTPStatus.TOO_MANY_REQUESTS)}


def plan(lab: Lab, people: Sequence[Person], first_due: datetime) -> None:
    store(lab.services, people)
    lab.invoke("creator")
    check_setup_finished_before(first_due)


def plan_and_send(lab: Lab, people: Sequence[Person], first_due: datetime) -> list[Accepted]:
    plan(lab, people, first_due)
    clock.sleep_until(max(daily.instant for person in people for daily in person.reminders))
    lab.sandbox.wait_for(len(people), timeout=60 + len(people) / 200)
    messages = lab.services.db.collection(MessageStore.NAME)
    if not wait_until(lambda: messages.find_one({"wakeAt": {"$exists": True}}) is None, timeout=30):
        raise LabError("messages were left open")
    return lab.sandbox.accepted


def _database_operations(lab: Lab) -> int:
    """Counts the queries and updates since MongoDB started. Each update in a bulk write counts as one."""
    counted = lab.services.db.collection(MessageStore.NAME).database.command("serverStatus")["opcounters"]
    return int(counted["query"] + counted["getmore"] + counted["update"])


def lateness(accepted: Sequence[Accepted], people: Sequence[Person]) -> list[float]:
    due = expected(people)
    return [(each.at - due[key_of(each)].instant).total_seconds() for each in accepted if key_of(each) in due]

"""Times Daybell's consumers by when each push arrives at the sandbox."""

import math
import os
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from http import HTTPStatus
from unittest.mock import patch

from benchmarks.bench.claims import claimed_and_unsent
from benchmarks.bench.costs import Costs
from benchmarks.bench.fixtures import (
    NO_LIMIT,
    Figures,
    check_setup_finished_before,
    fresh_lab,
    instant_after_setup,
    users_due_at,
)
from daybell.adapters.mongo.messages import MessageStore
from daybell.domain.queues import CATEGORY_QUEUES
from daybell.domain.users.reminder import FollowUp
from daybell.local.sandbox import Accepted
from daybell.settings import CONSUMER_CONCURRENCY
from trials.bus import BusSandbox
from trials.lab import Lab, LabError, Process, clock, wait_until
from trials.population import Daily, Person, expected, key_of, store

EXPO_LIMIT = 600
_SAFETY_REMINDERS = 10

SCHEDULED_EVERY_SECONDS = 20
"""More often than on AWS, so that each scheduled function runs during the peak, and finds receipts to check."""


def capped(size: int) -> Figures:
    """Measures a peak on one queue under Expo's rate limit, with `safety` reminders falling due during it."""
    with fresh_lab(receipt_delay_seconds=SCHEDULED_EVERY_SECONDS / 2) as lab:
        lab.sandbox.rate_limit = EXPO_LIMIT
        consumers = lab.consumers(*["meal"] * CONSUMER_CONCURRENCY, "safety")
        due = instant_after_setup(size)
        step = size / EXPO_LIMIT / (_SAFETY_REMINDERS + 1)
        urgent = [
            Person(size + n, (Daily("pill", "safety", due + timedelta(seconds=round(n * step))),))
            for n in range(1, _SAFETY_REMINDERS + 1)
        ]
        people = users_due_at(size, due) + urgent
        plan(lab, people, due)
        for function in ("sweeper", "receipts", "creator"):
            lab.schedule(function, SCHEDULED_EVERY_SECONDS)
        figures = send(lab, consumers, people, due) | claimed_and_unsent(lab, lab.sandbox.accepted)
        return (
            figures | throttling(lab) | {"worst_safety_seconds": max(lateness(lab.sandbox.accepted, urgent))}
        )


def uncapped(size: int, template: str | None = None) -> Figures:
    """Measures the same peak without a rate limit."""
    with fresh_lab(rate_limit=NO_LIMIT) as lab:
        consumers = lab.consumers(*["meal"] * CONSUMER_CONCURRENCY)
        due = instant_after_setup(size)
        people = users_due_at(size, due, template=template)
        plan(lab, people, due)
        return send(lab, consumers, people, due)


def uncapped_with_the_loop(size: int) -> Figures:
    """Measures it with rotating wordings, a daily cap, follow-ups and events for every user. No dose is answered."""
    with (
        BusSandbox() as bus,
        patch.dict(os.environ, bus.variables),
        fresh_lab(rate_limit=NO_LIMIT, event_bus="bench") as lab,
    ):
        consumers = lab.consumers(*["meal"] * CONSUMER_CONCURRENCY)
        due = instant_after_setup(2 * size)  # Each also gets a watch.
        daily = Daily("lunch", "meal", due, "lunch", follow_up=FollowUp(every_minutes=10, times=2))
        people = [Person(number, (daily,), daily_cap=5) for number in range(size)]
        plan(lab, people, due)
        return send(lab, consumers, people, due)


def off_peak(seconds: int) -> Figures:
    """Measures lateness at five reminders a second, one on each queue, so that each has a frame to itself."""
    with fresh_lab() as lab:
        lab.sandbox.rate_limit = EXPO_LIMIT
        lab.consumers(*CATEGORY_QUEUES)
        start = instant_after_setup(seconds * len(CATEGORY_QUEUES))
        slots = [
            (queue, start + timedelta(seconds=second))
            for second in range(seconds)
            for queue in CATEGORY_QUEUES
        ]
        people = [Person(number, (Daily("any", *slot),)) for number, slot in enumerate(slots)]
        late = sorted(lateness(plan_and_send(lab, people, start), people))
        percentiles = {f"p{p}_seconds": late[math.ceil(len(late) * p / 100) - 1] for p in (50, 99, 100)}
        return {"pushes": len(late), "early": sum(seconds < 0 for seconds in late)} | percentiles


def arrivals(accepted: Sequence[Accepted], due: datetime) -> Figures:
    return summarize([(each.push["to"], each.at) for each in accepted], due)


def summarize(arrived: Sequence[tuple[str, datetime]], due: datetime) -> Figures:
    """Takes each push's token and instant. The rate counts from `due`, so it includes the wait for the first."""
    after = [(at - due).total_seconds() for _, at in arrived]
    unique = len({token for token, _ in arrived})
    by_second = Counter(map(math.floor, after))
    return {
        "pushes": unique,
        "duplicates": len(arrived) - unique,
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
    return _wait_for_pushes(lab, people)


def wait_until_settled(lab: Lab) -> None:
    messages = lab.services.db.collection(MessageStore.NAME)
    if not wait_until(lambda: messages.find_one({"wakeAt": {"$exists": True}}) is None, timeout=30):
        raise LabError("messages were left open")


def send(lab: Lab, consumers: Sequence[Process], people: Sequence[Person], due: datetime) -> Figures:
    clock.sleep_until(due - timedelta(seconds=1))
    costs = Costs(lab, consumers)
    return arrivals(_wait_for_pushes(lab, people), due) | costs.for_each_of(len(people))


def _wait_for_pushes(lab: Lab, people: Sequence[Person]) -> list[Accepted]:
    clock.sleep_until(max(daily.instant for person in people for daily in person.reminders))
    lab.sandbox.wait_for(len(people), timeout=60 + len(people) / 200)
    wait_until_settled(lab)
    return lab.sandbox.accepted


def lateness(accepted: Sequence[Accepted], people: Sequence[Person]) -> list[float]:
    due = expected(people)
    return [(each.at - due[key_of(each)].instant).total_seconds() for each in accepted if key_of(each) in due]

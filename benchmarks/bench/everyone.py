"""Times defaults and broadcasts: putting one, planning it for everyone, and sending it."""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from statistics import median

from benchmarks.bench.fixtures import (
    NO_LIMIT,
    Figures,
    api_alone,
    check_setup_finished_before,
    database_operations,
    fresh_lab,
    instant_after_setup,
    users_due_at,
)
from benchmarks.bench.planning import SOON
from benchmarks.bench.sending import (
    EXPO_LIMIT,
    SCHEDULED_EVERY_SECONDS,
    arrivals,
    lateness,
    plan,
    send,
    throttling,
    wait_until_settled,
)
from daybell.adapters.mongo.control import CONTROL
from daybell.adapters.mongo.devices import DeviceStore
from daybell.adapters.mongo.messages import MessageStore
from daybell.adapters.mongo.shared import SHARED_DOCUMENT
from daybell.adapters.mongo.users import UserStore
from daybell.domain.queues import BROADCAST_QUEUE
from daybell.domain.time.schedule import DAY
from daybell.settings import CONSUMER_CONCURRENCY
from trials.lab import Lab, LabError, clock
from trials.population import TEXT, URL, Daily, Person, as_operator, store, store_default
from trials.worker import MEASURED

WRITES = ("put_default", "change_default", "put_broadcast", "change_broadcast")

_OWN_MEANWHILE = 20
_PLANNED_A_SECOND = 4000
_TIME_TO_START_THE_CREATOR = timedelta(seconds=5)


def putting(users: int) -> Figures:
    """The large database has ten times the users. The two are called in turn, as in the case `api`."""
    now = clock.now().replace(microsecond=0)
    with api_alone(now) as small, api_alone(now) as large:
        store(small, _idle(users), planned=True)
        store(large, _idle(10 * users), planned=True)
        seconds: defaultdict[str, list[float]] = defaultdict(list)
        operations: defaultdict[str, list[int]] = defaultdict(list)
        for name, path, body in _writes(now + DAY):
            for key, services in ((name, small), (f"large_{name}", large)):
                before, started = database_operations(services), time.perf_counter()
                as_operator(services, "PUT", path, body)
                seconds[key].append(time.perf_counter() - started)
                operations[key].append(database_operations(services) - before)
    return (
        {f"{key}_p50_seconds": median(each) for key, each in seconds.items()}
        | {f"{key}_operations": median(each) for key, each in operations.items()}
        | {"worst_seconds": max(map(max, seconds.values()))}
    )


def reaching(users: int) -> Figures:
    """Plans the same users three times: for their own reminders, a new default and a new broadcast."""
    return _reaching(users) | _prefixed("large", _reaching(10 * users))


def sending(users: int) -> Figures:
    """Sends an own reminder, a default, and a default with several wordings, each to as many and with no limit.

    Then it does so again with ten times the users stored. No more of them are due than before.
    """
    with fresh_lab(rate_limit=NO_LIMIT) as lab:
        figures = _sending(lab, users)
        store(lab.services, _idle(9 * users, first=users), planned=True)
        never_behind = {"$set": {"plannedVersion": clock.now() + DAY}}
        lab.services.db.collection(UserStore.NAME).update_many({}, never_behind)
        return figures | _prefixed("large", _sending(lab, users))


def broadcast(users: int) -> Figures:
    """Sends one to everyone at Expo's limit, while one user's own reminder falls due each second."""
    with fresh_lab() as lab:
        lab.sandbox.rate_limit = EXPO_LIMIT
        consumers = lab.consumers(*[BROADCAST_QUEUE] * CONSUMER_CONCURRENCY)
        lab.consumers("mood")
        seconds = max(users // EXPO_LIMIT, 1)
        store(lab.services, _idle(users - seconds), planned=True)
        due = instant_after_setup(users // 2)
        own = _own_reminders([due + timedelta(seconds=n) for n in range(seconds)], first=users)
        _put_broadcast(lab, due)
        plan(lab, own, due)
        for function in ("sweeper", "receipts", "creator"):
            lab.schedule(function, SCHEDULED_EVERY_SECONDS)
        clock.sleep_until(due + timedelta(seconds=seconds))
        lab.sandbox.wait_for(users + len(own), timeout=60 + seconds)
        wait_until_settled(lab)
        accepted = lab.sandbox.accepted
        pushes = [each for each in accepted if each.push["data"]["daybell"]["kind"] == "notification"]
        frames = sum(json.loads(line)["frames"] for each in consumers for line in each.lines(MEASURED))
        late = lateness(accepted, own)
        return (
            arrivals(pushes, due)
            | throttling(lab)
            | {"frames": frames, "p50_reminder_seconds": median(late), "worst_reminder_seconds": max(late)}
        )


def _writes(at: datetime) -> Iterator[tuple[str, str, Figures]]:
    """Fills both to their limits: 20 defaults and 200 broadcasts. Each change is one that every plan must follow."""
    for number in range(200):
        if number % 10 == 0:
            for name, slot in (("put_default", "12:00"), ("change_default", "12:30")):
                yield name, f"/defaults/d{number}", TEXT | {"schedule": {"times": [slot]}}
        for name, instant in (("put_broadcast", at), ("change_broadcast", at + DAY)):
            yield name, f"/broadcasts/b{number}", TEXT | {"at": instant.isoformat()}


def _reaching(users: int) -> Figures:
    with fresh_lab() as lab:
        lab.consumers("mood")
        instant = clock.now().replace(microsecond=0) + SOON
        store(lab.services, users_due_at(users, instant), planned=True)
        _flush(lab)
        own = _plan_everyone(lab, users)
        default = _reach(lab, users, lambda: store_default(lab.services, Daily("lunch", "meal", instant)))
        news = _reach(lab, users, lambda: _put_broadcast(lab, instant))
    return _prefixed("own", own) | _prefixed("default", default) | _prefixed("broadcast", news)


def _reach(lab: Lab, users: int, put: Callable[[], None]) -> Figures:
    """Makes everyone idle, and puts something for them.

    A few more users have reminders of their own, which aren't planned yet and fall due while the creator runs.
    """
    _forget(lab, {"$gte": Person(users, ()).id})
    idle = {"$set": {"reminders": []}, "$unset": {"cursor": ""}}
    lab.services.db.collection(UserStore.NAME).update_many({}, idle)
    _flush(lab)
    put()
    first = clock.now().replace(microsecond=0) + _TIME_TO_START_THE_CREATOR
    step = users / _PLANNED_A_SECOND / _OWN_MEANWHILE
    own = _own_reminders([first + timedelta(seconds=int(n * step)) for n in range(_OWN_MEANWHILE)], users)
    store(lab.services, own, planned=True)
    figures = _plan_everyone(lab, users + 2 * len(own))
    lab.sandbox.wait_for(len(own), timeout=60 + step * len(own))
    return figures | {"worst_reminder_seconds": max(lateness(lab.sandbox.accepted, own))}


def _plan_everyone(lab: Lab, messages: int) -> Figures:
    figures = lab.invoke("creator")
    if (counts := figures.pop("counts")) != {"Planned": messages, "CreatorRuns": 1}:
        raise LabError(f"the creator was to plan {messages}, and counted {counts}")
    return figures


def _sending(lab: Lab, users: int) -> Figures:
    return (
        _prefixed("own", _send_to(lab, users, is_default=False))
        | _prefixed("default", _send_to(lab, users, is_default=True))
        | _prefixed("wordings", _send_to(lab, users, is_default=True, template="lunch"))
    )


def _send_to(lab: Lab, users: int, *, is_default: bool, template: str | None = None) -> Figures:
    """Each time has new users and new consumers, so that none inherits another's caches."""
    consumers = lab.consumers(*["meal"] * CONSUMER_CONCURRENCY)
    due = instant_after_setup(users)
    people = users_due_at(users, due, template=template)
    if is_default:
        store_default(lab.services, people[0].reminders[0])
    store(lab.services, _idle(users) if is_default else people, planned=True)
    _plan_everyone(lab, users)
    _flush(lab)
    check_setup_finished_before(due)
    figures = send(lab, consumers, people, due)
    for consumer in consumers:
        consumer.child.kill()
    _forget(lab, {"$lt": Person(users, ()).id})
    return figures


def _forget(lab: Lab, user_ids: Figures) -> None:
    """Deletes these users, and all that was shared, planned or sent."""
    collection = lab.services.db.collection
    collection(UserStore.NAME).delete_many({"_id": user_ids})
    collection(DeviceStore.NAME).delete_many({"userId": user_ids})
    collection(MessageStore.NAME).delete_many({})
    collection(CONTROL).delete_one(SHARED_DOCUMENT)
    lab.sandbox.take_logs()


def _flush(lab: Lab) -> None:
    lab.services.db.collection(CONTROL).database.client.admin.command("fsync")


def _put_broadcast(lab: Lab, at: datetime) -> None:
    as_operator(lab.services, "PUT", "/broadcasts/news", TEXT | {"url": URL, "at": at.isoformat()})


def _idle(size: int, first: int = 0) -> Iterator[Person]:
    return (Person(number, ()) for number in range(first, first + size))


def _own_reminders(instants: list[datetime], first: int) -> list[Person]:
    return [Person(number, (Daily("mood", "mood", at),)) for number, at in enumerate(instants, first)]


def _prefixed(prefix: str, figures: Figures) -> Figures:
    return {f"{prefix}_{name}": value for name, value in figures.items()}

"""Times the reports through the API, on histories that the real archive and count have worked through."""

import statistics
import time
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, timedelta
from functools import partial
from typing import Any

from benchmarks.bench.fixtures import Figures, api_alone, call
from daybell.adapters.mongo.day_logs import CHANGES, OVER_AT, DayLogStore, log_key, over_at
from daybell.adapters.mongo.documents import to_document
from daybell.adapters.mongo.messages import MessageStore
from daybell.adapters.mongo.totals import TotalStore
from daybell.domain.batching import batched
from daybell.domain.history.day_log import DayLog
from daybell.domain.messages.kinds import Kind
from daybell.domain.messages.message import Message, Status, message_id
from daybell.domain.occurrences.answers import Answer, AnswerState, DayAnswers
from daybell.domain.occurrences.shown import Shown
from daybell.domain.time.schedule import DAY, due_slot
from daybell.domain.users.reminder import Reminder
from daybell.domain.users.user import User
from daybell.local.aws import gateway
from daybell.settings import TIMEOUTS
from daybell.stages.archive import archive
from daybell.stages.count import count
from daybell.stages.invocation import Services
from daybell.stages.reach import count_reach
from trials.lab import LabError
from trials.population import Daily, Person, store

NOW = datetime(2028, 1, 1, 20, tzinfo=UTC)
_TODAY, _ARCHIVED = NOW.date(), NOW.date() - 2 * DAY
_WORDINGS = 200
_RUNS = 21


def a_year() -> Figures:
    """Ten doses a day, as one reminder and as ten."""
    first = NOW - timedelta(hours=11)
    one = Person(1, (Daily("pill", "safety", first, slots=10),))
    ten = Person(6, tuple(Daily(f"pill-{n}", "safety", first + timedelta(hours=n)) for n in range(10)))
    figures = {}
    with api_alone(NOW) as services:
        _add_history(services, [one, ten], _dates(365, _TODAY))
        _catch_up(services)
        for name, person in (("one_reminder", one), ("ten_reminders", ten)):
            path = f"/adherence?from={_TODAY - 364 * DAY}&to={_TODAY}"
            figures[f"{name}_seconds"], body = _median(partial(call, services, "GET", path, user=person.id))
            _check(body["due"] > 3640, f"{body['due']} doses were due")
    return figures | {"worst_seconds": max(figures.values())}


def engagement(users: int) -> Figures:
    """One date is counted in full. The 29 before it get copies of its totals, which are all that a report reads."""
    with api_alone(NOW) as services:
        _add_history(services, _lunchers(users), [_ARCHIVED])
        figures = _catch_up(services)
        totals = services.db.collection(TotalStore.NAME)
        cells = list(totals.find())
        for day in _dates(29, _ARCHIVED - DAY):
            totals.insert_many(each | {"_id": f"{day}{each['_id'][10:]}", "date": str(day)} for each in cells)
        for by in ("reminder", "wording", "date"):
            path = f"/report?from={_ARCHIVED - 29 * DAY}&to={_TODAY}&by={by}"
            figures[f"by_{by}_seconds"], body = _median(partial(_as_operator, services, path))
            due = sum(row["due"] for row in body["items"])
            _check(due == 30 * users == 30 * body["reach"]["reachable"], f"{due} occurrences were due")
    return figures | {"seconds": max(value for name, value in figures.items() if name.startswith("by_"))}


def below(users: int) -> Figures:
    """Each has 14 days of history."""
    with api_alone(NOW) as services:
        _add_history(services, _lunchers(users), _dates(14, _TODAY))
        _catch_up(services)
        seconds, listed, cursor = [], 0, ""
        while cursor is not None:
            started = time.perf_counter()
            page = _as_operator(services, f"/adherence?below=0.8&days=14&cursor={cursor}")
            seconds.append(time.perf_counter() - started)
            listed, cursor = listed + len(page["items"]), page["cursor"]
    _check(listed == users // 10, f"{listed} users were listed")
    return {"seconds": sum(seconds), "pages": len(seconds), "slowest_page_seconds": max(seconds)}


def _lunchers(users: int) -> list[Person]:
    return [Person(number, (Daily("lunch", "meal", NOW - timedelta(hours=9)),)) for number in range(users)]


def _dates(number: int, last: date) -> list[date]:
    return [last - days * DAY for days in range(number)]


def _add_history(services: Services, people: Sequence[Person], dates: Sequence[date]) -> None:
    """Every push was sent. Every tenth user answers nothing, and the others everything."""
    store(services, people)
    for some in batched(people, 500):
        users, messages = services.db.users.get_many([person.id for person in some]).by_id, []
        logs: list[dict[str, Any]] = []
        for person in some:
            user, answers = users[person.id], {}
            for reminder in user.reminders:
                for day in dates:
                    own = _messages(user, reminder, day, f"lunch.en.{person.number % _WORDINGS}.0123")
                    messages += own
                    slots = {each.slot: _done(each) for each in own}
                    answers[reminder.label, day] = DayAnswers(version=1, slots=slots)
            logs += (_log(user.id, *key, own) for key, own in answers.items() if person.number % 10)
        services.db.collection(DayLogStore.NAME).insert_many(logs)
        services.db.collection(MessageStore.NAME).insert_many(map(to_document, messages))


def _log(user_id: str, label: str, day: date, answers: DayAnswers) -> dict[str, Any]:
    """As an answer leaves it. Through the store, each user would wait for the journal."""
    log = to_document(DayLog(label=label, local_date=day, answers=answers))
    return log | {"_id": log_key(user_id, day, label), "userId": user_id, OVER_AT: over_at(day), CHANGES: 1}


def _messages(user: User, reminder: Reminder, day: date, wording: str) -> list[Message]:
    zone = user.zone_of(reminder)
    return [
        Message(
            id=message_id(user.id, "phone-0", reminder.occurrence(day, slot)),
            user_id=user.id,
            device_id="phone-0",
            label=reminder.label,
            local_date=day,
            slot=slot,
            kind=Kind.REMINDER,
            snooze_count=0,
            category=reminder.category,
            queue="meal",
            timezone=zone,
            scheduled_at=at,
            sent_at=at,
            status=Status.SUCCESS,
            shown=Shown(title=reminder.title),
            wording=wording,
        )
        for slot in reminder.schedule.slots_on(day)
        if (at := due_slot(day, slot, zone).instant) <= NOW
    ]


def _done(message: Message) -> Answer:
    at = message.scheduled_at + timedelta(minutes=5)
    answer = Answer(state=AnswerState.DONE, answered_at=at, stored_at=at, given_at=at, late_limit=60)
    return answer.to_occurrence(message.scheduled_at, message.category, message.shown)


def _catch_up(services: Services) -> Figures:
    """The clock stands still, so each stage runs until it is done."""
    figures = {}
    for stage in (archive, count_reach, count):
        started = time.perf_counter()
        stage(services.start_invocation(TIMEOUTS["receipts"]))
        figures[f"{stage.__name__}_seconds"] = time.perf_counter() - started
    return figures


def _median(request: Callable[[], Any]) -> tuple[float, Any]:
    seconds = []
    for _ in range(_RUNS):
        started = time.perf_counter()
        body = request()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), body


def _as_operator(services: Services, path: str) -> Any:
    status, body = gateway.call(services, "GET", f"/v1/admin{path}", None)
    _check(status == 200, f"{path} answered {status}")
    return body


def _check(holds: bool, otherwise: str) -> None:
    if not holds:
        raise LabError(otherwise)

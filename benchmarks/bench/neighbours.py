"""Times other users' pushes while one user does all that the API's limits allow."""

from datetime import timedelta

from benchmarks.bench.fixtures import Figures, fresh_lab
from benchmarks.bench.regimen_limits import COUNT, date_times, doses, pauses
from benchmarks.bench.sending import EXPO_LIMIT, plan
from daybell.adapters.mongo.documents import to_document
from daybell.adapters.mongo.messages import MessageStore
from daybell.domain.queues import CATEGORY_QUEUES
from daybell.domain.time.schedule import DAY
from daybell.domain.users.user import User
from daybell.stages.invocation import Services
from trials.chaos.heavy_user import STEPS_BEFORE_THE_BURST, HeavyUser
from trials.lab import LabError, clock, wait_until
from trials.population import Daily, Person, labels_of
from trials.worker import peak_megabytes

_TIME_TO_SET_UP = timedelta(seconds=45)
_SECONDS = 20


def heavy_user(*, regimens: bool = False) -> Figures:
    """Each queue has one consumer, and another user's push every second from the instant of the follow-ups.

    It reads the consumers' memory from /proc, so it needs Linux.
    """
    with fresh_lab() as lab:
        sandbox = lab.sandbox
        sandbox.rate_limit = EXPO_LIMIT
        consumers = lab.consumers(*CATEGORY_QUEUES)
        start = clock.now().replace(microsecond=0) + _TIME_TO_SET_UP
        slots = [
            (queue, start + timedelta(seconds=second))
            for second in range(_SECONDS)
            for queue in CATEGORY_QUEUES
        ]
        others = [Person(number, (Daily("any", *slot),)) for number, slot in enumerate(slots)]
        due = {person.tokens[0]: person.reminders[0].instant for person in others}
        heavy = HeavyUser(lab.services, start + STEPS_BEFORE_THE_BURST)
        heavy.store()
        if regimens:
            _add_regimens(lab.services, heavy.person.id)
        plan(lab, others, start)
        clock.sleep_until(start)
        tests = heavy.send_tests(until=start + timedelta(seconds=_SECONDS))
        rings = len(heavy.person.reminders) * heavy.person.devices
        pushes = len(others) + len(tests) + 2 * rings + sum(each.devices for each in heavy.caregivers)

        def arrived() -> int:
            """Counts a group's push once for each of its reminders."""
            return sum(len(labels_of(each)) for each in sandbox.accepted)

        if not wait_until(lambda: arrived() >= pushes, timeout=120):
            raise LabError(f"only {arrived()} of {pushes} pushes arrived")
        late = [each.at - due[each.push["to"]] for each in sandbox.accepted if each.push["to"] in due]
        return {
            "stored_messages": lab.services.db.collection(MessageStore.NAME).estimated_document_count(),
            "test_pushes": len(tests),
            "worst_neighbour_seconds": max(late).total_seconds(),
            "megabytes": max(peak_megabytes(consumer.child.pid) for consumer in consumers),
        }


def _add_regimens(services: Services, user_id: str) -> None:
    """Makes each reminder a course in a group, with all the dates, doses and pauses that it may have.

    Those lie ahead, so today's pushes are still due.
    """
    now = services.clock.now()
    [user] = services.db.users.get_many([user_id]).records
    documents = [to_document(each) for each in user.reminders]
    for number, document in enumerate(documents):
        first = now.date() + (3 + number) * DAY
        course = {"startAt": f"{now - 3 * DAY:%Y-%m-%dT%H:%M}+00:00", "count": COUNT}
        document["schedule"] |= course | {"dateTimes": date_times(first)}
        document |= {"group": f"all-{document['category']}", "dose": doses(first), "pause": pauses(first)}
    changed = {"reminders": documents, "pause": pauses(now.date() + 3 * DAY)}
    if not services.db.users.save([User.model_validate(to_document(user) | changed)], now):
        raise LabError("the heavy user was changed while being stored")

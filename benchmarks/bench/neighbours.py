"""Times other users' pushes while one user does all that the API's limits allow."""

from datetime import timedelta

from benchmarks.bench.fixtures import Figures, fresh_lab
from benchmarks.bench.sending import EXPO_LIMIT, plan
from daybell.adapters.mongo.messages import MessageStore
from daybell.domain.queues import CATEGORY_QUEUES
from trials.chaos.heavy_user import STEPS_BEFORE_THE_BURST, HeavyUser
from trials.lab import LabError, clock, wait_until
from trials.population import Daily, Person
from trials.worker import peak_megabytes

_TIME_TO_SET_UP = timedelta(seconds=45)
_SECONDS = 20


def heavy_user() -> Figures:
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
        plan(lab, others, start)
        clock.sleep_until(start)
        tests = heavy.send_tests(until=start + timedelta(seconds=_SECONDS))
        rings = len(heavy.person.reminders) * heavy.person.devices
        pushes = len(others) + len(tests) + 2 * rings + sum(each.devices for each in heavy.caregivers)
        if not wait_until(lambda: len(sandbox.accepted) >= pushes, timeout=120):
            raise LabError(f"only {len(sandbox.accepted)} of {pushes} pushes arrived")
        late = [each.at - due[each.push["to"]] for each in sandbox.accepted if each.push["to"] in due]
        return {
            "stored_messages": lab.services.db.collection(MessageStore.NAME).estimated_document_count(),
            "test_pushes": len(tests),
            "worst_neighbour_seconds": max(late).total_seconds(),
            "megabytes": max(peak_megabytes(consumer.child.pid) for consumer in consumers),
        }

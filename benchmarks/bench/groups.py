"""Times a push that names six drugs with their doses, against the push of one plain reminder."""

from benchmarks.bench.fixtures import NO_LIMIT, Figures, fresh_lab, instant_after_setup
from benchmarks.bench.sending import plan, send
from daybell.settings import CONSUMER_CONCURRENCY
from trials.lab import LabError
from trials.population import Daily, Person, labels_of

DRUGS = 6


def drugs(size: int, *, grouped: bool) -> Figures:
    """Each user gets one push, and all are due at one instant, with no rate limit."""
    count = DRUGS if grouped else 1
    with fresh_lab(rate_limit=NO_LIMIT) as lab:
        consumers = lab.consumers(*["safety"] * CONSUMER_CONCURRENCY)
        due = instant_after_setup(count * size)
        reminders = [Daily(f"drug-{number}", "safety", due) for number in range(1, count + 1)]
        if grouped:
            reminders = [each._replace(group="morning", dose=f"{each.label[-1]} mg") for each in reminders]
        people = [Person(number, tuple(reminders)) for number in range(size)]
        plan(lab, people, due)
        figures = send(lab, consumers, people, due)
        if split := sum(len(labels_of(each)) != count for each in lab.sandbox.accepted):
            raise LabError(f"{split} pushes didn't name {count} reminders")
        return figures

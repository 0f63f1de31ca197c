"""Times the receipt checker, in a process of its own, on a peak that the real consumers have sent."""

from benchmarks.bench.fixtures import NO_LIMIT, Figures, fresh_lab, instant_after_setup, users_due_at
from benchmarks.bench.sending import plan_and_send
from daybell.settings import CONSUMER_CONCURRENCY
from trials.lab import LabError

_ONE_DEAD_TOKEN_IN = 100


def receipts(size: int) -> Figures:
    with fresh_lab(rate_limit=NO_LIMIT, receipt_delay_seconds=0) as lab:
        lab.consumers(*["meal"] * CONSUMER_CONCURRENCY)
        due = instant_after_setup(size)
        people = users_due_at(size, due)
        dead = [person.tokens[0] for person in people[::_ONE_DEAD_TOKEN_IN]]
        for token in dead:
            lab.sandbox.fail_receipt(token, "DeviceNotRegistered")
        plan_and_send(lab, people, due)
        result = lab.invoke("receipts")
    counts = result.pop("counts")
    if (counts.get("Receipts"), counts.get("TokensRetired")) != (size, len(dead)):
        raise LabError(f"{size} receipts were to retire {len(dead)} tokens, and the counts are {counts}")
    return result | {"receipts": size, "per_second": size / result["seconds"]}

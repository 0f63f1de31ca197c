"""Judges the broker, the consumers and the broker's scheduler by pings.

A ping is a frame without messages, put on every queue. Each consumer stores the time at which it arrived.

The doctor first sends an immediate ping, which shows that the consumers work and warms them up. Then a delayed
ping tests the scheduler. With only a delayed ping, a cold start would look like a working delay, and a stuck
scheduler would look like a missing consumer.
"""

from datetime import timedelta

from pydantic import Field

from daybell.domain.queues import QUEUES
from daybell.domain.record import Instant, Record
from daybell.operations.checks import Check, failed, passed
from daybell.operations.phrases import duration

LONGEST_DELAY = timedelta(seconds=30)

_SHORTEST_DELAY = timedelta(seconds=2)
_CLOCK_SKEW_ALLOWED = timedelta(milliseconds=500)


class Ping(Record):
    nonce: str
    sent_at: Instant
    due: Instant
    queues: list[str] = Field(list(QUEUES), description="The broker's queues that it was put on.")
    failure: str | None = Field(None, description="Why the broker didn't store it.")


class Arrivals(Record):
    queues: dict[str, Instant] = Field(description="When the ping reached each consumer that it has reached.")


def measurable_delay(immediate: Ping, arrivals: Arrivals) -> timedelta:
    """Returns a delay for the second ping that is clearly longer than the first ping's trip."""
    trip = max(timedelta(), min(arrivals.queues.values()) - immediate.sent_at)
    return min(LONGEST_DELAY, _SHORTEST_DELAY + 2 * trip)


def check_broker(ping: Ping) -> Check:
    if ping.failure is None:
        return passed("broker", "It stores frames.")
    fix = (
        "Check that the broker is running and its store isn't full, that the functions may reach its STOMP "
        "port, and that its secret holds the right login. The sweeper restores what it missed."
    )
    return failed("broker", f"It didn't store a frame ({ping.failure}).", fix)


def check_consumers(ping: Ping, arrivals: Arrivals, waited: timedelta) -> Check:
    silent = [queue for queue in ping.queues if queue not in arrivals.queues]
    if not silent:
        return passed("consumers", f"Each of the {len(ping.queues)} queues has one.")
    fix = (
        "Check that the queue's event source mapping is enabled, and read its last processing result and the "
        "consumer's log. At a peak or during a broadcast, a ping waits behind the backlog: try a longer --wait."
    )
    return failed(
        "consumers", f"Nothing took a frame within {duration(waited)} from: {', '.join(silent)}.", fix
    )


def check_delay(ping: Ping, arrivals: Arrivals) -> Check:
    """Checks that a delayed ping arrived, and not early. Without its scheduler, a broker ignores delays."""
    subject = f"A frame delayed by {duration(ping.due - ping.sent_at)}"
    if not arrivals.queues:
        fix = "The broker's scheduler is stuck or its store is full: see JobSchedulerStorePercentUsage, and reboot."
        return failed("delay", f"{subject} hasn't arrived, though an immediate one did.", fix)
    first = min(arrivals.queues.values())
    detail = f"{subject} arrived after {duration(first - ping.sent_at)}."
    if first < ping.due - _CLOCK_SKEW_ALLOWED:
        fix = 'Set schedulerSupport="true" in the broker\'s configuration, and reboot the broker.'
        return failed("delay", detail, fix)
    return passed("delay", detail)

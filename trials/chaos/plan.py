"""Which faults a chaos run injects, in which order and for how long.

One after another they would take over 33 minutes, so two of the long outages overlap with others: the broker is
down during the provider's ten minutes, and a queue's consumers during several of the one-minute outages.
"""

import random
from collections.abc import Callable
from functools import partial

from daybell.domain.queues import CATEGORY_QUEUES
from daybell.local.sandbox import Fault
from daybell.local.sandbox.direct import DirectFault
from trials.chaos.faults import Faults
from trials.faults import FLAKY_EXPO_FAULTS, Step, flaky_spell, stuck_connection

_ORIGINAL_EXPO_SECONDS = {
    Fault.ACCEPT_THEN_504: 3,
    Fault.ACCEPT_THEN_RESET: 3,
    Fault.ACCEPT_THEN_HANG: 17,
    Fault.CUT_BODY: 3,
    Fault.MALFORMED_BODY: 3,
    Fault.WRONG_COUNT: 3,
    Fault.ERROR_500: 3,
    Fault.ERROR_503: 3,
    Fault.THROTTLE: 3,
    Fault.UNAUTHORIZED: 3,
    Fault.FORBIDDEN_HTML: 3,
    Fault.REFUSE: 20,
}
_LONG_EXPO_FAULTS = (
    Fault.ERROR_500,
    Fault.NO_HEALTHY_UPSTREAM,
    Fault.REFUSE,
    Fault.HANG,
    Fault.THROTTLE,
    Fault.UNAUTHORIZED,
    Fault.BAD_REQUEST_HTML,
)
_SHORT_DIRECT_SECONDS = {
    DirectFault.ACCEPT_THEN_RESET: 3,
    DirectFault.HANG: 12,
    DirectFault.ERROR_500: 3,
    DirectFault.THROTTLE: 3,
    DirectFault.BAD_CREDENTIAL: 3,
    DirectFault.REFUSE: 20,
}
_HARMLESS_DIRECT_FAULTS = (DirectFault.GOAWAY, DirectFault.REFUSED_STREAM, DirectFault.EXPIRED_CREDENTIAL)
_LONG_DIRECT_FAULTS = (DirectFault.ERROR_503, DirectFault.REFUSE, DirectFault.BAD_CREDENTIAL)
_BACKLOG_SECONDS_PER_SECOND = 1 / 8
"""On two cores, a backlog goes out about eight times as fast as it built up."""


def direct_faults(faults: Faults, rng: random.Random, *, quick: bool) -> list[Step]:
    """The short faults of APNs and FCM. Each strikes both."""
    flaky_rng = random.Random(rng.random())

    def flaky(name: str, *among: DirectFault) -> Step:
        spell = flaky_spell(faults.direct, among, 0.1, flaky_rng)
        return Step(f"direct: {name}", partial(faults.hold, disruption=spell, seconds=10))

    outages = [
        Step(f"direct: {fault}", partial(faults.fail_direct, fault=fault, seconds=seconds))
        for fault, seconds in _SHORT_DIRECT_SECONDS.items()
    ]
    return [
        flaky("GOAWAY, refused streams and expired credentials", *_HARMLESS_DIRECT_FAULTS),
        flaky("flaky, 10%", DirectFault.ERROR_503),
        Step("direct: connections dropped in silence", faults.drop_direct_connections),
        Step(
            "direct: a connection sticks on 500",
            partial(faults.hold, disruption=stuck_connection(faults.direct), seconds=5),
        ),
        *rng.sample(outages, 2 if quick else len(outages)),
    ]


def flaky_spells(faults: Faults, rng: random.Random, *, quick: bool) -> list[Step]:
    def flaky(share: float, seconds: float) -> Step:
        spell = flaky_spell(faults.expo, FLAKY_EXPO_FAULTS, share, random.Random(rng.random()))
        inject = partial(faults.hold, disruption=spell, seconds=seconds / 3 if quick else seconds)
        return Step(f"Expo: flaky, {share:.0%}", inject)

    return [flaky(0.05, 40), flaky(0.3, 10)]


def original_faults(
    faults: Faults, rng: random.Random, opt_out: Callable[[], None], *, quick: bool
) -> list[Step]:
    """The 23 short faults. `opt_out` runs during the two-minute outage. A quick run has three of them."""
    mid_request = Step("kill consumers that await Expo's answer", faults.kill_mid_request)
    mid_claim = Step("kill consumers that hold a claim", faults.kill_mid_claim)
    expo = {
        fault: Step(f"Expo: {fault}", partial(faults.fail_expo, fault=fault, seconds=seconds))
        for fault, seconds in _ORIGINAL_EXPO_SECONDS.items()
    }
    every = [
        *[mid_request] * 3,
        *[mid_claim] * 2,
        Step("kill the broker", partial(faults.kill_broker, seconds=5)),
        Step("kill the broker and wipe its store", partial(faults.kill_broker, seconds=5, wipe=True)),
        Step("freeze the broker", faults.freeze_broker),
        *[Step("kill MongoDB's primary", faults.kill_primary)] * 2,
        *expo.values(),
        Step(
            "Expo: 503 for two minutes",
            partial(faults.fail_expo, fault=Fault.ERROR_503, seconds=120, meanwhile=opt_out),
        ),
    ]
    steps = [mid_request, mid_claim, expo[Fault.ACCEPT_THEN_504]] if quick else every
    return [step._replace(is_original=True) for step in rng.sample(steps, len(steps))]


def long_outages(
    faults: Faults, rng: random.Random, meanwhile: Callable[[], None], *, quick: bool
) -> list[Step]:
    """The ten-minute outage comes first, and `meanwhile` runs during it. A quick run's minute is 4 seconds.

    The loss of the broker comes last, so that no other fault adds to its lateness.
    """
    minute = 4 if quick else 60
    longest, *others = rng.sample(_LONG_EXPO_FAULTS, len(_LONG_EXPO_FAULTS))
    broker_minutes = rng.randint(1, 4)

    def during_the_longest() -> None:
        meanwhile()
        if faults.direct:  # With APNs and FCM down too, no push has anywhere to go.
            fault = rng.choice(_LONG_DIRECT_FAULTS)
            faults.fail_direct(f"long: direct: {fault}", fault, minute)
        faults.pause(2 * minute)
        faults.kill_broker("long: broker down", broker_minutes * minute)

    def expo(fault: Fault, seconds: float, meanwhile: Callable[[], None] = lambda: None) -> Step:
        inject = partial(faults.fail_expo, fault=fault, seconds=seconds, meanwhile=meanwhile)
        return Step(f"long: Expo: {fault}", inject, rest_seconds=seconds * _BACKLOG_SECONDS_PER_SECOND)

    steps = [expo(fault, minute) for fault in others]
    # A claim that this leaves behind takes two minutes to expire, so it isn't among the last two.
    database = Step("long: MongoDB down", partial(faults.kill_database, seconds=minute))
    steps.insert(rng.randrange(len(steps) - 1), database)
    steps.insert(rng.randint(2, 5), Step("long: a queue's consumers down", faults.restart_consumers))
    queue, hangs = rng.choice(CATEGORY_QUEUES), rng.random() < 0.5
    lose_broker = partial(faults.lose_broker, seconds=60 if quick else 150, hangs=hangs)
    return [
        expo(longest, 10 * minute, during_the_longest),
        Step(f"stop the consumers of {queue}", lambda _: faults.stop_consumers(queue)),
        *steps,
        Step("an operator's pause", partial(faults.pause_sending, seconds=15)),
        Step(f"long: only the broker {'hangs' if hangs else 'is down'}", lose_broker),
    ]

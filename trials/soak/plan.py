"""One round of a soak run: every fault once, in an order and with lengths that the seed decides."""

import random
from datetime import timedelta
from functools import partial

from daybell.domain.queues import CATEGORY_QUEUES
from daybell.local.sandbox import Fault
from trials.faults import Step
from trials.soak.faults import Faults

_MAINTENANCE_WINDOW = timedelta(hours=2)


def one_round(faults: Faults, rng: random.Random, longest: timedelta) -> list[Step]:
    """A long fault lasts from a minute up to `longest`, and a short one from 3 to 20 seconds."""

    def long() -> timedelta:
        return timedelta(seconds=rng.randint(60, longest.seconds))

    def short() -> timedelta:
        return timedelta(seconds=rng.randint(3, 20))

    steps = [
        *(
            Step(f"Expo: {fault}", partial(faults.fail_expo, fault=fault, lasts=short()))
            for fault in Fault
            if fault.accepts
        ),
        *(
            Step(f"long: Expo: {fault}", partial(faults.fail_expo, fault=fault, lasts=long()))
            for fault in Fault
            if not fault.accepts
        ),
        *(
            Step(f"Expo: flaky, {share:.0%}", partial(faults.flake, share=share, lasts=long()))
            for share in (0.05, 0.3)
        ),
        Step("long: broker down", partial(faults.kill_broker, lasts=long())),
        Step("long: broker down and wiped", partial(faults.kill_broker, lasts=long(), wipe=True)),
        *(
            Step(
                f"two hours: {part} down",
                partial(faults.lose_broker, lasts=_MAINTENANCE_WINDOW, only_its_trigger=part == "trigger"),
            )
            for part in ("broker", "trigger")
        ),
        Step("kill consumers before their request", partial(faults.kill_consumers, after_request=False)),
        Step("kill consumers after Expo accepted", partial(faults.kill_consumers, after_request=True)),
        Step("long: an operator's pause", partial(faults.pause_sending, lasts=long())),
        Step("MongoDB down", partial(faults.kill_database, lasts=short())),
        Step("long: MongoDB down", partial(faults.kill_database, lasts=long())),
        Step(
            "long: a queue's consumers down",
            partial(faults.stop_consumers, queue=rng.choice(CATEGORY_QUEUES), lasts=long()),
        ),
    ]
    return rng.sample(steps, len(steps))

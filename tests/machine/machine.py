"""The state machine. A race needs several things at one instant, so many rules set a scene for one."""

import json
import sys
from dataclasses import replace
from datetime import timedelta
from operator import itemgetter

from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from daybell.local.sandbox import Fault
from tests.machine import moves
from tests.machine.changes import Done, LogIn, Prefer, Remind, travel
from tests.machine.liveness import RECOVERY
from tests.machine.mishaps import Failure, Mishap
from tests.machine.model import CATEGORIES, MINUTE
from tests.machine.moves import DUPLICATE, DYING_DUPLICATE, FREEZE, NO_PERMIT, OTHER_QUEUES, STALL, SWEEP, one
from tests.machine.rig import SMOOTHLY, TICK, Rig
from tests.machine.safety import require
from tests.world import token

_SETTLED = 70 * MINUTE


class Machine(RuleBasedStateMachine):
    def __init__(self, world):
        super().__init__()
        self.world, self.clock = world, world.clock
        self.rig = Rig(world)

    @initialize(times=moves.busy_times, late_limit=moves.late_limits, cap=one(None, None, 1, 2))
    def begin(self, times, late_limit, cap):
        self._sign_up("u2", "b", {"lunch": times}, 60)
        self._sign_up("u1", "a", dict.fromkeys(CATEGORIES, times) | {"pill": moves.SLOTS}, late_limit)
        self.rig.write(Prefer("u1", "daily_cap", cap))

    def teardown(self):
        with self.world:
            if sys.exception() is None:
                self.rig.calm(_SETTLED if self.rig.evidence.verdicts else RECOVERY + 15 * MINUTE)
                left = self.rig.evidence.messages(
                    userId={"$nin": list(self.rig.evidence.accounts)},
                    scheduledAt={"$lt": self.clock.now() - RECOVERY},
                )
                require(not left, "P6 a message outlives its user", left)

    # Users

    @rule(change=moves.changes)
    def write(self, change):
        self.rig.write(change)

    @rule(change=moves.changes, mishap=moves.in_requests)
    def write_with_mishap(self, change, mishap):
        self.rig.write(change, mishap)

    @rule(change=moves.edits, rival=moves.edits | moves.erasures)
    def write_twice_at_once(self, change, rival):
        self.rig.write(change, Mishap("User.bulk_write", (rival,)))

    @rule(whim=moves.whims)
    def change_before_ringing(self, whim):
        self._wait_for_a_frame(less=15 * MINUTE)
        self.rig.write(whim[0])
        self.rig.calm(17 * MINUTE)
        self.rig.write(whim[1])

    @rule(user=moves.users, name=moves.tokens, label=moves.labels, times=moves.times)
    def sign_up(self, user, name, label, times):
        self._sign_up(user, name, {label: times}, 60)

    @rule(minutes=one(1, 15))
    def snooze(self, minutes):
        self.rig.snooze(minutes)

    @rule(
        login=moves.logins,
        rival=moves.logins | moves.erasures,
        at=one("Token.replace_one", "Token.update_one"),
    )
    def log_in_twice_at_once(self, login, rival, at):
        same_token = LogIn(rival.user, rival.device, login.token) if isinstance(rival, LogIn) else rival
        self.rig.write(login, Mishap(at, (same_token,)))

    @rule(label=moves.labels, times=moves.times, zone=moves.zones, device=moves.devices, name=moves.tokens)
    def change_after_ringing(self, label, times, zone, device, name):
        self._ring(SMOOTHLY)
        for change in (Remind("u1", label, times), LogIn("u1", device, name), travel("u1", zone)):
            self.rig.write(change)
        self.rig.calm(_SETTLED)

    @rule(change=moves.afterthoughts)
    def think_again_after_ringing(self, change):
        self._ring(SMOOTHLY)
        self.rig.calm(MINUTE)
        self.rig.write(change)
        self.rig.calm(41 * MINUTE)

    @rule(minutes=one(15, 65), done=one(False, True))
    def sleep_through_a_snooze(self, minutes, done):
        self._ring(SMOOTHLY)
        self.rig.snooze(minutes)
        if done and (pushed := self.rig.evidence.pushed):
            self.rig.write(Done(pushed[-1].ring.user, pushed[-1].ring.label, pushed[-1].ring.slot))
        self.rig.calm((minutes + 2) * MINUTE)

    @rule(erasure=moves.erasures, mishap=moves.in_requests)
    def leave_after_ringing(self, erasure, mishap):
        self._ring(SMOOTHLY)
        self.rig.write(erasure, mishap)

    # Consumers

    @rule(mishap=moves.in_consumers, replay=one(True, False))
    def ring(self, mishap, replay):
        self._ring(mishap, replay=replay)

    @rule(change=moves.changes, late_limit=one(1, 60), at=one("Message.bulk_write", "Expo."))
    def ring_slowly(self, change, late_limit, at):
        self.rig.write(Remind("u1", "pill", moves.SLOTS, late_limit))
        self._ring(Mishap(at, (change, STALL, SWEEP) if at == "Expo." else (change, FREEZE)))

    @rule(whim=moves.whims)
    def wait_for_a_permit(self, whim):
        self._ring(Mishap("Control.update_one", (whim[0], NO_PERMIT)))
        self.rig.write(whim[1])

    @rule(at=one("Message.bulk_write", "Expo."), failure=moves.failures, later=one(0, 1))
    def fail_around_the_request(self, at, failure, later):
        self._ring(Mishap(at, failure=failure, later=later))

    @rule(fault=moves.faults, times=one(1, 2, 6), mishap=moves.in_consumers | one(SMOOTHLY))
    def ring_while_expo_fails(self, fault, times, mishap):
        self._wait_for_a_frame()
        self._outage(fault, times, mishap)

    @rule(change=moves.whims.map(itemgetter(0)) | one(None), fault=one(None, None, Fault.ACCEPT_THEN_504))
    def race_for_the_claim(self, change, fault):
        self._wait_for_a_frame()
        mishap = Mishap("Message.bulk_write", (change, DUPLICATE) if change else (DUPLICATE,))
        self._outage(fault, 8, mishap) if fault else self.rig.consume(mishap)

    @rule(failure=one(Failure.ERROR_BEFORE, None, *Failure))
    def race_a_consumer_that_dies(self, failure):
        self._ring(Mishap("Message.bulk_write", (DYING_DUPLICATE,), failure))

    @rule(at=one("User.bulk_write", "Message.bulk_write"))
    def race_for_the_cap(self, at):
        self._wait_for_a_frame()
        counted = {
            p.ring.occurrence for p in self.rig.evidence.pushed if p.ring.user == "u1" and not p.ring.urgent
        }
        today = [ring for ring in counted if ring.day == self.clock.now().date() and not ring.serial]
        self.rig.write(Prefer("u1", "daily_cap", len(today) + 1))
        self.rig.consume(Mishap(at, (OTHER_QUEUES,)))

    @rule(away=moves.zones, back=moves.zones, failure=one(None, None) | moves.failures, later=one(0, 1, 2))
    def fly_on_while_postponed(self, away, back, failure, later):
        self._wait_for_a_frame()
        self.rig.write(travel("u1", away))
        self.rig.consume(Mishap("Message.bulk_write", (travel("u1", back),), failure, later))
        self.rig.calm(RECOVERY + MINUTE)

    # The other functions

    @rule(mishap=moves.in_creators, minutes=one(5, 20, 45))
    def create(self, mishap, minutes):
        self.rig.freeze(minutes * MINUTE)
        self.rig.invoke("creator", mishap)

    @rule(user=one("u2", "u1"), times=moves.times, rival=moves.upheavals, at=one("Token.", "Message."))
    def plan_from_a_stale_user(self, user, times, rival, at):
        """An edit is stored but not planned, and the creator that takes it up is overtaken."""
        self.rig.write(Remind(user, "lunch", times), Mishap("Token.", failure=Failure.ERROR_BEFORE))
        self.rig.invoke("creator", Mishap(at, (replace(rival, user=user),)))
        self.rig.calm(_SETTLED)

    @rule(mishap=moves.in_sweepers)
    def sweep(self, mishap):
        self.rig.freeze(3 * MINUTE)
        self.rig.invoke("sweeper", mishap)

    @rule(
        error=one("DeviceNotRegistered", "DeviceNotRegistered", "ProviderError", "InvalidCredentials"),
        in_ticket=one(False, True),
        name=moves.tokens,
        again=one(False, True),
        mishap=moves.in_receipts | one(SMOOTHLY),
    )
    def ring_a_broken_token(self, error, in_ticket, name, again, mishap):
        sandbox, flaws = self.world.sandbox, self.rig.evidence.flaws
        self.rig.write(LogIn("u1", "d1", name))
        self._wait_for_a_frame()
        flaws[token(name)] = error
        (sandbox.fail_ticket if in_ticket else sandbox.fail_receipt)(token(name), error)
        self.rig.consume()
        sandbox.reinstall(token(name))
        flaws.clear()
        if again:
            self.rig.write(LogIn("u1", "d1", name))
        self.rig.freeze(16 * MINUTE)
        self.rig.invoke("receipts", mishap)

    # The broker, and time

    @rule()
    def lose_the_broker(self):
        self.rig.lose_the_broker()

    @rule(claiming_to_be_due=one(True, False), mishap=moves.in_consumers | one(SMOOTHLY))
    def deliver_every_frame_early(self, claiming_to_be_due, mishap):
        """As a broker with no scheduler does. A frame from before a trip says that it is due."""
        batches = list(self.world.queue.take(self.clock.now() + timedelta(days=2)).values())
        due = {"due": self.clock.now().isoformat()} if claiming_to_be_due else {}
        self.rig.deliver(
            [[json.dumps(json.loads(b) | due).encode() for b in batch] for batch in batches], mishap
        )

    @rule(minutes=one(2, 20, 70))
    def stand_still(self, minutes):
        """Time passes and nothing runs."""
        self.rig.freeze(minutes * MINUTE)

    @rule(minutes=one(1, 11, 25, 70))
    def calm(self, minutes):
        self.rig.calm(minutes * MINUTE)

    def _sign_up(self, user, name, schedules, late_limit):
        self.rig.write(travel(user, "UTC"))
        self.rig.write(LogIn(user, "d1", name))
        for label, times in schedules.items():
            self.rig.write(Remind(user, label, times, late_limit))

    def _ring(self, mishap, *, replay=True):
        self._wait_for_a_frame()
        self.rig.consume(mishap, replay=replay)

    def _outage(self, fault, times, mishap):
        self.rig.evidence.troubles += 1
        self.world.sandbox.fail(fault, times)
        self.rig.consume(mishap)
        self.rig.run_for(timedelta(seconds=100 if times > 2 else 5))
        self.world.sandbox.recover()
        self.rig.evidence.troubles += 1

    def _wait_for_a_frame(self, less=timedelta()):
        """Everything runs up to the instant at which something next rings, but not that."""
        now, accounts = self.clock.now(), self.rig.evidence.accounts
        instants = [ring.instant(a.timezone) for user, a in accounts.items() for ring in a.rings(user, now)]
        due = min((instant for instant in instants if instant > now + TICK), default=now + TICK)
        self.rig.calm(max(due - less - TICK - now, timedelta()))
        self.clock.sleep_until(due - less)

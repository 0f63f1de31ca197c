"""The state machine. Hypothesis strings its rules together into stories, and the rig checks the promises.

A race needs several things to happen at one instant, which chance rarely arranges. So many rules set one up.
"""

import json
import sys
from dataclasses import replace
from datetime import timedelta
from operator import itemgetter

from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from daybell.local.sandbox import Fault as ExpoFault
from daybell.settings import SWEEPER_EVERY
from tests.machine import strategies as some
from tests.machine.changes import LogIn, MarkDone, SetPreference, SetReminder, travel
from tests.machine.faults import NO_FAULT, Failure, Fault
from tests.machine.liveness import RECOVERY
from tests.machine.model import CATEGORIES, MINUTE
from tests.machine.places import Place
from tests.machine.rig import TICK, Rig
from tests.machine.safety import require
from tests.machine.strategies import (
    DUPLICATE,
    DYING_DUPLICATE,
    FREEZE,
    LATE_PERMIT,
    OTHER_QUEUES,
    RESUME,
    SLOTS,
    STALL,
    SWEEP,
    choice,
)
from tests.world import token

_TIME_TO_SETTLE = 70 * MINUTE
"""Long enough for receipts to be checked, and for a slot to come round again one zone further west."""

_claim_or_request = choice(Place.CONSUMER_FIRST_COMMITS, Place.CONSUMER_SENDS)


class Machine(RuleBasedStateMachine):
    def __init__(self, world):
        super().__init__()
        self.world, self.clock = world, world.clock
        self.rig = Rig(world)

    @initialize(times=some.busy_times, late_limit=some.late_limits, cap=choice(None, None, 1, 2))
    def begin(self, times, late_limit, cap):
        self._sign_up("u2", "b", {"lunch": times}, 60)
        self._sign_up("u1", "a", dict.fromkeys(CATEGORIES, times) | {"pill": SLOTS}, late_limit)
        self.rig.write(SetPreference("u1", "daily_cap", cap))

    def teardown(self):
        """Ends a story with time to recover, after which nothing may be left undone."""
        with self.world:
            if sys.exception() is None:
                evidence = self.rig.evidence
                self.rig.run_without_faults(
                    _TIME_TO_SETTLE if evidence.token_errors else RECOVERY + 15 * MINUTE
                )
                left = evidence.messages(
                    userId={"$nin": list(evidence.accounts)},
                    scheduledAt={"$lt": self.clock.now() - RECOVERY},
                )
                require(not left, "P6 a message outlives its user", left)
                # A checker that dies may leave the count of a user who was erased just then. A sweep deletes it.
                counts = list(
                    self.world.collection("Counter").find({"userId": {"$nin": list(evidence.accounts)}})
                )
                require(not counts, "P6 a token's count outlives its user", counts)

    # Users

    @rule(change=some.changes)
    def write(self, change):
        self.rig.write(change)

    @rule(change=some.changes, fault=some.api_faults)
    def write_with_a_fault(self, change, fault):
        self.rig.write(change, fault)

    @rule(change=some.edits, rival=some.edits | some.erasures)
    def write_twice_at_once(self, change, rival):
        self.rig.write(change, Fault(Place.API_WRITES_USER, (rival,)))

    @rule(change_and_undo=some.changes_with_undo)
    def change_before_ringing(self, change_and_undo):
        change, undo = change_and_undo
        self._run_until_next_due(less=15 * MINUTE)
        self.rig.write(change)
        self.rig.run_without_faults(17 * MINUTE)
        self.rig.write(undo)

    @rule(user=some.users, token_name=some.tokens, label=some.labels, times=some.times)
    def sign_up(self, user, token_name, label, times):
        self._sign_up(user, token_name, {label: times}, 60)

    @rule(minutes=choice(1, 15))
    def snooze(self, minutes):
        self.rig.snooze(minutes)

    @rule(
        login=some.logins,
        rival=some.logins | some.erasures,
        at=choice(Place.API_WRITES_DEVICE, Place.API_RETIRES_OTHER_OWNER, Place.API_WRITES_DEVICE_AGAIN),
    )
    def log_in_twice_at_once(self, login, rival, at):
        """A login is interrupted by another with the same token, or by an erasure."""
        rival = replace(rival, token=login.token) if isinstance(rival, LogIn) else rival
        self.rig.write(login, Fault(at, (rival,)))

    @rule(label=some.labels, times=some.times, zone=some.zones, device=some.devices, token_name=some.tokens)
    def change_after_ringing(self, label, times, zone, device, token_name):
        self._send_next()
        for change in (SetReminder("u1", label, times), LogIn("u1", device, token_name), travel("u1", zone)):
            self.rig.write(change)
        self.rig.run_without_faults(_TIME_TO_SETTLE)

    @rule(device=some.devices, zone=choice("Atlantic/Cape_Verde", "America/Sao_Paulo"))
    def reinstall_and_fly_west(self, device, zone):
        self.rig.write(travel("u1", "UTC"))
        self._send_next()
        self.rig.write(LogIn("u1", device, "a"))
        self.rig.write(travel("u1", zone))
        self.rig.run_without_faults(_TIME_TO_SETTLE)

    @rule(change=some.changes_to_a_past_slot)
    def change_a_past_slot(self, change):
        self._send_next()
        self.rig.run_without_faults(MINUTE)
        self.rig.write(change)
        self.rig.run_without_faults(41 * MINUTE)

    @rule(later=choice("23:00", "23:20"))
    def move_a_slot_that_has_rung(self, later):
        self.rig.write(SetReminder("u1", "pill", ("22:20", "23:40")))
        self._send_next()
        self.rig.run_without_faults(MINUTE)
        self.rig.write(SetReminder("u1", "pill", (later, "23:40")))
        self.rig.run_without_faults(_TIME_TO_SETTLE)

    @rule(pair=some.skips_with_undo, fault=some.api_faults | choice(NO_FAULT))
    def bring_back_what_was_skipped(self, pair, fault):
        change, undo = pair
        self._run_until_next_due(less=MINUTE)
        self.rig.write(change)
        self.rig.run_without_faults(2 * MINUTE)
        self.rig.write(undo, fault)
        self.rig.run_without_faults(_TIME_TO_SETTLE)

    @rule(
        times=choice(("22:20", "22:40"), ("22:20", "23:20"), ("22:40",)),
        late_limit=choice(15, 60),
        fault=choice(NO_FAULT) | some.api_faults,
    )
    def fly_east_over_a_dose(self, times, late_limit, fault):
        self.rig.write(travel("u1", "UTC"))
        self.rig.write(SetReminder("u1", "pill", times, late_limit))
        self._send_next()
        self.rig.run_without_faults(MINUTE)
        self.rig.write(travel("u1", "Africa/Lagos"), fault)
        self.rig.run_without_faults(35 * MINUTE)

    @rule(minutes=choice(15, 65), done=choice(False, True))
    def snooze_and_wait(self, minutes, done):
        self._send_next()
        self.rig.snooze(minutes)
        if done and (accepted := self.rig.evidence.accepted):
            last = accepted[-1].delivery
            self.rig.write(MarkDone(last.user, last.label, last.slot))
        self.rig.run_without_faults((minutes + 2) * MINUTE)

    @rule(erasure=some.erasures, fault=some.api_faults)
    def erase_after_ringing(self, erasure, fault):
        self._send_next()
        self.rig.write(erasure, fault)

    # Consumers

    @rule(fault=some.consumer_faults, replay=choice(True, False))
    def send_with_a_fault(self, fault, replay):
        self._send_next(fault, replay=replay)

    @rule(change=some.changes, late_limit=choice(1, 60), at=_claim_or_request)
    def send_slowly(self, change, late_limit, at):
        """A consumer loses a minute at its claim or in its request, and the user changes something meanwhile."""
        self.rig.write(SetReminder("u1", "pill", SLOTS, late_limit))
        self._send_next(Fault(at, (change, STALL, SWEEP) if at is Place.CONSUMER_SENDS else (change, FREEZE)))

    @rule(change_and_undo=some.changes_with_undo)
    def change_while_waiting_for_a_permit(self, change_and_undo):
        change, undo = change_and_undo
        self._send_next(Fault(Place.CONSUMER_BOOKS_PERMIT, (change, LATE_PERMIT)))
        self.rig.write(undo)

    @rule(at=_claim_or_request, failure=some.failures, calls_later=choice(0, 1))
    def fail_around_the_request(self, at, failure, calls_later):
        self._send_next(Fault(at, failure=failure, calls_later=calls_later))

    @rule(expo_fault=some.expo_faults, times=choice(1, 2, 6), fault=some.consumer_faults | choice(NO_FAULT))
    def send_while_expo_fails(self, expo_fault, times, fault):
        self._run_until_next_due()
        self._send_during_an_outage(expo_fault, times, fault)

    @rule(
        change=some.changes_with_undo.map(itemgetter(0)) | choice(None),
        expo_fault=choice(None, None, ExpoFault.ACCEPT_THEN_504),
    )
    def race_for_the_claim(self, change, expo_fault):
        """Just before a consumer claims, a second one gets the same frames and finishes."""
        self._run_until_next_due()
        fault = Fault(Place.CONSUMER_FIRST_COMMITS, (change, DUPLICATE) if change else (DUPLICATE,))
        self._send_while_only_pushes_fail(expo_fault, fault) if expo_fault else self.rig.consume(fault)

    @rule(failure=choice(Failure.ERROR_BEFORE, None, *Failure))
    def race_a_consumer_that_dies(self, failure):
        self._send_next(Fault(Place.CONSUMER_FIRST_COMMITS, (DYING_DUPLICATE,), failure))

    @rule(at=choice(Place.CONSUMER_WRITES_SEND_STATE, Place.CONSUMER_FIRST_COMMITS))
    def race_for_the_cap(self, at):
        """The daily cap has room for one more push, and the consumers of two queues each have one."""
        self._run_until_next_due()
        sent = [each.delivery for each in self.rig.evidence.accepted if each.delivery.user == "u1"]
        today = self.clock.now().date()
        counted = {
            each.occurrence for each in sent if each.day == today and not (each.urgent or each.snooze_count)
        }
        self.rig.write(SetPreference("u1", "daily_cap", len(counted) + 1))
        self.rig.consume(Fault(at, (OTHER_QUEUES,)))

    @rule(
        away=some.zones,
        back=some.zones,
        failure=choice(None, None) | some.failures,
        calls_later=choice(0, 1, 2),
        loses_the_broker=choice(True, False),
    )
    def travel_while_being_postponed(self, away, back, failure, calls_later, loses_the_broker):
        """A consumer postpones a message for one trip, and the user makes another just before that is stored."""
        self._run_until_next_due()
        self.rig.write(travel("u1", away))
        self.rig.consume(
            Fault(Place.CONSUMER_FIRST_COMMITS, (travel("u1", back),), failure, calls_later),
            replay=not loses_the_broker,
        )
        if loses_the_broker:
            self.rig.lose_the_broker()
        self.rig.run_without_faults(RECOVERY + MINUTE)

    @rule(
        pair=some.skips_with_undo,
        failure=choice(None, None) | some.failures,
        calls_later=choice(0, 1, 2),
    )
    def undo_while_being_skipped(self, pair, failure, calls_later):
        """A consumer skips a message, and its reason goes away just before that is stored."""
        change, undo = pair
        self._run_until_next_due()
        self.rig.write(change)
        self.rig.consume(Fault(Place.CONSUMER_FIRST_COMMITS, (undo,), failure, calls_later))
        self.rig.run_without_faults(RECOVERY + MINUTE)

    # Operators

    @rule(
        change=some.changes | choice(None),
        minutes=choice(2, 30),
        drop=choice(False, False, True),
        fault=choice(NO_FAULT) | some.resume_faults,
    )
    def pause_and_resume(self, change, minutes, drop, fault):
        self._run_until_next_due()
        self.rig.pause()
        self.rig.run_without_faults(minutes * MINUTE)
        if change:
            self.rig.write(change)
        self.rig.resume(fault, drop=drop)
        self._sweep_after_a_resume(is_needed=fault != NO_FAULT)

    @rule()
    def resume_while_being_held(self):
        """A consumer holds a message, and the operator resumes just before that is stored."""
        self._run_until_next_due()
        self.rig.pause()
        self.rig.consume(Fault(Place.CONSUMER_FIRST_COMMITS, (RESUME,)))
        if self.rig.evidence.versions[-1].is_paused:  # The consumer had nothing to hold.
            self.rig.resume()
        self._sweep_after_a_resume(is_needed=True)

    # The other functions

    @rule(fault=some.creator_faults, minutes=choice(5, 20, 45))
    def create(self, fault, minutes):
        self.rig.freeze(minutes * MINUTE)
        self.rig.invoke("creator", fault)

    @rule(
        user=choice("u2", "u1"),
        times=some.times,
        rival=some.changes_to_the_plan,
        at=choice(Place.CREATOR_READS_DEVICES, Place.CREATOR_INSERTS_MESSAGES),
    )
    def plan_from_a_stale_user(self, user, times, rival, at):
        """An edit is stored but not planned. The creator reads that user, who then changes something else."""
        self.rig.write(
            SetReminder(user, "lunch", times), Fault(Place.API_READS_DEVICES, failure=Failure.ERROR_BEFORE)
        )
        self.rig.invoke("creator", Fault(at, (replace(rival, user=user),)))
        self.rig.run_without_faults(_TIME_TO_SETTLE)

    @rule(fault=some.sweeper_faults)
    def sweep(self, fault):
        self.rig.freeze(3 * MINUTE)
        self.rig.invoke("sweeper", fault)

    @rule(
        error=choice("DeviceNotRegistered", "DeviceNotRegistered", "ProviderError", "InvalidCredentials"),
        in_ticket=choice(False, True),
        token_name=some.tokens,
        log_in_again=choice(False, True),
        fault=some.receipts_faults | choice(NO_FAULT),
    )
    def send_to_a_broken_token(self, error, in_ticket, token_name, log_in_again, fault):
        self.rig.write(LogIn("u1", "d1", token_name))
        self._run_until_next_due()
        with self.rig.broken_token(token(token_name), error, in_ticket=in_ticket):
            self.rig.consume()
        if log_in_again:
            self.rig.write(LogIn("u1", "d1", token_name))
        self.rig.freeze(16 * MINUTE)
        self.rig.invoke("receipts", fault)

    @rule(error=choice("InvalidCredentials", "ProviderError"))
    def keep_a_token_broken(self, error):
        """Its pushes fail three times, far enough apart for each to count."""
        self.rig.write(LogIn("u1", "d1", "a"))
        with self.rig.broken_token(token("a"), error):
            for hours in (0, 6, 6):
                self.rig.freeze(timedelta(hours=hours))
                self._run_until_next_due()
                self.rig.run_for(21 * MINUTE)

    # The broker, and time

    @rule()
    def lose_the_broker(self):
        self.rig.lose_the_broker()

    @rule(marked_as_due=choice(True, False), fault=some.consumer_faults | choice(NO_FAULT))
    def deliver_every_frame_early(self, marked_as_due, fault):
        """Acts as a broker with no scheduler. Frames `marked_as_due` are like those from before a trip west."""
        batches = list(self.world.queue.take(self.clock.now() + timedelta(days=2)).values())
        due = {"due": self.clock.now().isoformat()} if marked_as_due else {}
        self.rig.deliver(
            [[json.dumps(json.loads(body) | due).encode() for body in batch] for batch in batches], fault
        )

    @rule(minutes=choice(2, 20, 70))
    def freeze(self, minutes):
        self.rig.freeze(minutes * MINUTE)

    @rule(minutes=choice(1, 11, 25, 70))
    def run_without_faults(self, minutes):
        self.rig.run_without_faults(minutes * MINUTE)

    def _sign_up(self, user, token_name, schedules, late_limit):
        self.rig.write(travel(user, "UTC"))
        self.rig.write(LogIn(user, "d1", token_name))
        for label, times in schedules.items():
            self.rig.write(SetReminder(user, label, times, late_limit))

    def _sweep_after_a_resume(self, *, is_needed):
        """The simulation leaves out a sweep when nothing is overdue, but a deployment doesn't."""
        if is_needed:
            self.rig.freeze(SWEEPER_EVERY)
            self.rig.sweep()
        self.rig.run_without_faults(RECOVERY + MINUTE)

    def _send_next(self, fault=NO_FAULT, *, replay=True):
        self._run_until_next_due()
        self.rig.consume(fault, replay=replay)

    def _send_during_an_outage(self, expo_fault, times, fault):
        self.rig.evidence.disturbances += 1
        self.world.sandbox.fail(expo_fault, times)
        self.rig.consume(fault)
        self.rig.run_for(timedelta(seconds=100 if times > 2 else 5))
        self.world.sandbox.recover()
        self.rig.evidence.disturbances += 1

    def _send_while_only_pushes_fail(self, expo_fault, fault):
        """Probes are answered, so that a pill uses up its resends."""
        evidence = self.rig.evidence
        evidence.disturbances, evidence.fault_for_pushes = evidence.disturbances + 1, expo_fault
        self.rig.consume(fault)
        self.rig.run_for(timedelta(seconds=100))
        evidence.disturbances, evidence.fault_for_pushes = evidence.disturbances + 1, None

    def _run_until_next_due(self, less=timedelta()):
        """Runs everything until the next push is due, or `less` before that, and leaves its frame on the broker."""
        now, accounts = self.clock.now(), self.rig.evidence.accounts
        instants = [
            delivery.instant(account.timezone)
            for user, account in accounts.items()
            for delivery in account.deliveries(user, now)
        ]
        due = min((instant for instant in instants if instant > now + TICK), default=now + TICK)
        self.rig.run_without_faults(max(due - less - TICK - now, timedelta()))
        self.clock.sleep_until(due - less)

"""The state machine for answers, follow-ups, escalations and events. Its rules set up the races between them."""

import sys
from functools import partial

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule

from tests.machine.faults import NO_FAULT, Fault, RigAction
from tests.machine.joined_alerts import LABELS, TwoDoses
from tests.machine.loop_rig import LoopRig
from tests.machine.model import MINUTE
from tests.machine.places import LOOP_NUMBERED_CALLS, Place
from tests.machine.strategies import actions, choice, failures

_answers = actions("answer", choice("done", "skipped", None)) | actions(
    "answer_as_the_caregiver", choice("done", None)
)
_changes = st.one_of(
    _answers,
    actions("snooze", choice(1, 15)),
    actions("edit", choice("08:00", "08:15", "21:00"), choice(25, 5, 90)),
    actions("fly", choice("UTC", "Africa/Lagos", "America/Sao_Paulo")),
)
_RINGS_AT_ANOTHER_TIME = (
    "answer_early_and_undo",
    "silence_and_fly_west",
    "fly_east_over_the_dose",
    "pause_over_the_dose",
)
_DONE = RigAction("answer", ("done",))
_SWEEP = RigAction("invoke", ("sweeper",))
_api_faults = choice(NO_FAULT) | st.builds(
    Fault, choice(*range(LOOP_NUMBERED_CALLS["api"])), st.just(()), failures
)
_maybe_failures = choice(None, None) | failures


class LoopMachine(RuleBasedStateMachine):
    def __init__(self, world):
        super().__init__()
        self.world, self.rig = world, LoopRig(world)

    def teardown(self):
        with self.world:
            if sys.exception() is None:
                self.rig.finish()

    @rule(change=_changes, fault=_api_faults, minutes=choice(0, 4, 12))
    def change_between_steps(self, change, fault, minutes):
        change(self.rig, fault)
        self.rig.run_without_faults(minutes * MINUTE)

    @rule(
        rival=_changes | choice(_SWEEP),
        at=choice(
            Place.CONSUMER_STORES_REVIEW,
            Place.CONSUMER_PLANS_FOLLOW_UP,
            *range(LOOP_NUMBERED_CALLS["consumer"]),
        ),
        failure=_maybe_failures,
        calls_later=choice(0, 1, 2),
    )
    def race_the_review(self, rival, at, failure, calls_later):
        self.rig.run_until_next_step()
        self.rig.consume(Fault(at, (rival,), failure, calls_later))

    @rule(change=_changes)
    def change_between_review_and_send(self, change):
        self.rig.run_until_next_step()
        self.rig.consume()
        change(self.rig)
        self.rig.consume()

    @rule(
        answer=_answers,
        at=choice(Place.CONSUMER_FIRST_COMMITS, Place.CONSUMER_SENDS),
        failure=_maybe_failures,
    )
    def answer_during_the_claim(self, answer, at, failure):
        self.rig.run_until_next_step()
        self.rig.consume()
        self.rig.consume(Fault(at, (answer,), failure))

    @rule(answer=_answers, rival=choice(_SWEEP) | _answers, failure=_maybe_failures)
    def publish_twice_at_once(self, answer, rival, failure):
        with self.rig.bus_down():
            answer(self.rig)
        self.rig.invoke("sweeper", Fault(Place.SWEEPER_REMOVES_EVENTS, (rival,), failure))

    @rule(loses_the_broker=st.booleans(), minutes=choice(0, 3, 22))
    def go_down(self, loses_the_broker, minutes):
        if loses_the_broker:
            self.rig.lose_the_broker()
        self.rig.freeze(minutes * MINUTE)

    @rule(
        change=_changes | choice(None),
        escalate_after=choice(None, 5, 90),
        fault=_api_faults,
    )
    def undo_after_the_escalation_was_due(self, change, escalate_after, fault):
        self.rig.begin_next_dose()
        self.rig.answer("done")
        self.rig.run_without_faults(30 * MINUTE)
        if escalate_after:
            self.rig.edit("08:00", escalate_after)
        self.rig.answer(None, fault)
        if change:
            change(self.rig)

    @rule(
        answer=choice(_DONE, _DONE) | _answers,
        when=choice("after", "after", "slowly", Place.CONSUMER_FIRST_COMMITS, Place.CONSUMER_SENDS),
        fault=_api_faults,
        failure=_maybe_failures,
    )
    def answer_the_alert(self, answer, when, fault, failure):
        """The answer comes after the alert, or while it is planned, claimed or sent."""
        self.rig.run_until_the_escalation()
        if when == "slowly":
            self.rig.answer_slowly()
            return
        self.rig.consume()
        if when == "after":
            self.rig.run_without_faults(2 * MINUTE)
            answer(self.rig, fault)
        else:
            self.rig.consume(Fault(when, (answer,), failure))

    @rule(
        when=choice("planned", "sent", "sent", Place.CONSUMER_FIRST_COMMITS, Place.CONSUMER_SENDS),
        failure=_maybe_failures,
        rounds=choice(1, 2, 2),
    )
    def undo_around_the_all_clear(self, when, failure, rounds):
        self.rig.run_until_the_escalation()
        for _ in range(rounds):
            self.rig.run_without_faults(36 * MINUTE)
            self.rig.answer("done")
            self.rig.consume()
            if when == "sent":
                self.rig.run_without_faults(MINUTE)
            elif when != "planned":
                self.rig.consume(Fault(when, (RigAction("answer", (None,)),), failure))
            self.rig.answer(None)

    @rule(how=choice(*_RINGS_AT_ANOTHER_TIME), minutes=choice(0, 7, 40), fault=_api_faults)
    def ring_at_another_time(self, how, minutes, fault):
        getattr(self.rig, how)(minutes, fault)

    @rule(
        first_is_done=choice(True, True, False),
        rival=choice("review", "review", "undo", "both are done"),
        failure=_maybe_failures,
        at=choice(*range(LOOP_NUMBERED_CALLS["consumer"])),
    )
    def join_two_alerts(self, first_is_done, rival, failure, at):
        """One dose's alert is about to be sent or skipped when the other dose is escalated, or an answer is undone."""
        self.rig.finish()
        doses, (first, second) = TwoDoses(self.rig), LABELS
        doses.review(first)
        if first_is_done or rival != "review":
            doses.answer(first)
        if rival != "review":
            doses.answer(second)
        review = partial(doses.review, second, Fault(at, failure=failure))
        undo = partial(doses.answer, first, is_done=False)
        doses.consume(Place.CONSUMER_FIRST_COMMITS, undo if rival == "undo" else review)
        doses.finish()
        self.rig.begin_next_dose()

    @rule(is_wanted=st.booleans())
    def begin_next_dose(self, is_wanted):
        self.rig.begin_next_dose(is_wanted=is_wanted)

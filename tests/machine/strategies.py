"""What Hypothesis chooses from. There are few users, tokens and slots, so that its choices often collide."""

from hypothesis import strategies as st

from daybell.local.sandbox import Fault as ExpoFault
from tests.machine.changes import (
    DeleteReminder,
    Erase,
    LogIn,
    LogOut,
    MarkDone,
    SetPreference,
    SetReminder,
    UndoDone,
    travel,
)
from tests.machine.faults import Failure, Fault, RigAction
from tests.machine.model import CATEGORIES, ZONES
from tests.machine.places import LOOP_PLACES, NUMBERED_CALLS, Place

START = "22:07"
SLOTS = ("00:00", "22:20", "22:40", "23:00", "23:20", "23:40")


def choice(*values):
    """Chooses one of the values. Repeating a value makes it more likely."""
    return st.sampled_from(values)


def weighted(*strategies):
    """Draws from one of the strategies. Unlike in `one_of`, repeating a strategy makes it more likely."""
    return choice(*strategies).flatmap(lambda strategy: strategy)


def actions(method, *arguments):
    return st.builds(RigAction, st.just(method), st.tuples(*arguments))


users = choice("u1", "u1", "u1", "u2")
labels = choice(*CATEGORIES)
zones = choice(*ZONES)
devices = choice("d1", "d2")
tokens = choice("a", "b", "c")
times = st.lists(choice(*SLOTS), min_size=1, max_size=4, unique=True).map(lambda slots: tuple(sorted(slots)))
busy_times = choice(SLOTS, SLOTS[1::2], SLOTS[::2], SLOTS[:2], SLOTS[3:])
late_limits = choice(60, 180, 1, 15)

trips = st.builds(travel, users, zones)
schedules = st.builds(SetReminder, users, labels, times, late_limits, choice(True, True, True, False))
logins = st.builds(LogIn, users, devices, tokens)
erasures = st.builds(Erase, users)
preferences = st.builds(
    lambda user, setting: SetPreference(user, *setting),
    users,
    choice(
        *(("enabled", value) for value in (False, True, True)),
        *(("categories", {"meal": value}) for value in (False, True)),
        *(("quiet_hours", value) for value in (("22:30", "23:01"), ("23:21", "06:00"), None)),
        *(("daily_cap", value) for value in (1, 2, None)),
        *(("discreet", value) for value in (True, False)),
    ),
)
done_marks = st.builds(MarkDone, users, labels, choice(None, *SLOTS)) | st.builds(UndoDone, users, labels)
removals = st.builds(DeleteReminder, users, labels) | st.builds(LogOut, users, devices) | erasures
edits = trips | schedules | preferences | done_marks
changes_to_the_plan = weighted(st.builds(SetReminder, users, labels, busy_times), erasures, trips, logins)
changes = weighted(
    trips, trips, schedules, schedules, logins, logins, preferences, preferences, done_marks, removals
)

changes_with_undo = choice(
    *(
        (SetPreference("u1", name, value), SetPreference("u1", name, usual))
        for name, value, usual in (
            ("enabled", False, True),
            ("quiet_hours", ("22:00", "06:00"), None),
            ("discreet", True, False),
            ("timezone", "Atlantic/Cape_Verde", "UTC"),
            ("timezone", "Africa/Lagos", "UTC"),
        )
    ),
    (MarkDone("u1", "pill", None), UndoDone("u1", "pill")),
    (LogOut("u1", "d1"), LogIn("u1", "d1", "a")),
    (SetReminder("u1", "pill", ("12:00",)), SetReminder("u1", "pill", SLOTS)),
)
"""Pairs of a change that affects the next push, and the change that undoes it."""

skips_with_undo = choice(
    (MarkDone("u1", "pill", None), UndoDone("u1", "pill")),
    (MarkDone("u1", "lunch", None), UndoDone("u1", "lunch")),
    (travel("u1", "Africa/Lagos"), travel("u1", "UTC")),
    (SetPreference("u1", "quiet_hours", ("22:00", "23:59")), travel("u1", "America/Sao_Paulo")),
)
"""Pairs of a change that has a push skipped, and a change after which it must ring all the same."""

changes_to_a_past_slot = choice(
    SetReminder("u1", "pill", ("22:40",)),
    SetReminder("u1", "pill", ("23:00",)),
    SetReminder("u2", "mood", SLOTS),
    LogIn("u2", "d2", "c"),
)
"""Without a guard, each could make a slot that has just passed ring, or ring again."""


DUPLICATE = RigAction("deliver_again")
DYING_DUPLICATE = RigAction("deliver_again_and_crash")
OTHER_QUEUES = RigAction("deliver_other_queues")
SWEEP = RigAction("sweep")
STALL = RigAction("stall")
FREEZE = RigAction("freeze")
RESUME = RigAction("resume")
LATE_PERMIT = RigAction("delay_permit")
other_invocations = choice(
    DUPLICATE, DYING_DUPLICATE, OTHER_QUEUES, SWEEP, RigAction("create"), RigAction("check_receipts")
)

failures = choice(*Failure)
expo_faults = choice(*(fault for fault in ExpoFault if fault is not ExpoFault.ACCEPT_THEN_HANG))
"""All but the hang, which would take real time."""


def _faults_in(function, rivals):
    """Faults for a function: a failure, rivals or both, at one of its declared places or at a numbered call."""
    places = [place for place in Place if place.function == function and place not in LOOP_PLACES]
    at = choice(*places) | choice(*range(NUMBERED_CALLS[function]))
    return weighted(
        st.builds(Fault, at, st.just(()), failures),
        st.builds(Fault, at, rivals),
        st.builds(Fault, at, rivals),
        st.builds(Fault, at, rivals, failures, choice(0, 1, 2)),
    )


_rivals = st.tuples(changes) | st.tuples(other_invocations) | st.tuples(changes, other_invocations)
_slow_rivals = _rivals | st.tuples(changes, st.just(STALL)) | st.just((STALL, SWEEP))

resume_faults = st.builds(Fault, choice(*range(NUMBERED_CALLS["api"])), st.just(()), failures)
api_faults = _faults_in("api", _rivals)
consumer_faults = _faults_in("consumer", _slow_rivals)
creator_faults = _faults_in("creator", _slow_rivals)
sweeper_faults = _faults_in("sweeper", _rivals)
receipts_faults = _faults_in("receipts", _rivals)

"""What Hypothesis chooses from. Few users, tokens and slots, so that choices collide."""

from dataclasses import dataclass

from hypothesis import strategies as st

from daybell.local.sandbox import Fault
from tests.machine.changes import Cancel, Done, Erase, LogIn, LogOut, Prefer, Remind, Undo, travel
from tests.machine.mishaps import Failure, Mishap
from tests.machine.model import CATEGORIES, ZONES

START = "22:07"
SLOTS = ("00:00", "22:20", "22:40", "23:00", "23:20", "23:40")


def one(*values):
    return st.sampled_from(values)


def mostly(*strategies):
    """Unlike `one_of`, this keeps repeats, and so their weight."""
    return one(*strategies).flatmap(lambda strategy: strategy)


users = one("u1", "u1", "u1", "u2")
labels = one(*CATEGORIES)
zones = one(*ZONES)
devices = one("d1", "d2")
tokens = one("a", "b", "c")
times = st.lists(one(*SLOTS), min_size=1, max_size=4, unique=True).map(lambda slots: tuple(sorted(slots)))
busy_times = one(SLOTS, SLOTS[1::2], SLOTS[::2], SLOTS[:2], SLOTS[3:])
late_limits = one(60, 180, 1, 15)

trips = st.builds(travel, users, zones)
schedules = st.builds(Remind, users, labels, times, late_limits, one(True, True, True, False))
logins = st.builds(LogIn, users, devices, tokens)
erasures = st.builds(Erase, users)
preferences = st.builds(
    lambda user, setting: Prefer(user, *setting),
    users,
    one(
        *(("enabled", value) for value in (False, True, True)),
        *(("categories", {"meal": value}) for value in (False, True)),
        *(("quiet_hours", value) for value in (("22:30", "23:01"), ("23:21", "06:00"), None)),
        *(("daily_cap", value) for value in (1, 2, None)),
        *(("discreet", value) for value in (True, False)),
    ),
)
marks = st.builds(Done, users, labels, one(None, *SLOTS)) | st.builds(Undo, users, labels)
endings = st.builds(Cancel, users, labels) | st.builds(LogOut, users, devices) | erasures
edits = trips | schedules | preferences | marks
upheavals = mostly(st.builds(Remind, users, labels, busy_times), erasures, trips, logins)
changes = mostly(trips, trips, schedules, schedules, logins, logins, preferences, preferences, marks, endings)

whims = one(
    *(
        (Prefer("u1", name, value), Prefer("u1", name, usual))
        for name, value, usual in (
            ("enabled", False, True),
            ("quiet_hours", ("22:00", "06:00"), None),
            ("discreet", True, False),
            ("timezone", "Atlantic/Cape_Verde", "UTC"),
            ("timezone", "Africa/Lagos", "UTC"),
        )
    ),
    (Done("u1", "pill", None), Undo("u1", "pill")),
    (LogOut("u1", "d1"), LogIn("u1", "d1", "a")),
    (Remind("u1", "pill", ("12:00",)), Remind("u1", "pill", SLOTS)),
)
"""A change that bears on whatever rings next, and the change that takes it back."""

afterthoughts = one(
    Remind("u1", "pill", ("22:40",)),
    Remind("u1", "pill", ("23:00",)),
    Remind("u2", "mood", SLOTS),
    LogIn("u2", "d2", "c"),
)
"""Each could make a slot that has just passed ring, or ring again."""


@dataclass(frozen=True)
class Meanwhile:
    """A rival that isn't a write: the name of something that the rig does."""

    what: str

    def __call__(self, rig):
        getattr(rig, self.what)()


DUPLICATE, DYING_DUPLICATE = Meanwhile("duplicate"), Meanwhile("dying_duplicate")
OTHER_QUEUES, SWEEP, STALL = Meanwhile("other_queues"), Meanwhile("sweep"), Meanwhile("stall")
FREEZE, NO_PERMIT = Meanwhile("freeze"), Meanwhile("withhold_permit")
functions = one(
    DUPLICATE, DYING_DUPLICATE, OTHER_QUEUES, SWEEP, Meanwhile("create"), Meanwhile("check_receipts")
)

failures = one(*Failure)
faults = one(*(fault for fault in Fault if fault is not Fault.ACCEPT_THEN_HANG))  # a hang takes real time


def mishaps(calls, places, rivals):
    """At any of about that many calls, or more often just before one of the writes in `places`."""
    at = one(*places) | one(*range(calls))
    return mostly(
        st.builds(Mishap, at, st.just(()), failures),
        st.builds(Mishap, at, rivals),
        st.builds(Mishap, at, rivals),
        st.builds(Mishap, at, rivals, failures, one(0, 1, 2)),
    )


_rivals = st.tuples(changes) | st.tuples(functions) | st.tuples(changes, functions)
_slow_rivals = _rivals | st.tuples(changes, st.just(STALL)) | st.just((STALL, SWEEP))

in_requests = mishaps(14, ["User.bulk_write", "Token.replace_one", "Message.", "Broker."], _rivals)
in_consumers = mishaps(16, ["Message.bulk_write", "User.bulk_write", "Expo."], _slow_rivals)
in_creators = mishaps(9, ["Token.", "Message.insert_many", "User.bulk_write"], _slow_rivals)
in_sweepers = mishaps(9, ["Message.bulk_write", "Broker."], _rivals)
in_receipts = mishaps(10, ["Expo.", "Token.bulk_write", "Counter.bulk_write"], _rivals)

"""The state machine for a default and broadcasts, which change while users travel, override and sign up."""

import sys
from datetime import timedelta

from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from tests.machine.faults import Fault, RigAction
from tests.machine.model import MINUTE
from tests.machine.places import Place
from tests.machine.shared_rig import SharedRig
from tests.machine.strategies import actions, choice, failures, weighted, zones

SHARED_START = "08:07"

_TIME_TO_SETTLE = timedelta(days=4)
"""Long enough for every change of schedule to take over."""

_users = choice("u1", "u1", "u2", "u3")
_slots = choice("10:00", "10:20", "11:00", "14:00")
_around_a_push = choice(-40, -10, -2, 2, 20, 70).map(lambda minutes: minutes * MINUTE + timedelta(seconds=7))

_trips = actions("arrive", _users, zones)
_new_times = actions("put_default", _slots, choice(0, 0, 0, 1))
_by_users = weighted(
    _trips,
    _trips,
    actions("tag", _users, choice(0, 0, 1, None)),
    actions("patch", _users, _slots | choice(None)),
    actions("make_own", _users, _slots),
    *(actions(method, _users) for method in ("delete", "reset", "answer")),
)
_by_the_operator = weighted(
    _new_times,
    _new_times,
    actions("limit_default_to_the_tag", choice(True, False)),
    actions("put_broadcast", _slots),
    *map(actions, ("reword_default", "delete_default", "cancel_broadcast")),
)
_changes = weighted(_by_users, _by_the_operator)
_SECOND_CREATOR = RigAction("create")


class SharedMachine(RuleBasedStateMachine):
    def __init__(self, world):
        super().__init__()
        self.world, self.rig = world, SharedRig(world)

    @initialize(slot=_slots, zone=zones)
    def begin(self, slot, zone):
        self.rig.arrive("u1", "UTC")
        self.rig.arrive("u2", zone)
        self.rig.tag("u2", 0)
        self.rig.put_default(slot)

    def teardown(self):
        with self.world:
            if sys.exception() is None:
                self.rig.run_for(_TIME_TO_SETTLE)

    @rule(change=_changes)
    def change_at_once(self, change):
        change(self.rig)

    @rule(offset=_around_a_push, first=_changes, second=_by_users)
    def change_around_a_push(self, offset, first, second):
        self.rig.run_until_next_due(offset)
        first(self.rig)
        second(self.rig)

    @rule(offset=_around_a_push, new_time=_new_times, change=_by_users)
    def move_the_default(self, offset, new_time, change):
        self.rig.run_until_next_due(offset)
        new_time(self.rig)
        change(self.rig)

    @rule(offset=_around_a_push, minutes=choice(0, 0, 7, 30), change=_by_users | choice(None), slot=_slots)
    def make_the_default_again(self, offset, minutes, change, slot):
        self.rig.run_until_next_due(offset)
        self.rig.delete_default()
        self.rig.run_for(minutes * MINUTE)
        if change:
            change(self.rig)
        self.rig.put_default(slot)

    @rule(slot=_slots, offset=_around_a_push, trip=_trips)
    def travel_around_a_broadcast(self, slot, offset, trip):
        self.rig.put_broadcast(slot)
        self.rig.run_until_next_due(offset)
        trip(self.rig)

    @rule(
        offset=_around_a_push,
        slot=_slots,
        at=choice(Place.CREATOR_READS_DEVICES, Place.CREATOR_INSERTS_MESSAGES, Place.CREATOR_ADVANCES_CURSOR),
        order=choice("change, creator", "creator, change", "change"),
        change=weighted(_changes, actions("put_default", _slots)),
        failure=choice(None, None) | failures,
    )
    def race_two_creators(self, offset, slot, at, order, change, failure):
        """One creator has read everyone for a new broadcast. Then something changes, and a second creator runs."""
        self.rig.run_until_next_due(offset)
        if change.method == "put_default":
            self.rig.delete_default()  # A new default is due sooner than a changed one.
        self.rig.put_broadcast(slot)
        rivals = tuple({"change": change, "creator": _SECOND_CREATOR}[each] for each in order.split(", "))
        self.rig.create(Fault(at, rivals, failure))

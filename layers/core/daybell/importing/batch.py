"""Stores a batch: the users whom Daybell knows, then devices, then the new users, then the plan.

In that order an opt-out and a cutover are stored no later than anything that could ring, and a run that
stops between two steps is completed by the next.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from daybell.adapters.mongo.imports import ImportStore
from daybell.domain.errors import CorruptError
from daybell.domain.messages.planning import plan_user
from daybell.domain.sending.switches import EVERYTHING
from daybell.domain.time.backoff import contended_attempts
from daybell.domain.users.user import User
from daybell.importing.devices import DeviceMerge
from daybell.importing.incoming import ImportOutcome, IncomingUser, Result
from daybell.importing.users import UserMerge
from daybell.stages.invocation import Invocation
from daybell.stages.plan import plan


def import_batch(
    invocation: Invocation,
    arrivals: Mapping[int, IncomingUser],
    digest: str,
    *,
    dry_run: bool,
    restore_erased: bool,
) -> dict[int, Result | CorruptError]:
    """Takes and answers by position in the request. `digest` stands for the request's users."""
    imports = ImportStore(invocation.db)
    paused = EVERYTHING in invocation.db.control.switches().paused
    batch = _Batch(
        invocation, imports, arrivals, set() if restore_erased else imports.stored_before(digest), paused
    )
    for _ in contended_attempts(invocation.clock):
        users, devices = batch.decide()
        if dry_run:
            return batch.results
        if batch.store(users, devices):
            break
    batch.plan()
    if stored := batch.stored - batch.stored_before:
        imports.note_stored(digest, stored)
    return batch.results


@dataclass
class _Batch:
    invocation: Invocation
    imports: ImportStore
    arrivals: Mapping[int, IncomingUser]
    stored_before: set[int]
    paused: bool
    results: dict[int, Result | CorruptError] = field(default_factory=dict)
    stored: set[int] = field(default_factory=set)
    unplanned: set[str] = field(default_factory=set)

    def decide(self) -> tuple[list[User], DeviceMerge]:
        """Writes nothing. After a lost race it is asked again, and finds what did get stored unchanged."""
        user_ids = [arrival.user_id for arrival in self.arrivals.values()]
        tokens = [s.device.fingerprint for a in self.arrivals.values() for s in a.devices.values()]
        users, devices = self.invocation.db.users.get_many(user_ids), self.imports.devices(user_ids, tokens)
        corrupt = {*users.unreadable_ids, *(str(key).partition("/")[0] for key in devices.unreadable_ids)}
        known = {user.id: user for user in users.records}
        merge = DeviceMerge(devices.records, self.invocation.clock.now())
        changed = []
        for place, arrival in self.arrivals.items():
            if arrival.user_id in corrupt:
                self.results[place] = CorruptError("what Daybell has stored of this user can't be read")
            elif arrival.user_id not in known and place in self.stored_before:
                self.results[place] = Result(ImportOutcome.ERASED)
            elif user := self._merged(place, known.get(arrival.user_id) or User(id=arrival.user_id), merge):
                changed.append(user)
        return changed, merge

    def store(self, users: list[User], devices: DeviceMerge) -> bool:
        """False after a lost race."""
        known = [user for user in users if user.revision]
        if known and len(self.invocation.db.users.save(known, self.invocation.clock.now())) < len(known):
            return False
        new = [user for user in users if not user.revision]
        return self.imports.write_devices(devices.writes) and (not new or self._create(new, devices))

    def plan(self) -> None:
        plan(self.invocation, self._touched(self.unplanned))

    def _create(self, users: list[User], devices: DeviceMerge) -> bool:
        """Most have nothing due within the horizon. Stored with their cursor, they take one write, not three."""
        now = self.invocation.clock.now()
        plans = (plan_user(user, devices.active(user.id), self.invocation.catalog, now) for user in users)
        cursors = {planned.user.id: planned.cursor for planned in plans if not planned.messages}
        saved = self.invocation.db.users.save(users, now, cursors)
        self.unplanned -= {user.id for user in saved if user.id in cursors}
        return len(saved) == len(users)

    def _touched(self, user_ids: set[str]) -> list[User]:
        """The fresh revision spoils a plan that the creator made between the user's write and the device's."""
        if not user_ids:
            return []
        self.invocation.db.users.touch_many(user_ids, self.invocation.clock.now())
        read = self.invocation.db.users.get_many(user_ids)
        for user_id in user_ids - {user.id for user in read.records} - set(read.unreadable_ids):
            self.invocation.db.devices.delete_of(user_id)  # erased while we wrote
        return read.records

    def _merged(self, place: int, stored: User, devices: DeviceMerge) -> User | None:
        """The user to store, unless nothing changes."""
        arrival, written = self.arrivals[place], len(devices.writes)
        outcomes = devices.merge(arrival)
        gains_device = any(write.device.active for write in devices.writes[written:])
        merge = UserMerge(
            stored, arrival, self.invocation.clock.now(), gains_device=gains_device, paused=self.paused
        )
        merge.result.devices = outcomes
        self.results[place] = merge.result
        self.stored.add(place)
        changed = stored.revision is None or merge.user != stored
        can_ring = merge.user.reminders and devices.active(stored.id)
        if changed or len(devices.writes) > written or (can_ring and stored.cursor is None):
            self.unplanned.add(stored.id)  # the last: an interrupted run left them parked
        return merge.user if changed else None

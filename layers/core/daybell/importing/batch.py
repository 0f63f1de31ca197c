"""Imports one batch of users: merges them with what is stored, stores the result and plans their messages.

It writes existing users, then devices, then new users, then messages. In that order, opt-outs and the cutover are
stored before anything can ring. If it stops between two steps, sending the same batch again completes it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime

from daybell.adapters.mongo.devices import owner_of
from daybell.adapters.mongo.imports import ImportStore
from daybell.domain.errors import CorruptError, RefusedError
from daybell.domain.messages.broadcast_requests import requests_to_plan
from daybell.domain.messages.recent_messages import RecentMessages
from daybell.domain.planning import plan_user
from daybell.domain.time.backoff import contended_attempts
from daybell.domain.users.reminder import ReminderDefinition
from daybell.domain.users.user import User
from daybell.importing.incoming import ImportOutcome, IncomingUser, UserResult
from daybell.importing.merge_devices import DeviceMerge
from daybell.importing.merge_user import UserMerge
from daybell.stages.finish_erasures import as_new_links
from daybell.stages.invocation import Invocation
from daybell.stages.plan import plan
from daybell.stages.recent_messages import read_recent_to_edit

_WOULD_SILENCE = (
    "Daybell already sends to this user, and would stop until then; import their rows without a cutover, or run "
    "`daybell pause` first if all of their reminders should wait"
)


def import_batch(
    invocation: Invocation,
    incoming_users: Mapping[int, IncomingUser],
    digest: str,
    *,
    dry_run: bool,
    restore_erased: bool,
) -> dict[int, UserResult | CorruptError]:
    """Imports users, and returns their results. Both are keyed by position in the request.

    `digest` identifies the batch.
    """
    db, imports = invocation.db, ImportStore(invocation.db)
    user_ids = {position: incoming.user_id for position, incoming in incoming_users.items()}
    stored_before = {user_ids[position] for position in imports.stored_before(digest) & user_ids.keys()}
    missing = stored_before and stored_before - db.users.existing(stored_before)
    restored = missing | db.erased_ids.among(user_ids.values()) if restore_erased else set()
    if not dry_run:
        for user_id in missing - restored:
            db.erased_ids.add(user_id)
        db.erased_ids.forget(restored)

    paused = all(map(db.operator_pauses.get().is_paused, invocation.catalog.categories))
    batch = _Batch(invocation, imports, incoming_users, missing - restored, restored, paused, dry_run)
    for _ in contended_attempts(invocation.clock):
        users, devices = batch.decide()
        if dry_run:
            return batch.results
        if batch.store(users, devices):
            break
    batch.delete_the_erased()
    batch.plan()
    return batch.results


@dataclass
class _Batch:
    invocation: Invocation
    imports: ImportStore
    incoming_users: Mapping[int, IncomingUser]
    missing: set[str]
    """The users whom an earlier release stored from this same batch, and who have been erased since."""
    restored: set[str]
    paused: bool
    is_dry_run: bool
    results: dict[int, UserResult | CorruptError] = field(default_factory=dict)
    created: set[str] = field(default_factory=set)
    unplanned: set[str] = field(default_factory=set)
    """The ids of the users whose messages have to be planned after the writes."""

    def decide(self) -> tuple[list[User], DeviceMerge]:
        """Merges without writing. Fills in `results`, and returns the changed users and the device writes.

        It runs again if `store` loses a race. Whatever was stored before that then counts as unchanged.
        """
        user_ids = [incoming.user_id for incoming in self.incoming_users.values()]
        arriving = [each.device for user in self.incoming_users.values() for each in user.devices.values()]
        users, devices = self.invocation.db.users.get_many(user_ids), self.imports.devices(user_ids, arriving)
        erased = self._erased()  # An erasure stores the id first, so this comes after reading the users.
        corrupt = {*users.unreadable_ids, *map(owner_of, devices.unreadable_ids)}
        known = {user.id: user for user in users.records}
        new = {user.id: user for user in self.invocation.db.users.new(set(user_ids) - known.keys())}
        merge = DeviceMerge(devices.records, self.invocation.clock.now())
        changed, recent = [], self._recent(known)
        for position, incoming in self.incoming_users.items():
            user_id = incoming.user_id
            if user_id in erased:
                self.results[position] = _erased_result(user_id, has_returned=user_id in known)
            elif user_id in corrupt:
                self.results[position] = CorruptError("what Daybell has stored of this user can't be read")
            elif user := self._merge_user(
                position, known.get(user_id) or new[user_id], merge, recent[user_id], erased
            ):
                changed.append(user)
        return changed, merge

    def store(self, users: list[User], devices: DeviceMerge) -> bool:
        """Writes users and devices. Returns False if another request changed one of them first."""
        known = [user for user in users if user.revision]
        if known and len(self.invocation.db.users.save(known, self.invocation.clock.now())) < len(known):
            return False
        new = [user for user in users if not user.revision]
        return self.imports.write_devices(devices.writes) and (not new or self._create(new, devices))

    def delete_the_erased(self) -> None:
        """Deletes the users whom this batch created while they were being erased. `plan` deletes their devices."""
        erased = self.invocation.db.erased_ids.among(self.created)
        self.unplanned |= erased
        for position, incoming in self.incoming_users.items():
            if incoming.user_id in erased:
                self.invocation.db.users.delete(incoming.user_id)
                self.results[position] = _erased_result(incoming.user_id, has_returned=False)

    def plan(self) -> None:
        plan(self.invocation, self._touch_and_reread(self.unplanned))

    def _erased(self) -> set[str]:
        """Returns the erased among the batch's users and their caregivers."""
        users = self.incoming_users.values()
        caregiver_ids = {each.caregiver_id for user in users for each in user.settings.get("caregivers", ())}
        erased = self.invocation.db.erased_ids.among(caregiver_ids | {user.user_id for user in users})
        return (erased - self.restored if self.is_dry_run else erased) | self.missing

    def _recent(self, known: Mapping[str, User]) -> Mapping[str, RecentMessages]:
        """Reads what has rung of the reminders whose schedules this batch may change."""
        labels = {
            user.id: [new.label for new, *_ in incoming.reminders.values() if _may_move_doses(new, user)]
            for incoming in self.incoming_users.values()
            if (user := known.get(incoming.user_id))
        }
        return read_recent_to_edit(
            self.invocation, {user_id: own for user_id, own in labels.items() if own}, list(known.values())
        )

    def _create(self, users: list[User], devices: DeviceMerge) -> bool:
        """Stores new users. Returns False if another request created one of them first.

        Most have nothing due in the next half hour. They are stored with their planning cursor already set, which
        takes one write instead of three.
        """
        now = self.invocation.clock.now()
        plans = (plan_user(user, devices.active(user.id), self.invocation.catalog, now) for user in users)
        cursors = {planned.user.id: planned.cursor for planned in plans if not planned.size}
        saved = self.invocation.db.users.save(users, now, cursors)
        self.created |= {user.id for user in saved}
        self.unplanned -= {user.id for user in saved if user.id in cursors}
        return len(saved) == len(users)

    def _touch_and_reread(self, user_ids: set[str]) -> list[User]:
        """Gives these users a new revision and resets their planning cursor, then returns them as stored.

        The creator may have planned a user after the user was written but before their devices were. The new
        revision keeps that plan from moving the cursor.
        """
        if not user_ids:
            return []
        self.invocation.db.users.touch_many(user_ids, self.invocation.clock.now())
        read = self.invocation.db.users.get_many(user_ids)
        for user_id in user_ids - {user.id for user in read.records} - set(read.unreadable_ids):
            self.invocation.db.devices.delete_of(user_id)  # the user was erased during this import
        return read.records

    def _merge_user(
        self, position: int, stored: User, devices: DeviceMerge, recent: RecentMessages, erased: set[str]
    ) -> User | None:
        """Merges one user and records the result. Returns the user to store, or None if it is unchanged."""
        given, now, earlier_writes = (
            self.incoming_users[position],
            self.invocation.clock.now(),
            len(devices.writes),
        )
        incoming = self._with_links(given, erased)
        try:
            if not self.paused and _is_being_sent_to(stored, now, has_device=bool(devices.active(stored.id))):
                incoming = _without_cutover(incoming, now)
            merge = UserMerge(stored, incoming, recent, now)
        except RefusedError as refusal:
            incoming = incoming.only_opt_outs()
            merge = UserMerge(stored, incoming, recent, now)
            merge.result.refusal = refusal
        devices.merge(incoming, merge.result)
        gains_device = any(write.device.active for write in devices.writes[earlier_writes:])
        user = merge.finish(gains_device=gains_device, paused=self.paused)
        if any(each.caregiver_id in erased for each in given.settings.get("caregivers", ())):
            merge.result.note(ImportOutcome.KEPT, "caregivers: one was erased, and isn't linked")
        if stored.id in self.restored:
            merge.result.note(ImportOutcome.UPDATED, "brought back after an erasure")
        self._record(position, merge.result)

        changed = stored.revision is None or user != stored
        # An earlier run that was interrupted may have left them unplanned.
        is_idle = not changed and stored.cursor is None and devices.active(stored.id)
        if changed or len(devices.writes) > earlier_writes or (is_idle and _can_ring(user, now)):
            self.unplanned.add(stored.id)
        return user if changed else None

    def _with_links(self, incoming: IncomingUser, erased: set[str]) -> IncomingUser:
        """Leaves out the caregivers who are erased."""
        if "caregivers" not in incoming.settings:
            return incoming
        others = [each for each in incoming.settings["caregivers"] if each.caregiver_id not in erased]
        links = tuple(as_new_links(self.invocation, others))
        return replace(incoming, settings=incoming.settings | {"caregivers": links or None})

    def _record(self, position: int, result: UserResult) -> None:
        """An attempt that lost a race may have stored some of its changes, so those stay named."""
        if isinstance(earlier := self.results.get(position), UserResult):
            changes = (note for note in earlier.notes if note.outcome is ImportOutcome.UPDATED)
            result.notes = list(dict.fromkeys([*changes, *result.notes]))
        self.results[position] = result


def _may_move_doses(new: ReminderDefinition, user: User) -> bool:
    old = user.find(new.label)
    has_other_progress = old and new.schedule.progress not in (None, old.schedule.progress)
    return bool(has_other_progress) or user.is_rescheduled_by(new)


def _can_ring(user: User, now: datetime) -> bool:
    """Whether they have a reminder, which may be a default, or a broadcast that is still to come."""
    return bool(user.reminders) or any(requests_to_plan(user, now, now))


def _is_being_sent_to(user: User, now: datetime, *, has_device: bool) -> bool:
    """Without a device, an unanswered reminder can still be escalated."""
    if user.send_from and user.send_from > now:
        return False
    if has_device:
        return bool(user.notifies_until) or _can_ring(user, now)
    return any(reminder.escalate_after_minutes for reminder in user.reminders)


def _without_cutover(incoming: IncomingUser, now: datetime) -> IncomingUser:
    """For a user whom Daybell is sending to. Even a cutover that has passed would stop an earlier dose's follow-ups."""
    if incoming.send_from and incoming.send_from > now:
        raise RefusedError("already_sending", _WOULD_SILENCE, "/sendFrom")
    return replace(incoming, send_from=None)


def _erased_result(user_id: str, *, has_returned: bool) -> UserResult:
    """A file may hold what was erased, so it doesn't reach a user who has signed up again either."""
    result = UserResult(user_id, ImportOutcome.ERASED)
    result.note(ImportOutcome.ERASED, "not imported" + ", although they have signed up again" * has_returned)
    return result

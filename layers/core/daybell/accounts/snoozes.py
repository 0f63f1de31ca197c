"""Snoozing a push. An occurrence has one snooze at a time, with a message for each device."""

import secrets
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import count

from daybell.accounts.attention import note_attention
from daybell.accounts.messages import read_message
from daybell.accounts.on_demand import active_device_ids, store_for_devices
from daybell.accounts.users import read_user
from daybell.domain.alarms.alarm import alarm_time
from daybell.domain.errors import CorruptError, RefusedError
from daybell.domain.follow_ups.watch import watch_id
from daybell.domain.messages import transitions
from daybell.domain.messages.events import Event, EventType, event_id_for
from daybell.domain.messages.kinds import RULES, Kind
from daybell.domain.messages.message import Message, Status
from daybell.domain.occurrences.meanings import meaning_of
from daybell.domain.occurrences.reasons import Reason
from daybell.domain.rules.preferences import Preferences
from daybell.domain.sending.decision import why_it_cannot_ring
from daybell.domain.sending.grouping import counterpart
from daybell.domain.time.backoff import contended_attempts
from daybell.domain.users.request_limits import SNOOZES
from daybell.domain.users.user import User
from daybell.stages.alarms import review_alarms_of
from daybell.stages.commit import commit
from daybell.stages.enqueue import enqueue_watches
from daybell.stages.invocation import Invocation
from daybell.stages.send.rung_alarms import RungAlarms
from daybell.stages.send.snapshot import Snapshot

_EXACT_SNOOZES = 20
_MAX_DELAY_MS_PER_SNOOZE = 100

_COPIED = {
    "id",
    "user_id",
    "device_id",
    "label",
    "local_date",
    "slot",
    "offset",
    "nonce",
    "category",
    "queue",
    "timezone",
    "stands_apart",
}

_CAUSES = {
    Reason.NO_DEVICE: "the user has no active device",
    Reason.CANCELLED: "the reminder has been deleted, or no longer rings on that date",
    Reason.OPTED_OUT: "the reminder, its category or the user is switched off",
    Reason.ON_PAUSE: "the reminder or the user is on pause for that date",
    Reason.ALREADY_DONE: "the occurrence is marked as done or skipped",
    Reason.BEFORE_SEND_FROM: "it would be due before the user's sendFrom",
}


def snooze(invocation: Invocation, user_id: str, snoozed_id: str, minutes: int) -> Message:
    """Plans another ring on all of the user's devices, and returns the message for the device that asked."""
    snoozed = read_message(invocation, user_id, snoozed_id)
    if not RULES[snoozed.kind].has_buttons:
        raise RefusedError("not_a_reminder", "a notification or a push to a caregiver can't be snoozed")
    if snoozed.status is Status.PENDING and alarm_time(snoozed) <= invocation.clock.now():
        # Its alarm may have rung before a consumer got to it.
        RungAlarms(Snapshot(invocation, [snoozed]), invocation.clock.now()).store(invocation)
        snoozed = read_message(invocation, user_id, snoozed_id)
    if not snoozed.has_rung:
        raise RefusedError("not_sent", "only a message that was sent can be snoozed")
    if snoozed.group:
        found, user = _snooze_group(invocation, snoozed, minutes)
    else:
        found = _snooze_occurrence(invocation, press := _Press(invocation, snoozed, minutes))
        user = press.user
    review_alarms_of(invocation, [user] if user else [])  # It may have moved a snooze that is armed.
    return found


def _snooze_group(invocation: Invocation, lead: Message, minutes: int) -> tuple[Message, User | None]:
    """Snoozes, until one instant, all that was pushed under the group's name and can still ring."""
    user, snoozes, refusals = read_user(invocation, lead.user_id), list[Message](), []
    pushes = invocation.db.messages.of_group(user.id, lead.group or "", lead.local_date)
    labels = {
        label for each in pushes if each.slot == lead.slot and each.has_rung for label in each.labels or ()
    }
    for member in filter(None, map(user.find, sorted(labels))):
        own = counterpart(lead, member).model_copy(update={"id": lead.id, "group": None, "labels": None})
        press = _Press(invocation, own, minutes, snoozes[0].scheduled_at if snoozes else None)
        try:
            snoozes.append(_snooze_occurrence(invocation, press))
        except RefusedError as refusal:
            refusals.append(refusal)
    if not snoozes:
        raise next(iter(refusals), _refusal(Reason.CANCELLED))
    as_a_group = {"group": lead.group, "labels": tuple(each.label for each in snoozes)}
    return snoozes[0].model_copy(update=as_a_group), user


def _snooze_occurrence(invocation: Invocation, press: "_Press") -> Message:
    attempts = contended_attempts(invocation.clock)
    while True:
        next(attempts)
        if found := press.apply():
            _tell_the_watch(invocation, found)
            if press.user:
                note_attention(invocation, found, invocation.clock.now(), press.user)
            return found


def _refusal(reason: Reason) -> RefusedError:
    return RefusedError(
        reason, f"the snooze wouldn't ring: {_CAUSES.get(reason) or meaning_of(reason).sentence}"
    )


def _tell_the_watch(invocation: Invocation, snooze: Message) -> None:
    """Follow-ups and the escalation count anew. If this fails they come too soon, until the request is repeated."""
    if snooze.kind is Kind.SNOOZE and snooze.snooze_count:
        id_, now = watch_id(snooze.user_id, snooze.occurrence), invocation.clock.now()
        enqueue_watches(
            invocation,
            invocation.db.watches.snooze(snooze.user_id, id_, snooze.snooze_count, snooze.scheduled_at, now),
        )


class _Press:
    """One request to snooze. The snooze's ids follow from the occurrence, so two requests at once meet in one."""

    def __init__(
        self, invocation: Invocation, snoozed: Message, minutes: int, until: datetime | None = None
    ) -> None:
        """`until` is the instant that another member of its group has got from the same request."""
        self._invocation, self._snoozed, self._minutes, self._until = invocation, snoozed, minutes, until
        self._active = active_device_ids(invocation, snoozed.user_id)
        self._now = invocation.clock.now()
        self.user: User | None = None
        """As last read. It stays None for the repeat of a snooze that has already rung."""

    def apply(self) -> Message | None:
        """Returns None if another request or a consumer changed the snooze first."""
        for snooze_count in count((self._snoozed.snooze_count or 0) + 1):
            copies = self._copies(snooze_count)
            if any(copy.has_rung for copy in copies):
                if any(map(self._made, copies)):
                    return self._own(copies)
            elif pending := [copy for copy in copies if copy.status is Status.PENDING]:
                return self._store(snooze_count, pending)
            elif not copies:
                return self._store(snooze_count, [])
        raise AssertionError("the counts never run out")

    def _store(self, snooze_count: int, pending: Sequence[Message]) -> Message | None:
        """Makes a new snooze, moves the pending one if its minutes differ, or else completes it."""
        same = next((copy for copy in pending if self._has_these_minutes(copy)), None)
        wanted = self._new_message(
            snooze_count,
            same.scheduled_at if same else self._until or self._now + timedelta(minutes=self._minutes),
        )
        self._refuse_if_it_cannot_ring(wanted)
        if not (same or self._until):
            wanted = self._new_message(
                snooze_count, wanted.scheduled_at + self._count(wanted, is_move=bool(pending))
            )
        to_move = [copy for copy in pending if not self._has_these_minutes(copy)]
        event = None if same else self._event(wanted, pending)
        moves = [transitions.snoozed_anew(copy, wanted)._replace(event=event) for copy in to_move]
        commit(self._invocation, moves)
        lacking = self._device_ids() - {copy.device_id for copy in pending}
        store_for_devices(self._invocation, wanted, lacking, event)
        copies = self._copies(snooze_count)
        if any(copy.is_open and not self._has_these_minutes(copy) for copy in copies):
            return None
        if not any(map(self._has_these_minutes, copies)):
            return None
        self._invocation.db.messages.note_press(
            [copy for copy in copies if not self._made(copy)], self._snoozed.id
        )
        return self._own(copies)

    def _new_message(self, snooze_count: int, due: datetime) -> Message:
        return Message(
            **self._snoozed.model_dump(by_alias=False, include=_COPIED),
            kind=Kind.TEST if self._snoozed.kind is Kind.TEST else Kind.SNOOZE,
            snooze_count=snooze_count,
            snooze_of=self._snoozed.id,
            snooze_minutes=self._minutes,
            presses=(self._snoozed.id,),
            scheduled_at=due,
            wake_at=due,
        )

    def _event(self, wanted: Message, pending: Sequence[Message]) -> Event | None:
        """Each device's copy carries it under one id, so it is stored whichever of them is."""
        if wanted.kind is Kind.TEST:
            return None
        moved_from = min((copy.scheduled_at for copy in pending), default=None)
        id_ = event_id_for(f"{wanted.user_id} {wanted.key} {moved_from} {self._minutes}")
        return self._invocation.if_published(Event.about(self._snoozed, EventType.SNOOZED, self._now, id=id_))

    def _refuse_if_it_cannot_ring(self, wanted: Message) -> None:
        self.user = read_user(self._invocation, wanted.user_id)
        preferences = Preferences(self.user, self._invocation.catalog)
        with suppress(CorruptError):  # A damaged reminder may be repaired by then.
            if reason := why_it_cannot_ring(wanted, preferences, has_device=bool(self._active)):
                raise _refusal(reason)

    def _count(self, wanted: Message, *, is_move: bool) -> timedelta:
        """Counts the request against the limit. Returns a random delay for a user who snoozes far more than most.

        Without it, 500 snoozes on 10 devices could fall on one second, and hold up other users' pushes for 8 seconds.
        """
        request = f"{wanted.key}/{wanted.scheduled_at}" if is_move else wanted.key
        so_far = len(self._invocation.db.request_counts.count(wanted.user_id, SNOOZES, request, self._now))
        if so_far <= _EXACT_SNOOZES:
            return timedelta()
        return timedelta(milliseconds=secrets.randbelow(so_far * _MAX_DELAY_MS_PER_SNOOZE + 1))

    def _copies(self, snooze_count: int) -> list[Message]:
        copy = self._new_message(snooze_count, self._now)
        ids = [copy.on_device(device_id).id for device_id in self._device_ids()]
        return self._invocation.db.messages.get_many(copy.user_id, ids)

    def _device_ids(self) -> set[str]:
        return {self._snoozed.device_id, *self._active}

    def _own(self, copies: Collection[Message]) -> Message:
        return max(copies, key=lambda copy: copy.device_id == self._snoozed.device_id)

    def _made(self, copy: Message) -> bool:
        """Whether a press on this same message made the snooze, or was answered with it.

        The minutes may differ: the client takes off the time that a request has waited for the network.
        """
        return self._snoozed.id in (copy.presses or ())

    def _has_these_minutes(self, copy: Message) -> bool:
        return copy.snooze_minutes == self._minutes if copy.snooze_minutes else self._made(copy)

"""Finds out what became of an occurrence's first push: whether it was wanted, and from when its steps count."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from daybell.domain.follow_ups.surroundings import Surroundings, whole_minute
from daybell.domain.follow_ups.watch import LONGEST_WATCH, TIME_TO_END, Watch, first_step
from daybell.domain.messages.kinds import Kind
from daybell.domain.messages.message import Message, Status, is_newer
from daybell.domain.occurrences.outcome import OccurrenceOutcome, greatest
from daybell.domain.occurrences.reasons import Reason
from daybell.domain.occurrences.second_chance import has_a_second_chance
from daybell.domain.rules.ring_times import RingTimes, timing_of
from daybell.domain.rules.will_ring import (
    Candidate,
    Circumstances,
    first_reason_not_to_ring,
    unsent_outcome,
)
from daybell.domain.time.schedule import DueSlot
from daybell.domain.users.reminder import Reminder

_WHILE_THE_PUSH_IS_OPEN = timedelta(minutes=5)
"""The shortest step. Whenever the push rings, the next review is in time for what follows it."""
_LEAST_WAIT = timedelta(seconds=5)

_NOT_COUNTING = dict.fromkeys(
    ("counts_from", "followed_up_at", "follow_ups_end", "spared_at", "undone_at", "escalate_by")
)


def _ended_by(message: Message, now: datetime) -> datetime:
    """Returns when to expect its end, if it can't be sent. One that is planned too late ends at once."""
    if message.late_after and now < message.late_after + TIME_TO_END:
        return message.late_after + TIME_TO_END
    return now + max(_LEAST_WAIT, now - (message.wake_at or now))


class FirstPush:
    def __init__(self, watch: Watch, reminder: Reminder, around: Surroundings) -> None:
        self._reminder, self._around, self._name = reminder, around, watch.occurrence.dated_slot
        self._timing = timing_of(reminder, self._name, around.preferences)
        self._ring_times = RingTimes.shared(reminder, around.preferences, around.recent, around.now)
        self._is_paused = around.operator_pauses.is_paused(reminder.category)
        self._watch = self._without_outdated_outcome(self._with_snoozes(watch))

    def settle(self) -> Watch:
        """Returns the watch with its `counts_from`, or else with the instant at which to look again."""
        watch, reminder, around = self._watch, self._reminder, self._around
        messages = [message for message in around.own_messages if message.kind is Kind.REMINDER]
        if messages and not reminder.is_watched:
            return watch.changed(wake_at=None)
        if any(not message.is_open and message.outcome.rang for message in messages):
            return self._counting(watch, [message for message in messages if not message.is_open])
        ended = [message for message in messages if not (message.is_open or self._is_planned_again(message))]
        active = around.devices.ids_of(watch.user_id)
        # guard: nothing-before-the-ring
        if coming := [
            each for each in messages if each.is_open or (each not in ended and each.device_id in active)
        ]:
            return self._waiting_for(coming)
        if not (ended or watch.outcome):
            due = self._ring_times.of(self._name)
            due = max(due, min(watch.put_off_until or due, around.now))
            if around.now < due:
                put_off_until = due if due > self._timing.rings_at else None
                return watch.changed(
                    **_NOT_COUNTING, scheduled_at=due, wake_at=due, put_off_until=put_off_until
                )
            watch = watch.changed(outcome=self._without_a_device(due), held_by_pause=self._is_paused)
        return self._counting(watch, ended)

    def _waiting_for(self, messages: Sequence[Message]) -> Watch:
        due, now = self._timing.rings_at, self._around.now
        watch = self._watch.changed(**_NOT_COUNTING, scheduled_at=due, held_by_pause=self._is_paused)
        if now < due:
            return watch.changed(wake_at=due + first_step(self._reminder))
        soon = self._around.this_minute + _WHILE_THE_PUSH_IS_OPEN
        return watch.changed(wake_at=min([soon, *(_ended_by(message, now) for message in messages)]))

    def _counting(self, watch: Watch, ended: Sequence[Message]) -> Watch:
        reminder, now = self._reminder, self._around.now
        outcome = greatest([*(message.outcome for message in ended), *filter(None, [watch.outcome])])
        met_a_pause = any(message.held_by_pause for message in ended)
        is_urgent = self._around.preferences.is_urgent(reminder)
        is_lost_to_a_pause = outcome.reason == Reason.PAUSED and met_a_pause and is_urgent
        # It may also have had no device during the pause. A dose that was lost before it began isn't held.
        was_held = not (outcome.rang or watch.counts_from) and (watch.held_by_pause or met_a_pause)
        # guard: unwanted-is-not-pursued
        is_wanted = outcome.is_wanted or is_lost_to_a_pause
        if not (is_wanted and reminder.is_watched) or (was_held and self._was_dropped(outcome)):
            return watch.changed(**_NOT_COUNTING, wake_at=None)
        end = outcome.scheduled_at + LONGEST_WATCH
        if was_held and self._is_paused:  # The resume may drop it.
            return watch.changed(wake_at=end if now < end else None, held_by_pause=True)
        rung_at = [message.sent_at or message.scheduled_at for message in ended if message.outcome.rang]
        counts_from = max(outcome.scheduled_at, whole_minute(min(rung_at, default=outcome.scheduled_at)))
        if counts_from != watch.counts_from:
            watch = watch.changed(**_NOT_COUNTING).changed(escalate_by=now if is_lost_to_a_pause else None)
        return watch.changed(
            scheduled_at=outcome.scheduled_at,
            counts_from=counts_from,
            unrung=not outcome.rang,
            held_by_pause=False,
        )

    def _was_dropped(self, outcome: OccurrenceOutcome) -> bool:
        category = self._around.preferences.catalog.name_in_use(outcome.category)
        fell_due_at = (
            None if outcome.reason == Reason.PAUSED else self._reminder.state.fell_due_at(self._name)
        )
        pauses = self._around.operator_pauses
        return pauses.drops(category, outcome.scheduled_at, fell_due_at)

    def _with_snoozes(self, watch: Watch) -> Watch:
        """A snooze may be older than the watch."""
        snoozes = ((message.snooze_count or 0, message.scheduled_at) for message in self._around.own_messages)
        count, until = max(snoozes, default=(0, None))
        return watch.changed(snooze_count=count, snoozed_until=until) if count > watch.snooze_count else watch

    def _without_outdated_outcome(self, watch: Watch) -> Watch:
        if (old := watch.outcome) and self._ring_times.comes_round_again(
            self._name, old.reason, old.scheduled_at
        ):
            return watch.changed(outcome=None)
        return watch

    def _is_planned_again(self, message: Message) -> bool:
        """Whether it has ended, and a planner has yet to return it to `pending`."""
        reminder, now = self._reminder, self._around.now
        return (
            message.status is Status.MISSED
            and is_newer(reminder.reconsidered_at(self._name, now), message.reconsidered_at)
            and self._name.offset == reminder.schedule.offset
            and reminder.schedule.has_slot(message.local_date, message.slot)
            and has_a_second_chance(message.outcome.reason, message.scheduled_at, self._timing, now)
        )

    def _without_a_device(self, due: datetime) -> OccurrenceOutcome:
        """Asks what would have stopped the push if there had been a device."""
        reminder, around, name = self._reminder, self._around, self._name
        candidate = Candidate(reminder, DueSlot(due, name.local_date, name.slot), due)
        circumstances = Circumstances(around.preferences, around.recent, around.operator_pauses)
        reason = first_reason_not_to_ring(candidate, circumstances)
        was_scheduled = due >= reminder.state.since or name in reminder.state.slot_edits.untouched
        if not was_scheduled or name.offset != reminder.schedule.offset:
            reason = Reason.CANCELLED
        return unsent_outcome(reminder, candidate.due_slot, reason or Reason.NO_DEVICE, around.preferences)

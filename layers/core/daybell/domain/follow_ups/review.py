"""Reviews a watch: works out from the user as they are now what its occurrence needs, and when to look again.

A review takes one step. Messages are planned only from what an earlier step has stored, because the decision to
send them reads the watch. A step that calls for another at once leaves the watch due.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from daybell.domain.follow_ups.alerts import (
    ALERT_LATE_LIMIT,
    alerts,
    may_have_missed_a_device,
    unanswered_event,
)
from daybell.domain.follow_ups.all_clear import AllClear
from daybell.domain.follow_ups.first_push import FirstPush
from daybell.domain.follow_ups.steps import Steps
from daybell.domain.follow_ups.surroundings import Surroundings
from daybell.domain.follow_ups.watch import (
    TIME_TO_ANSWER,
    TRY_AGAIN_AFTER,
    Escalation,
    Watch,
    queue_for_watches,
    rules_of,
)
from daybell.domain.messages.events import Event
from daybell.domain.messages.kinds import Kind
from daybell.domain.messages.message import Message, message_id
from daybell.domain.users.reminder import Reminder


class Review(NamedTuple):
    watch: Watch
    """As it is to be stored."""
    follow_ups: Sequence[Message] = ()
    """To store before the watch, as are the alerts and the all-clears."""
    alerts: Sequence[Message] = ()
    event: Event | None = None
    """To store with the watch."""
    all_clears: Sequence[Message] = ()


def review(watch: Watch, around: Surroundings) -> Review:
    if not (before := watch.escalation):
        return _pursue(watch, around)
    all_clear = AllClear(watch, before, around)
    if (escalation := all_clear.escalation()) != before:
        # From now on it is like an occurrence that was answered in time, whose escalation an undo revives.
        spared_at = before.due_at if escalation.is_cleared else watch.spared_at
        return Review(watch.changed(escalation=escalation, spared_at=spared_at, wake_at=around.now))
    step = _pursue(watch, around)
    promised = step.watch.look_again_at
    promised = promised if promised and promised > around.now else None
    # guard: wait-for-a-push-to-end
    for_a_push = all_clear.look_again_at()
    coming = filter(None, (step.watch.wake_at, promised, for_a_push))
    watch = step.watch.changed(wake_at=min(coming, default=None), look_again_at=promised or for_a_push)
    return step._replace(watch=watch, all_clears=all_clear.messages)


def _pursue(watch: Watch, around: Surroundings) -> Review:
    user = around.preferences.user
    if (reminder := user.find_or_raise(watch.label)) is None:
        return Review(watch.changed(wake_at=None, rules=None))  # If the label is made again, it is woken.
    rules, queue = (
        rules_of(reminder, user.zone_of(reminder)),
        queue_for_watches(reminder, around.preferences.catalog),
    )
    watch = _alerting_again_after_an_undo(watch, reminder) if rules != watch.rules else watch
    watch = watch.changed(rules=rules, queue=queue)
    if watch.needs_its_messages:
        counted_from, watch = watch.counts_from, FirstPush(watch, reminder, around).settle()
        if watch.counts_from is None:
            return Review(watch)
        if watch.counts_from != counted_from:
            return Review(watch.changed(wake_at=around.now))
    if around.operator_pauses.may_have_forgotten(watch.scheduled_at):
        return Review(watch.changed(wake_at=None))  # It may be answered, and a follow-up could double a dose.
    return _next_step(watch, reminder, around)


def _next_step(watch: Watch, reminder: Reminder, around: Surroundings) -> Review:
    now = around.now
    steps = Steps(watch, reminder, around.preferences, now)
    watch = watch.changed(follow_ups_end=steps.follow_ups_end if reminder.follow_up else None)
    # guard: undo-revives-the-escalation
    if undone_at := steps.reviving_undo():
        return Review(watch.changed(undone_at=undone_at, spared_at=None, wake_at=now))
    # guard: watch-reads-the-answer
    is_pursued = watch.why_not_to_pursue(reminder, around.preferences, now) is None
    if (due := steps.escalation()) and due <= now:
        if not is_pursued:
            return Review(watch.changed(spared_at=now, wake_at=now))
        due, first = max(due, around.this_minute), watch.escalation
        escalation = first.again(due, is_second=True) if first else Escalation(due_at=due)
        return Review(
            watch.changed(escalation=escalation, wake_at=now), event=unanswered_event(watch, around)
        )

    follow_ups, for_caregivers, try_again = [], [], None
    if watch.escalation and not watch.escalation.caregivers_told:
        for_caregivers = alerts(watch, watch.escalation.due_at, around)
        if may_have_missed_a_device(watch.escalation.due_at, around):
            try_again = now + TRY_AGAIN_AFTER
        watch = _with_alerts(watch, watch.escalation, for_caregivers, now, is_told=not try_again)
    if (instant := steps.latest_follow_up()) and instant != watch.followed_up_at:
        follow_ups = _follow_ups(watch, instant, reminder, around) if is_pursued else []
        watch = watch.changed(followed_up_at=instant)
    # An answered occurrence is looked at again too, as the answer may be undone.
    coming = filter(None, (due, steps.next_follow_up(), try_again))
    return Review(watch.changed(wake_at=min(coming, default=None)), follow_ups, for_caregivers)


def _with_alerts(
    watch: Watch, escalation: Escalation, planned: Sequence[Message], now: datetime, *, is_told: bool
) -> Watch:
    """A request that read the watch before it was escalated may still store an answer, and won't wake it."""
    ids = tuple(sorted({*(escalation.alert_ids or ()), *(each.id for each in planned)}))
    watch = watch.changed(
        escalation=escalation.model_copy(update={"caregivers_told": is_told, "alert_ids": ids or None})
    )
    # guard: look-for-a-late-answer
    return watch.changed(look_again_at=now + TIME_TO_ANSWER) if ids else watch


def _alerting_again_after_an_undo(watch: Watch, reminder: Reminder) -> Watch:
    """The answer may have stopped a push that was waiting. One that was sent has the same id, and isn't repeated."""
    escalation, undone_at = watch.escalation, reminder.state.undone_at(watch.occurrence.dated_slot)
    # guard: undo-revives-the-alert
    if escalation and undone_at and escalation.due_at <= undone_at < escalation.due_at + ALERT_LATE_LIMIT:
        return watch.changed(escalation=escalation.model_copy(update={"caregivers_told": False}))
    return watch


def _follow_ups(watch: Watch, due: datetime, reminder: Reminder, around: Surroundings) -> list[Message]:
    prototype = Message(
        id="",
        device_id="",
        watch_id=watch.id,
        user_id=watch.user_id,
        label=watch.label,
        local_date=watch.local_date,
        slot=watch.slot,
        offset=watch.offset,
        kind=Kind.FOLLOW_UP,
        category=reminder.category,
        queue=around.preferences.catalog.category(reminder.category).queue,
        timezone=f"GMT{watch.offset}" if watch.offset else around.preferences.user.clock_zone(reminder),
        scheduled_at=due,
        late_after=due + reminder.late_limit,
        wake_at=around.now,
    )
    return [
        prototype.on_device(device_id).model_copy(
            update={"collapse_id": message_id(watch.user_id, device_id, watch.occurrence, watch.snooze_count)}
        )
        for device_id in around.devices.ids_of(watch.user_id)
    ]

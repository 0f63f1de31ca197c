"""Escalates an occurrence, and plans the pushes to its user's caregivers."""

from datetime import datetime, timedelta

from daybell.domain.catalog import SAFETY_CATEGORY
from daybell.domain.follow_ups.surroundings import Surroundings
from daybell.domain.follow_ups.watch import Watch
from daybell.domain.messages.events import Event, EventType
from daybell.domain.messages.kinds import Kind
from daybell.domain.messages.message import CAREGIVER_LABEL, Message, message_id
from daybell.domain.occurrences.ids import OccurrenceId

ALERT_LATE_LIMIT = timedelta(hours=12)


def unanswered_event(watch: Watch, around: Surroundings) -> Event:
    caregivers = around.preferences.user.caregivers or ()
    return Event(
        type=EventType.UNANSWERED,
        at=around.now,
        user_id=watch.user_id,
        label=watch.label,
        local_date=watch.local_date,
        slot=watch.slot,
        caregivers=sum(bool(around.devices.of(each.caregiver_id)) for each in caregivers),
    )


def alert_id(user_id: str, due: datetime, caregiver_id: str, device_id: str) -> str:
    """It follows from the user and the minute, so all that is escalated in it is one push on each device."""
    return message_id(caregiver_id, device_id, _round(user_id, due))


def all_clear_id(user_id: str, due: datetime, caregiver_id: str, device_id: str) -> str:
    """Takes what `alert_id` takes for the alert that it replaces."""
    return message_id(caregiver_id, device_id, _round(user_id, due), 1)


def _round(user_id: str, due: datetime) -> OccurrenceId:
    return OccurrenceId(f"{CAREGIVER_LABEL} of {user_id}", due.date(), f"{due:%H:%M}")


def alerts(watch: Watch, due: datetime, around: Surroundings) -> list[Message]:
    """Their date and slot are what the user's clock showed. Nothing else in them comes from the occurrence.

    A device that has had the all-clear gets none, as no other all-clear could follow it.
    """
    user = around.preferences.user
    day, slot = watch.on_the_users_clock(user)

    def is_cleared(caregiver_id: str, device_id: str) -> bool:
        all_clear = around.to_caregivers.get(all_clear_id(user.id, due, caregiver_id, device_id))
        return bool(all_clear and all_clear.has_rung)

    return [
        Message(
            id=alert_id(user.id, due, caregiver.caregiver_id, device_id),
            user_id=caregiver.caregiver_id,
            device_id=device_id,
            label=CAREGIVER_LABEL,
            local_date=day,
            slot=slot,
            kind=Kind.ESCALATION,
            watch_id=watch.id,
            category=SAFETY_CATEGORY,
            queue=around.preferences.catalog.category_for_caregivers().queue,
            timezone="UTC",
            scheduled_at=due,
            late_after=due + ALERT_LATE_LIMIT,
            wake_at=around.now,
            reconsidered_at=around.now,
        )
        for caregiver in user.caregivers or ()
        for device_id in around.devices.ids_of(caregiver.caregiver_id)
        if not is_cleared(caregiver.caregiver_id, device_id)
    ]


def may_have_missed_a_device(due: datetime, around: Surroundings) -> bool:
    """Whether a caregiver's device was set aside, and could still be told once it is back."""
    caregivers = around.preferences.user.caregivers or ()
    is_in_time = around.now < due + ALERT_LATE_LIMIT
    return is_in_time and not all(around.devices.has_all_of(each.caregiver_id) for each in caregivers)

"""The ways in which a message changes state. These only describe a change; `stages.commit` stores it."""

from datetime import datetime, timedelta
from typing import Any, NamedTuple, Self

from daybell.domain.messages.events import Event, EventType
from daybell.domain.messages.kinds import RULES
from daybell.domain.messages.message import ON_TIME_WITHIN, Message, Status
from daybell.domain.occurrences.reasons import PushError, Reason
from daybell.domain.providers import ON_THE_DEVICE
from daybell.domain.users.content import MAX_LATE_LIMIT_MINUTES

# guard: two-resends-at-most
RESEND_DELAYS = (timedelta(seconds=10), timedelta(seconds=60))
"""The least wait before each resend of an unconfirmed push. A resend also waits until a probe is answered."""

_UNREADABLE_DELAYS = (timedelta(minutes=1), timedelta(minutes=5))
"""The shortest and the longest wait before a message is tried again whose reminder couldn't be read."""

_ENDED: dict[str, Any] = {"wake_at": None, "retry_at": None, "claim": None}
UNGROUPED: dict[str, Any] = dict.fromkeys(("group", "labels", "rider_ids", "lead_id"))
_REFRESHED_FIELDS = (
    "category",
    "timezone",
    "scheduled_at",
    "late_after",
    "put_off_until",
    "held_by_pause",
    "can_back_off",
)


class Transition(NamedTuple):
    before: Message
    """The message as it was read. The update applies only if the stored message is still in that state."""
    fields: dict[str, Any]
    """The fields to set. None removes a field."""
    is_retry: bool = False
    event: Event | None = None
    """To store in the same write."""

    @property
    def after(self) -> Message:
        return self.before.model_copy(update=self.fields)

    @property
    def new_status(self) -> Status:
        status: Status = self.fields.get("status", self.before.status)
        return status

    def also(self, **fields: Any) -> "Transition":
        return Transition(self.before, self.fields | fields, self.is_retry, self.event)

    def with_its_event(self, now: datetime) -> Self:
        """Adds the event that a failed or late message calls for. A silent push is no reminder, and calls for none."""
        if RULES[self.before.kind].is_silent:
            return self
        reason = self.fields.get("reason")
        if self.fields.get("status") is Status.FAILED:
            return self._replace(event=Event.about(self.before, EventType.FAILED, now, reason=reason))
        if reason is Reason.TOO_LATE:
            return self._replace(event=Event.about(self.before, EventType.TOO_LATE, now, reason=reason))
        return self

    def rebased_on(self, stored: Message) -> Self:
        """Adapts a transition of a message that `decide` has refreshed, so that it applies to the stored one.

        The result is guarded by the stored state, and also saves the refreshed fields.
        """
        if stored is self.before:
            return self
        names = (*_REFRESHED_FIELDS, "local_date", "slot") if stored.is_of_a_broadcast else _REFRESHED_FIELDS
        refreshed = {name: getattr(self.before, name) for name in names}
        return self._replace(before=stored, fields=refreshed | self.fields)


def missed(message: Message, reason: Reason) -> Transition:
    """Ends a message without sending it. One that was to be sent again fails, with the cause of that."""
    if message.unconfirmed:
        return failed(message, Reason.UNCONFIRMED)
    if message.awaits_a_resend:
        return failed(message, PushError.MESSAGE_RATE_EXCEEDED)
    return Transition(message, _ENDED | {"status": Status.MISSED, "reason": reason})


def failed(message: Message, reason: str) -> Transition:
    return Transition(message, _ENDED | {"status": Status.FAILED, "reason": reason})


def requeued(message: Message, now: datetime) -> Transition:
    """Leaves a message pending. Committing this gives it a new frame.

    One that is already due counts as retried, which lets `status` find it although its `wake_at` keeps moving.
    """
    if message.due_at < now:
        return Transition(message, {"wake_at": now, "retry_at": message.due_at})
    return Transition(message, {"wake_at": message.due_at})


def held_by_pause(message: Message) -> Transition:
    """Leaves a message pending until just after its late limit. A resume wakes it sooner."""
    wake_at = (message.late_after or message.scheduled_at) + timedelta(seconds=1)
    return Transition(message, {"held_by_pause": True, "wake_at": wake_at})


def snoozed_anew(pending: Message, wanted: Message) -> Transition:
    """Gives a pending snooze the instant and the minutes of a later request."""
    fields = wanted.model_dump(
        by_alias=False, include={"scheduled_at", "wake_at", "snooze_of", "snooze_minutes"}
    )
    return Transition(pending, fields | {"late_after": None, "retry_at": None})


def claimed(message: Message, claim: str, until: datetime) -> Transition:
    fields = {"status": Status.SENDING, "claim": claim, "wake_at": until, "attempts": message.attempts + 1}
    return Transition(message, fields)


def riding(message: Message, lead_id: str, sent_at: datetime) -> Transition:
    """Claims a member for its group's push. It counts as sent, so that a success needs no further write."""
    as_sent = accepted(message, None, sent_at, None).also(attempts=message.attempts + 1)
    fields = as_sent.fields | UNGROUPED | {"lead_id": lead_id}
    return Transition(message, {name: new for name, new in fields.items() if new or getattr(message, name)})


def like_its_lead(rider: Message, of_the_lead: Transition) -> Transition:
    """Gives a rider the failure or the release of its lead. Only the lead has a receipt to check."""
    lead = of_the_lead.after
    names = {"status", "reason", "wake_at", "retry_at", "last_error", "sent_at", "ticket", "receipt"}
    unconfirmed = rider.unconfirmed + lead.unconfirmed - of_the_lead.before.unconfirmed
    is_unsent = lead.is_open and not unconfirmed
    fields = lead.model_dump(by_alias=False, include=names) | {"unconfirmed": unconfirmed}
    return Transition(rider, fields | (UNGROUPED if is_unsent else {}))


def accepted(
    message: Message, ticket: str | None, sent_at: datetime, check_at: datetime | None
) -> Transition:
    """Without `check_at` there is no receipt to fetch."""
    fields: dict[str, Any] = {
        "status": Status.SUCCESS,
        "ticket": ticket,
        "sent_at": sent_at,
        "check_at": check_at,
    }
    if (lateness := sent_at - message.scheduled_at) > ON_TIME_WITHIN and not message.is_of_a_broadcast:
        fields["late_seconds"] = lateness.total_seconds()
    return Transition(message, _ENDED | fields | ({"receipt": None} if message.receipt else {}))


def rang_on_the_device(message: Message) -> Transition:
    """It rang at its time, however late a consumer finds that out."""
    return accepted(message, None, message.scheduled_at, None).also(provider=ON_THE_DEVICE)


def after_error_receipt(message: Message, error: PushError, now: datetime, *, is_urgent: bool) -> Transition:
    """An urgent push that Apple or Google turned away for their rate limit is decided again, as one that never rang."""
    if is_urgent and error is PushError.MESSAGE_RATE_EXCEEDED:
        return retried(message, now, error).also(receipt="error", check_at=None, ticket=None)
    return failed(message, error).also(receipt="error", check_at=None)


def released(message: Message, retry_at: datetime) -> Transition:
    """Returns a message to `pending`, to be decided again at `retry_at`. Use it only if nothing was sent."""
    transition = _pending_again(message, retry_at)
    return transition.also(**UNGROUPED) if message.group and not message.unconfirmed else transition


def _pending_again(message: Message, retry_at: datetime) -> Transition:
    return Transition(
        message, {"status": Status.PENDING, "claim": None, "retry_at": retry_at, "wake_at": retry_at}
    )


def retried(message: Message, retry_at: datetime, error: str) -> Transition:
    """Releases a message after an attempt that the provider certainly didn't accept."""
    return released(message, retry_at).also(last_error=error)._replace(is_retry=True)


def undecidable(message: Message, now: datetime) -> Transition:
    """Puts off a message whose user, reminder or device can't be read, in the hope of a repair.

    Its late limit may be in the part that can't be read, so it fails only after the longest one.
    """
    age = now - message.scheduled_at
    if age > timedelta(minutes=MAX_LATE_LIMIT_MINUTES):
        return failed(message, Reason.CORRUPT)
    shortest, longest = _UNREADABLE_DELAYS
    return released(message, now + min(max(shortest, age / 10), longest)).also(last_error=Reason.CORRUPT)


def unconfirmed(message: Message, now: datetime, *, resend: bool) -> Transition:
    """Records an attempt that the provider may or may not have accepted. The message fails unless it may be resent."""
    if resend and message.unconfirmed < len(RESEND_DELAYS):
        transition = _pending_again(message, now + RESEND_DELAYS[message.unconfirmed])
        transition = transition.also(last_error=Reason.UNCONFIRMED)
    else:
        transition = failed(message, Reason.UNCONFIRMED)
    return transition.also(unconfirmed=message.unconfirmed + 1)

"""The decision to send, made from what is true now and not from what was planned."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from daybell.domain.catalog import FALLBACK_CATEGORY, TEST_TEMPLATE
from daybell.domain.messages.message import Message, Reason
from daybell.domain.sending.notification import Push, compose
from daybell.domain.sending.preferences import Preferences
from daybell.domain.sending.switches import Switches
from daybell.domain.templates import Text
from daybell.domain.time.schedule import Ringing, Schedule, ringing
from daybell.domain.users.device import Device
from daybell.domain.users.reminder import Reminder
from daybell.domain.users.send_state import SendState


class Wait(NamedTuple):
    """Not due yet. `message` shows where it now falls."""

    message: Message


class Skip(NamedTuple):
    message: Message
    reason: Reason


class Send(NamedTuple):
    push: Push
    ledger: SendState
    """The user's ledger with this push in it. If that is a change, it must be stored first."""


def decide(
    message: Message, intent: Preferences, device: Device | None, switches: Switches, now: datetime
) -> Wait | Skip | Send:
    reminder = _test_reminder(message) if message.test else intent.user.find(message.label)
    message = _relocated(message, reminder, intent) if reminder else message
    if now < message.due_at:
        return Wait(message)  # even if it is unwanted now: the user may change their mind until then
    if reminder is None:
        return Skip(message, Reason.CANCELLED)
    if device is None or not device.active:
        return Skip(message, Reason.NO_DEVICE)
    case = _Case(message, reminder, intent, device, now)
    paused = switches.silences(reminder.category, message.scheduled_at)
    reason = Reason.PAUSED if paused else case.reason_to_skip()
    return Skip(message, reason) if reason else case.send()


def _relocated(message: Message, reminder: Reminder, intent: Preferences) -> Message:
    """The message under the current zone, zone rules and category. A snooze keeps its instant."""
    fields: dict[str, object] = {"category": reminder.category}
    if message.is_scheduled:
        zone = intent.user.zone_of(reminder)
        fields |= {"timezone": zone, "scheduled_at": ringing(message.local_date, message.slot, zone).instant}
    same = all(getattr(message, name) == value for name, value in fields.items())
    return message if same else message.model_copy(update=fields)


def _test_reminder(message: Message) -> Reminder:
    return Reminder(
        label=message.label,
        category=FALLBACK_CATEGORY,
        schedule=Schedule(at=f"{message.local_date}T{message.slot}"),
        template=TEST_TEMPLATE,
        timezone=message.timezone,
        ignore_quiet_hours=True,
        since=message.scheduled_at,
    )


@dataclass(frozen=True, slots=True)
class _Case:
    message: Message
    reminder: Reminder
    intent: Preferences
    device: Device
    now: datetime

    def reason_to_skip(self) -> Reason | None:
        return self._unscheduled() or self._unwanted() or self._untimely() or self._over_cap()

    def send(self) -> Send:
        message, ledger = self.message, self.intent.user.ledger
        if self._cap() is not None:
            ledger = ledger.counting(message.occurrence, message.local_date)
        ledger, text = self._text(ledger)
        expires_at = self.intent.expiry(self.reminder, message.scheduled_at, self.now)
        category = self.intent.catalog.category(self.reminder.category)
        content = compose(message, self.reminder, category, self.device.token, text)
        return Send(Push(message, category, self.device, text.wording, expires_at, content), ledger)

    def _ringing(self) -> Ringing:
        return Ringing(self.message.scheduled_at, self.message.local_date, self.message.slot)

    def _unscheduled(self) -> Reason | None:
        message, schedule, history = self.message, self.reminder.schedule, self.intent.history
        if not message.is_scheduled:
            return None
        if message.slot not in schedule.slots_on(message.local_date):
            return Reason.CANCELLED
        if schedule.is_merged(self._ringing(), message.timezone):
            return Reason.MERGED
        if history.rang_at_another_time(self.reminder, message.local_date, message.slot):
            return Reason.ALREADY_RUNG
        if history.rang_before(message.occurrence, self.device.active_since):
            return Reason.ALREADY_RUNG  # a reinstall and then a trip west: the same phone under a new id
        return None

    def _unwanted(self) -> Reason | None:
        return None if self.message.test else self.intent.objection(self.reminder, self._ringing())

    def _untimely(self) -> Reason | None:
        if self.now > self.message.scheduled_at + self.reminder.late_limit:
            return Reason.TOO_LATE
        return Reason.QUIET_HOURS if self.intent.is_quiet(self.reminder, self.now) else None

    def _cap(self) -> int | None:
        """A snooze or a test was asked for by the user, so it is neither capped nor counted."""
        return self.intent.cap(self.reminder) if self.message.is_scheduled else None

    def _over_cap(self) -> Reason | None:
        if (cap := self._cap()) is None:
            return None
        counted = self.intent.counted_on(self.message.local_date)
        return Reason.DAILY_CAP if self.message.occurrence not in counted and len(counted) >= cap else None

    def _text(self, ledger: SendState) -> tuple[SendState, Text]:
        user, catalog, template = self.intent.user, self.intent.catalog, self.reminder.template
        if user.discreet or (template and template not in catalog.templates):
            template = catalog.category(self.reminder.category).discreet
        if template is None:
            return ledger, Text(self.reminder.title, self.reminder.body)
        name, translation = catalog.translation(template, user.locale)
        turn = 0
        if len(translation.wordings) > 1:
            ledger, turn = ledger.taking_turn(self.message.occurrence, template)
        return ledger, translation.render(name, turn, user.variables)

"""Finds what a message says, from the records behind it as they are now."""

import json
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple, assert_never

from daybell.domain.catalog import (
    ALL_CLEAR_TEMPLATE,
    CAREGIVER_TEMPLATE,
    FALLBACK_CATEGORY,
    SAFETY_CATEGORY,
    TEST_TEMPLATE,
    Catalog,
)
from daybell.domain.follow_ups.alerts import ALERT_LATE_LIMIT
from daybell.domain.follow_ups.all_clear import calls_for_an_all_clear
from daybell.domain.follow_ups.watch import Watch, watch_id
from daybell.domain.messages.kinds import RULES, Kind
from daybell.domain.messages.message import Message
from daybell.domain.messages.notification_request import NotificationRequest
from daybell.domain.rules.preferences import Preferences
from daybell.domain.users.caregiver import Right
from daybell.domain.users.content import MAX_LATE_LIMIT_MINUTES, Content
from daybell.domain.users.reminder import Reminder
from daybell.domain.users.user import User


class Origin(NamedTuple):
    """The records behind a message, other than its own user. Each is None if the kind has none, or it is gone."""

    watch: Watch | None = None
    watched_user: User | None = None
    """The watch's user. For an escalation, that is the one whom the message's user cares for."""
    request: NotificationRequest | None = None
    joined: Sequence[Watch] = ()
    """For an escalation or an all-clear: the watches of all the occurrences that the alert is about."""
    rings: Sequence[Message] = ()
    """For an alarm's follow-up: the occurrence's first pushes and snoozes on every device, and their leads."""

    def alarm_before(self, follow_up: Message) -> Message | None:
        return next((each for each in self.rings if each.id == follow_up.collapse_id), None)

    def at_first_unanswered(self, catalog: Catalog, now: datetime) -> "Origin":
        """Chooses the earliest of the joined watches that still calls for an alert, if any does."""
        for watch in sorted(self.joined, key=lambda each: each.scheduled_at):
            if self.watched_user and (reminder := self.watched_user.find(watch.label)):
                preferences = Preferences(self.watched_user, catalog)
                if watch.why_not_to_pursue(reminder, preferences, now) is None:
                    return self._replace(watch=watch)
        return self

    def patient_id_for(self, message: Message, catalog: Catalog) -> str | None:
        """Returns the watched user's id, if the message is to a caregiver who may view some of what it is about."""
        user = self.watched_user
        if not (
            user and RULES[message.kind].is_for_a_caregiver and (link := user.caregiver(message.user_id))
        ):
            return None
        about = (user.find(each.label) or each.answer_of(user) for each in self.joined)
        may_view = any(
            each and each.category and link.may(Right.VIEW, each.category, catalog) for each in about
        )
        return user.id if may_view else None

    @property
    def watched_reminder(self) -> Reminder | None:
        return self.watched_user.find_or_raise(self.watch.label) if self.watch and self.watched_user else None


NO_ORIGIN = Origin()


def own_watch_id(message: Message) -> str | None:
    """Returns the id of the watch that deciding the message reads. A first push or a snooze does only for a resend."""
    if message.awaits_a_resend and message.kind in (Kind.REMINDER, Kind.SNOOZE):
        return watch_id(message.user_id, message.occurrence)
    return message.watch_id


def content_of(message: Message, user: User, origin: Origin) -> Content | None:
    """Returns the reminder for a push of an occurrence, and None if the message is cancelled."""
    match message.kind:
        case Kind.REMINDER:
            reminder = user.find_or_raise(message.label)
            # The same slot in another offset is another dose, which has a message of its own.
            return reminder if reminder and (message.offset or "") == reminder.schedule.offset else None
        case Kind.SNOOZE | Kind.FOLLOW_UP:
            return user.find_or_raise(message.label)
        case Kind.ESCALATION:
            return _to_a_caregiver(user, origin, CAREGIVER_TEMPLATE) if origin.watched_reminder else None
        case Kind.ALL_CLEAR:
            return _all_clear(user, origin)
        case Kind.NOTIFICATION:
            request = origin.request
            return (
                request.content
                if request and request.nonce == message.nonce and not request.cancelled_at
                else None
            )
        case Kind.TEST:
            return Content(category=FALLBACK_CATEGORY, template=TEST_TEMPLATE)
        case Kind.ALARMS_CHANGED | Kind.ALARMS_STALE | Kind.ALARMS_ENDED:
            return Content(category=message.category, late_limit_minutes=MAX_LATE_LIMIT_MINUTES)
    assert_never(message.kind)


def _all_clear(caregiver: User, origin: Origin) -> Content | None:
    """It names the time of the alert's earliest occurrence."""
    if not (user := origin.watched_user):
        return None
    # guard: all-clear-reads-the-answers
    if not calls_for_an_all_clear([each.answer_of(user) for each in origin.joined], user, caregiver.id):
        return None
    earliest = min(origin.joined, key=lambda each: each.scheduled_at)
    return _to_a_caregiver(caregiver, origin._replace(watch=earliest), ALL_CLEAR_TEMPLATE)


def _to_a_caregiver(caregiver: User, origin: Origin, template: str) -> Content | None:
    """Of the occurrence it tells only the time."""
    watch, user = origin.watch, origin.watched_user
    if not (watch and user and (link := user.caregiver(caregiver.id))):
        return None
    if not (link.outlives(caregiver.erased_at) and user.owns(watch.scheduled_at)):
        return None
    return Content(
        category=SAFETY_CATEGORY,
        template=template,
        vars=json.dumps({"name": link.name, "time": watch.on_the_users_clock(user)[1]}),
        late_limit_minutes=ALERT_LATE_LIMIT // timedelta(minutes=1),
    )

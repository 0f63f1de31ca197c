"""Collects everything that the page shows about one user: the API's views, plus explanations and local times.

Each field whose name ends in `Local` is a wall time in the zone that the user is in now. They are computed here
because the browser's time zone rules may be older than Daybell's.
"""

from datetime import date, datetime
from typing import Any

from daybell.accounts.occurrences import Occurrences, position_of
from daybell.accounts.outlook import read_upcoming
from daybell.accounts.users import read_user
from daybell.api.routes.user import view_of
from daybell.domain.history.listing import Occurrence, State
from daybell.domain.messages.kinds import Kind
from daybell.domain.messages.message import Message
from daybell.domain.record import Record
from daybell.domain.rules.upcoming import Upcoming
from daybell.domain.time.schedule import DAY
from daybell.domain.time.zones import MAX_DATES_APART, to_wall
from daybell.domain.users.caregiver import MAX_CAREGIVERS
from daybell.domain.users.reminder import Reminder
from daybell.domain.users.user import User
from daybell.local.aws.bus import LocalBus
from daybell.local.dev.phone_view import Json, local_time, phone_view
from daybell.local.dev.phones import Phones
from daybell.local.dev.preview import NextSteps, Preview, preview_messages, preview_steps
from daybell.local.dev.pushes import SentPush
from daybell.local.dev.titles import Titles
from daybell.operations.explain.answers import explain_silence
from daybell.operations.explain.reasons import explain_reason
from daybell.stages.invocation import Invocation
from daybell.views import CaregiverView, MessageView, OccurrenceView, occurrence_view, reminder_view

_MESSAGES_SHOWN = _EVENTS_SHOWN = 50
_PUSHES_READ = 2 * _MESSAGES_SHOWN
"""A message may have been sent again."""


def snapshot(invocation: Invocation, phones: Phones, bus: LocalBus, titles: Titles, user_id: str) -> Json:
    user = read_user(invocation, user_id)
    view, reader = view_of(invocation, user), _Reader(invocation, phones, user)
    links = {link.caregiver_id: link for link in user.caregivers or ()}
    caregivers = invocation.db.users.get_many(links)
    return _extended(
        view,
        **reader.phone(),
        now=invocation.clock.now(),
        notSendingBecause=[explain_reason(reason) for reason in view.not_sending],
        categoryNames=category_names(invocation),
        reminders=reader.reminders(),
        removedDefaults=[
            each.label for each in user.overrides or () if each.removed and user.default_for(each.label)
        ],
        titles=titles.of_user(user),
        today=reader.today(),
        events=reader.events(bus),
        caregivers=[
            _extended(CaregiverView.of(links[each.id]), **_Reader(invocation, phones, each).phone())
            for each in caregivers.records
        ],
        hasRoomForCaregiver=len(caregivers.records) + len(caregivers.unreadable_ids) < MAX_CAREGIVERS,
        unreadable=[
            *(f"the reminder “{label}”" for label in user.unreadable_labels),
            *(f"the caregiver “{user_id}”" for user_id in caregivers.unreadable_ids),
        ],
    )


def category_names(invocation: Invocation) -> dict[str, str]:
    return {id_: category.name for id_, category in invocation.catalog.categories.items()}


class _Reader:
    """Reads the parts of one user's snapshot."""

    def __init__(self, invocation: Invocation, phones: Phones, user: User) -> None:
        self._invocation, self._phones, self._user = invocation, phones, user
        self._now = invocation.clock.now()
        self._zone = user.timezone or "UTC"
        self._previews = preview_messages(invocation, invocation.db.messages.newest(user.id, _MESSAGES_SHOWN))

    def phone(self) -> Json:
        """Returns what it takes to draw the user's phone. This is all that is shown of a caregiver."""
        db, user = self._invocation.db, self._user
        previews = sorted(self._previews, key=lambda each: each.message.scheduled_at, reverse=True)
        sent = self._phones.pushes.kept.of_user(user.id, latest=_PUSHES_READ)
        pushes = {each.message_id: each for each in sent if each.delivered and not each.silent}
        return {
            "userId": user.id,
            "timezone": user.timezone,
            "nowLocal": user.timezone and self._local(self._now),
            "divertedTo": self._phones.diverted_to(None),
            "devices": [
                phone_view(self._invocation, self._phones, user, each) for each in db.devices.of_user(user.id)
            ],
            "messages": [
                self._message(each, pushes.get(each.message.id))
                for each in previews
                if not each.message.lead_id
            ],
        }

    def reminders(self) -> list[Json]:
        upcoming = read_upcoming(self._invocation, self._user)
        return [self._reminder(reminder, upcoming) for reminder in self._user.reminders]

    def today(self) -> list[Json]:
        """Lists what is due today by the user's clock, and any earlier dose that still has a step to come.

        An interval or a reminder that is pinned to a zone has dates of its own, which may differ from the user's.
        """
        today = to_wall(self._now, self._zone).date()
        first, last = today - MAX_DATES_APART * DAY, today + MAX_DATES_APART * DAY
        all_steps, rows = preview_steps(self._invocation, self._user, first, last, self._previews), []
        for each in self._occurrences(first, last):
            steps = all_steps.get(each.id, NextSteps())
            if (
                to_wall(each.outcome.scheduled_at, self._zone).date() == today
                or steps.follow_up_at
                or steps.escalates_at
            ):
                rows.append(self._occurrence(each, steps))
        return rows

    def events(self, bus: LocalBus) -> list[Json]:
        own = [event for event in reversed(bus.events_since(0)) if event.user_id == self._user.id]
        return [event.detail() | {"atLocal": self._local(event.at)} for event in own[:_EVENTS_SHOWN]]

    def _occurrences(self, first: date, last: date) -> list[Occurrence]:
        found = Occurrences(self._invocation, self._user, None).between(first, last)
        return sorted(found, key=position_of)

    def _reminder(self, reminder: Reminder, upcoming: Upcoming) -> Json:
        view = reminder_view(reminder, upcoming.next(reminder), self._user)
        zone = self._user.zone_of(reminder)
        scheduled = next(reminder.planned_slots(zone, self._now), None)
        is_over = scheduled is None and not reminder.schedule.as_needed
        return _extended(
            view,
            nextLocal=[self._local(instant) for instant in view.next],
            isOver=is_over,
            wasSetTooLate=is_over and not any(reminder.planned_slots(zone, reminder.state.since)),
            hasDefault=self._user.default_for(reminder.label) is not None,
            silencedBy=scheduled and upcoming.why_silent(reminder, scheduled),
        )

    def _occurrence(self, occurrence: Occurrence, steps: NextSteps) -> Json:
        view = occurrence_view(occurrence, self._user, self._now)
        return _extended(
            view,
            scheduledLocal=self._local(view.scheduled_at),
            answeredLocal=self._local(view.answered_at),
            because=_why_silent(view),
            followUpLocal=self._local(steps.follow_up_at),
            escalatesLocal=self._local(steps.escalates_at),
            escalatedLocal=self._local(steps.escalated_at),
        )

    def _message(self, preview: Preview, push: SentPush | None) -> Json:
        message, will_be_skipped = preview
        reason = message.reason or will_be_skipped or (message.last_error if message.is_open else None)
        return _extended(
            MessageView.of(message),
            scheduledLocal=self._local(message.scheduled_at),
            willBeSkipped=will_be_skipped,
            because=_explained(reason),
            title=self._notification_title(message) if message.kind is Kind.NOTIFICATION else None,
            push=push and push.content,
        )

    def _notification_title(self, message: Message) -> str:
        """Falls back on its id, and not on the title of a reminder that has the same label."""
        db, id_ = self._invocation.db, message.label
        found = (
            self._user.shared.broadcasts_by_id.get(id_) or db.past_broadcasts.get(id_)
            if message.is_of_a_broadcast
            else db.notifications.get(self._user.id, id_)
        )
        return (found and found.content.title) or id_

    def _local(self, instant: datetime | None) -> datetime | None:
        return local_time(instant, self._user)


def _why_silent(view: OccurrenceView) -> str:
    """Beside Done or Skipped, the bare reason would read as the reason for the answer."""
    why = explain_silence(view)
    return (
        f"It didn't ring. {why}"
        if why and view.state in (State.DONE, State.SKIPPED) and not view.rang
        else why
    )


def _explained(reason: str | None) -> str | None:
    return reason and explain_reason(reason)


def _extended(view: Record, **more: Any) -> Json:
    return view.model_dump(mode="json") | more

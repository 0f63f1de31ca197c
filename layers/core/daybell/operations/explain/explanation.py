"""Builds a user's explanation from the API's answers: what blocks sending, what rings next and what happened.

It holds labels but never a reminder's text or a token, so that it can be pasted into a support ticket.
"""

from datetime import datetime
from typing import NamedTuple
from urllib.parse import quote

from daybell.domain.messages.message import Status
from daybell.domain.occurrences.reasons import Reason
from daybell.domain.providers import is_direct
from daybell.domain.record import Instant, Record
from daybell.domain.time.pause import Pause
from daybell.domain.time.zones import to_wall
from daybell.operations.explain.answers import ExplainedAnswer, explain_answer
from daybell.operations.explain.defaults import lacking_defaults, origin_of, read_defaults
from daybell.operations.explain.occurrences import ExplainedOccurrence, UserTime, explain_occurrences
from daybell.operations.explain.reasons import explain_reason
from daybell.operations.pauses import Pauses
from daybell.operations.phrases import counted
from daybell.operations.remote import Remote, get, parse
from daybell.views import DeviceView, LinkedCaregiverView, MessageView, OccurrenceView, ReminderView, UserView

_MOST_ANSWERS = 1000


class Filters(NamedTuple):
    """`label` narrows everything. `day` chooses the messages and the answers, and `limit` narrows the messages."""

    label: str | None
    day: str | None
    limit: int


class _Devices(Record):
    items: list[DeviceView]


class _Reminders(Record):
    items: list[ReminderView]
    unreadable: tuple[str, ...] = ()


class _Messages(Record):
    items: list[MessageView]
    cursor: str | None


class _Caregivers(Record):
    items: list[LinkedCaregiverView]


class _Occurrences(Record):
    items: list[OccurrenceView]


class NotSendingReason(Record):
    reason: str
    explanation: str


class UpcomingReminder(Record):
    label: str
    category: str
    next: list[Instant]
    note: str | None
    """Why it won't ring, or what has to happen first. None if nothing is in its way."""
    if_unanswered: str | None = None
    origin: str | None = None
    """How it relates to a default, if there is one with its label."""


class Explanation(Record):
    at: Instant
    user: UserView
    not_sending: list[NotSendingReason]
    devices: list[DeviceView]
    reminders: list[UpcomingReminder]
    caregivers: list[str]
    """Their user ids."""
    unreachable_caregivers: list[str]
    """Those of them who have no active device."""
    answers: list[ExplainedAnswer]
    """The occurrences of the chosen date, or else of the user's today."""
    occurrences: list[ExplainedOccurrence]
    has_older: bool
    """Whether more messages match than the limit allowed."""

    @property
    def user_time(self) -> UserTime:
        return UserTime(_zone(self.user), self.at)

    @property
    def has_unopened_delivery(self) -> bool:
        """Whether Apple or Google took a push that was never opened, so that the phone may have hidden it."""
        messages = (each.message for occurrence in self.occurrences for each in occurrence.devices)
        taken = (
            m for m in messages if m.receipt == "ok" or (is_direct(m.provider) and m.status is Status.SUCCESS)
        )
        return any(not message.opened_at for message in taken)


def explain_user(remote: Remote, user_id: str, filters: Filters, now: datetime) -> Explanation:
    path = f"/v1/users/{quote(user_id, safe='')}"
    user, paused = get(remote, UserView, path), _paused_categories(remote)
    messages = _read_messages(remote, path, filters)
    stored, defaults = get(remote, _Reminders, f"{path}/reminders"), read_defaults(remote)
    reminders = [
        UpcomingReminder(
            label=r.label,
            category=r.category,
            next=r.next,
            note=_note(r, user, paused, now),
            if_unanswered=_if_unanswered(r),
            origin=origin_of(r, defaults),
        )
        for r in stored.items
    ]
    reminders += [
        UpcomingReminder(label=label, category="", next=[], note=explain_reason(Reason.CORRUPT))
        for label in stored.unreadable
    ]
    reminders += [
        UpcomingReminder(label=default.label, category=default.category, next=[], note=why)
        for default, why in lacking_defaults(defaults, user, {each.label for each in reminders})
    ]
    day, user_time = filters.day or to_wall(now, _zone(user)).date(), UserTime(_zone(user), now)
    query = {"from": day, "to": day, "label": filters.label, "limit": _MOST_ANSWERS}
    answers = get(remote, _Occurrences, f"{path}/occurrences", **query)
    caregivers = get(remote, _Caregivers, f"{path}/caregivers")
    return Explanation(
        at=now,
        user=user,
        not_sending=[
            NotSendingReason(reason=reason, explanation=explain_reason(reason)) for reason in user.not_sending
        ],
        devices=get(remote, _Devices, f"{path}/devices").items,
        reminders=[reminder for reminder in reminders if filters.label in (None, reminder.label)],
        caregivers=[each.caregiver_id for each in caregivers.items],
        unreachable_caregivers=[each.caregiver_id for each in caregivers.items if not each.reachable],
        answers=[explain_answer(each, user_time) for each in answers.items],
        occurrences=explain_occurrences(messages.items, user_time),
        has_older=bool(messages.cursor),
    )


def _read_messages(remote: Remote, path: str, filters: Filters) -> _Messages:
    """In a long history, a filtered page can end before it is full."""
    items: list[MessageView] = []
    query = {"label": filters.label, "localDate": filters.day}
    while True:
        page = get(remote, _Messages, f"{path}/messages", limit=filters.limit - len(items), **query)
        items, query["cursor"] = items + page.items, page.cursor
        if len(items) == filters.limit or not page.cursor:
            return _Messages(items=items, cursor=page.cursor)


def pause_dates(pause: Pause) -> str:
    return (f"from {pause.from_} " if pause.from_ else "") + f"until {pause.until}"


def _if_unanswered(reminder: ReminderView) -> str | None:
    steps = []
    if follow_up := reminder.follow_up:
        steps.append(
            f"rings again every {follow_up.every_minutes} min, up to {counted(follow_up.times, 'time')}"
        )
    if minutes := reminder.escalate_after_minutes:
        steps.append(f"is escalated after {minutes} min")
    if back_off := reminder.back_off:
        after = counted(back_off.after_days, "day")
        steps.append(
            f"rings at most every {back_off.every_days} days once it has been ignored on {after} in a row"
        )
    return f"If unanswered, it {' and '.join(steps)}." if steps else None


def _paused_categories(remote: Remote) -> list[str]:
    """Returns the paused categories, or none if the request is refused.

    The backend's IAM policy doesn't allow /v1/admin, and the rest of the explanation is still useful.
    """
    status, body = remote.call("GET", "/v1/admin/pauses")
    return parse(Pauses, body).paused if status < 300 else []


def _zone(user: UserView) -> str:
    return user.timezone or "UTC"


def _note(reminder: ReminderView, user: UserView, paused: list[str], now: datetime) -> str | None:
    """Returns the first of these notes that applies."""
    zone = reminder.timezone or _zone(user)
    has_ended = not any(reminder.schedule.due_slots(reminder.schedule.fixed_zone or zone, now))
    pause = reminder.pause if reminder.pause and reminder.pause.until >= to_wall(now, zone).date() else None
    notes = {
        "All reminders are switched off.": not user.enabled,
        "Switched off.": not reminder.enabled,
        "Its category is switched off.": not user.categories.get(reminder.category, True),
        "Its schedule has ended.": has_ended and not reminder.next,
        f"On pause {pause and pause_dates(pause)}.": pause,
        "Never: each of its times is in quiet hours, on pause, over the daily maximum or done.": not reminder.next,
        "Only if its category is resumed by then: sending is paused.": reminder.category in paused,
        "Only if a device is signed in by then.": "no_device" in user.not_sending,
    }
    return next((note for note, applies in notes.items() if applies), None)

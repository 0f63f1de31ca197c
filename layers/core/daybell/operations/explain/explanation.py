"""Builds a user's explanation from the API's answers: what blocks sending, what rings next and what happened.

It holds labels but never a reminder's text or a token, so that it can be pasted into a support ticket.
"""

from datetime import datetime
from typing import NamedTuple
from urllib.parse import quote

from daybell.domain.messages.kinds import RULES
from daybell.domain.messages.message import ALARMS_LABEL, Status
from daybell.domain.occurrences.reasons import Reason
from daybell.domain.providers import is_direct
from daybell.domain.record import Instant, Record
from daybell.domain.time.zones import to_wall
from daybell.operations.explain.alarms import explain_alarms
from daybell.operations.explain.answers import ExplainedAnswer, explain_answer
from daybell.operations.explain.defaults import lacking_defaults, origin_of, read_defaults
from daybell.operations.explain.occurrences import ExplainedOccurrence, UserTime, explain_occurrences
from daybell.operations.explain.reasons import explain_reason
from daybell.operations.explain.reminders import if_unanswered, note_on, regimen_of
from daybell.operations.remote import Remote, get, parse
from daybell.operations.responses.pauses import Pauses
from daybell.views import (
    DeviceView,
    LinkedCaregiverView,
    MessageView,
    OccurrenceView,
    ReminderView,
    UserView,
)

_LARGEST_PAGE = 1000


class Filters(NamedTuple):
    """`label`, which may be a group's name, narrows everything.

    `day` chooses the messages and the answers, and `limit` narrows the messages.
    """

    label: str | None
    day: str | None
    limit: int

    def admit(self, *labels: str | None) -> bool:
        return self.label is None or self.label in labels


class _Devices(Record):
    items: list[DeviceView]


class _Reminders(Record):
    items: list[ReminderView]
    unreadable: tuple[str, ...] = ()


class _Messages(Record):
    items: list[MessageView]
    cursor: str | None


class _History(NamedTuple):
    items: list[MessageView]
    has_older: bool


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
    group: str | None = None
    regimen: str | None = None
    """Whether it is in a group, counted, re-timed or locked."""


class Explanation(Record):
    at: Instant
    user: UserView
    not_sending: list[NotSendingReason]
    devices: list[DeviceView]
    alarms: dict[str, str]
    """In words, by the id of each device that has reported any."""
    reminders: list[UpcomingReminder]
    caregivers: list[str]
    """Their user ids."""
    unreachable_caregivers: list[str]
    """Those of them who have no active device."""
    caregiver_rights: dict[str, str]
    """In words, by the id of each who has any."""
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
        return any(not (message.opened_at or RULES[message.kind].is_silent) for message in taken)


def explain_user(remote: Remote, user_id: str, filters: Filters, now: datetime) -> Explanation:
    path = f"/v1/users/{quote(user_id, safe='')}"
    user, paused = get(remote, UserView, path), _paused_categories(remote)
    messages = _read_messages(remote, path, filters)
    stored, defaults = get(remote, _Reminders, f"{path}/reminders"), read_defaults(remote)
    groups = {each.group for each in stored.items if each.group}
    reminders = [
        UpcomingReminder(
            label=r.label,
            category=r.category,
            next=r.next,
            note=note_on(r, user, paused, now),
            if_unanswered=if_unanswered(r),
            group=r.group,
            regimen=regimen_of(r),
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
        for default, why in lacking_defaults(defaults, user, {each.label for each in reminders}, groups)
    ]
    day, user_time = filters.day or to_wall(now, _zone(user)).date(), UserTime(_zone(user), now)
    label = None if filters.label in groups else filters.label
    query = {"from": day, "to": day, "label": label, "limit": _LARGEST_PAGE}
    answers = get(remote, _Occurrences, f"{path}/occurrences", **query)
    caregivers = get(remote, _Caregivers, f"{path}/caregivers")
    devices = get(remote, _Devices, f"{path}/devices").items
    return Explanation(
        at=now,
        user=user,
        not_sending=[
            NotSendingReason(reason=reason, explanation=explain_reason(reason)) for reason in user.not_sending
        ],
        devices=devices,
        alarms=_alarms_in_words(remote, path, devices, user_time),
        reminders=[reminder for reminder in reminders if filters.admit(reminder.label, reminder.group)],
        caregivers=[each.caregiver_id for each in caregivers.items],
        unreachable_caregivers=[each.caregiver_id for each in caregivers.items if not each.reachable],
        caregiver_rights={each.caregiver_id: _rights_in_words(each) for each in caregivers.items if each.can},
        answers=[
            explain_answer(each, user_time) for each in answers.items if filters.admit(each.label, each.group)
        ],
        occurrences=explain_occurrences(messages.items, user_time),
        has_older=messages.has_older,
    )


def _read_messages(remote: Remote, path: str, filters: Filters) -> _History:
    """In a long history, a filtered page can end before it is full.

    The API's filter by label would give a member's part in a group's push, which has no receipt and no tap.
    """
    items: list[MessageView] = []
    query = {"localDate": filters.day}
    while True:
        size = _LARGEST_PAGE if filters.label else filters.limit - len(items)
        page = get(remote, _Messages, f"{path}/messages", limit=size, **query)
        items += [each for each in page.items if filters.admit(each.label, *each.labels or ())]
        query["cursor"] = page.cursor
        if len(items) >= filters.limit or not page.cursor:
            return _History(items[: filters.limit], has_older=bool(page.cursor or items[filters.limit :]))


def _alarms_in_words(
    remote: Remote, path: str, devices: list[DeviceView], user_time: UserTime
) -> dict[str, str]:
    armed, notices = {each.device_id: each.alarms for each in devices if each.alarms}, {}
    if any(each.stale for each in armed.values()):
        page = get(remote, _Messages, f"{path}/messages", label=ALARMS_LABEL, limit=_LARGEST_PAGE)
        notices = {each.id: each for each in page.items}
    return {device_id: explain_alarms(each, notices, user_time) for device_id, each in armed.items()}


def _paused_categories(remote: Remote) -> list[str]:
    """Returns the paused categories, or none if the request is refused.

    The backend's IAM policy doesn't allow /v1/admin, and the rest of the explanation is still useful.
    """
    status, body = remote.call("GET", "/v1/admin/pauses")
    return parse(Pauses, body).paused if status < 300 else []


def _zone(user: UserView) -> str:
    return user.timezone or "UTC"


def _rights_in_words(link: LinkedCaregiverView) -> str:
    return f"can {' and '.join(link.can)} in {', '.join(link.categories or ['the urgent categories'])}"

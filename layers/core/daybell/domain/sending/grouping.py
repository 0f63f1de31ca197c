"""Joins the pushes of a group's members into one.

Each member has its own message, and is decided by itself. Of those that are to be sent together, one *leads*: its
message is the push's, and is claimed first. The others *ride* on it, and end as it does.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from typing import NamedTuple

from daybell.domain.messages.kinds import RULES, Kind
from daybell.domain.messages.message import Message, MessageSummary, Status, message_id
from daybell.domain.rules.preferences import Preferences
from daybell.domain.rules.will_ring import why_not_to_pursue
from daybell.domain.sending.group_text import group_text
from daybell.domain.sending.notification import Push, surely_fits
from daybell.domain.users.reminder import Reminder
from daybell.domain.users.user import User


class Gathering(NamedTuple):
    """What the messages of one push have in common, besides their instant."""

    user_id: str
    device_id: str
    group: str
    category: str
    kind: Kind
    local_date: date
    slot: str


def gathering_of(message: Message, user: User) -> Gathering | None:
    reminder = user.find(message.label) if RULES[message.kind].is_of_a_reminder else None
    if not (reminder and reminder.group):
        return None
    return Gathering(
        user.id,
        message.device_id,
        reminder.group,
        reminder.category,
        message.kind,
        message.local_date,
        message.slot,
    )


def absent_members(gathering: Gathering, present: Sequence[Message], user: User) -> list[Reminder]:
    """Returns the members that may have a message for this push, other than those present."""
    day, slot, labels = gathering.local_date, gathering.slot, {each.label for each in present}

    def may_have_one(member: Reminder) -> bool:
        if gathering.kind is Kind.REMINDER:
            return member.schedule.has_slot(day, slot)
        name = member.name_of(day, slot)
        return member.still_has(name, present[0].scheduled_at) and not member.state.is_answered(name)

    return [
        each
        for each in user.reminders
        if (each.group, each.category) == (gathering.group, gathering.category)
        and each.label not in labels
        and may_have_one(each)
    ]


def counterpart(message: Message, member: Reminder) -> Message:
    """Returns a message as another member would have it. A snooze's id may differ, as each counts its own."""
    occurrence = member.name_of(message.local_date, message.slot).of(member.label)
    id_ = message_id(message.user_id, message.device_id, occurrence, message.number)
    return message.model_copy(update={"id": id_, "label": member.label, "offset": occurrence.offset or None})


def promised_ids(messages: Iterable[Message]) -> set[str]:
    """Returns the riders of the leads that are being sent. Their consumer has yet to take them, or has died."""
    return {id_ for each in messages if each.status is Status.SENDING for id_ in each.rider_ids or ()}


def joined(
    gathering: Gathering,
    pushes: Sequence[Push],
    rung: Iterable[MessageSummary],
    on_screen: Mapping[str, Message],
) -> list[Push]:
    """Takes the members' pushes, and those of their messages that have rung. Returns the pushes to send.

    `on_screen` has, by message id, the message of the earlier push that a follow-up or a resend would replace.
    A dose that is held until after the others rings under its own label. Done on a push with the group's name would
    answer those others too.
    """
    first = min(each.scheduled_at for each in (*rung, *(push.message for push in pushes)))
    by_instant: defaultdict[datetime, list[Push]] = defaultdict(list)
    for push in sorted(pushes, key=lambda each: each.message.label):
        message = push.message
        is_held = message.scheduled_at > first and gathering.kind is Kind.REMINDER
        if not (is_held or message.stands_apart or on_screen.get(message.id, message).stands_apart):
            by_instant[message.scheduled_at].append(push)
    together = list(filter(None, (_as_many_as_fit(gathering.group, own) for own in by_instant.values())))
    inside = {member.message.id for each in together for member in each.members}
    return together + [each._replace(stands_apart=True) for each in pushes if each.message.id not in inside]


def in_place_of(push: Push, earlier: Message, preferences: Preferences, now: datetime) -> Push:
    """Has a push replace a group's earlier one on the screen, unless that has another drug that is still to take."""

    def is_to_take(member: Reminder) -> bool:
        name = member.name_of(earlier.local_date, earlier.slot)
        return why_not_to_pursue(member, name, earlier.scheduled_at, preferences, now) is None

    left_out = set(earlier.labels or ()) - {each.message.label for each in push.parts}
    hides_a_drug = any(map(is_to_take, filter(None, map(preferences.user.find, left_out))))
    return push._replace(
        notification=push.notification._replace(id=push.message.id if hides_a_drug else earlier.id)
    )


def _as_many_as_fit(group: str, pushes: Sequence[Push]) -> Push | None:
    """A group's text is never cut, as that could leave a drug without its amount."""
    if surely_fits(whole := _as_one(group, pushes)):
        return whole
    chosen = None
    for push in pushes:
        larger = _as_one(group, [*(chosen.members if chosen else ()), push])
        chosen = larger if surely_fits(larger) else chosen
    return chosen


def _as_one(group: str, members: Sequence[Push]) -> Push:
    """A resend keeps its lead if it can, as the first attempt may be on the screen with that message's id."""
    lead = max(members, key=lambda each: bool(each.message.group))
    own, labels = lead.notification, [each.message.label for each in members]
    data = {
        name: value
        for name, value in own.data.items()
        if all((name, value) in each.notification.data.items() for each in members)
    }
    data["daybell"] = own.data["daybell"] | {"label": group, "labels": labels}
    text = group_text([each.notification.text for each in members])._replace(wording=own.text.wording)
    return lead._replace(
        notification=own._replace(text=text, data=data),
        expires_at=min(each.expires_at for each in members),
        group=group,
        members=tuple(members),
    )

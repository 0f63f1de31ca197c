"""Reads the messages of a group's other members, which may have come in other frames or not have been planned yet."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from daybell.domain.errors import CorruptError
from daybell.domain.follow_ups.watch import watch_id
from daybell.domain.messages.kinds import Kind
from daybell.domain.messages.message import Message
from daybell.domain.occurrences.ids import OccurrenceId
from daybell.domain.sending.grouping import Gathering, absent_members, counterpart, gathering_of
from daybell.domain.users.user import User
from daybell.stages.invocation import Invocation
from daybell.stages.review import review_named

_MAX_REVIEWS = 3


def by_gathering(messages: Iterable[Message], users: Mapping[str, User]) -> dict[Gathering, list[Message]]:
    """Leaves out those that are of no group."""
    found: defaultdict[Gathering, list[Message]] = defaultdict(list)
    for message in messages:
        if (user := users.get(message.user_id)) and (gathering := gathering_of(message, user)):
            found[gathering].append(message)
    return found


def read_absent(
    invocation: Invocation, messages: Sequence[Message], users: Mapping[str, User]
) -> list[Message]:
    """Returns them in every status. If all members are present, as is usual, it reads nothing."""
    wanted: list[Message] = []
    for gathering, own in by_gathering(messages, users).items():
        user = users[gathering.user_id]
        for number in {each.number for each in own} if gathering.kind is Kind.FOLLOW_UP else [None]:
            present = [each for each in own if number in (None, each.number)]
            with suppress(CorruptError, ValueError):  # A damaged member is put off when its own frame comes.
                wanted += [counterpart(present[0], each) for each in absent_members(gathering, present, user)]
    if not wanted:
        return []
    _plan_follow_ups(invocation, [each for each in wanted if each.kind is Kind.FOLLOW_UP])
    store, snoozes = invocation.db.messages, [each for each in wanted if each.kind is Kind.SNOOZE]
    found = store.in_any_status({each.id: each.user_id for each in wanted if each.kind is not Kind.SNOOZE})
    alike = {(each.user_id, each.device_id, each.scheduled_at) for each in snoozes}
    return found + [
        each
        for each in store.of_occurrences(snoozes)
        if each.kind is Kind.SNOOZE and (each.user_id, each.device_id, each.scheduled_at) in alike
    ]


def read_on_screen(invocation: Invocation, messages: Sequence[Message]) -> dict[str, Message]:
    """Returns, by the id of a follow-up or a resend, the message that led its occurrence's earlier push."""
    store = invocation.db.messages
    first = {
        each.id: each
        for each in store.in_any_status(
            {each.collapse_id: each.user_id for each in messages if each.collapse_id}
        )
    }
    earlier = {each.id: each for each in messages if each.unconfirmed}
    earlier |= {
        each.id: first[each.collapse_id]
        for each in messages
        if each.collapse_id and each.collapse_id in first
    }
    leads = {
        each.id: each
        for each in store.in_any_status({own.lead_id: own.user_id for own in earlier.values() if own.lead_id})
    }
    return {id_: leads.get(own.lead_id or "", own) for id_, own in earlier.items()}


def read_rings(
    invocation: Invocation, messages: Sequence[Message]
) -> dict[tuple[str, OccurrenceId], list[Message]]:
    """Returns, by user id and occurrence, their first pushes and snoozes on every device, and the leads of those."""
    if not messages:
        return {}
    store = invocation.db.messages
    found = store.of_occurrences(messages)
    known = {each.id: each for each in found}
    leads = {each.lead_id: each.user_id for each in found if each.lead_id and each.lead_id not in known}
    known |= {each.id: each for each in store.in_any_status(leads)}
    rings: defaultdict[tuple[str, OccurrenceId], list[Message]] = defaultdict(list)
    for each in found:
        rings[each.user_id, each.occurrence] += filter(None, (each, known.get(each.lead_id or "")))
    return rings


def _plan_follow_ups(invocation: Invocation, wanted: Sequence[Message]) -> None:
    """A watch moves on only once its follow-ups are stored. So if none is due, no member's follow-up is missing."""
    owners = {watch_id(each.user_id, each.occurrence): each.user_id for each in wanted}
    for _ in range(_MAX_REVIEWS):
        if not review_named(invocation, owners):
            return

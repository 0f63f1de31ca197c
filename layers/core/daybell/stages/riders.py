"""The messages that ride on a group's push count as sent from when they are claimed. If the push fails, so do they."""

from collections.abc import Iterable, Sequence

from daybell.domain.messages import transitions
from daybell.domain.messages.message import Message, Status
from daybell.domain.messages.transitions import Transition
from daybell.stages.invocation import Invocation


def of_riders(invocation: Invocation, changes: Sequence[Transition]) -> list[Transition]:
    """Returns what these changes mean for riders, to store first. For a push that succeeds, that is nothing."""
    setbacks = {
        each.before.id: each
        for each in changes
        if each.before.rider_ids
        and each.before.status in (Status.SENDING, Status.SUCCESS)
        and each.new_status in (Status.PENDING, Status.FAILED)
    }
    owners = _riders_of(each.before for each in setbacks.values())
    return [
        transitions.like_its_lead(rider, setbacks[rider.lead_id])
        for rider in invocation.db.messages.in_any_status(owners)
        if rider.status is Status.SUCCESS and rider.lead_id and rider.lead_id in setbacks
    ]


def never_sent(invocation: Invocation, abandoned: Sequence[Message]) -> set[str]:
    """Returns the ids of the leads whose consumer died before it had claimed their riders, and so sent nothing."""
    leads = {id_: each.id for each in abandoned for id_ in each.rider_ids or ()}
    return {
        leads[each.id]
        for each in invocation.db.messages.in_any_status(_riders_of(abandoned))
        if each.lead_id != leads[each.id]
    }


def _riders_of(leads: Iterable[Message]) -> dict[str, str]:
    """Returns each rider's user by its id."""
    return {id_: lead.user_id for lead in leads for id_ in lead.rider_ids or ()}

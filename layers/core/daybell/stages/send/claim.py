"""A claim is one consumer's exclusive right to send a message. It is what keeps a push from going out twice."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from daybell.domain.errors import UnavailableError, UnreadablePausesError
from daybell.domain.messages import transitions
from daybell.domain.messages.message import Message
from daybell.domain.providers import ProviderName
from daybell.domain.sending.notification import Push
from daybell.domain.sending.recorded import membership_of, text_of
from daybell.stages.commit import commit
from daybell.stages.invocation import Invocation
from daybell.stages.rewordings import note_rewordings
from daybell.stages.send.approval import Approved, unchanged_ids

_CLOCK_SKEW = timedelta(seconds=5)
_A_MOMENT = timedelta(seconds=1)


def claim(
    invocation: Invocation, group: Sequence[Approved], provider: ProviderName, by: datetime
) -> list[Push]:
    """Claims the messages, and returns the pushes of those that no other consumer claimed first.

    It first waits until only the time for a claim is left. A consumer that dies during that wait loses nothing.
    """
    clock, times = invocation.clock, invocation.claim_times
    if needed := times.to_allow_for(len(group)):
        clock.sleep_until(by - needed)
    began = clock.now()
    pushes = _store_claims(invocation, _without_repeats(group), provider, by)
    note_rewordings(invocation, pushes)
    times.note(len(group), clock.now() - began)
    return pushes


def _store_claims(
    invocation: Invocation, group: Sequence[Approved], provider: ProviderName, by: datetime
) -> list[Push]:
    """A claim lasts until Lambda has stopped this invocation, so the sweeper takes none from a running consumer."""
    claim_id = secrets.token_hex(8)
    # guard: claim-outlasts-its-worker
    until = invocation.deadline + _CLOCK_SKEW
    claims = [
        transitions.claimed(each.push.message, claim_id, until)
        .also(**_recipient(each.push, provider), **text_of(each.push), **membership_of(each.push))
        .rebased_on(each.stored)
        for each in group
    ]
    try:
        won = {transition.before.id: transition.after for transition in commit(invocation, claims)}
    except UnavailableError:
        # The claims may have been stored all the same, and only we know that nothing was sent under them.
        # guard: release-a-doubtful-claim
        _release(invocation, [transition.after for transition in claims])
        raise
    claimed = [
        each._replace(push=each.push._replace(message=won[each.stored.id]))
        for each in group
        if each.stored.id in won
    ]
    if not any(each.push.group for each in group):
        return [each.push for each in claimed]
    # Another consumer has their lead, and may not know of them.
    _release(
        invocation, [rider for each in group if each.stored.id not in won for rider in each.riders], _A_MOMENT
    )
    return _with_riders(invocation, claimed, max(by, invocation.clock.now()))


def _with_riders(invocation: Invocation, claimed: Sequence[Approved], sent_at: datetime) -> list[Push]:
    """Claims the other members of groups. If one is lost, the push is released, to be decided again without it.

    The write is repeated until it is answered. A rider that was claimed without our knowing would count as sent.
    """
    claims = [
        transitions.riding(rider.message, each.stored.id, sent_at).also(**text_of(rider)).rebased_on(stored)
        for each in claimed
        for rider, stored in zip(each.push.riders, each.riders, strict=True)
    ]
    won = {transition.before.id: transition.after for transition in commit(invocation, claims, retry=True)}
    pushes, incomplete = [], []
    for push in (each.push for each in claimed):
        if all(rider.message.id in won for rider in push.riders):
            members = (each._replace(message=won.get(each.message.id, push.message)) for each in push.members)
            pushes.append(push._replace(members=tuple(members)))
        else:
            incomplete.append(push.message)
    _release(invocation, incomplete)
    return pushes


def _recipient(push: Push, provider: ProviderName) -> dict[str, Any]:
    return {
        "provider": provider,
        "channel_blocked": push.channel_blocked or None,
        "fingerprint": push.device.fingerprint_at(provider),
        "platform": push.device.platform,
    }


def _without_repeats(group: Sequence[Approved]) -> list[Approved]:
    """A group whose members came in two reads is approved twice. In one write, both claims would seem to win."""
    seen: set[str] = set()
    kept = []
    for each in group:
        if seen.isdisjoint(ids := [message.id for message in each.all_stored]):
            kept.append(each)
            seen.update(ids)
    return kept


def release_changed(invocation: Invocation, claimed: list[Push]) -> list[Push]:
    """Returns the pushes that would still be sent exactly as they are. The others are released to be decided anew."""
    unchanged: set[str] = set()
    with suppress(UnavailableError, UnreadablePausesError):
        unchanged = unchanged_ids(invocation, claimed)
    _release(invocation, [push.message for push in claimed if push.message.id not in unchanged])
    return [push for push in claimed if push.message.id in unchanged]


def _release(invocation: Invocation, messages: Sequence[Message], delay: timedelta = timedelta()) -> None:
    retry_at = invocation.clock.now() + delay
    commit(invocation, [transitions.released(message, retry_at) for message in messages], retry=True)

"""A claim is one consumer's exclusive right to send a message. It is what keeps a push from going out twice."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from daybell.domain.errors import UnavailableError, UnreadablePausesError
from daybell.domain.messages import transitions
from daybell.domain.messages.kinds import Kind
from daybell.domain.messages.message import Message
from daybell.domain.occurrences.shown import Shown, ShownLater
from daybell.domain.providers import ProviderName
from daybell.domain.sending.notification import Push
from daybell.stages.archive import delete_logs_of_the_erased
from daybell.stages.commit import commit
from daybell.stages.invocation import Invocation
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
    _note_rewordings(invocation, pushes)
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
        .also(**_recipient(each.push, provider), **_text(each.push), **_membership(each.push))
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
        transitions.riding(rider.message, each.stored.id, sent_at).also(**_text(rider)).rebased_on(stored)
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


def _text(push: Push) -> dict[str, Any]:
    """The history reads what an occurrence's first push showed. An unconfirmed attempt may have been that push."""
    is_first = push.message.kind is Kind.REMINDER and not push.message.unconfirmed
    is_kept = is_first and (push.shown or push.message.shown)
    return {"wording": push.notification.text.wording} | ({"shown": push.shown} if is_kept else {})


def _membership(push: Push) -> dict[str, Any]:
    if not push.group:
        former = transitions.UNGROUPED if push.message.group or push.message.lead_id else {}
        return former | ({"stands_apart": True} if push.stands_apart else {})
    return {
        "group": push.group,
        "labels": tuple(each.message.label for each in push.members),
        "rider_ids": tuple(each.message.id for each in push.riders) or None,
        "lead_id": None,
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


def _note_rewordings(invocation: Invocation, pushes: Sequence[Push]) -> None:
    """An answer takes the dose that was last shown. This write is needed only after a change of dose or title."""
    reworded = [each for push in pushes for each in push.parts if each.is_reworded]
    if not reworded:
        return
    now = invocation.clock.now()
    with suppress(UnavailableError):  # The dose matters more than its record.
        invocation.db.day_logs.note_shown_later(
            (each.message.user_id, each.message.occurrence, _shown_later(each, now)) for each in reworded
        )
        delete_logs_of_the_erased(invocation, {each.message.user_id for each in reworded})


def _shown_later(push: Push, now: datetime) -> ShownLater:
    text = push.shown or Shown()
    return ShownLater(title=text.title, dose=text.dose, category=push.message.category, at=now)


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

"""Finds the wanted pushes that the sandbox never accepted, and the fault that each was in flight at."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

from daybell.domain.messages.message import Status
from daybell.domain.occurrences.reasons import Reason
from daybell.domain.users.content import DEFAULT_LATE_LIMIT_MINUTES
from trials.lab import EXPO_LATENCY_SECONDS
from trials.verdict.evidence import Episode, EpisodeKind, Evidence, FailedRequest, Stored
from trials.verdict.keys import PushKey
from trials.verdict.promises import MAX_TRIES

_BREAKER_DELAY = timedelta(seconds=EXPO_LATENCY_SECONDS + 1 + 1)
"""How long after an outage's first failed request a consumer may still send pushes.

The answer has to arrive, the other consumers go on for a second while the probe is out, and one that checked the
circuit breaker just before then has a second to finish its claim.
"""

_TIME_TO_NOTICE_A_HANG = timedelta(seconds=2)
_LATE_LIMIT = timedelta(minutes=DEFAULT_LATE_LIMIT_MINUTES)
_ANSWERED_WHILE_WAITING = Stored(Status.MISSED, Reason.ALREADY_DONE)
_AWAITED_A_RESEND = Stored(Status.FAILED, Reason.UNCONFIRMED)


class Loss(NamedTuple):
    key: PushKey
    is_safety: bool
    cause: Episode | None
    """None if it is unexplained."""
    flaky_tries: int
    """How many requests that held it the flaky provider failed."""


def find_losses(evidence: Evidence) -> list[Loss]:
    arrived = {arrival.key for arrival in evidence.arrivals}
    causes = {key: episode for episode in evidence.episodes for key in _in_flight(evidence, episode)}
    flaky_tries = Counter(
        key
        for episode in evidence.episodes
        if episode.kind is EpisodeKind.FLAKY_PROVIDER
        for request in _unknown_outcomes(evidence, episode)
        for key in request.keys
    )
    return [
        Loss(key, evidence.due[key].is_safety, causes.get(key), flaky_tries[key])
        for key in evidence.judged()
        if key not in arrived and key not in evidence.spared and _is_wanted(evidence, key)
    ]


def find_unconfirmed(evidence: Evidence) -> list[Episode | None]:
    """Returns a cause for each message that ended as `unconfirmed`: the last fault that hid its outcome."""
    causes: dict[PushKey, Episode] = {}
    for episode in evidence.episodes:
        held = [key for request in _unknown_outcomes(evidence, episode) for key in request.keys]
        causes |= dict.fromkeys([*held, *episode.claimed], episode)
    return [
        causes.get(key) for key, stored in evidence.messages.items() if stored.reason == Reason.UNCONFIRMED
    ]


def _is_wanted(evidence: Evidence, key: PushKey) -> bool:
    """An opt-out also stops a push that was due earlier and is still waiting, which it can for its late limit."""
    if key.token in evidence.traffic.uninstalled or key.token in evidence.traffic.invalid:
        return False
    if key.token in evidence.answered and _ended_by_its_answer(evidence, key):
        return False
    opted_out_at = evidence.opted_out_at.get(key.token)
    return opted_out_at is None or evidence.due[key].instant + _LATE_LIMIT < opted_out_at


def _ended_by_its_answer(evidence: Evidence, key: PushKey) -> bool:
    """A dose that is answered while it waits for a resend ends as `unconfirmed`, with tries to spare."""
    if evidence.messages.get(key) != _AWAITED_A_RESEND:
        return evidence.messages.get(key) == _ANSWERED_WHILE_WAITING
    tries = sum(key in each.keys and each.fault.hides_the_outcome for each in evidence.failed_requests)
    return 0 < tries + sum(key in each.claimed for each in evidence.episodes) < MAX_TRIES


def _in_flight(evidence: Evidence, episode: Episode) -> Iterator[PushKey]:
    yield from episode.claimed
    requests = _unknown_outcomes(evidence, episode)
    for request in requests:
        hangs = request.fault.endswith("hang")
        limit = _BREAKER_DELAY + (_TIME_TO_NOTICE_A_HANG if hangs else timedelta())
        if episode.kind is EpisodeKind.FLAKY_PROVIDER or request.at - requests[0].at <= limit:
            yield from request.keys


def _unknown_outcomes(evidence: Evidence, episode: Episode) -> list[FailedRequest]:
    if episode.kind not in (EpisodeKind.PROVIDER_OUTAGE, EpisodeKind.FLAKY_PROVIDER):
        return []
    return [
        request
        for request in evidence.failed_requests
        if request.provider == episode.provider
        and episode.began <= request.at <= episode.ended
        and request.fault.hides_the_outcome
    ]

"""Checks a run by comparing the sandbox's log with the pushes that should have been sent.

The database isn't trusted to say what was sent. It is only checked for agreement with that log.
"""

from bisect import bisect_left
from collections import Counter
from datetime import datetime, timedelta
from typing import NamedTuple

from daybell.domain.messages.message import Status
from trials.verdict.evidence import Arrival, Episode, EpisodeKind, Evidence
from trials.verdict.keys import PushKey
from trials.verdict.losses import find_losses
from trials.verdict.promises import MAX_TRIES, find_misreport

_MAX_RECOVERY_SECONDS = 30
_MAX_NEIGHBOUR_DELAY_SECONDS = 2
MAX_DECISION_AGE = timedelta(seconds=2)

_TIME_TO_STOP = MAX_DECISION_AGE + timedelta(seconds=1)
"""How long after a pause a push that was already decided may still arrive."""


class Finding(NamedTuple):
    what: str
    found: float
    allowed: float | None = 0
    """None for a figure that is reported, and has no limit."""

    @property
    def holds(self) -> bool:
        return self.allowed is None or self.found <= self.allowed


def judge(evidence: Evidence) -> list[Finding]:
    return [
        *_pushes(evidence),
        *_losses(evidence),
        *_delays(evidence),
        *_pauses(evidence),
        *_records(evidence),
        *_tokens(evidence),
        Finding("Steps of the run that went wrong", len(evidence.problems)),
    ]


def recovery_seconds(evidence: Evidence, outage: Episode) -> float:
    """Returns the time from an outage's end to its provider's next push or, if none came, to the end of the run."""
    arrivals = evidence.arrivals
    index = bisect_left(arrivals, outage.ended, key=lambda arrival: arrival.at)
    later = (each.at for each in arrivals[index:] if each.provider == outage.provider)
    resumed = next(later, evidence.gathered_at)
    return (resumed - outage.ended).total_seconds()


def _pushes(evidence: Evidence) -> list[Finding]:
    due, arrivals = evidence.due, evidence.arrivals
    times = Counter(key for key, *_ in arrivals)
    repeated = {key: n for key, n in times.items() if n > 1}
    safety = {key for key in repeated if key in due and due[key].is_safety}
    return [
        Finding("Duplicates outside safety", sum(n - 1 for key, n in repeated.items() if key not in safety)),
        Finding("Safety pushes resent more than twice", sum(times[key] > MAX_TRIES for key in safety)),
        Finding("Pushes that nobody asked for", sum(key not in due for key in times)),
        Finding("Early", sum(key in due and at < due[key].instant for key, at, _ in arrivals)),
        Finding("Sent after opt-out", sum(_ignores_an_opt_out(evidence, each) for each in arrivals)),
    ]


def _ignores_an_opt_out(evidence: Evidence, arrival: Arrival) -> bool:
    """An opt-out that comes when the push is already due may land just after the consumer's last look."""
    if (opted_out_at := evidence.opted_out_at.get(arrival.key.token)) is None:
        return False
    was_due = arrival.key in evidence.due and evidence.due[arrival.key].instant <= opted_out_at
    return arrival.at > opted_out_at + (MAX_DECISION_AGE if was_due else timedelta())


def _losses(evidence: Evidence) -> list[Finding]:
    losses = find_losses(evidence)
    safety = [loss for loss in losses if loss.is_safety]
    given_up = sum(loss.flaky_tries >= MAX_TRIES for loss in safety)
    in_flight = sum(loss.cause is not None and not loss.is_safety for loss in losses)
    return [
        Finding("Safety pushes lost", len(safety) - given_up),
        Finding("Safety pushes that the flaky provider failed three times", given_up, None),
        Finding("Ordinary pushes lost in flight at a fault", in_flight, None),
        Finding("Unexplained losses", sum(loss.cause is None for loss in losses)),
    ]


def _delays(evidence: Evidence) -> list[Finding]:
    """A run that had no such fault gets no such finding."""
    episodes = evidence.episodes
    recoveries = [
        recovery_seconds(evidence, each) for each in episodes if each.kind is EpisodeKind.PROVIDER_OUTAGE
    ]
    delays = [_neighbours_seconds(evidence, each) for each in episodes if each.kind is EpisodeKind.HEAVY_USER]
    measured = [
        ("Seconds from an outage's end to the next push", recoveries, _MAX_RECOVERY_SECONDS),
        ("Seconds late beside the heavy user", delays, _MAX_NEIGHBOUR_DELAY_SECONDS),
    ]
    return [Finding(what, max(seconds), allowed) for what, seconds, allowed in measured if seconds]


def _neighbours_seconds(evidence: Evidence, stretch: Episode) -> float:
    """Returns the worst lateness of the other users' pushes that fell due while the heavy user was busy.

    All of it is put down to the heavy user. If no such push arrived, it returns the length of the stretch.
    """
    lateness: dict[PushKey, timedelta] = {}
    for key, at, _ in evidence.arrivals:
        due = evidence.due.get(key)
        if due and stretch.began <= due.instant <= stretch.ended and key.token not in evidence.traffic.heavy:
            lateness.setdefault(key, at - due.instant)
    return max(lateness.values(), default=stretch.ended - stretch.began).total_seconds()


def _pauses(evidence: Evidence) -> list[Finding]:
    """A pause excuses no loss, so the other checks find a push that it held and that never went out."""
    if not (pauses := [each for each in evidence.episodes if each.kind is EpisodeKind.OPERATOR_PAUSE]):
        return []
    sent = sum(
        pause.began + _TIME_TO_STOP < arrival.at < pause.ended
        for pause in pauses
        for arrival in (*evidence.arrivals, *evidence.steps)
    )
    idle = sum(
        not any(pause.began < due.instant < pause.ended for due in evidence.due.values()) for pause in pauses
    )
    return [Finding("Sent during an operator's pause", sent), Finding("Pauses that held nothing", idle)]


def _records(evidence: Evidence) -> list[Finding]:
    stored, arrived = evidence.messages, {key for key, *_ in evidence.arrivals}
    retired_at: dict[str, datetime] = {str(d.token): d.retired_at for d in evidence.devices if d.retired_at}
    missing = sum(
        key not in stored and evidence.due[key].instant <= retired_at.get(key.token, evidence.judged_until)
        for key in evidence.judged()
    )
    left_open = sum(each.status in (Status.PENDING, Status.SENDING) for each in stored.values())
    arrived |= {key for key in evidence.spared & stored.keys() if stored[key].status is Status.SUCCESS}
    misreports = (find_misreport(*each, was_accepted=key in arrived) for key, each in stored.items())
    return [
        Finding("Occurrences with no message", missing),
        Finding("Messages left open", left_open),
        Finding("Messages that misreport", sum(map(bool, misreports))),
    ]


def _tokens(evidence: Evidence) -> list[Finding]:
    retired = {device.token for device in evidence.devices if not device.active}
    reported_dead = {key.token for key, m in evidence.messages.items() if m.reason == "device_not_registered"}
    return [
        Finding("Live tokens retired", len(retired - evidence.traffic.uninstalled)),
        Finding("Dead tokens kept", len(reported_dead - retired)),
    ]

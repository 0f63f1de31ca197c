"""Checks how late doses, follow-ups and caregivers' alerts were while the broker or its trigger was down."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from daybell.domain.messages.kinds import Kind
from trials.patients import ESCALATE_AFTER, FOLLOW_UP, Patient
from trials.verdict.checks import Finding
from trials.verdict.evidence import EpisodeKind, Evidence
from trials.verdict.keys import PushKey

_MAX_LATENESS_SECONDS = 180
_MINUTE = timedelta(minutes=1)

Timing = tuple[datetime, datetime]
"""When a push was due, and when it first arrived."""


def judge_broker_loss(evidence: Evidence, patients: Sequence[Patient]) -> list[Finding]:
    """A run in which no such push fell due gets no such finding. An ordinary push that is too late counts as lost."""
    losses = [each for each in evidence.episodes if each.kind is EpisodeKind.BROKER_LOSS]
    first: dict[PushKey, datetime] = {}
    for arrival in evidence.arrivals:
        first.setdefault(arrival.key, arrival.at)
    arrived = [(evidence.due[key], at) for key, at in first.items() if key in evidence.due]
    groups = [
        ("doses", [(due.instant, at) for due, at in arrived if due.is_safety], _MAX_LATENESS_SECONDS),
        ("follow-ups and alerts", list(_steps(evidence, patients)), _MAX_LATENESS_SECONDS),
        ("ordinary pushes", [(due.instant, at) for due, at in arrived if not due.is_safety], None),
    ]
    findings = []
    for what, timings, allowed in groups:
        if late := [at - due for due, at in timings if any(e.began <= due <= e.ended for e in losses)]:
            findings.append(
                Finding(f"Seconds late without the broker: {what}", max(late).total_seconds(), allowed)
            )
    return findings


def _steps(evidence: Evidence, patients: Sequence[Patient]) -> Iterator[Timing]:
    """Works out the steps of each unanswered dose that rang once. One that never came counts until the run's end."""
    rings: defaultdict[str, list[datetime]] = defaultdict(list)
    steps: defaultdict[str, list[datetime]] = defaultdict(list)
    for key, at, _ in (*evidence.arrivals, *evidence.steps):
        if key.kind != Kind.ALARMS_STALE:
            (steps if key.is_step else rings)[key.token].append(at)
    every = FOLLOW_UP.every_minutes * _MINUTE
    for patient in patients:
        own, caregivers = patient.person.tokens[0], patient.caregiver.tokens[0]
        if patient.answers_at or len(rings[own]) != 1 or not patient.person.reminders[0].follow_up:
            continue
        start = max(patient.due, rings[own][0].replace(second=0, microsecond=0))
        follow_ups = [(own, start + number * every) for number in range(1, FOLLOW_UP.times + 1)]
        for token, due in (*follow_ups, (caregivers, start + ESCALATE_AFTER)):
            # Daybell counts from the minute before if the dose's request left in that minute.
            yield due, next((at for at in steps[token] if at >= due - _MINUTE), evidence.gathered_at)

"""Judges a run. What was sent is taken from the sandbox's log, and never from the database."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from daybell.local.sandbox import Accepted
from trials.population import Key, key_of
from trials.upgrade.logs import Log
from trials.upgrade.story import Due
from trials.upgrade.timetable import BOTH, Phase, Timetable
from trials.upgrade.traffic import OVERDUE_ALERT

Findings = dict[str, list[str]]
"""For each check, a description of every case that breaks it."""

_PUBLISHED_BY_EVERY_RUN = {"creator": "CreatorRuns", "receipts": "TokensRetired", "sweeper": "Overdue"}


@dataclass(frozen=True)
class Evidence:
    timetable: Timetable
    due: Sequence[Due]
    accepted: Sequence[Accepted]
    accepted_afterwards: Sequence[Accepted]
    """What was sent in the `aftermath`: the span after the last phase, which passes under a virtual clock."""
    aftermath: timedelta
    logs: Sequence[Log]
    steady_writes: Mapping[str, int]
    """By version."""
    missing_kinds: list[str]
    changed_responses: list[str]
    left_to_migrate: list[str]

    @property
    def all_accepted(self) -> list[Accepted]:
        return [*self.accepted, *self.accepted_afterwards]

    @property
    def ended_at(self) -> datetime:
        return self.timetable[-1].end + self.aftermath


def judge(evidence: Evidence) -> Findings:
    logs = evidence.logs
    pushes = judge_pushes(evidence.due, evidence.all_accepted, evidence.ended_at)
    return pushes | {
        "Sent only after the run": [
            case for case in _unsent_in_the_run(evidence) if case not in pushes["Lost"]
        ],
        "Functions that did no work in a phase": _idle_functions(evidence),
        "APIs that took no steady write": [each for each in BOTH if not evidence.steady_writes.get(each)],
        "Kinds of record missing": evidence.missing_kinds,
        "Responses that failed, or changed without an edit": evidence.changed_responses,
        "Left to migrate": evidence.left_to_migrate,
        "Errors logged": [f"{_name(log)}: {line}" for log in logs for line in log.errors],
        "Records counted as unreadable": _unreadable_records(evidence),
        "Processes that imported the wrong package": [
            f"{_name(log)}: {log.package}" for log in logs if log.package != log.version.package
        ],
    }


def judge_pushes(due: Iterable[Due], accepted: Iterable[Accepted], ended_at: datetime) -> Findings:
    """Pairs each token's and label's arrivals with its due instants, in order. What is due after the end may wait."""
    instants: defaultdict[Key, list[datetime]] = defaultdict(list)
    arrivals: defaultdict[Key, list[datetime]] = defaultdict(list)
    for token, label, at in sorted(due):
        instants[token, label].append(at)
    for each in sorted(accepted, key=lambda each: each.at):
        arrivals[key_of(each)].append(each.at)

    findings: Findings = {"Lost": [], "Doubled": [], "Early": [], "Unwanted": []}
    for key in sorted(instants.keys() | arrivals.keys()):
        wanted, came, name = instants[key], arrivals[key], " ".join(key)
        findings["Lost"] += [f"{name}, due at {at:%X}" for at in wanted[len(came) :] if at <= ended_at]
        findings["Doubled" if wanted else "Unwanted"] += [f"{name} at {at:%X}" for at in came[len(wanted) :]]
        pairs = zip(came, wanted, strict=False)
        findings["Early"] += [f"{name} at {at:%X}, due at {due_at:%X}" for at, due_at in pairs if at < due_at]
    return findings


def sent_by(version: str, phase: Phase, logs: Iterable[Log]) -> int:
    """Counts from the version's own metrics, because the sandbox can't tell who calls it."""
    return sum(counted(version, "consumer", "Messages", phase, logs, status="success"))


def counted(
    version: str, function: str, metric: str, phase: Phase, logs: Iterable[Log], status: str | None = None
) -> list[int]:
    """Returns each value of a metric that a version's function published during a phase."""
    return [
        count.value
        for log in logs
        if (log.version.name, log.function) == (version, function)
        for count in log.counts
        if (count.metric, count.status) == (metric, status) and phase.start <= count.at < phase.end
    ]


def _unsent_in_the_run(evidence: Evidence) -> list[str]:
    """Only an escalation that the old sweeper has put off may wait for the aftermath."""
    due = [each for each in evidence.due if OVERDUE_ALERT not in each.token]
    return judge_pushes(due, evidence.accepted, evidence.timetable[-1].end)["Lost"]


def _idle_functions(evidence: Evidence) -> list[str]:
    def has_worked(version: str, function: str, phase: Phase) -> bool:
        if function == "consumer":
            return bool(sent_by(version, phase, evidence.logs))
        return bool(counted(version, function, _PUBLISHED_BY_EVERY_RUN[function], phase, evidence.logs))

    return [
        f"{version} {function} in {phase.name}"
        for phase in evidence.timetable
        for function in ("consumer", *_PUBLISHED_BY_EVERY_RUN)
        for version in phase.versions[function]
        if not has_worked(version, function, phase)
    ]


def _unreadable_records(evidence: Evidence) -> list[str]:
    """Once the new API runs, the old sweeper may meet a user in format 2. No other function may."""
    new_api_since = min(phase.start for phase in evidence.timetable if "new" in phase.versions["api"])
    return [
        f"{_name(log)} at {count.at:%X}"
        for log in evidence.logs
        for count in log.counts
        if count.metric == "SetAside" and count.value
        if _name(log) != "old sweeper" or count.at < new_api_since
    ]


def _name(log: Log) -> str:
    return f"{log.version.name} {log.function}"

"""Writes a run's result as JSON, and prints it as tables."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table

from trials.verdict.checks import Finding, judge, recovery_seconds
from trials.verdict.evidence import Episode, EpisodeKind, Evidence
from trials.verdict.losses import Loss, find_losses, find_unconfirmed

_MAX_EXAMPLES = 50


def report(
    evidence: Evidence, about: dict[str, Any], out: Path, console: Console, more: Sequence[Finding] = ()
) -> bool:
    """Returns whether every check holds. `about` describes the run, and leads the JSON."""
    findings, losses, summary = [*judge(evidence), *more], find_losses(evidence), _summary(evidence)
    unconfirmed = find_unconfirmed(evidence)
    causes = _by_cause(evidence.episodes, losses, unconfirmed)
    totals = {"all": _totals(losses, len(unconfirmed))}
    if any(episode.is_original for episode in evidence.episodes):
        totals["the original faults"] = _totals(
            [loss for loss in losses if loss.cause and loss.cause.is_original],
            sum(bool(cause and cause.is_original) for cause in unconfirmed),
        )
    suspect = [loss for loss in losses if loss.is_safety or loss.cause is None]
    details = {
        "findings": [finding._asdict() | {"holds": finding.holds} for finding in findings],
        "causes": causes,
        "totals": totals,
        "problems": list(evidence.problems),
        "examples": [_example(evidence, loss) for loss in suspect[:_MAX_EXAMPLES]],
        "faults": [_episode(evidence, episode) for episode in evidence.episodes],
    }
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(json.dumps(about | summary | details, indent=1, default=str))
    console.print(about | summary, _causes_table(causes, totals), findings_table(findings))
    for problem in evidence.problems:
        console.print(problem, markup=False)
    return all(finding.holds for finding in findings)


def _summary(evidence: Evidence) -> dict[str, Any]:
    judged = evidence.judged()
    times = Counter(key for key, *_ in evidence.arrivals)
    accepted = [times[key] for key in judged if key in times]
    return {
        "expected": len(judged),
        "accepted": len(accepted),
        "resent": sum(accepted) - len(accepted),
        "by_provider": dict(Counter(str(each.provider) for each in evidence.arrivals)),
        "outcomes": dict(Counter(each.reason or str(each.status) for each in evidence.messages.values())),
    }


def _by_cause(
    episodes: Sequence[Episode], losses: list[Loss], unconfirmed: list[Episode | None]
) -> dict[str, dict[str, int]]:
    unconfirmed_by_name = Counter(map(_name, unconfirmed))
    return {
        name: {"times": times}
        | _totals([loss for loss in losses if _name(loss.cause) == name], unconfirmed_by_name[name])
        for name, times in [*sorted(Counter(map(_name, episodes)).items()), (_name(None), 0)]
    }


def _name(cause: Episode | None) -> str:
    return cause.name if cause else "unexplained"


def _totals(losses: list[Loss], unconfirmed: int) -> dict[str, int]:
    safety = sum(loss.is_safety for loss in losses)
    return {"ordinary_lost": len(losses) - safety, "safety_lost": safety, "unconfirmed": unconfirmed}


def _example(evidence: Evidence, loss: Loss) -> dict[str, Any]:
    return loss.key._asdict() | {
        "due": evidence.due[loss.key].instant,
        "safety": loss.is_safety,
        "cause": _name(loss.cause),
        "stored": evidence.messages.get(loss.key),
        "failed_requests": [(r.at, r.fault) for r in evidence.failed_requests if loss.key in r.keys],
    }


def _episode(evidence: Evidence, episode: Episode) -> dict[str, Any]:
    seconds = (episode.ended - episode.began).total_seconds()
    fields = {"name": episode.name, "began": episode.began, "seconds": seconds}
    if episode.kind is EpisodeKind.PROVIDER_OUTAGE:
        fields["recovery_seconds"] = recovery_seconds(evidence, episode)
    return fields


def _causes_table(causes: dict[str, dict[str, int]], totals: dict[str, dict[str, int]]) -> Table:
    table = Table("Cause", "Times", "Ordinary lost", "Safety lost", "Unconfirmed")
    for name, counts in causes.items():
        table.add_row(name, *(f"{count:,}" for count in counts.values()))
    table.add_section()
    for name, counts in totals.items():
        table.add_row(f"Total of {name}", "", *(f"{count:,}" for count in counts.values()))
    return table


def findings_table(findings: list[Finding]) -> Table:
    table = Table("Check", "Found", "Allowed", "")
    for finding in findings:
        verdict = "[green]holds" if finding.holds else "[red]BROKEN"
        limit = () if finding.allowed is None else (f"{finding.allowed:,}", verdict)
        table.add_row(finding.what, f"{finding.found:,}", *limit)
    return table

import json
import random
import shutil
import tempfile
from collections import Counter
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.table import Table

from benchmarks.chaos.faults import Faults
from benchmarks.chaos.opt_outs import OptOuts
from benchmarks.chaos.traffic import make_traffic
from benchmarks.chaos.verdict import Evidence, Finding, gather, judge
from benchmarks.lab import Lab, LabError, clock, open_lab, wait_until
from benchmarks.population import expected, store
from daybell.adapters.mongo.messages import MessageStore
from daybell.local.aws.runtime import keep_stdout_clear, stay_offline
from daybell.local.servers import ReplicaSet

_LEAD = timedelta(seconds=75)
_SPAN = timedelta(minutes=10)
_EVERY_SECONDS = {"creator": 30, "sweeper": 10, "receipts": 20}
"""These run more often than on AWS, so that they overlap with the faults and with the consumers."""

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
console = Console(log_path=False)


@app.command()
def main(
    seed: Annotated[
        int | None, typer.Option(help="Replays that run's users, traffic and order of faults.")
    ] = None,
    users: Annotated[int, typer.Option(min=100, help="Each has about 2.2 messages.")] = 11_000,
    out: Annotated[Path, typer.Option(help="Where the result goes, as JSON.")] = Path("build/chaos.json"),
) -> None:
    """Injects each fault in turn, for about a quarter of an hour in all. Exits with 1 if a promise was broken."""
    stay_offline()
    keep_stdout_clear()
    seed = random.randrange(10**6) if seed is None else seed
    folder = Path(tempfile.mkdtemp(prefix="daybell-chaos-"))
    console.log(f'Replay with: make chaos ARGS="--seed {seed} --users {users}". Logs and data: {folder}')
    with ReplicaSet(folder / "mongo") as mongo, open_lab(folder, mongo.uri, receipt_delay_seconds=5) as lab:
        evidence, costs = _run(lab, mongo, random.Random(seed), users)
    findings = judge(evidence, excused=sum(cost for _, cost in costs))
    result = (
        {"seed": seed} | _summary(evidence) | {"faults": costs, "findings": [f._asdict() for f in findings]}
    )
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(json.dumps(result, indent=1))
    console.print(_summary(evidence), _table(findings))
    if not all(finding.holds for finding in findings):
        raise typer.Exit(1)
    shutil.rmtree(folder)


def _run(
    lab: Lab, mongo: ReplicaSet, rng: random.Random, users: int
) -> tuple[Evidence, list[tuple[str, int]]]:
    start = clock.now().replace(microsecond=0) + _LEAD
    traffic = make_traffic(rng, users, start, _SPAN)
    traffic.set_token_faults(lab.sandbox)
    store(lab.services, traffic.people)
    if clock.now() > start:
        raise LabError("storing the users took so long that the first reminders had passed")
    for function, seconds in _EVERY_SECONDS.items():
        lab.schedule(function, seconds)
    opt_outs = OptOuts(lab.services)
    faults = Faults(lab, mongo, traffic.people, opt_outs)
    opting_out = opt_outs.follow(traffic.opt_outs)
    costs = []
    for name, inject in faults.shuffled(rng):
        faults.await_traffic()
        console.log(f"{len(lab.sandbox.accepted):>6,} accepted; {name}")
        costs.append((name, inject()))
    console.log("No more faults. Waiting for the last reminders, abandoned claims and receipts.")
    clock.sleep_until(start + _SPAN)
    opting_out.join()
    wait_until(lambda: _is_settled(lab), timeout=300, every=2)
    return gather(lab.services.db, traffic, lab.sandbox.accepted, opt_outs.confirmed_at), costs


def _is_settled(lab: Lab) -> bool:
    unsettled = {"$or": [{"wakeAt": {"$exists": True}}, {"checkAt": {"$exists": True}}]}
    return lab.services.db.collection(MessageStore.NAME).find_one(unsettled) is None


def _summary(evidence: Evidence) -> dict[str, Any]:
    pushes = Counter(each.push["collapseId"] for each in evidence.accepted)
    return {
        "expected": len(expected(evidence.traffic.people)),
        "accepted": len(pushes),
        "resent": pushes.total() - len(pushes),
        "outcomes": dict(Counter(message.reason or str(message.status) for message in evidence.messages)),
    }


def _table(findings: list[Finding]) -> Table:
    table = Table("Check", "Found", "Allowed", "")
    for finding in findings:
        verdict = "[green]holds" if finding.holds else "[red]BROKEN"
        table.add_row(finding.what, f"{finding.found:,}", f"{finding.allowed:,}", verdict)
    return table


if __name__ == "__main__":
    app()

import json
import os
import platform
from collections.abc import Callable
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.table import Table

from benchmarks.bench import contention, everyone, planning, reports, sending, shared_parts
from benchmarks.bench.alarms import alarms
from benchmarks.bench.api import api
from benchmarks.bench.bullmq import bullmq
from benchmarks.bench.cold_start import cold_start
from benchmarks.bench.dev_clock import dev_clock
from benchmarks.bench.direct import direct
from benchmarks.bench.fixtures import Figures
from benchmarks.bench.floor import floor
from benchmarks.bench.groups import drugs
from benchmarks.bench.history import history
from benchmarks.bench.neighbours import heavy_user
from benchmarks.bench.plot import LINES, plot
from benchmarks.bench.receipts import receipts
from benchmarks.bench.regimen_limits import refusals
from benchmarks.bench.release import released
from benchmarks.bench.rules import date_rules
from benchmarks.bench.scheduler import apscheduler
from benchmarks.bench.targets import Results, close_calls, measured
from benchmarks.bench.upcoming import next_ringings
from benchmarks.bench.wide.case import wide
from daybell.local.aws.runtime import keep_stdout_clear, stay_offline

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
console = Console(log_path=False)

_FAULTS = ("duplicates", "early", "throttled", "worst_safety_seconds")


@app.command()
def main(
    only: Annotated[list[str] | None, typer.Argument(help="Cases to run; all by default.")] = None,
    scale: Annotated[float, typer.Option(min=0.01, help="Multiplies every size, for a quick look.")] = 1,
    out: Annotated[Path, typer.Option(help="The folder for bench.json and bench.png.")] = Path("build"),
    into: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="An earlier bench.json to put these cases into."),
    ] = None,
) -> None:
    """Runs the benchmarks, which need an idle machine. Exits with 1 if a target is missed."""
    stay_offline()
    keep_stdout_clear()
    cases = _cases(scale)
    if unknown := set(only or ()) - cases.keys():
        raise typer.BadParameter(f"there is no {min(unknown)}; the cases are {', '.join(cases)}")
    if into and (earlier := json.loads(into.read_text())["scale"]) != scale:
        raise typer.BadParameter(f"{into} was measured at the scale {earlier}", param_hint="--into")
    names, results = only or list(cases), {}
    out.mkdir(parents=True, exist_ok=True)
    for number, name in enumerate(names, 1):
        results[name] = _run(f"{number} of {len(names)}: {name}", cases[name])
        _save(results, scale, out)
    for name, figure in close_calls(results).items():
        runs = [results[name], *(_run(f"Again: {name}", cases[name]) for _ in range(2))]
        results[name] = _median_run(runs, figure)
        _save(results, scale, out)
    if into:
        report = json.loads(into.read_text())
        into.write_text(json.dumps(report | {"cases": report["cases"] | results}) + "\n")
    if results.keys() >= {*LINES, "floor"}:
        plot(results, out / "bench.png")
    console.print(_table(results))
    raise typer.Exit(int(not all(target.is_met(value) for target, value in measured(results))))


def _run(title: str, case: Callable[[], Figures]) -> Figures:
    with console.status(title):
        figures = case()
    console.log(title, _scalars(figures))
    return figures


def _median_run(runs: list[Figures], figure: str) -> Figures:
    """It gets the faults of the worst run, so that repeating a case hides none."""
    faults = {name: max(run[name] for run in runs) for name in _FAULTS if name in runs[0] and name != figure}
    return sorted(runs, key=itemgetter(figure))[1] | faults | {"median_of": [run[figure] for run in runs]}


def _save(results: Results, scale: float, out: Path) -> None:
    report = {"machine": _machine(), "scale": scale, "cases": results}
    (out / "bench.json").write_text(json.dumps(report) + "\n")


def _cases(scale: float) -> dict[str, Callable[[], Figures]]:
    peak, planned = round(30_000 * scale), round(20_000 * scale)
    return {
        "peak": partial(sending.capped, peak),
        "flaky": partial(contention.flaky, peak),
        "skewed": partial(contention.skewed, peak // 3),
        "pills": partial(contention.pills, peak // 15, beside=peak // 3),
        "backlog": partial(contention.backlog, round(9000 * scale)),
        "heavy-user": heavy_user,
        "heavy-regimens": partial(heavy_user, regimens=True),
        "next": next_ringings,
        "alarms": alarms,
        "dev-clock": dev_clock,
        "history": history,
        "adherence": reports.a_year,
        "report": partial(reports.engagement, planned),
        "report-large": partial(reports.engagement, 10 * planned),
        "below": partial(reports.below, planned // 10),
        "below-large": partial(reports.below, planned),
        "rules": date_rules,
        "refusals": refusals,
        "uncapped": partial(sending.uncapped, peak),
        "uncapped-rotating": partial(sending.uncapped, peak, template="lunch"),
        "bullmq": partial(bullmq, peak),
        "release-rotating": partial(released, "uncapped-rotating", scale),
        "uncapped-loop": partial(sending.uncapped_with_the_loop, peak),
        "one-drug": partial(drugs, peak // 3, grouped=False),
        "six-drugs": partial(drugs, peak // 3, grouped=True),
        "direct": partial(direct, 10 * planned),
        "floor": partial(floor, peak),
        "apscheduler": partial(apscheduler, peak),
        "off-peak": partial(sending.off_peak, round(120 * scale)),
        "creator": partial(planning.creator, planned, runs=3),
        "creator-idle": partial(planning.creator, planned, idle=10 * planned, runs=3),
        "creator-large": partial(planning.creator, 10 * planned),
        "release-creator": partial(released, "creator-large", scale, with_random_ids=True),
        "receipts": partial(receipts, peak),
        "api": partial(api, planned // 2),
        "wide": partial(wide, planned // 20),
        "shared-put": partial(everyone.putting, planned),
        "shared-reach": partial(everyone.reaching, planned),
        "shared-send": partial(everyone.sending, planned),
        "broadcast": partial(everyone.broadcast, planned),
        "broadcast-large": partial(everyone.broadcast, 10 * planned),
        "permits": shared_parts.permits,
        "frames": partial(shared_parts.frames, round(1_000_000 * scale)),
        "cold-start": partial(cold_start, runs=15),
    }


def _machine() -> Figures:
    return {"cores": os.cpu_count(), "architecture": platform.machine(), "python": platform.python_version()}


def _scalars(figures: Figures) -> str:
    return ", ".join(
        f"{name} {value:,.5g}" for name, value in figures.items() if isinstance(value, int | float)
    )


def _table(results: Results) -> Table:
    table = Table("", "Measured", "Target", "")
    for target, value in measured(results):
        verdict = "[green]met" if target.is_met(value) else "[red]MISSED"
        table.add_row(target.what, f"{value:,.4g}", f"{target.side} {target.bound:g}", verdict)
    return table


if __name__ == "__main__":
    app()

import json
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from enum import StrEnum, auto
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from daybell.local.aws.runtime import keep_stdout_clear, stay_offline
from trials.sharded.chaos import run_chaos
from trials.sharded.conversion import convert
from trials.sharded.costs import measure_costs
from trials.sharded.races import race_a_move
from trials.sharded.targeting import explain_requests
from trials.verdict.checks import Finding
from trials.verdict.report import findings_table, report

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
console = Console(log_path=False)
log = partial(console.log, markup=False)

_TESTS = ("tests/stages", "tests/accounts", "tests/reports", "--ignore=tests/stages/test_server_outages.py")
"""Those that are left out start a MongoDB of their own."""


class Part(StrEnum):
    CONVERSION = auto()
    TARGETING = auto()
    RACES = auto()
    COSTS = auto()
    CHAOS = auto()
    TESTS = auto()


@app.command()
def main(
    only: Annotated[list[Part] | None, typer.Option(help="Runs this part. It can be repeated.")] = None,
    seed: Annotated[int | None, typer.Option(help="Replays the users of that chaos run.")] = None,
    users: Annotated[int, typer.Option(min=4000, help="For the chaos run.")] = 6000,
    out: Annotated[Path, typer.Option(help="The folder for the results, as JSON.")] = Path("build/sharded"),
) -> None:
    """Runs Daybell through a real mongos. Exits with 1 if a check fails."""
    stay_offline()
    keep_stdout_clear()
    folder, hold = Path(tempfile.mkdtemp(prefix="daybell-sharded-")), []
    out.mkdir(parents=True, exist_ok=True)
    for part in only or Part:
        log(f"Part {part}. Logs and data: {folder / part}")
        result = out / f"{part}.json"
        if part is Part.CHAOS:
            seed = random.randrange(10**6) if seed is None else seed
            evidence, more = run_chaos(folder / part, users, seed, log)
            hold.append(report(evidence, {"seed": seed, "users": users}, result, console, more))
        else:
            findings = list(_findings(part, folder / part))
            result.write_text(
                json.dumps([each._asdict() | {"holds": each.holds} for each in findings], indent=1)
            )
            console.print(findings_table(findings))
            hold += (each.holds for each in findings)
    if not all(hold):
        raise typer.Exit(1)
    shutil.rmtree(folder)


def _findings(part: Part, folder: Path) -> Iterator[Finding]:
    if part is Part.CONVERSION:
        yield from convert(folder)
    elif part is Part.TARGETING:
        yield from explain_requests(folder, log)
    elif part is Part.RACES:
        yield from race_a_move(folder)
    elif part is Part.COSTS:
        yield from measure_costs(folder, log)
    else:
        tests = subprocess.run([sys.executable, "-m", "pytest", "--sharded", "-q", *_TESTS], check=False)
        yield Finding("The exit code of the tests through mongos", abs(tests.returncode))


if __name__ == "__main__":
    app()

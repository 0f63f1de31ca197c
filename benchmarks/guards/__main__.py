import json
import shutil
import tempfile
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from benchmarks.guards.catalog import GUARDS, Guard
from benchmarks.guards.trial import Outcome, TrialError, Trials
from daybell.local.servers import MongoServer, ServerError

console = Console(stderr=True, highlight=False, markup=False, soft_wrap=True)


def main(
    names: Annotated[list[str] | None, typer.Argument(help="Guards or promises. Without any, all.")] = None,
    examples: Annotated[int, typer.Option(min=1, help="The most stories to try for a guard.")] = 200,
    seed: Annotated[int, typer.Option(help="Chooses the stories.")] = 1,
    as_json: Annotated[bool, typer.Option("--json", help="Print the outcomes as JSON too.")] = False,
) -> None:
    """Removes each guard in turn. Exits with 1 if the state machine doesn't notice one.

    Example: make guards ARGS="P2 quiet-hours --seed 7"
    """
    guards = _chosen(set(names or ()))
    folder = Path(tempfile.mkdtemp(prefix="daybell-guards-"))
    try:
        with MongoServer(folder / "mongo", expire=False) as mongo:
            trials = Trials(folder, mongo.uri, examples, seed)
            outcomes = [_shown(trials.run(guard)) for guard in guards]
    except (LookupError, ServerError, TrialError) as error:
        console.print(error, style="red")
        raise typer.Exit(3) from None
    shutil.rmtree(folder)
    caught = sum(outcome.check is not None for outcome in outcomes)
    console.print(f"The machine caught {caught} of {len(outcomes)} removals.")
    if as_json:
        print(json.dumps([outcome._asdict() for outcome in outcomes], indent=1))
    raise typer.Exit(int(caught < len(outcomes)))


def _chosen(names: set[str]) -> list[Guard]:
    known = dict.fromkeys(name for guard in GUARDS for name in (guard.promise, guard.name))
    if unknown := sorted(names.difference(known)):
        raise typer.BadParameter(f"{unknown[0]!r} is none of: {', '.join(known)}")
    return [guard for guard in GUARDS if not names or names & {guard.promise, guard.name}]


def _shown(outcome: Outcome) -> Outcome:
    verdict = (
        f"story {outcome.examples}: {outcome.check}"
        if outcome.check
        else f"SURVIVED {outcome.examples} stories"
    )
    console.print(f"{outcome.promise} {outcome.guard:<29} {verdict}", style=None if outcome.check else "red")
    return outcome


if __name__ == "__main__":
    typer.run(main)

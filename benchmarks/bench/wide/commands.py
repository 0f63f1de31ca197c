"""A run of every command that reaches a deployment."""

import json
from collections.abc import Iterator
from pathlib import Path

import typer

from benchmarks.bench.wide.population import NOW, SUBJECTS
from benchmarks.bench.wide.routes import SHARED
from daybell.cli.main import app

_LOCAL = {"demo", "dev", "simulate"}


def every_command() -> set[str]:
    names, group = set[str](), typer.main.get_group(app)
    for name in group.commands.keys() - _LOCAL:
        command = group.resolve_command(typer.Context(group), [name])[1]
        names |= {f"{name} {each}" for each in getattr(command, "commands", ())} or {name}
    return names


def runs(folder: Path, database: str) -> Iterator[tuple[str, list[str]]]:
    """Yields each one's name, which is how it begins, and the rest of its arguments."""
    subject = SUBJECTS["app"]
    for name in ("status", "doctor", "forecast", "report", "adherence --below=0.8"):
        yield name, []
    yield from (("explain", [subject]), ("adherence", [subject]), ("export", [str(folder / "export.jsonl")]))
    yield from (("pause", []), ("import --dry-run", [str(folder / "export.jsonl")]), ("resume", []))
    for kind, body in SHARED.items():
        (file := folder / f"{kind}.json").write_text(json.dumps(body))
        yield f"{kind} put --dry-run", ["typed", str(file)]
        yield f"{kind} put", ["typed", str(file)]
        yield f"{kind} list", []
        if kind == "broadcasts":
            yield from (("broadcasts show", ["typed"]), ("broadcasts cancel --dry-run", ["typed"]))
        yield f"{kind} delete", ["typed"]
    yield "defaults adopt", ["walk"]
    (erased := folder / "erased.txt").touch()
    yield (
        "restore --dry-run",
        [f"--database={database}", f"--backup-at={NOW.isoformat()}", f"--erased={erased}"],
    )

"""One guard's trial, in processes of its own that import a copy of the package."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import daybell
from benchmarks.guards.catalog import Guard
from daybell.settings import shipped

_STEPS = 5
_LONGEST_SEARCH_SECONDS = 1800


class TrialError(Exception):
    """The trial says nothing about its guard."""


class Outcome(NamedTuple):
    promise: str
    guard: str
    check: str | None
    """The one that failed. None if the machine noticed nothing."""
    examples: int


@dataclass(frozen=True)
class Trials:
    folder: Path
    mongo_uri: str
    examples: int
    seed: int

    def __post_init__(self) -> None:
        """Copies the package once, so that editing the checkout can't disturb a run."""
        package = self.folder / "intact" / "daybell"
        shutil.copytree(Path(daybell.__file__).parent, package)
        shutil.copytree(shipped("functions"), package / "functions")
        shutil.copy(shipped("daybell.toml"), package)

    def run(self, guard: Guard) -> Outcome:
        """A story counts only if it breaks a promise without the guard, and none with it."""
        package = self.folder / guard.name / "daybell"
        shutil.copytree(self.folder / "intact", package.parent)
        (package / guard.cut.file).write_text(guard.cut.applied(package))
        found = self._search(guard.name, guard)
        if "story" in found and (anyway := self._search("intact", guard, story=found["story"]).get("check")):
            raise TrialError(f"{guard.name}: the story fails with the guard in place too ({anyway})")
        return Outcome(guard.promise, guard.name, found.get("check"), found["examples"])

    def _search(self, copy: str, guard: Guard, **more: str) -> dict[str, Any]:
        """Each copy has its own database, since a guard can be an index."""
        where = {"uri": self.mongo_uri, "database": copy, "rules": [guard.rule]}
        options = where | {"steps": _STEPS, "examples": self.examples, "seeded": self.seed} | more
        log = self.folder / copy / "search.log"
        with log.open("w") as errors:
            try:
                printed = subprocess.check_output(
                    [sys.executable, "-m", "tests.machine.search", json.dumps(options)],
                    cwd=Path(__file__).parents[2],
                    env=os.environ | {"PYTHONPATH": str(log.parent), "PYTHONHASHSEED": "0"},
                    stderr=errors,
                    timeout=_LONGEST_SEARCH_SECONDS,
                )
            except subprocess.SubprocessError as error:
                raise TrialError(f"{guard.name}: the search crashed or hung; see {log}") from error
        found: dict[str, Any] = json.loads(printed.splitlines()[-1])
        if not Path(found["package"]).is_relative_to(log.parent):
            raise TrialError(f"{guard.name}: the search imported {found['package']}, not the copy")
        return found

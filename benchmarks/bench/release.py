"""Runs a case of the last release's own benchmarks, on its own code and libraries."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from benchmarks.bench import random_ids
from benchmarks.bench.fixtures import Figures
from trials.lab import LabError
from trials.upgrade.versions import LAST_RELEASE, install_release


def released(case: str, scale: float, *, with_random_ids: bool = False) -> Figures:
    program = [random_ids.__file__] if with_random_ids else ["-m", "benchmarks.bench"]
    release = install_release(LAST_RELEASE)
    for requirements in ("requirements-dev.txt", "benchmarks/requirements.txt"):
        install = [str(release.python), "-m", "pip", "install", "--quiet", "--no-deps", "-r", requirements]
        subprocess.run(install, cwd=release.root, check=True)
    with tempfile.TemporaryDirectory(prefix="daybell-bench-") as folder:
        # Its exit code says whether it met its own targets, which doesn't matter here.
        done = subprocess.run(
            [release.python, *program, case, f"--scale={scale}", f"--out={folder}"],
            cwd=release.root,
            env=os.environ | release.variables,
            capture_output=True,
            text=True,
        )
        if not (report := Path(folder, "bench.json")).exists():
            raise LabError(f"{case} failed on {LAST_RELEASE}:\n{done.stderr[-2000:]}")
        return dict(json.loads(report.read_text())["cases"][case])

"""The releases that today's code upgrades from, and their installation."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

FIRST_RELEASE = "aa3c4bb"
"""It stores format 1. It has no answers, follow-ups, caregivers, notifications, events or ETags."""
LAST_RELEASE = "e0f0f08"
"""It stores format 1.1."""
RELEASES = (FIRST_RELEASE, LAST_RELEASE)

CHECKOUT = Path(__file__).resolve().parents[2]


class Version(NamedTuple):
    name: str
    root: Path
    """The top of its source tree."""
    python: Path

    @property
    def package(self) -> Path:
        return self.root / "layers/core/daybell"

    @property
    def variables(self) -> dict[str, str]:
        """The environment variables under which `python` imports this version's package."""
        return {"PYTHONPATH": str(self.package.parent)}


TODAY = Version("new", CHECKOUT, Path(sys.executable))


def install_release(commit: str) -> Version:
    """Unpacks the release into build/, with a virtual environment from its own lock file. Later runs reuse it."""
    root = (CHECKOUT / "build/releases" / sys.implementation.cache_tag / commit).resolve()
    release = Version("old", root, root / ".venv/bin/python")
    finished = root / ".venv/installed"
    if not finished.exists():
        shutil.rmtree(root, ignore_errors=True)
        root.mkdir(parents=True)
        _run("git", "-C", CHECKOUT, "archive", "--output", root / "source.tar", commit)
        _run("tar", "-xf", root / "source.tar", "-C", root)
        _run(sys.executable, "-m", "venv", root / ".venv")
        _run(release.python, "-m", "pip", "install", "--no-deps", "-r", root / "requirements.txt")
        finished.touch()
    return release


def _run(*command: str | Path) -> None:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"A release couldn't be installed: {' '.join(map(str, command))}\n{done.stderr}")

"""Debian packages, where they can be installed without getting stuck on a prompt."""

import os
import shutil
import subprocess
import sys


def try_install(package: str) -> None:
    """The caller looks for the package afterwards: apt has already said why, if it failed."""
    root = _as_root()
    if root is None or not shutil.which("apt-get"):
        return
    print(f"Installing {package} with apt", file=sys.stderr, flush=True)
    apt = [*root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-q", "-o", "DPkg::Lock::Timeout=120"]
    for step in (["update"], ["install", "--yes", "--no-install-recommends", package]):
        subprocess.run([*apt, *step], stdin=subprocess.DEVNULL, stdout=sys.stderr, check=False)


def _as_root() -> list[str] | None:
    """The words that run a command as root, or None where there are none."""
    if os.geteuid() == 0:
        return []
    if not shutil.which("sudo"):
        return None
    return ["sudo"] if sys.stdin.isatty() else ["sudo", "--non-interactive"]

"""Installs Debian packages, if that is possible without hanging on a prompt that nobody can answer."""

import os
import shutil
import subprocess
import sys


def try_install(package: str) -> None:
    """Tries to install a package. apt prints any failure itself, so the caller only checks for the package."""
    root = _root_command_prefix()
    if root is None or not shutil.which("apt-get"):
        return
    print(f"Installing {package} with apt", file=sys.stderr, flush=True)
    apt = [*root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-q", "-o", "DPkg::Lock::Timeout=120"]
    for step in (["update"], ["install", "--yes", "--no-install-recommends", package]):
        subprocess.run([*apt, *step], stdin=subprocess.DEVNULL, stdout=sys.stderr, check=False)


def _root_command_prefix() -> list[str] | None:
    """Returns what to put before a command to run it as root, or None if there is no way to do so."""
    if os.geteuid() == 0:
        return []
    if not shutil.which("sudo"):
        return None
    return ["sudo"] if sys.stdin.isatty() else ["sudo", "--non-interactive"]

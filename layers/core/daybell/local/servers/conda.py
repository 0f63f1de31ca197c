"""Installs programs from conda-forge into a cache folder, without needing root."""

import asyncio
import fcntl
import os
import shutil
import sys
from pathlib import Path

from daybell.local.servers.errors import ServerError

_COMPLETE_MARKER = ".complete"


def installed(package: str, version: str) -> Path:
    """Returns the package's `bin` folder, installing the package first if it isn't in the cache."""
    prefix = cache_dir() / f"{package}-{version}"
    if not (prefix / _COMPLETE_MARKER).exists():
        try:
            _install_once(f"{package} {version}.*", prefix)
        except OSError as error:
            raise ServerError(
                f"Can't install {package} in {prefix}: {error}. Set DAYBELL_CACHE_DIR to a writable folder."
            ) from error
    return prefix / "bin"


def cache_dir() -> Path:
    if chosen := os.environ.get("DAYBELL_CACHE_DIR"):
        return Path(chosen).expanduser().absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "daybell"


def _install_once(spec: str, prefix: Path) -> None:
    """Installs into `prefix` under a lock, and then writes a marker file to show that the install finished.

    Installing elsewhere and renaming the folder wouldn't work, because the installed files contain its path.
    """
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with (prefix.parent / "install.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / _COMPLETE_MARKER).exists():
            shutil.rmtree(prefix, ignore_errors=True)
            asyncio.run(_install(spec, prefix))
            (prefix / _COMPLETE_MARKER).touch()


async def _install(spec: str, prefix: Path) -> None:
    try:
        import rattler
    except ImportError:
        raise ServerError(
            f"{spec} isn't installed, and fetching it needs the local extra: pip install 'daybell[local]'"
        ) from None
    downloads = prefix.parent / "downloads"
    _report(f"Installing {spec} from conda-forge into {prefix}")
    try:
        gateway = rattler.Gateway(cache_dir=downloads / "index", show_progress=True)
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], [spec], gateway=gateway, virtual_packages=machine)
        _report(f"Fetching {len(records)} packages, {sum(each.size or 0 for each in records) / 1e6:.0f} MB")
        await rattler.install(records, prefix, cache_dir=downloads / "packages", execute_link_scripts=False)
    except Exception as error:  # rattler's exceptions have no common base class.
        raise ServerError(
            f"Can't install {spec} from conda-forge: {error}\n"
            "Check the network and try again, or install it yourself and put it on PATH."
        ) from error


def _report(progress: str) -> None:
    print(progress, file=sys.stderr, flush=True)

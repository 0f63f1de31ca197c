"""Builds the Lambda layer from wheels, without Docker. The same sources give the same bytes.

The layer carries its bytecode: /opt is read-only, so Lambda would compile every import at every cold start.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from daybell.domain.errors import ConfigError
from daybell.local.servers import ServerError, conda

ROOT = Path(__file__).parents[1]
PYTHON_VERSION = "3.13"

_CACHE = ROOT / "build/layer"
_PLATFORMS = ("manylinux2014", "manylinux_2_28", "manylinux_2_34")  # Amazon Linux 2023 has glibc 2.34
_NOT_SHIPPED = ("__pycache__", ".*")
_WHEEL_ONLY = ("local", "cli")


def build_layer(target: Path, machine: str = "aarch64") -> Path:
    requirements = (ROOT / "layers/core/requirements.txt").read_text(encoding="utf-8").splitlines()
    shutil.copyfile(libraries(requirements, machine), target)
    with _scratch() as folder:
        package = folder / "daybell"
        shutil.copytree(ROOT / "layers/core/daybell", package, ignore=shutil.ignore_patterns(*_NOT_SHIPPED))
        for name in _WHEEL_ONLY:
            shutil.rmtree(package / name)
        shutil.copyfile(ROOT / "daybell.toml", package / "daybell.toml")
        _append(folder, target)
    return target


def libraries(requirements: Sequence[str], machine: str) -> Path:
    """A zip of exactly these pins under python/, kept until they or this file change."""
    recipe = "\n".join([*requirements, Path(__file__).read_text(encoding="utf-8")])
    cached = _CACHE / f"{machine}-{hashlib.sha256(recipe.encode()).hexdigest()[:16]}.zip"
    if not cached.exists():
        with _scratch() as folder:
            _install(requirements, machine, folder / "python")
            _append(folder / "python", folder / "libraries.zip")
            (folder / "libraries.zip").replace(cached)  # whole or absent, whoever else is building it
    return cached


def lambda_python() -> Path:
    """Only a Python of Lambda's version writes bytecode that Lambda reads."""
    if sys.version.startswith(f"{PYTHON_VERSION}."):
        return Path(sys.executable)
    try:
        return conda.installed("python", PYTHON_VERSION) / "python"
    except ServerError as error:
        raise ConfigError(f"The layer needs Python {PYTHON_VERSION} as the one in .venv. {error}") from None


@contextmanager
def _scratch() -> Iterator[Path]:
    _CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=_CACHE) as folder:
        yield Path(folder)


def _install(requirements: Sequence[str], machine: str, folder: Path) -> None:
    pins = folder.with_name("requirements.txt")
    pins.write_text("\n".join(requirements), encoding="utf-8")
    wheels = ["--only-binary=:all:", "--implementation=cp", f"--python-version={PYTHON_VERSION}"]
    wheels += [f"--platform={platform}_{machine}" for platform in _PLATFORMS]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    _run([*pip, "--no-deps", "--no-compile", *wheels, f"--target={folder}", f"--requirement={pins}"])
    # Scripts name this machine's Python, and RECORD holds their hashes.
    shutil.rmtree(folder / "bin", ignore_errors=True)
    for record in folder.glob("*.dist-info/RECORD"):
        record.unlink()


def _append(folder: Path, archive: Path) -> None:
    """Zips carry no usable times, so the bytecode is of the kind that Python doesn't check against its source."""
    options = ["-q", "--invalidation-mode=unchecked-hash", "-d", "/opt/python"]
    _run([str(lambda_python()), "-s", "-P", "-m", "compileall", *options, str(folder)])
    with ZipFile(archive, "a") as layer:
        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            entry = ZipInfo(f"python/{path.relative_to(folder).as_posix()}")
            entry.external_attr = 0o100644 << 16  # Lambda reads as another user, whatever our umask
            layer.writestr(entry, path.read_bytes(), ZIP_DEFLATED)


def _run(command: Sequence[str]) -> None:
    """Without PYTHON* variables, some of which move or change bytecode."""
    variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    done = subprocess.run(command, env=variables | {"PYTHONHASHSEED": "0"}, capture_output=True, text=True)
    if done.returncode:
        raise ConfigError(f"The layer can't be built:\n{done.stdout}{done.stderr}")

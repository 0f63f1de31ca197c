"""Builds the Lambda layer from wheels, without Docker. The same sources give the same bytes.

The layer includes bytecode. Lambda's /opt is read-only, so every cold start would otherwise compile each import.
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

import daybell
from daybell.domain.errors import ConfigError
from daybell.local.servers import ServerError, conda
from daybell.settings import shipped

PYTHON_VERSION = "3.13"

_PLATFORMS = ("manylinux2014", "manylinux_2_28", "manylinux_2_34")  # Amazon Linux 2023 has glibc 2.34
_NOT_SHIPPED = ("__pycache__", ".*")
_NOT_IN_LAYER = ("cdk", "cli", "local", "functions", "layers", "stacks")
"""The tools, and the folders that only an installed package has."""


def build_layer(target: Path, machine: str = "aarch64", config: Path | None = None) -> Path:
    shutil.copyfile(libraries(requirements(), machine), target)
    with _temporary_folder() as folder:
        package = folder / "daybell"
        shutil.copytree(Path(daybell.__file__).parent, package, ignore=shutil.ignore_patterns(*_NOT_SHIPPED))
        for name in _NOT_IN_LAYER:
            shutil.rmtree(package / name, ignore_errors=True)
        shutil.copyfile(config or shipped("daybell.toml"), package / "daybell.toml")
        _compile_and_zip(folder, target)
    return target


def requirements() -> list[str]:
    return shipped("layers/core/requirements.txt").read_text(encoding="utf-8").splitlines()


def libraries(pins: Sequence[str], machine: str) -> Path:
    """Returns a zip of exactly these pinned packages. It is cached until the pins or this file change."""
    recipe = "\n".join([*pins, Path(__file__).read_text(encoding="utf-8")])
    cached = _cache() / f"{machine}-{hashlib.sha256(recipe.encode()).hexdigest()[:16]}.zip"
    if not cached.exists():
        with _temporary_folder() as folder:
            _install(pins, machine, folder / "python")
            _compile_and_zip(folder / "python", folder / "libraries.zip")
            (folder / "libraries.zip").replace(cached)  # atomic, so a parallel build never sees half a zip
    return cached


def lambda_python() -> Path:
    """Returns a Python of Lambda's version, installing one if needed. Bytecode differs between versions."""
    if sys.version.startswith(f"{PYTHON_VERSION}."):
        return Path(sys.executable)
    try:
        return conda.installed("python", PYTHON_VERSION) / "python"
    except ServerError as error:
        raise ConfigError(f"The layer needs Python {PYTHON_VERSION}. {error}") from None


def _cache() -> Path:
    return conda.cache_dir() / "layer"


@contextmanager
def _temporary_folder() -> Iterator[Path]:
    _cache().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=_cache()) as folder:
        yield Path(folder)


def _install(pins: Sequence[str], machine: str, folder: Path) -> None:
    listed = folder.with_name("requirements.txt")
    listed.write_text("\n".join(pins), encoding="utf-8")
    wheels = ["--only-binary=:all:", "--implementation=cp", f"--python-version={PYTHON_VERSION}"]
    wheels += [f"--platform={platform}_{machine}" for platform in _PLATFORMS]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    _run([*pip, "--no-deps", "--no-compile", *wheels, f"--target={folder}", f"--requirement={listed}"])
    # These differ between machines: scripts contain the path of this Python, and RECORD has their hashes.
    shutil.rmtree(folder / "bin", ignore_errors=True)
    for record in folder.glob("*.dist-info/RECORD"):
        record.unlink()


def _compile_and_zip(folder: Path, archive: Path) -> None:
    """Compiles the folder and adds it to the archive, under python/.

    The zip keeps no real file times, so the bytecode is marked for Python to use without comparing it to its
    source.
    """
    options = ["-q", "--invalidation-mode=unchecked-hash", "-d", "/opt/python"]
    _run([str(lambda_python()), "-s", "-P", "-m", "compileall", *options, str(folder)])
    with ZipFile(archive, "a") as layer:
        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            entry = ZipInfo(f"python/{path.relative_to(folder).as_posix()}")
            entry.external_attr = 0o100644 << 16  # readable by Lambda's user, whatever our umask is
            layer.writestr(entry, path.read_bytes(), ZIP_DEFLATED)


def _run(command: Sequence[str]) -> None:
    """Runs a command without the PYTHON* environment variables, some of which move or change bytecode."""
    variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    done = subprocess.run(command, env=variables | {"PYTHONHASHSEED": "0"}, capture_output=True, text=True)
    if done.returncode:
        raise ConfigError(f"The layer can't be built:\n{done.stdout}{done.stderr}")

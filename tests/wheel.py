"""Builds Daybell's wheel, and installs it outside the checkout.

No package index is used: the dependencies are symlinked from the environment that runs the tests.
"""

import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import distribution, distributions
from pathlib import Path

from packaging.requirements import Requirement

CHECKOUT = Path(__file__).parents[1]
PACKAGED = ["pyproject.toml", "README.md", ".gitignore", "daybell.toml", "functions", "layers", "stacks"]


def run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def pip(*arguments):
    run(sys.executable, "-m", "pip", "--isolated", "--disable-pip-version-check", *arguments)


def build(source, folder):
    pip("wheel", "--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir", "-w", folder, source)
    [wheel] = folder.glob("*.whl")
    return wheel


def link_dependencies(package, site, extras=()):
    """Links only the dependencies that the metadata declares, so that a missing one fails as it would for a user."""
    for needed in map(Requirement, package.requires or ()):
        if needed.marker and not any(needed.marker.evaluate({"extra": extra}) for extra in ("", *extras)):
            continue
        dependency = distribution(needed.name)
        assert needed.specifier.contains(dependency.version, prereleases=True), needed
        for top in {file.parts[0] for file in dependency.files} - {"..", "__pycache__"}:
            if not (site / top).exists():
                (site / top).symlink_to(dependency.locate_file(top))
        link_dependencies(dependency, site, needed.extras)


def copy_source(folder):
    for name in PACKAGED:
        (shutil.copytree if (CHECKOUT / name).is_dir() else shutil.copy)(CHECKOUT / name, folder / name)
    return folder


def install(wheel, home, extras=()):
    """Returns the bin folder of a new environment."""
    venv.create(home, symlinks=True)
    pip("--python", home / "bin/python", "install", "--no-index", "--no-deps", "--no-compile", wheel)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": home}))
    [package] = distributions(path=[str(site)])
    link_dependencies(package, site, extras)
    return home / "bin"

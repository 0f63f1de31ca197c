"""Finds MongoDB, ActiveMQ, Java and Node on this machine."""

import os
import shutil
import subprocess
from pathlib import Path

from daybell.local.servers import conda
from daybell.local.servers.errors import ServerError

ACTIVEMQ_JAR = Path("bin/activemq.jar")
NO_ACTIVEMQ = (
    "ActiveMQ isn't installed. Get it with `sudo apt-get install activemq` or `brew install activemq`, "
    "or unpack ActiveMQ Classic and set ACTIVEMQ_HOME to its folder."
)

_HOMEBREW = [Path(root, "opt") for root in ("/opt/homebrew", "/usr/local", "/home/linuxbrew/.linuxbrew")]
_ACTIVEMQ_HOMES = [Path("/usr/share/activemq"), *(root / "activemq/libexec" for root in _HOMEBREW)]
# The Node versions on which the pinned jsii, a dependency of aws-cdk-lib, runs without a warning. Review them
# whenever that pin changes.
_NODE_MAJORS = ("22", "24", "26")
_NODE_LTS = "24"


def find_mongod() -> Path:
    """Returns DAYBELL_MONGOD if it is set, else the mongod on PATH, else MongoDB 8.0 installed from conda-forge."""
    chosen = os.environ.get("DAYBELL_MONGOD")
    if found := shutil.which(Path(chosen).expanduser().absolute() if chosen else "mongod"):
        return Path(found).absolute()
    if chosen:
        raise ServerError(f"DAYBELL_MONGOD is {chosen!r}, which isn't a program. Name mongod, or unset it.")
    return conda.installed("mongodb", "8.0") / "mongod"


def find_node() -> Path:
    """Returns the folder of a node and npm that the CDK supports, from PATH or else installed from conda-forge."""
    node = shutil.which("node")
    if node and Path(node).with_name("npm").exists() and _node_major(node) in _NODE_MAJORS:
        return Path(node).absolute().parent
    return conda.installed("nodejs", _NODE_LTS)


def find_activemq() -> Path | None:
    """Returns ActiveMQ's home folder: ACTIVEMQ_HOME if it is set, else Debian's or Homebrew's, else None."""
    chosen = os.environ.get("ACTIVEMQ_HOME")
    homes = [Path(chosen).expanduser().absolute()] if chosen else _ACTIVEMQ_HOMES
    home = next((home for home in homes if (home / ACTIVEMQ_JAR).is_file()), None)
    if chosen and home is None:
        raise ServerError(f"ACTIVEMQ_HOME is {chosen!r}, which has no {ACTIVEMQ_JAR}. Correct or unset it.")
    return home


def find_java() -> Path:
    """Returns the java of JAVA_HOME, else Homebrew's, else the one on PATH.

    PATH comes last because macOS has a stub there that only tells the user to install Java.
    """
    homes = [os.environ.get("JAVA_HOME"), *(root / "openjdk" for root in _HOMEBREW)]
    for candidate in [*(Path(home, "bin/java") for home in homes if home), Path("java")]:
        if found := shutil.which(candidate):
            return Path(found).absolute()
    raise ServerError("ActiveMQ needs Java. Install Java 17 or later, and put it on PATH or set JAVA_HOME.")


def _node_major(node: str) -> str | None:
    try:
        version = subprocess.run([node, "--version"], capture_output=True, text=True, timeout=30).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    return version.removeprefix("v").partition(".")[0]

"""Installs the clients into a temporary folder, and runs the check in a network that has only loopback.

Both clients go to production by default. In that network they can't, whatever they try. It needs Linux.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from daybell.local.servers.programs import find_node

_ISOLATED = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
_INSTALL = (
    "npm install --ignore-scripts --omit=optional --no-audit --no-fund --no-update-notifier --loglevel=error"
)


def main() -> None:
    if not shutil.which("unshare") or subprocess.run([*_ISOLATED, "true"], check=False).returncode:
        sys.exit("This check needs `unshare`, `ip`, and permission to make a network namespace.")
    environment = os.environ | {"PATH": f"{find_node()}{os.pathsep}{os.environ['PATH']}"}
    with TemporaryDirectory(prefix="daybell-sandboxes-") as folder:
        for name in ("package.json", "clients.mjs"):
            shutil.copy(Path(__file__).with_name(name), folder)
        if subprocess.run(_INSTALL.split(), cwd=folder, env=environment, check=False).returncode:
            sys.exit("The clients could not be installed.")
        check = [*_ISOLATED, sys.executable, "-m", "benchmarks.sandboxes.check", folder]
        sys.exit(subprocess.run(check, env=environment, check=False).returncode)


if __name__ == "__main__":
    main()

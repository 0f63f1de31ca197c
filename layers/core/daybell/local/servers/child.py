"""A child process that dies with its parent, however the parent dies."""

import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path

# The shell leaves a watchdog behind and becomes the program. The watchdog reads a pipe that only the parent
# writes to, so the read ends even when the parent is SIGKILLed, and then it kills its own process group.
# PR_SET_PDEATHSIG can't do this: it is Linux only, and fires when the starting thread ends.
_WITH_WATCHDOG = 'exec 3<&0 </dev/null; (read -r _ <&3; kill -s KILL 0) & exec "$@" 3<&-'


class Child:
    """Runs in a session of its own, so Ctrl-C reaches the parent alone and the parent picks the order."""

    def __init__(self, command: Sequence[str | Path], *, log: Path, cwd: Path | None = None) -> None:
        with log.open("wb") as output:
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", _WITH_WATCHDOG, "daybell-watchdog", *command],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=subprocess.STDOUT,
                cwd=cwd,
                start_new_session=True,
            )

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def exit_code(self) -> int | None:
        """None while it runs."""
        return self._process.poll()

    def stop(self, patience: float = 20) -> None:
        """Ask it to shut down, and kill it if it hasn't after `patience` seconds."""
        try:
            self._process.terminate()
            self.thaw()
            self._process.wait(patience)
        except subprocess.TimeoutExpired:
            pass
        finally:
            self.kill()

    def kill(self) -> None:
        self._process.kill()
        self._process.communicate()  # Closing the pipe dismisses the watchdog.

    def freeze(self) -> None:
        self._process.send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self._process.send_signal(signal.SIGCONT)

"""The Python end of client/test/phones.mjs. client/test/phone.mjs lists a phone's fields and commands."""

import fcntl
import hashlib
import json
import os
import subprocess
import uuid
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from daybell.local.servers import find_node

CLIENT = Path(__file__).parents[2] / "client"
TAP = "expo.modules.notifications.actions.DEFAULT"
DONE, SNOOZE = "daybell.done", "daybell.snooze"


def run_in_client(*command: str | Path, folder: Path = CLIENT) -> str:
    """Runs a command with Node on the path, by default in client/, and returns its output."""
    environment = os.environ | {"PATH": f"{find_node()}{os.pathsep}{os.environ['PATH']}"}
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8")
    if result.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def install_packages(folder: Path = CLIENT) -> None:
    """Installs the locked packages, unless they are there."""
    lock = folder / "package-lock.json"
    installed = folder / "node_modules" / f".installed-{hashlib.sha256(lock.read_bytes()).hexdigest()}"
    with lock.open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)  # The tests' workers share node_modules.
        if not installed.exists():
            run_in_client("npm", "ci", folder=folder)
            installed.touch()


def running_phones(api_url: str, zone: str, source: Path = CLIENT / "src") -> subprocess.Popen[str]:
    """Starts the process in which the phones live. `zone` is that of their `Date`, and `source` has their client."""
    return subprocess.Popen(
        [find_node() / "node", CLIENT / "test/phones.mjs", api_url, source],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        env=os.environ | {"TZ": zone},
    )


class Push(NamedTuple):
    """A push as a provider's sandbox accepted it."""

    provider: str
    payload: dict[str, Any]
    tag: str | None
    """A silent push may have none."""
    apns_expiration: int | None = None

    @classmethod
    def accepted(cls, provider: str, body: dict[str, Any], headers: Mapping[str, str]) -> "Push":
        if provider == "expo":
            return cls(provider, body, body.get("tag"))
        if provider == "fcm":
            return cls(provider, body["message"], body["message"]["data"].get("tag"))
        return cls(provider, body, headers.get("apns-collapse-id"), int(headers.get("apns-expiration", 0)))


class ThrownError(Exception):
    def __init__(self, thrown: dict[str, Any]) -> None:
        super().__init__(f"{thrown['name']}: {thrown['message']}\n{thrown['stack']}")
        self.thrown = thrown


class Phone:
    """Each command returns once the app has nothing left to do without time passing."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        assert process.stdin
        assert process.stdout
        self._commands, self._answers = process.stdin, process.stdout
        self._id = uuid.uuid4().hex
        self.set(nativeToken=self._id)

    def do(self, command: str, *parameters: object) -> Any:
        print(json.dumps([self._id, command, *parameters]), file=self._commands, flush=True)
        answer = json.loads(self._answers.readline())
        if "error" in answer:
            raise ThrownError(answer["error"])
        return answer.get("value")

    def __getitem__(self, field: str) -> Any:
        return self.do("get", field)

    def set(self, **fields: object) -> None:
        self.do("set", fields)

    def call(self, method: str, *parameters: object) -> Any:
        return self.do("call", method, *parameters)

    def sign_in(self, user: str) -> None:
        self.set(session={"userId": user, "accessToken": f"dev:{user}"})

    def start(self, **options: object) -> Any:
        """A cold start. With `backgroundTasks=True` the app has the example's tasks."""
        self.do("launch", options)
        return self.call("start")

    def come_to_front(self) -> None:
        self.do("resume")

    def wait(self, seconds: float) -> None:
        self.do("wait", seconds)

    def wait_until(self, instant: datetime) -> None:
        self.do("waitUntil", instant.isoformat())

    def reboot(self, seconds_off: float = 60) -> None:
        self.do("switchOff")
        self.wait(seconds_off)
        self.do("switchOn")

    def receive(self, push: Push) -> None:
        """The push arrives, whatever the network."""
        self.do("receive", *push)

    def deliver(self, push: Push) -> None:
        """The push is left to Apple or Google, so it may arrive now, later or never."""
        self.do("deliver", *push)

    def press(self, push: Push | str, button: str) -> None:
        """Takes a push, or the tag of a notification."""
        self.do("press", push if isinstance(push, str) else push.tag, button)

    @property
    def token(self) -> str:
        return f"ExponentPushToken[{self['nativeToken']}]"

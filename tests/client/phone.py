"""The Python end of client/test/phones.mjs."""

import json
import os
import subprocess
import uuid
from pathlib import Path
from typing import Any, NamedTuple

from daybell.local.servers import find_node

CLIENT = Path(__file__).parents[2] / "client"
TAP = "expo.modules.notifications.actions.DEFAULT"
DONE, SNOOZE = "daybell.done", "daybell.snooze"


def running_phones(api_url, zone, source=CLIENT / "src"):
    """Starts the process in which the phones live. `zone` is that of their `Date`, and `source` has their client."""
    return subprocess.Popen(
        [find_node() / "node", CLIENT / "test/phones.mjs", api_url, source],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        env=os.environ | {"TZ": zone},
    )


def as_date(text):
    """A parameter that reaches the app as a JavaScript `Date`."""
    return {"$date": text}


class Push(NamedTuple):
    """A push as a provider's sandbox accepted it."""

    provider: str
    payload: dict[str, Any]
    tag: str


def accepted_for(phone, expo, apns=None, fcm=None):
    """Returns the pushes that these sandboxes have accepted for the phone."""
    expo_token, native_token = phone.token, phone["nativeToken"]
    expo = [each.push for each in expo.accepted if each.push["to"] == expo_token]
    apns, fcm = (
        [each for each in box.accepted if each.token == native_token] if box else [] for box in (apns, fcm)
    )
    return [
        *(Push("expo", push, push["tag"]) for push in expo),
        *(Push("apns", push.payload, push.headers["apns-collapse-id"]) for push in apns),
        *(Push("fcm", push.payload["message"], push.payload["message"]["data"]["tag"]) for push in fcm),
    ]


class ThrownError(Exception):
    def __init__(self, thrown):
        super().__init__(f"{thrown['name']}: {thrown['message']}\n{thrown['stack']}")
        self.thrown = thrown


class Phone:
    """Each command returns once the app has nothing left to do without time passing."""

    def __init__(self, process):
        self._process = process
        self._id = uuid.uuid4().hex
        self.set(nativeToken=self._id)

    def do(self, command, *parameters):
        print(json.dumps([self._id, command, *parameters]), file=self._process.stdin, flush=True)
        answer = json.loads(self._process.stdout.readline())
        if "error" in answer:
            raise ThrownError(answer["error"])
        return answer.get("value")

    def __getitem__(self, field):
        return self.do("get", field)

    def set(self, **fields):
        self.do("set", fields)

    def call(self, method, *parameters):
        return self.do("call", method, *parameters)

    def sign_in(self, user):
        self.set(session={"userId": user, "accessToken": f"dev:{user}"})

    def start(self, **options):
        """A cold start."""
        self.do("launch", options)
        return self.call("start")

    def come_to_front(self):
        self.do("emit", "change", "active")

    def wait(self, seconds):
        self.do("wait", seconds)

    def receive(self, push):
        self.do("receive", *push)

    def press(self, push, button):
        self.do("press", push.tag, button)

    @property
    def token(self):
        return f"ExponentPushToken[{self['nativeToken']}]"

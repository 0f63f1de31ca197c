"""A stand-in phone in the hands of a story's user."""

import json
from collections.abc import Callable
from datetime import datetime
from subprocess import Popen
from typing import Any
from zlib import crc32

from trials.phones.model.diary import Diary, Press
from trials.phones.model.story import HOUR, MINUTE, START, Device, Kind, Step, User
from trials.phones.screen import lines_of, read_shown
from trials.phones.stand_in import DONE, SNOOZE, TAP, Phone, Push

_PERIODIC_TASK_ON_ANDROID = 12 * HOUR
_NOTICED_WITHIN = 20 * MINUTE
_FIELDS: dict[Kind, dict[str, object]] = {
    "offline": {"network": "down", "expo": "down"},
    "online": {"network": "up", "expo": "up"},
    "grant": {"exactAlarms": "granted"},
    "drop silent pushes": {"dropsSilentPushes": True},
    "pass silent pushes": {"dropsSilentPushes": False},
}
_COMMANDS: dict[Kind, str] = {
    "switch off": "switchOff",
    "switch on": "switchOn",
    "force-stop": "forceStop",
    "revoke": "revokeExactAlarms",
}


def user_id(diary: Diary, user: User) -> str:
    return f"{diary.story.name}-{user}"


class Handset:
    def __init__(self, phones: Popen[str], diary: Diary, device: Device, *, alarms: bool) -> None:
        self.device, self.diary, self.phone = device, diary, Phone(phones)
        self.next_event: datetime | None = None
        self.has_lost_session = False
        """The backend has ended it. Its token stays valid for background work, until the app is next opened."""
        self._options = {"alarms": alarms, "backgroundTasks": True, "buttons": {"openApp": False}}
        self._user: User | None = "first"
        self._visits = 0
        self.phone.do("setClock", START.isoformat())
        seed = crc32(f"{diary.story.name} {device.name}".encode())
        self.phone.set(
            os=device.os, zone=diary.story.zone.key, locale="en-GB", exactAlarms="granted", seed=seed
        )
        self.phone.set(leastTaskIntervalMinutes=_PERIODIC_TASK_ON_ANDROID // MINUTE)
        self.phone.sign_in(user_id(diary, "first"))

    def run(self, now: datetime, action: Callable[[], object] = lambda: None) -> None:
        """Lets the phone catch up with the server's clock, and then does something to it."""
        self.phone.wait_until(now)
        action()
        upcoming = self.phone.do("nextEvent")
        self.next_event = upcoming and datetime.fromisoformat(upcoming)

    def deliver(self, token: str, push: Push) -> None:
        if token == self.phone["nativeToken"]:
            self.phone.deliver(push)

    def read_screen(self) -> None:
        self.diary.shown += [read_shown(self.device.name, each) for each in self.phone["shown"]]

    def take(self, step: Step) -> None:
        if step.kind in _FIELDS or step.kind in _COMMANDS:
            self._undergo(step.at, step.kind)
        elif step.kind in ("land", "log out", "erase", "change user"):
            self._undergo(step.at, "switch on")
            self._use_account(step)
        elif self.phone["isOn"] and step.kind == "open":
            self._visit(step.at)
        elif self.phone["isOn"] and self._user and not self.has_lost_session:
            (self._take_early if step.kind == "take early" else self._press)(step)

    def _undergo(self, at: datetime, kind: Kind) -> None:
        self.diary.steps.append(Step(at, kind, self.device.name))
        if kind in _FIELDS:
            self.phone.set(**_FIELDS[kind])
        elif kind != "switch on" or not self.phone["isOn"]:
            self.phone.do(_COMMANDS[kind])

    def _use_account(self, step: Step) -> None:
        if step.kind in ("land", "erase"):
            self._undergo(step.at, "online")
        self.diary.steps.append(step)
        if step.kind == "land":
            self._visit(step.at)
        elif step.kind == "change user":
            self._user = "second"
            self.phone.sign_in(user_id(self.diary, "second"))
            self._visit(step.at, "start")
        else:
            self._visit(step.at, "logOut" if step.kind == "log out" else "erase")
            self._sign_out()

    def _sign_out(self) -> None:
        self._user = None
        self.phone.set(session=None)

    def _visit(self, at: datetime, *call: Any) -> None:
        """Opens the app, makes a call and leaves. After every other visit the system ends the app."""
        self.diary.steps.append(Step(at, "open", self.device.name))
        if self.has_lost_session and self._user:
            self._sign_out()
            call = ("logOut",)
        if not self.phone.do("resume"):
            self.phone.start(**self._options)
        if call:
            self.phone.call(*call)
        self.phone.set(lastPress=None)
        self._visits += 1
        self.phone.do("leave" if self._visits % 2 else "kill")

    def _press(self, step: Step) -> None:
        """Presses the latest reminder on the screen. If it has no buttons, the user taps it and uses the app's."""
        tray = self.phone["tray"]
        latest = {each["tag"]: each for each in self.phone["shown"] if each["tag"] in tray}
        noticed = [
            (shown, drawn)
            for drawn in latest.values()
            if (shown := read_shown(self.device.name, drawn)).at > step.at - _NOTICED_WITHIN
            and {dose.user for dose in shown.doses} == {self._user}
        ]
        if not noticed:
            return
        shown, drawn = max(noticed, key=lambda each: each[0].at)
        button = {"done": DONE, "snooze": SNOOZE}.get(step.kind, TAP)
        if button == SNOOZE and SNOOZE not in drawn["buttons"]:
            button = TAP
        name: Any = {DONE: "done", SNOOZE: "snooze", TAP: "tap"}[button]
        self.diary.presses.append(Press(step.at, self.device.name, name, shown.doses))
        if button == DONE and DONE not in drawn["buttons"]:
            self.phone.press(drawn["tag"], TAP)
            self._visit(step.at, "markDone", _target(drawn["data"]))
            return
        self.phone.press(drawn["tag"], button)
        if button == TAP or self.device.os == "ios":
            self._visit(step.at)
        else:
            self.phone.set(lastPress=None)

    def _take_early(self, step: Step) -> None:
        """Answers in the app one drug of the next alarm, as the phone knows it."""
        contents = {each["identifier"]: each["content"] for each in self.phone.do("scheduled")}
        pending = sorted((datetime.fromisoformat(at), key) for key, at in self.phone.do("alarms").items())
        if pending and pending[0][0] < step.at + 2 * HOUR:
            content = contents[pending[0][1]]
            data = content.get("data") or json.loads(content["dataString"])
            line = min(lines_of(data))
            self.diary.presses.append(Press(step.at, self.device.name, "done", {line.dose}))
            self._visit(step.at, "markDone", _target(data) | {"label": line.dose.label})


def _target(data: dict[str, Any]) -> dict[str, str]:
    return {name: data["daybell"][name] for name in ("label", "localDate", "slot")}

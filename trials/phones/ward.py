"""Plays many stories at once under one virtual clock: the real client on stand-in phones, and the real handlers."""

import json
import logging
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from datetime import datetime
from email.utils import format_datetime
from functools import partial

from daybell.local.aws import gateway
from daybell.local.aws.runtime import invoke
from daybell.local.dev.exchange import Response
from daybell.local.dev.front import Front
from daybell.local.http_server import Request
from daybell.local.simulate.simulator import Simulator, simulator
from daybell.telemetry import logger
from trials.phones.backend import Backend
from trials.phones.handset import Handset
from trials.phones.model.diary import Diary
from trials.phones.model.story import START, Step, Story
from trials.phones.stand_in import Push, install_packages, running_phones

_WARD_SIZE = 10
_OF_THE_BACKEND = ("prescribe", "discontinue", "answer elsewhere", "log out elsewhere", "erase elsewhere")


def play(stories: Sequence[Story], *, alarms: bool = True) -> Iterator[Diary]:
    """All stories must have the same end."""
    install_packages()
    for first in range(0, len(stories), _WARD_SIZE):
        diaries = [Diary(story) for story in stories[first : first + _WARD_SIZE]]
        with ExitStack() as stack:
            ward = _Ward(stack.enter_context(simulator(START)))
            logger.setLevel(logging.ERROR)
            front = stack.enter_context(Front(0, ward.respond))
            phones = stack.enter_context(running_phones(front.url, "UTC"))
            for diary in diaries:
                ward.admit(
                    diary, [Handset(phones, diary, each, alarms=alarms) for each in diary.story.devices]
                )
            ward.run_until(stories[0].end)
        yield from diaries


class _Ward:
    def __init__(self, daybell: Simulator) -> None:
        self._daybell = daybell
        self._now = daybell.services.clock.now
        self._handsets: dict[str, Handset] = {}
        """By their first native token, with which each later one begins."""
        self._agenda: list[tuple[datetime, Callable[[], None]]] = []
        self._delivered = Counter[str]()
        self._running: Handset | None = None

    def admit(self, diary: Diary, handsets: list[Handset]) -> None:
        self._handsets |= {each.phone["nativeToken"]: each for each in handsets}
        backend = Backend(diary, handsets, partial(gateway.call, self._daybell.services))
        self._agenda += [
            (step.at, partial(self._take, step, backend, handsets)) for step in diary.story.steps
        ]

    def run_until(self, end: datetime) -> None:
        """Neither the server nor a phone gets ahead of something that the other has to do."""
        agenda = deque(sorted(self._agenda, key=lambda item: item[0]))
        while agenda or self._now() < end:
            waking = [each.next_event for each in self._handsets.values() if each.next_event]
            target = min([end, *waking, agenda[0][0] if agenda else end])
            if any(self._deliver() for _ in self._daybell.simulation.runs_until(max(target, self._now()))):
                continue
            for handset in self._handsets.values():
                if handset.next_event and handset.next_event <= target:
                    self._run(handset)
            if agenda and agenda[0][0] <= target:
                agenda.popleft()[1]()
        for handset in self._handsets.values():
            handset.read_screen()

    def respond(self, request: Request) -> Response:
        assert self._running
        method, target, headers, body = request
        contacts, contact = self._running.diary.contacts, (self._now(), self._running.device.name)
        if contact not in contacts[-1:]:
            contacts.append(contact)
        if self._running.device.through_expo and b'"native"' in body:
            # So it is sent to as by a deployment without keys for APNs and FCM.
            body = json.dumps(json.loads(body) | {"native": None}).encode()
        event = gateway.http_event(method, target, headers, body)
        response = Response.of_handler(invoke("api", event, self._daybell.services))
        date = format_datetime(self._now(), usegmt=True)
        return response._replace(headers={**response.headers, "Date": date})

    def _take(self, step: Step, backend: Backend, handsets: list[Handset]) -> None:
        for handset in handsets if step.zone else ():
            self._run(handset, partial(handset.phone.set, zone=str(step.zone)))
        if step.kind in _OF_THE_BACKEND:
            backend.take(step)
        else:
            (handset,) = [each for each in handsets if each.device.name == step.device]
            self._run(handset, partial(handset.take, step))
        for handset in handsets if step.kind in ("erase", "erase elsewhere") else ():
            handset.has_lost_session = True

    def _run(self, handset: Handset, *action: Callable[[], object]) -> None:
        self._running = handset
        handset.run(self._now(), *action)

    def _deliver(self) -> bool:
        """Hands the new pushes to Apple and Google, and returns whether there were any."""
        sandboxes = self._daybell.sandboxes
        pushes = [
            (each.push["to"].removeprefix("ExponentPushToken[")[:-1], Push.accepted("expo", each.push, {}))
            for each in sandboxes.expo.accepted_since(self._delivered["expo"])
        ]
        for provider, sandbox in sandboxes.direct.items():
            accepted = sandbox.accepted_since(self._delivered[provider])
            pushes += [(each.token, Push.accepted(provider, each.payload, each.headers)) for each in accepted]
        self._delivered.update(push.provider for _, push in pushes)
        for token, push in pushes:
            handset = self._handsets[token.partition("-")[0]]
            self._run(handset, partial(handset.deliver, token, push))
        return bool(pushes)

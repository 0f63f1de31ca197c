"""Plays a scenario, and builds its timeline from what the sandboxes and the database then hold."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from daybell.adapters.mongo.damage import readable
from daybell.adapters.mongo.devices import DeviceStore
from daybell.adapters.mongo.documents import Document, driver_errors
from daybell.adapters.mongo.messages import MessageStore, parse_message
from daybell.domain.messages.message import Message, Status
from daybell.domain.users.device import Device, Retirement, fingerprint
from daybell.domain.users.reminder import RECENT
from daybell.local.aws import gateway
from daybell.local.simulate.scenario import LAST_MESSAGE, Request, Scenario, ScenarioError, Uninstall
from daybell.local.simulate.simulator import Simulator
from daybell.local.simulate.timeline import (
    Published,
    Pushed,
    Response,
    Retired,
    TimelineEntry,
    Uninstalled,
    Unsent,
)
from daybell.telemetry import Metric
from daybell.views import MessageView

_UNSENT = {Status.MISSED: "skipped", Status.FAILED: "failed"}
_RETIREMENTS_BY_A_PROVIDER = [Retirement.DEVICE_NOT_REGISTERED, Retirement.REPEATED_FAILURES]


class Playback:
    def __init__(self, simulator: Simulator) -> None:
        self._services, self._sandboxes, self._simulation, self._bus = simulator
        self._pushes_reported = self._events_reported = 0
        self._unsent_reported: set[str] = set()
        self._retirements_reported: set[tuple[str, str, datetime]] = set()
        self._simulation.all_arrive = True
        self._last_message: dict[str | None, str] = {}

    def play(self, scenario: Scenario) -> Iterator[TimelineEntry]:
        """Yields the timeline's entries in order.

        Everything that is due by a step's time happens before the step, so a step at 09:00 sees the 09:00 push.
        """
        for number, step in enumerate(scenario.steps):
            yield from self._run_until(step.at)
            yield self._request(number, step) if isinstance(step, Request) else self._uninstall(number, step)
            yield from self._published()
        yield from self._run_until(scenario.end)

    def _request(self, number: int, step: Request) -> Response:
        if LAST_MESSAGE in step.path and step.user_id not in self._last_message:
            raise ScenarioError(f"step {number}: path has {LAST_MESSAGE}, but its user has had no push yet")
        path = step.path.replace(LAST_MESSAGE, self._last_message.get(step.user_id, ""))
        status, body = gateway.call(self._services, step.method, path, step.body, headers=step.headers)
        return Response(
            **self._entry_fields(step.user_id),
            step=number,
            method=step.method,
            path=path,
            status=status,
            body=body,
            note=step.note,
        )

    def _uninstall(self, number: int, step: Uninstall) -> Uninstalled:
        native = [
            fingerprint(step.uninstall),
            fingerprint(step.uninstall.lower()),
        ]  # APNs' is stored in lower case.
        devices = self._devices({"$or": [{"fingerprint": native[0]}, {"nativeFingerprint": {"$in": native}}]})
        if not devices:
            raise ScenarioError(f"step {number}: uninstall: no device has this token at that time")
        device = max(devices, key=lambda found: (found.active, found.last_seen_at))
        self._sandboxes.uninstall(device)
        return Uninstalled(
            **self._entry_fields(device.user_id), step=number, device_id=device.device_id, note=step.note
        )

    def _run_until(self, end: datetime) -> Iterator[TimelineEntry]:
        """Advances the simulation and yields what happened.

        It looks for unsent messages and retired tokens only when an invocation's metrics show that there are
        some, which keeps a long simulation fast.
        """
        for counts in self._simulation.runs_until(end):
            yield from self._pushed()
            if any(Metric.UNSENT in each for each in counts):
                yield from self._unsent()
            if any(Metric.TOKENS_RETIRED in each for each in counts):
                yield from self._retired()
            yield from self._published()

    def _published(self) -> Iterator[Published]:
        for event in self._bus.events_since(self._events_reported):
            self._events_reported += 1
            yield Published(**self._entry_fields(event.user_id), event=event.detail())

    def _pushed(self) -> Iterator[Pushed]:
        for accepted in self._sandboxes.accepted_since(self._pushes_reported):
            self._pushes_reported += 1
            self._simulation.all_arrive &= accepted.delivered
            if accepted.silent:
                continue
            (message,) = self._messages({"_id": accepted.message_id})
            self._last_message[message.user_id] = message.id
            yield Pushed(
                **self._message_fields(message) | {"at": accepted.at},
                provider=accepted.provider,
                push=accepted.push,
                title=accepted.content["title"],
                body=accepted.content.get("body"),
                has_dose=bool(message.shown and message.shown.dose),
                channel_blocked=bool(message.channel_blocked),
            )

    def _unsent(self) -> Iterator[Unsent]:
        since = self._services.clock.now() - RECENT
        ended = self._messages({"scheduledAt": {"$gte": since}, "status": {"$in": list(_UNSENT)}})
        reported, self._unsent_reported = self._unsent_reported, {message.id for message in ended}
        for message in sorted(ended, key=lambda m: (m.scheduled_at, m.user_id, m.label, m.device_id)):
            if message.id not in reported and not message.lead_id:
                fields = {"type": _UNSENT[message.status], "reason": message.reason}
                yield Unsent.model_validate(self._message_fields(message) | fields)

    def _retired(self) -> Iterator[Retired]:
        now = self._services.clock.now()
        for device in self._devices({"retiredAt": now, "retiredReason": {"$in": _RETIREMENTS_BY_A_PROVIDER}}):
            if (key := (device.user_id, device.device_id, now)) not in self._retirements_reported:
                self._retirements_reported.add(key)
                reason = str(device.retired_reason)
                yield Retired(**self._entry_fields(device.user_id), device_id=device.device_id, reason=reason)

    def _message_fields(self, message: Message) -> dict[str, Any]:
        own = MessageView.of(message).model_dump(
            by_alias=False,
            include={"device_id", "label", "labels", "local_date", "slot", "snooze_of", "kind"},
        )
        return self._entry_fields(message.user_id) | own | {"message_id": message.id}

    def _entry_fields(self, user_id: str | None) -> dict[str, Any]:
        user = self._services.db.users.get(user_id) if user_id else None
        return {"at": self._services.clock.now(), "user_id": user_id, "timezone": user and user.timezone}

    def _messages(self, query: Document) -> list[Message]:
        with driver_errors():
            return readable(parse_message, self._services.db.collection(MessageStore.NAME).find(query))

    def _devices(self, query: Document) -> list[Device]:
        with driver_errors():
            return readable(Device.model_validate, self._services.db.collection(DeviceStore.NAME).find(query))

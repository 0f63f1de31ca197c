"""Plays a scenario, and builds its timeline from what the sandboxes and the database then hold."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from daybell.adapters.mongo.damage import readable
from daybell.adapters.mongo.devices import DeviceStore
from daybell.adapters.mongo.documents import Document, driver_errors
from daybell.adapters.mongo.messages import MessageStore, parse_message
from daybell.domain.messages.kinds import Kind
from daybell.domain.messages.message import Message, Status
from daybell.domain.users.device import Device, Retirement, fingerprint
from daybell.domain.users.reminder import RECENT
from daybell.local.aws import gateway
from daybell.local.sandbox.combined import Delivery
from daybell.local.simulate.phone import Phone, time_of
from daybell.local.simulate.scenario import (
    LAST_MESSAGE,
    PhoneChange,
    Request,
    Scenario,
    ScenarioError,
    Uninstall,
)
from daybell.local.simulate.simulator import Simulator
from daybell.local.simulate.timeline import (
    Armed,
    PhoneChanged,
    Published,
    Pushed,
    Rang,
    Response,
    Retired,
    TimelineEntry,
    Uninstalled,
    Unsent,
    Woken,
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
        self._phones: dict[tuple[str, str], Phone] = {}
        self._phones_by_token: dict[str, Phone] = {}
        """An erased user's phone outlasts their stored device."""

    def play(self, scenario: Scenario) -> Iterator[TimelineEntry]:
        """Yields the timeline's entries in order.

        Everything that is due by a step's time happens before the step, so a step at 09:00 sees the 09:00 push.
        """
        for number, step in enumerate(scenario.steps):
            yield from self._run_until(step.at)
            match step:
                case Request():
                    yield self._request(number, step)
                case Uninstall():
                    yield self._uninstall(number, step)
                case PhoneChange():
                    yield self._change_phone(number, step)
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
        if (device := self._device_with(step.uninstall)) is None:
            raise _no_device(number, "uninstall")
        self._sandboxes.uninstall(device)
        self._phones.pop((device.user_id, device.device_id), None)
        return Uninstalled(
            **self._entry_fields(device.user_id), step=number, device_id=device.device_id, note=step.note
        )

    def _change_phone(self, number: int, step: PhoneChange) -> PhoneChanged:
        phone = self._phone_with(step.phone)
        if phone is None:
            raise _no_device(number, "phone")
        phone.change(self._services.clock.now(), online=step.online, alarms=step.alarms)
        return PhoneChanged(
            **self._entry_fields(phone.user_id),
            step=number,
            device_id=phone.device_id,
            online=phone.is_online,
            alarms=phone.uses_alarms,
            note=step.note,
        )

    def _run_until(self, end: datetime) -> Iterator[TimelineEntry]:
        """Lets the server and the phones take turns. At one instant, the server goes first."""
        while True:
            stop = self._next_stop(end)
            yield from self._run_server_until(stop)
            yield from self._on_the_phones()
            if self._services.clock.now() >= stop >= end:
                return

    def _next_stop(self, end: datetime) -> datetime:
        return min([end, *filter(None, (phone.busy_at for phone in self._phones.values()))])

    def _run_server_until(self, end: datetime) -> Iterator[TimelineEntry]:
        """Advances the simulation and yields what happened. It stops early if a silent push makes a phone sync.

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
            if self._next_stop(end) < end:
                return

    def _published(self) -> Iterator[Published]:
        for event in self._bus.events_since(self._events_reported):
            self._events_reported += 1
            yield Published(**self._entry_fields(event.user_id), event=event.detail())

    def _pushed(self) -> Iterator[Pushed | Woken]:
        for accepted in self._sandboxes.accepted_since(self._pushes_reported):
            self._pushes_reported += 1
            self._simulation.all_arrive &= accepted.delivered
            if accepted.silent:
                yield from self._woken(accepted)
                continue
            (message,) = self._messages({"_id": accepted.message_id})
            self._last_message[message.user_id] = message.id
            phone = self._phones.get((message.user_id, message.device_id))
            yield Pushed(
                **self._message_fields(message) | {"at": accepted.at},
                provider=accepted.provider,
                push=accepted.push,
                title=accepted.content["title"],
                body=accepted.content.get("body"),
                has_dose=bool(message.shown and message.shown.dose),
                channel_blocked=bool(message.channel_blocked),
                offline=bool(phone and not phone.is_online),
            )

    def _woken(self, push: Delivery) -> Iterator[Woken]:
        kind = Kind(push.content["data"]["daybell"]["kind"])
        if phone := self._phone_with(push.token):
            if push.delivered:
                phone.receive(kind, self._services.clock.now())
            fields = self._entry_fields(phone.user_id) | {"at": push.at}
            yield Woken(**fields, device_id=phone.device_id, kind=kind, offline=not phone.is_online)

    def _on_the_phones(self) -> Iterator[Rang | Armed]:
        for phone in self._phones.values():
            for alarm in phone.take_due_alarms(self._services.clock.now()):
                self._last_message[phone.user_id] = alarm["id"]
                about = alarm["data"]["daybell"]
                yield Rang(
                    **self._entry_fields(phone.user_id) | {"at": time_of(alarm)},
                    message_id=alarm["id"],
                    device_id=phone.device_id,
                    label=about["label"],
                    labels=about.get("labels"),
                    local_date=about["localDate"],
                    slot=about["slot"],
                    snooze_of=None,
                    kind=about["kind"],
                    title=alarm["title"],
                    body=alarm["body"],
                    has_dose=True,
                )
            if phone.sync_if_due(self._services):
                yield Armed(
                    **self._entry_fields(phone.user_id),
                    device_id=phone.device_id,
                    count=len(phone.alarms),
                    until=max(map(time_of, phone.alarms), default=None),
                )

    def _unsent(self) -> Iterator[Unsent]:
        since = self._services.clock.now() - RECENT
        ended = self._messages({"scheduledAt": {"$gte": since}, "status": {"$in": list(_UNSENT)}})
        reported, self._unsent_reported = self._unsent_reported, {message.id for message in ended}
        for message in sorted(ended, key=lambda m: (m.scheduled_at, m.user_id, m.label, m.device_id)):
            if message.id not in reported and not (message.lead_id or message.is_housekeeping):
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

    def _phone_with(self, token: str) -> Phone | None:
        if (device := self._device_with(token)) is None:
            return self._phones_by_token.get(token)
        key = device.user_id, device.device_id
        phone = self._phones.setdefault(key, Phone(*key))
        tokens = filter(None, [device.token, device.native.token if device.native else None])
        self._phones_by_token |= dict.fromkeys(tokens, phone)
        return phone

    def _device_with(self, token: str) -> Device | None:
        native = [fingerprint(token), fingerprint(token.lower())]  # APNs' is stored in lower case.
        devices = self._devices({"$or": [{"fingerprint": native[0]}, {"nativeFingerprint": {"$in": native}}]})
        return max(devices, key=lambda found: (found.active, found.last_seen_at), default=None)

    def _messages(self, query: Document) -> list[Message]:
        with driver_errors():
            return readable(parse_message, self._services.db.collection(MessageStore.NAME).find(query))

    def _devices(self, query: Document) -> list[Device]:
        with driver_errors():
            return readable(Device.model_validate, self._services.db.collection(DeviceStore.NAME).find(query))


def _no_device(number: int, field: str) -> ScenarioError:
    return ScenarioError(f"step {number}: {field}: no device has this token at that time")

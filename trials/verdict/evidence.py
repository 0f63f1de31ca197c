"""What a run leaves for the verdict: the sandbox's logs, the faults that were injected, and the stored state."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import Enum, auto
from http import HTTPStatus
from typing import NamedTuple

from daybell.adapters.mongo.damage import readable
from daybell.adapters.mongo.database import Database
from daybell.adapters.mongo.devices import DeviceStore
from daybell.adapters.mongo.documents import Document
from daybell.adapters.mongo.messages import MessageStore
from daybell.domain.messages.message import Status
from daybell.domain.planning import LOOK_AHEAD
from daybell.domain.providers import ProviderName
from daybell.domain.users.device import Device
from daybell.local.sandbox import Accepted, Answered, Fault, Sandbox
from daybell.local.sandbox.direct import DirectAnswered, DirectFault, DirectSandbox
from daybell.stages.invocation import Services
from trials.population import from_native
from trials.traffic import Traffic
from trials.verdict.keys import Due, PushKey, key_of_message, keys_in, pushes_due

_KEY_FIELDS = ("userId", "deviceId", "label", "localDate", "slot", "kind")
_HALF_A_SECOND = timedelta(milliseconds=500)


class EpisodeKind(Enum):
    PROVIDER_OUTAGE = auto()
    FLAKY_PROVIDER = auto()
    HEAVY_USER = auto()
    BROKER_LOSS = auto()
    """The broker or its trigger is down for long, and nothing else is."""
    OPERATOR_PAUSE = auto()
    OTHER = auto()


class Episode(NamedTuple):
    """One fault, from its beginning to its end."""

    name: str
    kind: EpisodeKind
    began: datetime
    ended: datetime
    claimed: frozenset[PushKey] = frozenset()
    """The pushes in flight that no sandbox saw, such as those that killed consumers held claims on."""
    is_original: bool = False
    """Whether it is one of the 23 short faults, whose losses are also reported as a subtotal."""
    provider: str = ProviderName.EXPO
    """Whose outage or flaky spell it is."""


class Arrival(NamedTuple):
    key: PushKey
    at: datetime
    provider: str = ProviderName.EXPO


class FailedRequest(NamedTuple):
    at: datetime
    fault: Fault | DirectFault
    keys: tuple[PushKey, ...]
    """Empty for a probe."""
    provider: str = ProviderName.EXPO


class Stored(NamedTuple):
    """What the database says of a message."""

    status: Status
    reason: str | None


@dataclass
class Journal:
    """What the harness notes while a run goes on."""

    sandboxes: Mapping[str, Sandbox | DirectSandbox]
    """By provider."""
    arrivals: list[Arrival] = field(default_factory=list)
    steps: list[Arrival] = field(default_factory=list)
    """The arrivals of follow-ups and escalations."""
    failed_requests: list[FailedRequest] = field(default_factory=list)
    episodes: list[Episode] = field(default_factory=list)
    promised: dict[PushKey, Due] = field(default_factory=dict)
    """The pushes that `POST /test`, a default or a broadcast promised."""
    problems: list[str] = field(default_factory=list)
    """Where the run didn't go as planned, such as a fault that never fired."""

    def take_logs(self) -> None:
        """Moves the sandboxes' logs here, keeping only each push's identity.

        A push whose receipt asks for a resend hasn't arrived, so it counts as lost unless it is sent again.
        """
        for provider, sandbox in self.sandboxes.items():
            accepted, answered = sandbox.take_logs()
            for push in accepted:
                if push.is_silent or (isinstance(push, Accepted) and push.asks_for_a_resend):
                    continue
                [key] = keys_in(push)
                (self.steps if key.is_step else self.arrivals).append(Arrival(key, push.at, provider))
            for request in answered:
                if fault := fault_that_struck(request):
                    keys = () if request.is_probe else keys_in(request)
                    self.failed_requests.append(FailedRequest(request.at, fault, keys, provider))


def fault_that_struck(request: Answered | DirectAnswered) -> Fault | DirectFault | None:
    """Returns the fault that spoiled a request to send. A fault that strikes after accepting misses an invalid one."""
    if isinstance(request, DirectAnswered) or not request.fault:
        return request.fault
    was_invalid = request.fault.accepts and request.status == HTTPStatus.BAD_REQUEST
    return request.fault if request.route == "send" and not was_invalid else None


@dataclass(frozen=True)
class Evidence:
    traffic: Traffic
    due: Mapping[PushKey, Due]
    judged_until: datetime
    """When the faults ended. A push that fell due later may still be on its way."""
    gathered_at: datetime
    arrivals: Sequence[Arrival]
    """In the order in which the sandbox accepted them."""
    steps: Sequence[Arrival]
    """Those of follow-ups and escalations, which `arrivals` leaves out."""
    failed_requests: Sequence[FailedRequest]
    episodes: Sequence[Episode]
    problems: Sequence[str]
    opted_out_at: Mapping[str, datetime]
    messages: Mapping[PushKey, Stored]
    """Those that fell due by `judged_until`."""
    devices: Sequence[Device]
    answered: frozenset[str]
    """The tokens of the users who have answered their dose."""
    spared: frozenset[PushKey] = frozenset()
    """The pushes that needn't arrive, as a phone held them as alarms."""

    def judged(self) -> list[PushKey]:
        return [key for key, due in self.due.items() if due.instant <= self.judged_until]


def gather(
    services: Services,
    journal: Journal,
    traffic: Traffic,
    opted_out_at: Mapping[str, datetime],
    judged_until: datetime,
    answered: Iterable[str] = (),
) -> Evidence:
    """Reads the messages first. Traffic may still flow, and the devices and logs must be at least as new."""
    began = min(daily.instant for person in traffic.people for daily in person.reminders)
    messages = _read_messages(services.db, {"scheduledAt": {"$gte": began, "$lte": judged_until}})
    stored = readable(Device.model_validate, services.db.collection(DeviceStore.NAME).find())
    devices = [each.model_copy(update={"token": _name_of(each.model_dump())}) for each in stored]
    journal.take_logs()
    for arrivals in (journal.arrivals, journal.steps):
        arrivals.sort(key=lambda arrival: arrival.at)
    now = services.clock.now()
    return Evidence(
        traffic=traffic,
        due=pushes_due(traffic.people, now + LOOK_AHEAD) | journal.promised,
        judged_until=judged_until,
        gathered_at=now,
        arrivals=journal.arrivals,
        steps=journal.steps,
        failed_requests=journal.failed_requests,
        episodes=journal.episodes,
        problems=journal.problems,
        opted_out_at=dict(opted_out_at),
        messages={key: stored for key, stored in messages.items() if not key.is_step},
        devices=devices,
        answered=frozenset(answered),
    )


def claimed(db: Database, query: Document) -> frozenset[PushKey]:
    """Returns the pushes that are claimed now, among the messages that match."""
    return frozenset(_read_messages(db, {"wakeAt": {"$exists": True}, "status": Status.SENDING} | query))


def unconfirmed_around(db: Database, instant: datetime) -> frozenset[PushKey]:
    """Returns the pushes with an unknown outcome whose request left within half a second of the instant."""
    sent_at = {"$gte": instant - _HALF_A_SECOND, "$lte": instant + _HALF_A_SECOND}
    return frozenset(_read_messages(db, {"sentAt": sent_at, "unconfirmed": {"$gt": 0}}))


def has_any(db: Database, field_name: str, due_by: datetime) -> bool:
    """Whether a message that was due by then is still open (`wakeAt`), or awaits its receipt (`checkAt`)."""
    query = {field_name: {"$exists": True}, "scheduledAt": {"$lte": due_by}}
    return db.collection(MessageStore.NAME).find_one(query, ["_id"]) is not None


def _name_of(device: Document) -> str:
    return str(device.get("token") or from_native(device["native"]["token"]))


def _read_messages(db: Database, query: Document) -> dict[PushKey, Stored]:
    devices = db.collection(DeviceStore.NAME).find({}, ["userId", "deviceId", "token", "native"])
    tokens = {(device["userId"], device["deviceId"]): _name_of(device) for device in devices}
    return {
        key_of_message(found, tokens[found["userId"], found["deviceId"]]): Stored(
            Status(found["status"]), found.get("reason")
        )
        for found in db.collection(MessageStore.NAME).find(query, [*_KEY_FIELDS, "status", "reason"])
    }

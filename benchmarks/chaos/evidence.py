"""What a run leaves for the verdict: the sandbox's logs, the faults that were injected, and the stored state."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto
from http import HTTPStatus
from typing import NamedTuple

from benchmarks.chaos.keys import Due, Key, key_of_message, key_of_push, pushes_due
from benchmarks.chaos.traffic import Traffic
from daybell.adapters.mongo.database import Database
from daybell.adapters.mongo.devices import DeviceStore
from daybell.adapters.mongo.documents import Document, read_all
from daybell.adapters.mongo.messages import MessageStore
from daybell.domain.messages.message import Status
from daybell.domain.messages.planning import LOOK_AHEAD
from daybell.domain.users.device import Device
from daybell.local.sandbox import Fault, Sandbox
from daybell.stages.invocation import Services

_KEY_FIELDS = ("userId", "deviceId", "label", "localDate", "slot", "kind")


class Kind(Enum):
    PROVIDER_OUTAGE = auto()
    FLAKY_PROVIDER = auto()
    HEAVY_USER = auto()
    OTHER = auto()


class Episode(NamedTuple):
    """One fault, from its beginning to its end."""

    name: str
    kind: Kind
    began: datetime
    ended: datetime
    claimed: frozenset[Key] = frozenset()
    """If it killed consumers: the pushes that they held claims on."""
    is_original: bool = False
    """Whether it is one of the 23 short faults, whose losses are also reported as a subtotal."""


class Arrival(NamedTuple):
    key: Key
    at: datetime


class FailedRequest(NamedTuple):
    at: datetime
    fault: Fault
    keys: tuple[Key, ...]
    """Empty for a probe."""


class Stored(NamedTuple):
    """What the database says of a message."""

    status: Status
    reason: str | None


@dataclass
class Journal:
    """What the harness notes while a run goes on."""

    arrivals: list[Arrival] = field(default_factory=list)
    steps: list[Arrival] = field(default_factory=list)
    """The arrivals of follow-ups and escalations."""
    failed_requests: list[FailedRequest] = field(default_factory=list)
    episodes: list[Episode] = field(default_factory=list)
    tests: dict[Key, Due] = field(default_factory=dict)
    """The pushes that `POST /test` promised."""
    problems: list[str] = field(default_factory=list)
    """Where the run didn't go as planned, such as a fault that never fired."""

    def take_logs(self, sandbox: Sandbox) -> None:
        """Moves the sandbox's logs here, keeping only each push's identity."""
        accepted, answered = sandbox.take_logs()
        for arrival in (Arrival(key_of_push(each.push), each.at) for each in accepted):
            (self.steps if arrival.key.is_step else self.arrivals).append(arrival)
        self.failed_requests += [
            FailedRequest(each.at, each.fault, () if each.is_probe else tuple(map(key_of_push, each.pushes)))
            for each in answered
            if each.fault and each.route == "send"
            # A fault that strikes after accepting doesn't strike a request that fails validation.
            if not (each.fault.accepts and each.status == HTTPStatus.BAD_REQUEST)
        ]


@dataclass(frozen=True)
class Evidence:
    traffic: Traffic
    due: Mapping[Key, Due]
    judged_until: datetime
    """When the faults ended. A push that fell due later may still be on its way."""
    gathered_at: datetime
    arrivals: Sequence[Arrival]
    """In the order in which the sandbox accepted them."""
    failed_requests: Sequence[FailedRequest]
    episodes: Sequence[Episode]
    problems: Sequence[str]
    opted_out_at: Mapping[str, datetime]
    messages: Mapping[Key, Stored]
    """Those that fell due by `judged_until`."""
    devices: Sequence[Device]
    answered: frozenset[str]
    """The tokens of the users who have answered their dose."""

    def judged(self) -> list[Key]:
        return [key for key, due in self.due.items() if due.instant <= self.judged_until]


def gather(
    services: Services,
    sandbox: Sandbox,
    journal: Journal,
    traffic: Traffic,
    opted_out_at: Mapping[str, datetime],
    judged_until: datetime,
    answered: Iterable[str] = (),
) -> Evidence:
    """Reads the messages first. Traffic may still flow, and the devices and logs must be at least as new."""
    began = min(daily.instant for person in traffic.people for daily in person.reminders)
    messages = _read_messages(services.db, {"scheduledAt": {"$gte": began, "$lte": judged_until}})
    devices = read_all(Device, services.db.collection(DeviceStore.NAME).find()).records
    journal.take_logs(sandbox)
    now = services.clock.now()
    return Evidence(
        traffic=traffic,
        due=pushes_due(traffic.people, now + LOOK_AHEAD) | journal.tests,
        judged_until=judged_until,
        gathered_at=now,
        arrivals=journal.arrivals,
        failed_requests=journal.failed_requests,
        episodes=journal.episodes,
        problems=journal.problems,
        opted_out_at=dict(opted_out_at),
        messages={key: stored for key, stored in messages.items() if not key.is_step},
        devices=devices,
        answered=frozenset(answered),
    )


def claimed(db: Database, query: Document) -> frozenset[Key]:
    """Returns the pushes that are claimed now, among the messages that match."""
    return frozenset(_read_messages(db, {"wakeAt": {"$exists": True}, "status": Status.SENDING} | query))


def has_any(db: Database, field_name: str, due_by: datetime) -> bool:
    """Whether a message that was due by then is still open (`wakeAt`), or awaits its receipt (`checkAt`)."""
    query = {field_name: {"$exists": True}, "scheduledAt": {"$lte": due_by}}
    return db.collection(MessageStore.NAME).find_one(query, ["_id"]) is not None


def _read_messages(db: Database, query: Document) -> dict[Key, Stored]:
    devices = db.collection(DeviceStore.NAME).find({}, ["userId", "deviceId", "token"])
    tokens = {(device["userId"], device["deviceId"]): device["token"] for device in devices}
    return {
        key_of_message(found, tokens[found["userId"], found["deviceId"]]): Stored(
            Status(found["status"]), found.get("reason")
        )
        for found in db.collection(MessageStore.NAME).find(query, [*_KEY_FIELDS, "status", "reason"])
    }

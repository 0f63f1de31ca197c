"""Checks a chaos run by comparing the sandbox's log with the pushes that should have been sent.

The database isn't trusted to say what was sent. It is only checked for agreement with that log.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from benchmarks.chaos.traffic import Traffic
from benchmarks.population import Key, expected, key_of
from daybell.adapters.mongo.database import Database
from daybell.adapters.mongo.devices import DeviceStore
from daybell.adapters.mongo.documents import read_all
from daybell.adapters.mongo.messages import MessageStore
from daybell.domain.messages.message import Message, Status
from daybell.domain.users.device import Device
from daybell.local.sandbox import Accepted


class Finding(NamedTuple):
    what: str
    found: int
    allowed: int = 0

    @property
    def holds(self) -> bool:
        return self.found <= self.allowed


@dataclass(frozen=True)
class Evidence:
    traffic: Traffic
    accepted: Sequence[Accepted]
    opted_out_at: Mapping[str, datetime]
    messages: Sequence[Message]
    devices: Sequence[Device]


def gather(
    db: Database, traffic: Traffic, accepted: Sequence[Accepted], opted_out_at: Mapping[str, datetime]
) -> Evidence:
    messages = read_all(Message, db.collection(MessageStore.NAME).find()).records
    devices = read_all(Device, db.collection(DeviceStore.NAME).find()).records
    return Evidence(traffic, accepted, opted_out_at, messages, devices)


def judge(evidence: Evidence, excused: int) -> list[Finding]:
    """Runs every check. `excused` is the number of pushes that the faults were allowed to lose."""
    return [*_pushes(evidence, excused), *_records(evidence), *_tokens(evidence)]


def _pushes(evidence: Evidence, excused: int) -> list[Finding]:
    traffic, opted_out = evidence.traffic, evidence.opted_out_at
    due = expected(traffic.people)
    arrivals = [(key_of(each), each.at) for each in evidence.accepted]
    times = Counter(key for key, _ in arrivals)
    safety = {key for key, daily in due.items() if daily.category == "safety"}
    unreachable = traffic.uninstalled | traffic.invalid | opted_out.keys()
    return [
        Finding("Duplicates outside safety", sum(n - 1 for key, n in times.items() if key not in safety)),
        Finding("Safety pushes resent more than twice", sum(times[key] > 3 for key in safety)),
        Finding("Pushes that nobody asked for", len(times.keys() - due.keys())),
        Finding("Early", sum(key in due and at < due[key].instant for key, at in arrivals)),
        Finding("Sent after opt-out", sum(at > opted_out.get(token, at) for (token, _), at in arrivals)),
        Finding("Unsent", sum(key not in times and key[0] not in unreachable for key in due), excused),
    ]


def _records(evidence: Evidence) -> list[Finding]:
    tokens = {(device.user_id, device.device_id): device.token for device in evidence.devices}
    stored: dict[Key, Message] = {(tokens[m.user_id, m.device_id], m.label): m for m in evidence.messages}
    accepted = {key_of(each) for each in evidence.accepted}
    closed = {key: message for key, message in stored.items() if not message.is_open}
    return [
        Finding("Occurrences with no message", len(expected(evidence.traffic.people).keys() - stored.keys())),
        Finding("Messages left open", len(stored) - len(closed)),
        Finding("Messages that misreport", sum(_misreports(m, key in accepted) for key, m in closed.items())),
    ]


def _misreports(message: Message, accepted: bool) -> bool:
    if message.status is Status.SUCCESS:
        return not accepted
    return not message.reason or (accepted and message.status is Status.MISSED)


def _tokens(evidence: Evidence) -> list[Finding]:
    dead = evidence.traffic.uninstalled
    retired = {device.token for device in evidence.devices if not device.active}
    reported_dead = {
        (m.user_id, m.device_id) for m in evidence.messages if m.reason == "device_not_registered"
    }
    kept = [
        device
        for device in evidence.devices
        if device.active and (device.user_id, device.device_id) in reported_dead
    ]
    return [Finding("Live tokens retired", len(retired - dead)), Finding("Dead tokens kept", len(kept))]

"""An alarm is the push that a device would get, handed over in advance. Its revision says whether it is still right.

A revision has three parts: the instant, a digest of the doses, and a digest of all that is shown. So the server needn't
remember what it has listed.
"""

import hashlib
import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from daybell.domain.messages.kinds import Kind
from daybell.domain.messages.message import Message
from daybell.domain.sending.notification import Push
from daybell.domain.time.schedule import wall_time

_REVISION = re.compile(r"([0-9a-f]{8})-[0-9a-f]{12}-[0-9a-f]{12}")


class Alarm(NamedTuple):
    push: Push
    at: datetime
    revision: str
    steps: Mapping[str, int] = {}
    """In a list: the step in minutes, by label, of each of its doses that a Done re-times."""

    @property
    def id(self) -> str:
        return self.push.message.id


def alarm_of(push: Push) -> Alarm:
    at, own = alarm_time(push.message), push.notification
    doses = [(each.message.label, each.notification.text.dose) for each in push.parts]
    shown = [own.text.shown(), own.data, own.buttons, own.channel, own.sound]
    return Alarm(push, at, f"{int(at.timestamp()):08x}-{_digest(doses)}-{_digest(shown)}")


def alarm_time(message: Message) -> datetime:
    if message.kind is Kind.SNOOZE:
        return message.scheduled_at.replace(microsecond=0)
    return alarm_time_of_a_dose(message.scheduled_at, message.slot)


def alarm_time_of_a_dose(due: datetime, slot: str) -> datetime:
    """A held dose can be due at any second. Its alarm keeps its slot's, so a small shift seldom makes it stale."""
    held_by = (due.second - wall_time(due.date(), slot).second) % 60
    return due.replace(microsecond=0) - timedelta(seconds=held_by)


def instant_in(revision: str) -> datetime | None:
    """Returns None for a text that isn't a revision."""
    found = _REVISION.fullmatch(revision)
    return datetime.fromtimestamp(int(found[1], 16), UTC) if found else None


def differ_only_in_wording(one: str, other: str) -> bool:
    return one.rpartition("-")[0] == other.rpartition("-")[0]


def _digest(value: object) -> str:
    return hashlib.blake2b(json.dumps(value, sort_keys=True).encode(), digest_size=6).hexdigest()

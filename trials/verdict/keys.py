"""Identifies a push in the same way in the traffic, in the sandbox's log and in the database."""

import sys
from collections.abc import Iterable, Mapping
from datetime import datetime, time
from typing import Any, NamedTuple

from daybell.domain.messages.kinds import Kind
from daybell.domain.time.zones import to_wall
from daybell.local.sandbox import Accepted, Answered
from daybell.local.sandbox.direct import DirectAnswered, DirectPush
from daybell.local.sandbox.records import is_silent
from trials.population import Person, from_native


class PushKey(NamedTuple):
    token: str
    label: str
    occurrence: str
    """The local date and slot. A broadcast has nothing here, as each user gets it once.

    Any other kind has its message's id, since many share a slot.
    """
    kind: str = Kind.REMINDER

    @property
    def is_step(self) -> bool:
        """Whether it is a follow-up, an escalation, an all-clear or about alarms. Those have verdicts of their own."""
        return self.kind not in (Kind.REMINDER, Kind.SNOOZE, Kind.NOTIFICATION, Kind.TEST)


class Due(NamedTuple):
    instant: datetime
    is_safety: bool = False


def keys_in(logged: Accepted | Answered | DirectPush | DirectAnswered) -> tuple[PushKey, ...]:
    """Returns the key of each push that an entry of a sandbox's log holds. A silent push is no ring, and has none."""
    if isinstance(logged, DirectPush | DirectAnswered):
        return (
            ()
            if logged.is_silent
            else (_key_of_push({"to": from_native(logged.token), "data": logged.data}),)
        )
    pushes = [logged.push] if isinstance(logged, Accepted) else logged.pushes
    return tuple(_key_of_push(push) for push in pushes if not is_silent(push))


def key_of_message(document: Mapping[str, Any], token: str) -> PushKey:
    return _key(token, document["_id"], document)


def pushes_due(people: Iterable[Person], until: datetime) -> dict[PushKey, Due]:
    """Returns every push that the people's reminders ask for up to `until`, without asking Daybell."""
    due: dict[PushKey, Due] = {}
    for person in people:
        tokens = person.tokens
        for daily in person.reminders:
            for number in range((until - daily.instant) // daily.interval + 1):
                each = Due(daily.instant + number * daily.interval, daily.category == "safety")
                occurrence = f"{to_wall(each.instant, person.zone):%Y-%m-%d/%H:%M:%S}"
                due.update((PushKey(token, daily.label, occurrence), each) for token in tokens)
    return due


def _key_of_push(push: Mapping[str, Any]) -> PushKey:
    about = push["data"]["daybell"]
    return _key(push["to"], about["messageId"], about)


def _key(token: str, message_id: str, fields: Mapping[str, Any]) -> PushKey:
    """Interns the parts, which a million keys share."""
    kind = Kind(fields["kind"])
    occurrence = "" if kind is Kind.NOTIFICATION else message_id
    if kind is Kind.REMINDER:  # The API writes a whole minute without its seconds.
        occurrence = f"{fields['localDate']}/{time.fromisoformat(fields['slot'])}"
    return PushKey(sys.intern(token), sys.intern(fields["label"]), sys.intern(occurrence), kind)

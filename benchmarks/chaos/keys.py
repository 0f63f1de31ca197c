"""Identifies a push in the same way in the traffic, in the sandbox's log and in the database."""

import sys
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from benchmarks.population import Person
from daybell.domain.messages.message import TEST_LABEL
from daybell.domain.time.zones import to_wall


class Key(NamedTuple):
    token: str
    label: str
    occurrence: str
    """The local date and slot. A test push has its message's id here, since many share a slot."""


class Due(NamedTuple):
    instant: datetime
    is_safety: bool = False


def key_of_push(push: Mapping[str, Any]) -> Key:
    about = push["data"]["daybell"]
    return _key(push["to"], about["messageId"], about)


def key_of_message(document: Mapping[str, Any], token: str) -> Key:
    return _key(token, document["_id"], document)


def pushes_due(people: Iterable[Person], until: datetime) -> dict[Key, Due]:
    """Returns every push that the people's reminders ask for up to `until`, without asking Daybell."""
    due: dict[Key, Due] = {}
    for person in people:
        tokens = person.tokens
        for daily in person.reminders:
            for number in range((until - daily.instant) // daily.interval + 1):
                each = Due(daily.instant + number * daily.interval, daily.category == "safety")
                occurrence = f"{to_wall(each.instant, person.zone):%Y-%m-%d/%H:%M:%S}"
                due.update((Key(token, daily.label, occurrence), each) for token in tokens)
    return due


def _key(token: str, message_id: str, fields: Mapping[str, Any]) -> Key:
    """Interns the parts, which a million keys share."""
    label = fields["label"]
    occurrence = message_id if label == TEST_LABEL else f"{fields['localDate']}/{fields['slot']}"
    return Key(sys.intern(token), sys.intern(label), sys.intern(occurrence))

"""The model of one default and of broadcasts. It shares no code with Daybell, so it can check it.

Every schedule here has one slot a day, far from midnight. So whatever is edited, a user's date is one occurrence.
"""

from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import NamedTuple

from tests.machine.model import MINUTE, ZONES, instant_of

LABEL = "lunch"
DAY = timedelta(days=1)
LATE_LIMIT = 60 * MINUTE

_TIME_TO_REACH = 15 * MINUTE
_TIME_TO_SEND = MINUTE


def first_date_not_begun(now):
    return (now + timedelta(hours=14)).date() + DAY


class Key(NamedTuple):
    """What rings once: a date of the reminder, or a broadcast, which has no date."""

    user: str
    label: str
    day: date | None = None


class Ring(NamedTuple):
    due: datetime
    title: str


@dataclass
class Default:
    slots: dict
    """Each slot by the first date that has it."""
    title: str
    needs_tag: bool = False

    def slot_on(self, day):
        return self.slots.get(max((first for first in self.slots if first <= day), default=None))

    @property
    def latest_slot(self):
        return self.slots[max(self.slots)]

    def move(self, slot, first_date):
        self.slots = {first: each for first, each in self.slots.items() if first < first_date}
        self.slots[first_date] = slot


@dataclass
class Person:
    zone: str
    tagged_from: date | None = None
    changed: dict = field(default_factory=dict)
    """The `slot` and the `title`, if they have set them."""
    is_own: bool = False
    has_removed: bool = False
    broadcasts_at: dict = field(default_factory=dict)
    """By id, the instants that no trip moves any more."""


@dataclass
class Model:
    default: Default | None = None
    broadcasts: dict = field(default_factory=dict)
    """The local date and time of each, by id."""
    people: dict = field(default_factory=dict)
    answered: set = field(default_factory=set)
    rung: set = field(default_factory=set)
    ever_ahead: set = field(default_factory=set)
    """Only these may ring. The others were in the past from the moment that the user had them."""
    owed: dict = field(default_factory=dict)
    """What must ring, each with its instant and its deadline."""

    def applies_to(self, person):
        return bool(self.default and (person.tagged_from or not self.default.needs_tag))

    def has_reminder(self, person):
        return person.is_own or (self.applies_to(person) and not person.has_removed)

    def slot_on(self, person, day):
        if person.is_own:
            return person.changed["slot"]
        if not self.has_reminder(person) or (self.default.needs_tag and day < person.tagged_from):
            return None
        slot = self.default.slot_on(day)
        return slot and person.changed.get("slot", slot)

    def today(self, person, now):
        return (now + ZONES[person.zone] * MINUTE).date()

    def travel(self, person, zone, now):
        """A broadcast that has fallen due doesn't come round again, and one that the trip jumps over is due now."""
        for id_, wall in self.broadcasts.items():
            if min(old := instant_of(wall, person.zone), instant_of(wall, zone)) <= now:
                person.broadcasts_at.setdefault(id_, min(old, now))
        person.zone = zone

    def rings(self, now):
        """Returns what everyone has as things stand, from yesterday until well after any story's end."""
        rings = {}
        for user, person in self.people.items():
            for day in (now.date() + offset * DAY for offset in range(-1, 9)):
                if slot := self.slot_on(person, day):
                    title = person.changed.get("title") or self.default.title
                    rings[Key(user, LABEL, day)] = Ring(instant_of((day, slot), person.zone), title)
            for id_, wall in self.broadcasts.items():
                due = person.broadcasts_at.get(id_) or instant_of(wall, person.zone)
                rings[Key(user, id_)] = Ring(due, id_)
        return rings

    def note_change(self, now, *, is_for_everyone):
        """Works out what is owed. What a change moves into the past stays owed, while its late limit allows."""
        before, self.owed = self.owed, {}
        earliest = now + _TIME_TO_REACH if is_for_everyone else now
        for key, (due, _) in self.rings(now).items():
            if due >= now:
                self.ever_ahead.add(key)
            if key in self.rung | self.answered:
                continue
            was_due, deadline = before.get(key, (None, None))
            if due == was_due:
                self.owed[key] = due, deadline
            elif due >= now or (was_due and earliest + _TIME_TO_SEND < due + LATE_LIMIT):
                self.owed[key] = due, max(due, earliest) + _TIME_TO_SEND

    def reasons_against(self, key, title, at):
        """Returns the promises that this push breaks."""
        if (ring := self.rings(at).get(key)) is None:
            return ["P4 a push that the user doesn't have"]
        _, deadline = self.owed.get(key, (None, ring.due + LATE_LIMIT + _TIME_TO_SEND))
        broken = {
            "P2 rung twice": key in self.rung,
            "P1 early": at < ring.due,
            "P1 late": at > deadline,
            "P1 it was past before the user had it": key not in self.ever_ahead,
            "P4 it was answered": key in self.answered,
            "P4 an old text": title != ring.title,
        }
        return [promise for promise, is_broken in broken.items() if is_broken]

    def note_push(self, key):
        self.rung.add(key)
        self.owed.pop(key, None)

    def overdue(self, now):
        return [key for key, (_, deadline) in self.owed.items() if deadline < now]

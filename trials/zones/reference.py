"""Asks java.time when each reminder should ring. Nothing here uses Daybell's own time zone code."""

import subprocess
from datetime import datetime, timedelta
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from daybell.local.servers.programs import find_java


class Expected(NamedTuple):
    local_date: str
    slot: str
    instant: datetime
    offset: timedelta


class Taken(NamedTuple):
    """A dose that the user marks as done, and when."""

    local_date: str
    slot: str
    instant: datetime


class Reminder(BaseModel):
    label: str
    schedule: dict[str, Any]
    due_slots: list[Expected]
    taken: list[Taken] = []


class Zone(BaseModel):
    name: str
    changes: list[datetime]
    due_slots: list[Expected]
    """Those of the daily reminder."""
    others: list[Reminder]

    @property
    def reminders(self) -> list[Reminder]:
        times = sorted({due_slot.slot for due_slot in self.due_slots})
        return [Reminder(label="daily", schedule={"times": times}, due_slots=self.due_slots), *self.others]

    def has_same_rules(self) -> bool:
        """Whether Java's zone data and Python's give the same UTC offset at every expected instant.

        This compares only the data. An instant's offset doesn't depend on how skipped or repeated wall times
        are resolved, which is what the run is testing.
        """
        with files("tzdata.zoneinfo").joinpath(self.name).open("rb") as file:
            rules = ZoneInfo.from_file(file)
        return all(r.instant.astimezone(rules).utcoffset() == r.offset for r in self.due_slots)


class Reference(NamedTuple):
    release: str
    zones: dict[str, Zone]


def ask_java(year: int) -> Reference:
    command = [str(find_java()), str(Path(__file__).with_name("Reference.java")), str(year)]
    release, *lines = subprocess.run(
        command, stdout=subprocess.PIPE, text=True, check=True
    ).stdout.splitlines()
    return Reference(release.strip('"'), {zone.name: zone for zone in map(Zone.model_validate_json, lines)})


def iana_names() -> list[str]:
    return sorted(files("tzdata").joinpath("zones").read_text(encoding="ascii").split())

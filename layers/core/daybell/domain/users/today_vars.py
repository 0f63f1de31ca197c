"""A user's variables that hold for one local date, such as the glasses of water so far."""

import json
from datetime import date, datetime
from typing import Any

from daybell.domain.record import LocalDate, Record
from daybell.domain.time.zones import to_wall
from daybell.domain.users.json_text import variables_to_json


class TodayVars(Record):
    local_date: LocalDate
    """The user's when these were set."""
    vars: str
    """Stored as JSON text."""

    @property
    def variables(self) -> dict[str, str | int | float]:
        return dict(json.loads(self.vars))


def holding(stored: TodayVars | None, zone: str | None, now: datetime) -> TodayVars | None:
    """Returns them only while it is their date in the user's zone."""
    return stored if stored and stored.local_date == _today(zone, now) else None


def patched(
    stored: TodayVars | None, patch: dict[str, Any], set_on: date | None, zone: str | None, now: datetime
) -> TodayVars | None:
    """Merges a patch into those that hold. None removes a variable.

    `set_on` is the date that a GET or an export gave with the values. Unless that is today, nothing changes, so
    sending yesterday's back doesn't renew them.
    """
    today = _today(zone, now)
    if not patch or set_on not in (None, today):
        return stored
    current = holding(stored, zone, now)
    text = variables_to_json((current.variables if current else {}) | patch, "/todayVars")
    return TodayVars(local_date=today, vars=text) if text else None


def _today(zone: str | None, now: datetime) -> date:
    return to_wall(now, zone or "UTC").date()

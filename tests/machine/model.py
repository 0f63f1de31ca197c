"""What the users have asked for, in plain data. It shares no rule with the product, so it can judge it."""

from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

MINUTE = timedelta(minutes=1)

ZONES = {"UTC": 0, "Atlantic/Cape_Verde": -60, "Africa/Lagos": 60, "America/Sao_Paulo": -180}
"""Minutes east. None changes its clocks, and they lie close, so a trip lands among the day's slots."""

CATEGORIES = {"lunch": "meal", "mood": "mood", "pill": "safety"}
"""By label. Each has a queue of its own, so their consumers can race."""


class Ring(NamedTuple):
    """An occurrence on a device. `serial` counts snoozes."""

    user: str
    device: str
    label: str
    day: date
    slot: str
    serial: int = 0

    @property
    def occurrence(self):
        return self._replace(device=None)

    @property
    def urgent(self):
        return CATEGORIES[self.label] == "safety"

    def instant(self, zone):
        return datetime.combine(self.day, time.fromisoformat(self.slot), UTC) - ZONES[zone] * MINUTE


@dataclass
class Rule:
    times: tuple
    late_limit: timedelta
    enabled: bool
    done: set
    since: datetime = field(compare=False)


@dataclass
class Phone:
    token: str
    since: datetime = field(compare=False)
    seen: datetime = field(compare=False)


@dataclass
class Account:
    timezone: str | None = None
    enabled: bool = True
    categories: dict = field(default_factory=dict)
    quiet_hours: tuple | None = None
    daily_cap: int | None = None
    discreet: bool = False
    rules: dict = field(default_factory=dict)
    phones: dict = field(default_factory=dict)
    """The active ones."""

    def rings(self, user, around):
        """Everything that the schedules name, from the day before to the day after."""
        days = [(around + timedelta(days=offset)).date() for offset in (-1, 0, 1)]
        slots = [(label, slot) for label, rule in self.rules.items() for slot in rule.times]
        return [
            Ring(user, device, label, day, slot)
            for device in self.phones
            for label, slot in slots
            for day in days
        ]

    def objections(self, ring, due, now):
        """Why this mustn't be sent at `now`, leaving aside what has rung before."""
        rule = self.rules[ring.label]
        wanted = self.enabled and rule.enabled and self.categories.get(CATEGORIES[ring.label], True)
        return holding(
            early=now < due,
            late=now > due + rule.late_limit,
            cancelled=not ring.serial and ring.slot not in rule.times,
            opted_out=not wanted,
            done=rule.done & {f"{ring.day}", f"{ring.day}/{ring.slot}"},
            quiet=not ring.urgent and self._is_quiet(now),
            no_device=ring.device not in self.phones,
        )

    def _is_quiet(self, now):
        if not self.quiet_hours:
            return False
        start, end = self.quiet_hours
        wall = f"{now + ZONES[self.timezone] * MINUTE:%H:%M}"
        return start <= wall < end if start < end else wall >= start or wall < end


class Version(NamedTuple):
    """All accounts by user, as they stood, or may have stood, from `at` on."""

    at: datetime
    accounts: dict

    def account(self, ring):
        """None if the user or the reminder is gone."""
        account = self.accounts.get(ring.user)
        return account if account and ring.label in account.rules else None


def holding(**conditions):
    return {name for name, holds in conditions.items() if holds}

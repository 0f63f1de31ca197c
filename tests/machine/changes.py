"""The changes that a user can make through the API. Each is safe to repeat.

`request` returns a change's method, path and body, and `apply` makes the same change in the model.
"""

from copy import deepcopy
from dataclasses import dataclass
from datetime import timedelta

from pydantic.alias_generators import to_camel

from tests.machine import overtaking
from tests.machine.model import CATEGORIES, MINUTE, Account, Device, Reminder
from tests.world import token


def applied(accounts, *timed_changes):
    """Returns a copy of the accounts after these changes, each given with its time."""
    accounts = deepcopy(accounts)
    for change, now in timed_changes:
        change.apply(accounts, now)
    return accounts


@dataclass(frozen=True)
class SetPreference:
    user: str
    name: str
    value: object

    def request(self, _):
        hours = self.name == "quiet_hours" and self.value
        return "PATCH", "", {to_camel(self.name): {"from": hours[0], "to": hours[1]} if hours else self.value}

    def apply(self, accounts, now):
        account = accounts.setdefault(self.user, Account())
        if self.name == "timezone" and self.value != account.timezone:
            for reminder in account.reminders.values():
                overtaking.note_trip(reminder, account.timezone, self.value, now)
        setattr(account, self.name, self.value)


def travel(user, zone):
    return SetPreference(user, "timezone", zone)


@dataclass(frozen=True)
class SetReminder:
    user: str
    label: str
    times: tuple
    late_limit: int = 60
    enabled: bool = True

    def request(self, _):
        text = {"template": "mood"} if self.label == "mood" else {"title": self.label}
        body = {"category": CATEGORIES[self.label], "schedule": {"times": self.times}} | text
        limits = {"lateLimitMinutes": self.late_limit, "enabled": self.enabled}
        return "PUT", f"/reminders/{self.label}", body | limits

    def apply(self, accounts, now):
        account = accounts.get(self.user)
        if account and account.timezone:
            old = account.reminders.get(self.label)
            since = old.since if old and old.times == self.times else now
            done = old.done if old else set()
            new = account.reminders[self.label] = Reminder(
                self.times, self.late_limit * MINUTE, self.enabled, done, since
            )
            is_first_removal = self.label not in account.ever_rescheduled
            if old:
                new.edited_from(old)
                account.ever_rescheduled |= {self.label} if set(old.times) - set(self.times) else set()
            elif self.label in account.ever_rescheduled:
                new.added = set(self.times)
            if self.label in account.ever_rescheduled:
                overtaking.note_edit(new, old, account.timezone, now, is_first_removal=is_first_removal)


@dataclass(frozen=True)
class DeleteReminder:
    user: str
    label: str

    def request(self, _):
        return "DELETE", f"/reminders/{self.label}", None

    def apply(self, accounts, _):
        account = accounts.get(self.user, Account())
        if account.reminders.pop(self.label, None):
            account.ever_rescheduled.add(self.label)


@dataclass(frozen=True)
class MarkDone:
    """Marks one of this evening's slots as done, or all of them if `slot` is None."""

    user: str
    label: str
    slot: str | None

    def request(self, now):
        return "PUT", f"/reminders/{self.label}/done/{self._mark(now)}", None

    def apply(self, accounts, now):
        if reminder := accounts.get(self.user, Account()).reminders.get(self.label):
            reminder.done.add(self._mark(now))
            accounts[self.user].ever_marked.add(self.label)

    def _mark(self, now):
        return f"{_date_of_the_evening(now)}/{self.slot}" if self.slot else _date_of_the_evening(now)


@dataclass(frozen=True)
class UndoDone:
    user: str
    label: str

    def request(self, now):
        return "DELETE", f"/reminders/{self.label}/done/{_date_of_the_evening(now)}", None

    def apply(self, accounts, now):
        if reminder := accounts.get(self.user, Account()).reminders.get(self.label):
            reminder.done = {mark for mark in reminder.done if not mark.startswith(_date_of_the_evening(now))}


@dataclass(frozen=True)
class LogIn:
    """Stories share three tokens, so a login is often a new token, a reinstall or a takeover from another user."""

    user: str
    device: str
    token: str

    def request(self, _):
        return "PUT", f"/devices/{self.device}", {"token": token(self.token)}

    def apply(self, accounts, now):
        devices = accounts.setdefault(self.user, Account()).devices
        new = Device(token(self.token), devices[self.device].since if self.device in devices else now, now)
        for account in accounts.values():
            account.devices = {id_: device for id_, device in account.devices.items() if device != new}
        accounts[self.user].devices[self.device] = new


@dataclass(frozen=True)
class LogOut:
    user: str
    device: str

    def request(self, _):
        return "DELETE", f"/devices/{self.device}", None

    def apply(self, accounts, _):
        accounts.get(self.user, Account()).devices.pop(self.device, None)


@dataclass(frozen=True)
class Erase:
    user: str

    def request(self, _):
        return "DELETE", "", None

    def apply(self, accounts, _):
        accounts.pop(self.user, None)


def _date_of_the_evening(now):
    """Stories start late in the evening and run past midnight. Until 06:00 this is still the day before."""
    return str((now - timedelta(hours=6)).date())

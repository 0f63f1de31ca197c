"""The API's writes: each is a request, and what it does to the model. All can be repeated."""

from copy import deepcopy
from dataclasses import dataclass
from datetime import timedelta

from pydantic.alias_generators import to_camel

from tests.machine.model import CATEGORIES, MINUTE, Account, Phone, Rule
from tests.world import token

TEMPLATED = "mood"
"""The label whose wordings rotate."""


def applied(accounts, *timed_changes):
    accounts = deepcopy(accounts)
    for change, now in timed_changes:
        change.apply(accounts, now)
    return accounts


@dataclass(frozen=True)
class Prefer:
    user: str
    name: str
    value: object

    def request(self, _):
        hours = self.name == "quiet_hours" and self.value
        return "PATCH", "", {to_camel(self.name): {"from": hours[0], "to": hours[1]} if hours else self.value}

    def apply(self, accounts, _):
        setattr(accounts.setdefault(self.user, Account()), self.name, self.value)


def travel(user, zone):
    return Prefer(user, "timezone", zone)


@dataclass(frozen=True)
class Remind:
    user: str
    label: str
    times: tuple
    late_limit: int = 60
    enabled: bool = True

    def request(self, _):
        text = {"template": "mood"} if self.label == TEMPLATED else {"title": self.label}
        body = {"category": CATEGORIES[self.label], "schedule": {"times": self.times}} | text
        limits = {"lateLimitMinutes": self.late_limit, "enabled": self.enabled}
        return "PUT", f"/reminders/{self.label}", body | limits

    def apply(self, accounts, now):
        account = accounts.get(self.user)
        if account and account.timezone:
            old = account.rules.get(self.label)
            since = old.since if old and old.times == self.times else now
            done = old.done if old else set()
            account.rules[self.label] = Rule(self.times, self.late_limit * MINUTE, self.enabled, done, since)


@dataclass(frozen=True)
class Cancel:
    user: str
    label: str

    def request(self, _):
        return "DELETE", f"/reminders/{self.label}", None

    def apply(self, accounts, _):
        accounts.get(self.user, Account()).rules.pop(self.label, None)


@dataclass(frozen=True)
class Done:
    """Marks one slot of this evening, or with None all of them."""

    user: str
    label: str
    slot: str | None

    def request(self, now):
        return "PUT", f"/reminders/{self.label}/done/{self._mark(now)}", None

    def apply(self, accounts, now):
        if rule := accounts.get(self.user, Account()).rules.get(self.label):
            rule.done.add(self._mark(now))

    def _mark(self, now):
        return f"{_evening(now)}/{self.slot}" if self.slot else _evening(now)


@dataclass(frozen=True)
class Undo:
    user: str
    label: str

    def request(self, now):
        return "DELETE", f"/reminders/{self.label}/done/{_evening(now)}", None

    def apply(self, accounts, now):
        if rule := accounts.get(self.user, Account()).rules.get(self.label):
            rule.done = {mark for mark in rule.done if not mark.startswith(_evening(now))}


@dataclass(frozen=True)
class LogIn:
    """With few tokens to go round, this is also a rotation, a reinstall and a takeover."""

    user: str
    device: str
    token: str

    def request(self, _):
        return "PUT", f"/devices/{self.device}", {"token": token(self.token)}

    def apply(self, accounts, now):
        phones = accounts.setdefault(self.user, Account()).phones
        new = Phone(token(self.token), phones[self.device].since if self.device in phones else now, now)
        for account in accounts.values():
            account.phones = {name: phone for name, phone in account.phones.items() if phone != new}
        accounts[self.user].phones[self.device] = new


@dataclass(frozen=True)
class LogOut:
    user: str
    device: str

    def request(self, _):
        return "DELETE", f"/devices/{self.device}", None

    def apply(self, accounts, _):
        accounts.get(self.user, Account()).phones.pop(self.device, None)


@dataclass(frozen=True)
class Erase:
    user: str

    def request(self, _):
        return "DELETE", "", None

    def apply(self, accounts, _):
        accounts.pop(self.user, None)


def _evening(now):
    return str((now - timedelta(hours=6)).date())

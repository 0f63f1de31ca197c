"""The database must say what the model says, and its messages what Expo's log says."""

from copy import deepcopy

from tests.machine.model import Account, Phone, Rule
from tests.machine.safety import require


def reconcile(evidence, candidates):
    """The candidate that is stored: writes that overlapped may have taken effect in either order."""
    devices = list(evidence.world.collection("Token").find())
    tokens = [device["token"] for device in devices if device["active"]]
    require(len(tokens) == len(set(tokens)), "P5 a token has two owners", tokens)
    users = evidence.world.services.db.users.get_many(["u1", "u2"]).records
    stored = {user.id: _account(user, devices) for user in users}
    left = [
        row for row in (*devices, *evidence.world.collection("Counter").find()) if row["userId"] not in stored
    ]
    require(not left, "P6 a token or its count outlives its user", left)
    candidates = [_after_retirements(evidence, accounts, stored) for accounts in candidates]
    if stored not in candidates:
        phones = [{user: account.phones for user, account in each.items()} for each in (stored, *candidates)]
        require(phones[0] in phones[1:], "P5 a live token was retired, or a device is wrong", *phones)
        require(False, "P4 a write was lost", stored, *candidates)
    return candidates[candidates.index(stored)]


def _account(user, devices):
    hours = user.quiet_hours
    return Account(
        **{
            name: getattr(user, name)
            for name in ("timezone", "enabled", "categories", "daily_cap", "discreet")
        },
        quiet_hours=hours and (hours.from_, hours.to),
        rules={
            r.label: Rule(r.schedule.times, r.late_limit, r.enabled, set(r.done), None)
            for r in user.reminders
        },
        phones={
            d["deviceId"]: Phone(d["token"], None, None)
            for d in devices
            if d["userId"] == user.id and d["active"]
        },
    )


def _after_retirements(evidence, accounts, stored):
    """The product chooses when to retire a token. The model follows only where Expo gave cause."""
    retired = [
        (user, device)
        for user in accounts.keys() & stored.keys()
        for device, phone in accounts[user].phones.items()
        if device not in stored[user].phones and _is_condemned(evidence, phone)
    ]
    accounts = deepcopy(accounts) if retired else accounts
    for user, device in retired:
        del accounts[user].phones[device]
    return accounts


def _is_condemned(evidence, phone):
    errors = [v.error for v in evidence.verdicts if v.token == phone.token and v.at >= phone.seen]
    return "DeviceNotRegistered" in errors or errors.count("ProviderError") >= 3


def judge_messages(evidence, before, after):
    """Takes two looks at the messages, each by id."""
    accepted = {each.ring for each in evidence.pushed}
    for id_, message in after.items():
        ring, status = evidence.ring(id_), message["status"]
        was = before.get(id_, message)["status"]
        final = was in ("pending", "sending", status) or (was, status) == ("success", "failed")
        require(final, "P3 a closed message changed its outcome", was, message)
        require(
            status not in ("failed", "is_missed") or message.get("reason"),
            "P3 closed with no reason",
            message,
        )
        require(status != "success" or ring in accepted, "P3 a success that Expo never took", message)
        require(status != "is_missed" or ring not in accepted, "P3 missed, though Expo took it", message)


def judge_erasure(evidence, user):
    """A stale planner may still add an open message, which has until it is due to go."""
    closed = evidence.messages(userId=user, status={"$nin": ["pending", "sending"]})
    require(user in evidence.accounts or not closed, "P6 a message outlives its user", closed)


def judge_doubts(evidence, messages):
    for id_, message in messages.items():
        known = message["unconfirmed"] <= len(evidence.doubts[evidence.ring(id_)])
        require(known, "P3 unconfirmed, though nothing went wrong", message)

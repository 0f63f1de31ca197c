"""What must have happened by the end of a calm: a stretch with no fault and no edit."""

from itertools import pairwise

from tests.machine.model import MINUTE, Version
from tests.machine.safety import require

RECOVERY = 10 * MINUTE
"""For the creator, a dead claim, the sweeper and a hold to take their turns."""

_LONGEST_REQUEST = MINUTE
_UNTIL_SWEPT = 4 * MINUTE
_RECEIPTS_ARE_IN = 70 * MINUTE


def judge_calm(evidence, start, end, frameless):
    """`frameless` are the rings whose frames may have been lost before the calm. They wait for the sweeper."""
    for user, account in evidence.accounts.items():
        snoozed = [ring for ring in evidence.snoozes if ring.user == user and ring.label in account.rules]
        for ring in account.rings(user, end) + snoozed:
            slack = _UNTIL_SWEPT if ring in frameless else MINUTE
            _require_sent(
                evidence, ring, account, max(evidence.due(ring, account) + slack, start + RECOVERY), end
            )
    if end - start >= RECOVERY:
        left = evidence.messages(status={"$in": ["pending", "sending"]}, scheduledAt={"$lt": end - RECOVERY})
        erased = [message for message in left if message["userId"] not in evidence.accounts]
        require(not erased, "P6 a message outlives its user", erased)
        require(not left, "P3 left open", left)
    if end - start >= _RECEIPTS_ARE_IN:
        _require_retired(evidence, end - 25 * MINUTE)


def _require_sent(evidence, ring, account, deadline, end):
    rule, phone, due = account.rules[ring.label], account.phones.get(ring.device), evidence.due(ring, account)
    if not phone or deadline > min(end, due + rule.late_limit):
        return
    if not ring.serial and due < max(rule.since, phone.since) + _LONGEST_REQUEST:
        return
    sent = [each.at for each in evidence.pushed if each.ring == ring]
    if not (sent and sent[0] <= deadline) and not _is_excused(evidence, ring, deadline):
        require(False, "P1 sent long after it was due" if sent else "P3 not sent, with no excuse", ring, due)


def _is_excused(evidence, ring, deadline):
    if len(evidence.doubts[ring]) >= (3 if ring.urgent else 1):
        return True
    if any(verdict.ring == ring for verdict in evidence.verdicts):
        return True
    return any(
        _objects(evidence, ring, version, moments) for version, moments in _chances(evidence, ring, deadline)
    )


def _chances(evidence, ring, deadline):
    """Each version under which a consumer may have closed it, with the minutes at which."""
    zoned = [a for v in evidence.versions if (a := v.accounts.get(ring.user)) and a.timezone]
    first = min(evidence.due(ring, account) for account in zoned)
    for version, following in pairwise([*evidence.versions, Version(deadline, {})]):
        start, end = max(first, version.at - _LONGEST_REQUEST), min(deadline, following.at + 2 * MINUTE)
        if start <= end:
            yield version, [*(start + n * MINUTE for n in range((end - start) // MINUTE + 1)), end]


def _objects(evidence, ring, version, moments):
    if not (account := version.account(ring)):
        return True
    due = evidence.due(ring, account)
    moments = [moment for moment in moments if moment >= due]
    if any(account.objections(ring, due, moment) for moment in moments):
        return True
    return bool(moments) and not ring.serial and _history_objects(evidence, ring, account)


def _history_objects(evidence, ring, account):
    tried = {r for r in evidence.tried if (r.user, r.day, r.serial) == (ring.user, ring.day, 0)}
    times, since = account.rules[ring.label].times, account.phones[ring.device].since
    moved = any(r.label == ring.label and r.slot not in times for r in tried)
    reinstalled = any(r.occurrence == ring.occurrence and r != ring for r in tried) and since > min(
        ring.instant(a.timezone) for v in evidence.versions if (a := v.account(ring))
    )
    others = {r.occurrence for r in tried if not r.urgent} - {ring.occurrence}
    return (
        moved or reinstalled or (not ring.urgent and account.daily_cap and len(others) >= account.daily_cap)
    )


def _require_retired(evidence, by):
    for verdict in evidence.verdicts:
        ring = verdict.ring
        if verdict.error == "DeviceNotRegistered" and verdict.at <= by and not evidence.doubts[ring]:
            phone = evidence.accounts[ring.user].phones.get(ring.device)
            dead = phone and phone.token == verdict.token and phone.seen + _LONGEST_REQUEST < verdict.at
            require(not dead, "P5 a dead token is still active", verdict)

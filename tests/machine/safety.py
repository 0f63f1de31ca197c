"""What must never happen, judged for each push that Expo accepted."""

from tests.machine.changes import TEMPLATED
from tests.machine.model import MINUTE, holding

_PROMISES = {
    "early": "P1",
    "late": "P1",
    "before_it_was_asked_for": "P1",
    "rung_on_this_phone": "P2",
    "already_rung": "P2",
}
_DISCREET = {"Reminder", "Important reminder"}


class BrokenPromiseError(AssertionError):
    pass


def require(kept, promise, *detail):
    if not kept:
        raise BrokenPromiseError(promise, *detail)


def judge_push(evidence, pushed, versions, began):
    """`versions` are those that its invocation may have read. What all of them object to is a breach."""
    objections = set.intersection(*(_objections(evidence, pushed, version, began) for version in versions))
    objections |= holding(
        before_it_was_asked_for=not _was_asked_for(evidence, pushed.ring),
        same_wording_twice=_repeats_wording(evidence, pushed),
    )
    for objection in sorted(objections):
        require(False, f"{_PROMISES.get(objection, 'P4')} sent though {objection.replace('_', ' ')}", pushed)


def judge_repeats(evidence):
    rings = [each.ring for each in evidence.pushed]
    for ring in dict.fromkeys(rings):
        allowed = min(3, 1 + len(evidence.doubts[ring])) if ring.urgent else 1
        require(rings.count(ring) <= allowed, "P2 sent too often", ring, rings.count(ring))


def _objections(evidence, pushed, version, began):
    ring, push = pushed.ring, pushed.push
    if not (account := version.account(ring)):
        return {"cancelled"}
    found = account.objections(ring, evidence.due(ring, account), pushed.at)
    phone = account.phones.get(ring.device)
    found |= holding(
        not_its_token=not phone or phone.token != push["to"],
        wrong_text=account.discreet != (push["title"] in _DISCREET),
    )
    return found if ring.serial else found | _against_history(evidence, pushed, account, began)


def _against_history(evidence, pushed, account, began):
    ring, phone = pushed.ring, account.phones.get(pushed.ring.device)
    same_day = [
        p for p in evidence.pushed if (p.ring.user, p.ring.day, p.ring.serial) == (ring.user, ring.day, 0)
    ]
    elsewhere = [p for p in same_day if p.ring.occurrence == ring.occurrence]
    if elsewhere:
        on_this_phone = [p.at for p in elsewhere if p.push["to"] == pushed.push["to"] and p.ring != ring]
        due = ring.instant(account.timezone)
        return holding(rung_on_this_phone=phone and any(at < phone.since < due for at in on_this_phone))
    if len(
        {each for each in evidence.doubts if evidence.doubts[each] and each.occurrence == ring.occurrence}
    ):
        return set()  # it took its place at an earlier attempt, under the limits of that time
    capped = {p.ring.occurrence for p in same_day if not p.ring.urgent}
    slots = {p.ring.slot for p in same_day if p.ring.label == ring.label and p.at < began}
    return holding(
        over_the_cap=not ring.urgent and account.daily_cap and len(capped) >= account.daily_cap,
        already_rung=len(slots) >= len(account.rules[ring.label].times),
    )


def _was_asked_for(evidence, ring):
    """Neither a new schedule nor a new device makes the past ring."""
    accounts = [account for version in evidence.versions if (account := version.account(ring))]
    instants = [
        due
        for account in accounts
        if ring.slot in account.rules[ring.label].times
        and (due := ring.instant(account.timezone)) >= account.rules[ring.label].since
    ]
    phones = [
        v.accounts[ring.user].phones.get(ring.device) for v in evidence.versions if ring.user in v.accounts
    ]
    return ring.serial or any(phone.since <= due for phone in phones if phone for due in instants)


def _repeats_wording(evidence, pushed):
    """A push that fails uses up its wording, so only untroubled neighbours are compared."""
    ring = pushed.ring
    earlier = [p for p in evidence.pushed if (p.ring.user, p.ring.label) == (ring.user, TEMPLATED)]
    if ring.label != TEMPLATED or not earlier or pushed.push["title"] in _DISCREET:
        return False
    last = earlier[-1]
    settled = last.troubles == pushed.troubles and all(_is_punctual(evidence, p) for p in (last, pushed))
    return settled and last.ring.occurrence != ring.occurrence and last.push["title"] == pushed.push["title"]


def _is_punctual(evidence, pushed):
    first = next((p for p in evidence.pushed if p.ring.occurrence == pushed.ring.occurrence), pushed)
    account = evidence.versions[-1].account(pushed.ring)
    return (
        account
        and first.troubles == pushed.troubles
        and first.at - evidence.due(pushed.ring, account) < MINUTE / 60
    )

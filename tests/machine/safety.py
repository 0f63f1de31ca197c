"""Checks each push that Expo accepted for what must never happen."""

from tests.machine.holds import comes_too_soon
from tests.machine.model import names_of_true
from trials.verdict.promises import max_tries

_PROMISES = {
    "early": "P1",
    "late": "P1",
    "before_it_was_asked_for": "P1",
    "rung_on_this_phone": "P2",
    "already_rung": "P2",
    "too_soon_after_a_dose": "P7",
}
"""The promise that a push breaks if it is sent despite this reason. For any other reason it is P4."""

_DISCREET_TITLES = {"Reminder", "Important reminder"}


class BrokenPromiseError(AssertionError):
    pass


def require(kept, promise, *detail):
    if not kept:
        raise BrokenPromiseError(promise, *detail)


def check_push(evidence, accepted, versions, began):
    """Fails if the same reason not to send the push holds in every version that its consumer may have read.

    `began` is when that consumer, or the invocation that it interrupted, started.
    """
    reasons = set.intersection(
        *(_reasons_not_to_send(evidence, accepted, version, began) for version in versions)
    )
    reasons |= names_of_true(before_it_was_asked_for=not _was_asked_for(evidence, accepted.delivery))
    for reason in sorted(reasons):
        require(False, f"{_PROMISES.get(reason, 'P4')} sent though {reason.replace('_', ' ')}", accepted)


def check_repeats(evidence):
    """A delivery is accepted once. An urgent one may be resent after each unknown outcome, twice at most."""
    deliveries = [each.delivery for each in evidence.accepted]
    for delivery in dict.fromkeys(deliveries):
        allowed = min(max_tries(is_safety=delivery.urgent), 1 + len(evidence.unknown_outcomes[delivery]))
        require(
            deliveries.count(delivery) <= allowed, "P2 sent too often", delivery, deliveries.count(delivery)
        )


def _reasons_not_to_send(evidence, accepted, version, began):
    delivery, push = accepted.delivery, accepted.push
    if not (account := version.account(delivery)):
        return {"cancelled"}
    dues, held_until = evidence.dues(delivery, account), evidence.put_off_until.get(delivery)
    found = set.intersection(
        *(account.reasons_not_to_send(delivery, due, accepted.at, held_until) for due in dues)
    )
    device = account.devices.get(delivery.device)
    # What a flight or an edit has put in the past since the resume wasn't held by the pause.
    overtaken_at = filter(None, account.reminders[delivery.label].overtaken.get(delivery.name, ()))
    found |= names_of_true(
        paused=version.is_paused,
        dropped=version.drops(max([evidence.latest_due(delivery, account), *overtaken_at])),
        not_its_token=not device or device.token != push["to"],
        wrong_text=account.discreet != (push["title"] in _DISCREET_TITLES),
    )
    return (
        found if delivery.snooze_count else found | _reasons_from_history(evidence, accepted, account, began)
    )


def _reasons_from_history(evidence, accepted, account, began):
    """Returns the reasons not to send it that follow from the user's earlier pushes of that day."""
    delivery, device = accepted.delivery, account.devices.get(accepted.delivery.device)
    same_day = [
        p
        for p in evidence.accepted
        if (p.delivery.user, p.delivery.day, p.delivery.snooze_count) == (delivery.user, delivery.day, 0)
    ]
    same_occurrence = [p for p in same_day if p.delivery.occurrence == delivery.occurrence]
    if same_occurrence:
        on_this_phone = [
            p.at for p in same_occurrence if p.push["to"] == accepted.push["to"] and p.delivery != delivery
        ]
        due = delivery.instant(account.timezone)
        return names_of_true(
            rung_on_this_phone=device and any(at < device.since < due for at in on_this_phone)
        )
    in_doubt = {each.occurrence for each, attempts in evidence.unknown_outcomes.items() if attempts}
    if delivery.occurrence in in_doubt:
        return set()  # An earlier attempt already counted, under the limits of that time.
    capped = {p.delivery.occurrence for p in same_day if not p.delivery.urgent}
    slots = {p.delivery.slot for p in same_day if p.delivery.label == delivery.label and p.at < began}
    return names_of_true(
        over_the_cap=not delivery.urgent and account.daily_cap and len(capped) >= account.daily_cap,
        too_soon_after_a_dose=comes_too_soon(evidence, accepted, account),
        already_rung=account.reminders[delivery.label].replaced.get(delivery.slot) in slots,
    )


def _was_asked_for(evidence, delivery):
    """Whether the schedule and the device both existed when it fell due. Adding either never makes the past ring.

    A slot that was moved into the past counts. An overtaken dose also rings on a device that is older than the change.
    """
    accounts = [account for version in evidence.versions if (account := version.account(delivery))]
    reminders = [
        (account.reminders[delivery.label], delivery.instant(account.timezone)) for account in accounts
    ]
    instants = [
        due
        for reminder, due in reminders
        if delivery.slot in reminder.times
        and (due >= reminder.since_of(delivery.slot) or delivery.name in reminder.moved_into_the_past)
    ]
    if instants and delivery.urgent:
        instants += [
            max(at, evidence.dues(delivery, account)[-1])
            for account in accounts
            for at in account.reminders[delivery.label].overtaken.get(delivery.name, ())
            if at
        ]
    devices = [
        v.accounts[delivery.user].devices.get(delivery.device)
        for v in evidence.versions
        if delivery.user in v.accounts
    ]
    return delivery.snooze_count or any(
        device.since <= due for device in devices if device for due in instants
    )

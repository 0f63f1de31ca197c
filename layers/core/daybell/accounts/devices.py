"""Registering a device, and logging it out."""

from daybell.accounts.users import plan_now, save_edit
from daybell.domain.time.backoff import contended_attempts
from daybell.domain.users.device import MAX_ACTIVE_DEVICES, Device, Login, Retirement
from daybell.stages.invocation import Invocation


def log_in(invocation: Invocation, login: Login) -> Device:
    """The zone is stored before the device: after a failure in between, a retry still sees it as news."""
    now, user_id = invocation.clock.now(), login.user_id
    before = next(iter(invocation.db.devices.get_many([(user_id, login.device_id)]).records), None)
    save_edit(
        invocation,
        user_id,
        lambda u: u.with_fields(now, **login.changed_fields(before if u.revision else None)),
        create=True,
    )
    device = login.to_device(before, now)
    for _ in contended_attempts(invocation.clock):
        if invocation.db.devices.take_over(device):
            break
    invocation.db.failure_counts.reset({device.fingerprint, (before or device).fingerprint})
    _retire_surplus(invocation, device)
    if user := invocation.db.users.touch(user_id, now):
        plan_now(invocation, user)
    else:
        invocation.db.devices.delete_of(user_id)  # erased while we wrote
    return device


def log_out(invocation: Invocation, user_id: str, device_id: str) -> None:
    """Touches this user's device alone, so a late logout can't silence whoever has the phone now."""
    now = invocation.clock.now()
    active = [
        device for device in invocation.db.devices.get_many([(user_id, device_id)]).records if device.active
    ]
    invocation.db.devices.retire(user_id, device_id, Retirement.LOGGED_OUT, now)
    invocation.db.failure_counts.reset([device.fingerprint for device in active])
    if user := invocation.db.users.touch(user_id, now):
        plan_now(invocation, user)


def _retire_surplus(invocation: Invocation, newest: Device) -> None:
    others = [
        d for d in invocation.db.devices.active([newest.user_id]).records if d.device_id != newest.device_id
    ]
    others.sort(key=lambda device: device.last_seen_at, reverse=True)
    for device in others[MAX_ACTIVE_DEVICES - newest.active :]:
        invocation.db.devices.retire(
            device.user_id, device.device_id, Retirement.TOO_MANY_DEVICES, newest.last_seen_at
        )

"""Registering a device, and logging it out."""

from daybell.accounts.users import plan_now, save_edit
from daybell.domain.time.backoff import contended_attempts
from daybell.domain.users.device import MAX_ACTIVE_DEVICES, Device, Login, Retirement
from daybell.stages.invocation import Run


def log_in(run: Run, login: Login) -> Device:
    """The zone is stored before the device: after a failure in between, a retry still sees it as news."""
    now, user_id = run.clock.now(), login.user_id
    before = next(iter(run.db.tokens.get_many([(user_id, login.device_id)]).records), None)
    save_edit(
        run, user_id, lambda u: u.with_fields(now, **login.news(before if u.revision else None)), create=True
    )
    device = login.device(before, now)
    for _ in contended_attempts(run.clock):
        if run.db.tokens.take_over(device):
            break
    run.db.counters.reset({device.fingerprint, (before or device).fingerprint})
    _retire_surplus(run, device)
    if user := run.db.users.touch(user_id, now):
        plan_now(run, user)
    else:
        run.db.tokens.delete_of(user_id)  # erased while we wrote
    return device


def log_out(run: Run, user_id: str, device_id: str) -> None:
    """Touches this user's device alone, so a late logout can't silence whoever has the phone now."""
    now = run.clock.now()
    active = [device for device in run.db.tokens.get_many([(user_id, device_id)]).records if device.active]
    run.db.tokens.retire(user_id, device_id, Retirement.LOGGED_OUT, now)
    run.db.counters.reset([device.fingerprint for device in active])
    if user := run.db.users.touch(user_id, now):
        plan_now(run, user)


def _retire_surplus(run: Run, newest: Device) -> None:
    others = [d for d in run.db.tokens.active([newest.user_id]).records if d.device_id != newest.device_id]
    others.sort(key=lambda device: device.last_seen_at, reverse=True)
    for device in others[MAX_ACTIVE_DEVICES - newest.active :]:
        run.db.tokens.retire(
            device.user_id, device.device_id, Retirement.TOO_MANY_DEVICES, newest.last_seen_at
        )

"""Registering a device, and logging it out."""

from typing import Any

from daybell.accounts import change_events
from daybell.accounts.alarms import end_alarms
from daybell.accounts.users import plan_after_write, save_edit
from daybell.domain.errors import NotLoggedInError
from daybell.domain.time.backoff import contended_attempts
from daybell.domain.time.zones import may_replace
from daybell.domain.users.device import MAX_ACTIVE_DEVICES, MAX_RETIRED_DEVICES, Device, Login, Retirement
from daybell.domain.users.settings_edits import with_settings
from daybell.domain.users.user import User
from daybell.domain.users.zone_source import ZoneSource, after_unchanged_report, presumed_source
from daybell.stages.invocation import Invocation
from daybell.stages.retire import retire, retire_other_owner


def log_in(
    invocation: Invocation,
    login: Login,
    *,
    by_the_app: bool = False,
    background: bool = False,
    create_user: bool = True,
) -> Device:
    """Stores the device, takes its token from any other owner, and creates the user if need be.

    From the `background`, it only updates a device that is still logged in.
    """
    db, now = invocation.db, invocation.clock.now()
    before = db.devices.get(login.user_id, login.device_id)
    if background and not (before and before.is_logged_in):
        raise NotLoggedInError
    login = login.without_unset_zone(before)
    device = login.to_device(before, now)
    device.check_reachable()

    def with_reported_fields(user: User) -> User:
        known = None if user.revision is None else before
        changed: dict[str, Any] = {}
        if login.has_changed("locale", known if user.locale else None) and not user.has_chosen_locale:
            changed |= {"locale": login.locale, "locale_chosen": False}
        if source := _zone_source(invocation, user, login, has_changed=login.has_changed("timezone", known)):
            changed |= {"timezone": source.timezone, "zone_source": source}
        return with_settings(user, now, **changed)

    # The user is written first. If we fail before the device is, a retry still sees the zone as changed.
    changes = change_events.of_a_login if by_the_app else None
    create = create_user and not background
    save_edit(invocation, login.user_id, with_reported_fields, create=create, changes=changes)
    if before and before.active and not device.active:
        retire(invocation, login.user_id, login.device_id, Retirement.PERMISSION_DENIED)
    for _ in contended_attempts(invocation.clock):
        retire_other_owner(invocation, device)
        stored = db.devices.save(device, only_if_logged_in=background, keeps_alarms=device.continues(before))
        # guard: login-retries
        if stored:
            break
    db.failure_counts.reset(device.fingerprints | (before or device).fingerprints)
    _retire_beyond_limit(invocation, device)
    if user := db.users.touch(login.user_id, now):
        plan_after_write(invocation, user)
    else:  # The user was erased while we wrote the device.
        # guard: login-during-erasure
        db.devices.delete_of(login.user_id)
    # Its alarms are read again, as a new zone or language has just made them stale.
    return (before and before.alarms and db.devices.get(login.user_id, login.device_id)) or device


def log_out(invocation: Invocation, user_id: str, device_id: str) -> None:
    """Retires this user's device, not the token. A late logout can't silence whoever uses the phone now."""
    db, now = invocation.db, invocation.clock.now()
    device = db.devices.get(user_id, device_id)
    retire(invocation, user_id, device_id, Retirement.LOGGED_OUT)
    db.devices.log_out_retired(user_id, device_id)
    if device and device.active:
        end_alarms(invocation, [device])
        db.failure_counts.reset(device.fingerprints)
        db.devices.delete_earliest_retired(user_id, keep=MAX_RETIRED_DEVICES)
    if user := db.users.touch(user_id, now):
        plan_after_write(invocation, user)


def _zone_source(invocation: Invocation, user: User, login: Login, *, has_changed: bool) -> ZoneSource | None:
    """Returns whose zone the user has after this login. None leaves the user as they are."""
    if not (login.timezone and may_replace(user.timezone, login.timezone)):
        return None
    if has_changed:
        return ZoneSource(timezone=login.timezone, device_id=login.device_id)
    if not (user.timezone and login.permitted):
        return None
    source = user.zone_source if user.zone_source and user.zone_source.timezone == user.timezone else None
    if source and source.device_id in (None, login.device_id):
        return None
    devices = invocation.db.devices.of_user(user.id)
    source = source or presumed_source(user.timezone, devices)
    return after_unchanged_report(source, login.device_id, login.timezone, devices, invocation.clock.now())


def _retire_beyond_limit(invocation: Invocation, newest: Device) -> None:
    """Retires the least recently seen devices of a user who has too many, and deletes the earliest retired."""
    stored = invocation.db.devices.of_users([newest.user_id]).records
    others = [device for device in stored if device.active and device.device_id != newest.device_id]
    others.sort(key=lambda device: device.last_seen_at, reverse=True)
    for device in others[MAX_ACTIVE_DEVICES - newest.active :]:
        retire(invocation, device.user_id, device.device_id, Retirement.TOO_MANY_DEVICES)
        end_alarms(invocation, [device])
    if len(stored) - min(len(others) + newest.active, MAX_ACTIVE_DEVICES) > MAX_RETIRED_DEVICES:
        invocation.db.devices.delete_earliest_retired(newest.user_id, keep=MAX_RETIRED_DEVICES)

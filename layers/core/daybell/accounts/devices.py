"""Registering a device, and logging it out."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from typing import Any

from daybell.accounts import change_events
from daybell.accounts.alarms import end_alarms
from daybell.accounts.users import plan_after_write, save_edit
from daybell.adapters.mongo.user_documents import UserAsRead
from daybell.domain.errors import NotLoggedInError
from daybell.domain.planning import LOOK_BACK
from daybell.domain.time.backoff import contended_attempts
from daybell.domain.time.zones import may_replace
from daybell.domain.users.device import (
    MAX_ACTIVE_DEVICES,
    MAX_RETIRED_DEVICES,
    ActiveDevices,
    Device,
    Login,
    Retirement,
)
from daybell.domain.users.settings_edits import with_settings
from daybell.domain.users.user import User
from daybell.domain.users.zone_source import ZoneSource, after_unchanged_report, presumed_source
from daybell.stages.invocation import Invocation
from daybell.stages.retire import retire, retire_other_owner

_SETTLED_AFTER = 2 * LOOK_BACK
"""A login can fail before its plan. This long after, planning again would find nothing that it missed."""


def log_in(
    invocation: Invocation,
    login: Login,
    read: UserAsRead | None = None,
    *,
    by_the_app: bool = False,
    background: bool = False,
    create_user: bool = True,
) -> Device:
    """Stores the device, takes its token from any other owner, and creates the user if need be.

    From the `background`, it only updates a device that is still logged in. Pass the user if this request has already
    read them.
    """
    db, now = invocation.db, invocation.clock.now()
    read, known = read or db.users.as_read(login.user_id), db.devices.of_users([login.user_id]).records
    before = next((each for each in known if each.device_id == login.device_id), None)
    if background and not (before and before.is_logged_in):
        raise NotLoggedInError
    login = login.without_unset_zone(before)
    device = login.to_device(before, now)
    device.check_reachable()
    reported = partial(_reported_fields, login, before, known, now)

    if (
        not (before and read.stored)
        or reported(read.stored)
        or _affects_the_plan(device, before)
        or _has_a_deletion_to_forget(read.stored, now)
    ):
        # The user is written first. If we fail before the device is, a retry still sees the zone as changed.
        # If we fail after it, the user is still due.
        save_edit(
            invocation,
            login.user_id,
            lambda user: with_settings(user, now, **reported(user)),
            create=create_user and not background,
            changes=change_events.of_a_login if by_the_app else None,
            read=read.with_latest_defaults(),
        )
    elif (
        device.repeats(before)
        and _is_settled(read.stored, device, known)
        and db.devices.save_if_it_continues(device)
    ):
        db.failure_counts.reset(device.fingerprints)
        return device.model_copy(update={"alarms": before.alarms})
    _store(invocation, device, before, background=background)
    if user := db.users.touch(login.user_id, now):
        plan_after_write(invocation, user, _within_the_limits(invocation, device, known))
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


def _affects_the_plan(device: Device, before: Device) -> bool:
    """Whether the login may change which devices ring, in what language, or what this one's alarms show."""
    if not (before.active and device.active and device.locale == before.locale):
        return True
    return bool(before.alarms and device.continues(before) and not device.repeats(before))


def _has_a_deletion_to_forget(user: User, now: datetime) -> bool:
    """A deleted reminder's label may name a drug, and a login may be the user's only write."""
    return user.without_old_deletions(now).deleted_reminders != user.deleted_reminders


def _is_settled(user: User, device: Device, known: Sequence[Device]) -> bool:
    """False if an earlier write may have failed before it planned the user, or retired their surplus devices."""
    now, active = device.last_seen_at, sum(each.active for each in known)
    is_planned = now - device.active_since > _SETTLED_AFTER and not (user.cursor and user.cursor <= now)
    return is_planned and active <= MAX_ACTIVE_DEVICES and len(known) - active <= MAX_RETIRED_DEVICES


def _store(invocation: Invocation, device: Device, before: Device | None, *, background: bool) -> None:
    db = invocation.db
    if before and before.active and not device.active:
        retire(invocation, device.user_id, device.device_id, Retirement.PERMISSION_DENIED)
    save = partial(
        db.devices.save, device, only_if_logged_in=background, keeps_alarms=device.continues(before)
    )
    # The unique index refuses an active device whose token has another owner. It ignores an inactive device, so for
    # that one the other owner has to be looked for.
    if not (device.active and save()):
        for _ in contended_attempts(invocation.clock):
            retire_other_owner(invocation, device)
            stored = save()
            # guard: login-retries
            if stored:
                break
    db.failure_counts.reset(device.fingerprints | (before or device).fingerprints)


def _reported_fields(
    login: Login, before: Device | None, devices: Sequence[Device], now: datetime, user: User
) -> dict[str, Any]:
    """Returns the fields of the user that the login sets."""
    known = None if user.revision is None else before
    changed: dict[str, Any] = {}
    if login.has_changed("locale", known if user.locale else None) and not user.has_chosen_locale:
        changed |= {"locale": login.locale, "locale_chosen": False}
    if source := _zone_source(user, login, devices, now, has_changed=login.has_changed("timezone", known)):
        changed |= {"timezone": source.timezone, "zone_source": source}
    return changed


def _zone_source(
    user: User, login: Login, devices: Sequence[Device], now: datetime, *, has_changed: bool
) -> ZoneSource | None:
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
    source = source or presumed_source(user.timezone, devices)
    source = after_unchanged_report(source, login.device_id, login.timezone, devices, now)
    return None if source == user.zone_source else source


def _within_the_limits(
    invocation: Invocation, newest: Device, known: Sequence[Device]
) -> ActiveDevices | None:
    """Retires the least recently seen devices of a user who has too many, and deletes the earliest retired.

    `known` are the devices from before the login. Returns the active ones, or None if they have to be read again.
    """
    active = invocation.db.devices.to_ring([newest.user_id])
    others = [device for device in active.all() if device.device_id != newest.device_id]
    others.sort(key=lambda device: device.last_seen_at, reverse=True)
    too_many = others[MAX_ACTIVE_DEVICES - newest.active :]
    for device in too_many:
        retire(invocation, device.user_id, device.device_id, Retirement.TOO_MANY_DEVICES)
        end_alarms(invocation, [device])
    stored = {each.device_id for each in (*known, *others, newest)}
    if len(stored) - min(len(others) + newest.active, MAX_ACTIVE_DEVICES) > MAX_RETIRED_DEVICES:
        invocation.db.devices.delete_earliest_retired(newest.user_id, keep=MAX_RETIRED_DEVICES)
    return None if too_many else active

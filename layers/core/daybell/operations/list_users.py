"""Pages through all users with their devices and reminders, in the form that an import reads back."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from operator import not_
from typing import Any, Literal

from pydantic import Field

from daybell.adapters.mongo.devices import listed, owner_of
from daybell.adapters.mongo.reports import Reports
from daybell.domain.users.device import Device, NativeToken
from daybell.domain.users.tags import dates_of
from daybell.domain.users.today_vars import holding
from daybell.domain.users.user import User
from daybell.domain.users.zone_source import ZoneSource
from daybell.exported import exported_schedule, fixed_broadcasts, touched_defaults
from daybell.stages.finish_erasures import without_erased_caregivers
from daybell.stages.invocation import Invocation
from daybell.views import (
    EXPORT_FORMAT,
    FULL_PAGE_BYTES,
    LOCALE_CHOSEN,
    CaregiverView,
    DeviceFields,
    UserSettings,
    View,
    bytes_in_a_response,
    reminder_view,
    today_fields,
)

_USERS_PER_QUERY = 250


class ExportedDevice(DeviceFields):
    token: str | None
    native: NativeToken | None = None
    channels: dict[str, str] | None = None
    timezone: str | None
    locale: str | None


class ExportedUser(UserSettings):
    format: Literal["daybell/1"] = Field(
        EXPORT_FORMAT, description="Tells an import to take every value as it is."
    )
    locale_chosen: bool = Field(False, description=LOCALE_CHOSEN)
    zone_source: ZoneSource | None
    switched_off_by_app: tuple[str, ...] | None = Field(
        None, exclude_if=not_, description="The categories that the app switched off, and `*` for `enabled`."
    )
    caregivers: list[CaregiverView] | None = None
    devices: list[ExportedDevice]
    reminders: list[dict[str, Any]] = Field(
        description="As for `PUT`, with `label`, `done`, `skipped` and the schedule's `progress`."
    )
    defaults: list[dict[str, Any]] = Field(
        [],
        exclude_if=not_,
        description="Those that the user has touched: `label`, `overridden` and those fields, `removed`, and marks.",
    )
    fixed_broadcasts: list[dict[str, Any]] = Field(
        [], exclude_if=not_, description="Those that fell due before a recent change of zone."
    )


class UsersPage(View):
    items: list[ExportedUser] = Field(description="In the order of their ids.")
    unreadable: list[str] = Field(
        description="The users who can't be read and are left out, or of whom a reminder or a device is."
    )
    cursor: str | None = Field(description="Pass it back for the next page. Null on the last.")
    total_users: int = Field(description="An estimate, for showing progress.")


def list_users(invocation: Invocation, cursor: str, limit: int) -> UsersPage:
    items: list[ExportedUser] = []
    unreadable: list[str] = []
    last, next_cursor, size = None, None, 0
    for position, (user_id, user, is_whole) in enumerate(_users_after(invocation, cursor, limit + 1)):
        size += bytes_in_a_response([user_id, user and user.model_dump(mode="json")])
        if position == limit or (position and size > FULL_PAGE_BYTES):
            next_cursor = last
            break
        last = user_id
        if user:
            items.append(user)
        if not is_whole:
            unreadable.append(user_id)
    total = Reports(invocation.db, 1).count_users()
    return UsersPage(items=items, unreadable=unreadable, cursor=next_cursor, total_users=total)


def _users_after(
    invocation: Invocation, cursor: str, most: int
) -> Iterator[tuple[str, ExportedUser | None, bool]]:
    """Yields each user's id, the user unless they can't be read, and whether all of them could be."""
    while size := min(most, _USERS_PER_QUERY):
        read = Reports(invocation.db, size).users_after(cursor)
        users = {user.id: user for user in without_erased_caregivers(invocation, read.records)}
        stored = invocation.db.devices.of_users(users)
        devices: defaultdict[str, list[Device]] = defaultdict(list)
        for device in stored.records:
            devices[device.user_id].append(device)
        damaged = set(map(owner_of, stored.unreadable_ids))
        ids = sorted([*users, *read.unreadable_ids])
        for user_id in ids:
            if user := users.get(user_id):
                yield (
                    user_id,
                    _exported(user, devices[user_id], invocation.clock.now()),
                    not (user.unreadable_labels or user_id in damaged),
                )
            else:
                yield user_id, None, False
        if len(ids) < size:
            return
        cursor, most = ids[-1], most - size


def _exported(user: User, devices: list[Device], now: datetime) -> ExportedUser:
    return ExportedUser.of(
        user,
        user_id=user.id,
        locale_chosen=user.has_chosen_locale,
        vars=user.variables,
        tags=dates_of(user.tags),
        **today_fields(holding(user.today_vars, user.timezone, now)),
        caregivers=[CaregiverView.of(each) for each in user.caregivers or ()] or None,
        devices=[ExportedDevice.of(device, provider=device.native_provider) for device in listed(devices)],
        defaults=touched_defaults(user),
        fixed_broadcasts=fixed_broadcasts(user, now),
        reminders=[
            reminder_view(reminder, []).model_dump(
                mode="json", exclude={"next", "etag", "source", "overridden"}
            )
            | ({"schedule": exported_schedule(reminder.schedule)} if reminder.schedule.progress else {})
            for reminder in user.own_reminders
        ],
    )

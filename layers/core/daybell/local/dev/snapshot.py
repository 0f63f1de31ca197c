"""Collects everything that the page shows about one user: the API's views, plus explanations and local times.

Local times are computed here because the browser's time zone rules may be older than Daybell's.
"""

from datetime import datetime
from typing import Any

from daybell.accounts.users import read_user
from daybell.api.routes.reminders import views_of
from daybell.api.routes.user import view_of
from daybell.domain.messages.message import Message
from daybell.domain.record import Record
from daybell.domain.time.zones import to_wall
from daybell.domain.users.device import Device
from daybell.domain.users.user import User
from daybell.local.dev.phones import Phones
from daybell.local.sandbox.combined import Delivery
from daybell.operations.explain.reasons import explain_reason
from daybell.settings import TIMEOUTS
from daybell.stages.invocation import Services
from daybell.views import DeviceView, MessageView, ReminderView

_MESSAGES_SHOWN = 50


def snapshot(services: Services, phones: Phones, user_id: str) -> dict[str, Any]:
    invocation = services.start_invocation(TIMEOUTS["api"])
    user = read_user(invocation, user_id)
    view = view_of(invocation, user)
    messages = invocation.db.messages.page(user_id, {}, None, _MESSAGES_SHOWN)
    shown = phones.shown({message.id for message in messages})
    return _extended(
        view,
        divertedTo=phones.diverted_to(None),
        utcOffsetSeconds=utc_offset(user.timezone, invocation.clock.now()),
        notSendingBecause=[explain_reason(reason) for reason in view.not_sending],
        categoryNames={id_: category.name for id_, category in invocation.catalog.categories.items()},
        devices=[_device(device, phones) for device in invocation.db.devices.of_user(user_id)],
        reminders=[_reminder(reminder, user) for reminder in views_of(invocation, user, user.reminders)],
        messages=[_message(message, user, shown.get(message.id)) for message in messages],
    )


def utc_offset(zone: str | None, now: datetime) -> float | None:
    return (to_wall(now, zone) - now.replace(tzinfo=None)).total_seconds() if zone else None


def _device(device: Device, phones: Phones) -> dict[str, Any]:
    because = device.retired_reason and explain_reason(device.retired_reason)
    return _extended(
        DeviceView.of_device(device),
        hasApp=phones.has_app(device),
        divertedTo=phones.diverted_to(device),
        because=because,
    )


def _reminder(reminder: ReminderView, user: User) -> dict[str, Any]:
    zone = user.timezone or reminder.timezone or "UTC"
    return _extended(reminder, nextLocal=[to_wall(instant, zone) for instant in reminder.next])


def _message(message: Message, user: User, shown: Delivery | None) -> dict[str, Any]:
    reason = message.reason or (message.last_error if message.is_open else None)
    return _extended(
        MessageView.of(message),
        scheduledLocal=to_wall(message.scheduled_at, message.timezone),
        because=reason and explain_reason(reason),
        push=shown and shown.content,
        arrivedLocal=shown and to_wall(shown.at, user.timezone or message.timezone),
    )


def _extended(view: Record, **more: Any) -> dict[str, Any]:
    return view.model_dump(mode="json") | more

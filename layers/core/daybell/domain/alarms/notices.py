"""The pushes that tell a device about its alarms: the silent ones, and the warning."""

from collections.abc import Collection
from datetime import datetime

from daybell.domain.alarms.listing import HORIZON
from daybell.domain.catalog import FALLBACK_CATEGORY, Catalog
from daybell.domain.messages.kinds import Kind
from daybell.domain.messages.message import ALARMS_LABEL, Message
from daybell.domain.messages.unscheduled import unscheduled_message
from daybell.domain.providers import ProviderName
from daybell.domain.sending.notification import Push, compose
from daybell.domain.templates import Text
from daybell.domain.users.content import Content
from daybell.domain.users.device import Device


def notice(kind: Kind, category: str, device: Device, catalog: Catalog, due: datetime) -> Message:
    message = unscheduled_message(device.user_id, ALARMS_LABEL, kind, category, catalog, device.timezone, due)
    return message.on_device(device.device_id)


def last_push(device: Device, catalog: Catalog, direct: Collection[ProviderName], now: datetime) -> Push:
    """It has the phone cancel its alarms, and waits for an offline one for as long as that could hold any."""
    message = notice(Kind.ALARMS_ENDED, FALLBACK_CATEGORY, device, catalog, now)
    category = catalog.category(FALLBACK_CATEGORY)
    notification = compose(message, Content(category=FALLBACK_CATEGORY), category, Text(None, None))
    return Push(message, category, device, notification, now + HORIZON, tuple(device.providers(direct)))

"""The pushes that tell a device about its alarms: the silent ones, and the warning."""

from collections.abc import Collection
from datetime import datetime

from daybell.domain.alarms.listing import HORIZON
from daybell.domain.catalog import FALLBACK_CATEGORY, Catalog
from daybell.domain.messages.kinds import Kind
from daybell.domain.messages.message import ALARMS_LABEL, Message, new_nonce
from daybell.domain.providers import ProviderName
from daybell.domain.sending.notification import Push, compose
from daybell.domain.templates import Text
from daybell.domain.time.zones import to_wall
from daybell.domain.users.content import Content
from daybell.domain.users.device import Device


def notice(kind: Kind, category: str, device: Device, catalog: Catalog, due: datetime) -> Message:
    zone = device.timezone or "UTC"  # It only sets the message's local date and slot.
    wall = to_wall(due, zone)
    return Message(
        id="",
        user_id=device.user_id,
        device_id="",
        label=ALARMS_LABEL,
        local_date=wall.date(),
        slot=f"{wall:%H:%M}",
        nonce=new_nonce(),
        kind=kind,
        category=category,
        queue=catalog.category(category).queue,
        timezone=zone,
        scheduled_at=due,
        wake_at=due,
    ).on_device(device.device_id)


def last_push(device: Device, catalog: Catalog, direct: Collection[ProviderName], now: datetime) -> Push:
    """It has the phone cancel its alarms, and waits for an offline one for as long as that could hold any."""
    message = notice(Kind.ALARMS_ENDED, FALLBACK_CATEGORY, device, catalog, now)
    category = catalog.category(FALLBACK_CATEGORY)
    notification = compose(message, Content(category=FALLBACK_CATEGORY), category, Text(None, None))
    return Push(message, category, device, notification, now + HORIZON, tuple(device.providers(direct)))

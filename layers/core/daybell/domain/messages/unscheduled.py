"""Messages that no schedule or request names: a test, and the pushes about a device's alarms."""

from datetime import datetime

from daybell.domain.catalog import Catalog
from daybell.domain.messages.kinds import Kind
from daybell.domain.messages.message import Message, new_nonce
from daybell.domain.time.zones import to_wall


def unscheduled_message(
    user_id: str, label: str, kind: Kind, category: str, catalog: Catalog, zone: str | None, due: datetime
) -> Message:
    """It has no id until `on_device` gives it one. The zone only sets its local date and slot."""
    zone = zone or "UTC"
    wall = to_wall(due, zone)
    return Message(
        id="",
        user_id=user_id,
        device_id="",
        label=label,
        local_date=wall.date(),
        slot=f"{wall:%H:%M}",
        nonce=new_nonce(),
        kind=kind,
        category=category,
        queue=catalog.category(category).queue,
        timezone=zone,
        scheduled_at=due,
        wake_at=due,
    )

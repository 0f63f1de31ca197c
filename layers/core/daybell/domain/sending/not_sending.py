"""Why a user gets nothing at all."""

from collections.abc import Sequence
from datetime import datetime

from daybell.domain.messages.message import Reason
from daybell.domain.sending.switches import Switches
from daybell.domain.users.device import Device, Retirement
from daybell.domain.users.user import User


def why_not_sending(user: User, devices: Sequence[Device], switches: Switches, now: datetime) -> list[str]:
    """Every reason that applies, so that one answer shows all that there is to mend."""
    current = [r for r in user.reminders if next(r.schedule.ringings(user.zone_of(r), now), None)]
    wanted = [reminder for reminder in current if reminder.enabled and user.wants(reminder.category)]
    no_device = not any(device.active for device in devices)
    denied = any(device.retired_reason == Retirement.PERMISSION_DENIED for device in devices)
    reasons = {
        Reason.OPTED_OUT: not user.enabled or (current and not wanted),
        Reason.NO_DEVICE: no_device,
        Retirement.PERMISSION_DENIED: no_device and denied,
        "no_reminders": not current,
        Reason.BEFORE_SEND_FROM: user.send_from and now < user.send_from,
        Reason.PAUSED: wanted and all(switches.is_paused(reminder.category) for reminder in wanted),
    }
    return [str(reason) for reason, applies in reasons.items() if applies]

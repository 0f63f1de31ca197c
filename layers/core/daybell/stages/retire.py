"""Retires devices, each with its event."""

from collections.abc import Sequence

from daybell.adapters.mongo.devices import DeviceStore, device_key
from daybell.domain.messages.message import Message
from daybell.domain.users.device import Device, Retirement
from daybell.stages.invocation import Invocation
from daybell.telemetry import Metric


def retire(invocation: Invocation, user_id: str, device_id: str, reason: Retirement) -> None:
    now = invocation.clock.now()
    invocation.db.devices.retire(user_id, device_id, reason, now, with_event=bool(invocation.bus))
    invocation.publish_later(DeviceStore.NAME, [device_key(user_id, device_id)])


def retire_other_owner(invocation: Invocation, device: Device) -> None:
    retired = invocation.db.devices.retire_other_owner(device, with_event=bool(invocation.bus))
    invocation.publish_later(DeviceStore.NAME, retired)


def retire_recipients(invocation: Invocation, messages: Sequence[Message], reason: Retirement) -> None:
    """Retires the tokens that the messages went to, unless they have been registered again since."""
    now = invocation.clock.now()
    retired = invocation.db.devices.retire_recipients(messages, reason, now, with_event=bool(invocation.bus))
    invocation.metrics.add(Metric.TOKENS_RETIRED, retired)
    invocation.publish_later(DeviceStore.NAME, (device_key(m.user_id, m.device_id) for m in messages))

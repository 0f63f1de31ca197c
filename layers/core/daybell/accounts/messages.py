"""Occurrences that no schedule names: snoozes and tests. They go through the pipeline like any other."""

import secrets
from collections.abc import Iterable
from datetime import timedelta

from daybell.accounts.users import read_user
from daybell.domain.catalog import FALLBACK_CATEGORY
from daybell.domain.errors import NotFoundError, RefusedError
from daybell.domain.messages.message import Message, message_id
from daybell.domain.time.zones import to_wall
from daybell.stages.commit import enqueue
from daybell.stages.invocation import Invocation

TEST_LABEL = "daybell-test"

_SHARED_WITH_SNOOZE = {
    "id",
    "user_id",
    "device_id",
    "label",
    "local_date",
    "slot",
    "test",
    "category",
    "queue",
    "timezone",
}


def read_message(invocation: Invocation, user_id: str, id_: str) -> Message:
    if message := invocation.db.messages.get(user_id, id_):
        return message
    raise NotFoundError("the user has no such message")


def snooze(invocation: Invocation, source: Message, minutes: int) -> Message:
    """The snooze's id comes from the occurrence, so a repeat, from any device, finds the same one."""
    if not source.has_rung:
        raise RefusedError("not_sent", "only a message that was sent can be snoozed")
    due = invocation.clock.now() + timedelta(minutes=minutes)
    shared = source.model_dump(by_alias=False, include=_SHARED_WITH_SNOOZE)
    model = Message(**shared, serial=source.serial + 1, snooze_of=source.id, scheduled_at=due, wake_at=due)
    own, *_ = _for_devices(model, [source.device_id])
    if existing := invocation.db.messages.get(source.user_id, own.id):
        model = model.model_copy(
            update={"scheduled_at": existing.scheduled_at, "wake_at": existing.scheduled_at}
        )
    devices = {source.device_id} | {
        device.device_id for device in invocation.db.devices.active([source.user_id]).records
    }
    enqueue(invocation, invocation.db.messages.insert(_for_devices(model, devices)))
    return read_message(invocation, source.user_id, own.id)


def send_test(invocation: Invocation, user_id: str) -> list[Message]:
    now, zone = (
        invocation.clock.now(),
        read_user(invocation, user_id).timezone or "UTC",
    )  # the zone only labels the message
    wall = to_wall(now, zone)
    model = Message(
        id="",
        user_id=user_id,
        device_id="",
        label=TEST_LABEL,
        local_date=wall.date(),
        slot=f"{wall:%H:%M}",
        serial=1 + secrets.randbits(48),
        test=True,
        category=FALLBACK_CATEGORY,
        queue=invocation.catalog.category(FALLBACK_CATEGORY).queue,
        timezone=zone,
        scheduled_at=now,
        wake_at=now,
    )
    messages = _for_devices(
        model, [device.device_id for device in invocation.db.devices.active([user_id]).records]
    )
    enqueue(invocation, invocation.db.messages.insert(messages))
    return messages


def _for_devices(model: Message, device_ids: Iterable[str]) -> list[Message]:
    return [
        model.model_copy(update={"id": message_id(model.user_id, id_, model.occurrence), "device_id": id_})
        for id_ in device_ids
    ]

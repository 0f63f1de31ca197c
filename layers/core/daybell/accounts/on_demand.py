"""Pushes that a user asks for: snoozes and tests. They go through the same pipeline as scheduled ones."""

import secrets
from collections.abc import Iterable
from datetime import timedelta

from daybell.accounts.messages import read_message
from daybell.accounts.users import read_user
from daybell.domain.catalog import FALLBACK_CATEGORY
from daybell.domain.errors import RefusedError
from daybell.domain.messages.message import TEST_LABEL, Kind, Message, message_id
from daybell.domain.time.zones import to_wall
from daybell.domain.users.request_limits import SNOOZES, TESTS
from daybell.stages.enqueue import enqueue
from daybell.stages.invocation import Invocation

_EXACT_SNOOZES = 20
_MAX_DELAY_MS_PER_SNOOZE = 100

_COPIED_TO_SNOOZE = {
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


def snooze(invocation: Invocation, user_id: str, snoozed_id: str, minutes: int) -> Message:
    """Plans another ring on all of the user's devices, and returns the message for the device that asked.

    The ids are derived from the occurrence. A repeat, from any device, therefore finds the snooze that exists,
    and doesn't count towards the limit.
    """
    snoozed = read_message(invocation, user_id, snoozed_id)
    if not snoozed.has_rung:
        raise RefusedError("not_sent", "only a message that was sent can be snoozed")
    now = invocation.clock.now()
    due = now + timedelta(minutes=minutes)
    prototype = Message(
        **snoozed.model_dump(by_alias=False, include=_COPIED_TO_SNOOZE),
        kind=Kind.TEST if snoozed.kind is Kind.TEST else Kind.SNOOZE,
        serial=snoozed.serial + 1,
        snooze_of=snoozed.id,
        scheduled_at=due,
        wake_at=due,
    )
    own_id = message_id(user_id, snoozed.device_id, prototype.occurrence)
    if existing := invocation.db.messages.get(user_id, own_id):
        due = existing.scheduled_at
    else:
        due += _spreading_delay(
            invocation.db.request_counts.count(user_id, SNOOZES, prototype.occurrence, now)
        )
    prototype = prototype.model_copy(update={"scheduled_at": due, "wake_at": due})
    _store_for_devices(invocation, prototype, {snoozed.device_id, *_active_device_ids(invocation, user_id)})
    return read_message(invocation, user_id, own_id)


def send_test(invocation: Invocation, user_id: str) -> list[Message]:
    """Plans a push for now on each of the user's active devices."""
    now = invocation.clock.now()
    zone = read_user(invocation, user_id).timezone or "UTC"  # It only sets the message's local date and slot.
    wall = to_wall(now, zone)
    prototype = Message(
        id="",
        user_id=user_id,
        device_id="",
        label=TEST_LABEL,
        local_date=wall.date(),
        slot=f"{wall:%H:%M}",
        serial=1 + secrets.randbits(48),
        test=True,
        kind=Kind.TEST,
        category=FALLBACK_CATEGORY,
        queue=invocation.catalog.category(FALLBACK_CATEGORY).queue,
        timezone=zone,
        scheduled_at=now,
        wake_at=now,
    )
    invocation.db.request_counts.count(user_id, TESTS, prototype.occurrence, now)
    return _store_for_devices(invocation, prototype, _active_device_ids(invocation, user_id))


def _spreading_delay(snoozes_so_far: int) -> timedelta:
    """Returns a random delay for a user who snoozes far more than most, and none for the others.

    Without it, 500 snoozes on 10 devices could fall on one second, and hold up other users' pushes for 8 seconds.
    """
    if snoozes_so_far <= _EXACT_SNOOZES:
        return timedelta()
    return timedelta(milliseconds=secrets.randbelow(snoozes_so_far * _MAX_DELAY_MS_PER_SNOOZE + 1))


def _active_device_ids(invocation: Invocation, user_id: str) -> list[str]:
    return [device.device_id for device in invocation.db.devices.active([user_id]).records]


def _store_for_devices(
    invocation: Invocation, prototype: Message, device_ids: Iterable[str]
) -> list[Message]:
    """Stores and enqueues a copy of the prototype for each device that doesn't have one yet."""
    messages = [
        prototype.model_copy(
            update={
                "id": message_id(prototype.user_id, device_id, prototype.occurrence),
                "device_id": device_id,
            }
        )
        for device_id in device_ids
    ]
    enqueue(invocation, invocation.db.messages.insert(messages))
    return messages

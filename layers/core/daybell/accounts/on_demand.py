"""Test pushes, and what snoozes share with them. Both go through the same pipeline as scheduled pushes."""

from collections.abc import Iterable

from daybell.accounts.users import read_user
from daybell.adapters.mongo.messages import MessageStore
from daybell.domain.catalog import FALLBACK_CATEGORY
from daybell.domain.messages.bursts import delay_of_test
from daybell.domain.messages.events import Event
from daybell.domain.messages.kinds import Kind
from daybell.domain.messages.message import TEST_LABEL, Message
from daybell.domain.messages.unscheduled import unscheduled_message
from daybell.domain.users.request_limits import TESTS
from daybell.stages.enqueue import enqueue
from daybell.stages.invocation import Invocation


def send_test(invocation: Invocation, user_id: str) -> list[Message]:
    """Plans a push on each of the user's active devices: for now, unless they have just asked for many."""
    now = invocation.clock.now()
    zone = read_user(invocation, user_id).timezone
    prototype = unscheduled_message(
        user_id, TEST_LABEL, Kind.TEST, FALLBACK_CATEGORY, invocation.catalog, zone, now
    )
    due = now + delay_of_test(invocation.db.request_counts.count(user_id, TESTS, prototype.key, now))
    prototype = prototype.model_copy(update={"scheduled_at": due, "wake_at": due})
    return store_for_devices(invocation, prototype, active_device_ids(invocation, user_id))


def active_device_ids(invocation: Invocation, user_id: str) -> list[str]:
    return [device.device_id for device in invocation.db.devices.active([user_id]).records]


def store_for_devices(
    invocation: Invocation, prototype: Message, device_ids: Iterable[str], event: Event | None = None
) -> list[Message]:
    """Stores and enqueues a copy of the prototype for each device that doesn't have one yet."""
    messages = [prototype.on_device(device_id) for device_id in device_ids]
    inserted = invocation.db.messages.insert(messages, event)
    enqueue(invocation, inserted)
    if event:
        invocation.publish_later(MessageStore.NAME, inserted)
    return messages

"""The alarms of one of a user's devices: listing them, recording what it has armed, and ending them."""

from collections.abc import Iterable, Mapping

from daybell.accounts.users import read_user
from daybell.adapters.mongo.devices import device_key
from daybell.adapters.push.provider import Split
from daybell.domain.alarms.alarm import Alarm
from daybell.domain.alarms.arming import armed_anew
from daybell.domain.alarms.notices import last_push
from daybell.domain.errors import NotFoundError
from daybell.domain.sending.notification import Push
from daybell.domain.sending.provider_replies import Accepted
from daybell.domain.time.backoff import contended_attempts
from daybell.domain.users.device import Device
from daybell.stages.alarms import list_alarms, review_alarms
from daybell.stages.invocation import Invocation
from daybell.telemetry import logger


def read_alarms(invocation: Invocation, user_id: str, device_id: str) -> list[Alarm]:
    user = read_user(invocation, user_id)
    return list_alarms(invocation, user, _read_device(invocation, user_id, device_id))


def arm(
    invocation: Invocation, user_id: str, device_id: str, sequence: int, revisions: Mapping[str, str]
) -> list[str]:
    """Takes the revisions by id, and returns the ids that are stale.

    They are stored before they are reviewed. So a change in between is seen either here or by its own review.
    """
    db, key = invocation.db, device_key(user_id, device_id)
    for _ in contended_attempts(invocation.clock):
        device, now = _read_device(invocation, user_id, device_id), invocation.clock.now()
        if not device.active:
            return list(revisions)
        armed = armed_anew(device.alarms, sequence, revisions.items(), now)
        if armed.alarms:
            db.users.note_alarms_until(user_id, armed.alarms[-1].at)
        if db.armed.save(key, device, armed):
            break
    reviewed = review_alarms(invocation, db.devices.get_many([(user_id, device_id)]).records).get(key)
    right = {(each.id, each.revision) for each in (reviewed.alarms if reviewed else ()) if not each.is_stale}
    return [id_ for id_, revision in revisions.items() if (id_, revision) not in right]


def end_alarms(invocation: Invocation, devices: Iterable[Device]) -> None:
    """Sends a last silent push to those that had armed any, as they were before they were retired or deleted.

    It goes straight to the provider, once, because the pipeline sends nothing to a device that is gone.
    """
    now = invocation.clock.now()
    for device in devices:
        if device.active and device.alarms and device.alarms.alarms:
            push = last_push(device, invocation.catalog, invocation.direct, now)
            if not _send(invocation, push):
                logger.warning("a device wasn't told to cancel its alarms")


def _send(invocation: Invocation, push: Push) -> bool:
    for name in push.providers:
        provider = invocation.providers[name]
        if invocation.has_time(provider.longest_request):
            replies = provider.send([push], invocation.clock.now())
            if not isinstance(replies, Split) and isinstance(replies[0], Accepted):
                invocation.metrics.add_silent_push(name)
                return True
    return False


def _read_device(invocation: Invocation, user_id: str, device_id: str) -> Device:
    if device := invocation.db.devices.get(user_id, device_id):
        return device
    raise NotFoundError("the user has no such device; register it first")

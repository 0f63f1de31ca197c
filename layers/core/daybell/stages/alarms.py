"""Lists a device's alarms, and reviews those that it has armed.

A user's own write has their alarms reviewed in its request. The sweeper reviews what the creator has marked, such as
what a request left unfinished, and every device after a change to what all users share.
"""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import islice

from pydantic_core import to_json

from daybell.adapters.mongo.devices import DeviceStore, device_key
from daybell.adapters.mongo.templates import KEPT_FOR
from daybell.domain.alarms.alarm import Alarm
from daybell.domain.alarms.listing import MAX_ALARMS, Alarms
from daybell.domain.alarms.review import Review, reported_if_due, review
from daybell.domain.messages.message import Message
from daybell.domain.planning import PLANNING_RULES
from daybell.domain.rules.preferences import Preferences
from daybell.domain.time.backoff import contended_attempts
from daybell.domain.users.armed import NOT_REVIEWED, Armed
from daybell.domain.users.device import ActiveDevices, Device
from daybell.domain.users.user import User
from daybell.stages.enqueue import enqueue
from daybell.stages.invocation import Invocation, Services
from daybell.stages.recent_messages import read_recent
from daybell.stages.templates import catalog_for
from daybell.telemetry import Metric

_DEVICES_PER_PAGE = 100
_TIME_LEFT_FOR_THE_REST = timedelta(seconds=30)
_SHARED_CHANGE = "alarms"


def list_alarms(invocation: Invocation, user: User, device: Device) -> list[Alarm]:
    """A phone that asks during an operator's pause gets none of that category, so that the pause stops it too."""
    if not device.active:
        return []
    pauses, alarms = invocation.db.operator_pauses.get(), _Outlook(invocation, [user]).alarms_of(user)
    allowed = (each for each in alarms.on(device) if not pauses.is_paused(each.push.message.category))
    return list(islice(allowed, MAX_ALARMS))


def review_alarms_of(
    invocation: Invocation, users: Sequence[User], devices: ActiveDevices | None = None
) -> None:
    """It reads nothing for users who have no alarms. Pass their devices if those were read after the change."""
    if ids := [user.id for user in users if user.has_alarms(invocation.clock.now())]:
        devices = devices or invocation.db.devices.to_ring(ids)
        review_alarms(invocation, [each for id_ in ids for each in devices.of(id_)])


def review_alarms(invocation: Invocation, devices: Sequence[Device]) -> dict[str, Armed]:
    """Returns, by device key, what is armed now. The users are read after the devices, so no change slips between."""
    stored = dict[str, Armed]()
    for _ in contended_attempts(invocation.clock):
        lost = _store(invocation, reviews := _reviews(invocation, devices))
        stored |= {
            device_key(each.user_id, each.device_id): own.armed
            for each, own in reviews.items()
            if each not in lost
        }
        if not lost:
            break
        devices = invocation.db.devices.get_many((each.user_id, each.device_id) for each in lost).records
    return stored


def report_stale_alarms(invocation: Invocation, devices: Collection[Device]) -> None:
    """The consumer's part, which has the event leave with the warning. If it loses a race, the sweeper makes up."""
    now = invocation.clock.now()
    reviews = {each: reported_if_due(each, each.alarms, now) for each in devices if each.alarms}
    _store(invocation, {device: own for device, own in reviews.items() if own.event})


def review_what_is_left(invocation: Invocation) -> None:
    """The sweeper's part."""
    store, now = invocation.db.armed, invocation.clock.now()
    changed_at = last_shared_change(invocation)
    _review_each_once(invocation, store.to_report(now, _DEVICES_PER_PAGE))
    _review_each_once(
        invocation,
        store.last_reviewed_by(changed_at if changed_at < now else NOT_REVIEWED, _DEVICES_PER_PAGE),
    )


def last_shared_change(services: Services) -> datetime:
    """Notices a new default, template, daybell.toml or zone rule. Returns when no process has the old one any more."""
    db = services.db
    shared = [PLANNING_RULES, services.settings.discreet, services.catalog, db.shared.get().defaults]
    digest = hashlib.blake2b(to_json(shared) + db.templates.digest(), digest_size=16).hexdigest()
    if (changed_at := db.last_times.get(_SHARED_CHANGE, digest)) is None:
        db.last_times.note(_SHARED_CHANGE, changed_at := services.clock.now() + KEPT_FOR, digest)
    return changed_at


def _review_each_once(invocation: Invocation, pages: Iterator[list[Device]]) -> None:
    """A device that loses a race is left to the next sweep, so one that keeps reporting can't use up this one."""
    tried = set[str]()
    for page in invocation.in_time(pages, _TIME_LEFT_FOR_THE_REST):
        if not (new := [each for each in page if device_key(each.user_id, each.device_id) not in tried]):
            return
        tried.update(device_key(each.user_id, each.device_id) for each in new)
        _store(invocation, _reviews(invocation, new))


def _store(invocation: Invocation, reviews: Mapping[Device, Review]) -> list[Device]:
    """Returns the devices that another write has changed first."""
    planned = invocation.db.messages.insert(
        [message for each in reviews.values() for message in each.messages]
    )
    invocation.metrics.add(Metric.PLANNED, len(planned))
    enqueue(invocation, planned)
    lost = []
    for device, (armed, _, event) in reviews.items():
        key = device_key(device.user_id, device.device_id)
        if not invocation.db.armed.save(key, device, armed, invocation.if_published(event)):
            lost.append(device)
        elif event:
            invocation.metrics.add(Metric.STALE_PHONE_ALARMS)
            invocation.publish_later(DeviceStore.NAME, [key])
    return lost


def _reviews(invocation: Invocation, devices: Sequence[Device]) -> dict[Device, Review]:
    """An alarm is left as it is while its user can't be read. It may be all that still rings for them."""
    armed = {device: device.alarms for device in devices if device.active and device.alarms}
    if not armed:
        return {}
    users = invocation.db.users.get_many({device.user_id for device in armed}).records
    outlook = _Outlook(invocation, users)
    now, by_user = outlook.now, ActiveDevices(armed)
    reviews = {each: reported_if_due(each, own.changed(reviewed_at=now), now) for each, own in armed.items()}
    for user in (each for each in users if not each.unreadable_labels):
        try:
            alarms, preferences = outlook.alarms_of(user), Preferences(user, outlook.catalog)
            for device in by_user.of(user.id):
                present = alarms.in_place_of(armed[device], device)
                reviews[device] = review(device, armed[device], present, preferences, now)
        except Exception as error:
            invocation.db.damage.report_error(error, "reminder")
    return reviews


class _Outlook:
    """One read of all that some users' alarms depend on."""

    def __init__(self, invocation: Invocation, users: Collection[User]) -> None:
        self._all_discreet = invocation.settings.discreet
        self._recent = read_recent(invocation, list(users))
        self._snoozes: defaultdict[str, list[Message]] = defaultdict(list)
        for each in invocation.db.messages.pending_snoozes(
            [user.id for user in users], invocation.clock.now()
        ):
            self._snoozes[each.user_id].append(each)
        templates = {each.template for user in users for each in user.reminders if each.template}
        self.catalog, self.now = catalog_for(invocation, templates), invocation.clock.now()

    def alarms_of(self, user: User) -> Alarms:
        return Alarms(
            Preferences(user, self.catalog),
            self._recent[user.id],
            self._snoozes[user.id],
            self.now,
            all_discreet=self._all_discreet,
        )

"""Compares what a device has armed with what is to ring, and works out who is told of the difference, and when.

The phone gets a silent push, so that it arms anew. If an alarm *misleads*, by its time or its doses, and the phone
doesn't react, the user gets a warning and the backend an event. Both pushes are messages, which are cancelled at send
time if they are no longer called for.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from daybell.domain.alarms.alarm import Alarm, differ_only_in_wording
from daybell.domain.alarms.notices import notice
from daybell.domain.catalog import FALLBACK_CATEGORY, SAFETY_CATEGORY
from daybell.domain.messages.events import Event, EventType
from daybell.domain.messages.kinds import Kind
from daybell.domain.messages.message import Message
from daybell.domain.rules.preferences import Preferences
from daybell.domain.users.armed import REMOVED, Armed, ArmedAlarm, WarningPush
from daybell.domain.users.content import Content
from daybell.domain.users.device import Device

SILENT_PUSH_AFTER = timedelta(seconds=5)
"""A phone that made the change itself has armed anew by then, and a few changes in a row share one push."""
SILENT_PUSHES_AN_HOUR = 3
"""Apple advises two or three."""

WARN_AFTER = timedelta(minutes=15)
WARN_BEFORE_THE_ALARM = timedelta(minutes=5)
TIME_TO_ARM = timedelta(seconds=30)
"""No warning comes sooner after a change, however near the alarm is."""

_HOUR = timedelta(hours=1)


class Review(NamedTuple):
    armed: Armed
    """As it is to be stored."""
    messages: Sequence[Message] = ()
    """To store before it."""
    event: Event | None = None
    """To store with it."""


def review(
    device: Device, armed: Armed, present: Mapping[str, Alarm], preferences: Preferences, now: datetime
) -> Review:
    """`present` has, by id, the armed alarms that are still to ring at their instants, as they are now."""
    coming = [_compared(each, present.get(each.id), now) for each in armed.coming(now)]
    has_changed = any(
        new.is_stale and new.outdated_by != old.outdated_by
        for old, new in zip(armed.coming(now), coming, strict=True)
    )
    armed = armed.changed(alarms=(*armed.past(now), *coming), reviewed_at=now if coming else None)
    armed, _, event = reported_if_due(device, armed, now)
    armed, silent = _with_silent_push(device, armed, preferences, now, has_changed=has_changed)
    armed, warning = _with_warning(device, armed, preferences, now)
    return Review(armed, list(filter(None, (silent, warning))), event)


def reported_if_due(device: Device, armed: Armed, now: datetime) -> Review:
    """Tells the backend of the misleading alarms that earlier reviews have found, once it is time to."""
    if not (armed.report_at and armed.report_at <= now):
        return Review(armed)
    alarms = tuple(each.changed(is_reported=True) if each.warning else each for each in armed.alarms)
    event = Event(type=EventType.ALARMS_STALE, at=now, user_id=device.user_id, device_id=device.device_id)
    return Review(
        armed.changed(alarms=alarms, report_at=None), event=event if alarms != armed.alarms else None
    )


def _compared(armed: ArmedAlarm, present: Alarm | None, now: datetime) -> ArmedAlarm:
    if present and differ_only_in_wording(armed.revision, present.revision):
        return ArmedAlarm(
            id=armed.id,
            revision=armed.revision,
            at=armed.at,
            rider_ids=tuple(each.message.id for each in present.push.riders) or None,
            labels=tuple(each.message.label for each in present.push.parts),
            outdated_by=None if present.revision == armed.revision else present.revision,
        )
    return armed.changed(
        outdated_by=present.revision if present else REMOVED, misleads_since=armed.misleads_since or now
    )


def _with_silent_push(
    device: Device, armed: Armed, preferences: Preferences, now: datetime, *, has_changed: bool
) -> tuple[Armed, Message | None]:
    """A change of wording can reach every user at once, so its silent push isn't urgent."""
    sent = tuple(at for at in armed.silent_pushes if now - _HOUR < at <= now)
    if not (stale := [each for each in armed.coming(now) if each.is_stale]):
        return armed.changed(silent_pushes=sent, silent_push_id=None), None
    if not has_changed or any(at > now for at in armed.silent_pushes):
        return armed, None
    due = now + SILENT_PUSH_AFTER
    if len(sent) >= SILENT_PUSHES_AN_HOUR:
        due = max(due, sent[-SILENT_PUSHES_AN_HOUR] + _HOUR)
    category = SAFETY_CATEGORY if any(each.misleads_since for each in stale) else FALLBACK_CATEGORY
    message = notice(Kind.ALARMS_CHANGED, category, device, preferences.catalog, due)
    return armed.changed(silent_pushes=(*sent, due), silent_push_id=message.id), message


def _with_warning(
    device: Device, armed: Armed, preferences: Preferences, now: datetime
) -> tuple[Armed, Message | None]:
    """All the alarms that have yet to be reported share one warning."""
    unreported = [each for each in armed.alarms if each.misleads_since and not each.is_reported]
    if not unreported:
        return armed.changed(report_at=None), None
    if all(each.warning for each in unreported):
        return armed, None
    last_chance = min(each.at for each in unreported) - WARN_BEFORE_THE_ALARM
    report_at = min(filter(None, (armed.report_at, *map(_report_at, unreported))))
    awake_at = preferences.after_quiet_hours(Content(category=FALLBACK_CATEGORY), report_at)
    due = max(report_at, min(awake_at, last_chance))

    waiting = (each.warning for each in armed.alarms if each.warning and now < each.warning.at <= due)
    message = None
    if not (warning := next(waiting, None)):
        message = notice(Kind.ALARMS_STALE, SAFETY_CATEGORY, device, preferences.catalog, due)
        warning = WarningPush(message_id=message.id, at=due)
    alarms = tuple(each.changed(warning=warning) if each in unreported else each for each in armed.alarms)
    return armed.changed(alarms=alarms, report_at=report_at), message


def _report_at(alarm: ArmedAlarm) -> datetime | None:
    since = alarm.misleads_since
    return since and max(since + TIME_TO_ARM, min(since + WARN_AFTER, alarm.at - WARN_BEFORE_THE_ALARM))

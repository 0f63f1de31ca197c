"""Replaces what a device has armed with what it reports."""

from collections.abc import Iterable
from datetime import datetime

from daybell.domain.alarms.alarm import instant_in
from daybell.domain.alarms.listing import HORIZON, MAX_ALARMS
from daybell.domain.errors import OutdatedSequenceError
from daybell.domain.users.armed import NOT_REVIEWED, Armed, ArmedAlarm
from daybell.domain.users.reminder import RECENT


def armed_anew(
    before: Armed | None, sequence: int, reported: Iterable[tuple[str, str]], now: datetime
) -> Armed:
    """Takes pairs of id and revision. One that no list can have had, by its form or its instant, is left out.

    An alarm whose time has come stays, although the phone no longer holds it. Otherwise a report that overtook the
    consumer would have the dose pushed as well.
    """
    before = before or Armed(sequence=sequence)
    if sequence < before.sequence:
        raise OutdatedSequenceError(before.sequence)
    known = {(each.id, each.revision): each for each in before.alarms}
    alarms = {
        (id_, revision): known.get((id_, revision)) or ArmedAlarm(id=id_, revision=revision, at=at)
        for id_, revision in reported
        if (at := instant_in(revision)) and at <= now + HORIZON
    }
    for each in before.past(now)[-MAX_ALARMS:]:
        alarms[each.id, each.revision] = each.changed(misleads_since=None, warning=None, is_reported=None)
    recent = (each for each in alarms.values() if now - each.at < RECENT)
    return before.changed(
        sequence=sequence, alarms=tuple(sorted(recent, key=lambda each: each.at)), reviewed_at=NOT_REVIEWED
    )

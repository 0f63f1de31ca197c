"""How an export writes schedules, defaults, broadcasts and a user's overrides. An import compares in this form."""

import json
import re
from datetime import datetime
from typing import Any

from daybell.domain.occurrences.answers import AnswerState
from daybell.domain.time.parsing import clock_time
from daybell.domain.time.phased_schedule import Phase
from daybell.domain.time.schedule import Schedule
from daybell.domain.users.broadcast import Timing
from daybell.domain.users.content import Content
from daybell.domain.users.default import Default, Override
from daybell.domain.users.reminder import RECENT
from daybell.domain.users.user import User

Json = dict[str, Any]

_STORED_AS_TEXT = ("data", "vars")
_LATE_SLOT = re.compile(r"((?:\d{4}-\d\d-\d\d/(?:[^/]+/)?)?)((?:2[4-9]|3[0-5]):\d\d[-+:/\d]*)")
_NO_SLOTS = {"title", "body", "dose", "to", "name", "content", "lastError"}
"""The fields that hold someone's text, or the end of a window."""


def with_public_slots(stored: Any) -> Any:
    """Shows Friday's 24:30 as its 00:30, throughout JSON that Daybell made. It isn't for `data` or `vars`.

    A date can have both 00:30 and 24:30, if `dayStartsAt` changed on it. As keys, those two stay apart.
    """
    if isinstance(stored, str):
        return match[1] + clock_time(match[2]) if (match := _LATE_SLOT.fullmatch(stored)) else stored
    if isinstance(stored, list):
        return list(map(with_public_slots, stored))
    if not isinstance(stored, dict):
        return stored
    return {
        key if (public := with_public_slots(key)) in stored else public: (
            value if key in _NO_SLOTS else with_public_slots(value)
        )
        for key, value in stored.items()
    }


def exported_schedule(schedule: Schedule) -> Json:
    """Unlike a view, it has `progress`: which of a course's doses are left, or where Done has put an interval's."""
    fields = schedule.model_dump(mode="json", exclude={"rule_ends", "until_zone"}, exclude_none=True)
    return fields | {"progress": with_public_slots(fields["progress"])} if schedule.progress else fields


def default_as_put(default: Default) -> Json:
    """Returns the body of its `PUT`, without `from`."""
    reminder = default.reminder.model_copy(update={"schedule": default.reminder.schedule.with_progress(None)})
    return _given(_as_sent(reminder, "label", "state") | {"tag": default.tag})


def default_dates(default: Default) -> Json:
    """Returns its first date, and the schedules that hold before the latest one."""
    earlier = list(map(_phase, default.earlier))
    return _given({"from": default.starts_on and str(default.starts_on), "earlier": earlier or None})


def broadcast_as_put(content: Content, timing: Timing) -> Json:
    return _given(_as_sent(content) | timing.model_dump(mode="json"))


def override_as_sent(override: Override | None) -> Json:
    if not override:
        return {}
    own: Json = {"overridden": list(override.sent) or None, "removed": override.removed}
    own |= {"bridge": _phase(override.bridge)} if override.bridge else {}
    return _given(own | _from_stored(dict(sorted(override.values.items()))))


def touched_defaults(user: User) -> list[Json]:
    """Lists the defaults that the user has changed, removed or answered. The others follow without an entry."""
    entries = []
    for label in sorted(user.default_labels.union(each.label for each in user.overrides or ())):
        entry = override_as_sent(user.override_of(label))
        if label in user.default_labels and (reminder := user.reminder(label)).state.stored_marks:
            marks = _given({str(state): reminder.shown_marks(state) or None for state in AnswerState})
            naming = {
                "offset": reminder.schedule.offset or None,
                "dayStartsAt": reminder.schedule.day_starts_at,
            }
            entry |= marks and _given(marks | naming)
        entries += [{"label": label} | entry] if entry else []
    return entries


def fixed_broadcasts(user: User, now: datetime) -> list[Json]:
    """Lists the broadcasts that fell due before a recent journey, and would otherwise come round again."""
    return [
        each.model_dump(mode="json") for each in user.fixed_broadcasts or () if now - each.due_at < RECENT
    ]


def _as_sent(content: Content, *left_out: str) -> Json:
    return _from_stored(content.model_dump(mode="json", exclude=set(left_out), exclude_none=True))


def _from_stored(fields: Json) -> Json:
    parsed = {name: json.loads(fields[name]) for name in _STORED_AS_TEXT if fields.get(name)}
    if "schedule" in fields:
        parsed["schedule"] = exported_schedule(Schedule.model_validate(fields["schedule"]))
    return fields | parsed


def _phase(phase: Phase) -> Json:
    return {"schedule": exported_schedule(phase.schedule), "replacedOn": str(phase.replaced_on)}


def _given(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}

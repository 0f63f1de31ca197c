"""Reads users through an API, and compares a release's responses with today's."""

from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from typing import Any

from trials.upgrade.story import Api, checked
from trials.upgrade.versions import FIRST_RELEASE

Responses = dict[str, Any]
"""The body of the response to each GET, by its path. A response's ETag is under the path followed by ` ETag`."""

_ETAG = " ETag"

_BOOKKEEPING = {
    "user": "unfiledAnswers",
    "user ledger": "turns",
    "user deletedReminders *": "at done skipped edits state",
    "reminders * schedule": "untilZone",
    "messages *": "test serial nonce",
    "notifications *": "label serial nonce",
    # A notification's content was a whole reminder.
    "notifications * content": "label schedule enabled timezone pause followUp escalateAfterMinutes "
    "since followsUpSince escalatesSince edits done skipped",
    "watches * escalation": "serial",
    "dayLogs * answers": "label localDate",
}
"""By their place in `GET /export`, the undocumented fields that format 2 changed. `*` is each item of a list."""

_ADDED = {
    *("extra", "reachable", "caregivers", "localeChosen", "todayVars", "todayDate"),
    *("tags", "source", "overridden", "broadcast", "group", "dose", "locked", "labels", "partOf", "title"),
    *("can", "categories", "answeredBy", "receivedAt", "answerers", "fields"),
    *("alarms", "alarmsUntil", "phoneAlarms"),
    # Daybell's own records, in `GET /export`:
    *("plannedAt", "zoneChangedAt", "reconsideredAt", "overtaken", "neverDue", "deletedSchedule", "spacing"),
    *("givenAt", "dateGivenAt", "dateUndoneAt", "putOffUntil", "heldByPause"),
    *("unrung", "escalateBy", "undoneAt", "snoozedAt", "defaults", "fixedBroadcasts"),
    *("excused", "ofADefault", "wording", "opened", "ofTheDate", "lateLimit"),
    *(
        "alertId",
        "alertIds",
        "isCleared",
        "isSecond",
        "firstAt",
        "lookAgainAt",
        "escalatedAt",
        "escalated",
    ),
    *("backOff", "ignoredSince", "canBackOff"),
    *("history", "importedSpan", "rangElsewhere", "imported", "copied"),
    *("everyMonths", "dateTimes", "dayStartsAt", "fromLastDone", "asNeeded", "progress", "rewordedAt"),
    *(
        "shown",
        "shownLater",
        "escalatesAnyway",
        "riderIds",
        "leadId",
        "standsApart",
        "backdatedPauses",
        "silencedBy",
        "switchedOffByApp",
    ),
}
"""The fields that responses and events have gained since the last release."""


def read_users(api: Api, user_ids: Iterable[str], release: str, today: date) -> Responses:
    """Reads every route that the release has about a user. Of a single reminder, only the ETag is kept."""
    routes = ["", "/devices", "/reminders", "/messages", "/export"]
    if release != FIRST_RELEASE:
        routes += ["/caregivers", f"/occurrences?from={today - timedelta(4)}&to={today + timedelta(1)}"]
    responses = read(api, [f"/v1/users/{user_id}{route}" for user_id in user_ids for route in routes])
    if release != FIRST_RELEASE:
        lists = {path: body["items"] for path, body in responses.items() if path.endswith("/reminders")}
        responses |= read(api, [f"{path}/{each['label']}{_ETAG}" for path in lists for each in lists[path]])
        responses |= read(api, [path.removesuffix("/reminders") + _ETAG for path in lists])
    return responses


def read(api: Api, paths: Iterable[str]) -> Responses:
    """Takes the keys of an earlier reading."""
    responses = {path: checked(api, "GET", path.removesuffix(_ETAG)) for path in paths}
    return {path: each.etag if path.endswith(_ETAG) else each.body for path, each in responses.items()}


def changed_responses(old: Responses, new: Responses, release: str) -> list[str]:
    """Describes each difference. Any field may be new since the first release, and only `_ADDED` since the last."""
    old, new = _without_bookkeeping(old), _without_bookkeeping(new)
    return list(differences(old, new, may_gain_fields=release == FIRST_RELEASE))


def differences(old: Any, new: Any, place: str = "", *, may_gain_fields: bool = False) -> Iterator[str]:
    """Describes each value that `new` lacks, has changed or has added."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name, value in old.items():
            if name in new:
                yield from differences(
                    value, new[name], f"{place} {name}".strip(), may_gain_fields=may_gain_fields
                )
            else:
                yield f"{place} {name}: missing".strip()
        if not may_gain_fields:
            yield from (f"{place} {name}: added".strip() for name in new.keys() - old.keys() - _ADDED)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, items in enumerate(zip(old, new, strict=True)):
            yield from differences(*items, f"{place} {index}", may_gain_fields=may_gain_fields)
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        yield f"{place}: {old!r} became {new!r}"


def lasting_part(responses: Responses) -> Responses:
    """Keeps what only an edit may change, and leaves out what moves with the clock or with sending."""
    lasting: Responses = {}
    for path, body in responses.items():
        if path.endswith((_ETAG, "/devices", "/caregivers")):
            lasting[path] = body
        elif path.endswith("/reminders"):
            lasting[path] = [_without(reminder, ["next"]) for reminder in body["items"]]
        elif path.startswith("/v1/users/") and path.count("/") == 3:
            lasting[path] = _without(body, ["notSending"])
        elif path.endswith("/messages"):
            ended = [m for m in body["items"] if m["receipt"] or m["status"] in ("failed", "is_missed")]
            lasting |= {f"{path} {message['id']}": message for message in ended}
    return lasting


def lasting_changes(old: Responses, new: Responses, release: str) -> list[str]:
    """Compares the lasting parts of two readings. Messages that ended between them are left out."""
    before, after = lasting_part(old), lasting_part(new)
    return changed_responses(before, {key: after[key] for key in before if key in after}, release)


def compare_live(old: Api, new: Api, paths: list[str], release: str) -> list[str]:
    """Compares two APIs. It reads again if a push or a receipt changed a response meanwhile."""
    before = read(old, paths)
    while found := changed_responses(before, read(new, paths), release):
        after = read(old, paths)
        if after == before:
            return found
        before = after
    return []


def _without_bookkeeping(responses: Responses) -> Responses:
    kept = dict(responses)
    for path in [path for path in responses if path.endswith("/export")]:
        for place, names in _BOOKKEEPING.items():
            for name in names.split():
                kept[path] = _without(kept[path], [*place.split(), name])
    return kept


def _without(value: Any, steps: list[str]) -> Any:
    """Returns a copy without the field that the steps lead to."""
    step, *rest = steps
    if step == "*" and isinstance(value, list):
        return [_without(item, rest) for item in value]
    if not isinstance(value, dict) or step not in value:
        return value
    if rest:
        return value | {step: _without(value[step], rest)}
    return {name: item for name, item in value.items() if name != step}

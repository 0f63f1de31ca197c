"""Merges an incoming reminder with the stored one, part by part.

So a file can change the dose in the title of a reminder whose time the user has moved in Daybell.
"""

import json
from typing import Any, NamedTuple

from daybell.domain.errors import RefusedError
from daybell.domain.sending.notification import check_size
from daybell.domain.users.import_history import ImportHistory, Parts
from daybell.domain.users.json_text import variables_to_json
from daybell.domain.users.reminder import ReminderDefinition

_TOGETHER = {"title": "text", "body": "text", "template": "text", "timezone": "schedule"}
"""The fields that mean something only together, with the name of their part."""
_FIELDS = {
    name: field.alias or name
    for name, field in ReminderDefinition.model_fields.items()
    if name not in ("label", "enabled", "vars")
}
_PART_OF = {name: _TOGETHER.get(name, alias) for name, alias in _FIELDS.items()}


class MergedReminder(NamedTuple):
    definition: ReminderDefinition
    changed: list[str]
    """The parts that the file has changed."""
    kept: list[str]
    """The parts in which the file differs and Daybell keeps its own."""


def key_of(label: str) -> str:
    return f"reminders/{label}"


def record_reminder(history: ImportHistory, new: ReminderDefinition) -> None:
    """For a reminder that Daybell doesn't have."""
    for name, value in _parts(new, new.variables).by_name.items():
        history.record(f"{key_of(new.label)}/{name}", value)


def merge_reminder(
    history: ImportHistory, old: ReminderDefinition, new: ReminderDefinition, variables: dict[str, Any]
) -> MergedReminder:
    """A field that the file leaves out is reset, as in a PUT, but `variables` merge. It leaves `enabled` as it is.

    If no import has brought this label before, all of the stored reminder counts as edited in Daybell.
    """
    key, current, incoming = key_of(new.label), _parts(old, old.variables), _parts(new, variables)
    was_imported = history.has_any_of(key)
    accepted = history.offer_parts(key, current, incoming)
    differing = [name for name, value in incoming.by_name.items() if value != current.by_name.get(name)]
    changed = [name for name in differing if was_imported and name in accepted]
    fields = {name: getattr(new, name) for name, part in _PART_OF.items() if part in changed}
    if taken := {name: value for name, value in variables.items() if f"vars/{name}" in changed}:
        fields["vars"] = variables_to_json(old.variables | taken)
    definition = old.model_copy(update=fields)
    kept = [name for name in differing if name not in changed]
    if changed:
        check_size(definition)
        _check_fields_agree(definition, kept)
    return MergedReminder(definition, changed, kept)


def _check_fields_agree(merged: ReminderDefinition, kept: list[str]) -> None:
    """The file's dose may name a slot that the user has moved in Daybell."""
    try:
        merged.check_fields_agree()
    except RefusedError as refusal:
        detail = f"{refusal}, as Daybell keeps its own {', '.join(kept)}"
        raise RefusedError(refusal.code, detail, refusal.pointer) from None


def _parts(reminder: ReminderDefinition, variables: dict[str, Any]) -> Parts:
    """A part that has its defaults is None."""
    given = json.loads(whole := reminder.canonical_json(exclude=["enabled"]))
    parts: dict[str, Any] = dict.fromkeys(_PART_OF.values())
    for name, alias in _FIELDS.items():
        if alias in given:
            parts[_PART_OF[name]] = (parts[_PART_OF[name]] or {}) | {alias: given[alias]}
    return Parts(parts | {f"vars/{name}": value for name, value in variables.items()}, whole)

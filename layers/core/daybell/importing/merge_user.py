"""Merges one user's incoming settings and reminders into the stored user."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from pydantic.alias_generators import to_camel

from daybell.domain.errors import RefusedError
from daybell.domain.messages.recent_messages import RecentMessages
from daybell.domain.occurrences.answers import Answer, AnswerState
from daybell.domain.occurrences.ids import DatedSlot
from daybell.domain.occurrences.reminder_state import MarkName, ReminderState
from daybell.domain.time.zones import may_replace
from daybell.domain.users import today_vars
from daybell.domain.users.caregiver import grants_more
from daybell.domain.users.device import Device
from daybell.domain.users.import_history import CONSENT_WITHDRAWN, MAX_REMOVED, ImportHistory, Parts
from daybell.domain.users.json_text import variables_to_json
from daybell.domain.users.reminder import Reminder, ReminderDefinition
from daybell.domain.users.settings_edits import with_settings
from daybell.domain.users.tags import dates_of
from daybell.domain.users.user import User
from daybell.exported import override_as_sent
from daybell.importing.incoming import (
    ImportOutcome,
    IncomingDefault,
    IncomingReminder,
    IncomingUser,
    UserResult,
    as_answers,
    with_stored_slots,
)
from daybell.importing.merge_default import (
    MAX_OVERRIDES,
    default_key,
    is_as_imported,
    offer_override,
    with_override,
    without_gained_default,
)
from daybell.importing.merge_progress import with_exported_progress
from daybell.importing.merge_reminder import key_of, merge_reminder, record_reminder
from daybell.importing.merge_tags import merge_tags

_OPT_OUT_FIELDS = {"enabled", "categories"}
_MERGED_APART = {
    *_OPT_OUT_FIELDS,
    "switched_off_by_app",
    "locale",
    "locale_chosen",
    "today_vars",
    "today_date",
    "tags",
}
_NOT_REPORTED = ("zone_source", "fixed_broadcasts")
_OF_REMINDERS = ("reminders", "default_labels", "overrides", "backdated_pauses")
_GUESSED_ZONE = "guessed_zone"
"""In the history: the zone that came from the command, which a later file's device replaces."""
_TODAY_VARS_TAKEN = "today_vars_taken"
"""In the history: the `todayVars` that an import last stored, which a later file may replace."""
_IN_THE_HISTORY = "listed"
"""In the history: that a reminder's `done` and `skipped` go to the day logs."""
_LONG_AGO = timedelta(days=7)
"""An export's marks stay as they are, unless one is older than this."""
_EDITED = "set in Daybell"
_STAYS_OFF = "off in Daybell, and no file switches it on"
_STAYS_ON = "switched on in Daybell"


class UserMerge:
    """Merges on construction, and writes nothing. `finish` returns the user to store, and `result` is the report.

    `messages` are the recent ones of the labels whose schedule it changes. It raises RefusedError if the merged
    settings break a limit.
    """

    def __init__(self, stored: User, incoming: IncomingUser, messages: RecentMessages, now: datetime) -> None:
        self._stored = self._user = stored
        self._incoming, self._messages, self._now = incoming, messages, now
        self._history = ImportHistory(stored.imported)
        self._keeps_a_setting = False
        self.result = UserResult(stored.id, ImportOutcome.UNCHANGED)
        self._merge_settings()
        self._merge_locale()
        self._merge_variables()
        self._merge_today_vars()
        self._merge_tags()
        self._end_hold()
        self._merge_opt_outs()
        self._merge_switches_of_the_app()
        self._begin_hold()
        self._merge_reminders()
        for position, default in incoming.defaults.items():
            self.result.reminders[position] = self._merge_default(default)

    def finish(self, *, gains_device: bool, paused: bool) -> User:
        """`gains_device` says that the import gives the user an active device, and `paused` that nothing is sent."""
        user, stored = self._user, self._stored
        gains_reminder = ImportOutcome.ADDED in self.result.reminders.values()
        gains_shared = user.default_labels - stored.default_labels or {*(user.tags or ())} - {
            *(stored.tags or ())
        }
        self._merge_send_from(
            gains_something_to_ring=bool(gains_device or gains_reminder or gains_shared), paused=paused
        )
        self.result.user, self.result.held = self._outcome(), self._is_held()
        if len(self._stored.imported or ()) > MAX_REMOVED:
            self._history.forget_earliest_removed(self._keys_in_use())
        self._set(imported=self._history.stored())
        if self._incoming.is_exported:  # Its history says which pauses were backdated.
            self._user = self._user.model_copy(update={"backdated_pauses": stored.backdated_pauses})
        return self._user

    def _set(self, **fields: Any) -> None:
        if any(getattr(self._user, name) != value for name, value in fields.items()):
            self._user = with_settings(self._user, self._now, **fields)

    def _note_change(self, detail: str) -> None:
        if self._stored.revision:
            self.result.note(ImportOutcome.UPDATED, detail)

    def _keep(self, setting: str, why: str) -> None:
        self._keeps_a_setting = True
        self.result.note(ImportOutcome.KEPT, f"{setting}: {why}")

    def _merge_settings(self) -> None:
        given = {name: value for name, value in self._incoming.settings.items() if name not in _MERGED_APART}
        if self._is_an_unset_devices_zone(given.get("timezone")):
            del given["timezone"]
            self._keep("timezone", "a device's UTC doesn't replace a place")
        if self._history.has(CONSENT_WITHDRAWN, True) and grants_more(
            given.get("caregivers"), self._user.caregivers
        ):
            del given["caregivers"]
            self._keep(
                "caregivers", "a link or a right was withdrawn in Daybell, so only the API can grant one"
            )
        changed = {}
        for name, value in (self._zone_if_unset() | given).items():
            current = getattr(self._user, name)
            if self._history.offer(name, current, value):
                changed[name] = value
            if value == current or name in _NOT_REPORTED:
                continue
            if name not in changed:
                self._keep(to_camel(name), _EDITED)
            elif current is not None or self._stored.reminders:
                self._note_change(f"{to_camel(name)}: changed")
        self._set(**changed)

    def _is_an_unset_devices_zone(self, zone: str | None) -> bool:
        """A row with a token gives its zone to both the user and the device, so its UTC is that device's."""
        if not zone or self._incoming.is_exported or may_replace(self._user.timezone, zone):
            return False
        return any(each.device.timezone == zone for each in self._incoming.devices.values())

    def _zone_if_unset(self) -> dict[str, Any]:
        """Takes it from the device that was seen last, or else from the command. A bare UTC doesn't replace a place."""
        zone = None
        for device in self._reporting_devices():
            if device.timezone and may_replace(zone, device.timezone):
                zone = device.timezone
        current, states_one = self._user.timezone, "timezone" in self._incoming.settings
        is_a_guess = self._history.has(_GUESSED_ZONE, current)
        if zone or states_one:
            self._history.record(_GUESSED_ZONE, None)
        elif not current and (zone := self._incoming.fallback_zone):
            self._history.record(_GUESSED_ZONE, zone)
        return (
            {"timezone": zone}
            if zone and (not current or (is_a_guess and may_replace(current, zone)))
            else {}
        )

    def _reporting_devices(self) -> list[Device]:
        """Returns those that may supply a setting, the active one that was seen last at the end."""
        devices = () if self._incoming.is_exported else self._incoming.devices.values()
        return sorted((each.device for each in devices), key=lambda each: (each.active, each.last_seen_at))

    def _merge_locale(self) -> None:
        """A user's locale in a file counts as chosen. One that only a device has is taken as that device's report."""
        user, given = self._user, self._incoming.settings.get("locale")
        if given and self._is_chosen(given):
            is_first = self._history.record("locale_chosen", True)
            if self._history.offer("locale", user.locale, given) or (
                is_first and user.locale_chosen is False
            ):
                self._history.record("locale", given)
                self._set(locale=given, locale_chosen=True)
                if given != user.locale and (user.locale or self._stored.reminders):
                    self._note_change("locale: changed")
            elif given != user.locale:
                self._keep("locale", _EDITED)
        elif not user.locale:
            reported = [given, *(each.locale for each in reversed(self._reporting_devices()))]
            if locale := next(filter(None, reported), None):
                self._set(locale=locale, locale_chosen=False)

    def _is_chosen(self, locale: str) -> bool:
        """An export that doesn't say is read like a stored user of its format."""
        incoming = self._incoming
        is_reported = incoming.is_exported and any(
            each.device.locale == locale for each in incoming.devices.values()
        )
        return bool(incoming.settings.get("locale_chosen", not is_reported))

    def _merge_variables(self) -> None:
        """Each is a value of its own. Those that the file leaves out stay, and None removes one."""
        if not (given := self._incoming.variables):
            return
        current = self._user.variables
        accepted = self._history.offer_parts(
            "vars", Parts(current, self._user.vars), Parts(given, variables_to_json(given))
        )
        for name, value in given.items():
            if name not in accepted and value != current.get(name):
                self._keep(f"vars.{name}", _EDITED)
        if taken := {name: value for name, value in given.items() if name in accepted}:
            self._set(vars=variables_to_json(current | taken))

    def _merge_today_vars(self) -> None:
        """They count as one value. A file that hasn't changed doesn't set them again on a later date."""
        user, settings = self._user, self._incoming.settings
        if not (given := settings.get("today_vars")):
            return
        set_on = settings.get("today_date")
        is_new = self._history.record("today_vars", [set_on, given])
        current = today_vars.holding(user.today_vars, user.timezone, self._now)
        if (new := today_vars.patched(None, given, set_on, user.timezone, self._now)) in (None, current):
            return
        if current and not self._history.has(_TODAY_VARS_TAKEN, current):
            self._keep("todayVars", _EDITED)
        elif is_new:
            self._history.record(_TODAY_VARS_TAKEN, new)
            self._set(today_vars=new)

    def _merge_tags(self) -> None:
        if not (given := self._incoming.settings.get("tags")):
            return
        tags, changed, kept = merge_tags(self._history, self._user, given, self._now)
        self._set(tags=tags)
        for name in changed:
            self._note_change(f"tags.{name}: {'changed' if given[name] else 'removed'}")
        for name in kept:
            self._keep(f"tags.{name}", _EDITED)

    def _merge_opt_outs(self) -> None:
        """Applies the file's opt-outs. A file can switch a user or a category off, but not back on.

        The one exception is in `_end_hold`.
        """
        given = self._incoming.settings
        for name, on in given.get("categories", {}).items():
            is_on = self._user.categories.get(name, True)
            if self._switches_off(f"categories/{name}", is_on=is_on, given=on) or not self._stored.revision:
                self._set(categories=self._user.categories | {name: on})
        if "enabled" in given and self._switches_off(
            "enabled", is_on=self._user.enabled, given=given["enabled"]
        ):
            self._set(enabled=False)

    def _merge_switches_of_the_app(self) -> None:
        """What a file switches off is the backend's doing, unless an export says that the app did it there."""
        if self._incoming.is_exported and (given := self._incoming.settings.get("switched_off_by_app")):
            turned_off = (self._user.switched_off - self._stored.switched_off).intersection(given)
            self._user = self._user.with_switches_of_the_app(
                turned_off.union(self._user.switched_off_by_app or ())
            )

    def _switches_off(self, key: str, *, is_on: bool, given: bool) -> bool:
        if self._is_new_opt_out(key, on=given) and is_on:
            self._note_change(f"{key.replace('/', '.')}: switched off")
            return True
        if given != is_on:
            self._keep(key.replace("/", "."), _STAYS_ON if is_on else _STAYS_OFF)
        return False

    def _is_new_opt_out(self, key: str, *, on: bool) -> bool:
        """Records a switch, and returns whether the file has switched it off since the last import.

        So a user who switches back on in Daybell stays on when the file is imported again.
        """
        return self._history.record(key, None if on else False) and not on

    def _begin_hold(self) -> None:
        """Switches off a user whose opt-out can't be read, until a later import gives a readable one.

        Such a user is called "held". In the history, `held: True` records the start of that and `held: False` its
        end.
        """
        if self._incoming.enabled_unreadable:
            self._history.add("held", "enabled")
        if self._incoming.opt_out_unreadable and self._history.add("held", True):
            if self._user.enabled:
                self.result.note(
                    ImportOutcome.UPDATED, "enabled: switched off until a row has a readable choice"
                )
            else:
                # They had already opted out, so no import may switch them on.
                self._history.add("held", False)
            self._set(enabled=False)

    def _end_hold(self) -> None:
        """If it was `enabled` that couldn't be read, a row with only categories doesn't end the hold."""
        given = self._incoming.settings
        if not self._is_held():
            return
        awaited = {"enabled"} if self._history.has("held", "enabled") else _OPT_OUT_FIELDS
        if given.get("enabled") is False:
            self._history.add("held", False)
        elif awaited & given.keys() and not self._incoming.settings_rejected:
            self._history.add("held", False)
            if not self._history.has("enabled", False) or "enabled" in given:
                self._set(enabled=True)
                self._note_change("enabled: switched on again, as their choice can now be read")

    def _is_held(self) -> bool:
        history = self._history
        return not self._user.enabled and history.has("held", True) and not history.has("held", False)

    def _merge_reminders(self) -> None:
        """One whose label is a group's name is tried again, as a later row may have renamed that group."""
        results, reminders = self.result.reminders, self._incoming.reminders
        for position, reminder in reminders.items():
            results[position] = self._try_reminder(reminder)
        for position, result in results.items():
            if isinstance(result, RefusedError) and result.code == "label_is_a_group":
                results[position] = self._try_reminder(reminders[position])

    def _try_reminder(self, incoming: IncomingReminder) -> ImportOutcome | RefusedError:
        """Forgets a refused attempt. Otherwise the corrected row would look like a reminder that the user deleted."""
        new, user_before, history_before = incoming.definition, self._user, self._history.stored()
        if new.label in self._user.unreadable_labels:
            return RefusedError("corrupt", "the stored reminder with this label can't be read")
        with suppress(RefusedError):  # One without a zone is refused below, unless it was deleted in Daybell.
            new = self._user.as_stored(new)
        try:
            old = None if new.label in self._user.default_labels else self._user.find(new.label)
            return self._update_reminder(old, new, incoming) if old else self._add_reminder(new, incoming)
        except RefusedError as refusal:
            self._user, self._history = user_before, ImportHistory(history_before)
            return refusal

    def _add_reminder(self, new: ReminderDefinition, incoming: IncomingReminder) -> ImportOutcome:
        """It takes the place of a default with its label. What the user has changed of that counts as edited."""
        label, key = new.label, key_of(new.label)
        override, is_followed = self._user.override_of(label), label in self._stored.default_labels
        if override and self._incoming.is_exported and is_as_imported(self._history, override):
            override = None
        if self._history.has_any_of(key) or (override and override.removed):
            why = "follows the default" if is_followed else "deleted"
            self.result.note(ImportOutcome.KEPT, f"reminder {label}: {why} in Daybell")
            return ImportOutcome.KEPT
        record_reminder(self._history, new)
        self._is_new_opt_out(f"{key}/enabled", on=new.enabled)
        if override:
            new = override.applied_to(new)
            new = new.model_copy(update={"enabled": new.enabled and incoming.definition.enabled})
            new.check_fields_agree()
            # Records what is kept.
            merge_reminder(self._history, new, incoming.definition, incoming.variables)
        self._user = without_gained_default(self._user, self._stored, label)
        self._store_reminder(new, incoming)
        if self._stored.reminders or self._stored.rescheduled_at:
            self._note_change(f"reminder {label}: added" + ", in place of the default" * is_followed)
        if override:
            self.result.note(ImportOutcome.KEPT, f"reminder {label}: {', '.join(override.sent)} {_EDITED}")
        return ImportOutcome.ADDED

    def _merge_default(self, incoming: IncomingDefault) -> ImportOutcome | RefusedError:
        new, before = incoming.override, self._user
        label, old = new.label, before.override_of(new.label)
        if before.has_reminder(label) and label not in before.default_labels:
            self.result.note(ImportOutcome.KEPT, f"default {label}: the user has their own in Daybell")
            return ImportOutcome.KEPT
        if not old and len(before.overrides or ()) >= MAX_OVERRIDES:
            return RefusedError(
                "too_many_overrides", f"an import gives a user at most {MAX_OVERRIDES} overrides"
            )
        if not (is_taken := offer_override(self._history, before, new)):
            self.result.note(ImportOutcome.KEPT, f"default {label}: {_EDITED}")
        elif override_as_sent(old) != override_as_sent(new):
            self._user = with_override(without_gained_default(before, self._stored, label), new, self._now)
        self._merge_marks(default_key(label), label, incoming.marks, incoming.offset)
        if self._user is before:
            return ImportOutcome.UNCHANGED if is_taken else ImportOutcome.KEPT
        self._note_change(f"default {label}: changed")
        return ImportOutcome.UPDATED if old or self._stored.state_of(label) else ImportOutcome.ADDED

    def _update_reminder(
        self, old: Reminder, new: ReminderDefinition, incoming: IncomingReminder
    ) -> ImportOutcome:
        chosen, changed, kept = merge_reminder(self._history, old, new, incoming.variables)
        is_on = not self._is_new_opt_out(f"{key_of(new.label)}/enabled", on=new.enabled) and old.enabled
        has_new_marks = self._store_reminder(chosen.model_copy(update={"enabled": is_on}), incoming)
        changed = [part for part in changed if not part.startswith("vars/")] + ["answers"] * has_new_marks
        notes = [
            (ImportOutcome.UPDATED, changed and f"{', '.join(changed)} changed"),
            (ImportOutcome.UPDATED, is_on != old.enabled and "switched off"),
            (ImportOutcome.KEPT, kept and f"{', '.join(kept).replace('vars/', 'vars.')} {_EDITED}"),
            (ImportOutcome.KEPT, is_on != new.enabled and (_STAYS_ON if is_on else _STAYS_OFF)),
        ]
        for outcome, detail in notes:
            if detail:
                self.result.note(outcome, f"reminder {new.label}: {detail}")
        if self._user.find(new.label) != old:
            return ImportOutcome.UPDATED
        return ImportOutcome.KEPT if kept or is_on != new.enabled else ImportOutcome.UNCHANGED

    def _store_reminder(self, chosen: ReminderDefinition, incoming: IncomingReminder) -> bool:
        """Returns whether the file has brought an answer that Daybell didn't have."""
        label, given, is_exported = chosen.label, incoming.definition, self._incoming.is_exported
        old, pushes = self._user.find(label), self._messages.pushes_of(label)
        if not is_exported:  # An export has only rules that were stored before.
            self._user.check_rule_of(chosen)
        elif chosen.group:  # There, the group came before any default of its name.
            self._user = without_gained_default(self._user, self._stored, chosen.group)
        self._user = self._user.with_reminder(chosen, self._now, pushes)
        if is_exported and given.schedule.progress:
            self._user = with_exported_progress(self._history, self._user, old, given, self._now, pushes)
        schedule = self._user.reminder(label).schedule
        marks = with_stored_slots(incoming.marks, given.schedule, schedule)
        return self._merge_marks(key_of(label), label, marks, schedule.offset)

    def _silencing(self, label: str, marks: dict[str, AnswerState], offset: str) -> dict[MarkName, Answer]:
        """Returns the marks that can still silence something. They are stored in one write with their reminder."""
        user, reminder = self._user, self._user.find(label)

        def silences(name: MarkName) -> bool:
            if not isinstance(name, DatedSlot):
                return name >= user.first_marked_date(label, self._now)
            if name.local_date < user.first_marked_date(label, self._now):
                return False
            is_ahead = not reminder or name.due_in(user.zone_of(reminder)).instant > self._now
            return is_ahead or bool(reminder and reminder.schedule.has_slot(name.local_date, name.slot))

        answers = as_answers(marks, offset)
        return {name: each for name, each in answers.items() if self._incoming.is_exported or silences(name)}

    def _merge_marks(self, key: str, label: str, marks: dict[str, AnswerState], offset: str) -> bool:
        """Returns whether one is new. Those of a default that isn't stored yet are remembered until it is.

        A list that an earlier release imported isn't put in the history, as that release kept no trace of an undo.
        """
        is_new = bool(marks) and self._history.record(f"{key}/done", sorted(marks))
        if marks and not self._incoming.is_exported and self._user.find(label):
            if is_new:
                self._history.record(f"{key}/{_IN_THE_HISTORY}", True)
            if self._history.has(f"{key}/{_IN_THE_HISTORY}", True):
                self.result.marks[label] = marks
        if not is_new:
            return False
        has_a_pile = self._incoming.is_exported and min(marks) < str((self._now - _LONG_AGO).date())
        if has_a_pile and self._user.find(label):
            self.result.marks[label] = {}  # Going through the history moves old marks to the day logs.
        state = self._user.state_of(label) or ReminderState(since=self._now)
        if (marked := state.with_imported_marks(self._silencing(label, marks, offset))) != state:
            self._user = self._user.with_state(label, marked)
        return marked != state

    def _merge_send_from(self, *, gains_something_to_ring: bool, paused: bool) -> None:
        """Sets the cutover of a user whom Daybell isn't sending to.

        A cutover that lies ahead moves if an import set it. One that has passed moves only while everything is
        paused, as in a rollback. But a user who gains a device, a reminder or a tag waits for a later cutover, because
        the old system is still sending those pushes, unless a PATCH has set when their reminders begin.
        """
        given, current = self._incoming.send_from, self._user.send_from
        if given is None:
            return
        is_imported = self._history.is_untouched("send_from", current)
        is_waiting = current is not None and current > self._now
        movable = is_imported if is_waiting else paused or (current is None and is_imported)
        would_silence = is_waiting and bool(self._stored.reminders)
        if movable or (
            gains_something_to_ring and not would_silence and (current is None or current < given)
        ):
            self._history.record("send_from", given)
            self._set(send_from=given)
            if is_waiting and given != current:
                self._note_change(f"sendFrom: moved from {current:%Y-%m-%d %H:%M} UTC")
            elif given > self._now and self._stored.reminders and not is_waiting:
                self._note_change("sendFrom: their reminders now wait for the cutover")
        elif given != current and (is_waiting or given > self._now):
            self._keep("sendFrom", _EDITED if is_waiting or current is None else "their cutover has passed")

    def _keys_in_use(self) -> set[str]:
        """Returns the keys of the reminders, variables and tags that Daybell or the file has."""
        user, incoming = self._user, self._incoming
        keys = {f"vars/{name}" for name in user.variables | incoming.variables}
        keys |= {f"tags/{name}" for name in dates_of(user.tags) | incoming.settings.get("tags", {})}
        overrides = (*(user.overrides or ()), *(each.override for each in incoming.defaults.values()))
        keys |= {default_key(each.label) for each in overrides}
        for reminder in (
            *self._user.reminders,
            *(each.definition for each in self._incoming.reminders.values()),
        ):
            key = key_of(reminder.label)
            keys |= {key, *(f"{key}/vars/{name}" for name in reminder.variables)}
        return keys

    def _outcome(self) -> ImportOutcome:
        """Returns the outcome for the user's settings. Reminders have their own, so they are left out here."""
        stored = self._stored
        if stored.revision is None:
            return ImportOutcome.ADDED
        if self._user.model_copy(update={name: getattr(stored, name) for name in _OF_REMINDERS}) != stored:
            return ImportOutcome.UPDATED
        return ImportOutcome.KEPT if self._keeps_a_setting else ImportOutcome.UNCHANGED

"""Who wins between a file and Daybell, for a user's settings and reminders."""

from datetime import datetime
from typing import Any

from daybell.domain.errors import RefusedError
from daybell.domain.users.reminder import Reminder
from daybell.domain.users.user import User
from daybell.importing.history import ImportHistory
from daybell.importing.incoming import ImportOutcome, IncomingUser, Result

_SWITCHES = {"enabled", "categories"}


class UserMerge:
    """`user` is what to store, and `result` says what became of the file's values."""

    def __init__(
        self, stored: User, arrival: IncomingUser, now: datetime, *, gains_device: bool, paused: bool
    ) -> None:
        self.user = stored
        self._arrival, self._now = arrival, now
        self._marks = ImportHistory(stored.imported)
        self._merge_settings()
        self._merge_switches()
        self._merge_hold()
        reminders = {place: self._merge_reminder(new) for place, new in arrival.reminders.items()}
        self._merge_send_from(gains=gains_device or ImportOutcome.ADDED in reminders.values(), paused=paused)
        self.result = Result(self._outcome(stored), self._is_held(), reminders=reminders)
        self._set(imported=self._marks.stored())

    def _set(self, **fields: Any) -> None:
        if any(getattr(self.user, name) != value for name, value in fields.items()):
            self.user = self.user.with_fields(self._now, **fields)

    def _merge_settings(self) -> None:
        stated = self._reported() | self._arrival.settings
        self._set(
            **{
                name: value
                for name, value in stated.items()
                if name not in _SWITCHES and self._marks.yields(name, getattr(self.user, name), value)
            }
        )

    def _reported(self) -> dict[str, Any]:
        """A device's zone and locale only fill a gap, and those of the most recently seen come first."""
        devices = [stated.device for stated in self._arrival.devices.values()]
        return {
            name: getattr(device, name)
            for device in sorted(devices, key=lambda device: (device.active, device.last_seen_at))
            for name in ("timezone", "locale")
            if getattr(device, name) and not getattr(self.user, name)
        }

    def _merge_switches(self) -> None:
        stated = self._arrival.settings
        categories = dict(self.user.categories)
        for name, on in stated.get("categories", {}).items():
            if self._switches_off(f"categories/{name}", on) or self.user.revision is None:
                categories[name] = on
        off = self._switches_off("enabled", stated.get("enabled", True))
        self._set(categories=categories, enabled=self.user.enabled and not off)

    def _switches_off(self, key: str, on: bool) -> bool:
        """An opt-out wins once. Nothing in a file switches anything back on."""
        return not on and self._marks.add(key, False)

    def _merge_hold(self) -> None:
        """A user whose choice can't be read is switched off until an import says what it is."""
        if self._arrival.doubtful and self._marks.add("held", True):
            if not self.user.enabled:
                self._marks.add("held", False)  # their own opt-out, which no import may lift
            self._set(enabled=False)
        elif not self._arrival.rejected and _SWITCHES & self._arrival.settings.keys() and self._is_held():
            self._marks.add("held", False)
            self._set(enabled=not self._marks.has("enabled", False))

    def _is_held(self) -> bool:
        return not self.user.enabled and self._marks.has("held", True) and not self._marks.has("held", False)

    def _merge_reminder(self, new: Reminder) -> ImportOutcome | RefusedError:
        key, old = f"reminders/{new.label}", self.user.find(new.label)
        before = self._marks.stored()
        takes = self._marks.yields(key, old and _content(old), _content(new))
        off = self._switches_off(f"{key}/enabled", new.enabled)
        if old is None and not takes:
            return ImportOutcome.KEPT
        chosen = old if old and not takes else new
        if old:
            chosen = chosen.model_copy(update={"enabled": old.enabled and not off})
        try:
            self.user = self.user.with_reminder(chosen, self._now)
        except RefusedError as refusal:
            self._marks = ImportHistory(
                before
            )  # or the corrected row would pass for one that was deleted since
            return refusal
        if old is None:
            return ImportOutcome.ADDED
        if self.user.find(new.label) != old:
            return ImportOutcome.UPDATED
        same = (_content(old), old.enabled) == (_content(new), new.enabled)
        return ImportOutcome.UNCHANGED if same else ImportOutcome.KEPT

    def _merge_send_from(self, *, gains: bool, paused: bool) -> None:
        """A cutover moves until it has passed, or after a rollback. Whatever can ring anew waits in any case."""
        stated, current = self._arrival.send_from, self.user.send_from
        if stated is None:
            return
        live = current is not None and current <= self._now and not paused
        movable = self._marks.is_untouched("send_from", current) and not live
        self._marks.add("send_from", stated)
        if movable or (gains and (current is None or current < stated)):
            self._set(send_from=stated)

    def _outcome(self, stored: User) -> ImportOutcome:
        if stored.revision is None:
            return ImportOutcome.ADDED
        if self.user.model_copy(update={"reminders": stored.reminders}) != stored:
            return ImportOutcome.UPDATED
        stated = dict(self._arrival.settings)
        categories = stated.pop("categories", {})
        differs = any(stored.categories.get(name, True) != on for name, on in categories.items())
        differs |= any(getattr(stored, name) != value for name, value in stated.items())
        differs |= self._arrival.send_from not in (None, stored.send_from)
        return ImportOutcome.KEPT if differs else ImportOutcome.UNCHANGED


def _content(reminder: Reminder) -> str:
    """Without defaults, so that a field which a later version adds doesn't make every reminder look edited."""
    return reminder.model_dump_json(exclude={"enabled", "since", "done"}, exclude_defaults=True)

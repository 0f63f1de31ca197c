"""A user: zone, preferences and reminders in one record, so that an edit is atomic."""

import json
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from typing import Any, Self

from pydantic import Field, model_validator

from daybell.domain.errors import CorruptError, NotFoundError, RefusedError
from daybell.domain.occurrences import progress_edits
from daybell.domain.occurrences.answers import NO_ANSWERS, Answer, DayAnswers
from daybell.domain.occurrences.ids import DatedSlot
from daybell.domain.occurrences.overtaking import KEPT_APART_FOR, in_another_zone
from daybell.domain.occurrences.reminder_state import ReminderState
from daybell.domain.occurrences.rescheduling import NO_PUSHES, EditContext, Pushes, with_new_one_off
from daybell.domain.record import Instant, LocalDate, Record
from daybell.domain.time.pause import BackdatedPause, Pause, UserPause, as_tuple, with_backdated
from daybell.domain.time.quiet_hours import QuietHours
from daybell.domain.time.schedule import DAY
from daybell.domain.time.zones import MAX_DATES_APART, Zone
from daybell.domain.users.broadcast import FixedBroadcast
from daybell.domain.users.caregiver import MAX_CAREGIVERS, Answerer, Caregiver
from daybell.domain.users.default import Default, Override, replacing_override
from daybell.domain.users.device import Device
from daybell.domain.users.erasure import history_start
from daybell.domain.users.reminder import RECENT, LabelledState, Reminder, ReminderDefinition
from daybell.domain.users.send_state import SendState
from daybell.domain.users.shared import NO_VERSION, NOTHING_SHARED, Shared
from daybell.domain.users.tags import Tag, dates_of
from daybell.domain.users.today_vars import TodayVars
from daybell.domain.users.zone_source import ZoneSource

MAX_REMINDERS = 50

EVERYTHING_OFF = "*"
"""Stands for `enabled` among the names of categories."""
NO_LABEL = "?"
"""Stands in `unreadable_labels` for a stored reminder whose label can't be read either."""


class DateSpan(Record):
    first: LocalDate
    last: LocalDate


class User(Record):
    id: str = Field(alias="_id")
    revision: str | None = None
    """A random value that every write replaces. None for a user who isn't stored yet."""
    timezone: Zone | None = None
    zone_source: ZoneSource | None = None
    locale: str | None = None
    locale_chosen: bool | None = None
    """False if `locale` is only what a device last reported."""
    enabled: bool = True
    categories: dict[str, bool] = Field(default_factory=dict)
    quiet_hours: QuietHours | None = None
    daily_cap: int | None = None
    vars: str | None = None
    """The values for templates, stored as JSON text like a reminder's data."""
    today_vars: TodayVars | None = None
    discreet: bool = False
    send_from: Instant | None = None
    pause: UserPause | tuple[UserPause, ...] | None = None
    backdated_pauses: tuple[BackdatedPause, ...] | None = None
    """Their own and their reminders'."""
    recount: DateSpan | None = None
    """Past dates that a write to this document has changed, until their day logs are marked to be counted again."""
    switched_off_by_app: tuple[str, ...] | None = None
    """Those of `switched_off` that the app switched, and not the backend. They stop no locked reminder's escalation."""
    caregivers: tuple[Caregiver, ...] | None = None
    answerers: tuple[Answerer, ...] | None = None
    """Every caregiver who has answered for them. It only grows, as answers refer to its places."""
    tags: tuple[Tag, ...] | None = None
    reminders: tuple[Reminder, ...] = ()
    """Their own and, once `following.with_defaults` has added them, the defaults that apply to them."""
    deleted_reminders: tuple[LabelledState, ...] | None = None
    unreadable_labels: tuple[str, ...] = Field((), exclude=True)
    """The stored reminders that can't be read. They stay stored as they are, and aren't among `reminders`."""

    shared: Shared = Field(NOTHING_SHARED, exclude=True)
    """The defaults and broadcasts as they were when the user was read."""
    default_labels: frozenset[str] = Field(frozenset(), exclude=True)
    """Which of `reminders` are defaults."""
    overrides: tuple[Override, ...] | None = None
    default_states: tuple[LabelledState, ...] | None = None
    """Only in a user as they are stored."""
    defaults_version: Instant = Field(NO_VERSION, exclude_if=NO_VERSION.__eq__)
    """The version of all that is shared whose changes the defaults' states include."""
    fixed_broadcasts: tuple[FixedBroadcast, ...] | None = None
    notifies_until: Instant | None = None
    """When the user's last notification is due. For most users this spares the planner a query."""
    alarms_until: Instant | None = Field(None, exclude=True)
    """When the last alarm that a device has armed is due. For other users this spares every write a review."""
    rescheduled_at: Instant | None = None
    """When the zone or a schedule last changed, or a reminder was deleted. See `needs_recent_messages`."""
    send_state: SendState = Field(default_factory=SendState, alias="ledger")
    imported: tuple[str, ...] | None = None
    """Digests of what the last import gave for each value, so that no import undoes an edit made in Daybell."""
    cursor: Instant | None = None
    """Everything before this instant is planned. With None there is nothing to plan until the next write."""
    kept_cursors: dict[str, datetime] | None = Field(None, exclude=True)
    """Only between a write and its plan. By label: the cursor of each reminder that the write left as it was."""
    planned_at: Instant | None = None
    """When the last complete plan was made. A write doesn't move it, so it shows where an outage began."""
    planned_version: Instant = Field(NO_VERSION, exclude_if=NO_VERSION.__eq__)
    """The version of all that is shared that the cursor was computed with."""
    tzdata: str | None = None
    """The `PLANNING_RULES` that the cursor was computed with."""
    set_aside_at: Instant | None = Field(None, exclude=True)
    """When planning last left something out as unreadable. While this is set, every creator run tries again."""
    erased_at: Instant | None = Field(None, exclude=True)
    """When an earlier user with this id was erased. It is set only until the sweeper has deleted their history."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        for reminder in self.reminders:
            self.clock_zone(reminder)
        return self

    @property
    def variables(self) -> dict[str, str | int | float]:
        return json.loads(self.vars) if self.vars else {}

    @property
    def has_chosen_locale(self) -> bool:
        return bool(self.locale) and self.locale_chosen is not False

    def locale_on(self, device: Device) -> str | None:
        return self.locale if self.has_chosen_locale else device.locale or self.locale

    @property
    def pauses(self) -> tuple[UserPause, ...]:
        return as_tuple(self.pause)

    @property
    def switched_off(self) -> set[str]:
        off = {name for name, is_on in self.categories.items() if not is_on}
        return off if self.enabled else off | {EVERYTHING_OFF}

    @property
    def groups(self) -> dict[str, list[Reminder]]:
        """The members, by their group's name."""
        groups: dict[str, list[Reminder]] = {}
        for reminder in self.reminders:
            if reminder.group:
                groups.setdefault(reminder.group, []).append(reminder)
        return groups

    @property
    def own_reminders(self) -> tuple[Reminder, ...]:
        return tuple(each for each in self.reminders if each.label not in self.default_labels)

    def has_room_for(self, label: str) -> bool:
        """Whether they can have a reminder of their own with this label."""
        own = [*(each.label for each in self.own_reminders), *self.unreadable_labels]
        return label in own or len(own) < MAX_REMINDERS

    def tag(self, name: str | None) -> Tag | None:
        return next((each for each in self.tags or () if each.name == name), None)

    def override_of(self, label: str) -> Override | None:
        return next((each for each in self.overrides or () if each.label == label), None)

    def default_for(self, label: str) -> Default | None:
        """Returns the default that applies to them, even if they have removed it or have a reminder of their own."""
        default = self.shared.present_defaults.get(label)
        applies = (
            default and default.applies_to(self.timezone, dates_of(self.tags)) and label not in self.groups
        )
        return default if applies else None

    def owns(self, scheduled_at: datetime) -> bool:
        """Whether a message or a watch with their id is theirs, and not left from an erased user."""
        return self.erased_at is None or scheduled_at >= history_start(self.erased_at)

    def find(self, label: str) -> Reminder | None:
        for reminder in self.reminders:
            if reminder.label == label:
                return reminder
        return None

    def reminder(self, label: str) -> Reminder:
        if found := self.find(label):
            return found
        if label in self.unreadable_labels:
            raise _unreadable_reminder()
        raise NotFoundError("the user has no such reminder")

    def has_reminder(self, label: str) -> bool:
        return label in self.unreadable_labels or self.find(label) is not None

    def find_or_raise(self, label: str) -> Reminder | None:
        """Like `find`, for a caller to whom None means deleted. Raises if the reminder may be an unreadable one."""
        if (found := self.find(label)) is None and {label, NO_LABEL}.intersection(self.unreadable_labels):
            raise _unreadable_reminder()
        return found

    def state_of(self, label: str) -> ReminderState | None:
        """Returns that of a reminder, or of a deleted one that is remembered."""
        found = self.find(label) or self._find_deleted(label)
        return found.state if found else None

    def marked_dates(self, label: str | None = None) -> set[tuple[str, date]]:
        """Returns each label and date that has a mark, also those of deleted reminders."""
        holders: tuple[Reminder | LabelledState, ...] = (*(self.deleted_reminders or ()), *self.reminders)
        return {
            (each.label, day)
            for each in holders
            if label in (None, each.label)
            for day in each.state.stored_marks
        }

    def first_marked_date(self, label: str, now: datetime) -> date:
        """An earlier date can't ring any more, so only the day log keeps its answers."""
        reminder = self.find(label)
        return (now - RECENT - (reminder.schedule.day_start if reminder else timedelta())).date()

    def marks_on(self, label: str, day: date) -> DayAnswers:
        return state.marks_on(day) if (state := self.state_of(label)) else NO_ANSWERS

    def zone_of(self, reminder: ReminderDefinition) -> str:
        """Returns the zone that the reminder's dates and slots are in."""
        return reminder.schedule.fixed_zone or self.clock_zone(reminder)

    def clock_zone(self, reminder: ReminderDefinition) -> str:
        """Returns the user's zone, or the one that the reminder is pinned to."""
        if zone := reminder.timezone or self.timezone:
            return zone
        detail = "a reminder needs a zone: set the user's, register a device that has one, or pin its own"
        raise RefusedError("no_zone", detail, "/timezone")

    def wants(self, category: str) -> bool:
        return self.enabled and self.categories.get(category, True)

    def needs_recent_messages(self, now: datetime) -> bool:
        """Whether earlier messages can affect what rings now. For most users they can't, which saves a query."""
        if any(reminder.back_off for reminder in self.reminders):
            return True
        return self.daily_cap is not None or self.may_have_held_doses(now)

    def may_have_held_doses(self, now: datetime) -> bool:
        return bool(self.rescheduled_at and now - self.rescheduled_at < KEPT_APART_FOR)

    def has_alarms(self, now: datetime) -> bool:
        return bool(self.alarms_until and now < self.alarms_until)

    def was_rescheduled_lately(self, now: datetime) -> bool:
        return bool(self.rescheduled_at and now - self.rescheduled_at < RECENT)

    def keeping_plans(self, before: "User", labels: Iterable[str]) -> Self:
        """A write has moved the cursor back. These reminders are still planned as far as they were `before` it."""
        kept = dict.fromkeys(labels, before.cursor) if before.cursor else None
        return self.model_copy(update={"kept_cursors": kept})

    def with_fields(self, now: datetime, **fields: Any) -> Self:
        """The part of `settings_edits.with_settings` that follows the reminders into another zone."""
        edited = self.model_copy(update=fields)
        edited = edited._with_backdated(set(edited.pauses) - set(self.pauses), None, now)
        if self.switched_off_by_app:
            edited = edited.with_switches_of_the_app(self.switched_off_by_app)
        reminders = tuple(reminder.in_zone(edited.clock_zone(reminder)) for reminder in edited.reminders)
        edited = edited.model_copy(update={"reminders": reminders})
        return edited._moved_from(self, now) if self.timezone and edited.timezone != self.timezone else edited

    def with_switches_of_the_app(self, names: Iterable[str]) -> Self:
        still_off = tuple(sorted(self.switched_off.intersection(names)))
        return self.model_copy(update={"switched_off_by_app": still_off or None})

    def as_stored(self, reminder: ReminderDefinition) -> ReminderDefinition:
        """Returns a reminder with what its `startAt` and its UNTIL mean for this user. Refuses one without a zone."""
        old, state = self.find(reminder.label), self.state_of(reminder.label)
        zone, before = self.clock_zone(reminder), old.schedule if old else None
        started = before or (state.slot_edits.deleted_schedule if state else None)
        schedule = reminder.schedule.with_offset(zone, started).with_rule_end(zone, before)
        schedule = progress_edits.with_progress(schedule, before, zone)
        return (
            reminder if schedule is reminder.schedule else reminder.model_copy(update={"schedule": schedule})
        )

    def check_rule_of(self, reminder: ReminderDefinition) -> None:
        old = self.find(reminder.label)
        self.as_stored(reminder).schedule.check_rule_if_new(old.schedule if old else None)

    def is_rescheduled_by(self, reminder: ReminderDefinition) -> bool:
        """Whether storing this reminder would change a schedule, or bring back slots that are remembered."""
        if old := self.find(reminder.label):
            return old.schedule != reminder.schedule.with_progress(old.schedule.progress)
        deleted = self._find_deleted(reminder.label)
        return bool(deleted and deleted.state.edits)

    def with_reminder(
        self,
        new: ReminderDefinition,
        now: datetime,
        pushes: Pushes = NO_PUSHES,
        override: Override | None = None,
    ) -> Self:
        """Adds a reminder or replaces the one with its label, keeping its marks.

        It is the user's own, unless it comes with the override that makes it from a default. If `is_rescheduled_by`,
        pass the label's recent pushes.
        """
        if not (override or self.has_room_for(new.label)):
            raise RefusedError("too_many_reminders", f"a user has at most {MAX_REMINDERS} reminders")
        self._check_group_of(new)
        old, user = self.find(new.label), self._with_definition(new, now, pushes)
        stored = user.reminder(new.label)
        if stored.may_show_other_text_than(old) if old else self.state_of(new.label):
            user = user._replacing(stored.reworded(now))
        if override and stored.schedule.progress and "schedule" in override.values:
            override = override.with_fields_of(stored, ["schedule"])
        user = user._with_backdated(set(new.pauses) - set(old.pauses if old else ()), new.label, now)
        return user._with_override(new.label, override)

    def with_retimed(self, reminder: Reminder, now: datetime) -> Self:
        """Takes one of their reminders, whose coming doses an answer has moved."""
        return self._replacing(reminder)._rescheduled(now)

    def with_copy_replaced(self, followed: Reminder, override: Override) -> Self:
        """Puts a default in the place of their own reminder. That is no edit, as it rings alike."""
        return self._replacing(followed)._with_override(followed.label, override)

    def without_reminder(self, label: str, now: datetime, pushes: Pushes = NO_PUSHES) -> Self:
        """The user deletes it. That removes a default with this label for good."""
        user = self.with_reminder_ended(label, now, pushes)
        is_removed = self.default_for(label)
        return user._with_override(label, Override(label=label, removed=True)) if is_removed else user

    def with_reminder_ended(self, label: str, now: datetime, pushes: Pushes = NO_PUSHES) -> Self:
        if not self.has_reminder(label):
            return self
        kept = {
            "reminders": tuple(reminder for reminder in self.reminders if reminder.label != label),
            "unreadable_labels": tuple(other for other in self.unreadable_labels if other != label),
            "default_labels": self.default_labels - {label},
        }
        user = self.model_copy(update=kept).without_old_deletions(now)._rescheduled(now)
        if old := self.find(label):
            state = progress_edits.deleted(
                old.state, old.schedule, EditContext(now, self.clock_zone(old), pushes)
            )
            edits = state.slot_edits
            if edits.deleted_schedule or (edits.dropped and (state.named_marks() or not old.schedule.once)):
                return user.with_state(label, state)
        return user

    def with_state(self, label: str, state: ReminderState) -> Self:
        """If the label has no reminder, its state is remembered as a deleted one's."""
        if reminder := self.find(label):
            return self._replacing(reminder.with_state(state))
        remembered = (*self._deleted_other_than(label), LabelledState(label=label, state=state))
        return self.model_copy(update={"deleted_reminders": remembered[-MAX_REMINDERS:]})

    def without_old_deletions(self, now: datetime) -> Self:
        """Forgets the reminders that were deleted too long ago to matter, but for their answers to coming dates.

        A default may come back, and then nothing reads the day logs.
        """
        kept, yesterday = [], now.date() - DAY
        for each in self.deleted_reminders or ():
            if now - each.state.since < RECENT:
                kept.append(each)
            elif ahead := {day: text for day, text in each.state.stored_marks.items() if day >= yesterday}:
                state = ReminderState(since=each.state.since, stored_marks=ahead)
                kept.append(LabelledState(label=each.label, state=state))
        recent = tuple(kept) or None
        return (
            self
            if recent == self.deleted_reminders
            else self.model_copy(update={"deleted_reminders": recent})
        )

    def with_recount(self, first: date, last: date) -> Self:
        before = self.recount or DateSpan(first=first, last=last)
        span = DateSpan(first=min(first, before.first), last=max(last, before.last))
        return self.model_copy(update={"recount": span})

    def caregiver(self, caregiver_id: str) -> Caregiver | None:
        return next((each for each in self.caregivers or () if each.caregiver_id == caregiver_id), None)

    def with_caregiver(self, new: Caregiver) -> Self:
        if new.caregiver_id == self.id:
            raise RefusedError("own_caregiver", "a caregiver is another user", "/caregiverId")
        others = self.without_caregiver(new.caregiver_id).caregivers or ()
        if len(others) >= MAX_CAREGIVERS:
            raise RefusedError("too_many_caregivers", f"a user has at most {MAX_CAREGIVERS} caregivers")
        caregivers = sorted((*others, new), key=lambda each: each.caregiver_id)
        return self.model_copy(update={"caregivers": tuple(caregivers)})

    def without_caregiver(self, caregiver_id: str) -> Self:
        others = tuple(each for each in self.caregivers or () if each.caregiver_id != caregiver_id)
        return self.model_copy(update={"caregivers": others or None})

    def who_gave(self, answer: Answer) -> str | None:
        """Returns the id of the caregiver who gave an answer, if one did and hasn't been erased."""
        known = enumerate(self.answerers or ())
        return next((each.caregiver_id for place, each in known if place == answer.answered_by), None)

    def with_answerer(self, caregiver_id: str) -> tuple[Self, int]:
        """Returns the user, and the `answered_by` of this caregiver's answers."""
        link, known = self.caregiver(caregiver_id), self.answerers or ()
        answerer = Answerer(caregiver_id=caregiver_id, after_erasure=link.after_erasure if link else None)
        if answerer in known:
            return self, known.index(answerer)
        return self.model_copy(update={"answerers": (*known, answerer)}), len(known)

    def _find_deleted(self, label: str) -> LabelledState | None:
        return next((each for each in self.deleted_reminders or () if each.label == label), None)

    def _deleted_other_than(self, label: str) -> tuple[LabelledState, ...]:
        return tuple(each for each in self.deleted_reminders or () if each.label != label)

    def _with_definition(self, new: ReminderDefinition, now: datetime, pushes: Pushes) -> Self:
        new, context = self.as_stored(new), EditContext(now, self.clock_zone(new), pushes)
        if new.label in self.unreadable_labels:
            return self.with_reminder_ended(new.label, now)._with_definition(new, now, NO_PUSHES)
        if (old := self.find(new.label)) is None:
            return self._adding(new, context)
        if old.timezone != new.timezone:
            repinned = old.model_copy(update={"timezone": new.timezone}).in_zone(context.zone)
            return self._replacing(repinned)._moved_from(self, now)._with_definition(new, now, pushes)
        if old.schedule == new.schedule:
            return self._replacing(new.with_state(old.state).with_start_times_from(old, now))
        schedule, state = progress_edits.edited(old.state, old.schedule, new.schedule, context)
        edited = new.model_copy(update={"schedule": schedule}).with_state(state)
        return self._replacing(edited.with_start_times_from(old, now))._rescheduled(now)

    def _check_group_of(self, new: ReminderDefinition) -> None:
        """An answer names either a reminder or a group, so no name may be both."""
        if new.label in self.groups:
            raise RefusedError(
                "label_is_a_group", "label can't be the group of one of the user's reminders", "/label"
            )
        if new.group and self.has_reminder(new.group):
            raise RefusedError(
                "group_is_a_label", "group can't be the label of one of the user's reminders", "/group"
            )

    def _with_backdated(self, new: Iterable[Pause], label: str | None, now: datetime) -> Self:
        in_order = sorted(new, key=lambda pause: pause.from_ or date.max)
        reminder = self.find(label) if label else None
        zone = self.clock_zone(reminder) if reminder else self.timezone or "UTC"
        known = with_backdated(self.backdated_pauses, in_order, label, zone, now)
        if known == self.backdated_pauses:
            return self
        first = (in_order[0].from_ or now.date()) - MAX_DATES_APART * DAY
        return self.model_copy(update={"backdated_pauses": known}).with_recount(first, now.date())

    def _with_override(self, label: str, override: Override | None) -> Self:
        """With None, the label is the user's own."""
        if not (override or self.overrides or self.default_labels):
            return self
        is_followed = override and not override.removed
        return self.model_copy(
            update={
                "overrides": replacing_override(self.overrides or (), label, override),
                "default_labels": self.default_labels | {label}
                if is_followed
                else self.default_labels - {label},
            }
        )

    def _replacing(self, reminder: Reminder) -> Self:
        reminders = tuple(reminder if old.label == reminder.label else old for old in self.reminders)
        return self.model_copy(update={"reminders": reminders})

    def _adding(self, new: ReminderDefinition, context: EditContext) -> Self:
        user, now, old = self, context.now, self.state_of(new.label)
        if old and old.edits:
            schedule, state = progress_edits.edited(old, None, new.schedule, context)
            user, new = self._rescheduled(now), new.model_copy(update={"schedule": schedule})
        else:
            state = ReminderState(since=now, stored_marks=old.stored_marks if old else {})
            if old and new.schedule.once:
                state = with_new_one_off(state, DatedSlot(*new.schedule.once))
        reminders = (*self.reminders, new.with_state(state).with_start_times_from(None, now))
        deleted = self._deleted_other_than(new.label) or None
        return user.model_copy(update={"reminders": reminders, "deleted_reminders": deleted})

    def _moved_from(self, before: "User", now: datetime) -> Self:
        """Follows a change of the user's zone, or of the one that a reminder is pinned to."""
        reminders = tuple(
            new.with_state(in_another_zone(new.state, new.schedule, zones, new.late_limit, now))
            if len(set(zones := (before.zone_of(old), self.zone_of(new)))) > 1
            else new
            for old, new in zip(before.reminders, self.reminders, strict=True)
        )
        return self.model_copy(update={"reminders": reminders})._rescheduled(now)

    def _rescheduled(self, now: datetime) -> Self:
        return self.model_copy(update={"rescheduled_at": now})


def _unreadable_reminder() -> CorruptError:
    return CorruptError("the stored reminder can't be read; replace it or delete it", "reminder")

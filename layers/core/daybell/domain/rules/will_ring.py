"""The one answer to "will it ring?".

The consumer, a reminder's `next`, a user's `notSending`, the forecast and the list of occurrences all call
`reasons_not_to_ring`, so a new rule is written here once. They differ only in the circumstances that they pass.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import NamedTuple

from daybell.domain.messages.kinds import RULES, Kind
from daybell.domain.messages.recent_messages import RecentMessages
from daybell.domain.occurrences.ids import DatedSlot, OccurrenceId
from daybell.domain.occurrences.outcome import OccurrenceOutcome
from daybell.domain.occurrences.reasons import Reason
from daybell.domain.rules.back_off import can_back_off, is_backed_off
from daybell.domain.rules.cap_places import CapPlaces
from daybell.domain.rules.doses import follows_a_dose_too_soon, is_a_later_dose_taken
from daybell.domain.rules.operator_pauses import OperatorPauses
from daybell.domain.rules.preferences import Preferences
from daybell.domain.rules.ring_times import is_passed_over
from daybell.domain.time.schedule import DueSlot, due_slot
from daybell.domain.users.content import Content
from daybell.domain.users.reminder import Reminder

ALWAYS = datetime.min.replace(tzinfo=UTC)


class Candidate(NamedTuple):
    """A push that might be sent."""

    content: Content
    """The reminder, if the push is one of its occurrences'."""
    due_slot: DueSlot
    """With the instant at which it is to ring, which `ring_times.py` may have put later than its slot."""
    send_at: datetime
    """When it would leave. That is later than the slot's instant if the pipeline is behind."""
    kind: Kind = Kind.REMINDER
    is_resend: bool = False
    """Its receipt has asked for it to be sent again."""


@dataclass(frozen=True, slots=True)
class Circumstances:
    """All else that the answer depends on. By default nothing is paused, and the user has an active device."""

    preferences: Preferences
    recent: RecentMessages
    operator_pauses: OperatorPauses | None = None
    device_active_since: datetime | None = ALWAYS
    """None if there is no active device."""
    projected_occurrences: Callable[[date], set[OccurrenceId]] | None = None
    """For a look into the future: the occurrences that will have used up a date's cap by then."""
    muted_categories: Collection[str] = ()
    """Those whose channel is blocked on the device."""
    projected_back_off: Callable[[Reminder, date], bool] | None = None
    """For a look into the future: whether the reminder will be backed off on a date."""

    def is_muted(self, content: Content) -> bool:
        return self.preferences.catalog.name_in_use(content.category) in self.muted_categories

    def is_backed_off(self, reminder: Reminder, day: date) -> bool:
        if self.projected_back_off:
            return self.projected_back_off(reminder, day)
        return is_backed_off(reminder, day, self.recent.rung_dates.get(reminder.label, {}))

    def counted_occurrences(self, day: date) -> set[OccurrenceId]:
        """Returns the occurrences that use up a date's cap. One that was admitted but never rang frees its place."""
        if self.projected_occurrences:
            return self.projected_occurrences(day)
        admitted = self.preferences.user.send_state.counted_on(day)
        return (admitted - self.recent.ended_without_ringing) | self.recent.counted_on(
            day, self.preferences.catalog
        )


def reasons_not_to_ring(candidate: Candidate, circumstances: Circumstances) -> Iterator[Reason]:
    """Yields every reason that stops the push, the one to report first. If it yields none, the push is sent."""
    content, due, kind = candidate.content, candidate.due_slot, candidate.kind
    pauses, preferences = circumstances.operator_pauses, circumstances.preferences
    reminder = content if isinstance(content, Reminder) else None

    # guard: logout
    if circumstances.device_active_since is None:
        yield Reason.NO_DEVICE
    category = preferences.catalog.name_in_use(content.category)
    # guard: drop-what-was-held
    if pauses and pauses.drops(category, due.instant, _fell_due_at(candidate)):
        yield Reason.PAUSED
    if (
        reminder
        and kind is Kind.REMINDER
        and not (candidate.is_resend and _stood_for_another(reminder, due, circumstances))
    ):
        yield from _from_the_schedule(reminder, due, circumstances)
    if RULES[kind].is_for_a_caregiver and not preferences.user.enabled:
        yield Reason.OPTED_OUT
    if RULES[kind].obeys_choices:
        is_answered = bool(reminder and reminder.is_answered(due.local_date, due.slot))
        yield from _from_the_users_choices(content, due, preferences, is_answered=is_answered)
    if reminder and (kind is Kind.SNOOZE or candidate.is_resend):
        name = reminder.name_of(due.local_date, due.slot)
        zone = preferences.user.zone_of(reminder)
        if not reminder.still_has(name, due.instant) or is_a_later_dose_taken(
            reminder, name, zone, candidate.send_at
        ):
            yield Reason.CANCELLED
    yield from _from_being_ignored(candidate, circumstances)  # Before `too_late`, which is followed up.
    yield from _from_the_time(candidate, preferences)
    # guard: daily-cap
    if reminder and _is_over_the_cap(candidate, reminder, circumstances):
        yield Reason.DAILY_CAP
    if circumstances.muted_categories and circumstances.is_muted(content):
        yield from _from_a_blocked_channel(candidate, preferences)


def first_reason_not_to_ring(candidate: Candidate, circumstances: Circumstances) -> Reason | None:
    return next(reasons_not_to_ring(candidate, circumstances), None)


def why_not_to_pursue(
    reminder: Reminder, name: DatedSlot, scheduled_at: datetime, preferences: Preferences, now: datetime
) -> Reason | None:
    """Returns what now stops an occurrence's follow-ups and escalation, such as its answer."""
    if reminder.state.is_answered(name):
        return Reason.ALREADY_DONE
    due = DueSlot(scheduled_at, name.local_date, name.full_slot)
    for reason in _from_the_users_choices(reminder, due, preferences, is_answered=False):
        if not (reason is Reason.OPTED_OUT and preferences.is_switched_off_by_the_app_alone(reminder)):
            return reason
    is_superseded = is_a_later_dose_taken(
        reminder, name, preferences.user.zone_of(reminder), now, scheduled_at
    )
    return Reason.CANCELLED if is_superseded or not reminder.still_has(name, scheduled_at) else None


def unsent_outcome(
    reminder: Reminder, due: DueSlot, reason: str | None, preferences: Preferences
) -> OccurrenceOutcome:
    """Notes what the history needs of a slot that didn't ring, and can't work out after later edits.

    Without a reason, it has yet to be sent. A pause and `sendFrom` outweigh `opted_out`, as nothing was due then.
    """
    (instant, day, slot), notes = due, {"of_a_default": reminder.label in preferences.user.default_labels}
    if reason == Reason.OPTED_OUT:
        choices = _from_the_users_choices(reminder, due, preferences, is_answered=False)
        reason = next((each for each in choices if each is not Reason.OPTED_OUT), reason)
    if reason == Reason.OPTED_OUT:
        notes["excused"] = not reminder.enabled
        # The app can silence a locked reminder, but can't keep that a secret.
        notes["escalates_anyway"] = preferences.is_switched_off_by_the_app_alone(reminder)
    outcome = OccurrenceOutcome.unsent(
        reason, instant, reminder.category, reminder.replaced_by(day, slot), reminder.shown_on(day, slot)
    )
    noted = {name: True for name, holds in notes.items() if holds}
    return outcome.model_copy(update=noted) if noted else outcome


def cap_for(candidate: Candidate, preferences: Preferences) -> int | None:
    """Returns the daily cap that the push counts towards. Only an occurrence's first push has one."""
    return preferences.daily_cap(candidate.content) if candidate.kind is Kind.REMINDER else None


def _fell_due_at(candidate: Candidate) -> datetime | None:
    content, (_, day, slot), kind = candidate.content, candidate.due_slot, candidate.kind
    if kind is Kind.REMINDER and isinstance(content, Reminder) and content.state.reconsidered_at:
        return content.state.fell_due_at(content.name_of(day, slot))
    return None


def _stood_for_another(reminder: Reminder, due: DueSlot, circumstances: Circumstances) -> bool:
    """Whether its slot was moved, and the new one was skipped because this one seemed to have rung."""
    present, *earlier = reminder.state.slot_edits.names_of(reminder.name_of(due.local_date, due.slot))
    is_skipped = present.of(reminder.label) in circumstances.recent.ended_without_ringing
    return bool(earlier) and is_skipped


def _from_the_schedule(reminder: Reminder, due: DueSlot, circumstances: Circumstances) -> Iterator[Reason]:
    recent, zone = circumstances.recent, circumstances.preferences.user.zone_of(reminder)
    # guard: removed-slot
    if not reminder.schedule.has_slot(due.local_date, due.slot):
        yield Reason.CANCELLED
    if reminder.schedule.is_merged(due_slot(due.local_date, due.slot, zone), zone):
        yield Reason.MERGED
    # guard: moved-slot-has-rung
    if recent.replaces_a_slot_that_rang(reminder, due.local_date, due.slot):
        yield Reason.ALREADY_RUNG
    if reminder.state.rang_elsewhere and reminder.state.has_rung_elsewhere(
        reminder.name_of(due.local_date, due.slot)
    ):
        yield Reason.ALREADY_RUNG
    if reminder.state.edits:
        name = DatedSlot(due.local_date, due.slot, reminder.schedule.offset)
        if name in reminder.state.slot_edits.never_due and name.due_in(zone).instant < reminder.state.since:
            yield Reason.CANCELLED
        if follows_a_dose_too_soon(reminder, name, due.instant, recent, zone):
            yield Reason.ALREADY_RUNG
    occurrence = reminder.occurrence(due.local_date, due.slot)
    # After a reinstall the same phone has a new device id. If it then flies west, the slot comes round again.
    # guard: reinstall-has-rung
    if recent.rang_before(occurrence, circumstances.device_active_since or ALWAYS):
        yield Reason.ALREADY_RUNG
    # It also comes round again for a device that missed it, while another rang.
    if recent.was_accepted_before(occurrence, due.instant - reminder.late_limit):
        yield Reason.ALREADY_RUNG


def _from_the_users_choices(
    content: Content, due: DueSlot, preferences: Preferences, *, is_answered: bool
) -> Iterator[Reason]:
    send_from = preferences.user.send_from
    # guard: opt-out
    if not preferences.wants(content):
        yield Reason.OPTED_OUT
    if preferences.is_on_pause(content, due.local_date, due.slot):
        yield Reason.ON_PAUSE
    # guard: done
    if is_answered:
        yield Reason.ALREADY_DONE
    if send_from and due.instant < send_from:
        yield Reason.BEFORE_SEND_FROM


def _from_being_ignored(candidate: Candidate, circumstances: Circumstances) -> Iterator[Reason]:
    reminder = candidate.content
    if (
        candidate.kind is Kind.REMINDER
        and isinstance(reminder, Reminder)
        and can_back_off(reminder, circumstances.preferences)
        and circumstances.is_backed_off(reminder, candidate.due_slot.local_date)
    ):
        yield Reason.BACKED_OFF


def _from_the_time(candidate: Candidate, preferences: Preferences) -> Iterator[Reason]:
    content, (_, day, slot), kind = candidate.content, candidate.due_slot, candidate.kind
    reminder = content if kind is Kind.REMINDER and isinstance(content, Reminder) else None
    if (
        reminder
        and reminder.state.edits
        and is_passed_over(reminder, reminder.name_of(day, slot), preferences)
    ):
        yield Reason.PASSED_OVER
    # guard: late-limit
    if candidate.send_at > candidate.due_slot.instant + candidate.content.late_limit:
        yield Reason.TOO_LATE
    # guard: quiet-hours
    if RULES[candidate.kind].obeys_quiet_hours and preferences.is_quiet(candidate.content, candidate.send_at):
        yield Reason.QUIET_HOURS


def _from_a_blocked_channel(candidate: Candidate, preferences: Preferences) -> Iterator[Reason]:
    """An urgent push is sent all the same, as the user may have unblocked the channel since the app was last open."""
    if not (
        RULES[candidate.kind].is_for_a_caregiver
        or RULES[candidate.kind].is_silent
        or preferences.catalog.category(candidate.content.category).urgent
    ):
        yield Reason.MUTED


def _is_over_the_cap(candidate: Candidate, reminder: Reminder, circumstances: Circumstances) -> bool:
    if (cap := cap_for(candidate, circumstances.preferences)) is None:
        return False
    _, day, slot = candidate.due_slot
    if len(counted := circumstances.counted_occurrences(day)) < cap:
        return False
    places = CapPlaces(circumstances.preferences.user)
    taken = places.of_all(counted)
    return places.of(reminder.occurrence(day, slot)) not in taken and len(taken) >= cap

"""The one answer to "will it ring?".

The consumer, a reminder's `next`, a user's `notSending`, the forecast and the list of occurrences all call
`reasons_not_to_ring`, so a new rule is written here once. They differ only in the circumstances that they pass.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import NamedTuple

from daybell.domain.messages.history import History
from daybell.domain.messages.message import Kind, Reason, occurrence_key
from daybell.domain.messages.watch import Watch
from daybell.domain.sending.preferences import Preferences
from daybell.domain.sending.switches import Switches
from daybell.domain.time.schedule import Ringing
from daybell.domain.users.reminder import Reminder

ALWAYS = datetime.min.replace(tzinfo=UTC)


class Candidate(NamedTuple):
    """A push that might be sent."""

    reminder: Reminder
    ringing: Ringing
    send_at: datetime
    """When it would leave. That is later than the ringing's instant if the pipeline is behind."""
    kind: Kind = Kind.REMINDER

    @property
    def occurrence(self) -> str:
        return occurrence_key(
            self.reminder.label, self.ringing.local_date, self.ringing.slot + self.reminder.schedule.offset
        )

    @property
    def obeys_quiet_hours(self) -> bool:
        """A snooze or a test doesn't, as the user has asked for it. Nor does a push to a caregiver."""
        return self.kind in (Kind.REMINDER, Kind.FOLLOW_UP, Kind.NOTIFICATION)


@dataclass(frozen=True, slots=True)
class Circumstances:
    """All else that the answer depends on. By default nothing is paused, and the user has an active device."""

    preferences: Preferences
    history: History
    switches: Switches | None = None
    device_active_since: datetime | None = ALWAYS
    """None if there is no active device."""
    projected_occurrences: Callable[[date], set[str]] | None = None
    """For a look into the future: the occurrences that will have used up a date's cap by then."""
    muted_categories: Collection[str] = ()
    """Those whose channel is blocked on the device."""

    def is_muted(self, reminder: Reminder) -> bool:
        return self.preferences.catalog.name_in_use(reminder.category) in self.muted_categories

    def counted_occurrences(self, day: date) -> set[str]:
        """Returns the occurrences that use up a date's cap. One that was admitted but never rang frees its place."""
        if self.projected_occurrences:
            return self.projected_occurrences(day)
        admitted = self.preferences.user.send_state.counted_on(day)
        return (admitted - self.history.ended_without_ringing) | self.history.counted_on(
            day, self.preferences.catalog
        )


def reasons_not_to_ring(candidate: Candidate, circumstances: Circumstances) -> Iterator[Reason]:
    """Yields every reason that stops the push, the one to report first. If it yields none, the push is sent."""
    switches = circumstances.switches
    # guard: logout
    if circumstances.device_active_since is None:
        yield Reason.NO_DEVICE
    if switches and switches.silences(candidate.reminder.category, candidate.ringing.instant):
        yield Reason.PAUSED
    if candidate.kind is Kind.REMINDER:
        yield from _from_the_schedule(candidate, circumstances)
    if candidate.kind is Kind.SNOOZE and not candidate.reminder.schedule.slots_on(
        candidate.ringing.local_date
    ):
        yield Reason.CANCELLED
    if candidate.kind is Kind.ESCALATION and not circumstances.preferences.user.enabled:
        yield Reason.OPTED_OUT
    if candidate.kind not in (Kind.TEST, Kind.ESCALATION):
        yield from _from_the_users_choices(candidate, circumstances.preferences)
    yield from _from_the_time(candidate, circumstances.preferences)
    # guard: daily-cap
    if _is_over_the_cap(candidate, circumstances):
        yield Reason.DAILY_CAP
    if circumstances.muted_categories and circumstances.is_muted(candidate.reminder):
        yield from _from_a_blocked_channel(candidate, circumstances.preferences)


def first_reason_not_to_ring(candidate: Candidate, circumstances: Circumstances) -> Reason | None:
    return next(reasons_not_to_ring(candidate, circumstances), None)


def why_not_to_pursue(watch: Watch, reminder: Reminder, preferences: Preferences) -> Reason | None:
    """Returns what now stops an occurrence's follow-ups and escalation, such as its answer."""
    if reminder.was_answered(watch.local_date, watch.full_slot):
        return Reason.ALREADY_DONE
    if reminder.only_shares_a_label_with(Ringing(watch.scheduled_at, watch.local_date, watch.slot)):
        return Reason.CANCELLED
    occurrence = Ringing(watch.scheduled_at, watch.local_date, watch.full_slot)
    return next(
        _from_the_users_choices(Candidate(reminder, occurrence, watch.scheduled_at), preferences), None
    )


def cap_for(candidate: Candidate, preferences: Preferences) -> int | None:
    """Returns the daily cap that the push counts towards. Only an occurrence's first push has one."""
    return preferences.daily_cap(candidate.reminder) if candidate.kind is Kind.REMINDER else None


def _from_the_schedule(candidate: Candidate, circumstances: Circumstances) -> Iterator[Reason]:
    reminder, ringing, history = candidate.reminder, candidate.ringing, circumstances.history
    # guard: removed-slot
    if not reminder.schedule.has_slot(ringing.local_date, ringing.slot):
        yield Reason.CANCELLED
    if reminder.schedule.is_merged(ringing, circumstances.preferences.user.zone_of(reminder)):
        yield Reason.MERGED
    # guard: moved-slot-has-rung
    if history.replaces_a_slot_that_rang(reminder, ringing.local_date, ringing.slot):
        yield Reason.ALREADY_RUNG
    # After a reinstall the same phone has a new device id. If it then flies west, the slot comes round again.
    # guard: reinstall-has-rung
    if history.rang_before(candidate.occurrence, circumstances.device_active_since or ALWAYS):
        yield Reason.ALREADY_RUNG


def _from_the_users_choices(candidate: Candidate, preferences: Preferences) -> Iterator[Reason]:
    reminder, ringing, send_from = candidate.reminder, candidate.ringing, preferences.user.send_from
    # guard: opt-out
    if not preferences.wants(reminder):
        yield Reason.OPTED_OUT
    if preferences.is_on_pause(reminder, ringing.local_date, ringing.slot):
        yield Reason.ON_PAUSE
    # guard: done
    if reminder.is_done(ringing.local_date, ringing.slot):
        yield Reason.ALREADY_DONE
    if send_from and ringing.instant < send_from:
        yield Reason.BEFORE_SEND_FROM


def _from_the_time(candidate: Candidate, preferences: Preferences) -> Iterator[Reason]:
    # guard: late-limit
    if candidate.send_at > candidate.ringing.instant + candidate.reminder.late_limit:
        yield Reason.TOO_LATE
    # guard: quiet-hours
    if candidate.obeys_quiet_hours and preferences.is_quiet(candidate.reminder, candidate.send_at):
        yield Reason.QUIET_HOURS


def _from_a_blocked_channel(candidate: Candidate, preferences: Preferences) -> Iterator[Reason]:
    """An urgent push is sent all the same, as the user may have unblocked the channel since the app was last open."""
    if not (
        candidate.kind is Kind.ESCALATION or preferences.catalog.category(candidate.reminder.category).urgent
    ):
        yield Reason.MUTED


def _is_over_the_cap(candidate: Candidate, circumstances: Circumstances) -> bool:
    if (cap := cap_for(candidate, circumstances.preferences)) is None:
        return False
    counted = circumstances.counted_occurrences(candidate.ringing.local_date)
    return candidate.occurrence not in counted and len(counted) >= cap

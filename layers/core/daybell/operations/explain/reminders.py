"""Says in sentences what a reminder is set to do, and what stands in its way."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime

from daybell.domain.errors import RefusedError
from daybell.domain.occurrences.courses import new_course
from daybell.domain.time.pause import Pause, UserPause
from daybell.domain.time.zones import to_wall
from daybell.operations.phrases import counted
from daybell.views import ReminderView, UserView


def pause_dates(pause: Pause) -> str:
    return (f"from {pause.from_} " if pause.from_ else "") + f"until {pause.until or 'further notice'}"


def user_pause_in_words(pause: UserPause) -> str:
    return f"{pause_dates(pause)}, {'including' if pause.include_urgent else 'except'} urgent reminders"


def regimen_of(reminder: ReminderView) -> str | None:
    schedule = reminder.schedule
    sentences = {
        f"In the group {reminder.group}.": reminder.group,
        f"A course of {counted(schedule.count or 0, 'dose')}.": schedule.count,
        "Each Done sets the time of the next dose.": schedule.from_last_done,
        f"Times before {schedule.day_starts_at} belong to the date before.": schedule.day_starts_at,
        "Locked: the app can answer it, but not change it.": reminder.locked,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies) or None


def if_unanswered(reminder: ReminderView) -> str | None:
    steps = []
    if follow_up := reminder.follow_up:
        steps.append(
            f"rings again every {follow_up.every_minutes} min, up to {counted(follow_up.times, 'time')}"
        )
    if minutes := reminder.escalate_after_minutes:
        steps.append(f"is escalated after {minutes} min")
    if back_off := reminder.back_off:
        after = counted(back_off.after_days, "day")
        steps.append(
            f"rings at most every {back_off.every_days} days once it has been ignored on {after} in a row"
        )
    return f"If unanswered, it {' and '.join(steps)}." if steps else None


def note_on(reminder: ReminderView, user: UserView, paused: list[str], now: datetime) -> str | None:
    """Returns the first of these notes that applies.

    The API doesn't show where edits and answers have moved a course's end, so one may end before its schedule says.
    """
    schedule, zone = reminder.schedule, reminder.timezone or user.timezone or "UTC"
    if schedule.is_a_course:
        with suppress(RefusedError):  # After a flight, no time may fall at or after startAt.
            schedule = schedule.with_progress(new_course(schedule, zone))
    has_ended = not any(schedule.due_slots(schedule.fixed_zone or zone, now))
    pauses = _still_to_end(reminder.pauses, to_wall(now, zone).date())
    silenced = "in quiet hours, on pause, over the daily maximum or done"
    notes = {
        "Taken when needed, so it never rings.": schedule.as_needed,
        "All reminders are switched off.": not user.enabled,
        "Switched off.": not reminder.enabled,
        "Its category is switched off.": not user.categories.get(reminder.category, True),
        "Its schedule has ended.": has_ended and not reminder.next,
        f"On pause {pauses}.": pauses,
        f"It has no dose left, or each is {silenced}.": schedule.count and not reminder.next,
        f"Never: each of its times is {silenced}.": not reminder.next,
        "Only if its category is resumed by then: sending is paused.": reminder.category in paused,
        "Only if a device is signed in by then.": "no_device" in user.not_sending,
    }
    return next((note for note, applies in notes.items() if applies), None)


def _still_to_end(pauses: Iterable[Pause], today: date) -> str:
    return ", and ".join(pause_dates(each) for each in pauses if not each.has_ended(today))

"""The rule of backing off, and its prediction."""

import random
from datetime import date, timedelta
from itertools import takewhile

import pytest

from daybell.domain.messages.kinds import Kind
from daybell.domain.messages.recent_messages import RecentMessages
from daybell.domain.occurrences.answers import Answer, AnswerState, DayAnswers
from daybell.domain.occurrences.reasons import Reason
from daybell.domain.occurrences.reminder_state import ReminderState
from daybell.domain.rules.back_off import is_backed_off
from daybell.domain.rules.preferences import Preferences
from daybell.domain.rules.upcoming import Upcoming
from daybell.domain.rules.will_ring import Candidate, Circumstances, first_reason_not_to_ring
from daybell.domain.time.schedule import DAY, due_slot
from daybell.domain.users.reminder import ReminderDefinition
from daybell.domain.users.user import User
from daybell.settings import read_catalog
from tests.world import at

CATALOG = read_catalog(None)
START = at("2027-02-01T00:00")  # A Monday


def day(number):
    return date(2027, 1, 31) + number * DAY


def rung(*numbers):
    return {day(number): at(f"{day(number)}T08:00") for number in numbers}


def definition(after=3, every=3, **fields):
    body = {"label": "water", "category": "meal", "title": "Drink", "schedule": {"times": ["08:00"]}}
    back_off = {"backOff": {"afterDays": after, "everyDays": every}}
    return ReminderDefinition.model_validate(body | back_off | fields)


def user_with(*definitions, **settings):
    user = User.model_validate({"id": "u1", "timezone": "UTC"} | settings)
    for each in definitions:
        user = user.with_reminder(each, START)
    return user


def reminder(*days, **fields):
    return user_with(definition(*days, **fields)).reminders[0]


def history(user, dates=None):
    recent = RecentMessages()
    recent.rung_dates = {each.label: dict(dates or {}) for each in user.reminders}
    return recent


def next_days(user, count=5):
    upcoming = Upcoming(Preferences(user, CATALOG), history(user), START)
    return [(instant.date() - day(0)).days for instant in upcoming.next(user.reminders[0], count)]


@pytest.mark.parametrize(
    ("dates", "today", "expected"),
    [
        ((1, 2), 3, False),
        ((1, 2, 3), 3, False),  # The date's other slots and devices
        ((1, 2, 3), 4, True),
        ((1, 2, 3), 5, True),
        ((1, 2, 3), 6, False),
        ((1, 2, 3, 6), 6, False),
        ((1, 2, 3, 7), 9, True),  # Day 6 was silent for another reason.
        ((1, 90, 200), 201, True),
        ((1, 2, 4), 3, False),  # Flown west, after day 4 had begun
    ],
)
def test_only_earlier_dates_that_rang_decide_a_date(dates, today, expected):
    assert is_backed_off(reminder(), day(today), rung(*dates)) is expected


@pytest.mark.parametrize(("time", "expected"), [("07:59", True), ("08:00", False), ("19:00", False)])
def test_a_date_is_ignored_only_if_its_first_push_came_after_the_users_attention(time, expected):
    heeded = reminder().with_state(reminder().state_after_attention(at(f"{day(1)}T{time}")))

    assert is_backed_off(heeded, day(4), rung(1, 2, 3)) is expected


def test_a_date_with_a_slot_that_was_answered_ahead_breaks_the_row():
    marks = {day(3): DayAnswers(slots={"20:00": Answer(state=AnswerState.DONE)})}
    answered = reminder().with_state(reminder().state.with_marks(marks))

    assert [is_backed_off(answered, day(n + 1), rung(*range(1, n + 1))) for n in (4, 5, 6)] == [
        False,
        False,
        True,
    ]


def test_it_needs_no_stored_state():
    assert is_backed_off(definition().with_state(ReminderState(since=START)), day(4), rung(1, 2, 3))


def test_edits_keep_the_count_but_switching_on_and_recreating_begin_it_anew():
    user, now = user_with(definition()), at(f"{day(4)}T00:00")
    before = {
        "edited": user,
        "switched on": user.with_reminder(definition(backOff=None), now),
        "recreated": user.without_reminder("water", now),
    }
    new = definition(2, 5, schedule={"times": ["09:00"]})

    assert {
        name: is_backed_off(each.with_reminder(new, now).reminders[0], day(4), rung(1, 2, 3))
        for name, each in before.items()
    } == {"edited": True, "switched on": False, "recreated": False}


@pytest.mark.parametrize(
    ("category", "kind", "late", "expected"),
    [
        ("meal", Kind.REMINDER, 0, Reason.BACKED_OFF),
        ("meal", Kind.REMINDER, 2, Reason.BACKED_OFF),
        ("meal", Kind.SNOOZE, 0, None),
        ("safety", Kind.REMINDER, 0, None),
    ],
)
def test_it_stops_only_scheduled_pushes_that_are_not_urgent(category, kind, late, expected):
    user, due = user_with(definition(category=category)), due_slot(day(4), "08:00", "UTC")
    candidate = Candidate(user.reminders[0], due, due.instant + timedelta(hours=late), kind)
    circumstances = Circumstances(Preferences(user, CATALOG), history(user, rung(1, 2, 3)))

    assert first_reason_not_to_ring(candidate, circumstances) is expected


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        (definition(), [1, 2, 3, 6, 9]),
        (definition(1, 30), [1, 31, 61, 91, 121]),
        (definition(1, 2, schedule={"times": ["08:00", "20:00"]}), [1, 1, 3, 3, 5]),
        (definition(2, 10, schedule={"times": ["08:00"], "weekdays": ["mon"]}), [1, 8, 22, 36, 50]),
        (definition(pause={"from": str(day(2)), "until": str(day(20))}), [1, 21, 22, 25, 28]),
    ],
)
def test_next_assumes_that_every_push_is_ignored(new, expected):
    assert next_days(user_with(new)) == expected


def test_a_date_in_the_far_future_is_answered_without_following_every_date():
    user = user_with(definition())
    upcoming = Upcoming(Preferences(user, CATALOG), history(user), START)

    assert [
        upcoming.why_silent(user.reminders[0], due_slot(day(number), "08:00", "UTC"))
        for number in (30_001, 301, 300)
    ] == [None, Reason.BACKED_OFF, None]


@pytest.mark.parametrize("seed", range(20))
def test_the_prediction_is_what_deciding_each_push_in_turn_gives(seed):
    """The reminders compete for the daily cap, so each one's backing off changes when the others ring."""
    draw, end = random.Random(seed), START + 40 * DAY
    schedules = (
        {"times": [f"{hour:02}:0{n}" for hour in sorted(draw.sample(range(1, 24), 2))]}
        | draw.choice([{}, {"weekdays": ["mon", "tue", "fri"]}])
        for n in range(4)
    )
    user = user_with(
        *(
            definition(draw.randint(1, 4), draw.randint(2, 6), label=f"r{n}", schedule=each)
            for n, each in enumerate(schedules)
        ),
        dailyCap=draw.randint(1, 4),
        quietHours={"from": "22:00", "to": "05:00"},
    )
    upcoming = Upcoming(Preferences(user, CATALOG), history(user), START)
    predicted = {each.label: list(upcoming.due_slots(each, end)) for each in user.reminders}

    recent, sent = history(user), {each.label: [] for each in user.reminders}
    slots = (
        (due, each.label)
        for each in user.reminders
        for due in takewhile(lambda due: due.instant < end, each.schedule.due_slots("UTC", START))
    )
    for due, label in sorted(slots):
        own, circumstances = user.reminder(label), Circumstances(Preferences(user, CATALOG), recent)
        if not first_reason_not_to_ring(Candidate(own, due, due.instant), circumstances):
            sent[label].append(due)
            recent.rung_dates[label].setdefault(due.local_date, due.instant)
            counted = user.send_state.with_counted(own.occurrence(due.local_date, due.slot))
            user = user.model_copy(update={"send_state": counted})

    assert predicted == sent

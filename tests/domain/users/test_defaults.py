"""What a change of a default means for each user, without a write to them."""

from datetime import date, timedelta
from itertools import islice

import pytest

from daybell.domain.errors import LimitReachedError, RefusedError
from daybell.domain.occurrences.answers import Answer, AnswerState
from daybell.domain.occurrences.ids import DatedSlot
from daybell.domain.planning import PLANNING_RULES, plan_start
from daybell.domain.users.default import Override
from daybell.domain.users.default_edits import with_default, without_default, without_old_defaults
from daybell.domain.users.following import with_defaults, without_defaults
from daybell.domain.users.reminder import ReminderDefinition
from daybell.domain.users.settings_edits import with_settings
from daybell.domain.users.shared import NOTHING_SHARED
from daybell.domain.users.tags import Tag
from daybell.domain.users.user import User
from tests.world import at

MORNING, NOON = at("06:00"), at("12:40")
TODAY = NOON.date()
ANA = User(id="ana", timezone="UTC")
TRIAL = (Tag(name="trial", began=TODAY, set_at=MORNING),)
FOLLOW_UP = {"everyMinutes": 10, "times": 1}


def lunch(*times, label="lunch", schedule=None, **fields):
    schedule = schedule or {"times": times or ["12:30"]}
    return ReminderDefinition(label=label, category="meal", schedule=schedule, **{"title": "Lunch"} | fields)


def put(shared, *times, now=NOON, tag=None, day=None, **fields):
    return with_default(shared, lunch(*times, **fields), tag, day and date(2027, 1, day), now)


SHARED = put(NOTHING_SHARED, now=MORNING)


def reread(user, shared):
    """Stores the user as a write would, and reads them again."""
    return with_defaults(User.model_validate(without_defaults(user).model_dump(exclude_none=True)), shared)


def rings(shared, user=ANA, count=7):
    """From this morning on."""
    user = with_defaults(user, shared)
    slots = user.reminder("lunch").planned_slots(user.timezone, MORNING)
    return [f"{each.local_date.day} {each.slot}" for each in islice(slots, count)]


def answered(user):
    marks = {TODAY: Answer(state=AnswerState.DONE)}
    return user.with_state("lunch", user.reminder("lunch").state.with_imported_marks(marks))


@pytest.mark.parametrize(
    ("changes", "times"),
    [
        ([("13:00", None)], "12:30 12:30 13:00 13:00 13:00"),
        ([("13:00", 18), ("14:00", 19)], "12:30 12:30 12:30 13:00 14:00"),
        ([("13:00", 19), ("14:00", 18)], "12:30 12:30 12:30 14:00 14:00"),
        ([("13:00", 18), ("12:30", None)], "12:30 12:30 12:30 12:30 12:30"),
        ([("13:00", 18), ("13:00", None)], "12:30 12:30 12:30 13:00 13:00"),
        ([("13:00", 17), ("13:00", 19)], "12:30 12:30 12:30 12:30 13:00"),
    ],
)
def test_each_date_has_the_slots_of_one_schedule(changes, times):
    shared = SHARED
    for time, day in changes:
        shared = put(shared, time, day=day)

    assert rings(shared, count=5) == [f"{day} {time}" for day, time in enumerate(times.split(), 15)]


@pytest.mark.parametrize(("now", "day"), [("09:59", 16), ("10:00", 17)])
def test_a_date_has_begun_once_it_has_in_kiritimati(now, day):
    assert put(SHARED, "13:00", now=at(now)).present_defaults["lunch"].schedule_from.day == day


def test_a_default_that_has_not_started_is_replaced_whole_and_holds_back_an_override_too():
    shared = put(put(NOTHING_SHARED, day=20), "13:00")
    override = Override(label="lunch").with_fields_of(lunch("09:00"), ["schedule"])

    assert rings(shared, count=1) == ["20 13:00"]
    assert rings(shared, ANA.model_copy(update={"overrides": (override,)}), 1) == ["20 09:00"]


@pytest.mark.parametrize(
    "schedule", [{"intervalMinutes": 90, "startAt": "2027-01-15T08:00+01:00"}, {"at": "2027-01-16T09:00"}]
)
def test_a_change_that_cannot_begin_on_its_date_is_refused(schedule):
    with pytest.raises(RefusedError) as refusal:
        put(SHARED, schedule=schedule)
    assert refusal.value.pointer.startswith("/schedule")


def test_an_until_in_utc_ends_at_one_instant_in_every_zone():
    rule = {"times": ["12:30"], "rrule": "FREQ=DAILY;UNTIL=20270116T120000Z", "startDate": "2027-01-15"}
    shared = put(NOTHING_SHARED, schedule=rule, now=MORNING)

    assert rings(shared) == ["15 12:30"]
    assert rings(shared, User(id="ana", timezone="Europe/Madrid")) == ["15 12:30", "16 12:30"]


def test_only_a_change_that_affects_plans_is_a_new_version():
    assert put(SHARED) is SHARED
    assert put(SHARED, title="Eat", url="app://lunch").version == SHARED.version
    assert put(SHARED, lateLimitMinutes=5).version == NOON


def test_a_plan_begins_at_the_first_change_that_the_last_one_did_not_read():
    shared = put(put(SHARED, "13:00", now=at("07:00")), "14:00", now=at("08:00"))
    idle = with_defaults(ANA.model_copy(update={"planned_version": MORNING}), shared)
    idle = idle.model_copy(update={"tzdata": PLANNING_RULES})

    assert plan_start(idle, NOON) == at("07:00")
    for seconds in range(500):
        shared = shared.in_next_version(at("09:00") + timedelta(seconds=seconds))
    assert plan_start(idle.model_copy(update={"shared": shared}), NOON) <= at("07:00")


@pytest.mark.parametrize("is_written_between", [False, True])
def test_making_a_default_again_moves_todays_slot_and_keeps_its_answer(is_written_between):
    deleted = without_default(SHARED, "lunch", NOON)
    user = answered(with_defaults(ANA, SHARED))
    if is_written_between:
        user = reread(user, deleted)
        assert (user.reminders, user.marked_dates()) == ((), {("lunch", TODAY)})
    again = put(deleted, "13:00")
    user = reread(user, again)

    assert user.reminder("lunch").replaced_by(TODAY, "13:00") == (DatedSlot(TODAY, "12:30"),)
    assert user.reminder("lunch").is_answered(TODAY, "13:00")
    assert user.rescheduled_at == NOON
    assert reread(user, again) == user


def test_the_marks_of_a_default_that_is_long_gone_wait_for_the_day_log():
    later = NOON + timedelta(days=4)
    forgotten = without_old_defaults(without_default(SHARED, "lunch", NOON), later)
    user = reread(answered(with_defaults(ANA, SHARED)), forgotten)

    assert (forgotten.defaults, user.marked_dates()) == ((), {("lunch", TODAY)})


def test_a_default_takes_the_place_of_a_reminder_that_was_just_deleted_as_an_edit():
    own = answered(ANA.with_reminder(lunch(), MORNING)).without_reminder("lunch", NOON)
    user = reread(own, put(NOTHING_SHARED, "13:00"))

    assert user.reminder("lunch").replaced_by(TODAY, "13:00") == (DatedSlot(TODAY, "12:30"),)


def test_another_tag_ends_a_default_for_some_starts_it_for_others_and_leaves_the_rest_alone():
    tagged = ANA.model_copy(update={"tags": TRIAL})
    narrowed = put(SHARED, tag="trial")
    widened = put(put(NOTHING_SHARED, tag="trial", now=MORNING))

    assert with_defaults(ANA, narrowed).reminders == ()
    assert rings(widened, count=1) == ["16 12:30"]
    assert rings(narrowed, tagged, 1) == rings(widened, tagged, 1) == ["15 12:30"]


def test_pinning_a_default_to_a_zone_is_a_move_for_each_user():
    user = with_defaults(ANA, put(SHARED, timezone="Europe/Athens", now=at("11:00")))

    assert user.reminder("lunch").state.slot_edits.overtaken == {DatedSlot(TODAY, "12:30"): at("11:00")}


def test_follow_ups_that_a_default_gains_count_from_then_for_a_user_with_a_state_too():
    user = reread(answered(with_defaults(ANA, SHARED)), put(SHARED, followUp=FOLLOW_UP))

    assert user.reminder("lunch").state.follows_up_since == NOON


def test_a_default_starts_when_a_user_gets_a_zone_and_ends_when_they_lose_it():
    user = with_settings(with_defaults(User(id="ana"), SHARED), NOON, timezone="UTC")

    assert reread(user, SHARED).reminder("lunch").state.since == NOON
    assert with_settings(user, NOON, timezone=None).reminders == ()


def test_defaults_do_not_count_towards_a_users_fifty_until_one_is_made_their_own():
    user = ANA
    for number in range(50):
        user = user.with_reminder(lunch(label=f"own-{number}"), MORNING)
    user = reread(user, SHARED)

    assert len(user.with_reminder(lunch("13:00"), NOON, override=Override(label="lunch")).reminders) == 51
    with pytest.raises(RefusedError, match="at most 50"):
        user.with_reminder(lunch(), NOON)


def test_there_are_at_most_twenty_defaults_and_the_record_of_deleted_ones_is_bounded():
    shared = SHARED
    for number in range(19):
        shared = put(shared, label=f"other-{number}")
    with pytest.raises(RefusedError, match="at most 20"):
        put(shared, label="one-more")

    for _ in range(60):
        shared = put(without_default(shared, "lunch", NOON))
    with pytest.raises(LimitReachedError):
        put(without_default(shared, "lunch", NOON))


def test_a_default_that_is_made_again_long_after_finds_an_answer_that_was_given_ahead():
    later, ahead = NOON + timedelta(days=4), TODAY + timedelta(days=5)
    user = with_defaults(ANA, SHARED)
    marks = dict.fromkeys((TODAY, ahead), Answer(state=AnswerState.DONE))
    user = user.with_state("lunch", user.reminder("lunch").state.with_imported_marks(marks))
    deleted = without_default(SHARED, "lunch", NOON)
    user = reread(user, deleted).without_old_deletions(later)

    assert reread(user, put(deleted, now=later)).marked_dates() == {("lunch", ahead)}


def test_a_user_keeps_their_count_of_ignored_days_after_the_old_tag_is_forgotten():
    back_off = {"backOff": {"afterDays": 3, "everyDays": 3}}
    tagged = put(NOTHING_SHARED, tag="trial", now=MORNING, **back_off)
    user = answered(with_defaults(ANA.model_copy(update={"tags": TRIAL}), tagged))
    for_all = without_old_defaults(put(tagged, **back_off), NOON + timedelta(days=4))

    assert reread(user, for_all).reminder("lunch").state.ignored_since == MORNING


def test_a_schedule_that_is_forgotten_leaves_its_dates_to_no_other():
    weekly = put(NOTHING_SHARED, schedule={"times": ["13:00"], "weekdays": ["thu"]}, now=MORNING)
    shared = put(put(weekly, "13:00"), "14:00", now=at("2027-01-21T12:00"))

    assert rings(shared, count=1) == ["17 13:00"]


def test_a_one_off_or_a_first_date_that_has_begun_somewhere_cannot_be_put_off():
    once = put(NOTHING_SHARED, schedule={"at": "2027-01-16T12:00"})

    with pytest.raises(RefusedError, match="on 2027-01-16 too"):
        put(once, schedule={"at": "2027-01-18T12:00"})
    with pytest.raises(RefusedError, match="has begun on 2027-01-16"):
        put(put(SHARED, "13:00", now=MORNING), "13:00", day=20)

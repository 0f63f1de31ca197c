"""The quick form of `make patient`, and a diary that each of the model's checks has to refuse."""

import subprocess
import sys
from dataclasses import replace
from datetime import date, time, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from daybell.settings import read_catalog
from tests.world import at
from trials.patient.answers import wrong_orders
from trials.patient.model.amounts import Amounts
from trials.patient.model.checks import CHECKS, violations
from trials.patient.model.diary import Answer, Diary, Escalation, Forecast, Listed, Push
from trials.patient.model.invention import ward
from trials.patient.model.schedules import Course, Dose, FromLastDone, Times
from trials.patient.model.story import Pause, Situation, Story
from trials.patient.model.telling import tell

MORNING, EVENING = Dose(date(2027, 1, 15), 0), Dose(date(2027, 1, 15), 1)


def test_seeded_stories_break_no_rule():
    played = subprocess.run(
        [sys.executable, "-m", "trials.patient", "--seed", "2", "--stories", "8"],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        check=False,
    )
    assert played.returncode == 0, played.stdout + played.stderr


def test_answers_give_one_state_in_any_order():
    catalog = read_catalog()
    assert [wrong for number in range(100) for wrong in wrong_orders(f"quick-{number}", catalog)] == []


def test_the_model_needs_only_the_standard_library():
    modules = ", ".join(
        f"trials.patient.model.{name}" for name in ("checks", "invention", "telling", "answer_order")
    )
    subprocess.run(
        [sys.executable, "-ES", "-c", f"import {modules}"], cwd=Path(__file__).parents[2], check=True
    )


def test_a_story_is_the_same_in_a_ward_of_any_size():
    assert ward(1, 0, 3) == ward(1, 0, 9)[:3]


def flight_to_tokyo(evening="14:00"):
    """08:00 rings in London. The flight jumps over 20:00, which is held for six hours. Nothing is answered."""
    london = Situation(
        at("05:00"),
        "start",
        ZoneInfo("Europe/London"),
        Times((range(12), range(12, 24)), (time(8), time(20))),
    )
    tokyo = replace(london, at=at("12:30"), cause="flight", zone=ZoneInfo("Asia/Tokyo"))
    hour = timedelta(hours=1)
    diary = Diary(
        Story("rosa", "warfarin", ("phone",), hour, hour, False, (london, tokyo), (), (), at("18:00"))
    )
    for dose, slot, rang in ((MORNING, "08:00", at("08:00")), (EVENING, "20:00", at(evening))):
        diary.pushes.append(Push(rang, dose, slot, "reminder", "phone", slot))
        diary.escalations.append(Escalation(rang + hour, dose))
        diary.alerts.append(rang + hour)
        diary.history.append(Listed(dose, rang, "unanswered", True, None))
    return diary


def without_the_evening(reason):
    diary = flight_to_tokyo()
    history = [diary.history[0], diary.history[1]._replace(rang=False, reason=reason)]
    return Diary(diary.story, diary.pushes[:1], [], [], diary.escalations[:1], diary.alerts[:1], [], history)


GOOD = flight_to_tokyo()


@pytest.mark.parametrize(
    ("diary", "broken"),
    [
        (GOOD, []),
        (without_the_evening("passed_over"), ["no dose lost"]),
        (replace(GOOD, pushes=GOOD.pushes + GOOD.pushes[1:]), ["once and when wanted"]),
        (flight_to_tokyo(evening="12:32"), ["doses apart"]),
        (replace(GOOD, escalations=GOOD.escalations[:1], alerts=GOOD.alerts[:1]), ["escalations"]),
        (replace(GOOD, alerts=GOOD.alerts[:1]), ["alerts"]),
        (replace(GOOD, alerts=[*GOOD.alerts, at("17:00")]), ["alerts"]),
        (replace(GOOD, all_clears=[at("17:00")]), ["all-clears"]),
        (replace(GOOD, forecasts=[Forecast(at("12:30"), [at("12:32")], [])]), ["forecasts"]),
    ],
)
def test_each_check_refuses_the_diary_that_breaks_it(diary, broken):
    assert list(violations([diary])) == broken, tell(diary)


TWICE = Times((range(12), range(12, 24)), (time(8), time(20)))
START = Situation(at("05:00"), "start", ZoneInfo("Europe/London"), TWICE, amounts=Amounts("5 mg"))
RING = Push(at("08:00"), MORNING, "08:00", "reminder", "phone", "first", "5 mg")
FOLLOW_UP = RING._replace(at=at("08:10"), kind="follow_up", message_id="second")
RUNG = Listed(MORNING, at("08:00"), "unanswered", True, None, "5 mg")
DONE = Answer(at("08:30"), at("08:30"), MORNING, "08:00", "done")
HALVED = replace(START, at=at("08:05"), cause="amounts", amounts=Amounts("2 mg"))


def morning(*situations, label="warfarin", **seen):
    hour = timedelta(hours=1)
    story = Story("rosa", label, ("phone",), hour, hour, True, situations or (START,), (), (), at("12:00"))
    return Diary(story, **({"pushes": [RING, FOLLOW_UP], "history": [RUNG]} | seen))


def upcoming(time_of_day, dose=EVENING, reason=None):
    return Listed(dose, at(time_of_day), "upcoming", False, reason, "5 mg")


def course_of_two(*doses):
    course = Course(TWICE.bands, TWICE.times, start=at("05:00"), count=2)
    return [
        morning(replace(START, schedule=course), history=[RUNG, *(upcoming("20:00", each) for each in doses)])
    ]


def around_done(before, after, schedule=TWICE, answer=DONE):
    before, after = ([Forecast(answer.at, [], listed)] for listed in (before, after))
    return [
        morning(replace(START, schedule=schedule), answers=[answer], before_answers=before, forecasts=after)
    ]


def retimed_to(time_of_day):
    """Every 8 hours from 08:00, and Done at 08:30."""
    schedule = FromLastDone(timedelta(hours=8), at("08:00"))
    first, second, moved = (schedule.dose(MORNING.day, each) for each in ("08:00", "16:00", time_of_day))
    return around_done(
        [upcoming("16:00", second)], [upcoming(time_of_day, moved)], schedule, DONE._replace(dose=first)
    )


def paused(pause, state):
    """The pause is set on the next day."""
    later = replace(START, at=START.at + timedelta(days=1), cause="pause", pauses=(pause,))
    reason = "on_pause" if state == "silenced" else None
    return [morning(START, later, history=[RUNG._replace(state=state, reason=reason)])]


def group_with(*statins_pushes):
    start, pushes = (
        replace(START, group="pills"),
        [each._replace(group="pills") for each in (RING, FOLLOW_UP)],
    )
    return [morning(start, pushes=pushes), morning(start, label="statin", pushes=list(statins_pushes))]


def halved(shown, listed, **seen):
    pushes = [RING, FOLLOW_UP._replace(amount=shown)]
    return [morning(START, HALVED, pushes=pushes, history=[RUNG._replace(amount=listed)], **seen)]


TOMORROW = [Dose(date(2027, 1, 16), number) for number in (0, 1)]
BACKDATED, FROM_NOW = Pause(MORNING.day, MORNING.day), Pause(None, None)
DONE_OFFLINE = [DONE._replace(given=at("08:02"))]
GROUPED = [each._replace(group="pills") for each in (RING, FOLLOW_UP)]


@pytest.mark.parametrize(
    ("check", "right", "wrong"),
    [
        ("amounts pushed", halved("2 mg", "2 mg"), halved("5 mg", "5 mg")),
        ("amounts pushed", halved("2 mg", "2 mg"), halved(None, None)),
        ("amounts listed", halved("2 mg", "2 mg"), halved("2 mg", "5 mg")),
        (
            "amounts listed",
            halved("2 mg", "5 mg", answers=DONE_OFFLINE),
            halved("2 mg", "2 mg", answers=DONE_OFFLINE),
        ),
        ("courses", course_of_two(EVENING), course_of_two()),
        ("courses", course_of_two(EVENING), course_of_two(EVENING, TOMORROW[0])),
        ("courses", course_of_two(EVENING), course_of_two(TOMORROW[0])),
        (
            "no ring from Done",
            around_done([upcoming("20:00")], [upcoming("20:00")]),
            around_done([], [upcoming("20:00")]),
        ),
        ("no ring from Done", retimed_to("16:30"), retimed_to("12:30")),
        ("answers", [morning()], [morning(answers=[DONE])]),
        ("answers", [morning()], [morning(history=[RUNG._replace(state="done")])]),
        ("from last Done", retimed_to("16:30"), retimed_to("16:00")),
        ("pauses", paused(BACKDATED, "silenced"), paused(BACKDATED, "unanswered")),
        ("pauses", paused(FROM_NOW, "unanswered"), paused(FROM_NOW, "silenced")),
        ("groups", group_with(*GROUPED), group_with(RING, GROUPED[1])),
        ("groups", group_with(*GROUPED), group_with(GROUPED[0], GROUPED[1]._replace(message_id="third"))),
        ("groups", [morning()], [morning(pushes=GROUPED)]),
        ("follow-ups", [morning()], [morning(pushes=[RING])]),
        ("follow-ups", [morning()], [morning(pushes=[RING, FOLLOW_UP, FOLLOW_UP])]),
        ("once and when wanted", group_with(*GROUPED), group_with(*GROUPED, RING)),
    ],
)
def test_each_check_of_a_regimen_tells_right_from_wrong(check, right, wrong):
    assert list(CHECKS[check](right)) == []
    assert list(CHECKS[check](wrong))

"""The quick form of `make phones`, and diaries that each of its checks has to refuse."""

import subprocess
import sys
from dataclasses import replace
from datetime import datetime, time
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from trials.phones.model.checks import CHECKS, violations
from trials.phones.model.diary import Diary, Press, Shown
from trials.phones.model.invention import story
from trials.phones.model.punctuality import count
from trials.phones.model.story import START, Device, Drug, Line, Step, Story
from trials.phones.model.telling import tell

ONCE, OFFLINE, FOLLOWED_UP, LOGOUT = CHECKS
DRUG = Drug("warfarin", (time(8),), 5)
MOVED = replace(DRUG, times=(time(8, 30),))


def python(*arguments):
    ran = subprocess.run(
        [sys.executable, *arguments],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        check=False,
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


def test_seeded_stories_break_no_check():
    printed = python("-m", "trials.phones", "--seed", "1", "--stories", "3", "--days", "2")
    assert "reminder alarms" in printed


def test_the_model_needs_only_the_standard_library():
    names = ("checks", "invention", "telling", "fortnight", "punctuality")
    python("-ES", "-c", f"import {', '.join(f'trials.phones.model.{name}' for name in names)}")


def test_a_story_follows_from_its_seed():
    assert story(1, 4) == story(1, 4) != replace(story(2, 4), name="1-4")


def at(clock):
    return datetime.combine(START.date(), time.fromisoformat(clock), START.tzinfo)


def line(drug):
    return Line.of("first", drug.label, START.date(), drug.times[0], drug.milligrams)


def alarm(clock, drug=DRUG, kind="reminder", **fields):
    return Shown(at(clock), "phone", True, kind, frozenset({line(drug)}), **fields)


def push(*parameters, **fields):
    return replace(alarm(*parameters, **fields), is_alarm=False)


def step(clock, kind):
    return Step(at(clock), kind, "phone")


def press(clock, button, device="phone"):
    return Press(at(clock), device, button, {line(DRUG).dose})


def diary(*entries):
    """An Android phone arms the 08:00 dose at 05:00."""
    steps = [Step(at("04:00"), "prescribe", drug=DRUG), step("05:00", "open")]
    steps += [each for each in entries if isinstance(each, Step)]
    told = Story("rosa", ZoneInfo("UTC"), (Device("phone", "android"),), tuple(steps), at("12:00"))
    presses, shown = ([each for each in entries if isinstance(each, kind)] for kind in (Press, Shown))
    return Diary(told, steps, presses, shown)


MOVE = Step(at("07:00"), "prescribe", drug=MOVED)
DEAF, GONE = step("06:00", "drop silent pushes"), step("06:00", "offline")
STOPPED = step("06:00", "force-stop"), step("08:02", "open")
SNOOZED = alarm("08:00"), press("08:01", "snooze")


@pytest.mark.parametrize(
    ("entries", "broken"),
    [
        ([alarm("08:00")], []),
        ([push("08:00")], []),
        ([push("08:10", kind="follow_up")], [ONCE]),
        ([alarm("08:00"), push("08:00")], [ONCE]),
        ([alarm("08:01")], [ONCE]),
        ([alarm("08:00", replace(DRUG, milligrams=6))], [ONCE]),
        ([MOVE, alarm("08:30", MOVED)], []),
        ([MOVE, alarm("08:00"), push("08:30", MOVED, says_to_check=True)], [ONCE]),
        ([DEAF, MOVE, alarm("08:00"), push("08:30", MOVED, says_to_check=True)], []),
        ([DEAF, MOVE, alarm("08:00"), push("08:30", MOVED)], [ONCE]),
        ([DEAF, MOVE, alarm("08:00"), push("08:40", MOVED, "follow_up")], [ONCE]),
        ([press("07:00", "done", device=None)], []),
        ([press("07:00", "done", device=None), alarm("08:00")], [ONCE]),
        ([alarm("08:00"), press("08:01", "done", device=None), push("08:10", kind="follow_up")], [ONCE]),
        ([*SNOOZED, alarm("08:11", kind="snooze")], []),
        ([*SNOOZED, alarm("08:11", kind="snooze"), push("08:11", kind="snooze")], [ONCE]),
        ([GONE, alarm("08:00")], []),
        ([GONE], [OFFLINE]),
        ([GONE, MOVE, alarm("08:00")], []),
        ([GONE, MOVE], [OFFLINE]),
        ([GONE, *SNOOZED], [OFFLINE]),
        ([GONE, step("07:00", "revoke")], []),
        ([GONE, step("07:00", "revoke"), step("07:10", "switch on"), alarm("08:30")], []),
        ([GONE, press("07:00", "done")], []),
        ([GONE, press("07:00", "done"), alarm("08:00")], [ONCE]),
        ([*STOPPED, push("08:10", kind="follow_up")], []),
        ([*STOPPED, push("08:11", kind="follow_up")], [FOLLOWED_UP]),
        ([step("06:00", "revoke")], [FOLLOWED_UP]),
        ([step("07:00", "log out")], []),
        ([GONE, step("07:00", "log out"), alarm("08:00")], [LOGOUT]),
        ([step("07:00", "log out elsewhere"), alarm("08:00")], [LOGOUT]),
        ([DEAF, step("07:00", "log out elsewhere"), alarm("08:00")], []),
        ([DEAF, step("07:00", "log out elsewhere"), push("08:00")], [LOGOUT]),
    ],
)
def test_each_check_refuses_what_it_should(entries, broken):
    assert list(violations(diary(*entries))) == broken, tell(diary(*entries))


def test_a_stale_alarm_doesnt_count_as_on_time():
    assert +count(diary(GONE, MOVE, alarm("08:00"))) == {"due": 1, "due offline": 1, "stale": 1}
    assert count(diary(GONE, alarm("08:00")))["on time offline"] == 1

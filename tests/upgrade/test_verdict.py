"""The verdict of `make upgrade`, on the evidence of a good run, and on that evidence with one thing spoiled."""

import json
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest

from daybell.local.sandbox import Accepted
from tests.world import at
from trials.upgrade.environment import READY
from trials.upgrade.logs import read_log
from trials.upgrade.story import Due, token_of
from trials.upgrade.timetable import make_timetable
from trials.upgrade.traffic import OVERDUE_ALERT
from trials.upgrade.verdict import Evidence, judge
from trials.upgrade.versions import Version

TIMETABLE = make_timetable(at("09:00"))
PHASES = {phase.name: phase for phase in TIMETABLE}
TOKEN = token_of("ana")
VERSIONS = {name: Version(name, Path(name), Path("python")) for name in ("old", "new")}
METRICS = {
    "consumer": "Messages",
    "creator": "CreatorRuns",
    "receipts": "TokensRetired",
    "sweeper": "Overdue",
}


def metric_line(name, instant, **dimensions):
    header = {"Timestamp": instant.timestamp() * 1000, "CloudWatchMetrics": [{"Metrics": [{"Name": name}]}]}
    return json.dumps({"_aws": header, name: [1.0]} | dimensions)


def log(version, function, *extra_lines, phases=TIMETABLE, imported=None, status="success"):
    """What a function prints that works once in each of its version's phases."""
    dimensions = {"status": status} if function == "consumer" else {}
    ready = READY + json.dumps({"package": str(VERSIONS[imported or version].package)})
    work = [
        metric_line(METRICS[function], p.start, **dimensions)
        for p in phases
        if version in p.versions[function]
    ]
    return read_log(VERSIONS[version], function, "\n".join([ready, *work, *extra_lines]))


def push(instant, title, label="daily"):
    return Accepted(
        instant, {"to": TOKEN, "title": title, "data": {"daybell": {"label": label}}}, "ticket", True
    )


FIRST, SECOND = push(at("09:01"), "Lunch time"), push(at("09:02"), "Midday pause")
GOOD = Evidence(
    timetable=TIMETABLE,
    due=[Due(TOKEN, "daily", instant) for instant in (FIRST.at, SECOND.at, at("10:00"))],
    accepted=[FIRST, SECOND],
    accepted_afterwards=[],
    aftermath=timedelta(minutes=10),
    steady_writes={"old": 1, "new": 1},
    logs=[log(version, function) for version in VERSIONS for function in METRICS],
    missing_kinds=[],
    changed_responses=[],
    left_to_migrate=[],
)


def with_log(new):
    others = [old for old in GOOD.logs if (old.version, old.function) != (new.version, new.function)]
    return {"logs": [*others, new]}


def setting_aside(version, function, phase):
    return with_log(log(version, function, metric_line("SetAside", PHASES[phase].start)))


PUT_OFF = Due(token_of(OVERDUE_ALERT), "daily", FIRST.at)
SPOILED = [
    ("Lost", {"accepted": [FIRST]}),
    ("Doubled", {"due": GOOD.due[:2], "accepted": [FIRST, SECOND, push(at("09:03"), "Again")]}),
    ("Early", {"accepted": [FIRST, replace(SECOND, at=SECOND.at - timedelta(milliseconds=1))]}),
    ("Early", {"accepted": [FIRST, push(FIRST.at, "A double in place of the second")]}),
    ("Unwanted", {"accepted": [FIRST, SECOND, push(at("09:03"), "Paused", label="paused")]}),
    ("Sent only after the run", {"accepted": [FIRST], "accepted_afterwards": [push(at("09:09"), "Late")]}),
    ("Doubled", {"due": GOOD.due[:2], "accepted_afterwards": [push(at("09:09"), "Again")]}),
    ("Lost", {"due": [*GOOD.due, PUT_OFF]}),
    ("APIs that took no steady write", {"steady_writes": {"old": 9}}),
    ("Functions that did no work in a phase", with_log(log("new", "consumer", phases=TIMETABLE[2:]))),
    ("Functions that did no work in a phase", with_log(log("old", "consumer", status="is_missed"))),
    ("Functions that did no work in a phase", with_log(log("old", "sweeper", phases=TIMETABLE[:2]))),
    ("Kinds of record missing", {"missing_kinds": ["a snooze"]}),
    ("Responses that failed, or changed without an edit", {"changed_responses": ["dailyCap: missing"]}),
    ("Left to migrate", {"left_to_migrate": ["the version is 1"]}),
    ("Errors logged", with_log(log("old", "creator", '{"level": "ERROR", "message": "unexpected error"}'))),
    ("Errors logged", with_log(log("new", "creator", "Traceback (most recent call last):"))),
    ("Records counted as unreadable", setting_aside("old", "creator", "creator and receipts")),
    ("Records counted as unreadable", setting_aside("old", "sweeper", "waiting")),
    ("Records counted as unreadable", setting_aside("new", "sweeper", "sweepers")),
    ("Processes that imported the wrong package", with_log(log("old", "creator", imported="new"))),
]


def broken(evidence):
    return [check for check, cases in judge(evidence).items() if cases]


def test_a_run_that_kept_its_promises_passes():
    assert broken(GOOD) == []


@pytest.mark.parametrize(("check", "changes"), SPOILED)
def test_a_broken_promise_fails_its_check_and_no_other(check, changes):
    assert broken(replace(GOOD, **changes)) == [check]


def test_the_old_sweeper_may_put_off_the_escalation_of_a_user_whom_the_new_api_wrote():
    alert = push(at("09:09"), "Unanswered")
    alert = replace(alert, push=alert.push | {"to": PUT_OFF.token})
    changes = setting_aside("old", "sweeper", "api") | {"accepted_afterwards": [alert]}
    assert broken(replace(GOOD, due=[*GOOD.due, PUT_OFF], **changes)) == []


def test_every_check_is_shown_to_fail():
    assert {check for check, _ in SPOILED} == judge(GOOD).keys()

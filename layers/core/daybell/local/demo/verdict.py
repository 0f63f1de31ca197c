"""Checks each of Daybell's promises against every city's outcome in the demo."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import NamedTuple

from daybell.domain.messages.message import Status
from daybell.domain.occurrences.reasons import PushError, Reason
from daybell.domain.users.device import Retirement
from daybell.local.demo.dose import closes_the_loop
from daybell.local.demo.story import DEFAULT_TITLE, LATE_LIMIT, DemoResult, Twist
from daybell.local.simulate.timeline import TimelineEntry

_EXPECTED_ENDINGS = {
    None: (Status.SUCCESS, None),
    Twist.OPTS_OUT: (Status.MISSED, Reason.OPTED_OUT),
    Twist.UNINSTALLS: (Status.FAILED, PushError.DEVICE_NOT_REGISTERED),
}


class Verdict(NamedTuple):
    promise: str
    meaning: str
    broken_in: list[str]
    """The names of the cities in which the promise was broken."""


def judge(outcomes: Sequence[DemoResult]) -> list[Verdict]:
    return [
        Verdict(promise, meaning, [outcome.city.name for outcome in outcomes if not is_kept(outcome)])
        for promise, meaning, is_kept in _PROMISES
    ]


def judge_dose(entries: Sequence[TimelineEntry]) -> Verdict:
    meaning = "followed up, escalated once, and then the all-clear"
    return Verdict("Closed loop", meaning, [] if closes_the_loop(entries) else ["Reykjavik"])


def _on_time(outcome: DemoResult) -> bool:
    return all(timedelta() <= late <= LATE_LIMIT for late in outcome.lateness)


def _once(outcome: DemoResult) -> bool:
    return outcome.city.twist == Twist.OPTS_OUT or len(outcome.pushes) == 1


def _accounted_for(outcome: DemoResult) -> bool:
    endings = [(message.status, message.reason) for message in outcome.messages]
    return endings == [_EXPECTED_ENDINGS[outcome.city.twist]]


def _current_intent(outcome: DemoResult) -> bool:
    return outcome.city.twist != Twist.OPTS_OUT or not outcome.pushes


def _live_devices(outcome: DemoResult) -> bool:
    dead = outcome.city.twist == Twist.UNINSTALLS
    expected = (False, Retirement.DEVICE_NOT_REGISTERED) if dead else (True, None)
    return [(device.active, device.retired_reason) for device in outcome.devices] == [expected]


def _right_text(outcome: DemoResult) -> bool:
    return all(each.push["title"] == (outcome.city.title or DEFAULT_TITLE) for each in outcome.pushes)


_PROMISES: list[tuple[str, str, Callable[[DemoResult], bool]]] = [
    ("On time", "no push before its local time or past its late limit", _on_time),
    ("Once", "one push each, though planning ran three times", _once),
    ("Accounted for", "every message ended, with the right reason", _accounted_for),
    ("Current intent", "the user who opted out got nothing", _current_intent),
    ("Live devices", "the dead token is retired, and no other", _live_devices),
    ("One default", "its text reached its followers, and nobody else", _right_text),
]

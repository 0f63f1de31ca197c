"""The demo's ending: a dose that is followed up, escalated and taken, and then the all-clear. It is simulated."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from daybell.local.simulate.playback import Playback
from daybell.local.simulate.scenario import Scenario
from daybell.local.simulate.simulator import simulator
from daybell.local.simulate.timeline import Published, Pushed, Response, TimelineEntry

_ZONE = "Atlantic/Reykjavik"
"""It is on UTC all year."""

_EXPECTED = [
    "08:00 rosa reminder",
    "08:10 rosa follow_up",
    "08:20 rosa follow_up",
    "08:25 rosa occurrence.unanswered",
    "08:25 leo escalation",
    "08:27 rosa occurrence.done",
    "08:27 leo all_clear",
]
"""The third follow-up, at 08:30, must not come."""


def play_dose(day: date) -> list[TimelineEntry]:
    """Returns the pushes, the events and the steps that have a note."""
    scenario = _scenario(day)
    with simulator(scenario.start) as running:
        entries = list(Playback(running).play(scenario))
    return [entry for entry in entries if not isinstance(entry, Response) or entry.note]


def closes_the_loop(entries: Sequence[TimelineEntry]) -> bool:
    happened = [
        f"{entry.at:%H:%M} {entry.user_id} {entry.kind if isinstance(entry, Pushed) else entry.event['type']}"
        for entry in entries
        if isinstance(entry, Pushed | Published)
    ]
    return happened == _EXPECTED


def _scenario(day: date) -> Scenario:
    def put(time: str, path: str, body: Any, note: str | None = None) -> dict[str, Any]:
        return {
            "at": f"{day}T{time}:00Z",
            "method": "PUT",
            "path": f"/v1/users/{path}",
            "body": body,
            "note": note,
        }

    pill = {
        "category": "safety",
        "template": "medication",
        "schedule": {"times": ["08:00"]},
        "followUp": {"everyMinutes": 10, "times": 3},
        "escalateAfterMinutes": 25,
    }
    steps = [
        *(
            put("07:55", f"{user}/devices/phone", {"token": f"ExponentPushToken[{user}]", "timezone": _ZONE})
            for user in ("rosa", "leo")
        ),
        put("07:55", "rosa/caregivers/leo", {"name": "Mum"}),
        put("07:55", "rosa/reminders/pill", pill),
        put("08:27", f"rosa/reminders/pill/done/{day}/08:00", None, "She takes it"),
    ]
    return Scenario.model_validate({"start": f"{day}T07:55:00Z", "end": f"{day}T09:00:00Z", "steps": steps})

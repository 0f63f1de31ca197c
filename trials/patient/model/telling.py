"""Tells a diary as lines in order of time, for whoever has to understand a violation."""

from datetime import datetime

from trials.patient.model.diary import Diary
from trials.patient.model.story import Situation


def tell(diary: Diary) -> str:
    story = diary.story
    lines: list[tuple[datetime, str]] = [(each.at, _situation(each)) for each in story.situations]
    lines += [(each.start, f"trouble: {each.kind} until {each.end:%H:%M:%S}") for each in story.troubles]
    lines += [
        (
            each.at,
            f"{each.state or 'undo'} for {each.dose}, given {each.given:%d %H:%M:%S}{_under(each.group)}",
        )
        for each in diary.answers
    ]
    lines += [(each.at, f"snooze of {each.dose} until {each.until:%d %H:%M}") for each in diary.snoozes]
    lines += [
        (each.at, f"    {each.kind} for {each.dose} ({each.slot}), {each.amount}{_under(each.group)}")
        for each in diary.pushes
        if each.device == "phone"
    ]
    lines += [(each.at, f"    escalation of {each.dose}") for each in diary.escalations]
    lines += [(at, "    alert") for at in diary.alerts]
    lines += [(at, "    all-clear") for at in diary.all_clears]
    lines.sort(key=lambda line: line[0])
    limits = f"late limit {story.late_limit}, escalation after {story.escalate_after}"
    heading = f"Story {story.name}, {story.label}, in UTC: {limits}"
    listed = [f"listed: {each.dose}, {each.state}, {each.reason}, {each.amount}" for each in diary.history]
    return "\n  ".join([heading, *(f"{at:%m-%d %H:%M:%S} {text}" for at, text in lines), *listed])


def _situation(situation: Situation) -> str:
    place = f"{situation.zone} ({situation.at.astimezone(situation.zone):%d %H:%M %z})"
    schedule = situation.schedule.body()
    amounts = situation.amounts and situation.amounts.body(situation.schedule)
    changed = {
        "start": f"{schedule}, {amounts}{_under(situation.group)}",
        "edit": schedule,
        "amounts": amounts,
        "group": situation.group,
        "pause": [each.body() for each in situation.pauses],
        "stay": [each.body() for each in situation.stays],
    }
    return f"{situation.cause}: {place} {changed.get(situation.cause, '')}"


def _under(group: str | None) -> str:
    return f", under {group}" if group else ""

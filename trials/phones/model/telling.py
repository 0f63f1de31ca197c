"""A diary as text."""

from trials.phones.model.diary import Diary
from trials.phones.model.rings import Rings
from trials.phones.model.story import Line, Step


def tell(diary: Diary) -> str:
    story = diary.story
    entries = [(step.at, _step(step)) for step in diary.steps]
    entries += [(ring.at, f"DUE: {_lines(ring.lines)}") for ring in Rings(diary).due]
    for press in diary.presses:
        doses = ", ".join(map(str, sorted(press.doses)))
        entries.append((press.at, f"{press.device or 'backend'}: {press.button} on {doses}"))
    for shown in diary.shown:
        what = f"{'ALARM' if shown.is_alarm else 'PUSH'} ({shown.kind}) {_lines(shown.lines)}"
        entries.append((shown.at, f"{shown.device}: {what}{', check the app' * shown.says_to_check}"))
    entries += [(at, f"{device}: reaches the server") for at, device in diary.contacts]
    devices = [f"{each.name} ({each.os}{', through Expo' * each.through_expo})" for each in story.devices]
    heading = f"Story {story.name}, from {story.zone}, with times in UTC: {', '.join(devices)}"
    entries.sort(key=lambda entry: entry[0])
    return "\n".join([heading, *(f"  {at:%a %H:%M:%S}  {text}" for at, text in entries)])


def _step(step: Step) -> str:
    text = f"{step.device or 'backend'}: {step.kind}"
    if drug := step.drug:
        times = " and ".join(f"{each:%H:%M}" for each in drug.times)
        text += f" {drug.label} {drug.milligrams} mg at {times} for the {step.user} user"
        text += f", group {drug.group}, follow-up {drug.follow_up_minutes}"
    return f"{text} in {step.zone}" if step.zone else text


def _lines(lines: frozenset[Line]) -> str:
    return ", ".join(f"{line.dose} {line.slot:%H:%M} {line.milligrams} mg" for line in sorted(lines))

"""A group rings once and is followed up once for an instant, and no drug rings twice."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import combinations

from trials.patient.model.checks.doses import is_superseded
from trials.patient.model.diary import Diary, Push
from trials.patient.model.story import MINUTE

_FOLLOW_UP = 10 * MINUTE


def split_or_mixed(diaries: Sequence[Diary]) -> Iterator[str]:
    pushes = [(diary, push) for diary in diaries for push in diary.pushes]
    for diary, push in pushes:
        groups = _groups(diary, push)
        # A drug that rings later than the others may have its own label.
        is_behind = any(_about(each) == _about(push) and each.at < push.at - MINUTE for _, each in pushes)
        if push.group not in groups and (push.group or (_is_at_its_slot(diary, push) and not is_behind)):
            yield f"{_tell(diary, push)} came under {push.group or 'its own label'}, while in {groups}"
    for (diary, push), (other_diary, other) in combinations(pushes, 2):
        groups = _groups(diary, push) | _groups(other_diary, other)
        is_one_group = diary is not other_diary and len(groups) == 1 and bool(push.group or other.group)
        if (
            is_one_group
            and push.message_id != other.message_id
            and _key(diary, push) == _key(other_diary, other)
        ):
            yield f"{_tell(diary, push)} came apart from that of {other_diary.story.label}"


def wrong_follow_ups(diary: Diary) -> Iterator[str]:
    """A ring or a snooze has one follow-up at most, and has it if nothing intervenes."""
    story, pushes = diary.story, [each for each in diary.pushes if each.device == "phone"]
    for dose in sorted({each.dose for each in pushes}):
        # A dose that was missed is followed up, and again if a flight then lets it ring.
        since = diary.rang(dose) or pushes[0].at
        kinds = [each.kind for each in pushes if each.dose == dose and each.at >= since]
        snoozes = sum(each.dose == dose for each in diary.snoozes)
        if kinds.count("snooze") > snoozes or kinds.count("follow_up") > story.follows_up * (1 + snoozes):
            yield f"{dose} was snoozed {snoozes} times, and had the pushes {kinds}"
    for ring in diary.rings if story.follows_up else ():
        due = ring.at.replace(second=0, microsecond=0) + _FOLLOW_UP
        situation = story.situation(due)
        # Follow-ups stop when the next dose is due.
        is_last = not any(each.dose > ring.dose and each.instant <= due for each in situation.slots.values())
        is_owed = (
            story.is_quiet(ring.at, due + 2 * MINUTE) and is_last and not is_superseded(diary, ring.dose, due)
        )
        came = any(
            each.dose == ring.dose and due <= each.at <= story.sent_by(due + MINUTE) for each in pushes
        )
        if is_owed and not came:
            yield f"{ring.dose} rang at {ring.at:%d %H:%M}, and wasn't followed up"


def _groups(diary: Diary, push: Push) -> set[str | None]:
    return {each.group for each in diary.story.during(push.at - timedelta.resolution, push.at)}


def _is_at_its_slot(diary: Diary, push: Push) -> bool:
    """Whether it is of a dose that wasn't held back. One that was may ring under its own label."""
    rang = diary.rang(push.dose)
    slot = diary.story.situation(rang).slots.get(push.dose) if rang else None
    return rang is not None and slot is not None and rang - slot.instant < MINUTE / 4


def _about(push: Push) -> tuple[object, ...]:
    return push.kind, push.device, push.dose.day, push.slot


def _key(diary: Diary, push: Push) -> tuple[object, ...]:
    """What pushes share if they must be one. After a trouble, those of several instants go out together."""
    return _about(push), push.at.replace(microsecond=0), _due(diary, push)


def _due(diary: Diary, push: Push) -> object:
    if not diary.story.troubles_during(push.at, push.at):
        return None
    listed, rang = diary.listed(push.dose), diary.rang(push.dose)
    snoozes: list[datetime] = [each.until for each in diary.snoozes if each.dose == push.dose]
    return listed and listed.scheduled, rang, snoozes


def _tell(diary: Diary, push: Push) -> str:
    return f"the {push.kind} of {diary.story.label} for {push.dose} at {push.at:%d %H:%M}"

"""Which doses the patient is owed, and when each may ring."""

from datetime import datetime, timedelta
from typing import NamedTuple

from trials.patient.model.diary import Diary
from trials.patient.model.schedules import Dose
from trials.patient.model.story import MINUTE, Situation, Story

SETTLING = 2 * MINUTE
"""How long a change must stand before a jumped dose rings."""
_ZONES_APART = timedelta(hours=26)


class Due(NamedTuple):
    """A dose falls due: its time comes, or a change puts it into the past. A flight west can make it fall due again."""

    at: datetime
    dose: Dose
    situation: Situation
    is_certain: bool = True
    """False if its time passed while an edit had removed it. Daybell may then have forgotten it."""

    @property
    def instant(self) -> datetime:
        return self.situation.slots[self.dose].instant


def dues(story: Story) -> dict[Dose, list[Due]]:
    found: dict[Dose, list[Due]] = {}
    ahead: set[Dose] = set()
    removed: set[Dose] = set()
    never_due: set[Dose] = set()
    set_at, schedule = story.situations[0].at, None
    ends = [each.at for each in story.situations[1:]] + [story.end]
    for situation, end in zip(story.situations, ends, strict=True):
        if situation.schedule != schedule:
            set_at, schedule = situation.at, situation.schedule
            never_due = {dose for dose, slot in situation.slots.items() if slot.instant < set_at} - ahead
        for dose, slot in situation.slots.items():
            # A dose that was past when it was set isn't owed because a flight put it ahead for a while.
            is_back = (
                dose in never_due or dose not in story.situation(set_at).slots
            ) and slot.instant < set_at
            is_certain = slot.instant >= situation.at or (dose in ahead and not is_back)
            if slot.instant < end and (is_certain or dose in removed):
                found.setdefault(dose, []).append(
                    Due(max(slot.instant, situation.at), dose, situation, is_certain)
                )
        removed = (removed | ahead) - situation.slots.keys()
        ahead = {dose for dose, slot in situation.slots.items() if slot.instant >= end}
    return found


def is_next_nearer(story: Story, dose: Dose, change: Situation) -> bool:
    """Whether the change leaves the dose beyond its late limit, and further away than the next one."""
    if dose not in change.slots:
        return False
    instant, following, judged = change.slots[dose].instant, change.after(dose), change.at + SETTLING
    is_jumped = change.at - instant > story.late_limit
    return is_jumped and following is not None and following.instant - judged < judged - instant


def half_gap(situation: Situation, dose: Dose) -> timedelta:
    """The gap is by the clock, so a clock change doesn't alter it."""
    before = situation.before(dose) if dose in situation.slots else None
    return (situation.slots[dose].wall - before.wall) / 2 if before else timedelta()


def ring_times(diary: Diary, due: Due, *, with_second_chances: bool = False) -> list[datetime]:
    """Each instant from which the dose's late limit may count, in order.

    The model doesn't say whether a dose is put off. It allows every wait that a change so far could have caused. A
    second chance comes from a further change, within about a day, that leaves the dose in the past.
    """
    story, times = diary.story, {due.at, due.instant}
    reach = _ZONES_APART if with_second_chances else story.late_limit
    for situation in story.during(due.at, story.end):
        if situation.at > max(times) + reach or due.dose not in situation.slots:
            continue
        if (instant := situation.slots[due.dose].instant) < situation.at:
            times |= {instant, situation.at, situation.at + SETTLING}
        if any(each.cause in ("flight", "edit") for each in story.situations if each.at <= situation.at):
            for at, other in _rings_and_intakes(diary):
                # An earlier dose that is itself held may ring after this one is due.
                holds = other < due.dose or (other != due.dose and at <= story.sent_by(max(times)))
                if holds and (until := at + half_gap(situation, due.dose)) > due.at:
                    times.add(until)
    return sorted(times)


def _rings_and_intakes(diary: Diary) -> list[tuple[datetime, Dose]]:
    intakes = [(each.given, each.dose) for each in diary.answers if each.state == "done"]
    return sorted([*intakes, *((push.at, push.dose) for push in diary.rings)])

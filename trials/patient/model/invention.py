"""Makes seeded stories. Most steps come near a dose, where the rules meet."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from random import Random
from typing import Any
from zoneinfo import ZoneInfo

from trials.patient.model.prescriptions import any_amounts, any_schedule
from trials.patient.model.schedules import DAY, AsNeeded, Schedule
from trials.patient.model.story import MINUTE, Pause, Press, Situation, Story, Trouble

_ZONES = (
    *("Pacific/Pago_Pago", "Pacific/Honolulu", "America/Los_Angeles", "America/Chicago", "America/New_York"),
    *("Europe/London", "Europe/Paris", "Europe/Athens", "Asia/Dubai", "Asia/Kolkata", "Asia/Tokyo"),
    *("Pacific/Auckland", "Pacific/Kiritimati"),
)
# An ordinary week, the end of February, and the days around the clock changes of the United States and of Europe.
_STARTS = ((2027, 1, 11), (2027, 2, 27), (2027, 3, 13), (2027, 10, 30))
_LABELS, _GROUPS = ("warfarin", "statin", "insulin"), ("pills", "others")
_DRUG_COUNTS, _STEP_COUNTS = (1, 1, 1, 2, 3), range(4, 15)
_STEPS_END, _STORY_ENDS = timedelta(hours=36), timedelta(hours=56)
# Slots are on the minute. Steps and troubles are off it, so that the order of any two things is plain.
_STEP_SECOND, _TROUBLE_SECOND = timedelta(seconds=20), timedelta(seconds=40)


def ward(seed: int, number: int, size: int) -> list[list[Story]]:
    """Patients who share a start and their troubles, with a story for each drug. The size changes none of them."""
    rng = Random(f"{seed}-{number}")
    start = datetime(*rng.choice(_STARTS), tzinfo=UTC) + _STEP_SECOND
    troubles = _troubles(rng, start)
    return [_patient(f"{seed}-{number}-{each}", start, troubles) for each in range(size)]


def _troubles(rng: Random, start: datetime) -> tuple[Trouble, ...]:
    """One of each kind. Each has six hours to itself, so that none overlaps another."""
    kinds: list[Any] = ["provider", "creator", "consumer", "pause", "dropping pause"]
    troubles = []
    for kind, part in zip(kinds, rng.sample(range(1, 6), len(kinds)), strict=True):
        begins = (
            start.replace(second=0) + (360 * part + 30 * rng.randint(1, 5) - 3) * MINUTE + _TROUBLE_SECOND
        )
        minutes = rng.choice((5, 25) if kind == "provider" else (10, 40, 100, 160))
        troubles.append(Trouble(begins, begins + minutes * MINUTE, kind))
    return tuple(sorted(troubles))


def _patient(name: str, start: datetime, troubles: tuple[Trouble, ...]) -> list[Story]:
    rng = Random(name)
    drugs = {label: [first] for label, first in _first_situations(rng, start).items()}
    presses: list[Press] = []
    now = start
    for _ in range(rng.choice(_STEP_COUNTS) + 2 * (len(drugs) - 1)):
        label = rng.choice(list(drugs))
        now = _next_moment(rng, now, drugs[label][-1], troubles)
        if now > start + _STEPS_END:
            break
        if rng.random() < 0.55:
            _change(rng, now, drugs, label)
            now = drugs[label][-1].at
        else:
            presses += _presses(rng, now, drugs, label)
            now = presses[-1].at
    devices = ("phone", "tablet") if rng.random() < 0.2 else ("phone",)
    follows_up = rng.random() < (0.3 if len(drugs) == 1 else 0.7)
    return [
        Story(
            name,
            label,
            devices,
            late_limit=rng.choice((20, 60, 60, 180)) * MINUTE,
            escalate_after=rng.choice((15, 30, 90)) * MINUTE,
            follows_up=follows_up,
            situations=tuple(situations),
            presses=tuple(presses),
            troubles=troubles,
            end=start + _STORY_ENDS,
        )
        for label, situations in drugs.items()
    ]


def _first_situations(rng: Random, start: datetime) -> dict[str, Situation]:
    """One drug, or a group whose drugs mostly share their schedule."""
    zone, shared = ZoneInfo(rng.choice(_ZONES)), any_schedule(rng, start)
    labels, situations = _LABELS[: rng.choice(_DRUG_COUNTS)], {}
    for label in labels:
        schedule = shared if rng.random() < 0.85 else any_schedule(rng, start)
        amounts = any_amounts(rng, start, schedule) if rng.random() < 0.85 else None
        group = _GROUPS[0] if len(labels) > 1 and _may_join(schedule) else None
        situations[label] = Situation(start, "start", zone, schedule, amounts=amounts, group=group)
    return situations


def _may_join(schedule: Schedule) -> bool:
    return not isinstance(schedule, AsNeeded)


def _next_moment(rng: Random, now: datetime, situation: Situation, troubles: tuple[Trouble, ...]) -> datetime:
    doses = [
        slot.instant for slot in situation.slots.values() if now < slot.instant < now + timedelta(days=1)
    ]
    marks = doses[:1] * 3 + [each.start for each in troubles if each.start > now][:1]
    moment = now + rng.choice((1, 5, 15, 45, 120, 300)) * MINUTE
    if marks and rng.random() < 0.55:
        moment = rng.choice(marks) + rng.choice((-180, -60, -10, 0, 5, 10, 25, 55, 120)) * MINUTE
    return max(moment, now + MINUTE).replace(second=0) + _STEP_SECOND


def _change(rng: Random, now: datetime, drugs: dict[str, list[Situation]], label: str) -> None:
    """A flight or a stay changes every drug. So may an edit, of the drugs that share the schedule."""
    last, choice = drugs[label][-1], rng.random()
    if choice < 0.35 and not last.is_deleted:
        zones = [name for name in _ZONES if name != last.zone.key]
        visited = [each.zone.key for each in drugs[label] if each.zone != last.zone]
        there = ZoneInfo(rng.choice(zones + visited * 2))
        for at, zone in [(now, there), (now + MINUTE / 2, last.zone)][: 2 if choice < 0.06 else 1]:
            for own in drugs.values():
                own.append(replace(own[-1], at=at, cause="flight", zone=zone))
    elif choice < 0.4 and not last.is_deleted:
        stays = () if last.stays else _pauses(rng, replace(last, at=now))
        for own in drugs.values():
            own.append(replace(own[-1], at=now, cause="stay", stays=stays))
    else:
        changed = _changed(rng, replace(last, at=now), has_company=len(drugs) > 1)
        drugs[label].append(changed)
        for own in drugs.values() if changed.cause == "edit" and rng.random() < 0.5 else ():
            if own[-1].at < now and own[-1].schedule == last.schedule and not own[-1].is_deleted:
                own.append(replace(own[-1], at=now, cause="edit", schedule=changed.schedule))


def _changed(rng: Random, last: Situation, *, has_company: bool) -> Situation:
    now, choice = last.at, rng.random()
    if last.is_deleted:
        schedule = last.schedule.edited(rng, now) if choice < 0.5 else last.schedule
        return replace(last, cause="edit", schedule=schedule, is_deleted=False)
    if has_company and _may_join(last.schedule) and rng.random() < 0.25:
        group = rng.choice([each for each in (*_GROUPS, None) if each != last.group])
        return replace(last, cause="group", group=group)
    if choice < 0.45:
        return replace(last, cause="edit", schedule=last.schedule.edited(rng, now))
    if choice < 0.72:
        return replace(last, cause="amounts", amounts=any_amounts(rng, now, last.schedule))
    if choice < 0.82:
        return replace(last, cause="deletion", is_deleted=True)
    return replace(last, cause="pause", pauses=() if last.pauses else _pauses(rng, last))


def _pauses(rng: Random, situation: Situation) -> tuple[Pause, ...]:
    today = situation.today
    yesterday, tomorrow = (Pause(day, day) for day in (today - DAY, today + DAY))
    alone = [yesterday, Pause(today, today), tomorrow, Pause(None, today), Pause(None, None)]
    return rng.choice([*((each,) for each in alone), (Pause(today - DAY, None),), (yesterday, tomorrow)])


def _presses(rng: Random, now: datetime, drugs: dict[str, list[Situation]], label: str) -> list[Press]:
    choice, schedule = rng.random(), drugs[label][-1].schedule
    others = tuple(each for each in drugs if each != label and rng.random() < 0.3)
    undo = Press(now, now, "undo", "last answered", label, excepted=others if rng.random() < 0.7 else None)
    if choice < 0.2:
        return [Press(now, now, "snooze", "last rung", label, rng.choice((10, 60, 240)))]
    if choice < 0.3:
        return [undo]
    # The odd seconds keep each offline press apart from every other press.
    offline = timedelta(minutes=rng.choice((5, 40, 300)), seconds=rng.randint(1, 15))
    answer = Press(
        now,
        now - offline if rng.random() < 0.25 else now,
        "done" if rng.random() < 0.8 else "skipped",
        "next" if choice < 0.42 else "last rung",
        label,
        excepted=others if rng.random() < 0.7 else None,
    )
    if isinstance(schedule, AsNeeded) or (schedule.takes_extras and rng.random() < 0.2):
        answer = answer._replace(button="done", target="extra", excepted=None)
    undone = now + rng.choice((1, 15, 40, 100)) * MINUTE
    return [answer, undo._replace(at=undone, given=undone)] if rng.random() < 0.3 else [answer]

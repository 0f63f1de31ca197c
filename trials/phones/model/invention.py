"""Makes up a story from a seed."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, time, timedelta
from random import Random
from zoneinfo import ZoneInfo

from trials.phones.model.rings import Plan, plans_of
from trials.phones.model.story import DAY, HOUR, MINUTE, SECOND, START, Device, Drug, Kind, Step, Story

_LABELS = ("warfarin", "metformin", "lisinopril", "digoxin", "sertraline", "furosemide", "insulin")
_ZONES = [
    ZoneInfo(name)
    for name in ("America/New_York", "America/Sao_Paulo", "Europe/London", "Europe/Helsinki", "Asia/Dubai")
]
_FURTHEST_EAST = 4 * HOUR
"""No flight then brings two doses within half their gap, so none is held back."""
_SETTLING = 4 * MINUTE
"""Nothing else happens for this long after a change, so that a dose that it has put into the past can ring."""
_SPELLS: list[tuple[Kind, Kind, list[timedelta]]] = [
    ("offline", "online", [20 * MINUTE, 3 * HOUR, 12 * HOUR]),
    ("offline", "online", [20 * MINUTE, 3 * HOUR, 4 * DAY]),
    ("switch off", "switch on", [2 * MINUTE, 40 * MINUTE, 8 * HOUR]),
    ("force-stop", "open", [30 * MINUTE, 12 * HOUR]),
    ("revoke", "grant", [2 * HOUR, 2 * DAY]),
    ("drop silent pushes", "pass silent pushes", [HOUR, 3 * DAY]),
]
_ENDINGS: list[Kind] = ["log out", "log out elsewhere", "erase", "erase elsewhere", "change user"]


def story(seed: int, number: int, days: int = 5) -> Story:
    name = f"{seed}-{number}"
    random = Random(name)
    devices = tuple(invent_device(random, each) for each in ("phone", "tablet")[: random.choice((1, 2))])
    draft = Story(name, random.choice(_ZONES), devices, (), START + days * DAY)
    draft = with_steps(draft, beginning(draft, _first_drugs(random)))
    last_change = START + (draft.end - START) * random.uniform(0.6, 0.85)
    draft = with_steps(draft, _flights(random, draft, last_change))
    for at in sorted(_instant(random, draft, last_change) for _ in range(random.randint(1, days + 1))):
        draft = with_steps(draft, _edit(random, _plan_at(draft, at), at))
    steps = [*_ending(random, draft, last_change + HOUR)]
    for device in devices:
        steps += [*_troubles(random, draft, device), *_habits(random, draft, device)]
    steps += [Step(_instant(random, draft), "answer elsewhere") for _ in range(random.randint(0, days))]
    return with_steps(draft, steps)


def invent_device(random: Random, name: str) -> Device:
    return Device(name, random.choice(("android", "ios")), through_expo=random.random() < 0.5)


def beginning(draft: Story, drugs: list[Drug]) -> list[Step]:
    at = START + MINUTE + 30 * SECOND
    opens = [Step(at + SECOND, "open", device.name) for device in draft.devices]
    return [*(Step(at, "prescribe", drug=drug) for drug in drugs), *opens]


def with_steps(draft: Story, more: list[Step]) -> Story:
    """Puts the steps in order, each at an instant of its own, which is never that of a dose."""
    steps: list[Step] = []
    free = START
    for step in sorted([*draft.steps, *more], key=lambda step: step.at):
        at = max(step.at, free).replace(microsecond=0)
        at += (20 - at.second) % 60 * SECOND if not 20 <= at.second <= 45 else timedelta()
        steps.append(replace(step, at=at))
        free = at + (_SETTLING if step.drug or step.zone else 3 * SECOND)
    return replace(draft, steps=tuple(step for step in steps if step.at < draft.end))


def invent_times(random: Random, count: int) -> tuple[time, ...]:
    minutes = [hour * 60 + random.randrange(30, 125, 5) for hour in (7, 19)[:count]]
    return tuple(time(*divmod(each, 60)) for each in minutes)


def _drug(random: Random, label: str) -> Drug:
    follow_up = random.choice((None, None, 5, 30))
    return Drug(label, invent_times(random, random.choice((1, 2, 2))), random.randint(1, 9), None, follow_up)


def _first_drugs(random: Random) -> list[Drug]:
    drugs = [_drug(random, label) for label in _LABELS[: random.randint(1, 3)]]
    if random.random() < 0.5:
        drugs[:2] = [replace(drugs[0], label=each.label, group="pills") for each in drugs[:2]]
    return drugs


def _plan_at(draft: Story, at: datetime) -> Plan:
    return [plan for plan in plans_of(draft) if plan.at <= at][-1]


def dose_times(draft: Story) -> list[datetime]:
    plans = plans_of(draft)
    ends = [*(plan.at for plan in plans[1:]), draft.end]
    spans = zip(plans, ends, strict=True)
    return sorted({at for plan, end in spans for at, _, _ in plan.slots(draft.end) if plan.at <= at < end})


def _busy_times(draft: Story) -> list[datetime]:
    """The doses of every third half day."""
    return [at for at in dose_times(draft) if (at - START) // (DAY / 2) % 3 == 1]


def _instant(random: Random, draft: Story, before: datetime | None = None) -> datetime:
    """Most crowd around a few doses, where the order of things matters."""
    first, last = START + HOUR, before or draft.end
    at = first + (last - first) * random.random()
    if random.random() < 0.75:
        reach = random.choice((12 * MINUTE, 40 * MINUTE, 2 * HOUR))
        at = random.choice(_busy_times(draft) or [at]) + reach * random.uniform(-1, 0.7)
    return at if first <= at <= last else _instant(random, draft, before)


def _flights(random: Random, draft: Story, before: datetime) -> list[Step]:
    """The phone has no network on the way, and is opened on landing."""
    steps, zone, at = [], draft.zone, START
    for _ in range(random.choice((0, 1, 2))):
        if (at := at + DAY * random.uniform(1.1, 2)) > before:
            break
        here = at.astimezone(zone).replace(tzinfo=None)
        shifts = {each: at.astimezone(each).replace(tzinfo=None) - here for each in _ZONES if each != zone}
        zone = random.choice([each for each, shift in shifts.items() if shift <= _FURTHEST_EAST])
        steps += [
            Step(at - HOUR * random.uniform(2, 9), "offline", "phone"),
            Step(at, "land", "phone", zone=zone),
        ]
    return steps


def _edit(random: Random, plan: Plan, at: datetime) -> list[Step]:
    drugs = list(plan.drugs.values())
    drug = random.choice(drugs)
    unused = _LABELS[max(_LABELS.index(each.label) for each in drugs) + 1 :]
    match random.choice(("time", "time", "amount", "amount", "add", "discontinue")):
        case "time":
            times = invent_times(random, len(drug.times))
            together = drug.group and random.random() < 0.7
            moved = (
                [each for each in drugs if each.group and len(each.times) == len(times)]
                if together
                else [drug]
            )
            return [Step(at, "prescribe", drug=replace(each, times=times)) for each in moved]
        case "add" if unused and len(drugs) < 4:
            like = drug if drug.group else _drug(random, "")
            return [Step(at, "prescribe", drug=replace(like, label=unused[0]))]
        case "discontinue" if drug is not drugs[-1]:
            return [Step(at, "discontinue", drug=drug)]
    return [Step(at, "prescribe", drug=replace(drug, milligrams=drug.milligrams + 10))]


def _ending(random: Random, draft: Story, at: datetime) -> Iterator[Step]:
    if random.random() < 0.3:
        return
    kind = random.choice(_ENDINGS)
    if kind == "change user":
        yield Step(at, "prescribe", user="second", drug=replace(_drug(random, _LABELS[0]), milligrams=500))
    yield Step(at + SECOND, kind, None if kind == "erase elsewhere" else "phone")


def _troubles(random: Random, draft: Story, device: Device) -> Iterator[Step]:
    for first, last, lengths in _SPELLS:
        if first == "revoke" and device.os == "ios":
            continue
        for _ in range(random.choice((0, 1, 1, 2))):
            at = _instant(random, draft)
            yield Step(at, first, device.name)
            yield Step(at + random.choice(lengths) * random.uniform(0.3, 1), last, device.name)


def _habits(random: Random, draft: Story, device: Device) -> Iterator[Step]:
    """Some users hardly ever touch the app, so their phones depend on the background tasks."""
    diligence = random.choice((0.05, 0.4, 0.8))
    buttons: list[Kind] = ["done", "done", "done", "snooze", "tap"]
    for at in dose_times(draft):
        if random.random() < diligence:
            yield Step(at + random.randint(30, 800) * SECOND, random.choice(buttons), device.name)
        if random.random() < diligence / 6:
            yield Step(at - random.randint(1, 90) * MINUTE, "take early", device.name)
        if random.random() < diligence / 2:
            yield Step(_instant(random, draft), "open", device.name)
    for at in _busy_times(draft):
        if random.random() < 0.4:
            yield Step(at - random.randint(4, 120) * MINUTE, "offline", device.name)
            yield Step(at + random.randint(30, 500) * SECOND, random.choice(buttons), device.name)
            yield Step(back := at + random.randint(-3, 25) * MINUTE, "online", device.name)
            if random.random() < 0.5:
                yield Step(back + random.randint(0, 8) * MINUTE, "open", device.name)

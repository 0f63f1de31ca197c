"""The pattern of being offline for which docs/guarantees.md gives the share of doses that rang on time.

The figures are assumptions. They don't come from real users.
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from random import Random
from zoneinfo import ZoneInfo

from trials.phones.model.invention import beginning, dose_times, invent_device, invent_times, with_steps
from trials.phones.model.story import DAY, HOUR, MINUTE, START, Drug, Kind, Step, Story

_DAYS = 14
_PHONE = "phone"


def fortnight(seed: int, number: int) -> Story:
    """One phone, and one drug that is taken twice a day. The zone's offset is zero throughout."""
    name = f"{seed}-{number}"
    random = Random(f"fortnight {name}")
    device = invent_device(random, _PHONE)
    drug = Drug("warfarin", invent_times(random, 2), 5)
    draft = Story(name, ZoneInfo("Europe/London"), (device,), (), START + _DAYS * DAY)
    steps = [*beginning(draft, [drug]), *_without_network(random), *_mishaps(random)]
    if device.os == "android" and random.random() < 0.2:
        steps.insert(0, Step(START, "revoke", _PHONE))
    for week in range(2):
        at = _by_day(random, 7 * week + random.randrange(7))
        steps.append(Step(at, "prescribe", drug=replace(drug, times=invent_times(random, 2))))
    draft = with_steps(draft, steps)
    opens = [Step(_by_day(random, day), "open", _PHONE) for day in range(_DAYS) if random.random() < 0.5]
    answers = [Step(at + 3 * MINUTE, "done", _PHONE) for at in dose_times(draft) if random.random() < 0.8]
    return with_steps(draft, [*opens, *answers])


def _by_day(random: Random, day: int) -> datetime:
    return START + day * DAY + random.uniform(7, 22) * HOUR


def _spell(first: Kind, last: Kind, at: datetime, length: timedelta) -> list[Step]:
    return [Step(at, first, _PHONE), Step(at + length, last, _PHONE)]


def _without_network(random: Random) -> Iterator[Step]:
    spells = [(_by_day(random, day), HOUR) for day in range(_DAYS)]
    spells += [(START + day * DAY + 23 * HOUR, 9 * HOUR) for day in range(_DAYS) if random.random() < 0.2]
    if random.random() < 0.25:
        spells.append((_by_day(random, random.randrange(_DAYS - 5)), random.uniform(1, 5) * DAY))
    merged: list[tuple[datetime, datetime]] = []
    for start, length in sorted(spells):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], start + length)
        else:
            merged.append((start, start + length))
    for start, end in merged:
        yield from _spell("offline", "online", start, end - start)


def _mishaps(random: Random) -> Iterator[Step]:
    yield from _spell("switch off", "switch on", _by_day(random, random.randrange(_DAYS)), 2 * HOUR)
    if random.random() < 0.1:
        yield Step(_by_day(random, random.randrange(_DAYS)), "force-stop", _PHONE)
    if random.random() < 0.2:
        yield Step(START, "drop silent pushes", _PHONE)

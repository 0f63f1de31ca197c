import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated, Any

import typer
import tzdata
from rich.console import Console

from daybell.domain.errors import RefusedError
from daybell.domain.time.zones import parse_zone
from daybell.local.aws import gateway
from daybell.local.simulate.simulator import simulator
from daybell.stages.invocation import Services
from trials.zones.reference import Zone, ask_java, iana_names
from trials.zones.verdict import OUTCOMES, Occurrence, judge

_HALF_A_WEEK = timedelta(days=3.5)
_RATE_LIMIT = 10_000
"""Some 800 pushes share an instant when Europe's clocks change. Expo's limit would spread them past the due second."""

console = Console(log_path=False)


def main(
    year: Annotated[int, typer.Option(min=1971, max=2198)] = 2027,
    only: Annotated[str, typer.Option(help="Only the zones whose names contain this.")] = "",
    out: Annotated[Path, typer.Option(help="Where the result goes, as JSON.")] = Path("build/zones.json"),
) -> None:
    """Exits with 1 if a push was early, late, missing or doubled.

    Example: make zones ARGS="--only Australia"
    """
    reference = ask_java(year)
    names = [name for name in iana_names() if only in name]
    accepted = [name for name in names if _is_accepted(name)]
    zones = [zone for zone in map(reference.zones.get, accepted) if zone and zone.has_same_rules()]
    stretches = _weeks_around(change for zone in zones for change in zone.changes)
    if not stretches:
        raise typer.BadParameter(f"none of the {len(zones)} zones that can be compared changes its clocks")
    outcomes: dict[Occurrence, str] = {}
    for start, end in stretches:
        console.log(f"{len(zones)} zones from {start:%Y-%m-%d} to {end:%Y-%m-%d}")
        outcomes |= judge(_expected(zones, start, end), _sent(zones, start, end))
    counts = Counter(outcomes.values())
    result = {
        "releases": {"daybell": tzdata.IANA_VERSION, "java": reference.release},
        "zones": len(zones),
        "clockChanges": sum(len(zone.changes) for zone in zones),
        "days": sum((end - start for start, end in stretches), timedelta()).days,
        "pushes": {outcome: counts[outcome] for outcome in OUTCOMES},
        "pushesByKind": Counter(key.label.partition("-")[0] for key in outcomes),
        "refusedNames": sorted({*names} - {*accepted}),
        "setApart": sorted({*accepted} - {zone.name for zone in zones}),
        "wrong": [[*key, outcome] for key, outcome in outcomes.items() if outcome != "on time"],
    }
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(json.dumps(result, indent=1))
    console.print(result)
    raise typer.Exit(1 if result["wrong"] else 0)


def _is_accepted(name: str) -> bool:
    try:
        return bool(parse_zone(name))
    except RefusedError:
        return False


def _weeks_around(changes: Iterable[datetime]) -> list[tuple[datetime, datetime]]:
    """Returns the week around each clock change, merging weeks that overlap.

    The edges are 30 seconds off the whole minute, so that no push falls exactly on one.
    """
    stretches: list[tuple[datetime, datetime]] = []
    for change in sorted(changes):
        start, end = (change + side * _HALF_A_WEEK + timedelta(seconds=30) for side in (-1, 1))
        if stretches and start <= stretches[-1][1]:
            start = stretches.pop()[0]
        stretches.append((start, end))
    return stretches


def _expected(zones: Sequence[Zone], start: datetime, end: datetime) -> dict[Occurrence, datetime]:
    return {
        Occurrence(zone.name, due_slot.local_date, due_slot.slot, reminder.label): due_slot.instant
        for zone in zones
        for reminder in zone.reminders
        for due_slot in reminder.due_slots
        if start <= due_slot.instant <= end
    }


def _sent(zones: Sequence[Zone], start: datetime, end: datetime) -> dict[Occurrence, list[datetime]]:
    with simulator(start, rate_limit=_RATE_LIMIT) as (services, sandbox, simulation, _):
        for number, zone in enumerate(zones):
            device = {"token": f"ExponentPushToken[{number}]", "timezone": zone.name}
            _put(services, f"/v1/users/u{number}/devices/phone", device)
            for reminder in zone.reminders:
                body = {"schedule": reminder.schedule, "title": zone.name}
                _put(services, f"/v1/users/u{number}/reminders/{reminder.label}", body)
        for instant, path in sorted(_answers(zones)):
            if start <= instant <= end:
                simulation.run_until(instant)
                _put(services, path)
        simulation.run_until(end)
        sent = defaultdict(list)
        for accepted in sandbox.accepted:
            about = accepted.push["data"]["daybell"]
            sent[
                Occurrence(accepted.push["title"], about["localDate"], about["slot"], about["label"])
            ].append(accepted.at)
        return sent


def _answers(zones: Sequence[Zone]) -> Iterator[tuple[datetime, str]]:
    for number, zone in enumerate(zones):
        for reminder in zone.reminders:
            for day, slot, instant in reminder.taken:
                yield instant, f"/v1/users/u{number}/reminders/{reminder.label}/done/{day}/{slot}"


def _put(services: Services, path: str, body: dict[str, Any] | None = None) -> None:
    status, answer = gateway.call(services, "PUT", path, body)
    if status not in (200, 204):
        raise RuntimeError(f"PUT {path} answered {status}: {answer}")


if __name__ == "__main__":
    typer.run(main)

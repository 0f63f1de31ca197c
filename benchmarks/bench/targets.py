"""The performance targets, and how each is computed from the figures of the cases."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from benchmarks.bench.api import REQUESTS
from benchmarks.bench.everyone import WRITES
from benchmarks.bench.fixtures import Figures
from benchmarks.bench.sending import EXPO_LIMIT
from benchmarks.bench.shared_parts import WANTED_RATE

Results = Mapping[str, Figures]

_NEAR = 0.1


class Target(NamedTuple):
    what: str
    side: Literal["at least", "at most"]
    bound: float
    figure: str
    """A case and one of its figures, such as `peak.per_second`."""
    over: str | None = None
    """The figure that it is divided by."""

    def measure(self, results: Results) -> float:
        values = [results[case][name] for case, name in self.figures]
        return float(values[0] / values[1] if self.over else values[0])

    def is_met(self, value: float) -> bool:
        return value >= self.bound if self.side == "at least" else value <= self.bound

    def is_a_close_call(self, value: float) -> bool:
        """Whether a drift in the machine's speed could decide it: it compares two cases, or is a bare time or rate."""
        can_drift = len(dict(self.figures)) > 1 if self.over else self.figure.endswith(("second", "seconds"))
        return can_drift and abs(value / self.bound - 1) <= _NEAR

    @property
    def figures(self) -> list[tuple[str, str]]:
        return [each.partition(".")[::2] for each in (self.figure, self.over) if each]


_ROTATING = "uncapped-rotating.per_second"
_LARGE = "creator-large.seconds"


def _for_everyone() -> Iterator[Target]:
    yield Target("Putting a default or a broadcast: seconds", "at most", 1, "shared-put.worst_seconds")
    for name in WRITES:
        figures = f"shared-put.large_{name}_p50_seconds", f"shared-put.{name}_p50_seconds"
        yield Target(f"API, {name}: large over small", "at most", 1.2, *figures)
    for name in ("default", "broadcast"):
        figures = f"shared-reach.large_{name}_seconds", f"shared-reach.{name}_seconds"
        yield Target(f"Reaching ten times as many with a {name}: time", "at most", 11, *figures)
    yield from _at_one_size("", "shared-reach.", "shared-send.", "broadcast.")
    yield from _at_one_size(", large", "shared-reach.large_", "shared-send.large_", "broadcast-large.")


def _at_one_size(size: str, reach: str, send: str, broadcast: str) -> Iterator[Target]:
    for name in ("default", "broadcast"):
        what, figure = f"Reaching all with a {name}{size}", reach + name
        yield Target(f"{what}: times own", "at most", 1.2, f"{figure}_seconds", f"{reach}own_seconds")
        yield Target(f"{what}: megabytes", "at most", 256, f"{figure}_megabytes")
        yield Target(f"{what}: own seconds late", "at most", 2, f"{figure}_worst_reminder_seconds")
    own, default, wordings = (f"{send}{name}_per_second" for name in ("own", "default", "wordings"))
    yield Target(f"Sending a default{size}: times own", "at least", 1, default, own)
    yield Target(f"Several wordings{size}: times a fixed text", "at least", 1, wordings, default)
    what = f"Broadcast{size}"
    yield Target(f"{what}: pushes a frame", "at least", 90, f"{broadcast}pushes", f"{broadcast}frames")
    yield Target(f"{what}: a reminder's seconds late", "at most", 2, f"{broadcast}worst_reminder_seconds")
    yield Target(f"{what}: duplicates", "at most", 0, f"{broadcast}duplicates")


TARGETS = (
    Target("Peak: pushes a second", "at least", 0.97 * EXPO_LIMIT, "peak.per_second"),
    Target("Peak: share of requests throttled", "at most", 0.01, "peak.throttled", "peak.requests"),
    Target("Peak: duplicates", "at most", 0, "peak.duplicates"),
    Target("Peak: seconds to the slowest safety push", "at most", 1, "peak.worst_safety_seconds"),
    Target("Flaky provider: pushes a second", "at least", 0.85 * EXPO_LIMIT, "flaky.per_second"),
    Target("Clocks that differ: requests throttled", "at most", 0, "skewed.throttled"),
    Target("Pills beside a peak: seconds", "at most", 5, "pills.worst_safety_seconds"),
    Target("Backlog: messages enqueued again", "at most", 0, "backlog.enqueued_again"),
    Target("Heavy user: others' seconds late", "at most", 2, "heavy-user.worst_neighbour_seconds"),
    Target("Heavy regimens: others' seconds late", "at most", 2, "heavy-regimens.worst_neighbour_seconds"),
    Target("Refusing a regimen past a limit: seconds", "at most", 0.1, "refusals.worst_refusal_seconds"),
    *(
        Target(f"Six drugs: times one, in {where}", "at most", 3, f"six-drugs.{figure}", f"one-drug.{figure}")
        for where, figure in [("the consumers", "consumer_microseconds"), ("MongoDB", "mongo_microseconds")]
    ),
    Target("One drug: times the rate of six", "at most", 3, "one-drug.per_second", "six-drugs.per_second"),
    Target("Listing 50 reminders: seconds", "at most", 0.2, "next.worst_seconds"),
    Target("Listing a usual user's alarms: seconds", "at most", 0.05, "alarms.usual_list_seconds"),
    Target("A day for ten users under --clock: seconds", "at most", 2, "dev-clock.day_seconds"),
    Target("A reset: seconds", "at most", 1, "dev-clock.day_reset_seconds"),
    Target("daybell --help: processor seconds", "at most", 0.3, "dev-clock.help_processor_seconds"),
    Target("Refusing a date rule: seconds", "at most", 0.1, "rules.worst_refusal_seconds"),
    Target("A rule of ten years: times a new one", "at most", 1.2, "rules.old_seconds", "rules.new_seconds"),
    Target("Uncapped: times BullMQ", "at least", 1.5, _ROTATING, "bullmq.per_second"),
    Target("Uncapped: times APScheduler", "at least", 8, _ROTATING, "apscheduler.per_second"),
    Target("Uncapped: times the last release", "at least", 1.7, _ROTATING, "release-rotating.per_second"),
    Target("Uncapped: share of the database floor", "at least", 0.5, _ROTATING, "floor.per_second"),
    Target("Cap, follow-ups and events: share", "at least", 0.7, "uncapped-loop.per_second", _ROTATING),
    Target(
        "Cap, follow-ups and events: growth of memory",
        "at most",
        1.1,
        "uncapped-loop.megabytes",
        "uncapped-loop.early_megabytes",
    ),
    Target("Direct: share of uncapped", "at least", 0.7, "direct.per_second", _ROTATING),
    Target("Direct: duplicates", "at most", 0, "direct.duplicates"),
    Target("Direct: growth of memory", "at most", 1.1, "direct.megabytes", "direct.early_megabytes"),
    Target("Permits alone: pushes a second", "at least", WANTED_RATE, "permits.raised_per_second"),
    Target("Broker alone: pushes a second", "at least", WANTED_RATE, "frames.per_second"),
    Target("Off peak: p99 lateness in seconds", "at most", 0.25, "off-peak.p99_seconds"),
    Target("Off peak: early", "at most", 0, "off-peak.early"),
    Target("Creator, large: seconds", "at most", 120, _LARGE),
    Target("Creator, large: megabytes", "at most", 256, "creator-large.megabytes"),
    Target("Creator, large: times the last release", "at least", 2, "release-creator.seconds", _LARGE),
    Target("Creator, ten times as many due: time", "at most", 11, _LARGE, "creator.seconds"),
    Target(
        "Creator, ten times as many idle: time", "at most", 1.2, "creator-idle.seconds", "creator.seconds"
    ),
    Target(
        "Cold start: times bare imports",
        "at most",
        1.25,
        "cold-start.ready_seconds",
        "cold-start.bare_seconds",
    ),
    Target("Cold start: megabytes", "at most", 150, "cold-start.megabytes"),
    *(
        Target(f"API, {name}: large over small", "at most", 1.2, f"api.large_{figure}", f"api.{figure}")
        for name in REQUESTS
        for figure in [f"{name}_p99_seconds"]
    ),
    *(
        Target(f"API, {name}: database operations", "at most", 8, f"api.large_{name}_operations")
        for name in REQUESTS
    ),
    *_for_everyone(),
    Target("A year's adherence: seconds", "at most", 0.1, "adherence.worst_seconds"),
    Target("A month's report: seconds", "at most", 1, "report-large.seconds"),
    Target("A month's report: large over small", "at most", 1.2, "report-large.seconds", "report.seconds"),
    Target("Below a rate: seconds of the slowest page", "at most", 10, "below-large.slowest_page_seconds"),
    Target("Below a rate, ten times as many: time", "at most", 11, "below-large.seconds", "below.seconds"),
)


def measured(results: Results) -> Iterator[tuple[Target, float]]:
    """Yields each target with its measured value, skipping the targets whose cases weren't run."""
    for target in TARGETS:
        if all(case in results for case, _ in target.figures):
            yield target, target.measure(results)


def close_calls(results: Results) -> dict[str, str]:
    """Returns the cases that should be run three times, each with the figure whose median counts."""
    near = (target for target, value in measured(results) if target.is_a_close_call(value))
    return {case: name for target in near for case, name in target.figures}

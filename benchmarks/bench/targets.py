"""The performance targets, and how each is computed from the figures of the cases."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Literal, NamedTuple

from benchmarks.bench.fixtures import Figures
from benchmarks.bench.sending import EXPO_LIMIT

Results = Mapping[str, Figures]


class Target(NamedTuple):
    what: str
    side: Literal["at least", "at most"]
    bound: float
    measure: Callable[[Results], float]

    def is_met(self, value: float) -> bool:
        return value >= self.bound if self.side == "at least" else value <= self.bound


def _figure(case: str, name: str) -> Callable[[Results], float]:
    return lambda results: results[case][name]


def _share(case: str, part: str, whole: str) -> Callable[[Results], float]:
    return lambda results: results[case][part] / results[case][whole]


def _ratio(name: str, case: str, other: str) -> Callable[[Results], float]:
    return lambda results: results[case][name] / results[other][name]


TARGETS = (
    Target("Peak: pushes a second", "at least", 0.95 * EXPO_LIMIT, _figure("peak", "per_second")),
    Target("Peak: share of requests throttled", "at most", 0.01, _share("peak", "throttled", "requests")),
    Target("Peak: duplicates", "at most", 0, _figure("peak", "duplicates")),
    Target("Peak: seconds to the slowest safety push", "at most", 2, _figure("peak", "worst_safety_seconds")),
    Target("Flaky provider: pushes a second", "at least", 0.85 * EXPO_LIMIT, _figure("flaky", "per_second")),
    Target("Clocks that differ: requests throttled", "at most", 0, _figure("skewed", "throttled")),
    Target("Pills beside a peak: seconds", "at most", 6, _figure("pills", "worst_safety_seconds")),
    Target("Backlog: messages enqueued again", "at most", 0, _figure("backlog", "enqueued_again")),
    Target(
        "Heavy user: others' seconds late", "at most", 2, _figure("heavy-user", "worst_neighbour_seconds")
    ),
    Target("Listing 50 reminders: seconds", "at most", 0.2, _figure("next", "worst_seconds")),
    Target("Refusing a date rule: seconds", "at most", 0.1, _figure("rules", "worst_refusal_seconds")),
    Target(
        "A rule of ten years: times a new one", "at most", 1.2, _share("rules", "old_seconds", "new_seconds")
    ),
    Target("Uncapped: times APScheduler", "at least", 5, _ratio("per_second", "uncapped", "apscheduler")),
    Target(
        "Uncapped: share of the database floor", "at least", 0.5, _ratio("per_second", "uncapped", "floor")
    ),
    Target("Off peak: p99 lateness in seconds", "at most", 1.5, _figure("off-peak", "p99_seconds")),
    Target("Off peak: early", "at most", 0, _figure("off-peak", "early")),
    Target("Creator, large: seconds", "at most", 120, _figure("creator-large", "seconds")),
    Target("Creator, large: megabytes", "at most", 256, _figure("creator-large", "megabytes")),
    Target(
        "Creator, ten times as many due: time", "at most", 12, _ratio("seconds", "creator-large", "creator")
    ),
    Target(
        "Creator, ten times as many idle: time", "at most", 1.2, _ratio("seconds", "creator-idle", "creator")
    ),
    Target(
        "Cold start: times bare imports",
        "at most",
        1.3,
        _share("cold-start", "ready_seconds", "bare_seconds"),
    ),
    Target("Cold start: megabytes", "at most", 150, _figure("cold-start", "megabytes")),
)


def measured(results: Results) -> Iterator[tuple[Target, float]]:
    """Yields each target with its measured value, skipping the targets whose cases weren't run."""
    for target in TARGETS:
        with suppress(KeyError):
            yield target, target.measure(results)

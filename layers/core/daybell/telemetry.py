"""Logs and metrics. Only names from our own enums and the configuration file go in, never a user's text."""

import threading
import traceback
from collections import Counter, defaultdict
from enum import StrEnum
from pathlib import Path

from aws_lambda_powertools import Logger
from aws_lambda_powertools.metrics import EphemeralMetrics, MetricUnit

NAMESPACE = "Daybell"

logger = Logger(service="daybell")

Dimensions = tuple[tuple[str, str], ...]


class Metric(StrEnum):
    """Each has the dimension `service`, which is `daybell-<environment>`, and those named here."""

    PLANNED = "Planned"
    CREATOR_RUNS = "CreatorRuns"
    """Runs that got through every due user."""
    MESSAGES = "Messages"
    """Ended, by `category` and `status`. One that an error receipt fails is counted a second time."""
    UNSENT = "Unsent"
    """Ended as failed or missed, by `reason`."""
    LATENESS = "Lateness"
    """Milliseconds from the local minute to the request that Expo accepted."""
    RETRIED = "Retried"
    HANDED_BACK = "HandedBack"
    EXPO_ERRORS = "ExpoErrors"
    """By `kind`, a `Trouble`. Credential errors in tickets and receipts count under `credentials` too."""
    RECEIPTS = "Receipts"
    """By `result`: ok, error or unknown."""
    TOKENS_RETIRED = "TokensRetired"
    """On Expo's word. Logouts aren't counted."""
    OVERDUE = "Overdue"
    """Found and enqueued again by a sweep."""
    ENQUEUE_FAILURES = "EnqueueFailures"
    DATABASE_FAILURES = "DatabaseFailures"
    EARLY_FRAMES = "EarlyFrames"
    SET_ASIDE = "SetAside"
    """Frames and documents that couldn't be read."""
    OPENED = "Opened"
    """By `wording`."""


class MetricBuffer:
    """What one invocation counted. Safe to share between its threads."""

    def __init__(self) -> None:
        self._counts: defaultdict[Dimensions, Counter[Metric]] = defaultdict(Counter)
        self._lock = threading.Lock()
        self.lateness_ms: list[float] = []

    def add(self, metric: Metric, count: int = 1, **dimensions: str) -> None:
        with self._lock:
            self._counts[tuple(dimensions.items())][metric] += count

    def total(self, metric: Metric, **dimensions: str) -> int:
        wanted = set(dimensions.items())
        return sum(counts[metric] for own, counts in self._counts.items() if wanted.issubset(own))

    def totals(self) -> dict[str, int]:
        return {str(metric): total for metric in Metric if (total := self.total(metric))}

    def publish(self, environment: str) -> None:
        for dimensions, counts in self._counts.items():
            metrics = _metrics(environment, dimensions)
            for metric, count in counts.items():
                metrics.add_metric(metric.value, MetricUnit.Count, count)
            metrics.flush_metrics()
        for start in range(0, len(self.lateness_ms), _VALUES_PER_LINE):
            metrics = _metrics(environment, ())
            for value in self.lateness_ms[start : start + _VALUES_PER_LINE]:
                metrics.add_metric(Metric.LATENESS.value, MetricUnit.Milliseconds, value)
            metrics.flush_metrics()


_VALUES_PER_LINE = 99  # at 100, Powertools prints the line itself even when metrics are turned off


def _metrics(environment: str, dimensions: Dimensions) -> EphemeralMetrics:
    metrics = EphemeralMetrics(namespace=NAMESPACE, service=f"daybell-{environment}")
    for name, value in dimensions:
        metrics.add_dimension(name, str(value))
    return metrics


def log_crash(error: BaseException) -> None:
    """Logs the kind of error and where it was raised. Its text could quote a token or a reminder."""
    places = traceback.extract_tb(error.__traceback__)
    stack = [f"{Path(place.filename).name}:{place.lineno} {place.name}" for place in places]
    logger.error("unexpected error", error=type(error).__name__, stack=stack)

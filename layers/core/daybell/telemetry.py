"""Logs and metrics. They never hold a user's text, a label or a token."""

import threading
import traceback
from collections import Counter, defaultdict
from datetime import timedelta
from enum import StrEnum
from pathlib import Path

from aws_lambda_powertools import Logger
from aws_lambda_powertools.metrics import EphemeralMetrics, MetricUnit

from daybell.domain.providers import ProviderName

NAMESPACE = "Daybell"

logger = Logger(service="daybell")

Dimensions = tuple[tuple[str, str], ...]


class Metric(StrEnum):
    """Every metric has the dimension `service`, set to `daybell-<environment>`. Others are named below."""

    PLANNED = "Planned"
    CREATOR_RUNS = "CreatorRuns"
    """Creator runs that planned every due user."""
    MESSAGES = "Messages"
    """Messages that ended, by `category` and `status`. A success that its receipt turns into a failure counts twice."""
    UNSENT = "Unsent"
    """Messages that ended as failed or missed, by `reason`."""
    LATENESS = "Lateness"
    """Milliseconds from the local minute to the request that a provider accepted."""
    RETRIED = "Retried"
    """Pushes that a provider certainly didn't accept, and that will be tried again."""
    HANDED_BACK = "HandedBack"
    """Messages that a consumer enqueued again because of an outage, or because it ran out of time."""
    EXPO_ERRORS = "ExpoErrors"
    """By `kind`, a `RequestError`. Credential errors in tickets and receipts count under `credentials` too."""
    PROBES = "Probes"
    """By `result`: answered or failed. Sending is held from a failed one until one is answered."""
    ACCEPTED = "Accepted"
    """Pushes that a provider accepted, by `provider`."""
    DIRECT_ERRORS = "DirectErrors"
    """Like `ExpoErrors`, by `provider` (apns or fcm) and `kind`. It counts pushes, as each is a request of its own."""
    DIRECT_PROBES = "DirectProbes"
    """Like `Probes`, which are Expo's, by `provider` and `result`."""
    FELL_BACK = "FellBack"
    """Pushes that Expo accepted in place of their device's own `provider`."""
    PHONE_ALARMS_RUNG = "PhoneAlarmsRung"
    """Messages that needed no push, as their device held them as alarms. No phone confirms that one has rung."""
    SILENT_PUSHES = "SilentPushes"
    """Those that a provider accepted. They count in `Accepted`, and not in `Messages`, `Unsent` or `Lateness`."""
    STALE_PHONE_ALARMS = "StalePhoneAlarms"
    """Devices that didn't arm anew in time after an alarm's time or dose had changed."""
    RECEIPTS = "Receipts"
    """By `result`: ok, error or unknown."""
    TOKENS_RETIRED = "TokensRetired"
    """Tokens retired because of an error from a provider. Logouts aren't counted."""
    OVERDUE = "Overdue"
    """Pending messages that a sweep took for lost. Those that wait behind a backlog aren't counted."""
    BYPASSED = "Bypassed"
    """Messages with which the sweeper invoked a consumer itself, because the broker hadn't delivered them."""
    BYPASS_FAILURES = "BypassFailures"
    """Sweeps that couldn't invoke a consumer."""
    PINGS = "Pings"
    """The sweeper's pings that a working consumer took, by `queue`, which names the partition."""
    PAUSED_CATEGORIES = "PausedCategories"
    """The categories that a sweep found paused by an operator."""
    ENQUEUE_FAILURES = "EnqueueFailures"
    DATABASE_FAILURES = "DatabaseFailures"
    STALE_SECRETS = "StaleSecrets"
    """Refreshes of a secret that failed, so that its last good value stayed in use."""
    EARLY_FRAMES = "EarlyFrames"
    SET_ASIDE = "SetAside"
    """Frames and stored records that couldn't be read. A record is counted again at each try."""
    MISSING_NAMES = "MissingNames"
    """Reminders that were planned with a category or a template that no longer exists."""
    UNREADABLE_SWITCHES = "UnreadableSwitches"
    """Consumer and sweeper runs that couldn't read the pauses. Nothing is sent while that lasts."""
    MIGRATION_STEPS_LEFT = "MigrationStepsLeft"
    """The steps of migrations that a sweeper run left unfinished."""
    MIGRATION_STALLED_SECONDS = "MigrationStalledSeconds"
    """How long those steps have made no progress, or 0."""
    OPENED = "Opened"
    """By `wording`."""
    ANSWERED = "Answered"
    """By `state`: done, skipped or undone. A repeat isn't counted."""
    UNANSWERED = "Unanswered"
    """Occurrences that were escalated."""
    EVENTS_PUBLISHED = "EventsPublished"
    EVENTS_FAILED = "EventsFailed"
    """Tries to publish an event that the bus didn't take. The sweeper tries again."""
    OLDEST_EVENT_SECONDS = "OldestEventSeconds"
    """The age of the oldest event that a sweeper run left unpublished, or 0."""


class MetricBuffer:
    """Collects one invocation's metrics until `publish`. Safe to share between its threads."""

    def __init__(self) -> None:
        self._counts: defaultdict[Dimensions, Counter[Metric]] = defaultdict(Counter)
        self._lock = threading.Lock()
        self._lateness_ms: list[float] = []

    def add(self, metric: Metric, count: int = 1, **dimensions: str) -> None:
        with self._lock:
            self._counts[tuple(dimensions.items())][metric] += count

    def add_provider_error(self, provider: ProviderName, kind: str, count: int = 1) -> None:
        if provider is ProviderName.EXPO:
            self.add(Metric.EXPO_ERRORS, count, kind=kind)
        else:
            self.add(Metric.DIRECT_ERRORS, count, provider=provider, kind=kind)

    def add_probe(self, provider: ProviderName, result: str) -> None:
        if provider is ProviderName.EXPO:
            self.add(Metric.PROBES, result=result)
        else:
            self.add(Metric.DIRECT_PROBES, provider=provider, result=result)

    def add_silent_push(self, provider: str) -> None:
        self.add(Metric.SILENT_PUSHES)
        self.add(Metric.ACCEPTED, provider=provider)

    def add_lateness(self, lateness: timedelta) -> None:
        with self._lock:
            self._lateness_ms.append(lateness / timedelta(milliseconds=1))

    def total(self, metric: Metric, **dimensions: str) -> int:
        wanted = set(dimensions.items())
        with self._lock:
            return sum(counts[metric] for own, counts in self._counts.items() if wanted.issubset(own))

    def totals(self) -> dict[str, int]:
        return {str(metric): total for metric in Metric if (total := self.total(metric))}

    def publish(self, environment: str) -> None:
        """Prints the metrics in CloudWatch's embedded format. Call it once the other threads have ended."""
        for dimensions, counts in self._counts.items():
            metrics = _metrics(environment, dimensions)
            for metric, count in counts.items():
                metrics.add_metric(metric.value, MetricUnit.Count, count)
            metrics.flush_metrics()
        for start in range(0, len(self._lateness_ms), _VALUES_PER_LINE):
            metrics = _metrics(environment, ())
            for value in self._lateness_ms[start : start + _VALUES_PER_LINE]:
                metrics.add_metric(Metric.LATENESS.value, MetricUnit.Milliseconds, value)
            metrics.flush_metrics()


_VALUES_PER_LINE = 99  # at 100, Powertools prints the line itself even when metrics are turned off


def _metrics(environment: str, dimensions: Dimensions) -> EphemeralMetrics:
    metrics = EphemeralMetrics(namespace=NAMESPACE, service=f"daybell-{environment}")
    for name, value in dimensions:
        metrics.add_dimension(name, str(value))
    return metrics


def log_crash(error: BaseException) -> None:
    """Logs the kind of error and where it was raised, but not its text, which could quote a token or a reminder."""
    places = traceback.extract_tb(error.__traceback__)
    stack = [f"{Path(place.filename).name}:{place.lineno} {place.name}" for place in places]
    logger.error("unexpected error", error=type(error).__name__, stack=stack)

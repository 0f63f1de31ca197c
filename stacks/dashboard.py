"""The dashboard. Its top row says whether reminders are going out on time, and the rows below say why not."""

from collections.abc import Collection, Sequence

from aws_cdk import Duration, Stack
from aws_cdk import aws_cloudwatch as cloudwatch
from constructs import Construct

from daybell.domain.batching import batched
from daybell.domain.messages.message import Status
from daybell.domain.providers import ProviderName
from daybell.telemetry import Metric

from .broker import DEAD_LETTERS
from .environment_settings import Deployment
from .metrics import Metrics

Row = list[cloudwatch.IWidget]

_ALARMS_PER_WIDGET = 100
"""CloudWatch's limit."""


class Dashboard(Construct):
    def __init__(
        self,
        scope: Construct,
        *,
        deployment: Deployment,
        metrics: Metrics,
        alarms: Sequence[cloudwatch.Alarm],
    ) -> None:
        super().__init__(scope, "Dashboard")
        region, direct = Stack.of(self).region, deployment.direct_providers
        name = f"{deployment.prefix}-{region}"  # dashboard names are global within an account
        cloudwatch.Dashboard(
            self,
            "Resource",
            dashboard_name=name,
            default_interval=Duration.hours(12),
            widgets=[
                _on_time_row(metrics, deployment.lateness_alarm_seconds),
                _alarms_row(alarms),
                _outcomes_row(metrics),
                _answers_row(metrics),
                _phone_alarms_row(metrics),
                _expo_row(metrics),
                *([_direct_row(metrics, direct)] if direct else []),
                _broker_row(metrics),
                _readiness_row(metrics),
                _functions_row(metrics),
            ],
        )
        self.url = f"https://console.aws.amazon.com/cloudwatch/home?region={region}#dashboards:name={name}"


def _on_time_row(metrics: Metrics, alarm_seconds: int) -> Row:
    final_statuses = (Status.SUCCESS, Status.FAILED, Status.MISSED)
    lateness = [metrics.lateness_seconds(percentile) for percentile in ("p50", "p99")]
    lost = [metrics.daybell(metric, "Maximum") for metric in (Metric.OVERDUE, Metric.BYPASSED)]
    return [
        _graph("Are reminders going out?", *(metrics.messages(status.value) for status in final_statuses)),
        _graph("On time? Seconds late", *lateness, alarm_at=alarm_seconds),
        _graph("Lost frames' messages at a sweep", *lost),
        _graph("Not sent, by reason", metrics.by_dimension(Metric.UNSENT, "reason")),
    ]


def _alarms_row(alarms: Sequence[cloudwatch.Alarm]) -> Row:
    return [
        cloudwatch.AlarmStatusWidget(title="Alarms", alarms=some, width=24, height=4)
        for some in batched(alarms, _ALARMS_PER_WIDGET)
    ]


def _outcomes_row(metrics: Metrics) -> Row:
    titles = {Status.SUCCESS: "Sent", Status.FAILED: "Failed", Status.MISSED: "Missed"}
    by_category = [
        _graph(
            f"{title}, by category", metrics.by_dimension(Metric.MESSAGES, "category", status=status.value)
        )
        for status, title in titles.items()
    ]
    planning = _graph(
        "Planning", metrics.daybell(Metric.PLANNED), right=[metrics.daybell(Metric.CREATOR_RUNS)]
    )
    return [*by_category, planning]


def _answers_row(metrics: Metrics) -> Row:
    events = map(metrics.daybell, (Metric.EVENTS_PUBLISHED, Metric.EVENTS_FAILED))
    return [
        _graph("Answered", metrics.by_dimension(Metric.ANSWERED, "state")),
        _graph("Unanswered, and so escalated", metrics.daybell(Metric.UNANSWERED)),
        _graph("Opened, by wording", metrics.by_dimension(Metric.OPENED, "wording")),
        _graph("Events", *events, right=[metrics.daybell(Metric.OLDEST_EVENT_SECONDS, "Maximum")]),
    ]


def _phone_alarms_row(metrics: Metrics) -> Row:
    return [
        _graph("Phone alarms rung, in place of a push", metrics.daybell(Metric.PHONE_ALARMS_RUNG)),
        _graph("Silent pushes, to renew phone alarms", metrics.daybell(Metric.SILENT_PUSHES)),
        _graph("Devices left with stale phone alarms", metrics.daybell(Metric.STALE_PHONE_ALARMS)),
    ]


def _expo_row(metrics: Metrics) -> Row:
    put_off = (metrics.daybell(Metric.RETRIED), metrics.daybell(Metric.HANDED_BACK))
    return [
        _graph("Expo errors and throttles", metrics.by_dimension(Metric.EXPO_ERRORS, "kind")),
        _graph(
            "Put off, and failed probes", *put_off, right=[metrics.daybell(Metric.PROBES, result="failed")]
        ),
        _graph("Receipts", metrics.by_dimension(Metric.RECEIPTS, "result")),
        _graph("Tokens retired", metrics.daybell(Metric.TOKENS_RETIRED)),
    ]


def _direct_row(metrics: Metrics, providers: Collection[ProviderName]) -> Row:
    errors = (
        _graph(
            f"{name.shown} errors, and failed probes",
            metrics.by_dimension(Metric.DIRECT_ERRORS, "kind", provider=name.value),
            right=[metrics.failed_direct_probes(name)],
        )
        for name in providers
    )
    return [
        _graph("Accepted, by provider", metrics.by_dimension(Metric.ACCEPTED, "provider")),
        _graph("Sent by Expo in place of", metrics.by_dimension(Metric.FELL_BACK, "provider")),
        *errors,
    ]


def _broker_row(metrics: Metrics) -> Row:
    faults = (
        Metric.ENQUEUE_FAILURES,
        Metric.BYPASS_FAILURES,
        Metric.DATABASE_FAILURES,
        Metric.STALE_SECRETS,
        Metric.EARLY_FRAMES,
        Metric.SET_ASIDE,
        Metric.MISSING_NAMES,
        Metric.UNREADABLE_SWITCHES,
    )
    return [
        _graph(
            "Queue depth, frames",
            *(metrics.broker("QueueSize", name) for name in (*metrics.queues, DEAD_LETTERS)),
        ),
        _graph("Consumers", *(metrics.broker("ConsumerCount", queue) for queue in metrics.queues)),
        _graph("Scheduler store, % full", metrics.broker("JobSchedulerStorePercentUsage")),
        _graph("Broker and database faults", *map(metrics.daybell, faults)),
    ]


def _readiness_row(metrics: Metrics) -> Row:
    return [
        _graph("Pings that got through, by queue", metrics.by_dimension(Metric.PINGS, "queue")),
        _graph("Paused categories", metrics.daybell(Metric.PAUSED_CATEGORIES, "Maximum")),
        _graph("Broker connections", metrics.broker("CurrentConnectionsCount")),
        _graph(
            "Migration steps left, and seconds without progress",
            metrics.daybell(Metric.MIGRATION_STEPS_LEFT, "Minimum"),
            right=[metrics.daybell(Metric.MIGRATION_STALLED_SECONDS, "Maximum")],
        ),
    ]


def _functions_row(metrics: Metrics) -> Row:
    api = metrics.api
    answers = (api.metric_count(statistic="Sum"), api.metric_client_error(), api.metric_server_error())
    return [
        _graph("Function errors", *metrics.functions("Errors")),
        _graph("Function throttles", *metrics.functions("Throttles")),
        _graph("Longest invocation, ms", *metrics.functions("Duration", "Maximum")),
        _graph("API", *answers, right=[api.metric_latency(statistic="p99")]),
    ]


def _graph(
    title: str,
    *left: cloudwatch.IMetric,
    right: Sequence[cloudwatch.IMetric] = (),
    alarm_at: float | None = None,
) -> cloudwatch.GraphWidget:
    return cloudwatch.GraphWidget(
        title=title,
        left=list(left),
        right=list(right),
        left_y_axis=cloudwatch.YAxisProps(min=0, show_units=False),
        left_annotations=[cloudwatch.HorizontalAnnotation(value=alarm_at, label="alarm")] if alarm_at else [],
    )

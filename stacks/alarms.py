"""The alarms. Each is named for its section of docs/runbook.md, and links to it."""

from collections.abc import Iterator
from typing import NamedTuple

from aws_cdk import Duration, Stack
from aws_cdk import aws_cloudwatch as cloudwatch
from aws_cdk import aws_iam as iam
from aws_cdk import aws_sns as sns
from aws_cdk.aws_cloudwatch import ComparisonOperator, TreatMissingData
from aws_cdk.aws_cloudwatch_actions import SnsAction
from aws_cdk.aws_sns_subscriptions import EmailSubscription
from constructs import Construct

from daybell.domain.messages.message import Reason
from daybell.domain.queues import QUEUES
from daybell.domain.sending.push_results import RequestError
from daybell.telemetry import Metric
from stacks.broker import DEAD_LETTERS
from stacks.deployment import Deployment
from stacks.duties import RECEIPTS
from stacks.metrics import Metrics, total

_TOO_MUCH = (ComparisonOperator.GREATER_THAN_OR_EQUAL_TO_THRESHOLD, TreatMissingData.NOT_BREACHING)
_TOO_LITTLE = (ComparisonOperator.LESS_THAN_THRESHOLD, TreatMissingData.BREACHING)


class Rule(NamedTuple):
    section: str
    meaning: str
    metric: cloudwatch.IMetric
    threshold: float = 1
    periods: int = 1
    heartbeat: bool = False
    """Alarms below the threshold and on silence. The others alarm from the threshold up."""
    suffix: str = ""


class Alarms(Construct):
    def __init__(self, scope: Construct, *, deployment: Deployment, metrics: Metrics) -> None:
        super().__init__(scope, "Alarms")
        self.topic = self._topic(deployment)
        rules = [
            *_pipeline(deployment, metrics),
            *_expo(deployment, metrics),
            *_broker(metrics),
            *_aws(metrics),
        ]
        self.alarms = [self._alarm(deployment, rule) for rule in rules]

    def _topic(self, deployment: Deployment) -> sns.Topic:
        """Requiring TLS replaces the topic's default policy, which is what lets CloudWatch publish."""
        topic = sns.Topic(self, "Topic", topic_name=f"{deployment.prefix}-alarms", enforce_ssl=True)
        topic.add_to_resource_policy(
            iam.PolicyStatement(
                principals=[iam.ServicePrincipal("cloudwatch.amazonaws.com")],
                actions=["sns:Publish"],
                resources=[topic.topic_arn],
                conditions={"StringEquals": {"aws:SourceAccount": Stack.of(self).account}},
            )
        )
        for address in dict.fromkeys(deployment.alarm_emails):
            topic.add_subscription(EmailSubscription(address))
        return topic

    def _alarm(self, deployment: Deployment, rule: Rule) -> cloudwatch.Alarm:
        name, runbook = rule.section + rule.suffix, deployment.runbook_url or "docs/runbook.md"
        comparison, silence = _TOO_LITTLE if rule.heartbeat else _TOO_MUCH
        alarm = cloudwatch.Alarm(
            self,
            name,
            alarm_name=f"{deployment.prefix}-{name}",
            alarm_description=f"{rule.meaning} Runbook: {runbook}#{rule.section}",
            metric=rule.metric,
            threshold=rule.threshold,
            evaluation_periods=rule.periods,
            comparison_operator=comparison,
            treat_missing_data=silence,
        )
        alarm.add_alarm_action(SnsAction(self.topic))
        alarm.add_ok_action(SnsAction(self.topic))
        return alarm


def _pipeline(deployment: Deployment, metrics: Metrics) -> Iterator[Rule]:
    late, seconds = metrics.lateness_seconds("p99"), deployment.lateness_alarm_seconds
    yield Rule("lateness", f"One push in a hundred is {seconds} s late or more.", late, seconds)
    yield Rule("overdue", "Messages keep missing their minute.", metrics.own(Metric.OVERDUE), periods=3)
    # Three periods are half of the 30 minutes that are planned ahead.
    runs = metrics.own(Metric.CREATOR_RUNS)
    yield Rule("creator-silent", "Planning isn't finishing.", runs, deployment.shards, 3, heartbeat=True)
    sweeps = metrics.own(Metric.OVERDUE, "SampleCount")
    yield Rule("sweeper-silent", "Lost frames aren't being recovered.", sweeps, periods=3, heartbeat=True)
    checks = metrics.function("Invocations", RECEIPTS)
    yield Rule("receipts-silent", "Receipts aren't being checked.", checks, periods=6, heartbeat=True)
    failures = metrics.own(Metric.DATABASE_FAILURES)
    yield Rule("database-failures", "Functions can't reach MongoDB.", failures, periods=2)
    yield Rule("set-aside", "A document or a frame can't be read.", metrics.own(Metric.SET_ASIDE))


def _expo(deployment: Deployment, metrics: Metrics) -> Iterator[Rule]:
    def errors(kind: RequestError) -> cloudwatch.Metric:
        return metrics.own(Metric.EXPO_ERRORS, kind=kind.value)

    ended = metrics.own(Metric.UNSENT, reason=Reason.UNCONFIRMED.value)
    unconfirmed = total([errors(RequestError.UNCONFIRMED), ended], "unconfirmed")
    yield Rule("unconfirmed-sends", "Pushes may or may not have gone out.", unconfirmed)
    yield Rule(
        "expo-credentials", "Expo, Apple or Google refuses a credential.", errors(RequestError.CREDENTIALS)
    )
    refusals = total([errors(RequestError.UNREACHABLE), errors(RequestError.THROTTLED)], "refusals")
    yield Rule("expo-unavailable", "Expo is unreachable or keeps throttling.", refusals, periods=2)
    retired = metrics.own(Metric.TOKENS_RETIRED).with_(period=Duration.hours(1))
    yield Rule("mass-retirement", "Many tokens were retired.", retired, deployment.retirement_alarm_count)


def _broker(metrics: Metrics) -> Iterator[Rule]:
    for queue in QUEUES:
        consumers, meaning = metrics.broker("ConsumerCount", queue), f"Nothing reads the {queue} queue."
        yield Rule("no-consumer", meaning, consumers, periods=2, heartbeat=True, suffix=f"-{queue}")
    yield Rule(
        "dead-letters", "A consumer kept failing on a batch.", metrics.broker("QueueSize", DEAD_LETTERS)
    )
    failures = metrics.own(Metric.ENQUEUE_FAILURES)
    yield Rule("enqueue-failures", "Functions can't reach the broker.", failures, periods=2)
    yield Rule(
        "early-frames", "The broker isn't delaying frames.", metrics.own(Metric.EARLY_FRAMES), periods=2
    )
    store = metrics.broker("JobSchedulerStorePercentUsage")
    yield Rule("scheduler-store", "The broker's store of delayed frames is filling.", store, 70)


def _aws(metrics: Metrics) -> Iterator[Rule]:
    errors, throttles = (total(metrics.functions(name), name) for name in ("Errors", "Throttles"))
    yield Rule("function-errors", "Functions keep crashing or timing out.", errors, periods=2)
    yield Rule("function-throttles", "Lambda is refusing to run functions.", throttles, periods=2)
    yield Rule("api-errors", "The API keeps answering 5xx.", metrics.api.metric_server_error(), periods=2)

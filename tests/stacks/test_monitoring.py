import pytest

from daybell.domain.queues import QUEUES
from tests.stacks.templates import graphed_by, watched_by


def alarm_named(environment, name):
    alarms = {alarm["AlarmName"]: alarm for alarm in environment.each("CloudWatch::Alarm")}
    return alarms[f"daybell-{environment.name}-{name}"]


@pytest.mark.parametrize(
    ("name", "metrics"),
    [
        ("lateness", {"Lateness"}),
        ("creator-silent", {"CreatorRuns"}),
        ("no-consumer-meal", {"ConsumerCount"}),
        ("dead-letters", {"QueueSize"}),
        ("unconfirmed-sends", {"ExpoErrors", "Unsent"}),
        ("expo-credentials", {"ExpoErrors"}),
        ("mass-retirement", {"TokensRetired"}),
        ("unpublished-events", {"OldestEventSeconds"}),
    ],
)
def test_an_alarm_watches_what_it_is_named_for(dev, name, metrics):
    assert {series.name for series in watched_by(alarm_named(dev, name))} == metrics


@pytest.mark.parametrize(("name", "providers"), [("dev", []), ("prod", ["apns"]), ("guest", ["apns", "fcm"])])
def test_each_configured_provider_is_watched_and_no_other(environments, name, providers):
    def providers_in(series):
        return sorted({provider for each in series if (provider := dict(each.dimensions).get("provider"))})

    environment = environments[name]
    graphed = [series for widget in environment.widgets() for series in graphed_by(widget)]
    assert providers_in(graphed) == providers_in(environment.watched()) == providers
    assert providers_in(watched_by(alarm_named(environment, "unconfirmed-sends"))) == providers
    for provider in providers:
        for alarm in ("direct-credentials", "direct-unavailable"):
            assert providers_in(watched_by(alarm_named(environment, f"{alarm}-{provider}"))) == [provider]


def test_no_alarm_takes_data_that_has_yet_to_arrive_for_zero(prod):
    assert "FILL" not in str(prod.each("CloudWatch::Alarm"))


def test_an_alarm_links_to_the_customers_copy_of_the_runbook(prod):
    assert alarm_named(prod, "lateness")["AlarmDescription"].endswith(
        "https://wiki.example.com/runbook#lateness"
    )


def test_every_alarm_reaches_a_topic_that_lets_cloudwatch_publish(prod):
    topic = prod.output("AlarmTopicArn")
    assert all(
        alarm["AlarmActions"] == alarm["OKActions"] == [topic] for alarm in prod.each("CloudWatch::Alarm")
    )
    statements = prod.only("SNS::TopicPolicy")["PolicyDocument"]["Statement"]
    publishers = [each["Principal"] for each in statements if each["Effect"] == "Allow"]
    assert publishers == [{"Service": "cloudwatch.amazonaws.com"}]
    assert prod.only("SNS::Subscription") == {
        "TopicArn": topic,
        "Protocol": "email",
        "Endpoint": "ops@example.com",
    }


@pytest.mark.parametrize(
    "name", ["creator-silent", "sweeper-silent", "receipts-silent", "no-consumer-safety"]
)
def test_silence_raises_the_alarm(dev, name):
    alarm = alarm_named(dev, name)
    assert (alarm["ComparisonOperator"], alarm["TreatMissingData"]) == ("LessThanThreshold", "breaching")


def test_one_silent_shard_raises_the_alarm_before_what_is_planned_runs_out(prod):
    alarm = alarm_named(prod, "creator-silent")
    assert (alarm["Statistic"], alarm["Threshold"], alarm["Period"]) == ("Sum", 2, 5 * 60)
    assert alarm["Period"] * alarm["EvaluationPeriods"] <= 15 * 60


@pytest.mark.parametrize("queue", QUEUES)
def test_a_queues_consumers_are_counted_on_both_brokers_of_a_pair(prod, queue):
    broker = prod.only("AmazonMQ::Broker")["BrokerName"]
    watched = {series.dimensions for series in watched_by(alarm_named(prod, f"no-consumer-{queue}"))}
    assert watched == {frozenset({("Broker", f"{broker}-{number}"), ("Queue", queue)}) for number in (1, 2)}


def test_each_partitions_consumers_are_counted(guest):
    (series,) = watched_by(alarm_named(guest, "no-consumer-meal-3"))
    assert dict(series.dimensions)["Queue"] == "meal-3"


def test_every_function_is_watched_for_errors(prod):
    watched = {
        dict(each.dimensions)["FunctionName"] for each in watched_by(alarm_named(prod, "function-errors"))
    }
    assert watched == {function["FunctionName"] for function in prod.functions().values()}


def test_no_alarm_has_more_series_than_cloudwatch_takes(prod):
    assert max(len(list(watched_by(alarm))) for alarm in prod.each("CloudWatch::Alarm")) <= 10


def test_the_top_row_says_whether_reminders_go_out_on_time(prod):
    top = {series.name for widget in prod.widgets() if widget["y"] == 0 for series in graphed_by(widget)}
    assert top == {"Messages", "Lateness", "Overdue", "Unsent"}


def test_the_dashboard_shows_whatever_an_alarm_watches(prod):
    graphed = {series.name for widget in prod.widgets() for series in graphed_by(widget)}
    assert {series.name for series in prod.watched()} - graphed == {"Invocations"}  # shown as Receipts
    assert "Receipts" in graphed

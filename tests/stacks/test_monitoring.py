import re

import pytest

from daybell.domain.queues import QUEUES
from tests.stacks.templates import ROOT, graphed_by, watched_by


def alarm_named(environment, name):
    alarms = {alarm["AlarmName"]: alarm for alarm in environment.each("CloudWatch::Alarm")}
    return alarms[f"daybell-{environment.name}-{name}"]


def minutes_to_ring(alarm):
    period = alarm.get("Period") or alarm["Metrics"][-1]["MetricStat"]["Period"]
    return period * alarm["EvaluationPeriods"] // 60


@pytest.mark.parametrize(
    ("name", "metrics"),
    [
        ("lateness", {"Lateness"}),
        ("creator-silent", {"CreatorRuns"}),
        ("no-consumer-meal", {"ConsumerCount"}),
        ("pause-left-on", {"PausedCategories"}),
        ("broker-connections", {"CurrentConnectionsCount"}),
        ("broker-bypassed", {"Bypassed"}),
        ("bypass-failures", {"BypassFailures"}),
        ("missing-names", {"MissingNames"}),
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


def test_only_an_alarm_on_silence_fills_gaps_and_it_needs_more_than_the_latest_period(prod):
    for alarm in prod.each("CloudWatch::Alarm"):
        is_on_silence = alarm["TreatMissingData"] == "breaching"
        assert ("FILL" in str(alarm)) == is_on_silence
        assert not is_on_silence or alarm.get("DatapointsToAlarm", alarm["EvaluationPeriods"]) > 1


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
    "name",
    ["creator-silent", "sweeper-silent", "receipts-silent", "no-consumer-safety", "sending-stopped-safety"],
)
def test_silence_raises_the_alarm_after_as_long_as_the_runbook_says(dev, name):
    """Without FILL, CloudWatch would judge the gaps by older data, and ring later."""
    alarm = alarm_named(dev, name)
    assert (alarm["ComparisonOperator"], alarm["TreatMissingData"]) == ("LessThanThreshold", "breaching")
    (watched,) = (query for query in alarm["Metrics"] if query["ReturnData"])
    assert re.fullmatch(r"FILL\(\w+, 0\)", watched["Expression"])
    title = name.removesuffix("-safety").replace("-", " ").capitalize()
    runbook = (ROOT / "docs/runbook.md").read_text(encoding="utf-8").partition(f"### {title}\n")[2]
    assert re.search(r"(\w+) minutes", runbook)[1].replace("ten", "10") == str(minutes_to_ring(alarm))


def test_each_partition_has_an_alarm_on_its_own_pings(guest):
    for queue in (*QUEUES, "meal-2", "meal-3"):
        (series,) = watched_by(alarm_named(guest, f"sending-stopped-{queue}"))
        assert (series.name, dict(series.dimensions)["queue"]) == ("Pings", queue)


def test_a_pause_rings_after_half_an_hour_without_a_break(dev):
    alarm = alarm_named(dev, "pause-left-on")
    assert (alarm["Statistic"], alarm["Threshold"], minutes_to_ring(alarm)) == ("Minimum", 1, 30)


def test_a_push_that_was_too_late_rings_unless_the_team_expects_some(dev, reviewed):
    (series,) = watched_by(alarm_named(dev, "too-late"))
    assert (series.name, dict(series.dimensions)["reason"]) == ("Unsent", "too_late")
    assert [alarm_named(each, "too-late")["Threshold"] for each in (dev, reviewed)] == [1, 20]


def test_connections_ring_below_the_limit_of_the_brokers_size(dev, prod):
    assert [alarm_named(each, "broker-connections")["Threshold"] for each in (dev, prod)] == [210, 1400]


def test_one_silent_shard_raises_the_alarm_before_what_is_planned_runs_out(prod):
    alarm = alarm_named(prod, "creator-silent")
    runs = alarm["Metrics"][-1]["MetricStat"]
    assert (runs["Stat"], alarm["Threshold"], runs["Period"]) == ("Sum", 2, 5 * 60)
    assert minutes_to_ring(alarm) <= 15


@pytest.mark.parametrize("queue", QUEUES)
def test_a_queues_consumers_are_counted_on_both_brokers_of_a_pair(prod, queue):
    broker = prod.only("AmazonMQ::Broker")["BrokerName"]
    watched = {series.dimensions for series in watched_by(alarm_named(prod, f"no-consumer-{queue}"))}
    assert watched == {frozenset({("Broker", f"{broker}-{number}"), ("Queue", queue)}) for number in (1, 2)}


def test_each_partitions_consumers_are_counted(guest):
    (series,) = watched_by(alarm_named(guest, "no-consumer-meal-3"))
    assert dict(series.dimensions)["Queue"] == "meal-3"


@pytest.mark.parametrize("metric", ["Errors", "Throttles"])
def test_every_function_is_watched(largest, metric):
    watched = (series for alarm in largest.each("CloudWatch::Alarm") for series in watched_by(alarm))
    names = {dict(series.dimensions)["FunctionName"] for series in watched if series.name == metric}
    assert names == {function["FunctionName"] for function in largest.functions().values()}


def test_no_alarm_has_more_series_than_cloudwatch_takes(largest):
    assert max(len(list(watched_by(alarm))) for alarm in largest.each("CloudWatch::Alarm")) <= 10


def test_the_dashboard_has_every_alarm_and_at_most_100_in_a_widget(largest):
    shown = [widget["properties"]["alarms"] for widget in largest.widgets() if widget["type"] == "alarm"]
    assert sorted(arn for some in shown for arn in some) == sorted(
        f"{key}.Arn" for key in largest.all("CloudWatch::Alarm")
    )
    assert max(map(len, shown)) == 100


def test_a_migration_rings_after_half_an_hour_without_progress(dev):
    alarm = alarm_named(dev, "migration-stuck")
    assert (alarm["MetricName"], alarm["Threshold"]) == ("MigrationStalledSeconds", 30 * 60)


def test_the_top_row_says_whether_reminders_go_out_on_time(prod):
    top = {series.name for widget in prod.widgets() if widget["y"] == 0 for series in graphed_by(widget)}
    assert top == {"Messages", "Lateness", "Overdue", "Bypassed", "Unsent"}


def test_phone_alarms_are_graphed_under_that_name_and_wake_nobody(prod):
    titled = [each for each in prod.widgets() if "phone alarms" in each["properties"]["title"].lower()]
    graphed = {series.name for widget in titled for series in graphed_by(widget)}
    assert graphed == {"PhoneAlarmsRung", "SilentPushes", "StalePhoneAlarms"}
    assert graphed.isdisjoint(
        series.name for alarm in prod.each("CloudWatch::Alarm") for series in watched_by(alarm)
    )


def test_the_dashboard_shows_whatever_an_alarm_watches(prod):
    graphed = {series.name for widget in prod.widgets() for series in graphed_by(widget)}
    assert {series.name for series in prod.watched()} - graphed == {"Invocations"}  # shown as Receipts
    assert "Receipts" in graphed

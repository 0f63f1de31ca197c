"""`daybell doctor`. Each test really causes a failure, and checks that the doctor finds it."""

from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import timedelta
from functools import partial
from types import SimpleNamespace

import pytest

from daybell import wiring
from daybell.adapters.push.expo import Expo
from daybell.domain.queues import QUEUES
from daybell.local.aws.runtime import invoke
from daybell.local.aws.trigger import Poller, running
from daybell.local.dev.exchange import Response
from daybell.local.dev.front import Front
from daybell.local.sandbox import Fault
from daybell.local.servers import ActiveMqServer
from daybell.operations.doctor import zone_rules
from daybell.settings import Settings
from tests.fail_points import fail_point
from tests.waiting import until
from tests.world import at, token


@pytest.fixture
def run_doctor(daybell):
    """Returns a function that runs the doctor and returns its checks by name.

    By default it doesn't wait for the consumers, so their check fails unless they answer at once.
    """

    def run(world, wait="0"):
        ran = daybell(world, "doctor", "--json", "--wait", wait)
        checks = {check["name"]: SimpleNamespace(**check) for check in ran.json["items"]}
        assert ran.code == any(check.result == "failed" for check in checks.values())
        assert all(check.fix for check in checks.values() if check.result in ("failed", "warning"))
        return checks

    return run


@pytest.fixture
def start_live_world(make_world):
    """Returns a function that starts a world on the real clock and broker, with consumers on the given queues."""
    stack = ExitStack()

    def start(broker, queues, **settings):
        settings |= {"broker_urls": [broker.url], "broker_timeout_seconds": 30}
        world = make_world(clock=wiring.SystemClock(), **settings)
        consume = partial(invoke, "consumer", services=world.services)
        pollers = [Poller(broker.url, queue, consume) for queue in queues]
        stack.enter_context(running(*pollers))
        until(lambda: all(poller.subscribed.is_set() for poller in pollers))
        world.simulation.run("creator")
        world.simulation.run("sweeper")
        return world

    with stack:
        yield start


def results(checks, *names):
    return [checks[name].result for name in names]


def test_a_sound_deployment_passes_and_nobody_gets_a_push(start_live_world, activemq, run_doctor):
    world = start_live_world(activemq, [*QUEUES, "meal-2"], partitions={"meal": 2})
    world.register()

    checks = run_doctor(world, wait="60")

    del checks["tzdata"]  # which depends on today's date
    assert checks.pop("push credentials").result == "skipped"
    assert {name: check.result for name, check in checks.items()} == dict.fromkeys(
        [
            "database",
            "schema",
            "indexes",
            "migrations",
            "switches",
            "names",
            "devices",
            "creator",
            "sweeper",
            "expo",
            "broker",
            "consumers",
            "delay",
        ],
        "ok",
    )
    assert world.pushes() == []


def test_a_category_or_template_that_is_in_use_and_gone_is_named_and_counted(world, run_doctor):
    world.crowd(3, "09:00", template="lunch")
    assert run_doctor(world)["names"].result == "ok"
    users = world.collection("User")
    users.update_many({"_id": {"$ne": "u0"}}, {"$set": {"reminders.0.category": "pills"}})
    users.update_one({"_id": "u0"}, {"$set": {"reminders.0.template": "dose"}})

    check = run_doctor(world)["names"]
    counts = [each for run in world.simulation.runs_until(at("09:01")) for each in run]

    assert check.result == "failed"
    assert "categories.pills (2 reminders), templates.dose (1 reminder)" in check.detail
    assert sum(each.get("MissingNames", 0) for each in counts) == 3
    assert len(world.pushes()) == 3


def test_a_name_that_a_default_an_override_or_a_broadcast_uses_is_missed_too(world, run_doctor, daybell):
    world.register()
    world.admin("PUT", "/templates/tip", {"en": {"wordings": [{"title": "Hi"}]}})
    world.admin("PUT", "/defaults/water", {"template": "tip", "schedule": {"times": ["09:00"]}})
    world.admin("PUT", "/broadcasts/news", {"template": "tip", "at": "2027-01-15T09:00Z"})
    world.ok("PATCH", "/reminders/water", {"template": "tip"})
    assert run_doctor(world)["names"].result == "ok"
    world.collection("Template").delete_many({})

    for_everyone = "templates.tip (default water), templates.tip (broadcast news)"
    assert f"templates.tip (1 reminder), {for_everyone}" in run_doctor(world)["names"].detail
    assert for_everyone in daybell(world, "status").text


def test_a_default_that_cannot_be_read_is_named(world, run_doctor, daybell):
    world.admin("PUT", "/defaults/water", {"title": "Drink", "schedule": {"times": ["09:00"]}})
    world.collection("Control").update_one(
        {"_id": "shared"}, {"$set": {"defaults.0.made": [], "revision": "x"}}
    )
    for text in (run_doctor(world)["names"].detail, daybell(world, "status").text):
        assert "can't be read: default water." in text


def test_queues_with_no_consumer_and_a_broker_with_its_scheduler_off_are_both_found(
    start_live_world, run_doctor, tmp_path
):
    with ActiveMqServer(tmp_path, scheduler=False) as broker:
        world = start_live_world(broker, set(QUEUES) - {"mood"}, partitions={"meal": 2})
        silent = ": meal-2, mood."
        checks = until(
            lambda: (found := run_doctor(world, wait="2"))["consumers"].detail.endswith(silent) and found
        )

    assert results(checks, "broker", "consumers", "delay") == ["ok", "failed", "failed"]
    assert 'schedulerSupport="true"' in checks["delay"].fix


def test_a_scheduler_that_never_fires_is_found(world, run_doctor, monkeypatch):
    dropped = []

    def deliver_unless_delayed(frames):
        for frame in frames:
            if frame.due <= world.clock.now():
                world.services.db.last_times.note(f"ping/{frame.queue}", world.clock.now(), frame.ping)
            else:
                dropped.append(frame)
        world.clock.sleep_until(world.clock.now() + timedelta(milliseconds=5))

    monkeypatch.setattr(world.queue, "enqueue", deliver_unless_delayed)

    checks = run_doctor(world)

    assert len(dropped) == len(QUEUES)
    assert results(checks, "consumers", "delay") == ["ok", "failed"]
    assert "hasn't arrived" in checks["delay"].detail


def test_a_broker_that_is_down_is_found_and_what_needs_it_is_skipped(make_world, run_doctor, closed_port):
    checks = run_doctor(make_world(broker_urls=[f"stomp://127.0.0.1:{closed_port}"]))

    assert results(checks, "database", "broker", "consumers", "delay") == [
        "ok",
        "failed",
        "skipped",
        "skipped",
    ]


def test_a_database_that_is_down_is_found_and_the_rest_is_still_checked(
    world, run_doctor, closed_port, monkeypatch
):
    settings = Settings(
        mongo_uri=f"mongodb://127.0.0.1:{closed_port}",
        database_timeout_seconds=0.1,
        expo_url=world.sandbox.url,
    )
    with closing(wiring.build(settings, broker=world.queue)) as services:
        monkeypatch.setattr(world, "services", services)
        checks = run_doctor(world)

    assert results(checks, "database", "indexes", "consumers") == ["failed", "skipped", "skipped"]
    assert results(checks, "expo", "broker") == ["ok", "ok"]


@pytest.mark.parametrize(("collection", "index"), [("Token", "one_owner"), ("Message", "expiry")])
def test_a_missing_index_is_named_and_the_sweeper_mends_it(world, run_doctor, collection, index):
    world.collection(collection).drop_index(index)
    try:
        check = run_doctor(world)["indexes"]
    finally:
        world.simulation.run("sweeper")

    assert (check.result, check.detail) == ("failed", f"Missing: Notification{collection}.{index}.")
    assert run_doctor(world)["indexes"].result == "ok"


def test_a_migration_is_a_warning_until_it_fails_or_makes_no_progress_for_half_an_hour(
    make_world, run_doctor
):
    world = make_world(retention_days=7)
    no_time_to_migrate = timedelta(seconds=world.services.settings.database_timeout_seconds)
    seen = []
    try:
        for instant in ("00:00", "00:29", "00:30"):
            world.clock.sleep_until(at(instant))
            invoke("sweeper", {}, world.services, no_time_to_migrate)
            seen.append(run_doctor(world)["migrations"].result)
        with fail_point(world.collection("Message"), ["createIndexes"], errorCode=13, skip=1):
            world.simulation.run("sweeper")
        checks = run_doctor(world)
    finally:
        make_world().simulation.run("sweeper")

    assert seen == ["warning", "warning", "failed"]
    assert checks["migrations"].detail == (
        "18 steps left, beginning with migration 2: build NotificationMessage.expiry. "
        "The last try failed (MongoDB: OperationFailure 13)."
    )
    assert results(checks, "indexes", "migrations") == ["ok", "failed"]  # The stand-in does the work.


def test_a_database_that_the_sweeper_has_not_set_up_is_found(world, mongo, run_doctor, monkeypatch):
    settings = Settings(mongo_uri=mongo.uri, database="never_set_up", expo_url=world.sandbox.url)
    with closing(wiring.build(settings, broker=world.queue)) as services:
        monkeypatch.setattr(world, "services", services)
        checks = run_doctor(world)

    assert results(checks, "database", "schema", "migrations", "creator") == [
        "ok",
        "failed",
        "warning",
        "skipped",
    ]
    assert "api" not in checks


def test_unreadable_switches_are_found_and_the_fix_mends_them(world, run_doctor, daybell):
    world.collection("Control").insert_one({"_id": "switches", "paused": "meal"})

    check = run_doctor(world)["switches"]
    daybell(world, "resume")

    assert (check.result, "`daybell resume`" in check.fix) == ("failed", True)
    assert run_doctor(world)["switches"].result == "ok"


def test_a_scheduled_function_fails_after_three_missed_runs(world, run_doctor):
    assert results(run_doctor(world), "creator", "sweeper") == ["failed", "failed"]
    world.simulation.run("creator")
    world.simulation.run("sweeper")

    world.run_until("00:07")

    assert results(run_doctor(world), "creator", "sweeper") == ["ok", "failed"]


@pytest.mark.parametrize(("ours", "result"), [("right", "ok"), ("revoked", "failed"), (None, "failed")])
def test_an_access_token_that_expo_refuses_is_found(world, run_doctor, monkeypatch, ours, result):
    world.sandbox.access_token = "right"
    expo = Expo(world.services.settings, lambda: ours)
    monkeypatch.setattr(world, "services", replace(world.services, expo=expo))

    check = run_doctor(world)["expo"]

    assert check.result == result
    assert result == "ok" or "access token" in check.fix


def test_an_expo_that_cannot_be_reached_is_not_blamed_on_the_token(world, run_doctor):
    world.sandbox.fail(Fault.REFUSE)

    check = run_doctor(world)["expo"]

    assert check.result == "failed"
    # The sandbox can't see a refused connection, so this shows that the fault fired.
    assert "(unreachable)" in check.detail
    assert "NAT" in check.fix


def test_a_bad_key_for_one_platform_fails_until_a_later_push_gets_through(world, run_doctor):
    world.register(device="iphone", platform="ios")
    world.register(device="pixel", platform="android")
    world.remind("00:10", "01:00")
    world.sandbox.fail_receipt(token("u1-iphone"), "InvalidCredentials")
    world.run_until("00:40")

    check = run_doctor(world)["push credentials"]
    assert (check.result, check.detail) == ("failed", "1 recent message refused over credentials (ios).")
    assert "eas credentials" in check.fix
    assert world.sandbox.unfired_faults == []

    world.sandbox.reinstall(token("u1-iphone"))
    world.run_until("01:30")
    assert run_doctor(world)["push credentials"].result == "warning"


@pytest.mark.parametrize(("days", "result"), [(-1, "ok"), (1, "warning"), (400, "failed")])
def test_the_installed_tzdata_grows_old(make_world, run_doctor, days, result):
    world = make_world(start=f"{zone_rules.expiry() + timedelta(days=days):%Y-%m-%dT%H:%M}")

    assert run_doctor(world)["tzdata"].result == result


def test_each_failure_is_printed_with_its_fix(world, daybell):
    world.simulation.run("creator")

    text = daybell(world, "doctor", "--wait", "0").text

    assert "failed sweeper The sweeper has never finished. Fix: It is due every 2 min" in text
    assert text.endswith("2 checks failed.")


def test_an_api_function_that_cannot_start_is_a_finding(command):
    crashed = {"statusCode": 500, "headers": {}, "body": '{"message": "Internal Server Error"}'}
    with Front(0, lambda _: Response.of_handler(crashed)) as gateway:
        ran = command(gateway.url, "doctor")

    assert ran.code == 1
    assert "failed api The api function fails (HTTP 500). Fix:" in ran.text

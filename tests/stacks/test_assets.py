"""Runs the synthesized functions as their template describes them, on Python 3.13 under AWS's runtime client."""

import json
import sys
from datetime import timedelta

import pytest
from pymongo import MongoClient

from daybell.domain.messages.frame import Frame
from daybell.domain.queues import CATEGORY_QUEUES, QUEUES
from daybell.local.aws.runtime import mq_event
from daybell.local.sandbox import Fault
from daybell.local.sandbox.direct import DirectFault
from daybell.operations.doctor.ping import Arrivals, Ping, check_delay
from daybell.telemetry import NAMESPACE
from daybell.wiring import SystemClock
from tests.sandbox_faults import every_fault_fires
from tests.stacks.deployed import EXPO_TOKEN, Deployed
from tests.stacks.runtime import FunctionError
from tests.stacks.tls import LOGIN

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="AWS's runtime client runs on Linux only")

now = SystemClock().now
TITLE = "Take your lithium"
NATIVE_TOKEN = "c0ffee" * 10


@pytest.fixture(scope="module")
def aws(prod, mongo, tmp_path_factory):
    with Deployed() as deployed:
        deployed.start(prod, mongo.uri, tmp_path_factory.mktemp("deployed"))
        with every_fault_fires(deployed.sandbox), every_fault_fires(deployed.apns):
            yield deployed


@pytest.fixture(scope="module")
def database(mongo):
    with MongoClient(mongo.uri, tz_aware=True) as client:
        yield client["deployed"]


@pytest.fixture(scope="module")
def migration_call(aws):
    """The parameters with which the deploy invokes the sweeper."""
    return json.loads(aws.environment.only("Custom::AWS")["Create"])["parameters"]


@pytest.fixture(scope="module")
def message_indexes(aws, migration_call, database):
    """Runs the deploy's migration on an empty database, and returns the indexes of the messages."""
    assert database.list_collection_names() == []
    aws.invoke(migration_call["FunctionName"], json.loads(migration_call["Payload"]))
    return database["NotificationMessage"].index_information()


@pytest.fixture(scope="module")
def locked_out(aws):
    """Environment variables under which a function can't connect to MongoDB."""
    secret = aws.store_secret("locked-out", f"mongodb://{aws.refusing_address()}")
    return {"DAYBELL_MONGO_SECRET": secret, "DAYBELL_DATABASE_TIMEOUT_SECONDS": "0.1"}


@pytest.fixture(scope="module")
def sent_on_each_queue(aws, message_indexes):
    """Sends one reminder through each queue, and returns when each was due."""
    register(aws, "ana")
    due = {queue: remind(aws, "ana", queue, seconds=2) for queue in CATEGORY_QUEUES}
    while len(aws.sandbox.accepted) < len(CATEGORY_QUEUES):
        aws.poll()
    return due


@pytest.fixture(scope="module")
def creator_counts(aws, message_indexes, database):
    """Runs every creator shard while one user has a reminder to plan, and returns each shard's counts."""
    register(aws, "ben")
    remind(aws, "ben", "meal", seconds=20 * 60)
    database["NotificationMessage"].delete_many({"userId": "ben"})
    database["NotificationUser"].update_one({"_id": "ben"}, {"$set": {"cursor": now()}})
    return aws.run_schedules("creator")


@pytest.fixture(scope="module")
def receipts_checked(aws, sent_on_each_queue, database):
    """Pushes to an uninstalled app, then checks receipts twice: with Expo down, and with Expo up."""
    aws.sandbox.uninstall(register(aws, "cai"))
    push_now(aws, "cai")
    counts = []
    for fault in (Fault.REFUSE, None):
        database["NotificationMessage"].update_many({"status": "success"}, {"$set": {"checkAt": now()}})
        aws.sandbox.fail(fault) if fault else aws.sandbox.recover()
        counts += aws.run_schedules("receipts")
    assert ["ExpoErrors" in str(each) for each in counts] == [True, False]
    assert aws.sandbox.unfired_faults == []


@pytest.fixture(scope="module")
def all_faults_caused(aws, sent_on_each_queue, creator_counts, receipts_checked, locked_out, mongo, database):
    """Causes every fault that has a metric. It kills the broker, so the tests that use it come last."""
    register(aws, "dev")
    aws.request("POST", "/v1/me/test", user="dev")
    aws.request("DELETE", "/v1/me/devices/phone", user="dev")
    aws.poll()
    trouble_apns(aws)
    for fault in (Fault.UNAUTHORIZED, Fault.THROTTLE, Fault.ACCEPT_THEN_504):
        aws.sandbox.fail(fault)
        push_now(aws, "ana")
    assert aws.sandbox.unfired_faults == []
    fail_a_probe(aws)
    lose_a_secret(aws, mongo.uri)
    lose_a_category(aws, database)
    leave_a_dose_unanswered_then_take_it(aws, database)
    ring_an_alarm_and_leave_one_stale(aws, database)
    be_too_late(aws, database)
    early, due = (Frame(queue="meal", due=now() + timedelta(hours=hours), ids=("a",)) for hours in (1, 0))
    aws.invoke(aws.consumer("meal"), mq_event([early.model_dump_json().encode(), b"not a frame"]))
    aws.cold_start(aws.consumer("meal"), **locked_out).invoke(mq_event([due.model_dump_json().encode()]))
    aws.broker.kill()
    register(aws, "gil")
    aws.request("POST", "/v1/me/test", user="gil")
    aws.run_schedules("sweeper")
    for name, _, event in aws.lambda_api.invocations:
        [consumer] = [
            id_ for id_, each in aws.environment.functions().items() if each["FunctionName"] == name
        ]
        aws.invoke(consumer, event)
    aws.lambda_api.denies = True
    aws.request("POST", "/v1/me/test", user="ana")
    aws.run_schedules("sweeper")
    database["NotificationControl"].update_one({"_id": "switches"}, {"$set": {"paused": 7}}, upsert=True)
    aws.run_schedules("sweeper")


def trouble_apns(aws):
    """Ends with a push that falls back to Expo, so that nothing is left to send."""
    register_iphone(aws, "fay", expo=False)
    aws.apns.fail_token(NATIVE_TOKEN, "BadDeviceToken")
    aws.apns.fail(DirectFault.BAD_CREDENTIAL)
    push_until(aws, "fay", "Unsent")
    aws.apns.reinstall(NATIVE_TOKEN)
    aws.apns.fail(DirectFault.ERROR_500)
    push_until(aws, "fay", "Unsent")
    register_iphone(aws, "fay", expo=True)
    aws.apns.fail(DirectFault.REFUSE)
    push_until(aws, "fay", "FellBack")
    aws.apns.recover()


def register_iphone(aws, user, *, expo):
    device = {"native": {"provider": "apns", "token": NATIVE_TOKEN}, "timezone": "UTC"}
    device |= {"token": f"ExponentPushToken[{user}]"} if expo else {}
    assert aws.request("PUT", "/v1/me/devices/phone", device, user=user)[0] == 200


def push_until(aws, user, metric):
    """Sends a test push, and runs the consumers until one counts this metric."""
    assert aws.request("POST", "/v1/me/test", user=user)[0] == 200
    while metric not in aws.poll():
        pass


def fail_a_probe(aws):
    aws.sandbox.fail(Fault.ERROR_500, times=None)
    push_now(aws, "ana")
    aws.sandbox.recover()


def lose_a_category(aws, database):
    register(aws, "renamed")
    remind(aws, "renamed", "safety", seconds=600)
    database["NotificationUser"].update_one({"_id": "renamed"}, {"$set": {"reminders.0.category": "gone"}})
    register(aws, "renamed")


def leave_a_dose_unanswered_then_take_it(aws, database):
    register(aws, "mum")
    due = remind(aws, "mum", "safety", seconds=2, escalateAfterMinutes=5)
    while not (sent := database["NotificationMessage"].find_one({"userId": "mum", "status": "success"})):
        aws.poll()
    earlier = due - timedelta(minutes=10)
    database["NotificationUser"].update_one(
        {"_id": "mum"}, {"$set": {"reminders.0.state.escalatesSince": earlier}}
    )
    database["NotificationWatch"].update_one(
        {"userId": "mum"}, {"$set": {"countsFrom": earlier, "wakeAt": earlier}}
    )
    aws.run_schedules("sweeper")
    aws.request("POST", f"/v1/me/messages/{sent['_id']}/opened", user="mum")
    aws.request("PUT", f"/v1/me/reminders/safety/done/{sent['localDate']}", user="mum")


def ring_an_alarm_and_leave_one_stale(aws, database):
    register(aws, "eva")
    path, daily = "/v1/me/devices/phone/alarms", {"times": [f"{now() + timedelta(hours=6):%H:%M}"]}
    aws.request(
        "PUT", "/v1/users/eva/reminders/pill", {"category": "safety", "title": TITLE, "schedule": daily}
    )
    for seconds in (2, 8, 32):  # On a busy machine the dose may be past before it is armed.
        due = remind(aws, "eva", "safety", seconds=seconds)
        listed = aws.request("GET", path, user="eva")[1]["items"]
        aws.request("PUT", path, {"sequence": seconds, "armed": listed}, user="eva")
        if now() < due:
            break
    while not database["NotificationMessage"].find_one({"userId": "eva", "provider": "device"}):
        aws.poll()
    aws.request("PATCH", "/v1/users/eva", {"enabled": False})
    database["NotificationToken"].update_one({"userId": "eva"}, {"$set": {"alarms.reportAt": now()}})
    aws.run_schedules("sweeper")
    aws.request("DELETE", "/v1/users/eva/devices/phone")


def be_too_late(aws, database):
    register(aws, "late")
    aws.request("POST", "/v1/me/test", user="late")
    messages = database["NotificationMessage"]
    messages.update_one({"userId": "late"}, {"$set": {"scheduledAt": now() - timedelta(hours=2)}})
    while not messages.find_one({"userId": "late", "reason": "too_late"}):
        aws.poll()


def lose_a_secret(aws, mongo_uri):
    secret = aws.store_secret("short-lived", mongo_uri)
    consumer = aws.cold_start(
        aws.consumer("meal"), DAYBELL_MONGO_SECRET=secret, DAYBELL_SECRET_REFRESH_SECONDS="0"
    )
    consumer.invoke(mq_event([]))
    aws.delete_secret(secret)
    consumer.invoke(mq_event([]))


def register(aws, user):
    token = f"ExponentPushToken[{user}]"
    status, body = aws.request("PUT", "/v1/me/devices/phone", {"token": token, "timezone": "UTC"}, user=user)
    assert status == 200, body
    return token


def remind(aws, user, category, *, seconds, **fields):
    """Sets a reminder for `seconds` from now, and returns when it is due.

    On a busy machine that instant may pass before the request is handled. It then tries again with a later one.
    """
    while True:
        due = (now() + timedelta(seconds=seconds)).replace(microsecond=0)
        reminder = {"category": category, "title": TITLE, "schedule": {"at": f"{due:%Y-%m-%dT%H:%M:%S}"}}
        status, body = aws.request("PUT", f"/v1/users/{user}/reminders/{category}", reminder | fields)
        if now() < due:
            assert status == 200, body
            return due
        aws.request("DELETE", f"/v1/users/{user}/reminders/{category}")
        seconds *= 2


def push_now(aws, user):
    requests = len(aws.sandbox.answered)
    assert aws.request("POST", "/v1/me/test", user=user)[0] == 200
    while len(aws.sandbox.answered) == requests:
        aws.poll()


def test_before_atlas_lets_it_in_the_deploys_call_ends_in_an_answer_that_fails_no_deploy(
    aws, migration_call, locked_out
):
    with pytest.raises(FunctionError, match="UnavailableError"):
        aws.cold_start(migration_call["FunctionName"], **locked_out).invoke(
            json.loads(migration_call["Payload"])
        )
    assert migration_call["InvocationType"] == "RequestResponse"


def test_the_deploy_builds_the_indexes_with_the_environments_retention(message_indexes):
    assert message_indexes["expiry"]["expireAfterSeconds"] == timedelta(days=7).total_seconds()


def test_health_answers(aws, message_indexes):
    assert aws.request("GET", "/health") == (200, {"status": "ok"})


def test_a_reminder_goes_from_the_api_through_each_queue_to_expo_and_never_early(aws, sent_on_each_queue):
    sent = {
        each.push["data"]["daybell"]["category"]: each
        for each in aws.sandbox.accepted[: len(CATEGORY_QUEUES)]
    }
    assert sent.keys() == set(CATEGORY_QUEUES)
    for queue, accepted in sent.items():
        assert (accepted.push["to"], accepted.push["title"]) == ("ExponentPushToken[ana]", TITLE)
        assert accepted.at >= sent_on_each_queue[queue]


def test_the_layer_signs_in_to_apns_with_the_key_in_its_secret(aws, sent_on_each_queue):
    register_iphone(aws, "eve", expo=True)
    push_until(aws, "eve", "Accepted")
    assert [push.token for push in aws.apns.accepted] == [NATIVE_TOKEN]


def test_between_them_the_shards_plan_a_user_once(creator_counts, database):
    assert [counts["CreatorRuns"] for counts in creator_counts] == [1, 1]
    assert sum(counts.get("Planned", 0) for counts in creator_counts) == 1
    assert database["NotificationMessage"].count_documents({"userId": "ben"}) == 1


def test_a_receipt_retires_a_dead_token(aws, receipts_checked):
    (device,) = aws.request("GET", "/v1/users/cai/devices")[1]["items"]
    assert (device["active"], device["retiredReason"]) == (False, "device_not_registered")


def test_the_api_function_can_check_the_database_the_schedules_and_expo_for_the_doctor(aws, creator_counts):
    aws.run_schedules("sweeper")
    checks = [
        check
        for path in ("checks", "checks/expo", "checks/direct/apns")
        for check in aws.request("GET", f"/v1/admin/{path}")[1]["items"]
    ]
    passed = {check["name"] for check in checks if check["result"] == "ok"}
    assert passed >= {
        "database",
        "schema",
        "indexes",
        "migrations",
        "switches",
        "creator",
        "sweeper",
        "expo",
        "apns",
        "event bus",
    }, checks


def test_the_doctors_ping_goes_from_the_api_function_through_the_scheduler_to_every_consumer(
    aws, sent_on_each_queue
):
    ping = Ping.model_validate(aws.request("POST", "/v1/admin/pings", {"delaySeconds": 2})[1])
    assert ping.failure is None
    arrivals = Arrivals(queues={})
    while arrivals.queues.keys() != set(QUEUES):
        aws.poll()
        arrivals = Arrivals.model_validate(aws.request("GET", f"/v1/admin/pings/{ping.nonce}")[1])
    assert check_delay(ping, arrivals).result == "ok"


def test_without_the_broker_the_sweeper_invokes_a_consumer_and_does_not_wait_for_it(aws, all_faults_caused):
    assert {kind for _, kind, _ in aws.lambda_api.invocations} == {"Event"}
    assert [each.push["to"] for each in aws.sandbox.accepted].count("ExponentPushToken[gil]") == 1
    assert "Lambda: AccessDeniedException" in aws.logs()


def test_every_metric_that_is_watched_in_our_namespace_was_emitted_with_the_same_dimensions(
    aws, all_faults_caused
):
    watched = {series for series in aws.environment.watched() if not series.namespace.startswith("AWS/")}
    emitted = aws.emitted()
    assert {series.namespace for series in watched} == {NAMESPACE}
    assert [series for series in watched if not any(map(series.matches, emitted))] == []


def test_the_logs_hold_no_secret_token_or_text(aws, all_faults_caused):
    logs = aws.logs()
    assert '"finished"' in logs
    private = (LOGIN[1], EXPO_TOKEN, "mongodb://", "PRIVATE KEY", "PushToken", NATIVE_TOKEN, TITLE)
    assert [text for text in private if text in logs] == []

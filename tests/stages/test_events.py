"""Events go through moto's EventBridge and a real rule to a queue. Its faults are injected where botocore sends."""

import json
import socket
from dataclasses import replace
from datetime import timedelta

import boto3
import pytest
from botocore.exceptions import EndpointConnectionError
from moto import mock_aws

from daybell.adapters.events import EventBridge
from daybell.adapters.mongo.outbox import Outbox
from daybell.domain.messages import transitions
from daybell.local.aws.runtime import invoke
from daybell.stages.commit import commit
from daybell.stages.publish import publish_own
from tests.loop import TODAY, Loop
from tests.waiting import until
from tests.world import COLLECTIONS, at, token


class Backend:
    """The team's bus, with a rule that sends Daybell's events to a queue."""

    def __init__(self):
        events, self._sqs = boto3.client("events"), boto3.client("sqs")
        self._queue = self._sqs.create_queue(QueueName="backend")["QueueUrl"]
        arn = self._sqs.get_queue_attributes(QueueUrl=self._queue, AttributeNames=["QueueArn"])["Attributes"]
        events.create_event_bus(Name="health")
        events.put_rule(Name="all", EventBusName="health", EventPattern=json.dumps({"source": ["daybell"]}))
        events.put_targets(
            Rule="all", EventBusName="health", Targets=[{"Id": "queue", "Arn": arn["QueueArn"]}]
        )

    def take(self):
        """Returns the details of the events that have arrived since the last call."""
        found = []
        while batch := self._sqs.receive_message(QueueUrl=self._queue, MaxNumberOfMessages=10).get(
            "Messages"
        ):
            found += [json.loads(message["Body"]) for message in batch]
            for message in batch:
                self._sqs.delete_message(QueueUrl=self._queue, ReceiptHandle=message["ReceiptHandle"])
        assert all(each["detail-type"] == each["detail"]["type"] for each in found)
        return [each["detail"] for each in found]

    def types(self):
        return sorted(each["type"] for each in self.take())


class SetUpByTheBackend(Loop):
    """Its reminders are set without the event that the app's change would have."""

    def remind(self, *times, user="u1", label="lunch", **fields):
        body = {"category": "meal", "title": "Lunch time", "schedule": {"times": times}} | fields
        return self.backend("PUT", f"/reminders/{label}", body, user=user)


@pytest.fixture
def backend():
    with mock_aws():
        yield Backend()


@pytest.fixture
def loop(make_world, backend):
    loop = make_world(SetUpByTheBackend, event_bus="health")
    loop.register()
    loop.pill()
    return loop


def refuse(monkeypatch, loop, is_refused):
    """Makes PutEvents answer 200 with an error for some entries, or raise if `is_refused` does."""
    client = loop.services.bus._client
    put_events = client.put_events

    def in_part(Entries):  # noqa: N803
        failure = {"ErrorCode": "ThrottlingException"}
        results = [
            failure if is_refused(json.loads(each["Detail"])) else put_events(Entries=[each])["Entries"][0]
            for each in Entries
        ]
        return {"FailedEntryCount": results.count(failure), "Entries": results}

    monkeypatch.setattr(client, "put_events", in_part)


def unreachable(_):
    raise EndpointConnectionError(endpoint_url="the bus")


def unpublished(loop):
    return sum(
        loop.collection(name).count_documents({"unpublished.0": {"$exists": True}}) for name in COLLECTIONS
    )


def test_each_kind_of_change_reaches_the_queue_at_once_and_a_repeat_does_not(loop, backend):
    def published(change):
        change()
        [detail] = backend.take()
        change()
        assert backend.take() == []
        assert (detail.pop("userId"), bool(detail.pop("id")), detail.pop("at")[:10]) == ("u1", True, TODAY)
        return detail

    loop.register(device="d2")
    loop.pill(escalate=60)
    loop.run_until("08:00")
    id_ = next(each["id"] for each in loop.messages() if each["deviceId"] == "d1")
    dose = {"label": "pill", "localDate": TODAY, "slot": "08:00"}
    on_the_phone = dose | {"deviceId": "d1"}

    assert (
        published(lambda: loop.ok("POST", f"/messages/{id_}/opened"))
        == {"type": "occurrence.opened"} | on_the_phone
    )
    for minutes in (10, 5):
        snoozed = published(
            lambda minutes=minutes: loop.ok("POST", f"/messages/{id_}/snooze", {"minutes": minutes})
        )
        assert snoozed == {"type": "occurrence.snoozed"} | on_the_phone
    assert (
        published(lambda: loop.run_until("10:00"))
        == {"type": "occurrence.unanswered", "caregivers": 0} | dose
    )
    assert published(loop.answer) == {"type": "occurrence.done"} | dose
    assert published(loop.undo) == {"type": "occurrence.undone"} | dose
    assert published(lambda: loop.answer(None, "skipped")) == {
        "type": "occurrence.skipped",
        "label": "pill",
        "localDate": TODAY,
    }
    assert published(lambda: loop.patch(discreet=True)) == {"type": "user.changed", "fields": ["discreet"]}
    retired = {"type": "device.retired", "deviceId": "d1", "reason": "logged_out"}
    assert published(lambda: loop.ok("DELETE", "/devices/d1")) == retired
    assert published(lambda: loop.ok("DELETE", "")) == {"type": "user.erased"}
    assert unpublished(loop) == 0


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda loop: loop.register(permission="denied"), "permission_denied"),
        (lambda loop: loop.register("u2", token=token("u1-d1")), "token_moved"),
        (lambda loop: [loop.register(device=f"new{number}") for number in range(10)], "too_many_devices"),
    ],
)
def test_a_login_that_retires_a_device_says_whose(loop, backend, change, reason):
    loop.run_until("07:01")
    change(loop)

    assert [(each["userId"], each["deviceId"], each["reason"]) for each in backend.take()] == [
        ("u1", "d1", reason)
    ]


@pytest.mark.parametrize("at_once", [True, False])
def test_a_dead_token_fails_its_message_and_retires_its_device(loop, backend, at_once):
    loop.sandbox.uninstall(token("u1-d1"), at_once=at_once)
    loop.run_until("12:00")

    events = backend.take()
    assert sorted((each["type"], each["reason"]) for each in events) == [
        ("device.retired", "device_not_registered"),
        ("message.failed", "device_not_registered"),
    ]
    assert "Warfarin" not in str(events)
    assert "PushToken" not in str(events)


def test_an_update_that_lost_has_no_event(loop, backend):
    loop.run_until("07:45")
    [stale] = loop.services.db.messages.newest("u1", 10)
    loop.run_until("08:01")
    invocation = loop.new_invocation()

    assert commit(invocation, [transitions.failed(stale, "expo_error")]) == []
    publish_own(invocation)
    loop.simulation.run("sweeper")
    assert backend.take() == []


def test_entries_that_fail_inside_a_200_are_published_by_the_sweeper(loop, backend, monkeypatch):
    for number in range(25):
        loop.remind("08:00", label=f"r{number}", lateLimitMinutes=1)
    loop.run_until("07:59")
    loop.clock.sleep_until(at("08:05"))
    with monkeypatch.context() as patch:
        refuse(patch, loop, lambda detail: int(detail["label"][1:]) % 2)
        loop.simulation.run("consumer")
        first = backend.take()
        loop.clock.sleep_until(at("08:11"))
        [counts] = loop.simulation.run("sweeper")
    assert (len(first), counts["EventsFailed"], counts["OldestEventSeconds"]) == (13, 12, 360)
    report = loop.call("GET", "/v1/admin/status").body
    assert (report["events"]["unpublished"], "events" in [each["name"] for each in report["findings"]]) == (
        12,
        True,
    )

    loop.simulation.run("sweeper")
    both = first + backend.take()
    assert (len(both), len({each["label"] for each in both}), unpublished(loop)) == (25, 25, 0)
    assert {each["type"] for each in both} == {"message.too_late"}


def test_events_that_the_bus_always_refuses_hold_up_no_others(loop, backend, monkeypatch):
    monkeypatch.setattr("daybell.stages.publish.EVENTS_AT_ONCE", 2)
    with monkeypatch.context() as patch:
        refuse(patch, loop, unreachable)
        for number in range(7):
            loop.register(f"p{number}")
            loop.ok("DELETE", "/devices/d1", user=f"p{number}")
            loop.clock.sleep_until(loop.clock.now() + timedelta(seconds=1))
    refuse(monkeypatch, loop, lambda detail: detail["userId"] == "p0")
    loop.simulation.run("sweeper")

    assert (len(backend.take()), unpublished(loop)) == (6, 1)


def test_while_the_bus_is_down_requests_succeed_and_erasure_loses_no_event(loop, backend, monkeypatch):
    with monkeypatch.context() as patch:
        refuse(patch, loop, unreachable)
        loop.pill(escalate=5)
        loop.run_until("08:06")
        loop.snooze_latest(5)
        loop.answer()
        loop.ok("DELETE", "/devices/d1")
        loop.ok("DELETE", "")
        assert (backend.take(), loop.heard()) == ([], ["08:00 reminder"])
    loop.simulation.run("sweeper")

    assert backend.types() == [
        "device.retired",
        "occurrence.done",
        "occurrence.snoozed",
        "occurrence.unanswered",
        "user.erased",
    ]
    assert loop.collection("Event").count_documents({}) == 0


class Killed(BaseException):
    pass


@pytest.mark.parametrize(("dies_in", "arrivals"), [("carried_by", 1), ("remove", 2)])
def test_a_function_that_dies_before_or_after_publishing_loses_nothing(
    loop, backend, monkeypatch, dies_in, arrivals
):
    def die(*_):
        raise Killed

    with monkeypatch.context() as patch:
        patch.setattr(Outbox, dies_in, die)
        with pytest.raises(Killed):
            loop.answer()
    for _ in range(2):
        loop.simulation.run("sweeper")

    ids = [each["id"] for each in backend.take()]
    assert (len(ids), len(set(ids))) == (arrivals, 1)


def test_two_sweepers_publish_under_one_id_and_keep_an_event_that_comes_meanwhile(loop, backend, monkeypatch):
    with monkeypatch.context() as patch:
        refuse(patch, loop, unreachable)
        loop.answer()
    remove = Outbox.remove

    def after_the_other_sweeper(self, published):
        monkeypatch.setattr(Outbox, "remove", remove)
        loop.simulation.run("sweeper")
        with monkeypatch.context() as patch:
            refuse(patch, loop, unreachable)
            loop.undo()
        remove(self, published)

    monkeypatch.setattr(Outbox, "remove", after_the_other_sweeper)
    for _ in range(2):
        loop.simulation.run("sweeper")

    events = backend.take()
    assert [each["type"] for each in events] == ["occurrence.done", "occurrence.done", "occurrence.undone"]
    assert events[0] == events[1]


def test_a_bus_that_hangs_is_tried_after_the_pushes_and_then_left_to_the_sweeper(make_world, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("AWS_ENDPOINT_URL_EVENTBRIDGE", f"http://127.0.0.1:{silent.getsockname()[1]}")
        monkeypatch.setattr("daybell.stages.publish._EVERY_SECONDS", 60)
        loop = make_world(SetUpByTheBackend, event_bus="health")
        loop.register()
        loop.pill("08:00", "08:01", escalate=5)
        loop.remind("08:05", "08:06", category="safety")
        tried_after, put = [], EventBridge.put

        def noted(self, events):
            tried_after.append(len(loop.pushes()))
            return put(self, events)

        monkeypatch.setattr(EventBridge, "put", noted)
        loop.run_until("08:04")
        loop.simulation.stopped.add("sweeper")
        loop.run_until("08:06")

    assert (tried_after, len(loop.pushes()), unpublished(loop)) == ([3], 4, 2)


def test_an_event_does_not_wait_for_the_end_of_a_long_invocation(loop, backend, monkeypatch):
    monkeypatch.setattr("daybell.stages.publish._EVERY_SECONDS", 0.01)
    loop.pill(escalate=5)
    loop.remind("08:05", category="safety")
    loop.run_until("08:04")
    send, seen = loop.services.expo.send, []

    def slow(batch, now):
        until(lambda: seen.extend(backend.types()) or seen)
        return send(batch, now)

    monkeypatch.setattr(loop.services.expo, "send", slow)
    loop.run_until("08:05")

    assert seen == ["occurrence.unanswered"]


def test_without_a_bus_no_event_is_stored(loop):
    loop.services = replace(loop.services, bus=None)
    loop.answer()
    loop.ok("DELETE", "/devices/d1")

    assert "OldestEventSeconds" not in invoke("sweeper", {}, loop.services)
    assert not any("unpublished" in row for name in COLLECTIONS for row in loop.collection(name).find())

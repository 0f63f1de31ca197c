"""With the broker or its trigger down, the sweeper invokes the consumers itself."""

import json
from dataclasses import replace
from datetime import timedelta
from unittest.mock import Mock

import pytest

from daybell.domain.errors import ConfigError, UnavailableError
from daybell.domain.messages.frame import Frame
from daybell.local.aws.consumers import QueuedConsumers
from daybell.local.aws.runtime import invoke
from daybell.local.sandbox import Fault
from daybell.local.simulate.simulation import Simulation
from tests.loop import Loop
from tests.world import at
from trials.soak.broker import FaultyBroker

BROKER_OR_TRIGGER = pytest.mark.parametrize("part", ["broker", "trigger"])


class Outage(Loop):
    def __init__(self, uri, **options):
        broker = FaultyBroker()
        super().__init__(uri, broker=broker, **options)
        self.queue, self.simulation = broker, Simulation(self.services, broker)

    def lose(self, part):
        if part == "broker":
            self.queue.is_down = True
        else:
            self.queue.is_trigger_down = True

    def recover(self):
        assert self.queue.refused_enqueues or self.queue.holds_a_frame_due_by(self.clock.now())
        self.queue.recover()

    def counts_until(self, text, metric):
        return sum(each.get(metric, 0) for run in self.simulation.runs_until(at(text)) for each in run)

    def sweep(self, consumers=None):
        """Returns the sweep's counts, and the frames of each invocation that it made."""
        queued = QueuedConsumers()
        counts = invoke("sweeper", {}, replace(self.services, consumers=consumers or queued))
        return counts, [list(map(Frame.model_validate_json, event["frames"])) for event in queued.events]


@pytest.fixture
def world(make_world):
    world = make_world(Outage)
    world.register()
    return world


@BROKER_OR_TRIGGER
def test_a_dose_its_follow_ups_and_the_alert_go_out_during_two_hours_of_maintenance(world, part):
    world.add_caregiver()
    world.pill("08:00", every=10, repeats=2, escalate=30)
    world.run_until("07:55")

    world.lose(part)
    world.run_until("09:55")
    world.recover()
    world.run_until("12:00")

    # The steps count from the ring, so they were due at 08:12, 08:22 and 08:32.
    assert world.heard() == ["08:02 reminder", "08:12 follow_up", "08:24 follow_up", "08:34 escalation"]
    assert world.told() == ["08:34 occurrence.unanswered"]


@BROKER_OR_TRIGGER
@pytest.mark.parametrize("due", ["09:01:29", "09:01:31", "09:02:00"])
def test_no_push_of_a_dose_is_three_minutes_late_however_it_falls_between_sweeps(world, part, due):
    world.add_caregiver()
    world.lose(part)
    schedule = {"at": f"2027-01-15T{due}"}
    world.remind(
        label="pill",
        category="safety",
        schedule=schedule,
        followUp={"everyMinutes": 7, "times": 2},
        escalateAfterMinutes=21,
    )
    world.run_until("09:05:31")
    world.snooze_latest(6)
    world.run_until("10:00")
    world.recover()
    world.run_until("11:00")

    sent = list(world.collection("Message").find({"status": "success"}))
    assert [each.split()[1] for each in world.heard()] == [
        "reminder",
        "snooze",
        "follow_up",
        "follow_up",
        "escalation",
    ]
    lateness = [message["sentAt"] - message["scheduledAt"] for message in sent]
    assert timedelta() <= min(lateness) <= max(lateness) <= timedelta(seconds=150)


@BROKER_OR_TRIGGER
@pytest.mark.parametrize("fault", [Fault.THROTTLE, Fault.NO_HEALTHY_UPSTREAM, Fault.ERROR_500])
def test_a_retry_does_not_wait_for_another_sweep(world, part, fault):
    world.pill("08:00")
    world.run_until("07:55")
    world.lose(part)
    world.sandbox.fail(fault, times=2)

    world.run_until("08:10")

    assert world.heard() == ["08:02 reminder"]


@BROKER_OR_TRIGGER
def test_a_peak_that_outlasts_a_consumer_goes_out_once_and_holds_up_no_dose(make_world, part):
    world = make_world(Outage, rate_limit=2, reserved_rate=0)
    world.crowd(150, "08:00", category="reminder")
    world.pill("08:02")
    world.run_until("07:55")

    world.lose(part)
    world.run_until("08:08")
    assert world.tally() == {"success": 151}
    world.recover()
    world.run_until("09:00")

    [dose] = [each for each in world.sandbox.accepted if each.push["title"] == "Warfarin"]
    assert dose.at < at("08:05")
    assert len(world.pushes()) == 151


@BROKER_OR_TRIGGER
def test_a_pause_holds_a_bypassed_dose_and_the_resume_needs_no_broker(world, part):
    world.pill("08:00")
    world.lose(part)
    world.call("POST", "/v1/admin/pause", {})
    assert world.counts_until("08:10:30", "Bypassed") == 1

    world.call("POST", "/v1/admin/resume", {})
    world.run_until("08:30")

    assert world.heard() == ["08:12 reminder"]


def test_urgent_pushes_are_handed_over_first_and_then_those_about_to_expire(world):
    world.remind("07:58", label="lunch")
    world.remind("07:59", label="walk", lateLimitMinutes=10)
    world.pill("08:00")
    world.run_until("07:55")
    world.clock.sleep_until(at("08:01"))

    counts, invocations = world.sweep()

    ranks = [[frame.rank.name for frame in frames] for frames in invocations]
    assert ranks == [["URGENT"], ["EXPIRING"], ["ORDINARY"]]
    assert counts["Bypassed"] == 3


def test_a_future_message_whose_enqueue_failed_waits_for_its_time_or_for_the_broker(world):
    world.lose("broker")
    world.remind("07:00", "07:20")

    _, invocations = world.sweep()
    assert [len(frame.ids) for frames in invocations for frame in frames] == [1]
    world.recover()
    world.run_until("08:00")

    assert world.heard() == ["07:02 reminder", "07:20 reminder"]


class Refusing:
    def invoke(self, queue, frames):
        raise UnavailableError("Lambda: AccessDeniedException")


def test_if_lambda_refuses_the_frames_go_to_the_broker(world):
    world.remind("07:10")
    world.pill("07:10")
    world.queue.close()
    world.clock.sleep_until(at("07:11"))

    counts, _ = world.sweep(Refusing())
    world.simulation.run("consumer")

    assert counts == {"Overdue": 2, "BypassFailures": 1}
    assert world.heard() == ["07:11 reminder"] * 2


def test_a_sweep_ends_although_both_the_broker_and_lambda_refuse(world):
    world.lose("broker")
    world.remind("07:00")

    counts, _ = world.sweep(Refusing())
    world.run_until("07:05")

    assert counts["BypassFailures"] == 1
    assert world.heard() == ["07:02 reminder"]


def test_a_malformed_secret_of_the_broker_stops_no_sweep(world, monkeypatch):
    monkeypatch.setattr(world.queue, "enqueue", refusal := Mock(side_effect=ConfigError("not JSON")))
    world.remind("07:00")

    world.run_until("07:01")

    assert refusal.called
    assert world.heard() == ["07:00 reminder"]


def test_nothing_is_bypassed_in_a_healthy_backlog(make_world):
    world = make_world(Outage, rate_limit=1, reserved_rate=0)
    world.crowd(100, "08:00", category="safety", followUp={"everyMinutes": 5, "times": 1}, lateLimitMinutes=5)
    swept = []
    world.sandbox.on_send = lambda _: swept.append(world.sweep())

    world.run_until("08:15")

    assert world.tally() == {"success": 200}
    assert any(counts.get("Overdue") for counts, _ in swept), "no push came near its late limit"
    assert not any(invocations for _, invocations in swept)


def test_nothing_is_bypassed_while_only_the_provider_is_down(world):
    world.pill("08:00", every=10, escalate=30)
    world.sandbox.fail(Fault.NO_HEALTHY_UPSTREAM, times=None)

    assert world.counts_until("09:10", "Bypassed") == 0
    world.sandbox.recover()


def test_a_full_batch_fits_an_asynchronous_invocation():
    now, queued = at("08:00"), QueuedConsumers()
    frame = Frame(queue="activity", due=now, ids=["f" * 29] * 100, late_after=now, waiting_since=now)
    frame = frame.changed(users=("u" * 255,) * 100)

    queued.invoke("activity", [frame] * 50)

    assert len(json.dumps(queued.events[0])) < 256_000

"""A broadcast's messages go after all others, and their waiting is no fault."""

from dataclasses import replace
from datetime import timedelta

import pytest

from daybell.domain.messages.bursts import spread
from daybell.domain.messages.frame import FrameEntry, frames_of, ping_frames
from daybell.domain.messages.priority import Rank
from daybell.domain.queues import BROADCAST_QUEUE
from daybell.local.aws.consumers import QueuedConsumers
from daybell.local.aws.runtime import invoke, mq_event
from daybell.local.sandbox import Fault
from daybell.operations.status.read_report import read_report
from daybell.stages.send.backlog import Backlog
from daybell.telemetry import MetricBuffer
from tests.world import at

DUE = at("00:10")


def broadcast(world, users, **fields):
    """Plans a broadcast for that many users. Those who come later lack its tag."""
    for number in range(users):
        world.register(f"b{number}")
        world.tag(f"b{number}", news=True)
    body = {"title": "News", "at": DUE.isoformat(), "category": "safety", "tag": "news"}
    world.admin("PUT", "/broadcasts/news", body | fields)
    world.simulation.run("creator")


def titles(world):
    return [push["title"] for push in world.pushes()]


def findings(world, limit=20_000):
    report = read_report(world.new_invocation(), timedelta(hours=1), timedelta(minutes=1), limit)
    return {each.name: each.detail for each in report.findings if each.name not in ("creator", "sweeper")}


def test_a_broadcast_has_the_last_rank_even_if_it_is_urgent_or_about_to_expire():
    entries = [
        FrameEntry("a", BROADCAST_QUEUE, DUE, urgent=True),
        FrameEntry("b", BROADCAST_QUEUE, DUE, late_after=DUE),
        FrameEntry("c", "meal", DUE),
    ]

    frames = [(frame.rank, set(frame.ids)) for frame in frames_of(entries)]

    assert frames == [(Rank.ORDINARY, {"c"}), (Rank.BROADCAST, {"a", "b"})]


@pytest.mark.parametrize("urgent", [False, True])
def test_a_ping_overtakes_a_broadcast(urgent):
    [ping] = [each for each in ping_frames("a", DUE, {}, urgent=urgent) if each.queue == BROADCAST_QUEUE]

    assert ping.rank < Rank.BROADCAST


def test_of_one_users_burst_the_broadcast_is_what_waits():
    news = FrameEntry("a", BROADCAST_QUEUE, DUE, urgent=True)
    meals = [FrameEntry(str(number), "meal", DUE) for number in range(100)]

    _, delayed = spread([("u1", entry) for entry in (news, *meals)], 600)

    assert [entry.id for entry in delayed] == ["a"]


def test_an_urgent_broadcast_goes_after_a_reminder_and_leaves_the_reserved_lane_alone(world):
    broadcast(world, 1, lateLimitMinutes=5)
    world.crowd(1, "00:10")

    world.run_until("00:11")

    assert titles(world) == ["Lunch time", "News"]
    assert not world.collection("Control").find_one({"_id": "lane/reserved"})


def test_what_is_handed_over_or_retried_stays_on_the_queue_of_broadcasts(make_world):
    world = make_world(rate_limit=1, reserved_rate=0, database_timeout_seconds=5)
    broadcast(world, 8)
    world.clock.sleep_until(DUE)
    world.sandbox.fail(Fault.THROTTLE)
    event = mq_event(world.queue.take(DUE)[BROADCAST_QUEUE])

    counts = invoke("consumer", event, world.services, timedelta(seconds=41))

    assert counts["HandedBack"] > 1
    assert counts["Retried"] == 1
    assert {queue: len(frames) for queue, frames in world.queue.take(at("00:11")).items()} == {"broadcast": 2}


def test_the_sweeper_leaves_a_waiting_broadcast_alone_even_if_it_is_urgent_and_about_to_expire(world):
    broadcast(world, 2, lateLimitMinutes=5)
    world.clock.sleep_until(at("00:13"))
    Backlog(world.new_invocation(), [FrameEntry("a", BROADCAST_QUEUE, DUE)]).note()

    assert invoke("sweeper", {}, world.services).get("Overdue", 0) == 0

    world.clock.sleep_until(at("00:14"))  # Its consumers have gone quiet.
    assert invoke("sweeper", {}, world.services)["Overdue"] == 2


def test_the_sweeper_hands_over_a_lost_broadcast_after_the_reminders(world):
    broadcast(world, 1, lateLimitMinutes=5)
    world.crowd(1, "00:10")
    world.queue.close()
    world.clock.sleep_until(at("00:11"))
    consumers = QueuedConsumers()

    invoke("sweeper", {}, replace(world.services, consumers=consumers))
    for event in consumers.events:
        invoke("consumer", event, world.services)

    assert titles(world) == ["Lunch time", "News"]


def test_a_resume_wakes_a_broadcast_last(world, monkeypatch):
    broadcast(world, 1)
    world.crowd(1, "00:10")
    world.call("POST", "/v1/admin/pause", {})
    world.run_until("00:11")
    woken = []
    monkeypatch.setattr(world.queue, "enqueue", woken.extend)

    world.call("POST", "/v1/admin/resume", {})

    assert [frame.queue for frame in woken] == ["meal", BROADCAST_QUEUE]


def test_a_broadcast_that_waits_is_neither_overdue_nor_late(world, monkeypatch):
    measured = []
    monkeypatch.setattr(MetricBuffer, "add_lateness", lambda _, lateness: measured.append(lateness))
    broadcast(world, 2)
    world.clock.sleep_until(at("00:20"))
    assert findings(world) == {}

    world.crowd(1, "00:21")
    world.run_until("00:22")

    assert titles(world) == ["News", "News", "Lunch time"]
    assert findings(world) == findings(world, limit=2) == {}
    assert measured == [timedelta()]


def test_a_broadcast_that_passes_its_late_limit_is_a_loss(world):
    broadcast(world, 1, lateLimitMinutes=5)
    world.clock.sleep_until(at("00:20"))
    world.run_until("00:21")

    assert findings(world) == {"losses": "1 of 1 recent message lost: 1 too_late."}


def test_a_broadcast_hides_no_overdue_or_late_reminder(world):
    broadcast(world, 1)
    messages = world.collection("Message")
    first = messages.find_one()
    messages.insert_many(first | {"_id": f"{number:x}"} for number in range(200))
    world.crowd(1, "00:11")
    world.clock.sleep_until(at("00:20"))
    assert findings(world, limit=5) == {"overdue": "1 message overdue, the oldest by 9 min."}

    world.simulation.run("consumer")

    assert findings(world, limit=5) == {"lateness": "1 of 1 recent message went out over 60 s late."}

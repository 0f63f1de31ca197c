"""Lost frames, dead workers and frames that are early or malformed."""

from datetime import timedelta
from unittest.mock import Mock

import pytest
from pymongo.read_concern import ReadConcern

from daybell.adapters.mongo.users import UNFINISHED_PAGES, Shard
from daybell.domain.errors import UnavailableError
from daybell.domain.messages import transitions
from daybell.domain.messages.frame import Frame, FrameEntry
from daybell.local.aws.runtime import invoke, mq_event
from daybell.stages.plan import plan
from daybell.stages.send.backlog import Backlog
from tests.world import at


def die_holding_a_claim(world, until):
    [message] = world.services.db.messages.newest("u1", 1)
    world.services.db.messages.apply([transitions.claimed(message, "dead", at(until))])


def test_the_sweeper_restores_everything_after_the_broker_is_lost(world):
    world.crowd(5, "09:00")
    world.run_until("08:50")

    world.queue.close()
    world.run_until("10:00")

    assert world.rung_at() == [at("09:02")] * 5


def test_a_message_that_no_consumer_ever_takes_is_closed_in_the_end(world):
    world.register()
    world.remind(schedule={"at": "2027-01-15T00:10"})
    world.clock.sleep_until(at("2027-01-18T01:00"))

    world.simulation.run("sweeper")

    assert world.outcomes() == [("is_missed", "too_late")]


@pytest.mark.parametrize(
    ("category", "outcome", "pushes"),
    [("meal", ("failed", "unconfirmed"), 0), ("safety", ("success", None), 1)],
)
def test_a_claim_is_abandoned_only_after_the_functions_timeout(world, category, outcome, pushes):
    world.register()
    world.remind("00:10", category=category)
    die_holding_a_claim(world, until="00:15")

    world.run_until("00:14:59")
    assert world.outcomes() == [("sending", None)]
    world.run_until("00:30")

    assert (world.outcomes(), len(world.pushes())) == ([outcome], pushes)


@pytest.mark.parametrize("broker_lost", [False, True], ids=["the consumer", "the sweeper"])
def test_messages_without_a_user_are_deleted_by(world, broker_lost):
    world.register()
    world.remind("00:10")
    world.services.db.users.delete("u1")
    if broker_lost:
        world.queue.close()

    world.run_until("00:30")

    assert world.pushes() == []
    assert world.collection("Message").count_documents({}) == 0


def test_a_poison_frame_is_set_aside_and_its_neighbours_go_out(world):
    world.register()
    world.remind("00:10")
    world.clock.sleep_until(at("00:10"))
    operator = b'{"queue": "meal", "due": "2027-01-15T00:00:00Z", "ids": [{"$ne": null}]}'
    event = mq_event([b"\xff\x00", b"[]", operator, *world.queue.take(at("00:10"))["meal"]])
    event["messages"] += [{}, {"data": None}, {"data": "not base64!"}]

    assert invoke("consumer", event, world.services) == {"Messages": 1, "Accepted": 1, "SetAside": 6}


def test_an_early_frame_goes_back_once_so_a_broker_without_a_scheduler_does_not_spin(world):
    early = Frame(queue="meal", due=world.clock.now() + timedelta(minutes=10), ids=("abc",))

    invoke("consumer", mq_event([early.model_dump_json().encode()]), world.services)
    counts = invoke("consumer", mq_event(world.queue.take(early.due)["meal"]), world.services)

    assert counts == {"EarlyFrames": 1}
    assert world.queue.next_due() is None


def test_a_long_creator_run_does_not_rest_on_one_cursor(world):
    """A cursor shares one timeout among all its pages, which 200,000 users use up."""
    world.crowd(45, "09:00")
    world.clock.sleep_until(at("08:45"))
    admin = world.collection("User").database.client.get_database("admin", read_concern=ReadConcern("local"))
    cursors, planned = set(), []

    for page in world.services.db.users.due(at("08:45"), Shard(), page=2):
        plan(world.new_invocation(), page)
        planned += [user.id for user in page]
        idle = admin.aggregate([{"$currentOp": {"idleCursors": True}}])
        cursors |= {op["cursor"]["cursorId"] for op in idle if op.get("ns", "").endswith("NotificationUser")}

    assert len(planned) == len(set(planned)) == 45
    assert len(cursors) == (0 if world.services.db.is_sharded else 2)  # There, each page has its own query.


def sweep_at_work(world, time):
    """Runs a sweep while a consumer is sending, at its first request after that time. Returns the sweeps' counts."""
    swept = []

    def sweep_once(_):
        if not swept and world.clock.now() >= at(time):
            swept.append(invoke("sweeper", {}, world.services))

    world.sandbox.on_send = sweep_once
    return swept


def test_the_sweeper_leaves_a_healthy_backlog_alone(make_world):
    world = make_world(rate_limit=1, reserved_rate=0)
    world.crowd(100, "09:00")
    swept = sweep_at_work(world, "09:01:10")

    world.run_until("09:05")

    assert [counts.get("Overdue", 0) for counts in swept] == [0]
    assert world.tally() == {"success": 100}


def lose_a_frame_for_nine(world, category):
    world.register("lost")
    world.remind("09:00", user="lost", category=category)
    world.run_until("08:50")
    world.queue.close()


def test_a_backlog_on_one_queue_hides_no_lost_frame_of_another(make_world):
    world = make_world(rate_limit=1, reserved_rate=0)
    lose_a_frame_for_nine(world, "mood")
    world.crowd(100, "09:00")
    swept = sweep_at_work(world, "09:01:10")

    world.run_until("09:05")

    assert [counts["Overdue"] for counts in swept] == [1]
    assert world.tally() == {"success": 101}


def test_once_a_backlog_is_sent_the_sweeper_no_longer_waits_for_it(make_world):
    world = make_world(rate_limit=1, reserved_rate=0)
    lose_a_frame_for_nine(world, "meal")
    world.crowd(55, "09:00", category="meal")
    world.run_until("09:01:10")
    assert world.tally() == {"success": 55, "pending": 1}

    assert invoke("sweeper", {}, world.services)["Overdue"] == 1


def test_a_consumer_that_finishes_leaves_the_note_of_one_that_hangs(world):
    world.run_until("00:05")
    hanging, finished = (
        Backlog(world.new_invocation(), [FrameEntry("a", "meal", at("00:01"))]) for _ in range(2)
    )
    hanging.note()
    finished.note()
    finished.end(None)

    assert world.services.db.backlogs.oldest_due(at("00:05:44")) == {"meal": at("00:01")}
    hanging.end(put_back_until=at("00:05:11"))
    assert world.services.db.backlogs.oldest_due(at("00:05:20")) == {"meal": at("00:01")}
    assert world.services.db.backlogs.oldest_due(at("00:05:21")) == {}


def test_the_creator_plans_each_user_once_over_several_queries(world, monkeypatch):
    world.crowd(25, "09:00")
    world.clock.sleep_until(at("08:45"))
    monkeypatch.setattr("daybell.stages.plan._USERS_PER_PAGE", 1)
    users, advanced = world.services.db.users, []

    def advance(plans, now, real=users.advance):
        advanced.extend(plan.user.id for plan in plans)
        real(plans, now)

    monkeypatch.setattr(users, "advance", advance)

    assert invoke("creator", {}, world.services)["Planned"] == 25
    assert len(advanced) == len(set(advanced)) == 25


@pytest.mark.parametrize("users", [1, 8], ids=["the last page", "an earlier page"])
def test_a_creator_whose_write_fails_does_not_report_a_finished_run(world, monkeypatch, users):
    world.crowd(users, "09:00")
    world.clock.sleep_until(at("08:45"))
    monkeypatch.setattr("daybell.stages.plan._USERS_PER_PAGE", 1)
    monkeypatch.setattr(world.services.db.messages, "plan", Mock(side_effect=UnavailableError("down")))

    with pytest.raises(UnavailableError):
        invoke("creator", {}, world.services)

    assert world.services.db.last_times.get("creator") != at("08:45")
    assert world.services.db.messages.plan.call_count <= min(users, UNFINISHED_PAGES)

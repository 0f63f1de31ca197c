"""The metrics by which the alarms notice that sending has stopped while nothing is due."""

import json

from daybell.domain.queues import QUEUES
from daybell.local.aws.runtime import invoke, mq_event
from tests.fail_points import fail_point


def pings_by_queue(capsys):
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines() if '"_aws"' in line]
    return {line["queue"]: sum(line["Pings"]) for line in lines if "Pings" in line}


def test_a_sweep_pings_every_partition_when_nothing_is_due(make_world, capsys):
    world = make_world(partitions={"meal": 2})
    world.simulation.run("sweeper")
    assert pings_by_queue(capsys) == {}
    world.simulation.run("consumer")
    assert pings_by_queue(capsys) == dict.fromkeys([*QUEUES, "meal-2"], 1)
    assert world.sandbox.answered == []


def test_a_consumer_that_cannot_reach_the_database_counts_no_ping(world):
    world.simulation.run("sweeper")
    event = mq_event(world.queue.take(world.clock.now())["safety"])
    with fail_point(world.collection("Control"), ["find"], times=100, errorCode=8000):
        assert "Pings" not in invoke("consumer", event, world.services)
    assert invoke("consumer", event, world.services)["Pings"] == 1


def test_the_sweepers_ping_overtakes_a_backlog_and_leaves_the_doctors_alone(world):
    nonce = world.call("POST", "/v1/admin/pings", {}).body["nonce"]
    world.simulation.run("consumer")
    world.simulation.run("sweeper")
    (frame,) = world.queue.take(world.clock.now())["meal"]
    invoke("consumer", mq_event([frame]), world.services)
    assert json.loads(frame)["urgent"] is True
    assert world.call("GET", f"/v1/admin/pings/{nonce}").body["queues"].keys() == set(QUEUES)


def test_each_sweep_counts_the_paused_categories(world):
    def paused_after(action, category=None):
        world.call("POST", f"/v1/admin/{action}", {"category": category})
        return world.simulation.run("sweeper")[0].get("PausedCategories", 0)

    everything = len(world.services.catalog.categories)
    assert paused_after("pause", "meal") == 1
    assert paused_after("pause") == everything
    assert paused_after("resume", "safety") == everything - 1
    assert paused_after("resume") == 0

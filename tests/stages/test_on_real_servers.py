"""The whole road in real time: API, MongoDB, ActiveMQ's scheduler, the consumer, the Expo SDK."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest

from daybell.domain.messages.frame import Frame
from daybell.domain.time.zones import to_wall
from daybell.local.aws.runtime import invoke, mq_event
from daybell.local.aws.trigger import Poller
from daybell.wiring import SystemClock
from tests.waiting import until
from tests.world import token

ZONE = "Asia/Kathmandu"


@pytest.fixture
def live(make_world, activemq):
    world = make_world(clock=SystemClock(), broker_urls=[activemq.url], broker_timeout_seconds=30)
    world.register(zone=ZONE)
    world.invocations = []
    poller = Poller(
        activemq.url,
        "meal",
        lambda event: world.invocations.append(invoke("consumer", event, world.services)),
    )
    world.listen = poller.start
    yield world
    poller.stop()
    if poller.is_alive():
        poller.join()


def remind_soon(world, seconds=3):
    wall = to_wall(world.clock.now() + timedelta(seconds=seconds), ZONE)
    world.remind(schedule={"at": f"{wall:%Y-%m-%dT%H:%M:%S}"})
    [message] = world.messages()
    return message


def ended(world):
    return until(lambda: [o for o in world.outcomes() if o[0] not in ("pending", "sending")])


def rerun_creator(world):
    world.services.db.users.touch("u1", world.clock.now())
    invoke("creator", {}, world.services)


def frame_for(message, due):
    return Frame(queue="meal", due=due, ids=(message["id"],))


def test_a_reminder_set_through_the_api_reaches_expo_no_earlier_than_its_local_time(live):
    live.listen()
    message = remind_soon(live)

    [accepted] = live.sandbox.wait_for(1)

    assert accepted.at >= datetime.fromisoformat(message["scheduledAt"])
    assert accepted.push["to"] == token("u1-d1")
    assert ended(live) == [("success", None)]
    assert not any("EarlyFrames" in counts for counts in live.invocations)


def test_a_creator_rerun_before_during_and_after_sending_gives_one_push(live):
    remind_soon(live)
    rerun_creator(live)
    seen_mid_send = []
    live.sandbox.on_send = lambda _: (rerun_creator(live), seen_mid_send.extend(live.outcomes()))
    live.listen()

    ended(live)
    rerun_creator(live)

    assert seen_mid_send == [("sending", None)]
    assert live.outcomes() == [("success", None)]
    assert len(live.pushes()) == 1


def test_the_same_frame_delivered_several_times_at_once_gives_one_push(live):
    message = remind_soon(live)
    due = datetime.fromisoformat(message["scheduledAt"])
    event = mq_event([frame_for(message, due).model_dump_json().encode()])
    together = threading.Barrier(4, action=lambda: live.clock.sleep_until(due))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: (together.wait(), invoke("consumer", event, live.services)), range(4)))

    assert len(live.pushes()) == 1
    assert live.messages()[0]["attempts"] == 1


def test_a_user_who_opts_out_after_planning_gets_nothing(live):
    remind_soon(live)
    live.patch(categories={"meal": False})
    live.listen()

    assert ended(live) == [("is_missed", "opted_out")]
    assert live.pushes() == []


def test_a_token_rotated_after_planning_gets_the_push(live):
    remind_soon(live)
    live.register(zone=ZONE, token=token("rotated"))
    live.listen()

    assert ended(live) == [("success", None)]
    assert [push["to"] for push in live.pushes()] == [token("rotated")]


@pytest.mark.parametrize("knows_it_is_early", [True, False])
def test_a_frame_that_arrives_early_sends_nothing_early(live, knows_it_is_early):
    message = remind_soon(live, seconds=4)
    due = datetime.fromisoformat(message["scheduledAt"])
    frame = frame_for(message, due if knows_it_is_early else live.clock.now())

    invoke("consumer", mq_event([frame.model_dump_json().encode()]), live.services)
    live.listen()

    assert ended(live) == [("success", None)]
    assert [accepted.at >= due for accepted in live.sandbox.accepted] == [True]

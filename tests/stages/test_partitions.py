"""A queue that is spread over several of the broker's, with the real broker."""

from functools import partial

import pytest

from daybell.domain.errors import ConfigError
from daybell.domain.messages.frame import Frame
from daybell.local.aws.trigger import Poller, running
from daybell.settings import read_settings
from tests.waiting import until


def test_a_queues_frames_reach_each_of_its_partitions(make_world, activemq):
    world = make_world(broker_urls=[activemq.url], broker_timeout_seconds=30, partitions={"mood": 3})
    arrived = {"mood": [], "mood-2": [], "mood-3": []}
    frame = Frame(queue="mood", due=world.clock.now(), ids=("abc",))

    world.services.broker.enqueue([frame] * 90)

    def collect(name, event):
        arrived[name] += event["messages"]

    with running(*(Poller(activemq.url, name, partial(collect, name)) for name in arrived)):
        until(lambda: sum(map(len, arrived.values())) >= 90)
    assert all(arrived.values())


@pytest.mark.parametrize("given", ["meal=4", '{"meal": 0}', '{"lunch": 2}'])
def test_a_wrong_setting_is_named(monkeypatch, given):
    monkeypatch.setenv("DAYBELL_PARTITIONS", given)

    with pytest.raises(ConfigError, match="partitions"):
        read_settings()

"""What a chaos run expects of its default and its broadcasts, against what the pipeline sends without faults."""

from tests.world import at
from trials.chaos import everyone
from trials.population import store
from trials.verdict.keys import keys_in


def test_the_verdict_expects_exactly_the_pushes_that_are_sent(world, monkeypatch):
    monkeypatch.setattr(everyone, "FOLLOWERS", everyone.FOLLOWERS[:2])
    store(world.services, everyone.FOLLOWERS)
    everyone.tag_followers(world.services)
    due = everyone.put_default(world.services) | everyone.put_broadcast(world.services, at("00:03"))
    world.simulation.run("creator")
    world.run_until("00:03:30")

    sent = [key for accepted in world.sandbox.accepted for key in keys_in(accepted)]
    assert sorted(sent) == sorted(key for key in due if due[key].instant <= at("00:03"))
    assert len(sent) == 8

"""A consumer with thousands of pushes reads ahead of its workers, and shares what is left once others are free."""

import threading
from datetime import timedelta

import pytest

from daybell.domain.errors import UnavailableError
from daybell.local.aws.runtime import invoke, mq_event
from tests.world import at
from trials.population import Daily, Person, store

SIZE = 1300
NO_LIMIT = 1_000_000
NINE = at("09:00")


def peak(make_world, **settings):
    """Returns the world at nine, and the batch that has all of its pushes."""
    world = make_world(start="08:50", **{"rate_limit": NO_LIMIT} | settings)
    store(world.services, [Person(number, (Daily("lunch", "meal", NINE),)) for number in range(SIZE)])
    invoke("creator", {}, world.services)
    world.clock.sleep_until(NINE)
    return world, mq_event(world.queue.take(NINE)["meal"])


def each_request_takes(world, **length):
    world.sandbox.on_send = lambda _: world.clock.sleep_until(world.clock.now() + timedelta(**length))


def become_free(world, consumers, at=NINE):
    for number in range(consumers):
        world.services.db.free_consumers.add("meal", f"other-{number}", at)


def free_now(world):
    return world.services.db.free_consumers.count("meal", NINE, world.clock.now())


@pytest.mark.parametrize(("free", "handed_out"), [(1, 200), (4, 800), (9, 800)])
def test_free_consumers_get_their_share_of_what_is_unread(make_world, free, handed_out):
    world, batch = peak(make_world)
    each_request_takes(world, seconds=0.3)
    become_free(world, free)

    invoke("consumer", batch, world.services)
    assert world.tally() == {"success": SIZE - handed_out, "pending": handed_out}
    assert world.queue.next_due() == NINE

    world.run_until("09:00:20")
    assert len({push["to"] for push in world.pushes()}) == len(world.pushes()) == SIZE


@pytest.mark.parametrize(
    ("settings", "free_since"),
    [({"rate_limit": 150}, NINE), ({}, at("08:59"))],
    ids=["the rate limit sets the pace", "the others were free long ago"],
)
def test_nothing_is_handed_out_if_that_would_not_help(make_world, settings, free_since):
    world, batch = peak(make_world, **settings)
    each_request_takes(world, seconds=0.3)
    become_free(world, 4, free_since)

    invoke("consumer", batch, world.services)

    assert world.tally() == {"success": SIZE}


def test_a_consumer_keeps_what_the_broker_refuses_and_is_free_only_after_its_batch(make_world, monkeypatch):
    world, batch = peak(make_world)
    world.services.db.free_consumers.add("meal", world.services.process_id, NINE)
    become_free(world, 2)
    offered, free_meanwhile = [], set()

    def refuse(frames):
        offered.extend(frames)
        raise UnavailableError("the broker is down")

    def take_a_while(_):
        free_meanwhile.add(free_now(world))
        world.clock.sleep_until(world.clock.now() + timedelta(seconds=0.3))

    monkeypatch.setattr(world.queue, "enqueue", refuse)
    world.sandbox.on_send = take_a_while
    invoke("consumer", batch, world.services)

    assert offered
    assert world.tally() == {"success": SIZE}
    assert (free_meanwhile, free_now(world)) == ({2}, 3)


def test_what_was_read_ahead_is_decided_again_if_the_provider_slows_down(make_world, monkeypatch):
    world, batch = peak(make_world, requests_in_flight=2)
    messages, sizes, has_read_ahead = world.services.db.messages, [], threading.Event()
    pending, both_workers = messages.pending, threading.Barrier(2, timeout=10)

    def note_the_size(ids, *others):
        sizes.append(len(ids))
        return pending(ids, *others)

    def all_opt_out_meanwhile(_):
        """Holds both workers until the next two groups have been decided."""
        assert has_read_ahead.wait(10)
        both_workers.wait()
        world.collection("User").update_many({}, {"$set": {"enabled": False}})
        world.clock.sleep_until(NINE + timedelta(seconds=2))

    save = world.services.db.users.save_send_states

    def note_the_decisions(states):
        if sum(sizes) > 200:
            has_read_ahead.set()
        return save(states)

    monkeypatch.setattr(messages, "pending", note_the_size)
    monkeypatch.setattr(world.services.db.users, "save_send_states", note_the_decisions)
    world.sandbox.on_send = all_opt_out_meanwhile
    invoke("consumer", batch, world.services)

    assert sizes[:3] == [100, 100, 200]
    assert world.tally() == {"success": 200, "opted_out": SIZE - 200}

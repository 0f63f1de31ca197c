"""The queries and frames of a sharded cluster, on a replica set. `make sharded` runs them on real shards."""

from datetime import timedelta

import pytest
from pymongo import MongoClient
from pymongo.topology_description import TopologyDescription

from daybell.adapters.mongo.routing import is_sharded
from daybell.domain.messages.frame import Frame, FrameEntry, frames_of
from daybell.domain.messages.message import Status
from tests.world import at


@pytest.fixture
def as_if_sharded(loop, monkeypatch):
    """Without the sweeper, a frame that names the wrong user loses its push."""
    loop.simulation.stopped.add("sweeper")
    return lambda: monkeypatch.setattr(TopologyDescription, "topology_type_name", "Sharded")


def frames_in(loop):
    taken = loop.queue.take(loop.clock.now() + timedelta(days=1))
    return [Frame.model_validate_json(body) for bodies in taken.values() for body in bodies]


def test_only_on_a_sharded_cluster_do_frames_name_users(loop, as_if_sharded, pytestconfig):
    loop.pill("07:10", every=5)
    assert [bool(frame.users) for frame in frames_in(loop)] == [pytestconfig.option.sharded] * 2

    as_if_sharded()
    loop.pill("07:20", every=5)

    assert {frame.users for frame in frames_in(loop)} == {("u1",)}


def test_a_dose_its_follow_up_and_its_alert_are_found_with_the_shard_key(loop, as_if_sharded):
    as_if_sharded()
    loop.add_caregiver()
    loop.crowd(2, "08:00")
    loop.pill("08:00", every=10, repeats=1, escalate=20)

    loop.run_until("08:30")

    assert loop.heard() == [*["08:00 reminder"] * 3, "08:10 follow_up", "08:20 escalation"]


def test_a_frame_that_names_no_user_still_rings(loop, as_if_sharded):
    loop.pill("07:10", every=5, repeats=1)
    as_if_sharded()

    loop.run_until("07:30")

    assert loop.heard() == ["07:10 reminder", "07:15 follow_up"]


@pytest.mark.parametrize(("users", "named"), [(["u1", "u2"], ["u1", "u2"]), ([None, "u2"], [None, None])])
def test_a_frame_names_all_of_its_users_or_none(users, named):
    entries = [
        FrameEntry(id_, "meal", at("08:00"), user_id=user) for id_, user in zip("ab", users, strict=True)
    ]

    [frame] = frames_of(entries)

    assert [entry.user_id for entry in frame.entries()] == named


def test_a_direct_connection_is_sharded_if_it_reaches_mongos(mongo, pytestconfig):
    with MongoClient(mongo.uri.partition("?")[0], directConnection=True) as client:
        client.admin.command("ping")

        assert is_sharded(client) == pytestconfig.option.sharded


def test_the_sweeper_finds_the_most_overdue_first_whichever_shard_has_them(loop):
    times = ["07:10", "07:11", "07:12", "07:13"]
    for user, time in zip(("u1", "u2", "u10", "u20"), times, strict=True):
        loop.register(user)
        loop.pill(time, every=30, user=user)
    db = loop.services.db

    messages = next(db.messages.overdue(Status.PENDING, at("09:00"), 2))
    watches = next(db.watches.overdue(at("09:00"), 2, framed=True))

    assert [[each.user_id for each in page] for page in (messages, watches)] == [["u1", "u2"]] * 2

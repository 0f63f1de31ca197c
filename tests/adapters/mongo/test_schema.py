import uuid

import pytest
from pymongo.errors import DuplicateKeyError

from daybell.adapters.mongo.schema import SCHEMA_VERSION
from daybell.local.sandbox import Fault
from daybell.local.servers import MongoServer
from tests.waiting import until
from tests.world import World, token


def expiry_days(world):
    return world.collection("Message").index_information()["expiry"]["expireAfterSeconds"] / 86400


def test_an_empty_database_is_migrated_at_first_use_and_again_without_harm(mongo):
    with World(mongo.uri, database=f"empty_{uuid.uuid4().hex[:8]}") as world:
        schema = world.services.db.schema
        world.register()
        world.collection("Token").drop_index("one_owner")
        assert schema.missing_indexes() == ["NotificationToken.one_owner"]

        world.simulation.run("sweeper")
        world.simulation.run("sweeper")

        assert (schema.version(), schema.missing_indexes()) == (SCHEMA_VERSION, [])
        assert world.devices()["d1"]["active"]


def test_mongodb_really_expires_messages_and_failure_counts(tmp_path):
    with MongoServer(tmp_path, expire=False) as mongo, World(mongo.uri, start="2020-01-15T00:00") as world:
        world.crowd(1, "09:00")
        world.sandbox.fail_receipt(token("u0-d1"), "ProviderError")
        world.run_until("2020-01-15T10:00")
        expiring = [world.collection("Message"), world.collection("Counter")]
        assert all(collection.find_one() for collection in expiring)

        admin = expiring[0].database.client.admin
        admin.command("setParameter", ttlMonitorSleepSecs=1)
        admin.command("setParameter", ttlMonitorEnabled=True)

        until(lambda: not any(collection.find_one() for collection in expiring), timeout=120)
        assert world.devices("u0")["d1"]["active"]


def test_the_sweeper_applies_a_new_retention_period_to_what_is_stored(make_world):
    shorter, usual = make_world(retention_days=7), make_world()

    shorter.simulation.run("sweeper")
    assert expiry_days(shorter) == 7
    usual.simulation.run("sweeper")
    assert expiry_days(usual) == 30


def test_the_database_itself_refuses_a_second_active_owner_of_a_token(world):
    world.register()
    row = world.collection("Token").find_one() | {"_id": "u2/d1", "userId": "u2"}

    with pytest.raises(DuplicateKeyError):
        world.collection("Token").insert_one(row)


def test_no_query_of_the_pipeline_or_the_api_scans_a_collection(world):
    """The profiler records the plan that each real query used, so a new query is covered without being listed."""
    world.crowd(4, "09:00", "10:00", "11:00", "12:00", template="lunch")
    db = world.collection("User").database
    db.command("profile", 2)
    try:
        world.patch(dailyCap=5)
        world.sandbox.fail_receipt(token("u0-d1"), "ProviderError")
        world.sandbox.uninstall(token("u3-d1"), at_once=True)
        world.run_until("09:50")
        world.queue.close()
        world.run_until("11:50")
        world.sandbox.fail(Fault.ERROR_503)
        world.run_until("13:00")
        world.register("u2", token=token("u1-d1"))
        for path in ("", "/reminders", "/messages?status=failed&limit=1", "/export"):
            world.ok("GET", path)
        world.ok("DELETE", "")
    finally:
        db.command("profile", 0)

    plans = {
        (entry["ns"].split(".")[1], entry["planSummary"])
        for entry in db.system.profile.find({"planSummary": {"$exists": True}})
    }
    assert {"NotificationUser", "NotificationToken", "NotificationMessage", "NotificationCounter"} <= dict(
        plans
    ).keys()
    assert [plan for plan in plans if "COLLSCAN" in plan[1]] == []


def test_the_creator_examines_only_the_users_who_are_due(world):
    world.crowd(10, "20:00")
    world.remind("09:00", user="u1")
    horizon = world.clock.now().replace(hour=9)

    stats = world.collection("User").find({"cursor": {"$lte": horizon}, "bucket": {"$mod": [1, 0]}}).explain()

    assert stats["executionStats"]["totalDocsExamined"] == stats["executionStats"]["nReturned"] == 1

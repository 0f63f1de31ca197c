"""What the indexes are for. Each check is also run without its index, to show that it can fail."""

import uuid
from contextlib import contextmanager

import pytest
from pymongo.errors import DuplicateKeyError

from daybell.local.aws.runtime import invoke
from daybell.local.sandbox import Fault
from daybell.local.servers import MongoServer
from daybell.stages.migrate import migrate
from tests.loop import Loop
from tests.profiler import profiled
from tests.waiting import until
from tests.world import World, at, token

INDEXES = [
    "User.due",
    "User.by_zone_rules",
    "User.set_aside",
    "Token.by_user",
    "Token.one_owner",
    "Counter.by_user",
    "Counter.by_platform",
    "Message.by_user",
    "Message.open",
    "Message.to_check",
    "Message.expiry",
    "User.by_caregiver",
    "User.by_answerer",
    "Watch.by_label",
    "Watch.open",
    "Request.by_user",
    *(f"{collection}.unpublished" for collection in ("User", "Watch", "Token", "Message", "Event")),
]
NO_SUCH_INDEX = 2


@contextmanager
def without_index(world, index):
    collection, name = index.split(".")
    world.collection(collection).drop_index(name)
    try:
        yield
    finally:
        assert world.services.db.schema.missing_indexes() == [f"Notification{index}"]
        migrate(world.new_invocation())
        assert world.services.db.schema.missing_indexes() == []


@pytest.fixture(scope="module")
def recorded(mongo):
    """A world in which every kind of query has run, and those queries as commands that can be explained."""
    with Loop(mongo.uri, database=f"profiled_{uuid.uuid4().hex[:8]}", start="00:00") as world:
        world.crowd(4, "09:00", "10:00", "11:00", "12:00", template="lunch")
        with profiled(world) as entries:
            world.pill("09:00", every=10, escalate=30)
            world.backend("PUT", "/caregivers/u2", {"name": "Mum"})
            world.backend("PUT", "/notifications/n1", {"title": "Hello"})
            world.patch(dailyCap=5)
            world.remind("00:10", "06:20", "12:30", user="u0", label="failing")
            world.sandbox.fail_receipt(token("u0-d1"), "ProviderError")
            world.sandbox.uninstall(token("u3-d1"), at_once=True)
            world.run_until("09:50")
            world.queue.close()
            world.run_until("11:50")
            world.sandbox.fail(Fault.ERROR_503)
            world.run_until("13:00")
            world.register("u2", token=token("u1-d1"), native={"provider": "fcm", "token": "t"})
            world.ok("PUT", "/reminders/pill/done/2027-01-15/09:00")
            history = "/occurrences?from=2027-01-01&to=2027-01-31"
            for path in ("", "/reminders", "/messages?status=failed&limit=1", "/export", history):
                world.ok("GET", path)
            assert world.call("GET", "/v1/admin/status").status == 200
            world.ok("DELETE", "")
        yield world, distinct_queries(entries)


def distinct_queries(entries):
    """One `find` for each shape of query that read, updated or deleted. Probes of an index have no filter."""
    queries = {}
    for entry in entries:
        command = entry["command"]
        first_stage = command.get("pipeline", [{}])[0]
        condition = (
            command.get("filter") or command.get("q") or command.get("query") or first_stage.get("$match")
        )
        if condition:
            options = {name: command[name] for name in ("hint", "sort") if name in command}
            collection = entry["ns"].partition(".")[2]
            shape = (collection, entry.get("planCacheShapeHash"), tuple(condition), str(options))
            queries[shape] = {"find": collection, "filter": condition} | options
    return list(queries.values())


def without_a_usable_index(world, queries):
    db = world.collection("User").database

    def lacks_one(query):
        explained = db.command("explain", query, verbosity="queryPlanner", allowable_errors=[NO_SUCH_INDEX])
        return not explained["ok"] or "COLLSCAN" in str(explained["queryPlanner"]["winningPlan"])

    return [query for query in queries if lacks_one(query)]


def test_no_query_of_the_pipeline_or_the_api_scans_a_collection(recorded):
    assert without_a_usable_index(*recorded) == []


@pytest.mark.parametrize("index", INDEXES)
def test_that_check_fails_without(recorded, index):
    world, queries = recorded

    with without_index(world, index):
        lacking = without_a_usable_index(world, queries)

    assert {query["find"] for query in lacking} == {f"Notification{index.partition('.')[0]}"}


def test_only_the_unique_index_keeps_a_native_token_to_one_owner(world):
    world.register(native={"provider": "fcm", "token": "t"})
    tokens = world.collection("Token")
    rival = tokens.find_one() | {"_id": "u2/d1", "userId": "u2", "fingerprint": "another"}

    with pytest.raises(DuplicateKeyError):
        tokens.insert_one(rival)
    with without_index(world, "Token.one_native_owner"):
        tokens.insert_one(rival)
        tokens.delete_one({"_id": rival["_id"]})


def test_every_index_is_tried_above_or_only_bounds_a_history_or_a_report_or_expires_documents(world):
    wanted = world.services.db.schema.wanted_indexes()

    names = {f"{collection}.{name}" for collection in wanted for name in wanted[collection]}

    expiries = [
        f"{collection}.expiry" for collection in ("Counter", "Watch", "Request", "Log", "Broadcast", "Total")
    ]
    for_reports = [
        *(f"Message.{name}" for name in ("lost", "refused", "retried", "late")),
        *(
            "User.by_category",
            "User.by_template",
            "User.by_overridden_category",
            "User.by_overridden_template",
            "Request.by_template",
            "Token.native_only",
            "Watch.escalated",
        ),
        *("User.to_recount", "Log.to_count", "Message.of_broadcasts"),
    ]
    assert names == {
        f"Notification{index}"
        for index in [
            *INDEXES,
            "Token.one_native_owner",
            "Message.by_occurrence",
            "Message.by_group",
            "User.by_version",
            "User.by_right",
            "Token.alarms_to_review",
            "Token.alarms_to_report",
            "Token.stale_alarms",
            *for_reports,
            *expiries,
        ]
    }


def users_examined(world):
    with profiled(world) as entries:
        invoke("creator", {}, world.services)
    reads = [entry for entry in entries if entry["command"].get("aggregate") == "NotificationUser"]
    return sum(entry["docsExamined"] for entry in reads)


def test_the_creator_examines_no_user_for_a_default_that_has_reached_them_all(world):
    world.crowd(10, "20:00")
    world.admin("PUT", "/defaults/walk", {"title": "Walk", "schedule": {"times": ["18:00"]}})

    assert [users_examined(world), users_examined(world)] == [10, 0]
    with without_index(world, "User.by_version"):
        assert users_examined(world) == 10


def test_the_creator_examines_only_the_users_who_are_due(world):
    world.crowd(10, "20:00")
    world.remind("09:00", user="u1")
    world.clock.sleep_until(at("08:40"))

    assert users_examined(world) == 1
    with without_index(world, "User.due"):
        # The name is right, and the key is useless.
        world.collection("User").create_index("bucket", name="due")
        try:
            assert users_examined(world) == 10
        finally:
            world.collection("User").drop_index("due")


def test_the_database_itself_refuses_a_second_active_owner_of_a_token(world):
    world.register()
    tokens = world.collection("Token")
    second_owner = tokens.find_one() | {"_id": "u2/d1", "userId": "u2"}

    with pytest.raises(DuplicateKeyError):
        tokens.insert_one(second_owner)
    with without_index(world, "Token.one_owner"):
        tokens.insert_one(second_owner)
        tokens.delete_one({"_id": "u2/d1"})


def test_mongodb_expires_messages_and_failure_counts_by_their_indexes(tmp_path):
    with MongoServer(tmp_path, expire=False) as mongo, World(mongo.uri, start="2020-01-15T00:00") as world:
        world.crowd(1, "09:00")
        world.sandbox.fail_receipt(token("u0-d1"), "ProviderError")
        world.run_until("2020-01-15T10:00")
        expiring = [world.collection("Message"), world.collection("Counter")]
        admin = expiring[0].database.client.admin

        def passes():
            return admin.command("serverStatus")["metrics"]["ttl"]["passes"]

        for collection in expiring:
            collection.drop_index("expiry")
        admin.command("setParameter", ttlMonitorSleepSecs=1)
        admin.command("setParameter", ttlMonitorEnabled=True)
        before = passes()
        until(lambda: passes() >= before + 2, timeout=120)
        assert all(collection.find_one() for collection in expiring)

        world.simulation.run("sweeper")

        until(lambda: not any(collection.find_one() for collection in expiring), timeout=120)
        assert world.devices("u0")["d1"]["active"]

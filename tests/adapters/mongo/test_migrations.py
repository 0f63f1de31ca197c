"""Migrations run in the sweeper alone, outlast any time limit, and resume wherever they were cut off."""

import uuid
from contextlib import closing
from datetime import timedelta
from unittest import mock

import pytest

from daybell import wiring
from daybell.adapters.mongo.control.archive_progress import NOTHING_ARCHIVED
from daybell.adapters.mongo.migrations import Progress
from daybell.domain.errors import UnavailableError
from daybell.local.aws import gateway
from daybell.local.aws.delay_queue import DelayQueue
from daybell.local.aws.runtime import invoke
from daybell.settings import Settings
from daybell.stages.archive import archive
from daybell.stages.migrate import migrate
from tests.fail_points import fail_point, server_fail_point
from tests.waiting import until
from tests.world import World, at

RETENTION_STEPS = [
    f"migration 2: {action} Notification{collection}.{index}"
    for collection in ("Message", "Counter", "Watch", "Request", "Broadcast")
    for action, index in [
        ("build", "expiry_stand_in"),
        ("drop", "expiry"),
        ("build", "expiry"),
        ("drop", "expiry_stand_in"),
    ]
]


@pytest.fixture
def make_world(make_world):
    """Puts the shared database's indexes back afterwards."""
    yield make_world
    assert make_world().simulation.run("sweeper") == [{}]


def retention_days(world, collection="Message"):
    indexes = world.collection(collection).index_information()
    return {
        name: index["expireAfterSeconds"] / 86400
        for name, index in indexes.items()
        if "expireAfterSeconds" in index
    }


def steps_left(world):
    return [str(step) for step in world.services.db.migrations.steps_left()]


def run_one_step(world):
    migrations = world.services.db.migrations
    assert migrations.run(migrations.steps_left()[0], timedelta(minutes=1))


def test_a_new_database_refuses_requests_until_the_sweeper_has_set_it_up(mongo):
    settings = Settings(
        mongo_uri=mongo.uri, database=f"new_{uuid.uuid4().hex[:8]}", database_timeout_seconds=20
    )
    with closing(wiring.build(settings, broker=DelayQueue())) as services:
        status, problem = gateway.call(services, "PATCH", "/v1/me", {}, user="u1")
        assert (status, "isn't set up yet" in problem["detail"]) == (503, True)
        assert gateway.call(services, "GET", "/health").status == 503
        assert not any(services.db.schema.stored_indexes().values())

        assert invoke("sweeper", {}, services) == {}

        assert (services.db.schema.version(), services.db.schema.missing_indexes()) == (2, [])
        assert gateway.call(services, "PATCH", "/v1/me", {}, user="u1").status == 200


def test_the_sweeper_builds_a_dropped_index_that_its_own_sweep_needs(world):
    world.collection("Message").drop_index("open")

    with pytest.raises(UnavailableError):
        world.simulation.run("sweeper")

    assert world.simulation.run("sweeper") == [{}]


def test_a_retired_index_is_dropped_only_once_the_one_that_replaces_it_is_built(world):
    messages = world.collection("Message")
    messages.drop_index("by_occurrence")
    messages.create_index(["userId", "localDate", "label"], name="by_date")

    assert steps_left(world) == [
        "migration 1: build NotificationMessage.by_occurrence",
        "migration 1: drop NotificationMessage.by_date",
    ]
    world.simulation.run("sweeper")

    assert "by_date" not in messages.index_information()


def test_a_later_releases_version_is_accepted_and_never_lowered(mongo):
    database = f"later_{uuid.uuid4().hex[:8]}"
    with World(mongo.uri, database=database) as world:
        world.collection("Control").update_one({"_id": "schema"}, {"$set": {"version": 2}})
        world.collection("User").create_index("later", name="later")

    with World(mongo.uri, database=database) as world:
        world.register()
        world.simulation.run("sweeper")

        assert world.services.db.schema.version() == 2
        assert "later" in world.collection("User").index_information()


def test_a_new_retention_period_is_applied_with_an_expiry_index_in_place_throughout(make_world):
    world = make_world(retention_days=7)
    world.crowd(1, "00:10")

    for done in range(len(RETENTION_STEPS)):
        assert steps_left(world) == RETENTION_STEPS[done:]
        run_one_step(world)
        assert retention_days(world)
        assert retention_days(world, "Counter")

    assert steps_left(world) == []
    assert retention_days(world) == retention_days(world, "Counter") == {"expiry": 7}


@pytest.mark.parametrize("steps_done", [1, 2, 3])
@pytest.mark.parametrize("days", [30, 60], ids=["changed back", "changed again"])
def test_the_period_can_change_in_the_middle_of_its_migration(make_world, steps_done, days):
    for _ in range(steps_done):
        run_one_step(make_world(retention_days=7))
    world = make_world(retention_days=days)

    assert world.simulation.run("sweeper") == [{}]

    assert retention_days(world) == {"expiry": days}


def test_a_build_that_outlasts_the_sweeper_goes_on_and_holds_up_no_push(make_world):
    world = make_world(retention_days=7)
    world.crowd(2, "00:10")
    client, migrations = world.collection("Message").database.client, world.services.db.migrations
    one_second_for_migrations = timedelta(seconds=world.services.settings.database_timeout_seconds + 1)

    with server_fail_point(client, "hangAfterStartingIndexBuild", "alwaysOn"):
        counts = invoke("sweeper", {}, world.services, one_second_for_migrations)
        until(lambda: "expiry_stand_in" in retention_days(world))
        world.simulation.stopped.add("sweeper")
        world.run_until("00:11")

        assert counts == {"MigrationStepsLeft": len(RETENTION_STEPS)}
        assert steps_left(world) == RETENTION_STEPS
        assert migrations.progress() == (at("00:00"), len(RETENTION_STEPS), None)
        assert len(world.pushes()) == 2

    until(lambda: steps_left(world) == RETENTION_STEPS[1:])  # with no sweeper running
    assert world.simulation.run("sweeper") == [{}]
    assert (retention_days(world), migrations.progress()) == ({"expiry": 7}, None)


def test_a_build_is_still_a_step_left_after_the_sweeper_that_began_it_has_died(make_world):
    world = make_world()
    world.crowd(1, "00:10")  # An empty collection's index is built at once.
    messages, migrations = world.collection("Message"), world.services.db.migrations
    messages.drop_index("by_user")
    no_time_to_migrate = timedelta(seconds=world.services.settings.database_timeout_seconds)
    run = migrations.run

    def begin_and_die(step, _):
        run(step, timedelta(milliseconds=200))
        raise MemoryError

    with server_fail_point(messages.database.client, "hangAfterStartingIndexBuild", "alwaysOn"):
        with mock.patch.object(migrations, "run", begin_and_die), pytest.raises(MemoryError):
            migrate(world.new_invocation())
        until(lambda: "by_user" in messages.index_information())

        assert invoke("sweeper", {}, world.services, no_time_to_migrate) == {"MigrationStepsLeft": 1}


def test_the_first_archive_waits_for_an_index_that_no_sweeper_is_building(make_world):
    world = make_world()
    world.crowd(1, "00:10")
    messages, db = world.collection("Message"), world.services.db
    messages.drop_index("by_user")

    with server_fail_point(messages.database.client, "hangAfterStartingIndexBuild", "alwaysOn"):
        db.migrations.run(db.migrations.steps_left()[0], timedelta(milliseconds=200))  # as a restore would
        until(lambda: "by_user" in messages.index_information())
        archive(world.new_invocation())

    until(lambda: not steps_left(world))
    assert db.archive_progress.get().before == NOTHING_ARCHIVED


def test_a_migration_counts_as_stalled_only_since_its_last_progress(make_world):
    world = make_world(retention_days=7)
    no_time_to_migrate = timedelta(seconds=world.services.settings.database_timeout_seconds)

    def minutes_stalled(time, timeout=no_time_to_migrate):
        world.clock.sleep_until(at(time))
        return invoke("sweeper", {}, world.services, timeout).get("MigrationStalledSeconds", 0) / 60

    assert [minutes_stalled(time) for time in ("00:00", "00:20")] == [0, 20]
    run_one_step(world)  # as when an index build ends between two runs
    assert [minutes_stalled(time) for time in ("00:40", "01:10")] == [0, 30]


def test_upgrading_a_portion_of_a_collection_is_progress_although_its_step_is_still_left(make_world):
    world = make_world()
    world.collection("Message").insert_many(
        {"_id": f"{number:05}", "status": "success"} for number in range(10_001)
    )
    world.collection("Control").update_one(
        {"_id": "schema"}, {"$set": {"upgrading": {"NotificationMessage": {"lastId": "", "checked": 0}}}}
    )
    migrations, clock = world.services.db.migrations, world.clock
    run = migrations.run

    def run_for_a_minute(step, time_limit):
        clock.sleep_until(clock.now() + timedelta(minutes=1))
        return run(step, time_limit)

    migrations.note_unfinished(Progress(at("00:00"), 1, None))
    clock.sleep_until(at("01:00"))
    with mock.patch.object(migrations, "run", run_for_a_minute):
        assert world.simulation.run("sweeper") == [{"MigrationStepsLeft": 1}]


def test_a_step_that_fails_is_noted_and_tried_again_and_the_sweep_still_happens(make_world):
    world = make_world(retention_days=7)
    world.crowd(1, "00:10")
    world.queue.close()
    world.clock.sleep_until(at("00:12"))

    with fail_point(world.collection("Message"), ["dropIndexes"], errorCode=13):
        counts = world.simulation.run("sweeper")

    assert counts == [{"Overdue": 1, "Bypassed": 1, "MigrationStepsLeft": len(RETENTION_STEPS) - 1}]
    assert world.services.db.migrations.progress() == (
        at("00:12"),
        len(RETENTION_STEPS) - 1,
        "MongoDB: OperationFailure 13",
    )
    assert world.simulation.run("sweeper") == [{}]

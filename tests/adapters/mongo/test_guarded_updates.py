"""A group's updates go as one `update_many`, and still win or lose one by one."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from pymongo import MongoClient
from pymongo.errors import PyMongoError
from pymongo.monitoring import CommandListener

from daybell.adapters.mongo.guarded_updates import GuardedUpdate, update_each, update_stamped
from daybell.local.servers import MongoServer
from tests.fail_points import fail_point, server_fail_point
from tests.waiting import until

IDS = [f"{number:03}" for number in range(100)]


class Statements(CommandListener):
    def __init__(self):
        self.counts = []

    def started(self, event):
        if event.command_name == "update":
            self.counts.append(len(event.command["updates"]))

    def succeeded(self, event):
        pass

    failed = succeeded


@pytest.fixture(scope="module")
def own_mongo(tmp_path_factory):
    """A step-down would disturb the tests that share a server."""
    with MongoServer(tmp_path_factory.mktemp("step-down"), test_commands=True) as server:
        yield server


@pytest.fixture
def statements():
    return Statements()


@pytest.fixture
def stored(own_mongo, statements):
    options = {"w": "majority", "tz_aware": True, "timeoutMS": 30_000, "event_listeners": [statements]}
    with MongoClient(own_mongo.uri, **options) as client:
        client.test.stored.delete_many({})
        client.test.stored.insert_many({"_id": id_, "status": "pending", "old": 1} for id_ in IDS)
        yield client.test.stored


def claims(value_of=lambda id_: f"ticket-{id_}"):
    return {
        id_: GuardedUpdate(
            {"status": "pending"},
            {"$set": {"status": "sending", "own": value_of(id_)}, "$unset": {"old": None}},
        )
        for id_ in IDS
    }


def claimed(id_, own):
    return {"_id": id_, "status": "sending", "own": own, "commitId": "ours"}


@pytest.mark.parametrize(
    "value_of",
    [
        lambda id_: f"${id_}",
        lambda _: "$status",
        lambda id_: [id_, "$_id"],
        lambda id_: {"a": id_},
        lambda id_: datetime(2027, 1, 1, second=int(id_) % 60, tzinfo=UTC),
    ],
)
def test_one_statement_stores_each_documents_own_value_as_it_is(stored, statements, value_of):
    assert update_each(stored, claims(value_of), "ours") == set(IDS)

    assert statements.counts == [1]
    assert list(stored.find()) == [claimed(id_, value_of(id_)) for id_ in IDS]


def test_one_that_another_worker_changed_first_loses_alone(stored):
    stored.update_one({"_id": "007"}, {"$set": {"status": "sending"}})

    assert update_each(stored, claims(), "ours") == set(IDS) - {"007"}
    assert stored.find_one("007") == {"_id": "007", "status": "sending", "old": 1}


def test_another_guard_or_another_operator_gets_a_statement_of_its_own(stored, statements):
    updates = claims()
    updates["001"] = updates["001"]._replace(guard={"old": 2})
    for id_ in ("002", "003"):
        updates[id_].update["$inc"] = {"count": 1}

    assert update_each(stored, updates, "ours") == set(IDS) - {"001"}
    assert statements.counts == [4]
    assert stored.find_one("003") == claimed("003", "ticket-003") | {"count": 1}


def test_each_passes_only_with_its_own_revision(stored, statements):
    read = {"000": "a", "001": "b", "002": None, "003": None, "004": "a", "005": "$a.b"}
    since = {"000": "b", "001": "b", "003": "a", "005": "$a.b"}
    for id_, revision in since.items():
        stored.update_one({"_id": id_}, {"$set": {"a.b": revision}})
    updates = {id_: GuardedUpdate({"a.b": was}, {"$set": {"a": {"b": "new"}}}) for id_, was in read.items()}

    assert update_stamped(stored, updates, {"a.b": "new"}) == {"001", "002", "005"}
    assert statements.counts[len(since) :] == [1]


def test_a_document_is_replaced_and_not_merged(stored):
    stored.update_many({}, {"$set": {"own": {"earlier": 1}}})

    update_each(stored, claims(lambda _: {"later": 2}), "ours")

    assert stored.distinct("own") == [{"later": 2}]


def test_one_statement_adds_each_documents_own_event_to_those_that_it_has(stored, statements):
    stored.update_one({"_id": "003"}, {"$push": {"events": "earlier"}})
    updates = claims()
    for id_ in IDS:
        updates[id_].update["$push"] = {"events": {"of": f"${id_}"}}

    assert update_each(stored, updates, "ours") == set(IDS)
    assert statements.counts == [1, 1]
    assert stored.find_one("002")["events"] == [{"of": "$002"}]
    assert stored.find_one("003")["events"] == ["earlier", {"of": "$003"}]


def test_updates_that_were_stored_but_not_confirmed_are_won_and_not_made_twice(stored):
    updates = claims()
    updates["002"].update["$push"] = {"events": "once"}

    with fail_point(stored, ["update"], writeConcernError={"code": 189, "errmsg": "stepped down"}):
        assert update_each(stored, updates, "ours") == set(IDS)

    assert stored.find_one("002")["events"] == ["once"]


def test_a_timeout_isnt_waited_for_twice(stored, statements):
    with fail_point(stored, ["update"], errorCode=50), pytest.raises(PyMongoError):
        update_each(stored, claims(), "ours")

    assert statements.counts == [1]


def test_a_step_down_in_the_middle_of_the_statement_loses_no_update(stored, statements):
    admin = stored.database.client.admin
    admin.command("setParameter", internalQueryExecYieldIterations=40, internalQueryExecYieldPeriodMS=10**6)
    pause = server_fail_point(
        admin.client, "setYieldAllLocksHang", "alwaysOn", {"namespace": stored.full_name}
    )
    with ThreadPoolExecutor(1) as pool:
        with pause:
            won = pool.submit(update_each, stored, claims(), "ours")
            until(lambda: admin.command("currentOp", op="update", numYields=1)["inprog"])
            before, after = stored.find_one(IDS[0]), stored.find_one(IDS[-1])
            admin.command("replSetStepDown", 1, secondaryCatchUpPeriodSecs=0, force=True)

        assert won.result() == set(IDS)
    assert (before["status"], after["status"]) == ("sending", "pending")
    assert statements.counts[:2] == [1, 100]
    assert list(stored.find()) == [claimed(id_, f"ticket-{id_}") for id_ in IDS]

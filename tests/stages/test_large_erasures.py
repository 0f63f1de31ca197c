"""An erasure that one request can't finish. Portions of one record make a morning's history large enough."""

import pytest

from daybell.adapters.mongo.archive_pages import ArchivePages
from daybell.stages.sweep import sweep
from tests.fail_points import fail_point
from tests.loop import TODAY, Loop
from tests.world import COLLECTIONS, at

PATIENTS = [f"p{number}" for number in range(5)]
HOURS = [f"0{hour}:00" for hour in range(1, 9)]


@pytest.fixture(autouse=True)
def small_portions(monkeypatch):
    for module in ("documents", "users"):
        monkeypatch.setattr(f"daybell.adapters.mongo.{module}.PORTION", 1)


@pytest.fixture
def erased(make_world):
    """Eight doses have rung for u1, who is then erased. The sweeper doesn't run until a test asks."""
    loop = make_world(Loop, start="00:00")
    loop.register()
    loop.pill(*HOURS, "08:20", escalate=600)
    loop.run_until("08:05:30")
    loop.answer("01:00")
    loop.snooze_latest(10)
    loop.simulation.stopped.add("sweeper")
    loop.ok("DELETE", "")
    assert holding(loop, "u1") == {"Message", "Watch", "Control"}
    return loop


def holding(loop, user):
    return {name for name in COLLECTIONS for each in loop.collection(name).find() if f"{user}'" in str(each)}


def heard_since(loop, minute):
    return [each for each in loop.heard() if each >= minute]


def assert_no_history_shows(loop):
    old_id = loop.pushes()[0]["data"]["daybell"]["messageId"]
    assert [each for each in loop.messages() if each["sentAt"]] == []
    assert loop.ok("GET", "/messages?status=success")["items"] == []
    assert [each for each in loop.occurrences() if each["slot"] in HOURS] == []
    assert loop.refusal("POST", f"/messages/{old_id}/opened") == (404, "not_found")
    assert loop.refusal("POST", f"/messages/{old_id}/snooze", {"minutes": 5}) == (404, "not_found")


def test_after_the_204_nothing_can_be_read_or_rings_and_the_sweeper_deletes_the_rest(erased):
    assert_no_history_shows(erased)
    assert erased.refusal("GET", "/export") == (404, "not_found")
    erased.run_until("11:30")
    assert (heard_since(erased, "08:01"), erased.events("occurrence.unanswered")) == ([], [])

    erased.simulation.stopped.clear()
    erased.run_until("11:40")
    assert holding(erased, "u1") == set()


def test_one_who_signs_up_at_once_gets_none_of_it_and_keeps_their_own_through_the_sweep(erased):
    erased.register()
    erased.patch(dailyCap=1)
    erased.remind("08:20", label="pill", escalateAfterMinutes=700)
    assert_no_history_shows(erased)
    export = erased.ok("GET", "/export")
    assert [len(export[name]) for name in ("messages", "watches", "dayLogs")] == [1, 1, 0]

    erased.ok("POST", "/test")
    erased.backend("PUT", "/notifications/hello", {"title": "Hello"})
    erased.run_until("11:30")
    erased.answer("08:20")
    assert sorted(heard_since(erased, "08:01")) == ["08:05 notification", "08:05 test", "08:20 reminder"]
    assert erased.events("occurrence.unanswered") == []

    before = erased.messages(), erased.states()
    sweep(erased.new_invocation())
    assert (erased.messages(), erased.states()) == before
    assert erased.states() == ["08:20 done"]
    assert [erased.collection(name).count_documents({}) for name in ("Message", "Watch")] == [3, 1]


def test_a_push_whose_id_an_erased_message_still_has_rings_after_the_sweep(erased):
    erased.register(zone="America/La_Paz")  # Its 05:00 is 09:00 in UTC.
    erased.pill("05:00")
    erased.run_until("09:01")
    assert erased.collection("Message").find_one({"slot": "05:00"})["scheduledAt"] == at("05:00")

    erased.simulation.stopped.clear()
    erased.run_until("09:05")
    assert heard_since(erased, "08:01") == ["09:05 reminder"]


def test_the_archive_copies_nothing_of_it_to_the_new_users_history(erased):
    erased.register()
    erased.clock.sleep_until(at("2027-01-18T00:00"))
    erased.simulation.run("receipts")

    assert erased.collection("Message").count_documents({"localDate": TODAY}) > 0
    assert erased.collection("Log").count_documents({}) == 0


def test_a_sweep_that_runs_out_of_time_leaves_the_history_hidden_for_the_next(erased, monkeypatch):
    erased.register()
    erased.clock.sleep_until(at("09:00"))
    invocation, left = erased.new_invocation(), erased.collection("Message").count_documents({})
    messages = erased.collection("Message")
    with monkeypatch.context() as patch:
        patch.setattr(type(invocation), "has_time", lambda *_: messages.count_documents({}) == left)
        sweep(invocation)

    assert messages.count_documents({}) == left - 1
    assert_no_history_shows(erased)
    sweep(erased.new_invocation())
    assert messages.count_documents({}) == 0


def test_an_erased_caregivers_links_end_at_once_and_only_a_new_one_reaches_the_id_again(loop):
    loop.register("leo")
    for patient in PATIENTS:
        loop.register(patient)
        loop.remind("08:00", user=patient, escalateAfterMinutes=5)
        loop.backend("PUT", "/caregivers/leo", {"name": patient}, user=patient)
    loop.simulation.stopped.add("sweeper")
    loop.ok("DELETE", "", user="leo")
    linked = {"caregivers.caregiverId": "leo"}
    stale, relinked = loop.collection("User").distinct("_id", linked)

    def shown():
        everyone = loop.call("GET", "/v1/admin/users").body["items"]
        return [
            [each for each in PATIENTS if loop.ok("GET", "/caregivers", user=each)["items"]],
            [each for each in PATIENTS if loop.ok("GET", "/export", user=each)["user"]["caregivers"]],
            [each["userId"] for each in everyone if each["caregivers"]],
        ]

    assert shown() == [[], [], []]
    loop.register("leo")
    loop.backend("PUT", "/caregivers/leo", {"name": relinked}, user=relinked)
    loop.run_until("08:10")

    assert shown() == [[relinked]] * 3
    assert [each["title"] for each in loop.pushes()[5:]] == [f"{relinked} hasn't answered a reminder"]
    assert len(loop.messages("leo")) == 1
    assert {e["userId"]: e["caregivers"] for e in loop.events("occurrence.unanswered")}[stale] == 0
    sweep(loop.new_invocation())
    assert loop.collection("User").distinct("_id", linked) == [relinked]


def test_an_erasure_that_fails_before_it_deletes_the_user_costs_them_nothing(loop):
    loop.pill("07:10")
    loop.run_until("07:15")
    with fail_point(loop.collection("User"), ["findAndModify"], errorCode=13):
        assert loop.refusal("DELETE", "") == (503, "unavailable")

    assert loop.outcomes() == [("success", None)]
    loop.run_until("07:30")
    assert loop.outcomes() == [("success", None)]


def test_an_erasure_whose_transaction_keeps_failing_gives_up_at_the_databases_timeout(make_world):
    users = make_world(Loop).collection("User")
    hasty = make_world(Loop, database_timeout_seconds=1)
    # The driver would get past these failures in half a minute, and the request would then succeed.
    with fail_point(users, ["findAndModify"], times=100, errorCode=112):
        assert hasty.refusal("DELETE", "") == (503, "unavailable")


def test_an_erased_dose_does_not_space_out_the_returning_users(loop):
    loop.pill(schedule={"times": ["08:00"], "monthDays": [15]})
    loop.run_until("08:30")
    loop.clock.sleep_until(at("2027-01-25T12:00"))
    newer = loop.collection("Message").find_one() | {"label": "other", "scheduledAt": at("2027-01-24T12:00")}
    loop.collection("Message").insert_many(newer | {"_id": f"a{number}"} for number in range(4))
    loop.ok("DELETE", "")
    loop.register()
    for day in (26, 27):
        loop.pill(schedule={"times": ["08:00"], "monthDays": [day]})

    loop.run_until("2027-01-27T09:00")

    assert loop.rings() == ["15 08:00", "27 08:00"]


def test_the_archive_copies_nothing_of_an_erasure_that_ends_under_it(erased, monkeypatch):
    erased.clock.sleep_until(at("2027-01-18T00:00"))
    erased.register()
    read_pages, swept = ArchivePages.after, []

    def read_then_sweep(*arguments):
        for page in read_pages(*arguments):
            swept.append(sweep(erased.new_invocation()))
            yield page

    monkeypatch.setattr(ArchivePages, "after", read_then_sweep)
    erased.simulation.run("receipts")

    assert swept
    assert (erased.states(), holding(erased, "u1") & {"Message"}) == ([], set())

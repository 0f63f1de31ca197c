"""How many database operations an app's commonest requests take, and that the work they leave out isn't needed."""

import pytest

from daybell.adapters.mongo.devices import DeviceStore
from daybell.adapters.mongo.users import UserStore
from daybell.domain.errors import UnavailableError
from daybell.domain.users.device import Retirement
from tests.loop import Loop
from tests.profiler import profiled
from tests.world import at, token

LATER = "2027-01-18"
DEVICE = {"token": token("u1-d1"), "timezone": "UTC"}
WALK = {"title": "Walk", "schedule": {"times": ["18:00"]}}


@pytest.fixture
def settled(make_world):
    """Three days after signing up, when the morning's pill has rung."""
    loop = make_world(Loop, bus=None)
    loop.admin("PUT", "/defaults/water", {"title": "Water", "schedule": {"times": ["11:00"]}})
    loop.register()
    loop.pill("08:00", "20:00", every=10)
    loop.remind("13:00")
    loop.clock.sleep_until(at(f"{LATER}T07:45"))
    loop.simulation.run("creator")
    loop.run_until(f"{LATER}T08:05")
    return loop


def operations(loop, method, path, body=None):
    with profiled(loop) as entries:
        loop.ok(method, path, body)
    return len(entries)


def test_the_commonest_requests_take_at_most_eight(settled):
    requests = {
        "register": ("PUT", "/devices/d1", DEVICE),
        "add a reminder": ("PUT", "/reminders/walk", WALK),
        "move a reminder": ("PUT", "/reminders/lunch", WALK),
        "reword a reminder": ("PUT", "/reminders/lunch", WALK | {"title": "Lunch"}),
        "answer": ("PUT", f"/reminders/pill/done/{LATER}/08:00"),
        "answer a default": ("PUT", f"/reminders/water/done/{LATER}/11:00"),
        "list today": ("GET", f"/occurrences?from={LATER}&to={LATER}"),
    }

    counts = {name: operations(settled, *request) for name, request in requests.items()}

    assert {name: count for name, count in counts.items() if not 0 < count <= 8} == {}


def test_armed_alarms_add_one_review_to_a_write(settled):
    settled.arm()
    answer = operations(settled, "PUT", f"/reminders/pill/done/{LATER}/20:00")
    settled.arm()
    edit = operations(settled, "PATCH", "/reminders/pill", {"dose": "10 mg"})

    settled.run_until(f"{LATER}T08:07")
    assert max(answer, edit) <= 16
    assert any("alarms_changed" in each for each in settled.heard())


def test_an_edit_still_plans_what_was_due_of_the_other_reminders(settled):
    settled.simulation.stopped.add("creator")
    settled.run_until(f"{LATER}T12:45")

    settled.ok("PUT", "/reminders/walk", WALK)

    settled.run_until(f"{LATER}T13:01")
    assert settled.named()[-1] == "13:00 lunch"


def test_a_repeated_login_is_planned_if_the_device_is_retired_meanwhile(settled, monkeypatch):
    settled.run_until(f"{LATER}T12:20")
    save = DeviceStore.save_if_it_continues

    def after_a_plan_without_it(store, device):
        store.retire("u1", "d1", Retirement.REPEATED_FAILURES, settled.clock.now(), with_event=False)
        settled.run_until(f"{LATER}T12:45")
        return save(store, device)

    monkeypatch.setattr(DeviceStore, "save_if_it_continues", after_a_plan_without_it)
    settled.register()

    settled.run_until(f"{LATER}T13:01")
    assert settled.named()[-1] == "13:00 lunch"


def test_repeating_a_login_that_failed_halfway_reviews_the_alarms(settled, monkeypatch):
    settled.arm()
    louder = DEVICE | {"channels": {"safety": "loud"}}

    def fail(*_):
        raise UnavailableError("MongoDB")

    with monkeypatch.context() as patch:
        patch.setattr(UserStore, "touch", fail)
        assert settled.call("PUT", "/v1/me/devices/d1", louder, user="u1").status == 503
    settled.ok("PUT", "/devices/d1", louder)

    assert all(each.is_stale for each in settled.services.db.devices.get("u1", "d1").alarms.alarms)


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [("DELETE", f"/reminders/lunch/done/{LATER}", None), ("PUT", "/reminders/walk", WALK)],
)
def test_a_write_records_what_an_imported_user_has_missed_since_their_cursor(loop, method, path, body):
    loop.remind("13:00")
    loop.answer(None, day=LATER, label="lunch")
    loop.collection("User").update_one({}, {"$unset": {"plannedAt": True}})  # as an import leaves them
    loop.clock.sleep_until(at(f"{LATER}T08:00"))

    loop.ok(method, path, body)

    assert loop.states("2027-01-15", "2027-01-16") == ["13:00 unanswered too_late"] * 2


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [("PATCH", "", {"discreet": True}), ("PUT", "/reminders/lunch", WALK), ("PUT", "/devices/d2", DEVICE)],
)
def test_a_write_to_a_user_whose_override_is_damaged_fails_as_a_read_does(loop, method, path, body):
    loop.admin("PUT", "/defaults/water", WALK)
    loop.remind("13:00")
    loop.ok("PATCH", "/reminders/water", {"title": "Tea"})
    loop.collection("User").update_one({}, {"$set": {"overrides.0.values.schedule": 7}})

    written, read = (
        loop.call(*request, user="u1") for request in [(method, f"/v1/me{path}", body), ("GET", "/v1/me")]
    )

    assert (written.status, written.body["errors"]) == (read.status, read.body["errors"])

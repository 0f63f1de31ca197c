"""Every query examines about as much as it returns, even for a user at the limits among many others.

A new query needs no entry here. If the story doesn't reach it, a test says so.
"""

import uuid
from datetime import timedelta
from typing import NamedTuple

import pytest

from daybell.adapters.mongo.imports import DeviceWrite, ImportStore
from daybell.adapters.mongo.occurrence_records import OccurrenceRecords
from daybell.adapters.mongo.recent_messages import MAX_STAGES, RecentQuery
from daybell.adapters.mongo.restored_links import RestoredLinks
from daybell.domain.follow_ups.watch import Watch
from daybell.domain.history.day_log import DayLog
from daybell.domain.occurrences.meanings import Ending
from daybell.domain.occurrences.shown import ShownLater
from daybell.domain.time.schedule import MAX_SLOTS_PER_DAY
from daybell.domain.users.device import MAX_ACTIVE_DEVICES
from daybell.domain.users.erasure import history_start
from daybell.domain.users.request_limits import NOTIFICATIONS
from daybell.domain.users.user import MAX_REMINDERS
from daybell.local.sandbox import Fault
from tests.loop import TODAY, Loop
from tests.query_costs import measuring
from tests.world import at, token
from trials.chaos.heavy_user import HeavyUser
from trials.population import Daily, Person, store


class Bound(NamedTuple):
    """How many documents or index keys a query may examine."""

    for_each: int = 3
    anyway: float = 50


USUAL = Bound()
CROWD = 200

EXCEPTIONS = {
    # These merge the messages of an occurrence's devices into one row, and pass a key for each notification.
    "MessageStore.summaries": Bound(2 * MAX_ACTIVE_DEVICES, anyway=2 * NOTIFICATIONS.most),
    "OccurrenceRecords.between": Bound(2 * MAX_ACTIVE_DEVICES, anyway=2 * NOTIFICATIONS.most),
    # It merges all of a reminder's messages of a date into one row.
    "MessageStore.rings": Bound(anyway=MAX_SLOTS_PER_DAY * MAX_ACTIVE_DEVICES),
    # It passes a few keys for each reminder and recent date, and fetches only what it returns.
    "WatchStore.wake_outdated": Bound(for_each=20),
    # A day log's key has the date before the label, so asking for one label passes the others of its dates.
    "DayLogStore.between": Bound(anyway=MAX_REMINDERS * 4),
    # It counts the user's notifications that are aimed at one instant, to spread them.
    "NotificationRequestStore.count_between": Bound(anyway=2 * NOTIFICATIONS.most),
    # When a full user adds a reminder, it reads the caregivers' last three days, or all open messages if fewer.
    "MessageStore.watches_with_open_alerts": Bound(anyway=1000),
    # An erasure finds the watches that are still to come among those of the last dates.
    "WatchStore.delete_from": Bound(anyway=1000),
    # A resume looks through all users' open messages and watches, once.
    **dict.fromkeys(("MessageStore.held_by_pause", "WatchStore.held_by_pause"), Bound(anyway=1000)),
    # Operators' counts over all users, which stop at a limit.
    **dict.fromkeys(
        (
            *("Reports.count_due", "Reports.count_failed", "Reports.count_open"),
            *("Reports.count_unreviewed", "Reports.overdue"),
        ),
        Bound(anyway=2000),
    ),
}


def add_the_crowd(world):
    """Other users, with messages and watches that are still open when the story ends."""
    dose = Daily("dose", "safety", at("12:25"), escalate_after=timedelta(minutes=30))
    store(world.services, [Person(number, (dose,), has_native_token=True) for number in range(CROWD)])
    world.simulation.run("creator")


def add_notifications(world, user):
    """A day's worth for one instant, less the few that the story sends."""
    world.backend("PUT", "/notifications/later", {"title": "Hello", "at": f"{TODAY}T14:00:00Z"}, user=user)
    requests = world.collection("Request")
    first = requests.find_one()
    requests.insert_many(
        first | {"_id": f"{user}/n{n}", "label": f"n{n}"} for n in range(NOTIFICATIONS.most - 10)
    )


def add_a_history(world, user):
    messages = world.collection("Message")
    sent = messages.find({"status": "success"}, sort=[("scheduledAt", -1)], limit=CROWD)
    messages.insert_many(each | {"_id": each["_id"] + "0", "userId": user} for each in list(sent))


def add_two_failures(world, failing):
    """With one more, the token is due to be retired."""
    earlier = [at("2027-01-13T12:00"), at("2027-01-14T12:00")]
    world.collection("Token").update_one({"token": failing}, {"$set": {"lastSeenAt": earlier[0]}})
    failures = [{"messageId": str(instant), "sentAt": instant} for instant in earlier]
    device = world.collection("Token").find_one({"token": failing}, ["fingerprint", "userId", "deviceId"])
    world.collection("Counter").insert_one(device | {"_id": device["fingerprint"], "failures": failures})


def send_and_recover(world, heavy):
    user, tokens = heavy.person.id, heavy.person.tokens
    add_two_failures(world, tokens[0])
    world.sandbox.fail_receipt(tokens[0], "ProviderError")
    world.sandbox.uninstall(tokens[1], at_once=True)
    world.sandbox.set_project(tokens[2], "@another/app")
    for title in ("Hello", "Hello again"):
        world.backend("PUT", "/notifications/soon", {"title": title, "at": f"{TODAY}T14:00:00Z"}, user=user)
    world.backend("DELETE", "/notifications/soon", user=user)
    world.backend("PUT", "/notifications/now", {"title": "Hello"}, user=user)
    world.simulation.run("creator")
    world.run_until("12:01")
    world.ok("POST", "/test", user=user)
    world.queue.close()
    world.sandbox.fail(Fault.ERROR_503)
    world.run_until("12:04")
    world.clock.sleep_until(at("12:20"))
    world.simulation.run("receipts")


def use_the_api(world, heavy):
    def call(method, path, body=None):
        return world.backend(method, path, body, user=heavy.person.id)

    [message] = call("GET", "/messages?limit=1&status=success&label=heavy-0")["items"]
    call("POST", f"/messages/{message['id']}/opened")
    for minutes in (5, 10):
        call("POST", f"/messages/{message['id']}/snooze", {"minutes": minutes})
    for method in ("PUT", "DELETE"):
        world.ok(method, f"/reminders/heavy-0/done/{TODAY}", user=heavy.person.id)
    history = f"/occurrences?from=2027-01-01&to={TODAY}"
    for path in ("", "/reminders", "/devices", "/caregivers", "/messages?status=sending", history):
        call("GET", path)
    call("GET", f"{history}&label=heavy-1")
    for place in ("", "?cursor=notifications:", "?cursor=watches:", "?cursor=dayLogs:"):
        call("GET", f"/export{place}")
    call("PUT", "/devices/phone-3", {"token": token("new"), "native": {"provider": "fcm", "token": "t"}})
    call("DELETE", "/devices/phone-4")
    world.ok("DELETE", "/reminders/heavy-1", user=heavy.person.id)
    once = {"category": "safety", "title": "Once", "schedule": {"at": f"{TODAY}T13:21"}}
    call("PUT", "/reminders/once", once)
    world.clock.sleep_until(at("12:22"))
    world.call("PUT", f"/v1/users/{heavy.person.id}/reminders/one-too-many", once)
    call("PATCH", "/reminders/heavy-2", {"schedule": {"times": ["09:00"]}})


def hold_alarms(world):
    for number in range(1, 4):
        user = Person(number, ()).id
        world.register(user, "own")
        world.pill("13:00", user=user)
        world.arm("own", user=user)
        world.pill("13:30", user=user)
    world.simulation.run("sweeper")


def care(world):
    """One caregiver has rights for half of the crowd, and a plain link to the others."""
    ids = [Person(number, ()).id for number in range(CROWD)]
    world.register("nurse")
    for number, user_id in enumerate(ids):
        link = {"caregiverId": "nurse", "name": "A"} | (
            {"can": ["view", "answer"]} if number >= CROWD / 2 else {}
        )
        world.collection("User").update_one({"_id": user_id}, {"$set": {"caregivers": [link]}})
    cursor = world.ok("GET", "/patients?limit=5", user="nurse")["cursor"]
    world.ok("GET", f"/patients?limit=5&cursor={cursor}", user="nurse")
    world.ok("PUT", f"/patients/{ids[-1]}/reminders/dose/done/{TODAY}", user="nurse")
    links = RestoredLinks(world.services.db)
    first, second, *_ = sorted(links.with_rights())
    links.withdraw_rights([first])
    links.remove([second])
    world.ok("DELETE", "", user="nurse")


def operate(world):
    for path in ("pause", "resume"):
        assert world.call("POST", f"/v1/admin/{path}", {}).status == 200
    for path in ("status", "checks", "users", "history", "forecast", "forecast/sample"):
        assert world.call("GET", f"/v1/admin/{path}").status == 200


def share(world):
    world.admin("PUT", "/defaults/walk", {"title": "Walk", "schedule": {"times": ["18:00"]}})
    world.admin("PUT", "/broadcasts/news", {"title": "News", "at": f"{TODAY}T12:40:00Z"})
    world.register("newcomer")
    world.simulation.run("creator")
    for path in ("/defaults/none", "/broadcasts/news"):
        world.admin("DELETE", path)
    world.simulation.run("creator")
    for path in ("/broadcasts", "/broadcasts/news"):
        world.admin("GET", path)


def report(world, user):
    world.clock.sleep_until(at("2027-01-18T00:00"))
    world.backend("PATCH", "", {"pause": {"from": TODAY}}, user=user)
    world.simulation.run("receipts")
    span = f"from=2027-01-01&to={TODAY}"
    world.backend("GET", f"/adherence?{span}", user=user)
    for path in (f"/report?{span}", "/adherence?limit=20"):
        world.admin("GET", path)


def store_and_delete_a_template(world, user):
    path = "/v1/admin/templates/news"
    world.call("PUT", path, {"en": {"wordings": [{"title": "News"}]}})
    world.backend("PUT", "/notifications/news", {"template": "news"}, user=user)
    assert [world.call("GET", each).status for each in (path, "/v1/admin/templates")] == [200, 200]
    assert world.call("DELETE", path).status == 409
    world.backend("DELETE", "/notifications/news", user=user)
    assert world.call("DELETE", path).status == 204


def make_the_rarer_queries(world, user):
    """These need an import, a race, an outage, damage, `daybell dev`, or a page smaller than the history."""
    db, today = world.services.db, world.clock.now().date()
    messages, watches = db.messages.newest(user, 10), db.watches.page(user, history_start(None), "", 10)
    db.day_logs.get_many(user, [("heavy-0", today)])
    db.watches.between(user, today, today, "heavy-0")
    db.messages.rings([(user, "heavy-0")], today)
    outcome = messages[0].outcome.model_copy(update={"ending": Ending.RANG, "can_back_off": True})
    db.day_logs.record_rings([(user, messages[0].occurrence, outcome)])
    db.day_logs.note_shown_later([(user, messages[0].occurrence, ShownLater(at=world.clock.now()))])
    db.day_logs.add_parts(user, [DayLog(label="heavy-0", local_date=today, opened=("08:00",))])
    db.messages.of_group(user, "morning", today)
    db.users.touch_many([user], world.clock.now())
    db.users.unreadable_reminders(user)
    db.messages.broadcasts_sent_to("newcomer", world.clock.now())
    db.users.delete("nobody")
    db.devices.drop_native_tokens(messages)
    [active, *_] = db.devices.active([user]).records
    db.devices.save_if_it_continues(active)
    db.devices.retire_other_owner(active, with_event=False)
    db.messages.note_press(messages, messages[0].id)
    db.messages.delete(messages)
    db.watches.delete(watches)
    db.erasures.delete_unchanged(db.erasures.leftovers([Person(0, ()).id]))
    db.watches.has_overdue(world.clock.now(), ["safety"])
    imports = ImportStore(db)
    [device, *_] = imports.devices([user], db.devices.of_user(user)).records
    imports.write_devices([DeviceWrite(device, device)])
    imports.stored_before("batch")
    imports.save_history("default/walk", imports.history_of("default/walk"))
    db.erased_ids.add("nobody")
    db.erased_ids.forget(db.erased_ids.among(["nobody", user]))


@pytest.fixture(scope="module")
def measured(mongo):
    with Loop(mongo.uri, database=f"costs_{uuid.uuid4().hex[:8]}", start="11:59") as world:
        heavy = HeavyUser(world.services, at("12:00:14"))
        heavy.store()
        add_notifications(world, heavy.person.id)
        add_a_history(world, heavy.caregivers[0].id)
        add_the_crowd(world)
        with measuring(world) as measured:
            send_and_recover(world, heavy)
            use_the_api(world, heavy)
            care(world)
            operate(world)
            hold_alarms(world)
            share(world)
            store_and_delete_a_template(world, heavy.person.id)
            make_the_rarer_queries(world, heavy.person.id)
            for person in (heavy.caregivers[0], heavy.person):
                world.backend("DELETE", "", user=person.id)
            world.simulation.run("sweeper")
            report(world, Person(1, ()).id)
        yield measured


def is_within(cost, bound):
    return cost.examined <= bound.for_each * cost.useful + bound.anyway


def test_no_query_examines_much_more_than_it_returns(measured):
    too_costly = [cost for cost in measured.costs if not is_within(cost, EXCEPTIONS.get(cost.method, USUAL))]

    assert {cost.method: cost for cost in too_costly} == {}


def test_no_pipeline_is_too_long_for_a_small_atlas_cluster(measured):
    assert 0 < measured.most_stages <= MAX_STAGES


def test_the_story_makes_every_query(measured):
    assert measured.methods_not_run == set()


def test_each_exception_is_still_needed(measured):
    assert EXCEPTIONS.keys() <= {cost.method for cost in measured.costs if not is_within(cost, USUAL)}


def test_the_check_fails_without_the_index_of_occurrences(loop):
    loop.pill("08:00", every=10)
    loop.run_until("08:05")
    messages = loop.collection("Message")
    message = messages.find_one()
    messages.insert_many(message | {"_id": str(number), "label": "other"} for number in range(100))
    messages.drop_index("by_occurrence")

    with measuring(loop) as measured:
        loop.simulation.stopped.add("sweeper")
        loop.run_until("08:11")
    loop.simulation.run("sweeper")  # It builds the index again.

    assert [cost.method for cost in measured.costs if not is_within(cost, USUAL)] == [
        "MessageStore.of_occurrences"
    ]


def test_neither_a_new_users_plan_nor_the_newest_messages_lead_to_reading_a_history(loop):
    """MongoDB remembers a plan, and chooses it by the first 101 results. Both can favour the index `by_user`."""
    loop.crowd(3, "08:00", followUp={"everyMinutes": 10, "times": 1})
    loop.run_until("08:05")
    db, messages, today = loop.services.db, loop.collection("Message"), loop.clock.now().date()
    sent = messages.find_one({"userId": "u2"})
    old = sent | {"localDate": "2027-01-01", "scheduledAt": at("2027-01-01T08:00")}
    follow_up = {name: value for name, value in old.items() if name != "serial"} | {"localDate": TODAY}
    added = [*[old] * 5000, *[sent] * 120, follow_up | {"slot": "07:00", "kind": "follow_up"}]
    messages.insert_many(each | {"_id": str(number)} for number, each in enumerate(added))
    watches = {each["userId"]: Watch.model_validate(each) for each in loop.collection("Watch").find()}

    with measuring(loop) as measured:
        for users in (["u0"], ["u0"], ["u0", "u1"], ["u0", "u1"], ["u2"], ["u0", "u1", "u2"]):
            own = [watches[user] for user in users]
            db.messages.of_occurrences(own)
            db.messages.of_occurrences([*own, own[0].model_copy(update={"slot": "09:00"})])
            db.messages.summaries([RecentQuery(user, [today]) for user in [*users, *"abcdefg"]])
            db.messages.summaries([RecentQuery(user, [today], ["lunch"]) for user in users])
            OccurrenceRecords(db, None).between(users[-1], today, today, None)

    assert [cost for cost in measured.costs if cost.examined > 1000] == []


def test_a_group_of_users_who_each_need_a_subquery_is_read_whole_in_short_pipelines(loop):
    loop.pill("08:00", every=10)
    loop.run_until("08:05")
    db, today = loop.services.db, loop.clock.now().date()
    sent, watch = (
        loop.collection("Message").find_one(),
        Watch.model_validate(loop.collection("Watch").find_one()),
    )
    names = [f"n{number}" for number in range(100)]
    loop.collection("Message").insert_many(
        sent | {"_id": name, "userId": name, "label": name} for name in names
    )

    with measuring(loop) as measured:
        summaries = db.messages.summaries([RecentQuery(name, [today], [name]) for name in names])
        messages = db.messages.of_occurrences([watch.changed(user_id=name, label=name) for name in names])

    assert sorted(each.user_id for each in summaries) == sorted(each.id for each in messages) == sorted(names)
    assert measured.most_stages <= MAX_STAGES

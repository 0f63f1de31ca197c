"""Today's code on the documents and frames that each release wrote, before the migration and after it."""

from collections import Counter
from datetime import timedelta

import pytest

from daybell.adapters.mongo.format_2 import RETIRED_INDEXES
from tests.upgrade.fixtures import Upgraded
from trials.upgrade.fixture import build_indexes, due_at
from trials.upgrade.kinds import missing_kinds
from trials.upgrade.old_shapes import OLD_SHAPES
from trials.upgrade.record.day import END, TAKEN_AT, TODAY, at
from trials.upgrade.responses import changed_responses, read
from trials.upgrade.sequel import events_of, pushes_of
from trials.upgrade.story import request
from trials.upgrade.verdict import judge_pushes
from trials.upgrade.versions import FIRST_RELEASE, LAST_RELEASE

NO_FINDINGS = {"Lost": [], "Doubled": [], "Early": [], "Unwanted": []}


@pytest.fixture
def opened(mongo, database_name, release):
    """The release's documents in a new database, without indexes."""
    with Upgraded(mongo.uri, f"{database_name}_opened", release) as opened:
        yield opened
        opened.db.client.drop_database(opened.db)


def test_the_fixture_has_every_kind_of_record(opened, release):
    assert missing_kinds(opened.db, release) == []
    opened.db.NotificationCounter.delete_many({})
    assert missing_kinds(opened.db, release) == ["NotificationCounter {'failures.0': {'$exists': True}}"]


@pytest.mark.parametrize("release", [LAST_RELEASE])
def test_each_sign_of_an_old_shape_finds_a_released_document(opened):
    """Only the first release has messages without a kind."""
    signs = [(name, query) for name, queries in OLD_SHAPES.items() for query in queries]
    unseen = [query for name, query in signs if not opened.db[name].find_one(query)]
    assert unseen == [{"kind": {"$exists": False}}]


def test_every_response_reads_as_it_did(today, release):
    assert changed_responses(today.responses, read(today.call, today.responses), release) == []


def test_every_route_answers_once_the_new_functions_have_stored_something(today):
    """The sweeper is updated last, so until then the database has only the release's indexes."""
    user = "/v1/users/schedules"
    dose = {
        "category": "safety",
        "title": "Pill",
        "schedule": {"times": ["12:45"]},
        "escalateAfterMinutes": 5,
    }
    request(today.call, "PUT", f"{user}/reminders/pill", dose)
    request(today.call, "PUT", f"{user}/reminders/pill/done/{TODAY}")
    request(today.call, "PUT", f"{user}/notifications/news", {"category": "reminder", "title": "Hello"})
    device = {"deviceId": "phone", "native": {"provider": "apns", "token": "cd" * 32}}
    calls = [
        ("GET", f"{user}/export", None),
        ("GET", f"{user}/occurrences?from={TODAY}&to={TODAY}", None),
        ("GET", "/v1/admin/status", None),
        ("GET", "/v1/admin/users", None),
        ("POST", "/v1/admin/import", {"users": [{"userId": "newcomer", "devices": [device]}]}),
    ]
    assert [path for method, path, body in calls if today.call(method, path, body).status != 200] == []


@pytest.mark.parametrize("today", ["migrated"], indirect=True)
def test_the_reports_count_what_the_release_stored(today):
    span, users = f"from=2027-01-01&to={TODAY}", today.db.NotificationUser.distinct("_id")
    today.simulation.run_until(END)
    today.clock.sleep_until(END + timedelta(days=4))
    today.simulation.run("creator")
    today.simulation.run("consumer")
    today.simulation.run("receipts")
    due = 0
    for user in users:
        listed = request(today.call, "GET", f"/v1/users/{user}/occurrences?{span}&limit=1000")["items"]
        counts = request(today.call, "GET", f"/v1/users/{user}/adherence?{span}")
        states = Counter("extra" if each["extra"] else each["state"] for each in listed)
        counts["silenced"] += counts["paused"]
        assert states == Counter(
            {name: counts[name] for name in ("done", "skipped", "unanswered", "silenced", "extra")}
        ), user
        due += len(listed) - states["extra"]
    report = request(today.call, "GET", f"/v1/admin/report?{span}")

    assert (sum(row["due"] for row in report["items"]), report["uncounted"]) == (due, False)
    assert due > 20


def test_all_goes_on_as_under_the_release_even_if_each_frame_comes_twice(today):
    """`due` was noted when the fixture's users were written, and so doesn't depend on any version's code."""
    today.run_until(END, today.frames * 2)
    assert judge_pushes(today.due, today.sandbox.accepted, END) == NO_FINDINGS
    assert differences_from("sequel.json", today) == []


def test_edits_answers_and_undos_do_what_they_did_under_the_release(today):
    for method, path, body in today.read("sequel-with-writes.json")["writes"]:
        request(today.call, method, f"/v1/users/{path}", body)
    today.run_until(END, today.frames)
    assert differences_from("sequel-with-writes.json", today) == []


def differences_from(name, today):
    """Compares the pushes, the events, the reminders and the history with those that the release went on to."""
    sequel = today.read(name)
    done = {"pushes": pushes_of(today), "responses": read(today.call, sequel["responses"])}
    if today.release != FIRST_RELEASE:
        done["events"] = events_of(today)
    released = {part: sequel[part] for part in done}
    for each in (released, done):
        each["pushes"] = with_any_wording(each["pushes"], today.services.catalog)
    return changed_responses(released, done, today.release)


def with_any_wording(pushes, catalog):
    """Names a push's template and locale in place of its text, as the releases chose among wordings otherwise."""
    texts = {
        wording.title: {"title": f"{name}.{locale}", "body": None}
        for name, translations in catalog.templates.items()
        for locale, translation in translations.items()
        for wording in translation.wordings
        if len(translation.wordings) > 1
    }
    return [push | texts.get(push["title"], {}) for push in pushes]


def test_the_released_frames_alone_ring_on_time_even_if_they_come_early(today):
    # Either could make up for a frame that wasn't understood.
    today.simulation.stopped = {"creator", "sweeper"}
    today.deliver(frame for frame in today.frames if due_at(frame) > TAKEN_AT)
    assert today.sandbox.accepted == []
    today.run_until(end := at("12:45"))
    in_frames = [due for due in today.due if due.at >= at("12:33")]
    assert sum(due.at <= end for due in in_frames) > 15
    assert judge_pushes(in_frames, today.sandbox.accepted, end) == NO_FINDINGS


def test_the_sweeper_finishes_what_the_release_left_if_the_broker_lost_it(today):
    today.run_until(at("12:50"))
    assert judge_pushes(today.due, today.sandbox.accepted, at("12:45")) == NO_FINDINGS


@pytest.mark.parametrize("release", [LAST_RELEASE])
def test_each_unpublished_event_is_published_once_as_it_was_stored(today):
    documents = [each for collection in today.read("documents.json").values() for each in collection]
    stored = {event["id"]: event["type"] for each in documents for event in each.get("unpublished", ())}
    today.simulation.run("sweeper")
    today.simulation.run("sweeper")
    published = [(event["id"], event["type"]) for event in today.bus.events]
    assert sorted(published) == sorted(stored.items())


def test_a_receipt_that_the_release_was_waiting_for_is_settled(today):
    """This sandbox doesn't know the ticket, so the answer is `unknown`, once Expo would have dropped it."""
    waiting = today.db.NotificationMessage.find_one({"status": "success", "checkAt": {"$exists": True}})
    today.clock.sleep_until(TAKEN_AT + timedelta(days=1))
    today.simulation.run("receipts")
    settled = today.db.NotificationMessage.find_one(waiting["_id"])
    assert (settled["status"], settled["receipt"]) == ("success", "unknown")


def test_the_migration_drops_only_the_retired_indexes_and_rebuilds_none(opened):
    build_indexes(opened.release, opened.db)
    released = {
        name: index for name, index in built_indexes(opened.db).items() if name not in RETIRED_INDEXES
    }
    opened.migrate()
    assert opened.services.db.migrations.steps_left() == []
    assert built_indexes(opened.db).keys().isdisjoint(RETIRED_INDEXES)
    assert released.items() <= built_indexes(opened.db).items()

    opened.db.NotificationMessage.drop_index("expiry")
    opened.migrate()
    rebuilt = built_indexes(opened.db)
    assert [index for index in released if rebuilt[index] != released[index]] == [
        ("NotificationMessage", "expiry")
    ]


def built_indexes(db):
    """Each index with the instant since which it has existed, which a rebuild changes."""
    return {
        (name, index["name"]): (index["spec"], index["accesses"]["since"])
        for name in db.list_collection_names()
        for index in db[name].aggregate([{"$indexStats": {}}])
    }

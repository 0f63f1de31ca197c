from datetime import date, timedelta

import pytest

from daybell.adapters.mongo.day_logs import DayLogStore
from daybell.adapters.mongo.occurrence_records import OccurrenceRecords
from daybell.domain.errors import UnavailableError
from tests.loop import TODAY, Loop
from tests.states import state_with

TOMORROW = "2027-01-16"


def expire_messages(loop):
    """Archives what is old enough, and then deletes all that MongoDB would in time."""
    loop.simulation.run("receipts")
    for name in ("Message", "Watch"):
        loop.collection(name).delete_many({})


def test_a_today_screen_has_each_occurrence_once_whatever_the_devices(loop):
    loop.register(device="d2")
    loop.patch(quietHours={"from": "22:00", "to": "07:00"})
    loop.pill("08:00", "10:00", "12:00", "20:00")
    loop.remind("23:00")
    loop.run_until("12:30")
    loop.answer("08:00", at="2027-01-15T09:05:00+01:00")
    loop.answer("10:00", "skipped")

    assert loop.states() == [
        "08:00 done",
        "10:00 skipped",
        "12:00 unanswered",
        "20:00 upcoming",
        "23:00 silenced quiet_hours",
    ]
    assert loop.occurrences()[0] == {
        "label": "pill",
        "category": "safety",
        "localDate": TODAY,
        "slot": "08:00",
        "scheduledAt": "2027-01-15T08:00:00Z",
        "state": "done",
        "answeredAt": "2027-01-15T08:05:00Z",
        "rang": True,
        "reason": None,
        "extra": False,
        "title": "Warfarin",
        "dose": None,
        "group": None,
        "answeredBy": None,
        "receivedAt": "2027-01-15T12:30:00Z",
        "escalatedAt": None,
    }
    assert [each["slot"] for each in loop.occurrences(query="&label=lunch")] == ["23:00"]
    reminder = loop.ok("GET", "/reminders/pill")
    assert (reminder["done"], reminder["skipped"]) == ([f"{TODAY}/08:00"], [f"{TODAY}/10:00"])


def test_a_user_without_a_device_has_a_history_too(make_world):
    loop = make_world(Loop)
    loop.patch(timezone="UTC", quietHours={"from": "22:00", "to": "07:00"})
    loop.remind("08:01", "23:00")
    loop.run_until("08:01:30")
    assert loop.states()[0] == "08:01 unanswered no_device"
    loop.run_until("2027-01-17T07:00")
    loop.ok("DELETE", "/reminders/lunch")

    assert (
        loop.states(TODAY, "2027-01-20") == ["08:01 unanswered no_device", "23:00 silenced quiet_hours"] * 2
    )
    assert loop.messages() == []


@pytest.mark.parametrize(
    ("replies", "states", "events"),
    [
        ([("08:00", "done")] * 2, ["done", "upcoming"], ["done"]),
        ([("08:00", "done"), ("08:00", "skipped")], ["skipped", "upcoming"], ["done", "skipped"]),
        (
            [("08:00", "skipped"), ("08:00", None), ("08:00", None)],
            ["unanswered", "upcoming"],
            ["skipped", "undone"],
        ),
        ([("08:00", None), (None, None)], ["unanswered", "upcoming"], []),
        ([(None, "done"), (None, "done"), ("20:00", "done")], ["done", "done"], ["done"]),
        ([(None, "done"), ("20:00", None)], ["done", "upcoming"], ["done", "undone"]),
        ([(None, "skipped"), ("08:00", None)], ["unanswered", "skipped"], ["skipped", "undone"]),
        ([(None, "skipped"), ("08:00", "done")], ["done", "skipped"], ["skipped", "done"]),
        ([("20:00", "skipped"), (None, "done")], ["done", "done"], ["skipped", "done"]),
        ([(None, "done"), ("20:00", None), (None, "done")], ["done", "done"], ["done", "undone", "done"]),
        (
            [("08:00", "done"), (None, "skipped"), (None, None)],
            ["unanswered", "upcoming"],
            ["done", "skipped", "undone"],
        ),
    ],
)
def test_answers_replace_each_other_and_a_repeat_is_no_event(loop, replies, states, events):
    loop.pill("08:00", "20:00")
    loop.run_until("09:00")
    for slot, state in replies:
        loop.clock.sleep_until(loop.clock.now() + timedelta(seconds=1))
        loop.answer(slot, state) if state else loop.undo(slot, state="skipped")

    assert [each["state"] for each in loop.occurrences()] == states
    assert [each["type"].removeprefix("occurrence.") for each in loop.events()] == events
    loop.run_until("21:00")
    assert len(loop.heard()) == 1 + (states[1] == "upcoming")
    assert [each["state"] for each in loop.occurrences()] == [
        s.replace("upcoming", "unanswered") for s in states
    ]


def test_the_first_time_stays_unless_another_is_given(loop):
    loop.pill("08:00", "09:00")
    loop.run_until("08:05")
    loop.answer()
    loop.run_until("10:00")
    loop.answer()
    loop.answer(None)
    assert [each["answeredAt"][11:16] for each in loop.occurrences()] == ["08:05", "10:00"]

    loop.answer(at="2027-01-15T08:01:00Z")
    assert loop.occurrences()[0]["answeredAt"][11:16] == "08:01"
    path = f"/reminders/pill/done/{TODAY}/08:00"
    assert loop.refusal("PUT", path, {"at": "2027-01-15T10:06:00Z"}) == (422, "in_the_future")
    assert loop.refusal("PUT", path, {"at": "08:01"}) == (422, "invalid_instant")


def test_editing_and_deleting_a_reminder_leave_its_past(loop):
    loop.pill("08:00", "20:00")
    loop.run_until("21:00")
    loop.answer()
    before = loop.occurrences()
    loop.pill("09:00", category="meal", enabled=False)
    loop.patch(timezone="Europe/Madrid")
    assert loop.occurrences() == before
    loop.run_until("2027-01-19T00:00")
    loop.ok("DELETE", "/reminders/pill")
    expire_messages(loop)

    assert loop.occurrences() == before


@pytest.mark.parametrize("edited_to", ["21:00", "07:50"])
def test_a_dose_taken_early_and_then_moved_is_listed_once(loop, edited_to):
    loop.pill()
    loop.run_until("07:40")
    loop.answer()
    loop.pill(edited_to)
    assert loop.states() == ["08:00 done"]
    loop.run_until("2027-01-19T00:00")
    loop.pill("10:00")
    expire_messages(loop)

    assert loop.states() == ["08:00 done"]


def test_undoing_a_moved_dose_by_its_new_slot_brings_that_back(loop):
    loop.pill()
    loop.answer()
    loop.pill("21:00")
    loop.undo("21:00")
    assert loop.states() == ["21:00 upcoming"]
    loop.run_until("22:00")
    loop.answer("21:00")

    assert (loop.states(), loop.heard()) == (["21:00 done"], ["21:00 reminder"])


def test_a_slot_that_comes_over_midnight_to_a_date_that_is_done_is_not_done(loop):
    loop.pill("01:00", "08:00")
    loop.run_until("14:00")
    loop.answer(None)
    loop.pill("08:00", "23:30")
    loop.run_until("23:59")

    assert loop.states() == ["08:00 done", "23:30 unanswered"]


@pytest.mark.parametrize("meanwhile", ["moved", "deleted", "flown"])
def test_an_answer_that_comes_days_late_lands_on_its_occurrence(loop, meanwhile):
    loop.pill(schedule={"intervalMinutes": 1440, "startAt": "2027-01-15T08:00"})
    loop.run_until("2027-01-21T07:00")
    if meanwhile == "deleted":
        loop.ok("DELETE", "/reminders/pill")
    elif meanwhile == "moved":
        loop.pill("09:00")
    else:
        loop.pill(schedule={"intervalMinutes": 1440, "startAt": "2027-01-21T08:00-05:00"})
    loop.answer(at="2027-01-15T08:02:00Z")

    assert loop.states(TODAY, TOMORROW) == ["08:00 done", "08:00 unanswered"]
    assert loop.refusal("PUT", f"/reminders/other/done/{TODAY}/08:00") == (404, "not_found")


def test_skipping_a_slot_that_never_was_lists_nothing(loop):
    loop.pill()
    loop.answer("09:00", "skipped")

    assert loop.states() == ["08:00 upcoming"]


@pytest.mark.parametrize("then", ["nothing", "answer", "delete"])
def test_imported_marks_stay_in_the_history(loop, then):
    loop.pill("08:00", "20:00")
    loop.run_until("2027-01-20T07:00")
    marks = [f"{TODAY}/08:00", TOMORROW]
    user = loop.services.db.users.get("u1")
    state = user.reminder("pill").state.with_marks(state_with(marks, loop.clock.now()).marks())
    loop.services.db.users.save([user.with_state("pill", state)], loop.clock.now())
    if then == "answer":
        loop.answer(day="2027-01-20")
        assert loop.ok("GET", "/reminders/pill")["done"] == ["2027-01-20/08:00"]
    elif then == "delete":
        loop.ok("DELETE", "/reminders/pill")

    assert loop.states(TODAY, TOMORROW) == ["08:00 done", "20:00 unanswered", "08:00 done", "20:00 done"]
    assert {each["answeredAt"] for each in loop.occurrences(TODAY, TOMORROW)} == {None}


@pytest.mark.parametrize("then", ["repeat", "a later answer", "delete"])
def test_an_answer_that_could_not_be_copied_is_listed_and_reaches_the_day_log(loop, monkeypatch, then):
    def unavailable(*_):
        raise UnavailableError

    loop.pill("08:00", "09:00")
    loop.run_until("10:00")
    with monkeypatch.context() as patch:
        patch.setattr(DayLogStore, "copy_answers", unavailable)
        loop.answer("08:00")
        loop.answer("09:00", "skipped")
    before = loop.occurrences()
    assert loop.collection("Log").find_one() is None

    if then == "repeat":
        loop.answer("08:00")
    elif then == "a later answer":
        loop.run_until("2027-01-20T10:00")
        loop.answer(day="2027-01-20")
    else:
        loop.ok("DELETE", "/reminders/pill")
        assert loop.occurrences() == before
        loop.run_until("2027-01-20T10:00")
        loop.patch(locale="es")

    assert (loop.occurrences(), loop.states()) == (before, ["08:00 done", "09:00 skipped"])
    assert loop.collection("Log").find_one({"localDate": TODAY})["answers"]["slots"].keys() == {
        "08:00",
        "09:00",
    }


def test_an_answer_that_is_copied_late_replaces_no_later_one(loop):
    loop.pill()
    loop.answer()
    [log] = loop.services.db.day_logs.page("u1", "", 10)
    loop.answer(state="skipped")
    loop.services.db.day_logs.copy_answers("u1", {("pill", log.local_date): log.answers})

    assert loop.states() == ["08:00 skipped"]


def test_answers_do_not_pile_up_in_the_users_document(loop):
    loop.pill()
    for days in range(20):
        day = date(2027, 1, 15) + timedelta(days)
        loop.run_until(f"{day}T08:05")
        loop.answer(day=day)

    assert len(loop.collection("User").find_one()["reminders"][0]["state"]["marks"]) == 4
    assert loop.states(TODAY, day) == ["08:00 done"] * 20


def test_silenced_ones_are_kept_for_one_period_and_the_others_for_the_longer(loop):
    loop.patch(quietHours={"from": "22:00", "to": "07:00"})
    loop.remind("08:00", "09:00", "23:00")
    loop.run_until("23:30")
    loop.answer(label="lunch")
    loop.ok("DELETE", "/reminders/lunch")

    loop.run_until("2027-02-14T00:00")
    assert loop.states() == ["08:00 done", "09:00 unanswered", "23:00 silenced quiet_hours"]
    loop.run_until("2027-02-15T00:00")
    assert loop.states() == ["08:00 done", "09:00 unanswered"]
    expire_messages(loop)
    loop.run_until("2028-02-19T00:00")
    assert loop.states() == ["08:00 done", "09:00 unanswered"]
    loop.run_until("2028-02-20T00:00")
    assert loop.states() == []
    expiry = {name: loop.collection(name).index_information()["expiry"] for name in ("Log", "Watch")}
    assert {name: index["expireAfterSeconds"] / 86400 for name, index in expiry.items()} == {
        "Log": 400,
        "Watch": 30,
    }


@pytest.mark.parametrize("limit", [1, 7, 1000])
def test_pages_are_in_order_across_zones_gaps_and_the_present(loop, limit):
    loop.pill(
        timezone="Pacific/Kiritimati",
        schedule={"times": ["00:10"], "endDate": "2027-01-24"},
    )
    loop.remind(timezone="Pacific/Pago_Pago", schedule={"times": ["23:30"], "endDate": "2027-01-24"})
    loop.remind(label="far", schedule={"at": "2031-06-01T12:00"})
    loop.run_until("2027-01-19T12:00")

    found = loop.occurrences("2020-01-01", "2040-01-01", f"&limit={limit}")
    instants = [each["scheduledAt"] for each in found]
    assert (instants, instants[-1]) == (sorted(instants), "2031-06-01T12:00:00Z")
    assert len(found) == len({(each["label"], each["localDate"]) for each in found}) == 9 + 11 + 1


def test_a_page_reads_as_much_wherever_it_lies(loop, monkeypatch):
    loop.pill(*(f"{hour:02}:00" for hour in range(8, 18)))
    reads, between = [], OccurrenceRecords.between

    def noted(self, user_id, first, last, label):
        reads[-1] += (last - first).days + 1
        return between(self, user_id, first, last, label)

    monkeypatch.setattr(OccurrenceRecords, "between", noted)
    cursor, count = "", 0
    while cursor is not None:
        reads.append(0)
        page = loop.ok(
            "GET", f"/occurrences?from={TODAY}&to=2028-01-14" + (f"&cursor={cursor}" if cursor else "")
        )
        cursor, count = page["cursor"], count + len(page["items"])

    assert (count, len(reads)) == (3650, 37)
    assert max(reads) <= 40


def test_the_cap_silences_what_lies_ahead(loop):
    loop.patch(dailyCap=1)
    loop.remind("08:00", "09:00")

    assert loop.states() == ["08:00 upcoming", "09:00 silenced daily_cap"]


@pytest.mark.parametrize(
    "query",
    ["", f"from={TODAY}", f"from={TOMORROW}&to={TODAY}", f"from={TODAY}&to={TODAY}&cursor=1", "from=1&to=2"],
)
def test_a_bad_query_is_refused(loop, query):
    assert loop.refusal("GET", f"/occurrences?{query}")[0] == 422


def test_the_export_has_all_of_it_and_erasure_leaves_none(loop, monkeypatch):
    loop.add_caregiver()
    loop.register("u10")
    loop.remind("08:00", user="u10", escalateAfterMinutes=5)
    loop.pill(every=10, escalate=60)
    loop.backend("PUT", "/notifications/hello", {"title": "Hello"})
    loop.run_until("2027-01-18T12:00")
    loop.answer()
    whole = loop.ok("GET", "/export")
    lists = ("messages", "notifications", "watches", "dayLogs")
    assert [len(whole[name]) for name in lists] == [17, 1, 4, 1]
    assert whole["user"]["caregivers"] == [{"caregiverId": "leo", "name": "Mum"}]

    monkeypatch.setattr("daybell.accounts.export._PER_READ", dict.fromkeys((*lists, "devices"), 2))
    monkeypatch.setattr("daybell.accounts.export.FULL_PAGE_BYTES", 1)
    pages = [loop.ok("GET", "/export")]
    while cursor := pages[-1]["cursor"]:
        pages.append(loop.ok("GET", f"/export?cursor={cursor}"))
    assert {name: [each for page in pages for each in page[name]] for name in lists} == {
        n: whole[n] for n in lists
    }

    loop.ok("DELETE", "")
    stored = loop.collection("User").database
    left = [
        row for name in stored.list_collection_names() for row in stored[name].find() if "'u1'" in str(row)
    ]
    assert (left, loop.collection("Log").count_documents({"userId": "u10"})) == ([], 1)


def test_an_edit_leaves_an_imported_answer_in_the_history(loop):
    reminder = {"label": "pill", "title": "x", "schedule": {"times": ["08:00"]}, "done": ["2027-01-14/08:00"]}
    loop.call("POST", "/v1/admin/import", {"users": [{"userId": "u1", "reminders": [reminder]}]})

    loop.pill("09:00")

    assert loop.states("2027-01-14") == ["08:00 done"]


def test_an_edit_leaves_an_answered_date_from_before_the_reminder_was_set(loop):
    loop.pill("08:00", "20:00")
    loop.answer(None, day="2027-01-14")

    loop.pill("09:00", "21:00")
    loop.undo("20:00", day="2027-01-14")

    assert loop.states("2027-01-14") == ["08:00 done"]


def test_an_answer_counts_for_a_slot_that_did_not_ring_and_for_the_one_that_replaced_it(loop):
    loop.ok("DELETE", "/devices/d1")
    loop.pill()
    loop.run_until("08:20")
    loop.register()
    loop.pill("09:00")
    loop.run_until("09:05")

    loop.answer("08:00", state="skipped")

    assert loop.states() == ["08:00 skipped no_device", "09:00 skipped"]


def test_an_answer_may_have_other_fields_as_in_the_first_release(loop):
    loop.pill()

    loop.answer(source="watch")

    assert loop.states()[0].startswith("08:00 done")

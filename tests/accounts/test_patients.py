"""What a caregiver with rights can see and do. tests/api/test_access_matrix.py has who is let in at all."""

import json

import pytest

from daybell.adapters.mongo.users import UserStore
from daybell.domain.users.caregiver import Caregiver
from daybell.domain.users.request_limits import WRITES
from tests.api.test_limits import counted
from tests.loop import TODAY
from tests.telemetry import audit_entries, captured_log
from tests.world import COLLECTIONS


@pytest.fixture
def loop(loop):
    for user in ("u1", "leo", "eva"):
        loop.register(user)
    loop.allow("view", "answer")
    return loop


def tick(loop, label="pill", slot="08:00", body=None, *, method="PUT", by="leo", day=TODAY, patient="u1"):
    path = f"/v1/me/patients/{patient}/reminders/{label}/done/{day}" + (f"/{slot}" if slot else "")
    return loop.call(method, path, body, user=by)


def refusal(loop):
    return tick(loop, patient="nobody")


def page(loop, query="", *, by="leo", last=TODAY):
    return loop.ok("GET", f"/patients/u1/occurrences?from={TODAY}&to={last}{query}", user=by)


def seen(loop, *fields, by="leo"):
    return [tuple(each[name] for name in fields) for each in page(loop, by=by)["items"]]


def exported(loop):
    return next(each for each in loop.admin("GET", "/users")["items"] if each["userId"] == "u1")


@pytest.mark.parametrize(
    ("link", "pointer", "cause"),
    [
        ({"can": ["edit"]}, "/can/0", '"view" or "answer"'),
        ({"can": "view"}, "/can", "list"),
        ({"can": ["view"], "categories": ["meal", "pills"]}, "/categories/1", "use one of"),
        ({"can": ["view"], "categories": []}, "/categories", "can't be empty"),
    ],
)
def test_a_bad_link_is_refused_with_its_cause_and_the_stored_one_stays(loop, link, pointer, cause):
    status, problem = loop.call("PUT", "/v1/users/u1/caregivers/leo", {"name": "Mum"} | link)

    assert (status, problem["errors"][0]["pointer"]) == (422, pointer)
    assert cause in problem["detail"]
    assert loop.ok("GET", "/caregivers")["items"][0]["can"] == ["view", "answer"]


def test_rights_survive_being_sent_back_and_an_export_and_import(loop):
    loop.allow("answer", "view", "view", categories=["meal", "meal"])
    loop.allow(caregiver="eva")
    for link in loop.ok("GET", "/caregivers")["items"]:
        loop.backend("PUT", f"/caregivers/{link['caregiverId']}", link)
    links = exported(loop)["caregivers"]

    loop.admin(
        "POST", "/import", {"users": [{"userId": "copy", "user": {"timezone": "UTC", "caregivers": links}}]}
    )

    copied = loop.ok("GET", "/caregivers", user="copy")["items"]
    assert [(each["can"], each["categories"]) for each in copied] == [
        ([], None),
        (["view", "answer"], ["meal"]),
    ]
    assert loop.collection("User").find_one({"_id": "copy"})["caregivers"][0] == {
        "caregiverId": "eva",
        "name": "Mum",
    }


@pytest.mark.parametrize("withdrawal", [("DELETE", None), ("PUT", {"name": "Mum", "can": ["view"]})])
def test_no_file_brings_back_a_link_or_a_right_that_was_withdrawn(loop, withdrawal):
    loop.pill()
    [link] = exported(loop)["caregivers"]
    loop.backend(withdrawal[0], "/caregivers/leo", withdrawal[1])

    for name in ("Mum", "Mum", "Mother", "Rosa"):
        file = {"users": [{"userId": "u1", "user": {"caregivers": [link | {"name": name}]}}]}
        [result] = loop.admin("POST", "/import", file)["items"]
        assert ["was withdrawn in Daybell" in each["detail"] for each in result["notes"]] == [True]
        assert tick(loop) == refusal(loop)


def test_patients_come_in_pages_whose_cursors_name_no_plain_link(loop):
    for user, can in (("a+1", ["view"]), ("b", []), ("c", ["answer"]), ("z", [])):
        loop.allow(*can, user=user)
        loop.allow("view", caregiver="eva", user=user)

    first = loop.ok("GET", "/patients?limit=2", user="leo")
    second = loop.ok("GET", f"/patients?limit=1&cursor={first['cursor']}", user="leo")

    assert [(each["userId"], each["can"]) for each in first["items"]] == [
        ("a+1", ["view"]),
        ("c", ["answer"]),
    ]
    assert second == {"items": [{"userId": "u1", "name": "Mum", "can": ["view", "answer"]}], "cursor": None}


def test_an_answer_and_its_events_name_the_caregiver_and_a_repeat_does_not_take_it_over(loop):
    loop.allow("view", "answer", caregiver="eva")
    loop.pill("08:00", "09:00")
    loop.run_until("09:05")
    tick(loop, body={"at": f"{TODAY}T08:02:00Z"})
    loop.answer("09:00")
    loop.run_until("09:10")
    for slot in ("08:00", "09:00"):
        tick(loop, slot=slot, by="eva")

    assert loop.shown("answeredBy") == ["leo", None]
    assert loop.shown("receivedAt") == [f"{TODAY}T09:05:00Z"] * 2
    assert (seen(loop, "answeredBy"), seen(loop, "answeredBy", by="eva")) == (
        [("leo",), (None,)],
        [(None,)] * 2,
    )
    tick(loop, method="DELETE", by="eva")
    assert [(each["type"], each["userId"], each.get("answeredBy")) for each in loop.events()] == [
        ("occurrence.done", "u1", "leo"),
        ("occurrence.done", "u1", None),
        ("occurrence.undone", "u1", "eva"),
    ]


@pytest.mark.parametrize("is_still_linked", [True, False])
def test_erasing_a_caregiver_leaves_their_id_nowhere_and_their_answer_in_place(loop, is_still_linked):
    loop.allow("answer", caregiver="eva")
    loop.pill("08:00", "09:00")
    tick(loop)
    tick(loop, slot="09:00", by="eva")
    if not is_still_linked:
        loop.ok("DELETE", "/caregivers/leo")

    loop.ok("DELETE", "", user="leo")

    stored = [each for name in COLLECTIONS if name != "Control" for each in loop.collection(name).find()]
    assert "leo" not in json.dumps(stored, default=str)
    loop.register("leo")
    loop.allow("view", "answer")
    assert (loop.shown("state"), loop.shown("answeredBy")) == (["done"] * 2, [None, "eva"])


def test_an_unfinished_erasure_hides_the_old_id_and_spares_the_new_users_link_and_answers(loop):
    loop.pill("08:00", "09:00")
    tick(loop)
    loop.services.db.erasures.note("leo", loop.clock.now())
    loop.services.db.users.delete("leo")
    loop.register("leo")
    loop.allow("view", "answer")
    tick(loop, slot="09:00")

    for _ in range(2):
        assert (loop.shown("answeredBy"), seen(loop, "answeredBy")) == ([None, "leo"], [(None,), ("leo",)])
        loop.simulation.run("sweeper")


@pytest.mark.parametrize("change", [{"can": ["view"]}, {"can": ["answer"], "categories": ["meal"]}, None])
def test_a_link_that_changes_while_an_answer_is_being_stored_refuses_it(loop, monkeypatch, change):
    loop.pill()
    save_marks, raced = UserStore.save_marks, []

    def after_the_change(store, *arguments):
        raced.append(True)
        user = store.get("u1")
        links = (Caregiver(caregiver_id="leo", name="Mum", **change),) if change else None
        store.save([user.model_copy(update={"caregivers": links})], loop.clock.now())
        return save_marks(store, *arguments)

    monkeypatch.setattr(UserStore, "save_marks", after_the_change)

    assert (tick(loop), raced, loop.states()) == (refusal(loop), [True], ["08:00 upcoming"])


@pytest.mark.parametrize("body", [None, {"except": ["pill"]}, {"except": ["typo"]}])
def test_what_is_in_another_category_is_refused_like_what_does_not_exist(loop, body):
    loop.pill()
    for label in ("lunch", "deleted", "damaged"):
        loop.remind("08:00", label=label, group="meals")
    loop.run_until("08:05")
    loop.ok("DELETE", "/reminders/deleted")
    loop.collection("User").update_one(
        {"_id": "u1", "reminders.label": "damaged"}, {"$set": {"reminders.$.schedule": 7}}
    )

    for label in ("lunch", "meals", "deleted", "damaged", "unknown"):
        assert [tick(loop, label, slot, body) for slot in ("08:00", None)] == [refusal(loop)] * 2, label
        assert page(loop, f"&label={label}") == {"items": [], "cursor": None}


def test_a_stranger_learns_nothing_from_bad_input_a_full_limit_or_a_damaged_user(loop):
    loop.pill()
    expected = refusal(loop)
    entries = [{"at": loop.clock.now(), "key": str(number)} for number in range(WRITES.most)]
    loop.collection("User").update_many({}, {"$set": {"recentRequests.writes": entries}})
    replies = [tick(loop, by="eva"), tick(loop, day="soon", by="eva"), tick(loop, body=b"{", by="eva")]
    loop.collection("User").update_one({"_id": "u1"}, {"$set": {"enabled": []}})

    assert [*replies, tick(loop, by="eva")] == [expected] * 4
    assert tick(loop).body["errors"][0]["code"] == "corrupt"


@pytest.mark.parametrize("when", ["07:30", "08:05"])
@pytest.mark.parametrize("slot", ["08:00", None])
def test_a_groups_answer_and_undo_stop_at_the_category(loop, when, slot):
    for label in ("a", "b"):
        loop.drug(label)
    loop.drug("shake", category="meal")
    loop.run_until(when)

    hidden, unknown = (tick(loop, "morning", slot, {"except": [label]}) for label in ("shake", "typo"))
    assert (hidden, hidden.status) == (unknown, 422)
    assert tick(loop, "morning", slot, {"except": ["b"]}).status == 204
    assert loop.shown("answeredBy") == ["leo", None, None]
    loop.answer(slot, label="morning")
    tick(loop, "morning", slot, method="DELETE")
    assert [state == "done" for state in loop.shown("state")] == [False, False, True]


def test_a_reminder_that_left_the_category_keeps_only_its_past_open(loop):
    loop.pill("08:00", "20:00")
    loop.run_until("08:05")
    loop.ok("PATCH", "/reminders/pill", {"category": "meal", "title": "Secret", "group": "secret"})

    assert [tick(loop, slot=slot) for slot in ("20:00", "09:00")] == [refusal(loop)] * 2
    assert tick(loop, slot=None).status == 204
    assert loop.states() == ["08:00 done", "20:00 upcoming"]
    assert seen(loop, "slot", "title", "group") == [("08:00", "Warfarin", None)]


@pytest.mark.parametrize("taken_from", ["a follow-up", "a snooze", "an answer"])
def test_a_text_that_a_reminder_got_in_another_category_stays_hidden(loop, taken_from):
    loop.pill(every=10 if taken_from == "a follow-up" else None, dose="1 mg")
    if taken_from == "an answer":  # A dose that never rang gets the text that holds at its answer.
        loop.ok("DELETE", "/devices/d1")
    loop.run_until("08:05")
    if taken_from == "a snooze":
        loop.snooze_latest(10)
    loop.ok("PATCH", "/reminders/pill", {"category": "mood", "title": "Lithium", "dose": "400 mg"})
    loop.run_until("08:20")
    assert seen(loop, "title", "dose") in ([(None, None)], [("Warfarin", "1 mg")])

    tick(loop)

    assert (loop.shown("title"), seen(loop, "state", "title", "dose")) == (
        ["Lithium"],
        [("done", None, None)],
    )


def test_a_reminder_that_joined_the_category_keeps_its_past_closed(loop):
    loop.pill("08:00", "09:00", "20:00", "21:00", category="meal", title="Secret")
    loop.run_until("09:05")
    loop.answer("09:00")
    loop.answer("21:00")
    loop.pill("08:00", "09:00", "20:00", "21:00")

    assert [tick(loop), tick(loop, slot="09:00", method="DELETE")] == [refusal(loop)] * 2
    assert seen(loop, "slot", "title") == [("20:00", "Warfarin"), ("21:00", None)]
    tick(loop, slot=None)
    assert loop.shown("state") == ["unanswered", "done", "done", "done"]
    tick(loop, slot=None, method="DELETE")
    assert loop.shown("state") == ["unanswered", "done", "upcoming", "upcoming"]


def test_a_deleted_reminders_dose_can_still_be_answered(loop):
    loop.pill()
    loop.run_until("08:05")
    loop.ok("DELETE", "/reminders/pill")

    assert (tick(loop, slot="09:00"), tick(loop).status) == (refusal(loop), 204)
    assert seen(loop, "state") == [("done",)]


def test_pages_and_adherence_have_nothing_of_another_category(loop):
    loop.remind("07:30", "08:30", "09:30")
    loop.remind(label="pill", category="safety", schedule={"times": ["08:00", "09:00"], "endDate": TODAY})
    loop.run_until("09:35")

    first = page(loop, "&limit=1", last="2099-12-31")
    second = page(loop, f"&limit=1&cursor={first['cursor']}", last="2099-12-31")

    assert [each["slot"] for each in first["items"] + second["items"]] == ["08:00", "09:00"]
    assert (b"lunch".hex() in first["cursor"], second["cursor"]) == (False, None)
    path = f"/patients/u1/adherence?from={TODAY}&to={TODAY}"
    counts = [loop.ok("GET", path + query, user="leo") for query in ("", "&category=meal", "&label=lunch")]
    assert [(each["due"], list(each["labels"])) for each in counts] == [(2, ["pill"]), (0, []), (0, [])]


def test_a_caregiver_uses_their_own_write_limit_which_lets_a_first_answer_through(loop):
    loop.pill()
    loop.remind("08:00")
    before = counted(loop, WRITES)
    entries = [{"at": loop.clock.now(), "key": str(number)} for number in range(WRITES.most)]
    loop.collection("User").update_one({"_id": "leo"}, {"$set": {"recentRequests.writes": entries}})

    assert [tick(loop, label).status for label in ("pill", "pill", "lunch", "unknown")] == [
        204,
        429,
        429,
        429,
    ]
    assert counted(loop, WRITES) == before


def test_a_caregiver_cannot_fill_the_room_for_the_patients_marks(loop, monkeypatch):
    monkeypatch.setattr("daybell.domain.history.answering.MAX_CAREGIVERS_MARKS", 3)
    loop.pill("08:00", "20:00")
    loop.run_until("08:05")
    ahead, extra, undo = {"day": "2027-02-01"}, {"slot": "07:00"}, {"slot": "06:00", "method": "DELETE"}

    *allowed, last = (tick(loop, **each) for each in (ahead, extra, undo, {"slot": "20:00"}))

    assert ({each.status for each in allowed}, last.body["errors"][0]["code"]) == ({204}, "too_many_marks")
    assert tick(loop).status == 204
    loop.answer("20:00")


def test_reads_answers_and_refusals_are_audited_with_both_users_and_no_label(loop):
    loop.pill()
    with captured_log() as log:
        loop.ok("GET", "/patients", user="leo")
        page(loop, "&label=pill")
        tick(loop)
        tick(loop, by="eva")
        tick(loop, patient="takes%20a%20pill")

    assert [
        (each["caregiverId"], each["userIds"], each["action"], each["status"]) for each in audit_entries(log)
    ] == [
        ("leo", ["leo", "u1"], "read", 200),
        ("leo", ["leo", "u1"], "read", 200),
        ("leo", ["leo", "u1"], "change", 204),
        ("eva", ["eva", "u1"], "change", 404),
        ("leo", ["leo"], "change", 422),
    ]
    assert "pill" not in log.getvalue()

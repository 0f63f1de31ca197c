import json
from datetime import timedelta

import pytest

from daybell.adapters.mongo.users import UserStore
from daybell.local.sandbox import Fault
from daybell.settings import shipped
from daybell.stages.enqueue import enqueue_watches
from tests.loop import TODAY, Loop
from tests.world import token
from trials.faults import Killed

MINUTE = timedelta(minutes=1)
CLEARED = ["08:30 escalation", "08:40 all_clear"]


@pytest.fixture
def loop(loop):
    loop.add_caregiver()
    return loop


def to(loop, caregiver="leo", device="d1"):
    """Each push to a caregiver's device, as its minute and its kind."""
    heard = zip(loop.heard(), loop.pushes(), strict=True)
    return [line for line, push in heard if push["to"] == token(f"{caregiver}-{device}")]


def alert(loop, labels=("pill",), **fields):
    """The doses of 08:00 are escalated at 08:30, and it is then 08:40."""
    for label in labels:
        loop.remind("08:00", label=label, **{"category": "safety", "escalateAfterMinutes": 30} | fields)
    loop.run_until("08:40")


def allow(loop, *rights, caregiver="leo", **fields):
    loop.backend("PUT", f"/caregivers/{caregiver}", {"name": "Mum", "can": rights} | fields)


def answer_as(loop, caregiver, label="pill"):
    loop.ok("PUT", f"/patients/u1/reminders/{label}/done/{TODAY}/08:00", user=caregiver)


def test_it_replaces_the_alert_on_each_device_and_tells_a_name_and_a_time(loop):
    loop.register("leo", "d2")
    loop.add_caregiver("eva", "Mamá", locale="es-MX")
    alert(loop, ["secret-label"], title="secret-title", dose="secret-dose", data={"a": "secret"})
    loop.answer(label="secret-label", state="skipped")
    loop.run_until("10:00")

    alerts, all_clears = (sorted(loop.pushes()[n : n + 3], key=lambda push: push["to"]) for n in (1, 4))
    assert [(push["to"], push["collapseId"]) for push in all_clears] == [
        (push["to"], push["collapseId"]) for push in alerts
    ]
    assert [(push["title"], push["body"]) for push in all_clears] == [
        ("Mamá ha respondido", "El recordatorio era a las 08:00, su hora local."),
        *[("Mum has answered", "The reminder was due at 08:00, their time.")] * 2,
    ]
    assert to(loop) == to(loop, "eva") == to(loop, device="d2") == CLEARED
    readable = json.dumps([all_clears, loop.ok("GET", "/export", user="leo")])
    watch = loop.collection("Watch").find_one()
    assert [word for word in ("secret", "u1", "categoryId", watch["_id"]) if word in readable] == []
    assert "wakeAt" not in watch


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda loop: loop.answer(None), CLEARED),
        (lambda loop: (loop.answer(), loop.run_until("08:50"), loop.answer(state="skipped")), CLEARED),
        (lambda loop: (loop.pill("21:00", escalate=30), loop.answer("21:00")), CLEARED),
        (lambda loop: (loop.pill(), loop.answer()), CLEARED),
        (lambda loop: (loop.ok("DELETE", "/reminders/pill"), loop.answer()), CLEARED),
        (lambda loop: (loop.answer(), loop.undo()), CLEARED[:1]),
        (
            lambda loop: (
                loop.undo(given_at=f"{TODAY}T08:39:00Z"),
                loop.answer(givenAt=f"{TODAY}T08:35:00Z"),
            ),
            CLEARED[:1],
        ),
        (lambda loop: loop.ok("DELETE", "/reminders/pill"), CLEARED[:1]),
        (lambda loop: loop.pill(escalate=30, enabled=False), CLEARED[:1]),
    ],
)
def test_only_an_answer_that_counts_leads_to_it(loop, change, expected):
    alert(loop)
    change(loop)
    loop.run_until("10:00")

    assert [line[6:] for line in to(loop)] == [line[6:] for line in expected]


@pytest.mark.parametrize(("when", "expected"), [("20:30", ["20:30 all_clear"]), ("20:31", [])])
def test_the_answer_has_twelve_hours(loop, when, expected):
    alert(loop)
    loop.run_until(when)
    loop.answer()
    loop.run_until("21:00")

    assert to(loop)[1:] == expected


@pytest.mark.parametrize(
    ("givers", "told"), [(("leo", "leo"), ["eva"]), (("leo", "eva"), ["eva", "leo"])], ids=["one", "two"]
)
def test_it_waits_for_all_of_an_alert_and_spares_a_caregiver_who_gave_every_answer(loop, givers, told):
    loop.add_caregiver("eva")
    for caregiver in ("eva", "leo"):
        allow(loop, "answer", caregiver=caregiver)
    alert(loop, "ab")
    answer_as(loop, givers[0], "a")
    loop.run_until("08:50")
    answer_as(loop, givers[1], "b")
    loop.run_until("10:00")

    assert {each: to(loop, each)[1:] for each in ("eva", "leo") if to(loop, each)[1:]} == {
        each: ["08:50 all_clear"] for each in told
    }


def test_a_groups_answer_leads_to_one(loop):
    alert(loop, "ab", group="morning")
    loop.answer(label="morning")
    loop.run_until("10:00")

    assert to(loop) == CLEARED


def test_a_caregiver_whose_alert_never_rang_gets_none(loop):
    loop.add_caregiver("eva")
    loop.patch("eva", enabled=False)
    alert(loop)
    loop.patch("eva", enabled=True)
    loop.add_caregiver("new")
    loop.answer()
    loop.run_until("10:00")

    assert (to(loop), to(loop, "eva"), to(loop, "new")) == (CLEARED, [], [])


def test_it_reaches_a_phone_that_replaced_the_alerted_one_but_none_that_came_after_the_answer(loop):
    alert(loop)
    loop.ok("DELETE", "/devices/d1", user="leo")
    loop.register("leo", "d2")
    loop.answer()
    loop.run_until("08:50")
    loop.register("leo", "d3")
    loop.pill(escalate=40)
    loop.run_until("10:00")

    assert (to(loop, device="d2"), to(loop, device="d3")) == (CLEARED[1:], [])


def test_it_follows_an_alert_whose_outcome_is_unknown(loop):
    loop.pill(escalate=30)
    loop.run_until("08:29")
    loop.sandbox.fail(Fault.ACCEPT_THEN_504)
    loop.run_until("08:30:01")
    loop.answer()
    loop.run_until("10:00")

    assert [line[6:] for line in to(loop)] == ["escalation", "all_clear"]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda loop: None, ["09:00 all_clear"]),
        (lambda loop: loop.undo(), []),
        (lambda loop: loop.ok("DELETE", "/caregivers/leo"), []),
        (lambda loop: loop.ok("DELETE", ""), []),
        (lambda loop: (loop.ok("DELETE", "", user="leo"), loop.register("leo")), []),
    ],
)
def test_it_waits_out_an_operators_pause_and_is_decided_when_it_is_sent(loop, change, expected):
    alert(loop)
    loop.operate("08:41", "pause")
    loop.answer()
    loop.run_until("08:50")
    change(loop)
    loop.operate("09:00", "resume")
    loop.run_until("10:00")

    assert to(loop)[1:] == expected


def test_one_that_an_undo_stopped_is_sent_after_the_next_answer(loop):
    alert(loop)
    loop.operate("08:41", "pause")
    loop.answer()
    loop.run_until("08:42")
    loop.undo()
    loop.operate("08:43", "resume")
    loop.run_until("09:30")
    assert ("is_missed", "cancelled") in loop.outcomes("leo")
    loop.answer()
    loop.run_until("10:00")

    assert to(loop) == ["08:30 escalation", "09:30 all_clear"]


def test_a_request_that_dies_once_its_answer_is_stored_still_leads_to_it(loop, monkeypatch):
    alert(loop)
    save_marks = UserStore.save_marks

    def save_and_die(*arguments):
        save_marks(*arguments)
        raise Killed

    monkeypatch.setattr(UserStore, "save_marks", save_and_die)
    with pytest.raises(Killed):
        loop.answer()
    loop.run_until("10:00")

    assert to(loop) == ["08:30 escalation", "08:42 all_clear"]


@pytest.mark.parametrize(("read_at", "cleared_at"), [("08:29:59", "08:31"), ("08:40", "08:41")])
def test_an_answer_that_the_escalation_or_a_review_overtakes_leads_to_it(
    loop, monkeypatch, read_at, cleared_at
):
    loop.pill(escalate=30)
    loop.run_until(read_at)
    save_marks = UserStore.save_marks

    def save_slowly(*arguments):
        enqueue_watches(
            loop.services.start_invocation(MINUTE), loop.services.db.watches.between("u1", day, day)
        )
        loop.simulation.run_until(loop.clock.now() + MINUTE / 10)
        return save_marks(*arguments)

    day = loop.clock.now().date()
    monkeypatch.setattr(UserStore, "save_marks", save_slowly)
    loop.answer()
    loop.run_until("10:00")

    assert to(loop) == ["08:30 escalation", f"{cleared_at} all_clear"]


def test_an_undo_after_it_allows_one_more_escalation_with_its_own_all_clear(loop):
    alert(loop)
    for answered_at, undone_at in [("08:40", "08:50"), ("09:30", "09:40")]:
        loop.run_until(answered_at)
        loop.answer()
        loop.run_until(undone_at)
        loop.undo()
    loop.run_until("12:00")
    loop.answer()
    loop.run_until("13:00")

    assert to(loop) == [*CLEARED, "09:20 escalation", "09:30 all_clear"]
    assert [each["at"][11:16] for each in loop.events("occurrence.unanswered")] == ["08:30", "09:20"]
    first, cleared, second, cleared_again = (push["collapseId"] for push in loop.pushes()[1:])
    assert first == cleared != second == cleared_again


@pytest.mark.parametrize(("undone_at", "expected"), [("19:50", ["20:00 escalation"]), ("20:01", [])])
def test_that_escalation_is_at_most_twelve_hours_after_the_occurrence(loop, undone_at, expected):
    alert(loop)
    loop.answer()
    loop.run_until(undone_at)
    loop.undo()
    loop.run_until("22:00")

    assert to(loop)[2:] == expected


def test_a_caregiver_whose_own_answer_is_undone_is_alerted_again(loop):
    allow(loop, "answer")
    alert(loop)
    answer_as(loop, "leo")
    loop.run_until("08:50")
    loop.undo()
    loop.run_until("10:00")

    assert to(loop) == ["08:30 escalation", "09:20 escalation"]


@pytest.mark.parametrize("undone", ["ab", "ba"])
def test_that_holds_for_each_dose_of_an_alert_that_they_answered_one_by_one(loop, undone):
    allow(loop, "answer")
    alert(loop, "ab")
    answer_as(loop, "leo", "a")
    loop.run_until("08:50")
    answer_as(loop, "leo", "b")
    for when, label in zip(("09:00", "10:00"), undone, strict=True):
        loop.run_until(when)
        loop.undo(label=label)
    loop.run_until("11:00")

    assert to(loop) == ["08:30 escalation", "09:30 escalation", "10:30 escalation"]


def test_a_dose_that_joins_an_alert_after_the_caregiver_answered_it_gets_an_alert_of_its_own(loop):
    allow(loop, "answer")
    loop.remind("08:00", label="a", category="safety", escalateAfterMinutes=30)
    loop.pill(escalate=60)
    loop.run_until("08:30:10")
    answer_as(loop, "leo", "a")
    loop.run_until("08:30:30")
    loop.pill(escalate=20)
    loop.run_until("09:00")

    assert to(loop) == ["08:30 escalation", "08:31 escalation"]


def test_a_dose_that_joins_an_alert_after_its_all_clear_gets_an_alert_of_its_own(loop):
    loop.remind("08:00", label="a", category="safety", escalateAfterMinutes=30)
    loop.pill(escalate=60)
    loop.run_until("08:30:10")
    loop.answer(label="a")
    loop.run_until("08:30:30")
    loop.pill(escalate=20)
    loop.run_until("08:40")
    loop.answer()
    loop.run_until("10:00")

    assert to(loop) == ["08:30 escalation", "08:30 all_clear", "08:31 escalation", "08:40 all_clear"]
    assert [each["label"] for each in loop.events("occurrence.unanswered")] == ["a", "pill"]


@pytest.mark.parametrize(
    ("rights", "fields", "expected"),
    [
        (["view"], {}, "u1"),
        (["view"], {"categories": ["meal"]}, "u1"),
        (["view"], {"categories": ["mood"]}, None),
        (["answer"], {}, None),
    ],
)
def test_both_pushes_name_the_patient_to_one_who_may_view_some_of_the_alert(loop, rights, fields, expected):
    allow(loop, *rights, **fields)
    loop.remind("08:00", label="lunch", category="meal", escalateAfterMinutes=30)
    alert(loop)
    loop.answer()
    loop.answer(label="lunch")
    loop.run_until("09:00")

    named = [push["data"]["daybell"].get("patientId") for push in loop.pushes()]
    assert named == [None, None, expected, expected]


def test_a_right_that_is_withdrawn_while_the_push_waits_names_no_patient(loop):
    allow(loop, "view")
    loop.pill(escalate=30)
    loop.operate("08:10", "pause")
    loop.run_until("08:35")
    allow(loop)
    loop.operate("08:40", "resume")
    loop.run_until("09:00")

    assert (to(loop), "patientId" in loop.pushes()[-1]["data"]["daybell"]) == (["08:40 escalation"], False)


@pytest.mark.parametrize(
    ("discreet", "title"), [(False, "All well with Mum"), (True, "Someone has answered")]
)
def test_its_text_can_be_the_teams_own_and_has_no_name_in_a_discreet_deployment(
    make_world, tmp_path, discreet, title
):
    own = '[templates.caregiver_all_clear.en]\nvars = { name = "" }\nwordings = [{ title = "All well with $name" }]'
    (config := tmp_path / "daybell.toml").write_text(shipped("daybell.toml").read_text() + own)
    loop = make_world(Loop, config=config, discreet=discreet)
    loop.register()
    loop.add_caregiver()
    alert(loop)
    loop.answer()
    loop.run_until("09:00")

    assert loop.pushes()[-1]["title"] == title


def test_an_occurrence_keeps_when_it_was_first_escalated_after_its_watch_has_expired(loop):
    loop.pill("08:00", "20:00", escalate=30)
    loop.answer("20:00")
    loop.run_until("08:40")
    loop.answer()
    loop.run_until("08:50")
    loop.undo()
    loop.run_until("21:00")
    loop.ok("DELETE", "/reminders/pill")
    expected = [f"{TODAY}T08:30:00Z", None]
    assert (to(loop)[-1], loop.shown("escalatedAt")) == ("09:20 escalation", expected)

    loop.run_until("2027-01-18T01:00")
    loop.simulation.run("receipts")
    for name in ("Watch", "Message"):
        loop.collection(name).delete_many({})

    assert loop.shown("escalatedAt") == expected

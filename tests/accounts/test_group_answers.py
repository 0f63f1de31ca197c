"""An answer by a group's name covers what its push showed, and nothing that was answered by itself."""

import pytest

from tests.loop import TODAY

DONE, SKIPPED, OPEN = "done", "skipped", "unanswered"


@pytest.fixture
def rung(loop):
    for label in "abc":
        loop.drug(label)
    loop.run_until("08:05")
    return loop


def test_it_answers_each_member_with_an_event_for_each(rung):
    rung.answer(label="morning")
    rung.answer(label="morning")

    assert rung.shown("state") == [DONE] * 3
    assert [each["label"] for each in rung.events("occurrence.done")] == list("abc")


def test_it_leaves_out_the_excepted_and_the_answered(rung):
    rung.answer(label="a", state=SKIPPED)
    rung.answer(label="morning", **{"except": ["c"]})
    assert rung.shown("state") == [SKIPPED, DONE, OPEN]

    rung.run_until("08:20")
    rung.answer(label="morning", at=f"{TODAY}T08:19Z")

    assert [each[11:16] for each in rung.shown("answeredAt")] == ["08:05", "08:05", "08:19"]


def test_it_covers_what_was_pushed_and_not_the_members_of_now(rung):
    rung.ok("PATCH", "/reminders/a", {"group": None})
    rung.ok("DELETE", "/reminders/b")
    rung.drug("d", "08:10")
    rung.ok("PATCH", "/reminders/d", {"schedule": {"times": ["08:00"]}})
    rung.run_until("08:07")

    rung.answer(label="morning", givenAt=f"{TODAY}T08:01Z")

    assert rung.named() == ["08:00 morning a,b,c", "08:05 morning d"]
    assert rung.shown("state") == [DONE, DONE, DONE, OPEN]


def test_a_push_can_be_answered_after_its_group_is_gone(rung):
    for label in "abc":
        rung.ok("PATCH", f"/reminders/{label}", {"group": None})

    rung.answer(label="morning")

    assert rung.shown("state") == [DONE] * 3


@pytest.mark.parametrize(("slot", "rings"), [("08:00", ["20:00 morning a"]), (None, [])])
def test_before_any_push_it_covers_those_that_are_due_and_not_a_paused_one(loop, slot, rings):
    loop.drug("a", "08:00", "20:00")
    loop.drug("b")
    loop.drug("c", pause={"until": TODAY})

    loop.answer(slot, label="morning")
    loop.run_until("21:00")

    assert loop.named() == rings
    assert loop.shown("state")[:3] == [DONE, DONE, "silenced"]


def test_an_undo_by_its_name_reverses_only_its_own_answers(rung):
    rung.answer(label="a")
    rung.answer(label="morning")

    rung.ok("DELETE", f"/reminders/morning/done/{TODAY}/08:00?except=c")

    assert rung.shown("state") == [DONE, OPEN, DONE]


def test_an_undo_outweighs_an_earlier_answer_of_the_group_but_not_of_a_member(rung):
    rung.undo(label="morning", given_at=f"{TODAY}T08:03Z")

    rung.answer(label="morning", givenAt=f"{TODAY}T08:02Z")
    rung.answer(label="b", givenAt=f"{TODAY}T08:01Z")

    assert rung.shown("state") == [OPEN, DONE, OPEN]


def test_an_undo_of_what_never_rang_rings_once(loop):
    for label in "abc":
        loop.drug(label)
    loop.answer(label="morning")
    loop.run_until("08:20")

    loop.undo(label="morning")
    loop.run_until("09:00")

    assert loop.named() == ["08:20 morning a,b,c"]


@pytest.mark.parametrize(
    ("path", "body", "refusal"),
    [
        (f"morning/done/{TODAY}/08:00", {"except": ["A"]}, (422, "unknown_label")),
        (f"morning/done/{TODAY}/08:00?except=a", None, (422, "misplaced")),
        (f"morning/done/{TODAY}/09:00", None, (404, "not_found")),
        (f"a/done/{TODAY}/08:00", {"except": ["b"]}, (422, "not_a_group")),
    ],
)
def test_a_mistake_ticks_no_drug(rung, path, body, refusal):
    assert rung.refusal("PUT", f"/reminders/{path}", body) == refusal
    assert rung.shown("state") == [OPEN] * 3


def test_its_first_answer_is_never_refused_as_a_flood(rung):
    while rung.call("PATCH", "/v1/me", {}, user="u1").status == 200:
        pass

    rung.answer(label="morning")

    assert rung.shown("state") == [DONE] * 3


def test_an_answer_for_the_date_leaves_the_slots_that_had_not_been_pushed(rung):
    rung.drug("a", "08:00", "20:00")

    rung.answer(None, label="morning")

    assert rung.shown("state") == [DONE, DONE, DONE, "upcoming"]


def test_a_phone_whose_clock_is_slow_ticks_only_what_was_pushed(loop):
    loop.drug("a")
    loop.drug("b", body="b" * 2000)
    loop.run_until("08:01")

    loop.answer(label="morning", givenAt=f"{TODAY}T07:59:50Z")

    assert loop.shown("state") == [DONE, OPEN]


def test_done_on_a_push_reaches_what_had_the_name_when_it_rang(loop):
    loop.remind("08:00", label="morning")
    loop.drug("a", "08:00", "09:00", group=None)
    loop.run_until("08:05")
    loop.ok("DELETE", "/reminders/morning")
    loop.ok("PATCH", "/reminders/a", {"group": "morning"})
    loop.answer(label="morning")
    loop.run_until("09:05")
    loop.ok("PATCH", "/reminders/a", {"group": None})
    loop.remind("20:00", label="morning")

    loop.answer("09:00", label="morning")

    assert list(zip(loop.shown("label"), loop.shown("state"), strict=True)) == [
        ("a", OPEN),
        ("morning", DONE),
        ("a", DONE),
    ]

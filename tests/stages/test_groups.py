"""A group's reminders share one push, and each keeps its own answer and history."""

import pytest

from daybell.local.sandbox import Fault
from tests.devices import PHONE
from tests.loop import TODAY
from tests.world import at

FOLLOW_UP = {"everyMinutes": 10, "times": 2}


@pytest.fixture
def three(loop):
    for label in "abc":
        loop.drug(label, followUp=FOLLOW_UP)
    return loop


def test_six_drugs_are_one_push_and_one_message_on_each_device(loop):
    loop.register(device="tablet")
    for number, label in enumerate("abcdef", 1):
        loop.drug(
            label, dose=f"{number} mg", body="With water", url="app://today", data={"n": number, "tab": 1}
        )

    loop.run_until("08:30")

    push, _ = loop.pushes()
    assert push["title"] == "A, B, C, D, E, F"
    assert push["body"].splitlines() == [
        *(f"{name} · {n} mg" for n, name in enumerate("ABCDEF", 1)),
        "With water",
    ]
    assert push["data"].keys() == {"url", "tab", "daybell"}
    assert [(each["label"], each["labels"], each["receipt"]) for each in loop.messages()] == [
        ("morning", list("abcdef"), "ok")
    ] * 2
    assert loop.shown("rang") == [True] * 6
    assert loop.shown("dose") == [f"{number} mg" for number in range(1, 7)]


def test_its_message_is_found_by_the_groups_name_and_by_each_members(three):
    three.run_until("08:01")
    id_ = three.pushes()[0]["data"]["daybell"]["messageId"]

    for query in ("label=morning", f"label=morning&localDate={TODAY}", "limit=1"):
        assert [each["id"] for each in three.ok("GET", f"/messages?{query}")["items"]] == [id_]
    [own] = three.ok("GET", "/messages?label=c")["items"]
    assert (own["label"], own["status"], own["partOf"]) == ("c", "success", id_)


def test_members_that_were_planned_apart_and_are_read_apart_ring_together(loop):
    loop.run_until("07:45")
    for label in "abc":
        loop.drug(label)
    loop.queue.close()
    loop.drug("d")  # Only this one's frame is left.

    loop.run_until("08:30")

    assert loop.named() == ["08:00 morning a,b,c,d"]


def test_a_follow_up_names_only_the_unanswered_and_replaces_the_push(three):
    three.run_until("08:05")
    three.answer(label="a")
    three.run_until("08:15")
    three.answer(label="b", state="skipped")

    three.run_until("09:00")

    assert three.named() == ["08:00 morning a,b,c", "08:10 morning b,c", "08:20 morning c"]
    assert len({push["collapseId"] for push in three.pushes()}) == 1


@pytest.mark.parametrize(
    ("patch", "first", "follow_up"),
    [
        ({"group": None}, ["08:00 a", "08:00 morning b,c"], ["08:10 a", "08:10 morning b,c"]),
        ({"group": "early"}, ["08:00 early a", "08:00 morning b,c"], ["08:10 early a", "08:10 morning b,c"]),
        ({"pause": {}}, ["08:00 morning b,c"], ["08:10 morning b,c"]),
        ({"enabled": False}, ["08:00 morning b,c"], ["08:10 morning b,c"]),
        ({"schedule": {"times": ["08:05"]}}, ["08:00 morning b,c", "08:05 morning a"], ["08:10 morning b,c"]),
        (
            {"category": "meal"},
            ["08:00 morning a", "08:00 morning b,c"],
            ["08:10 morning a", "08:10 morning b,c"],
        ),
    ],
)
def test_a_member_is_read_as_it_is_when_the_push_is_sent(three, patch, first, follow_up):
    three.run_until("07:59")
    three.ok("PATCH", "/reminders/a", patch)

    three.run_until("08:11")

    assert sorted(three.named()) == first + follow_up


def test_joining_a_group_after_ringing_adds_no_ring(three):
    three.drug("d", group=None, followUp=FOLLOW_UP)
    three.run_until("08:05")
    three.ok("PATCH", "/reminders/d", {"group": "morning"})

    three.run_until("08:11")

    assert sorted(three.named()) == ["08:00 d", "08:00 morning a,b,c", "08:10 morning a,b,c,d"]


def test_what_does_not_fit_rings_under_its_own_label(loop):
    for label in "abc":
        loop.drug(label, body=label * 600)
    loop.run_until("08:01")

    loop.answer(label="morning")

    assert sorted(loop.named()) == ["08:00 c", "08:00 morning a,b"]
    assert not any("…" in push["body"] for push in loop.pushes())
    assert loop.shown("state") == ["done", "done", "unanswered"]


def test_a_dose_that_is_held_back_rings_under_its_own_label(loop):
    loop.drug("a", "08:00", "20:00")
    loop.drug("b", "20:00")
    loop.fly("10:30", "Asia/Tokyo")

    loop.run_until("15:00")

    assert loop.named() == ["08:00 morning a", "11:00 morning b", "14:00 a"]


def test_what_rang_apart_is_followed_up_and_snoozed_apart(loop):
    loop.drug("a", followUp=FOLLOW_UP)
    loop.drug("b", body="b" * 2000, followUp=FOLLOW_UP)
    loop.run_until("08:01")
    loop.ok("PATCH", "/reminders/b", {"body": None})
    loop.run_until("08:11")
    [own] = {push["data"]["daybell"]["messageId"] for push in loop.pushes()[2:] if push["title"] == "B"}
    loop.ok("POST", f"/messages/{own}/snooze", {"minutes": 4})

    loop.run_until("08:26")

    assert sorted(each for each in loop.named() if "b" in each) == [
        "08:00 b",
        "08:10 b",
        "08:15 b",
        "08:25 b",
    ]


@pytest.mark.parametrize(
    ("label", "patch", "on_screen"),
    [
        ("a", {"group": None}, 3),
        ("b", {"group": "other"}, 3),
        ("b", {"followUp": None}, 2),
        ("b", {"pause": {}}, 1),
    ],
)
def test_a_follow_up_takes_no_drug_that_is_still_to_take_off_the_screen(three, label, patch, on_screen):
    three.run_until("08:05")
    three.ok("PATCH", f"/reminders/{label}", patch)

    three.run_until("08:11")

    assert len({push["collapseId"] for push in three.pushes()}) == on_screen


def test_follow_ups_stay_together_if_the_minute_turns_during_the_claim(three, monkeypatch):
    three.run_until("07:59")
    apply = three.services.db.messages.apply

    def slowly(changes, *others):
        if any(each.fields.get("lead_id") for each in changes):
            three.clock.sleep_until(at("08:01"))
        return apply(changes, *others)

    monkeypatch.setattr(three.services.db.messages, "apply", slowly)
    three.run_until("08:15")

    assert three.named() == ["08:01 morning a,b,c", "08:11 morning a,b,c"]


def test_a_discreet_push_with_several_wordings_shows_one(loop):
    wordings = [{"title": f"Hello {number}", "body": f"Look {number}"} for number in range(5)]
    loop.admin("PUT", "/templates/discreet", {"en": {"wordings": wordings}})
    loop.patch(discreet=True)
    for label in "abcd":
        loop.drug(label, category="meal")

    loop.run_until("08:01")

    assert {name: loop.pushes()[0][name] for name in ("title", "body")} in wordings


def test_a_discreet_push_shows_no_name_dose_or_count(three):
    three.drug("alone", "09:00", group=None)
    three.patch(discreet=True)

    three.run_until("09:01")

    assert len({(push["title"], push.get("body")) for push in three.pushes()}) == 1
    assert "tablet" not in str(three.pushes())


def test_a_group_takes_one_place_under_the_cap(loop):
    loop.patch(dailyCap=2)
    for label in "abc":
        loop.drug(label, category="meal")
    loop.remind("09:00", label="second")
    loop.remind("10:00", label="third")
    today = {each["label"] for each in loop.ok("GET", "/reminders")["items"] if TODAY in str(each["next"])}

    loop.run_until("11:00")

    assert loop.named() == ["08:00 morning a,b,c", "09:00 second"]
    assert today == {"a", "b", "c", "second"}


@pytest.mark.parametrize(("fault", "pushes"), [(Fault.UPSTREAM_OVERFLOW, 1), (Fault.ACCEPT_THEN_504, 2)])
def test_a_resend_is_one_push_in_the_place_of_the_first(three, fault, pushes):
    three.sandbox.fail(fault)

    three.run_until("08:05")

    assert [each[6:] for each in three.named()] == ["morning a,b,c"] * pushes
    assert len({push["collapseId"] for push in three.pushes()}) == 1
    assert three.tally() == {"success": 3}


def test_a_resend_leaves_out_the_lead_if_that_was_answered(three):
    three.sandbox.fail(Fault.ACCEPT_THEN_504)
    three.run_until("08:00:05")
    three.answer(label="a")

    three.run_until("08:05")

    assert three.named() == ["08:00 morning a,b,c", "08:00 morning b,c"]
    assert len({push["collapseId"] for push in three.pushes()}) == 1


def test_a_receipt_that_asks_for_a_resend_has_the_whole_group_sent_again(loop):
    loop.sandbox.fail_receipt(PHONE, "MessageRateExceeded", times=1)
    loop.drug("a")
    loop.drug("b")

    loop.run_until("09:00")

    assert loop.named() == ["08:00 morning a,b", "08:15 morning a,b"]


def test_a_failed_push_rang_for_none_of_its_members_and_is_one_event(loop):
    loop.sandbox.fail_receipt(PHONE, "DeviceNotRegistered")
    loop.drug("a")
    loop.drug("b")

    loop.run_until("09:00")

    assert loop.states() == ["08:00 unanswered device_not_registered"] * 2
    assert [(each["label"], each["labels"]) for each in loop.events("message.failed")] == [
        ("morning", ["a", "b"])
    ]


def test_a_snooze_covers_the_unanswered_and_puts_off_their_follow_ups(three):
    three.run_until("08:02")
    three.answer(label="a")
    snooze, repeat = three.snooze_latest(30), three.snooze_latest(30)

    three.run_until("08:45")

    assert (snooze["label"], snooze["labels"], snooze) == ("morning", ["b", "c"], repeat)
    assert three.named() == ["08:00 morning a,b,c", "08:32 morning b,c", "08:42 morning b,c"]
    assert len({push["collapseId"] for push in three.pushes()[1:]}) == 1


def test_a_group_that_is_answered_cannot_be_snoozed(three):
    three.run_until("08:02")
    three.answer(label="morning")
    id_ = three.pushes()[0]["data"]["daybell"]["messageId"]

    assert three.refusal("POST", f"/messages/{id_}/snooze", {"minutes": 5}) == (422, "already_done")


def test_no_name_is_both_a_group_and_a_label(three):
    body = {"title": "Pill", "schedule": {"times": ["09:00"]}}

    assert three.refusal("PUT", "/reminders/morning", body) == (422, "label_is_a_group")
    assert three.refusal("PUT", "/reminders/d", body | {"group": "a"}) == (422, "group_is_a_label")
    assert three.refusal("PUT", "/reminders/d", body | {"group": "d"}) == (422, "group_is_a_label")


def test_a_group_wins_over_a_later_default(loop):
    loop.drug("a")
    loop.admin("PUT", "/defaults/morning", {"title": "Good morning", "schedule": {"times": ["08:00"]}})
    loop.fly("07:10", "Europe/London")

    loop.run_until("08:30")

    assert loop.named() == ["08:00 morning a"]
    assert [each["label"] for each in loop.ok("GET", "/reminders")["items"]] == ["a"]
    loop.ok("DELETE", "/reminders/a")
    loop.run_until("2027-01-16T08:30")
    assert (loop.named()[1:], loop.shown("label")) == (["08:00 morning"], ["a"])


def test_the_users_export_has_every_members_message(three):
    three.run_until("08:01")

    assert sorted(each["label"] for each in three.ok("GET", "/export")["messages"]) == list("abc")

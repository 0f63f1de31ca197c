import json

import pytest

from daybell.local.sandbox import Fault
from daybell.settings import shipped
from tests.loop import TODAY, Loop
from tests.world import at, token


@pytest.fixture
def loop(loop):
    loop.add_caregiver()
    return loop


def escalations(loop):
    """The minutes of the events, which the pushes to the caregiver must share."""
    events = [each["at"][11:16] for each in loop.events("occurrence.unanswered")]
    assert [each[:5] for each in loop.heard() if "escalation" in each] == events
    return events


def test_each_device_of_each_caregiver_is_told_once_and_so_is_the_backend(loop):
    loop.register("leo", "d2")
    loop.add_caregiver("eva", "Mamá", locale="es-MX")
    loop.pill(escalate=60)
    loop.run_until("23:00")

    assert sorted((push["to"], push["title"]) for push in loop.pushes()[1:]) == [
        (token("eva-d1"), "Mamá no ha respondido a un recordatorio"),
        (token("leo-d1"), "Mum hasn't answered a reminder"),
        (token("leo-d2"), "Mum hasn't answered a reminder"),
    ]
    [event] = loop.events()
    assert event == {
        "id": event["id"],
        "type": "occurrence.unanswered",
        "at": "2027-01-15T09:00:00Z",
        "userId": "u1",
        "label": "pill",
        "localDate": TODAY,
        "slot": "08:00",
        "caregivers": 2,
    }


def test_a_caregiver_learns_a_name_and_a_time_and_nothing_else(loop):
    loop.patch(timezone="Europe/Madrid", vars={"doctor": "secret-var"})
    loop.patch("leo", vars={"name": "Leo", "time": "never"}, discreet=True, timezone="America/Lima")
    loop.remind(
        "09:00",
        label="secret-label",
        title="secret-title",
        url="app://secret-url",
        data={"a": "secret-data"},
        category="mood",
        escalateAfterMinutes=5,
    )
    loop.run_until("10:00")

    push = loop.pushes()[-1]
    assert (push["title"], push["body"][:19]) == ("Mum hasn't answered a reminder", "It was due at 09:00")
    assert (push["data"]["daybell"]["label"], "categoryId" in push) == ("daybell-caregiver", False)
    paths = ["", "/export", "/messages", "/caregivers", f"/occurrences?from={TODAY}&to={TODAY}"]
    readable = json.dumps([push, *(loop.ok("GET", path, user="leo") for path in paths)])
    watch_id = loop.collection("Watch").find_one()["_id"]
    assert [word for word in ("secret", "mood", "u1", watch_id) if word in readable] == []
    id_ = push["data"]["daybell"]["messageId"]
    assert loop.refusal("POST", f"/messages/{id_}/snooze", {"minutes": 5}, user="leo") == (
        422,
        "not_a_reminder",
    )


def test_an_interval_is_named_by_the_users_clock(loop):
    loop.pill(escalate=5, schedule={"intervalMinutes": 480, "startAt": "2027-01-15T17:00+09:00"})
    loop.run_until("09:00")

    assert "08:00" in loop.pushes()[-1]["body"]


def test_the_text_can_be_the_teams_own(make_world, tmp_path):
    own = '[templates.unanswered.en]\nvars = { name = "", time = "" }\nwordings = [{ title = "Call $name ($time)" }]'
    (config := tmp_path / "daybell.toml").write_text(shipped("daybell.toml").read_text() + own)
    loop = make_world(Loop, config=config)
    loop.patch(timezone="UTC")
    loop.add_caregiver(name="$time")
    loop.pill(escalate=5)
    loop.run_until("09:00")

    assert [push["title"] for push in loop.pushes()] == ["Call $time (08:00)"]


@pytest.mark.parametrize("when", ["07:00", "07:45", "08:01"])
def test_it_is_escalated_when_the_phone_is_gone(loop, when):
    loop.pill(escalate=60)
    loop.run_until(when)
    loop.ok("DELETE", "/devices/d1")
    loop.run_until("12:00")

    assert escalations(loop) == ["09:00"]


def test_it_is_escalated_when_the_app_was_uninstalled(loop):
    loop.pill(escalate=60)
    loop.sandbox.uninstall(token("u1-d1"))
    loop.run_until("2027-01-16T12:00")

    assert escalations(loop) == ["09:00", "09:00"]
    assert loop.states(TODAY, "2027-01-16") == [
        "08:00 unanswered device_not_registered",
        "08:00 unanswered no_device",
    ]


UNWANTED = {
    "opted_out": lambda loop: loop.patch(categories={"meal": False}),
    "on_pause": lambda loop: loop.patch(pause={"until": TODAY}),
    "quiet_hours": lambda loop: loop.patch(quietHours={"from": "07:00", "to": "08:30"}),
    "before_send_from": lambda loop: loop.patch(sendFrom="2027-01-15T08:30:00Z"),
    "paused": lambda loop: loop.call("POST", "/v1/admin/pause", {"category": "meal"}),
    "cancelled": lambda loop: loop.pill("23:00", every=10, escalate=60, category="meal"),
}


@pytest.mark.parametrize("logout", [None, "07:00", "07:45"])
@pytest.mark.parametrize("reason", UNWANTED)
def test_nothing_follows_an_unwanted_occurrence_with_or_without_a_device(loop, reason, logout):
    loop.pill(every=10, escalate=60, category="meal")
    if logout:
        loop.run_until(logout)
        loop.ok("DELETE", "/devices/d1")
    loop.run_until("07:50")
    UNWANTED[reason](loop)
    loop.run_until("08:05")
    loop.patch(categories=None, pause=None, quietHours=None, sendFrom=None)
    loop.call("POST", "/v1/admin/resume", {"drop": True})
    loop.run_until("12:00")

    assert (loop.heard(), loop.events("occurrence.unanswered")) == ([], [])
    listed = {"cancelled": None, "paused": "no_device" if logout else "paused"}.get(reason, reason)
    assert loop.occurrences()[0]["reason"] == listed


def test_nothing_follows_an_occurrence_over_the_cap(loop):
    loop.patch(dailyCap=1)
    loop.remind("07:30")
    loop.pill(every=10, escalate=60, category="meal")
    loop.run_until("12:00")

    assert loop.heard() == ["07:30 reminder"]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda loop: loop.answer(), []),
        (lambda loop: loop.answer(state="skipped"), []),
        (lambda loop: (loop.answer(), loop.undo()), ["09:00"]),
        (lambda loop: loop.ok("DELETE", "/reminders/pill"), []),
        (lambda loop: loop.pill(escalate=60, enabled=False), []),
        (lambda loop: loop.patch(enabled=False), []),
        (lambda loop: loop.pill(), []),
        (lambda loop: loop.pill(escalate=30), ["08:30"]),
        (lambda loop: loop.pill(escalate=10), ["08:20"]),
        (lambda loop: loop.pill(escalate=120), ["10:00"]),
        (lambda loop: loop.pill("21:00", escalate=60), ["09:00"]),
        (lambda loop: (loop.pill("21:00", escalate=60), loop.answer("21:00")), []),
        (lambda loop: (loop.ok("DELETE", "/reminders/pill"), loop.pill("21:00", escalate=60)), ["09:00"]),
        (
            lambda loop: (
                loop.ok("DELETE", "/reminders/pill"),
                loop.answer(),
                loop.pill("21:00", escalate=60),
            ),
            [],
        ),
        (lambda loop: loop.patch(timezone="America/New_York"), ["09:00"]),
        (lambda loop: loop.patch(timezone="Asia/Dubai"), ["09:00"]),
        (lambda loop: loop.snooze_latest(15), ["09:35"]),
        (lambda loop: loop.snooze_latest(1440), ["20:00"]),
        (lambda loop: (loop.snooze_latest(15), loop.ok("DELETE", "/devices/d1")), ["09:35"]),
        (lambda loop: loop.queue.close(), ["09:02"]),
    ],
)
def test_what_happens_between_the_ring_and_the_escalation_counts(loop, change, expected):
    loop.pill(escalate=60)
    loop.run_until("08:20")
    change(loop)
    loop.run_until("23:00")

    assert escalations(loop) == expected


@pytest.mark.parametrize(
    "change",
    [
        lambda loop: loop.ok("POST", f"/messages/{loop.messages()[0]['id']}/snooze", {"minutes": 5}),
        lambda loop: loop.pill(escalate=120),
        lambda loop: (loop.answer(), loop.undo()),
    ],
)
def test_it_is_escalated_only_once(loop, change):
    loop.pill(escalate=60)
    loop.run_until("09:10")
    change(loop)
    loop.run_until("23:00")

    assert escalations(loop) == ["09:00"]


def test_after_an_undo_past_its_time_it_counts_from_the_undo_whatever_changes_next(loop):
    loop.pill(escalate=60)
    loop.answer()
    loop.run_until("09:10")
    loop.undo()
    loop.run_until("09:20")
    loop.patch(timezone="Europe/London")
    loop.run_until("23:00")

    assert escalations(loop) == ["10:10"]


@pytest.mark.parametrize("edited_first", [True, False])
def test_an_undo_revives_an_escalation_whose_wait_has_been_made_longer(loop, edited_first):
    loop.pill(escalate=30)
    loop.run_until("08:05")
    loop.answer()
    loop.run_until("08:40")
    changes = [lambda: loop.pill(escalate=90), loop.undo]
    for change in changes if edited_first else reversed(changes):
        change()
    loop.run_until("23:00")

    assert escalations(loop) == ["10:10"]


@pytest.mark.parametrize(("when", "expected"), [("08:20", ["09:00"]), ("09:20", [])])
def test_switching_it_on_applies_to_what_is_still_to_come(loop, when, expected):
    loop.pill(every=5, repeats=1)
    loop.run_until(when)
    loop.pill(every=5, repeats=1, escalate=60)
    loop.run_until("23:00")

    assert escalations(loop) == expected


def test_the_next_occurrence_does_not_stop_it(loop):
    loop.pill("08:00", "08:30", escalate=60)
    loop.run_until("23:00")

    assert escalations(loop) == ["09:00", "09:30"]


def test_the_backend_hears_on_time_while_expo_is_down_and_an_answer_spares_the_caregiver(loop):
    loop.pill(escalate=10)
    loop.run_until("08:09")
    loop.sandbox.fail(Fault.NO_HEALTHY_UPSTREAM, 10_000)
    loop.run_until("08:12")
    loop.answer()
    loop.sandbox.recover()
    loop.run_until("12:00")

    assert loop.told() == ["08:10 occurrence.unanswered", "08:12 occurrence.done"]
    assert loop.outcomes("leo") == [("is_missed", "already_done")]


def test_after_an_outage_beyond_the_late_limit_the_caregiver_is_still_told(loop):
    loop.pill(escalate=10, lateLimitMinutes=30)
    loop.run_until("08:05")
    loop.clock.sleep_until(at("09:00"))
    loop.run_until("12:00")

    assert escalations(loop) == ["09:00"]


def test_the_push_is_given_up_after_twelve_hours(loop):
    loop.pill(escalate=10)
    loop.operate("08:05", "pause")
    loop.operate("20:11", "resume")
    loop.run_until("23:00")

    assert loop.outcomes("leo") == [("is_missed", "paused")]


@pytest.mark.parametrize(
    ("settings", "outcome"),
    [
        ({"quietHours": {"from": "08:00", "to": "10:00"}, "pause": {"until": TODAY}}, ("success", None)),
        ({"categories": {"safety": False}, "dailyCap": 1}, ("success", None)),
        ({"enabled": False}, ("is_missed", "opted_out")),
    ],
)
def test_only_switching_everything_off_keeps_it_from_a_caregiver(loop, settings, outcome):
    loop.patch("leo", **settings)
    loop.pill(escalate=60, category="meal")
    loop.run_until("12:00")

    assert loop.outcomes("leo") == [outcome]


def test_a_push_to_a_caregiver_is_resent_after_an_unknown_outcome(loop):
    loop.pill(escalate=60, category="meal")
    loop.run_until("08:59")
    loop.sandbox.fail(Fault.ERROR_500)
    loop.run_until("12:00")

    assert (loop.outcomes("leo"), loop.messages("leo")[0]["attempts"]) == ([("success", None)], 2)


@pytest.mark.parametrize(("user", "path"), [("u1", "/caregivers/leo"), ("u1", ""), ("leo", "")])
def test_unlinking_or_erasing_either_user_ends_the_link(loop, user, path):
    loop.pill(escalate=60)
    loop.run_until("08:30")
    loop.ok("DELETE", path, user=user)
    loop.register("leo")
    loop.run_until("12:00")

    assert (loop.heard(), loop.ok("GET", "/caregivers")["items"]) == (["08:00 reminder"], [])


def test_who_can_be_linked(loop):
    for name in ("o'neil", "b", "c", "d"):
        loop.add_caregiver(name)
    loop.register("sixth")
    body = {"name": "Nan"}

    assert loop.backend("PUT", "/caregivers/leo", body) == {
        "caregiverId": "leo",
        "name": "Nan",
        "can": [],
        "categories": None,
    }
    assert [each["caregiverId"] for each in loop.ok("GET", "/caregivers")["items"]] == [
        "b",
        "c",
        "d",
        "leo",
        "o'neil",
    ]
    assert loop.refusal("PUT", "/caregivers/sixth", body) == (422, "too_many_caregivers")
    assert loop.refusal("PUT", "/caregivers/u1", body) == (422, "own_caregiver")
    assert loop.refusal("PUT", "/caregivers/nobody", body) == (404, "not_found")
    assert loop.refusal("PUT", "/caregivers/leo", {"name": " "})[0] == 422
    assert loop.call("PUT", "/v1/me/caregivers/leo", body, user="sixth").status == 404


def test_a_one_off_that_is_still_to_be_escalated_keeps_its_place(loop):
    loop.pill(escalate=60, schedule={"at": "2027-01-15T08:00"})
    for number in range(49):
        loop.remind("23:00", label=f"r{number}")
    another = {"title": "x", "schedule": {"times": ["23:00"]}}

    loop.run_until("08:30")
    assert loop.refusal("PUT", "/reminders/another", another) == (422, "too_many_reminders")
    loop.run_until("09:01")
    assert loop.refusal("PUT", "/reminders/another", another) == (200, None)


def three_drugs(loop):
    for label, time, minutes in [("a", "07:55", 35), ("b", "08:00", 30), ("c", "08:00", 30)]:
        loop.remind(time, label=label, category="safety", escalateAfterMinutes=minutes)


def test_all_that_is_escalated_in_one_minute_is_one_push_and_each_has_its_event(loop):
    three_drugs(loop)
    loop.run_until("12:00")

    assert [each for each in loop.heard() if "escalation" in each] == ["08:30 escalation"]
    assert sorted(each["label"] for each in loop.events("occurrence.unanswered")) == ["a", "b", "c"]


@pytest.mark.parametrize(("answered", "told"), [("a", ["08:00"]), ("bc", ["07:55"]), ("abc", [])])
def test_that_push_is_sent_while_any_of_them_is_unanswered_and_names_its_time(loop, answered, told):
    three_drugs(loop)
    loop.operate("08:20", "pause")
    loop.run_until("08:35")
    for label in answered:
        loop.answer(None, label=label)
    loop.operate("08:40", "resume")
    loop.run_until("12:00")

    assert [push["body"][14:19] for push in loop.pushes()[3:]] == told


def test_the_backend_learns_how_many_caregivers_could_be_told(loop):
    loop.add_caregiver("eva")
    loop.ok("DELETE", "/devices/d1", user="eva")
    loop.pill(escalate=30)
    loop.run_until("09:00")

    listed = loop.ok("GET", "/caregivers")["items"]
    assert [(each["caregiverId"], each["reachable"]) for each in listed] == [("eva", False), ("leo", True)]
    assert [each["caregivers"] for each in loop.events("occurrence.unanswered")] == [1]


def test_a_snooze_after_twelve_hours_revives_no_escalation(loop):
    loop.pill(escalate=30)
    loop.run_until("08:10")
    loop.answer()
    loop.run_until("21:00")
    loop.undo()

    loop.snooze_latest(10)
    loop.run_until("23:00")

    assert (loop.heard()[-1], loop.events("occurrence.unanswered")) == ("21:10 snooze", [])

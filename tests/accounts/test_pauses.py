"""Lists of pauses, pauses that are written afterwards, and what the app may do to a locked reminder."""

import pytest

from tests.loop import TODAY

SAT, SUN, MON = "2027-01-16", "2027-01-17", "2027-01-18"
STAY = {"from": TODAY, "until": SUN, "includeUrgent": True}


def test_a_list_of_pauses_may_end_with_one_that_has_no_end(loop):
    pauses = [{"from": SAT, "until": SAT}, {"from": MON, "until": None}]

    assert loop.pill(pause=pauses)["pause"] == pauses
    assert loop.coming(5) == ["15 08:00", "17 08:00"]


def test_only_a_pause_with_include_urgent_stops_medication(loop):
    loop.pill()
    loop.patch(pause=[{"until": SAT}, {"from": SAT, "until": SUN, "includeUrgent": True}])

    loop.run_until(f"{MON}T09:00")

    assert loop.rings() == ["15 08:00", "18 08:00"]


@pytest.mark.parametrize(("path", "extra"), [("/reminders/pill", {}), ("", {"includeUrgent": True})])
def test_past_dates_are_silenced_unless_answered_and_stay_so(loop, path, extra):
    loop.pill()
    loop.run_until(f"{MON}T07:00")
    loop.answer(day=SAT)

    loop.ok("PATCH", path, {"pause": {"from": SAT} | extra})
    loop.ok("PATCH", path, {"pause": None})
    loop.run_until(f"{MON}T09:00")
    loop.ok("DELETE", "/reminders/pill")

    assert loop.states(TODAY, MON) == [
        "08:00 unanswered",
        "08:00 done",
        "08:00 silenced on_pause",
        "08:00 unanswered",
    ]
    assert loop.shown("rang", TODAY, MON) == [True] * 4


@pytest.mark.parametrize(("path", "pause"), [("/reminders/pill", {"until": MON}), ("", {"from": TODAY})])
def test_no_history_changes_without_from_or_for_medication_that_the_pause_spares(loop, path, pause):
    loop.pill(every=10)
    loop.run_until("08:05")

    loop.ok("PATCH", path, {"pause": pause})
    loop.run_until("08:15")

    assert (loop.states(), len(loop.pushes())) == (["08:00 unanswered"], 1 if path else 2)


def test_a_flight_changes_nothing_that_a_pause_has_silenced(loop):
    loop.pill(schedule={"intervalMinutes": 1440, "startAt": f"{TODAY}T08:00"})
    loop.run_until("09:00")
    loop.ok("PATCH", "/reminders/pill", {"pause": {"from": TODAY, "until": TODAY}})

    loop.fly("10:00", "Pacific/Pago_Pago")

    assert loop.states() == ["08:00 silenced on_pause"]


def test_a_pause_that_an_earlier_release_stored_changes_no_history(loop):
    loop.pill()
    loop.run_until("09:00")
    loop.collection("User").update_one({}, {"$set": {"reminders.0.pause": {"from": TODAY, "until": SAT}}})

    loop.ok("PUT", "/reminders/pill", loop.ok("GET", "/reminders/pill") | {"title": "Coumadin"})

    assert loop.states(TODAY, SAT) == ["08:00 unanswered", "08:00 silenced on_pause"]


@pytest.mark.parametrize(
    ("when", "patch", "result"),
    [
        (SAT, {"until": MON}, STAY | {"until": MON}),
        (SAT, {"until": None}, STAY | {"until": None}),
        (SAT, {"from": SAT, "until": MON}, {"from": SAT, "until": MON}),
        (SAT, {"from": SAT, "includeUrgent": True}, STAY | {"from": SAT}),
        (MON, {"until": "2027-01-20"}, {"from": None, "until": "2027-01-20"}),
        (SAT, [{"until": MON}], [{"from": None, "until": MON}]),
        (SAT, {"from": None, "until": None}, None),
        (SAT, [], None),
    ],
)
def test_a_patch_keeps_include_urgent_only_to_move_the_end_of_a_running_pause(loop, when, patch, result):
    loop.patch(pause=STAY)
    loop.run_until(f"{when}T12:00")

    assert loop.patch(pause=patch)["pause"] == result


def test_a_patch_of_a_reminders_pause_discards_one_that_has_ended(loop):
    loop.pill(pause={"from": "2027-01-01", "until": "2027-01-02"})

    assert loop.ok("PATCH", "/reminders/pill", {"pause": {"until": SAT}})["pause"] == {
        "from": None,
        "until": SAT,
    }


@pytest.mark.parametrize(
    ("stored", "patch", "coming"),
    [
        ({"until": SAT}, {"from": None, "until": None}, ["15 08:00"]),
        (None, {"from": None, "until": None}, ["15 08:00"]),
        ({}, {"from": None, "until": None}, []),
        ([{"until": TODAY}, {"from": SUN}], {}, ["16 08:00"]),
    ],
)
def test_clearing_a_reminders_dates_never_begins_a_pause_without_an_end(loop, stored, patch, coming):
    loop.pill(pause=stored)

    loop.ok("PATCH", "/reminders/pill", {"pause": patch})

    assert loop.coming(1) == coming


@pytest.fixture
def locked(loop):
    loop.pill(every=10, escalate=30)
    loop.backend("PATCH", "/reminders/pill", {"locked": True})
    return loop


@pytest.mark.parametrize(
    ("method", "path", "body", "code"),
    [
        ("PATCH", "/reminders/pill", {"dose": "50 mg"}, "locked"),
        ("PATCH", "/reminders/pill", {"locked": False}, "locked"),
        ("PUT", "/reminders/pill", {"title": "Mine", "schedule": {"times": ["09:00"]}}, "locked"),
        ("DELETE", "/reminders/pill", None, "locked"),
        (
            "PUT",
            "/reminders/new",
            {"title": "New", "schedule": {"times": ["09:00"]}, "locked": True},
            "backend_only",
        ),
        ("PATCH", "", {"sendFrom": "2028-01-01T00:00Z"}, "locked"),
        ("PATCH", "", {"pause": [STAY]}, "locked"),
    ],
)
def test_the_app_cannot_change_or_silence_a_locked_reminder(locked, method, path, body, code):
    status, problem = locked.call(method, f"/v1/me{path}", body, user="u1")

    assert (status, problem["errors"][0]["code"], locked.coming(1)) == (403, code, ["15 08:00"])
    locked.backend(method, path, body)


def test_the_app_can_answer_snooze_and_send_it_back_but_not_end_the_backends_pause(locked):
    locked.ok("PUT", "/reminders/pill", locked.ok("GET", "/reminders/pill"))
    locked.run_until("08:01")
    locked.snooze_latest(5)
    locked.answer()
    locked.backend("PATCH", "", {"pause": STAY})

    locked.ok("PATCH", "", locked.ok("GET", "") | {"dailyCap": 3})
    assert locked.call("PATCH", "/v1/me", {"pause": None}, user="u1").status == 403


@pytest.mark.parametrize("switch", [{"enabled": False}, {"categories": {"safety": False}}])
@pytest.mark.parametrize(
    ("then", "escalated"),
    [
        (lambda loop: None, True),
        (lambda loop: loop.ok("DELETE", "/devices/d1"), True),
        (lambda loop: (loop.run_until("08:01"), loop.patch(enabled=True, categories=None)), True),
        (lambda loop: loop.answer(), False),
        (lambda loop: loop.backend("PATCH", "/reminders/pill", {"pause": {}}), False),
        (lambda loop: loop.backend("PATCH", "/reminders/pill", {"locked": False}), False),
    ],
    ids=["left off", "no device", "on again", "answered", "paused", "unlocked"],
)
def test_it_is_escalated_although_the_app_has_switched_it_off(locked, switch, then, escalated):
    locked.patch(**switch)
    then(locked)

    locked.run_until("09:00")

    assert "08:00 reminder" not in locked.heard()
    assert ("08:30 occurrence.unanswered" in locked.told()) == escalated


def test_it_is_not_escalated_if_the_backend_has_switched_it_off(locked):
    locked.patch(enabled=False)
    locked.backend("PATCH", "", {"enabled": True})
    locked.backend("PATCH", "", {"enabled": False})

    locked.run_until("09:00")

    assert (locked.heard(), locked.told()) == ([], [])

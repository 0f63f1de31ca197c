"""With `dayStartsAt`, the small hours belong to the date before. 15 January 2027 is a Friday."""

import pytest

from tests.loop import TODAY

SATURDAY = "2027-01-16"
BEDTIME = {"times": ["00:30"], "dayStartsAt": "04:00"}


def test_the_push_the_history_the_event_and_the_dose_all_say_friday(loop):
    loop.add_caregiver()
    loop.pill(schedule=BEDTIME, dose=[{"text": "3 mg", "weekdays": ["fri"]}, {"text": "5 mg"}], escalate=10)
    loop.run_until(f"{SATURDAY}T00:45")
    loop.answer("00:30")

    push, alert = loop.pushes()
    records = (push["data"]["daybell"], *loop.messages(), *loop.occurrences(), *loop.events())
    assert {(each["localDate"], each["slot"]) for each in records} == {(TODAY, "00:30")}
    assert (loop.rings(), push["body"], loop.states()) == (["16 00:30"], "3 mg", ["00:30 done"])
    assert loop.ok("GET", "/reminders/pill")["done"] == [f"{TODAY}/00:30"]
    assert "00:30" in alert["body"]


@pytest.mark.parametrize(
    "silence",
    [
        lambda loop: loop.answer(None),
        lambda loop: loop.ok("PATCH", "/reminders/pill", {"pause": {"from": TODAY, "until": TODAY}}),
        lambda loop: loop.patch(pause={"from": TODAY, "until": TODAY, "includeUrgent": True}),
    ],
    ids=["an answer", "its pause", "the user's pause"],
)
@pytest.mark.parametrize(
    "schedule", [BEDTIME, {"intervalMinutes": 1440, "startAt": f"{SATURDAY}T00:30", "dayStartsAt": "04:00"}]
)
def test_what_silences_friday_silences_its_night(loop, schedule, silence):
    loop.pill(schedule=schedule)
    silence(loop)

    assert loop.coming(1) == ["17 00:30"]
    loop.run_until("2027-01-17T01:00")
    assert loop.rings() == ["17 00:30"]


def test_quiet_hours_go_by_the_clock(loop):
    loop.patch(quietHours={"from": "01:00", "to": "07:00"})

    shown = loop.remind(schedule=BEDTIME | {"times": ["00:30", "02:00"]})

    assert [each[8:16] for each in shown["next"][:2]] == ["16T00:30", "17T00:30"]


@pytest.mark.parametrize(("before", "after"), [(None, "04:00"), ("04:00", None)])
@pytest.mark.parametrize("when", ["23:00", f"{SATURDAY}T00:20", f"{SATURDAY}T00:35"])
def test_changing_it_adds_and_loses_no_dose(loop, before, after, when):
    loop.pill(schedule=BEDTIME | {"dayStartsAt": before})
    loop.reschedule(when, dayStartsAt=after)

    loop.run_until("2027-01-17T12:00")

    assert loop.rings() == ["16 00:30", "17 00:30"]
    assert len(loop.occurrences(TODAY, "2027-01-17")) == (3 if after else 2)


@pytest.mark.parametrize("slot", ["00:30", None])
def test_an_answer_follows_its_instant_through_a_change(loop, slot):
    loop.pill("00:30")
    loop.answer(slot, day=SATURDAY)

    loop.reschedule("12:00", dayStartsAt="04:00")
    loop.run_until("2027-01-17T01:00")

    assert loop.rings() == ["17 00:30"]


def test_a_push_from_before_a_change_answers_its_own_dose(loop):
    loop.pill("00:30", every=10)
    loop.reschedule(f"{SATURDAY}T00:35", dayStartsAt="04:00")

    loop.answer("00:30", day=SATURDAY)
    loop.run_until("2027-01-17T00:31")

    assert loop.heard() == ["00:30 reminder"] * 2


@pytest.mark.parametrize(("when", "rings"), [("14:00", ["16 00:30", "17 00:30"]), ("23:30", ["16 00:30"])])
def test_on_the_date_of_the_change_a_done_at_bedtime_means_tonight(loop, when, rings):
    loop.pill("00:30")
    loop.reschedule(f"{SATURDAY}T12:00", dayStartsAt="04:00")
    loop.run_until(f"{SATURDAY}T{when}")

    loop.answer("00:30", day=SATURDAY)
    loop.run_until("2027-01-17T01:00")

    assert loop.rings() == rings


@pytest.mark.parametrize(
    ("weekday", "before", "after", "when", "rings"),
    [
        ("sat", None, "04:00", f"{SATURDAY}T12:00", ["16 00:30"]),
        ("fri", "04:00", None, "12:00", ["15 12:02"]),
    ],
)
def test_a_weekly_dose_rings_once_in_the_week_of_a_change(loop, weekday, before, after, when, rings):
    loop.pill(schedule=BEDTIME | {"dayStartsAt": before, "weekdays": [weekday]})
    loop.reschedule(when, dayStartsAt=after)

    loop.run_until("2027-01-20T00:00")

    assert loop.rings() == rings


def test_an_edit_pairs_the_times_of_one_waking_day(loop):
    loop.pill(schedule=BEDTIME | {"times": ["17:00"]})

    loop.reschedule("18:00", times=["00:30"])

    assert loop.coming(1) == ["17 00:30"]

"""A course has exactly `count` doses, and `fromLastDone` moves the next one."""

import pytest

from tests.loop import TODAY

END = "2027-01-21T00:00"
THREE_A_DAY = {"times": ["08:00", "14:00", "20:00"], "startAt": f"{TODAY}T13:00", "count": 6}
EVERY_8_HOURS = {"intervalMinutes": 480, "startAt": f"{TODAY}T08:00", "fromLastDone": True, "count": 3}


def doses(loop):
    loop.run_until(END)
    return [each for each in loop.occurrences("2027-01-14", END[:10]) if not each["extra"]]


@pytest.mark.parametrize(
    ("when", "edit", "rings"),
    [
        ("15:00", {"times": ["09:00"]}, "15 14:00, 16 09:00, 17 09:00, 18 09:00, 19 09:00, 20 09:00"),
        (
            "15:00",
            {"times": ["08:00", "16:00", "20:00"]},
            "15 14:00, 15 20:00, 16 08:00, 16 16:00, 16 20:00, 17 08:00",
        ),
        (
            "15:00",
            {"times": ["14:00", "14:30", "20:00"]},
            "15 14:00, 15 20:00, 16 14:00, 16 14:30, 16 20:00, 17 14:00",
        ),
        (
            "19:50",
            {"times": ["08:00", "14:00", "19:45"]},
            "15 14:00, 15 19:50, 16 08:00, 16 14:00, 16 19:45, 17 08:00",
        ),
        (
            "15:00",
            {"dateTimes": {"2027-01-16": []}},
            "15 14:00, 15 20:00, 17 08:00, 17 14:00, 17 20:00, 18 08:00",
        ),
        ("15:00", {"count": 3}, "15 14:00, 15 20:00, 16 08:00"),
        ("21:00", {"count": 1}, "15 14:00, 15 20:00"),
        ("09:00", {"times": ["10:00", "13:30"], "count": 3}, "15 13:30, 16 10:00, 16 13:30"),
    ],
)
def test_an_edit_lays_the_doses_that_are_left_on_the_new_times(loop, when, edit, rings):
    loop.pill(schedule=THREE_A_DAY)
    loop.reschedule(when, **edit)
    promised = loop.coming(5)

    assert len(doses(loop)) == len(loop.rings())
    assert ", ".join(loop.rings()) == rings
    assert set(promised) <= set(loop.rings())


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/Los_Angeles"])
def test_a_flight_an_edit_and_an_extra_dose_change_no_count(loop, zone):
    loop.pill(schedule=THREE_A_DAY)
    loop.reschedule("15:00", times=["08:00", "13:30", "14:00", "20:00"])
    loop.answer("14:45")
    loop.fly("15:10", zone)
    loop.reschedule("2027-01-16T01:00", times=["09:00", "21:00"])

    assert len(doses(loop)) == 6


def test_an_edit_after_a_flight_west_brings_back_no_slot_from_before_the_course(loop):
    loop.pill(schedule=THREE_A_DAY | {"startAt": f"{TODAY}T15:00", "count": 2})
    loop.fly("18:00", "America/Los_Angeles")

    loop.reschedule("2027-01-16T03:00", times=["08:00", "14:00"])

    assert (len(doses(loop)), loop.rings()) == (2, ["16 16:00", "16 22:00"])


def test_a_dose_that_was_passed_over_is_counted_once_when_its_slot_moves(loop):
    loop.pill(schedule={"times": ["08:00"], "startAt": f"{TODAY}T07:30", "count": 2})
    loop.fly("07:50", "Pacific/Kiritimati")

    loop.reschedule("08:00", times=["11:00"])

    assert (len(doses(loop)), loop.rings()) == (2, ["15 21:00"])


@pytest.mark.parametrize("back_at", ["15:01", "2027-01-16T15:00"])
def test_a_course_that_is_deleted_and_made_again_goes_on(loop, back_at):
    loop.pill(schedule=THREE_A_DAY)
    loop.run_until("15:00")
    loop.ok("DELETE", "/reminders/pill")
    loop.run_until(back_at)
    loop.pill(schedule=THREE_A_DAY | {"times": ["09:00", "21:00"]})

    assert len(doses(loop)) == len(loop.rings()) == 6


def test_a_rung_dose_that_lies_ahead_again_stays_counted_through_a_deletion(loop):
    loop.pill(schedule=THREE_A_DAY)
    loop.reschedule("14:30", times=["08:00", "18:00", "20:00"])
    loop.ok("DELETE", "/reminders/pill")
    loop.pill(schedule=THREE_A_DAY | {"times": ["08:00", "18:00", "20:00"]})

    assert len(doses(loop)) == len(loop.rings()) == 6


def test_a_finished_course_that_is_sent_back_or_retimed_stays_finished_until_its_count_grows(loop):
    stored = loop.pill(schedule=THREE_A_DAY | {"count": 2})
    loop.run_until("2027-01-16T09:00")
    assert loop.ok("PUT", "/reminders/pill", stored)["etag"] == stored["etag"]
    loop.reschedule("2027-01-16T09:00", times=["10:00"])
    assert loop.coming() == []

    loop.reschedule("2027-01-17T11:00", count=3)

    assert len(doses(loop)) == 3
    assert loop.rings() == ["15 14:00", "15 20:00", "18 10:00"]


def test_a_course_that_has_begun_needs_a_new_start_to_become_an_interval(loop):
    loop.pill(schedule=THREE_A_DAY)
    loop.run_until("15:00")

    patch = {"schedule": {"times": None, "intervalMinutes": 480}}

    assert loop.refusal("PATCH", "/reminders/pill", patch) == (422, "invalid_schedule")


def test_a_default_counts_from_each_users_own_clock(loop):
    loop.register(zone="Asia/Tokyo")
    schedule = {"times": ["08:00", "20:00"], "startAt": "2027-01-16T12:00", "count": 2}
    loop.admin("PUT", "/defaults/pill", {"title": "Stretch", "schedule": schedule})
    loop.reschedule("2027-01-16T12:00", times=["09:00", "21:00"])

    assert len(doses(loop)) == 2
    assert loop.rings() == ["16 11:00", "17 00:00"]


def done(when, slot="08:00", at=None):
    def act(loop):
        loop.run_until(when)
        loop.answer(slot, **{"at": f"{TODAY}T{at}Z"} if at else {})

    return act


def undone(when, slot="08:00"):
    return lambda loop: (loop.run_until(when), loop.undo(slot))


@pytest.mark.parametrize(
    ("acts", "rings"),
    [
        ([], "15 08:00, 15 16:00, 16 00:00"),
        ([done("09:30")], "15 08:00, 15 17:30, 16 01:30"),
        ([done("15:50")], "15 08:00, 15 23:50, 16 07:50"),
        ([done("10:00", at="09:00")], "15 08:00, 15 17:00, 16 01:00"),
        ([done("07:30")], "15 15:30, 15 23:30"),
        ([done("08:00"), done("12:00", "12:00")], "15 08:00, 15 20:00, 16 04:00"),
        ([done("15:30", at="07:00")], "15 08:00, 15 15:30, 15 23:00"),
        ([done("16:30")], "15 08:00, 15 16:00, 16 00:00"),
        ([done("09:30"), undone("10:00")], "15 08:00, 15 16:00, 16 00:00"),
        ([done("09:30"), undone("17:00")], "15 08:00, 15 17:00, 16 00:00"),
        ([done("09:30"), undone("18:00")], "15 08:00, 15 17:30, 16 01:30"),
        ([done("07:30"), undone("08:10")], "15 08:10, 15 16:00, 16 00:00"),
        ([done("09:30"), done("17:00", "16:00")], "15 08:00, 16 01:00"),
        ([done("07:10", "07:10"), undone("07:20", "07:10")], "15 08:00, 15 16:00, 16 00:00"),
        ([done("15:00", None)], "15 08:00, 15 23:00"),
        (
            [done("09:30"), lambda loop: loop.reschedule("10:00", intervalMinutes=360)],
            "15 08:00, 15 15:30, 15 21:30",
        ),
        ([done("09:30"), lambda loop: loop.pill(schedule=EVERY_8_HOURS)], "15 08:00, 15 17:30, 16 01:30"),
    ],
    ids=[
        *(
            "unanswered",
            "late",
            "when the next is planned",
            "at",
            "early",
            "an extra dose",
            "past",
            "after the next",
        ),
        *(
            "undone",
            "undone into the past",
            "undone after the next",
            "undone before ringing",
            "by its old slot",
        ),
        *("an extra first dose undone", "the whole date", "a new step", "put again"),
    ],
)
def test_the_next_dose_is_one_step_after_the_last_done(loop, acts, rings):
    loop.pill(schedule=EVERY_8_HOURS)
    for act in acts:
        act(loop)
    promised = loop.coming()

    assert len(doses(loop)) == 3
    assert ", ".join(loop.rings()) == rings
    assert set(promised) <= set(loop.rings())


@pytest.mark.parametrize("slot", ["17:00", "23:30"], ids=["that dose", "the next"])
def test_an_undo_puts_back_the_dose_after_one_that_rang_at_once(loop, slot):
    loop.pill(schedule=EVERY_8_HOURS | {"startAt": f"{TODAY}T07:30"})
    done("09:30", "07:30")(loop)
    undone("17:00", "07:30")(loop)

    done("18:00", slot)(loop)
    undone("18:01", slot)(loop)

    assert (len(doses(loop)), loop.rings()) == (3, ["15 07:30", "15 17:00", "15 23:30"])


def test_a_slot_that_an_edit_moved_and_a_done_brings_back_is_escalated(loop):
    loop.pill(schedule=EVERY_8_HOURS, escalate=30)
    loop.reschedule("07:10", startAt=f"{TODAY}T07:45")
    done("08:00", "07:45")(loop)

    loop.run_until("2027-01-16T01:00")

    assert [each["slot"] for each in loop.events("occurrence.unanswered")] == ["16:00", "00:00"]


def test_switching_it_off_keeps_the_doses_where_they_are(loop):
    loop.pill(schedule=EVERY_8_HOURS)
    done("15:00")(loop)
    loop.reschedule("17:00", fromLastDone=None)

    assert (len(doses(loop)), loop.rings()) == (3, ["15 08:00", "15 23:00", "16 07:00"])


def test_a_dose_that_waits_out_an_outage_is_put_off_by_a_done(loop):
    loop.pill(schedule=EVERY_8_HOURS, escalate=30)
    loop.operate("15:55", "pause")
    done("16:10")(loop)
    loop.operate("16:20", "resume")

    loop.run_until("2027-01-16T00:20")

    assert loop.rings() == ["15 08:00", "16 00:10"]
    assert len(loop.events("occurrence.unanswered")) == 1


def test_a_done_on_the_push_of_a_retimed_dose_reaches_it(loop):
    etag = loop.pill(schedule=EVERY_8_HOURS, every=10)["etag"]
    done("08:07:33.120")(loop)
    loop.run_until("16:08")
    about = loop.pushes()[-1]["data"]["daybell"]

    loop.answer(about["slot"])
    loop.run_until("17:00")

    assert (loop.states(), len(loop.pushes())) == (["08:00 done", "16:07:34 done"], 2)
    assert loop.ok("GET", "/reminders/pill")["etag"] == etag


def test_as_needed_never_rings_and_each_intake_is_an_extra_dose(loop):
    assert loop.pill(schedule={"asNeeded": True, "dayStartsAt": "04:00"}, dose="400 mg")["next"] == []
    loop.run_until("2027-01-16T02:00")
    loop.answer("01:30")
    loop.answer("10:15")

    assert [(each["slot"], each["extra"], each["dose"]) for each in loop.occurrences()] == [
        ("10:15", True, "400 mg"),
        ("01:30", True, "400 mg"),
    ]
    assert loop.refusal("PUT", f"/reminders/pill/done/{TODAY}") == (422, "missing")
    assert loop.pushes() == []

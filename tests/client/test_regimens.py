"""Groups, doses and intakes through the client, against a pipeline whose clock the tests move."""

from datetime import datetime

import pytest

from tests.client.phone import DONE, SNOOZE, TAP, ThrownError, as_date
from tests.client.with_a_phone import WithAPhone
from tests.loop import TODAY
from tests.world import at

DRUGS = {"aspirin": "75 mg", "statin": "20 mg", "warfarin": "5 mg"}
MORNING = {"label": "morning", "localDate": TODAY, "slot": "08:00"}
WHEN_NEEDED = {"category": "safety", "title": "Ibuprofen", "dose": "400 mg", "schedule": {"asNeeded": True}}


class Patient(WithAPhone):
    def prescribe(self, drugs=DRUGS, times=("08:00",), **fields):
        for label in drugs:
            drug = {"category": "safety", "title": label.title(), "dose": DRUGS[label], "group": "morning"}
            self.remind(*times, label=label, **drug | fields)

    def answers(self):
        return {each["label"]: each["state"] for each in self.occurrences()}


def labels_on(push):
    return push.payload["data"]["daybell"]["labels"]


@pytest.fixture
def patient(serve_world):
    return serve_world(Patient)


@pytest.fixture
def phone(patient, loop_phones):
    return patient.take_phone(loop_phones)


@pytest.fixture
def push(patient, phone):
    """The push of three drugs, showing on the phone."""
    patient.prescribe()
    (push,) = patient.wait_until("08:01")
    return push


class TestAGroupsPush:
    @pytest.fixture(params=["loop_phones", "released_phones"])
    def phone(self, request, patient):
        phone = patient.take_phone(request.getfixturevalue(request.param))
        yield phone
        assert phone["errors"] == []

    def test_done_answers_every_drug(self, patient, phone, push):
        phone.press(push, DONE)
        assert (patient.answers(), phone["tray"]) == (dict.fromkeys(DRUGS, "done"), {})

    def test_snooze_rings_once_more_for_all_and_done_on_that_answers_them(self, patient, phone, push):
        phone.press(push, SNOOZE)
        (again,) = patient.wait_until("08:12")
        assert (patient.heard(), labels_on(again)) == (["08:00 reminder", "08:11 snooze"], list(DRUGS))
        phone.press(again, DONE)
        assert patient.answers() == dict.fromkeys(DRUGS, "done")

    def test_done_on_a_follow_up_leaves_a_skipped_drug_skipped(self, patient, phone):
        patient.prescribe(followUp={"everyMinutes": 10, "times": 3})
        patient.wait_until("08:01")
        patient.answer(label="aspirin", state="skipped")
        (follow_up,) = patient.wait_until("08:11")
        phone.press(follow_up, DONE)
        assert patient.answers() == {"aspirin": "skipped", "statin": "done", "warfarin": "done"}
        assert patient.wait_until("09:00") == []


def test_a_tap_tells_the_app_which_drugs_the_push_is_for(phone, push):
    phone.start(ownRouter=True)
    phone.press(push, TAP)
    assert [(each["label"], each["labels"]) for each in phone["opened"]] == [("morning", list(DRUGS))]


class TestAnsweringByName:
    def test_answers_and_undos_keep_their_exceptions_through_a_restart_offline(self, patient, phone, push):
        phone.set(network="down")
        phone.call("markDone", MORNING | {"except": ["warfarin"]})
        phone.call("undoDone", MORNING | {"except": ["aspirin", "warfarin"]})
        assert phone.call("markSkipped", MORNING | {"except": ["statin"]})["pending"] == 3
        phone.do("kill")
        patient.wait_until("08:30")
        phone.set(network="up", errors=[])
        assert (phone.start()["pending"], phone["errors"]) == (0, [])
        assert patient.answers() == {"aspirin": "done", "statin": "unanswered", "warfarin": "skipped"}

    def test_the_exceptions_stay_when_a_time_ahead_is_refused(self, patient, phone, push):
        phone.call("markDone", MORNING | {"except": ["warfarin"], "at": as_date(f"{TODAY}T12:00Z")})
        assert patient.answers() == {"aspirin": "done", "statin": "done", "warfarin": "unanswered"}

    def test_an_empty_list_excepts_nothing(self, patient, phone, push):
        for method, state in (("markDone", "done"), ("undoDone", "unanswered")):
            phone.call(method, MORNING | {"except": []})
            assert patient.answers() == dict.fromkeys(DRUGS, state)


class TestTheTray:
    @pytest.mark.parametrize(
        ("drugs", "answer", "stays"),
        [
            (DRUGS, {}, False),
            (DRUGS, {"except": ["statin"]}, True),
            (["aspirin", "warfarin"], {"except": ["statin"]}, False),
            (DRUGS, {"label": "aspirin"}, True),
            (DRUGS, {"label": "warfarin"}, True),
            (["aspirin"], {"label": "aspirin"}, False),
        ],
        ids=["all", "all but one", "all but one that isn't on it", "the first", "the last", "the only one"],
    )
    @pytest.mark.parametrize("drawn_by", ["the app", "Firebase"])
    def test_a_push_goes_only_if_the_answer_covers_its_drugs(
        self, patient, phone, drawn_by, drugs, answer, stays
    ):
        """A push that has its data goes at once, so that phone is offline."""
        patient.prescribe(times=["20:00"])
        patient.prescribe(drugs)
        phone.set(**{"inFront": False} if drawn_by == "Firebase" else {"network": "down"})
        patient.wait_until("08:01")
        phone.call("markDone", MORNING | answer)
        assert len(phone["tray"]) == stays

    @pytest.mark.parametrize("in_front", [True, False])
    def test_it_goes_with_the_last_of_several_answers(self, patient, phone, in_front):
        phone.set(inFront=in_front)
        patient.prescribe()
        patient.wait_until("08:01")
        patient.answer(label="aspirin")  # on another phone
        phone.call("markSkipped", MORNING | {"label": "statin"})
        assert len(phone["tray"]) == 1
        phone.call("markDone", MORNING | {"label": "warfarin"})
        assert (phone["tray"], phone["errors"]) == ({}, [])

    def test_an_answer_that_arrives_after_an_undo_leaves_the_follow_up(self, patient, phone):
        patient.prescribe(followUp={"everyMinutes": 10, "times": 1})
        patient.wait_until("08:01")
        phone.set(network="down")
        phone.call("markDone", MORNING)
        phone.set(inFront=False)
        (follow_up,) = patient.wait_until("08:11")
        patient.undo(label="warfarin")  # on another phone
        phone.set(network="up")
        assert (phone.call("sync")["pending"], list(phone["tray"])) == (0, [follow_up.tag])
        assert patient.answers() == {"aspirin": "done", "statin": "done", "warfarin": "unanswered"}


def test_doses_schedules_and_lists_of_pauses_go_there_and_back(phone):
    dose = [{"text": "3 mg", "weekdays": ["fri"]}, {"text": "5 mg"}]
    pause = [{"from": "2027-01-16", "until": "2027-01-16"}, {"from": "2027-01-18"}]
    schedule = {"times": ["00:30"], "dayStartsAt": "04:00"}
    body = {"category": "safety", "title": "Warfarin", "group": "night", "dose": dose, "schedule": schedule}
    phone.call("api.putReminder", "warfarin", body)
    patched = phone.call("api.patchReminder", "warfarin", {"pause": pause})
    saved = phone.call("api.putReminder", "warfarin", patched)
    assert [each[:16] for each in saved["next"]] == ["2027-01-16T00:30", "2027-01-18T00:30"]
    (friday,) = phone.call("api.listOccurrences", {"from": TODAY, "to": TODAY})["items"]
    assert (friday["slot"], friday["dose"], friday["group"]) == ("00:30", "3 mg", "night")
    phone.call("api.patchUser", {"pause": [{"includeUrgent": True}]})
    assert phone.call("api.getReminder", "warfarin")["next"] == []


class TestIntakes:
    def test_each_is_listed_at_the_time_of_the_call_and_can_be_undone_offline(self, patient, phone):
        reminder = phone.call("api.putReminder", "ibuprofen", WHEN_NEEDED)
        phone.set(network="down")
        marks = []
        for time in ("09:15", "09:15:20", "09:15:40"):
            patient.wait_until(time)
            marks.append(phone.call("logIntake", reminder)["mark"])
        phone.call("undoDone", marks[1])
        patient.wait_until("12:00")
        phone.set(network="up")
        assert phone.call("sync")["pending"] == 0
        assert [
            (each["slot"], each["answeredAt"][11:19], each["extra"], each["dose"])
            for each in patient.occurrences()
        ] == [("09:15", "09:15:00", True, "400 mg"), ("09:15:40", "09:15:40", True, "400 mg")]

    @pytest.mark.parametrize(
        ("phone_zone", "own_zone", "day_starts_at", "name"),
        [
            ("Europe/Madrid", None, None, (TODAY, "00:30")),
            ("Europe/Madrid", "Asia/Kolkata", None, (TODAY, "05:00")),
            ("Europe/Madrid", None, "04:00", ("2027-01-14", "00:30")),
            ("Asia/Kolkata", None, "05:00", (TODAY, "05:00")),
        ],
    )
    def test_one_is_named_by_the_reminders_clock(
        self, patient, loop_phones, phone_zone, own_zone, day_starts_at, name
    ):
        phone = patient.take_phone(loop_phones, zone=phone_zone)
        schedule = {"asNeeded": True, "dayStartsAt": day_starts_at}
        body = WHEN_NEEDED | {"timezone": own_zone, "schedule": schedule}
        phone.call(
            "logIntake", phone.call("api.putReminder", "ibuprofen", body), as_date("2027-01-14T23:30Z")
        )
        (intake,) = patient.occurrences("2027-01-14", TODAY)
        assert (intake["localDate"], intake["slot"]) == name
        assert datetime.fromisoformat(intake["scheduledAt"]) == at("2027-01-14T23:30")

    def test_an_invalid_date_is_refused(self, phone):
        with pytest.raises(ThrownError, match="InvalidCallError: at is not a valid date"):
            phone.call("logIntake", {"label": "ibuprofen"}, as_date("teatime"))


def test_the_example_shows_a_group_as_a_card_with_a_tick_for_each_drug(patient, phone):
    patient.prescribe()
    patient.remind("12:30", dose="1 bowl")
    patient.wait_until("08:01")
    phone.do("launchExample")
    heading, *_, lunch = phone.do("texts")
    assert (heading.split(",")[0], lunch.splitlines()[0]) == ("morning", "Lunch time · 1 bowl")
    names = ["Aspirin · 75 mg", "Statin · 20 mg", "Warfarin · 5 mg"]
    for press, ticked in [
        (("tick", "Statin"), [False, True, False]),
        (("tick", "Statin"), [False, False, False]),
        (("click", "Skip"), [False, False, False]),
        (("click", "All done"), [False, True, True]),
    ]:
        phone.do(*press)
        assert phone.do("ticks") == dict(zip(names, ticked, strict=True))
    assert patient.answers() == {
        "aspirin": "skipped",
        "statin": "done",
        "warfarin": "done",
        "lunch": "upcoming",
    }
    assert ("All done" in phone.do("buttonTitles"), phone["tray"]) == (False, {})

"""What the client does while the app is closed, against a pipeline whose clock the tests move."""

import json

import pytest

from tests.client.phone import DONE, Push, accepted_for
from tests.client.with_a_phone import WithAPhone
from tests.direct import DirectWorld
from tests.loop import TODAY

PILL = {"label": "pill", "localDate": TODAY, "slot": "08:00"}
ABOUT = {"daybell": {"kind": "alarms_changed", "messageId": "0" * 29}}
SILENT = Push("expo", {"data": ABOUT, "_contentAvailable": True}, None)
BOTH = pytest.mark.parametrize("os", ["android", "ios"])


class Patient(WithAPhone):
    def begin(self, phones, **fields):
        self.take_phone(phones, **fields).start(backgroundTasks=True)
        return self.phone

    def device(self):
        (device,) = self.backend("GET", "/devices")["items"]
        return device

    def wake(self):
        """A silent push reaches the app after it was killed. Returns the writes that it then makes."""
        self.phone.do("kill")
        self.phone.set(requests=[])
        self.phone.receive(SILENT)
        self.phone.wait(30)
        return [each for each in self.phone["requests"] if not each.startswith("GET")]


class DirectPatient(Patient, DirectWorld):
    pass


@pytest.fixture
def patient(serve_world):
    return serve_world(DirectPatient)


@pytest.fixture
def phone(patient, loop_phones):
    return patient.begin(loop_phones)


class TestAnAnswerThatWaits:
    @pytest.fixture
    def pressed_offline(self, patient, phone):
        patient.add_caregiver()
        patient.pill(every=10, escalate=30)
        (push,) = patient.wait_until("08:01")
        phone.set(network="down")
        phone.press(push, DONE)

    @pytest.mark.usefixtures("pressed_offline")
    @pytest.mark.parametrize("app", ["kill", "leave"])
    def test_the_follow_up_sends_it_so_that_the_caregiver_is_not_alerted(self, patient, phone, app):
        phone.do(app)
        phone.set(network="up", backgroundRefresh=False)
        assert len(patient.wait_until("08:11")) == 1
        patient.wait_until("08:40")

        assert (patient.states(), patient.heard(), phone["tray"]) == (["08:00 done"], [], {})

    @pytest.mark.usefixtures("pressed_offline")
    def test_a_follow_up_that_arrives_just_after_it_was_sent_is_removed(self, patient, phone):
        phone.do("kill")
        patient.run_until("08:11")
        phone.set(network="up")
        phone.do("runPeriodicTask")
        assert patient.states() == ["08:00 done"]

        phone.receive(accepted_for(phone, patient.sandbox, *patient.direct.values())[-1])

        assert (phone["alerts"], phone["tray"]) == (2, {})

    @pytest.mark.usefixtures("pressed_offline")
    def test_a_follow_up_is_removed_even_if_the_api_is_out_of_reach(self, patient, phone):
        phone.do("kill")

        assert (len(patient.wait_until("08:11")), phone["alerts"], phone["tray"]) == (1, 2, {})

    @pytest.mark.usefixtures("pressed_offline")
    def test_in_front_a_follow_up_is_not_shown_unless_the_answer_was_undone(self, patient, phone):
        assert (len(patient.wait_until("08:11")), phone["alerts"]) == (1, 1)

        phone.call("undoDone", PILL)
        patient.wait_until("08:21")
        assert (phone["alerts"], len(phone["tray"])) == (2, 1)

    def test_a_groups_follow_up_stays_while_one_of_its_drugs_has_no_answer(self, patient, phone):
        for label in "ab":
            patient.drug(label, followUp={"everyMinutes": 10, "times": 1})
        patient.wait_until("08:01")
        phone.set(network="down")
        phone.call("markDone", PILL | {"label": "a"})
        phone.do("kill")

        assert (len(patient.wait_until("08:11")), len(phone["tray"])) == (1, 1)

    @BOTH
    @pytest.mark.parametrize("chance", ["a silent push", "the periodic task"])
    def test_it_is_sent_without_the_app_being_opened(self, patient, loop_phones, os, chance):
        phone = patient.begin(loop_phones, os=os)
        patient.pill()
        patient.wait_until("08:01")
        phone.set(network="down")
        phone.call("markDone", PILL)
        phone.do("kill")
        phone.set(network="up")

        if chance == "a silent push":
            phone.receive(SILENT)
        else:
            phone.do("runPeriodicTask")

        assert patient.states() == ["08:00 done"]

    def test_another_senders_push_starts_nothing(self, phone):
        phone.do("kill")
        phone.set(zone="Asia/Tokyo", requests=[], tasksRun=[])
        phone.receive(Push("fcm", {"data": {"body": json.dumps({"kind": "chat"})}}, None))

        assert (len(phone["tasksRun"]), phone["requests"]) == (1, [])


class TestRegistering:
    @BOTH
    def test_a_new_zone_and_a_new_token_are_reported_once(self, patient, loop_phones, os):
        phone = patient.begin(loop_phones, os=os)
        before = patient.services.db.devices.of_user("u1")[0]
        assert (patient.wake(), phone["requests"]) == ([], [])

        for change in ({"zone": "Asia/Tokyo"}, {"nativeToken": "ab" * 16}):
            phone.set(**change)
            assert (len(patient.wake()), patient.wake()) == (1, [])

        after = patient.services.db.devices.of_user("u1")[0]
        assert (after.token, after.native.token, after.channels) == (phone.token, "ab" * 16, before.channels)
        assert patient.backend("GET", "")["timezone"] == "Asia/Tokyo"

    def test_a_permission_that_is_taken_away_and_given_back_is_reported(self, patient, phone):
        for permission, active in (("switched off", False), ("granted", True)):
            phone.set(permission=permission)
            patient.wake()
            assert patient.device()["active"] == active

    def test_a_change_that_got_through_while_expo_was_down_is_taken_back(self, patient, phone):
        for zone, expo in (("Europe/Paris", "up"), ("Asia/Tokyo", "down"), ("Europe/Paris", "up")):
            phone.set(zone=zone, expo=expo)
            patient.wake()
            assert patient.backend("GET", "")["timezone"] == zone

    @pytest.mark.parametrize("ended", ["logged out", "erased"])
    @pytest.mark.parametrize("app", ["killed", "left", "started in the background"])
    def test_what_the_backend_has_ended_stays_so_until_the_app_is_opened(self, patient, phone, ended, app):
        patient.backend("DELETE", "" if ended == "erased" else f"/devices/{patient.device()['deviceId']}")
        phone.do("kill" if app == "killed" else "leave")
        phone.set(zone="Asia/Tokyo", errors=[])

        if app == "started in the background":
            phone.set(inFront=False)
            assert not phone.start(backgroundTasks=True)["registered"]
        phone.receive(SILENT)

        assert (patient.wake(), phone["errors"]) == ([], [])
        assert not patient.services.db.devices.active(["u1"]).records
        assert (patient.services.db.users.get("u1") is None) == (ended == "erased")
        phone.set(inFront=True)
        assert phone.start()["registered"]

    def test_nothing_prompts_until_the_app_is_in_front(self, patient, phone):
        phone.do("reinstall")
        phone.set(inFront=False)
        phone.start()
        assert phone["prompts"] == 0

        phone.set(inFront=True)
        phone.come_to_front()
        assert (phone["prompts"], phone.call("sync")["registered"]) == (1, True)


class TestTheScreen:
    def test_a_push_from_fcm_that_comes_before_start_is_shown_and_a_silent_one_is_not(self, patient, phone):
        patient.pill()
        phone.do("launch", {})
        phone.set(requests=[])
        phone.receive(SILENT)
        patient.wait_until("08:01")

        assert ([each["title"] for each in phone["shown"]], phone["requests"]) == (["Warfarin"], [])

    @pytest.mark.parametrize("group", [False, True])
    @pytest.mark.parametrize(("in_front", "snoozed"), [(False, "follow_up"), (True, "reminder")])
    def test_a_snooze_removes_the_follow_up_whichever_message_it_names(
        self, serve_world, loop_phones, group, in_front, snoozed
    ):
        patient = serve_world(Patient)
        phone = patient.begin(loop_phones)
        phone.set(inFront=in_front)
        for label in "ab" if group else "a":
            patient.drug(label, followUp={"everyMinutes": 10, "times": 1}, group="morning" if group else None)
        patient.remind("08:00", label="lunch", title="Lunch")
        pushes = [each.payload["data"]["daybell"] for each in patient.wait_until("08:11")]
        (about,) = (each for each in pushes if each["kind"] == snoozed and each["label"] != "lunch")
        assert len(phone["tray"]) == 2

        phone.call("snooze", about["messageId"])

        assert ([each["title"] for each in phone["tray"].values()], phone["errors"]) == (["Lunch"], [])


@BOTH
def test_after_an_offline_change_of_user_a_task_stops_the_previous_users_pushes(patient, loop_phones, os):
    phone = patient.begin(loop_phones, os=os)
    phone.set(network="down")
    phone.sign_in("u2")
    phone.call("start")
    phone.set(network="up")
    patient.wake()
    assert (patient.wake(), len(phone["releasedTokens"]), phone["hasToken"]) == ([], 1, False)
    assert phone.start()["registered"]
    assert phone["hasToken"]

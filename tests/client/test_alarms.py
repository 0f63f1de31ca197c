"""The client's alarms on a stand-in phone, against a pipeline whose clock the tests move."""

import json

import pytest

from daybell.local.aws.runtime import invoke
from tests.client.phone import DONE, SNOOZE, TAP, Phone, ThrownError
from tests.client.with_a_phone import WithAPhone
from tests.loop import TODAY

BOTH = pytest.mark.parametrize("os", ["android", "ios"])
PILL = {"label": "pill", "localDate": TODAY, "slot": "08:00"}
MORNING = PILL | {"label": "morning"}
THREE_DAYS = ["15 08:00", "16 08:00", "17 08:00"]
EVERY_8_HOURS = {"intervalMinutes": 480, "startAt": f"{TODAY}T08:00", "fromLastDone": True}
GENERAL = "Open the app to see what is still to take."


def with_options(**options):
    return pytest.mark.parametrize("options", [options], ids=[""])


class Patient(WithAPhone):
    def start(self, **options):
        return self.phone.start(**{"alarms": True} | options)["alarms"]

    def go(self, time):
        """Unlike `wait_until`, it hands no push to a phone without a network."""
        before = len(self._accepted())
        self.run_until(time)
        self.phone.do("setClock", self.clock.now().isoformat())
        for push in self._accepted()[before:] if self.phone["network"] != "down" else ():
            self.phone.receive(push)

    def sync(self, **fields):
        self.phone.set(**fields)
        return self.phone.call("sync")["alarms"]

    def held(self):
        """When the system will ring each notification that it holds, as its day and minute."""
        return sorted(f"{at[8:10]} {at[11:16]}" for at in self.phone.do("alarms").values())

    def rang(self):
        """All that the phone has shown: its minute, whether an alarm or a push did, and its kind."""
        shown = self.phone["shown"]
        return [f"{each['at'][11:16]} {each['by']} {each['data']['daybell']['kind']}" for each in shown]

    def last_shown(self):
        return self.phone["shown"][-1]

    def press(self, button):
        self.phone.press(self.last_shown()["tag"], button)

    def answers(self):
        return {each["label"]: each["state"] for each in self.occurrences()}

    def stored(self):
        return json.dumps(self.phone["storage"])


@pytest.fixture
def patient(serve_world):
    patient = serve_world(Patient, start="07:00")
    patient.patch(timezone="UTC")
    return patient


@pytest.fixture
def os():
    return "android"


@pytest.fixture
def options():
    """Those that the client of `armed` and `group` has, beside `alarms`."""
    return {}


@pytest.fixture
def phone(patient, loop_phones, os):
    """Its user is signed in, and its app has yet to start."""
    phone = patient.phone = Phone(loop_phones)
    phone.set(os=os, zone="UTC", exactAlarms="granted")
    phone.do("setClock", patient.clock.now().isoformat())
    phone.sign_in("u1")
    return phone


@pytest.fixture
def armed(patient, phone, options):
    """A pill at 08:00, armed at 07:00."""
    patient.pill(dose="5 mg")
    assert patient.start(**options) == {"armed": 3, "until": "2027-01-17T08:00:00.000Z", "reason": None}
    assert phone["errors"] == []
    return patient


@pytest.fixture
def group(patient, phone, options):
    """The drugs a and b at 08:00, armed as one."""
    patient.drug("a")
    patient.drug("b")
    assert patient.start(**options)["armed"] == 3
    return patient


class TestRinging:
    @BOTH
    def test_an_alarm_rings_in_place_of_its_push_and_the_follow_up_replaces_it(self, armed, phone):
        armed.go("08:00")
        alarm = armed.last_shown()
        armed.go("08:10")
        assert (alarm["title"], alarm["body"], alarm["buttons"]) == ("Warfarin", "5 mg", [DONE, SNOOZE])
        assert armed.rang() == ["08:00 alarm reminder", "08:10 push follow_up"]
        assert list(phone["tray"]) == [alarm["tag"]]

    @BOTH
    def test_three_days_ring_with_no_network_and_no_app(self, armed, phone):
        phone.set(network="down")
        phone.do("kill")
        armed.go("2027-01-18T09:00")
        assert armed.rang() == ["08:00 alarm reminder"] * 3

    def test_android_gets_an_alarm_clock_on_the_categorys_channel(self, armed, phone):
        trigger = phone.do("scheduled")[0]["trigger"]
        assert (trigger["delivery"], trigger["channelId"]) == ("alarmClock", "safety.alarm")

    @pytest.mark.parametrize("os", ["ios"])
    def test_ios_gets_the_sound_and_passes_focus(self, armed, phone):
        content = phone.do("scheduled")[0]["content"]
        assert (content["sound"], content["interruptionLevel"]) == ("safety.wav", "timeSensitive")

    @pytest.mark.parametrize("os", ["ios"])
    def test_ios_gets_the_reminders_data_without_its_nulls(self, patient, phone):
        patient.pill(data={"ward": None, "stock": {"left": 3, "order": None}, "ids": [1, None]})
        assert (patient.start()["armed"], phone["errors"]) == (3, [])
        data = phone.do("scheduled")[0]["content"]["data"]
        assert ("ward" in data, data["stock"], data["ids"]) == (False, {"left": 3}, [1])

    def test_one_that_rings_with_the_app_in_front_makes_no_request(self, armed, phone):
        phone.set(requests=[])
        armed.go("08:00")
        assert (armed.rang(), phone["requests"]) == (["08:00 alarm reminder"], [])

    def test_a_tap_opens_its_link_and_spares_the_follow_up(self, patient, phone):
        patient.pill(url="myapp://pill")
        patient.start()
        patient.go("08:01")
        patient.press(TAP)
        patient.go("08:15")
        assert (phone["links"], patient.rang()) == (["myapp://pill"], ["08:00 alarm reminder"])

    def test_the_clients_own_storage_has_no_text(self, armed):
        assert [text for text in ("Warfarin", "5 mg") if text in armed.stored()] == []


class TestArming:
    def test_a_launch_lists_and_reports_once(self, armed, phone):
        assert [each[:3] for each in phone["requests"] if "alarms" in each] == ["GET", "PUT"]

    def test_a_write_through_the_api_arms(self, patient, phone):
        pill = {"category": "safety", "title": "Warfarin", "schedule": {"times": ["08:00"]}}
        patient.start()
        phone.call("api.putReminder", "pill", pill)
        assert patient.held() == THREE_DAYS
        phone.call("api.deleteReminder", "pill")
        assert (patient.held(), patient.sync()["reason"]) == ([], "nothing_due")

    @BOTH
    @with_options(backgroundTasks=True)
    def test_a_silent_push_arms_a_closed_app(self, armed, phone):
        phone.do("kill")
        armed.reschedule("07:01", times=["09:00"])
        armed.go("07:02")
        assert (armed.held(), armed.rang()) == (["15 09:00", "16 09:00", "17 09:00"], [])

    @with_options(backgroundTasks=True)
    def test_the_periodic_task_tops_them_up(self, armed, phone):
        phone.set(backgroundRefresh=False)
        phone.do("kill")
        armed.go("08:05")
        phone.do("runPeriodicTask")
        assert armed.held() == ["16 08:00", "17 08:00", "18 08:00"]

    def test_an_app_that_stays_open_tops_them_up(self, armed, phone):
        armed.go("08:05")
        phone.wait(60)
        assert armed.held() == ["16 08:00", "17 08:00", "18 08:00"]

    @pytest.mark.parametrize("network", ["up", "down"])
    def test_those_that_a_force_stop_lost_are_set_again(self, armed, phone, network):
        phone.do("forceStop")
        phone.set(network=network)
        armed.start()
        armed.go("08:00")
        assert (armed.rang(), armed.last_shown()["title"]) == (["08:00 alarm reminder"], "Warfarin")

    @BOTH
    @pytest.mark.parametrize(("skew", "sync_at"), [(0, "07:59:58"), (90, "07:59:00"), (-90, "08:00:30")])
    def test_a_sync_as_it_falls_due_neither_loses_nor_doubles_it(self, armed, phone, skew, sync_at):
        phone.do("shiftClock", skew)
        armed.sync()
        armed.go(sync_at)
        armed.sync()
        armed.go("08:05")
        assert [each[6:] for each in armed.rang()] == ["alarm reminder"]

    def test_a_new_dose_that_is_seconds_away_is_left_to_its_push(self, patient, phone):
        patient.go("07:59:50")
        patient.pill()
        assert patient.start()["armed"] == 2
        patient.go("08:00")
        assert (patient.heard(), len(patient.rang())) == (["08:00 reminder"], 1)

    def test_one_that_android_lists_but_refused_is_not_reported(self, patient, phone):
        patient.pill()
        phone.set(refusesAlarms=True)
        assert (patient.start()["reason"], phone.do("scheduled")) == ("not_set", [])
        patient.go("08:00")
        assert patient.heard() == ["08:00 reminder"]

    def test_a_report_that_fails_is_retried_and_the_alarms_stay_meanwhile(self, patient, phone):
        patient.pill()
        phone.set(failing="PUT .*/alarms")
        assert patient.start()["armed"] == 3
        phone.set(failing=None)
        phone.wait(5)
        patient.go("08:00")
        assert patient.rang() == ["08:00 alarm reminder"]

    def test_an_app_that_is_killed_before_its_report_rings_beside_the_push(self, patient, phone):
        patient.pill()
        phone.set(failing="PUT .*/alarms")
        patient.start()
        phone.do("kill")
        patient.go("08:00")
        assert (patient.rang(), len(phone["tray"])) == (["08:00 alarm reminder", "08:00 push reminder"], 1)

    def test_a_change_between_the_list_and_the_report_is_armed_at_once(self, armed, monkeypatch):
        edits = [{"schedule": {"times": ["09:00"]}}]

        def invoke_after_an_edit(function, event, services):
            if event["requestContext"]["http"]["method"] == "PUT" and "alarms" in event["rawPath"] and edits:
                armed.ok("PATCH", "/reminders/pill", edits.pop())
            return invoke(function, event, services)

        monkeypatch.setattr("tests.client.conftest.invoke", invoke_after_an_edit)
        armed.sync()
        assert armed.held() == ["15 09:00", "16 09:00", "17 09:00"]

    def test_a_push_cancels_the_stale_alarm_of_its_dose_without_a_list(self, armed, phone):
        phone.set(failing="GET .*/alarms")
        armed.ok("PATCH", "/reminders/pill", {"dose": "2 mg"})
        phone.do("shiftClock", -60)
        armed.go("08:00")
        assert armed.held() == ["16 08:01", "17 08:01"]

    @pytest.mark.parametrize("os", ["ios"])
    def test_a_reinstalled_iphone_goes_on_from_the_servers_sequence(self, armed, phone):
        armed.sync()
        phone.do("reinstall")
        phone.set(requests=[])
        assert (armed.start()["armed"], phone["errors"]) == (3, [])
        assert [each[:3] for each in phone["requests"] if "alarms" in each][:3] == ["GET", "PUT", "PUT"]
        armed.go("08:00")
        assert armed.rang() == ["08:00 alarm reminder"]

    @pytest.mark.parametrize("os", ["ios"])
    @pytest.mark.parametrize(("own", "status"), [(54, (2, None)), (60, (0, "no_room"))])
    def test_an_iphones_app_keeps_its_own_and_room_for_more(self, armed, phone, own, status):
        for number in range(own):
            phone.do("scheduleOwn", f"own {number}", 10**6)
        found = armed.sync()
        assert (found["armed"], found["reason"]) == status
        assert (len(armed.held()), armed.held()[: status[0]]) == (own + status[0], THREE_DAYS[: status[0]])


class TestWhenItCannotArm:
    @pytest.mark.parametrize(
        ("fields", "reason"),
        [({"exactAlarms": "denied"}, "no_exact_alarms"), ({"permission": "switched off"}, "no_permission")],
    )
    def test_a_lost_permission_is_noticed_and_cancels_all(self, armed, phone, fields, reason):
        phone.set(**fields)
        phone.wait(60)
        assert (armed.held(), armed.sync()) == ([], {"armed": 0, "until": None, "reason": reason})

    @pytest.mark.parametrize("skew", [-180, 180])
    def test_a_clock_that_is_far_off_hands_the_doses_back_to_pushes(self, armed, phone, skew):
        phone.do("shiftClock", skew)
        assert (armed.sync()["reason"], armed.held()) == ("wrong_clock", [])
        armed.go("08:00")
        assert armed.heard() == ["08:00 reminder"]

    def test_asking_for_exact_alarms_arms(self, armed, phone):
        phone.do("revokeExactAlarms")
        assert armed.start()["reason"] == "no_exact_alarms"
        assert (phone.call("askExactAlarms")["alarms"]["armed"], armed.held()) == (3, THREE_DAYS)

    def test_asking_throws_if_the_app_does_not_declare_the_permission(self, phone):
        phone.set(exactAlarms="undeclared")
        phone.do("launch", {"alarms": True})
        with pytest.raises(ThrownError, match="SCHEDULE_EXACT_ALARM"):
            phone.call("askExactAlarms")

    def test_an_app_without_the_option_asks_nothing_about_alarms(self, patient, phone):
        patient.pill()
        assert (patient.start(alarms=False)["reason"], patient.held()) == ("off", [])
        assert [each for each in phone["requests"] if "alarms" in each] == []

    def test_a_version_that_drops_the_option_cancels_them_and_says_so_once(self, armed, phone):
        phone.set(requests=[])
        phone.start()
        armed.sync()
        armed.go("08:00")
        assert (armed.held(), armed.heard()) == ([], ["08:00 reminder"])
        assert len([each for each in phone["requests"] if "alarms" in each]) == 1


class TestAnswers:
    @BOTH
    def test_done_on_an_alarm_waits_for_the_network(self, armed, phone):
        phone.set(network="down")
        armed.go("08:01")
        armed.press(DONE)
        armed.sync(network="up")
        armed.go("08:15")
        assert (armed.answers(), armed.rang(), phone["tray"]) == (
            {"pill": "done"},
            ["08:00 alarm reminder"],
            {},
        )

    @pytest.mark.parametrize("method", ["markDone", "markSkipped"])
    def test_an_offline_answer_cancels_that_dose_alone_and_an_undo_restores_it(self, armed, phone, method):
        phone.set(network="down")
        phone.call(method, PILL)
        armed.start()
        assert armed.held() == THREE_DAYS[1:]
        phone.call("undoDone", PILL)
        assert "Warfarin" not in armed.stored()
        armed.go("08:00")
        assert (armed.rang(), armed.last_shown()["title"]) == (["08:00 alarm reminder"], "Warfarin")

    @pytest.mark.parametrize("failing", ["PUT .*/done/", "GET .*/alarms"])
    def test_an_answered_dose_is_not_set_again_whichever_request_fails(self, armed, phone, failing):
        phone.set(failing=failing)
        phone.call("markDone", PILL)
        armed.sync()
        assert armed.held() == THREE_DAYS[1:]

    def test_an_offline_undo_of_an_answer_that_was_sent_rings_with_the_general_text(self, armed, phone):
        phone.call("markDone", PILL)
        assert "Warfarin" not in armed.stored()
        phone.set(network="down")
        phone.call("undoDone", PILL)
        armed.go("08:00")
        assert armed.last_shown()["body"] == GENERAL

    def test_done_on_the_alarm_of_a_dose_that_has_since_moved_counts(self, armed, phone):
        phone.set(network="down")
        armed.reschedule("07:10", times=["09:00"])
        armed.go("08:01")
        armed.press(DONE)
        armed.sync(network="up")
        assert (armed.answers(), armed.held()[0]) == ({"pill": "done"}, "16 09:00")

    def test_an_answer_for_a_patient_leaves_the_users_own_alarm(self, armed, phone):
        phone.set(network="down")
        phone.do("callForPatient", "rosa", "markDone", PILL)
        assert armed.held() == THREE_DAYS


class TestAGroup:
    @BOTH
    @with_options(generalAlarmText={"title": "Medicación", "body": "Abre la app."})
    def test_one_drug_answered_offline_leaves_the_other_without_naming_either(self, group, phone):
        phone.set(network="down")
        phone.call("markSkipped", PILL | {"label": "a"})
        group.go("08:00")
        shown = group.last_shown()
        group.press(DONE)
        group.sync(network="up")
        assert (shown["title"], shown["body"]) == ("Medicación", "Abre la app.")
        assert group.answers() == {"a": "skipped", "b": "done"}

    def test_answers_that_cover_it_together_cancel_it(self, group, phone):
        phone.set(network="down")
        phone.call("markDone", MORNING | {"except": ["b"]})
        assert group.held() == THREE_DAYS
        phone.call("markSkipped", PILL | {"label": "b"})
        assert group.held() == THREE_DAYS[1:]
        phone.call("undoDone", MORNING)
        group.go("08:00")
        assert group.last_shown()["data"]["daybell"]["labels"] == ["a"]

    def test_done_answers_the_drugs_that_it_showed_whatever_the_group_has_become(self, group, phone):
        phone.set(network="down")
        group.drug("c")
        group.ok("PATCH", "/reminders/b", {"group": None})
        group.go("08:01")
        group.press(DONE)
        group.sync(network="up")
        assert group.answers() == {"a": "done", "b": "done", "c": "unanswered"}

    def test_done_leaves_a_drug_that_has_taken_the_groups_name(self, group, phone):
        phone.set(network="down")
        for label in "ab":
            group.ok("PATCH", f"/reminders/{label}", {"group": None})
        group.drug("morning", group=None)
        group.go("08:01")
        group.press(DONE)
        group.sync(network="up")
        assert group.answers() == {"a": "done", "b": "done", "morning": "unanswered"}

    def test_done_leaves_a_skip_from_elsewhere_and_is_undone_by_the_groups_name(self, group, phone):
        group.go("08:01")
        group.answer(label="a", state="skipped")
        group.press(DONE)
        assert group.answers() == {"a": "skipped", "b": "done"}
        phone.call("undoDone", MORNING)
        assert group.answers() == {"a": "skipped", "b": "unanswered"}

    def test_an_answer_for_the_date_leaves_the_evening_once_the_morning_has_rung(self, patient, phone):
        patient.drug("a", "08:00", "20:00")
        patient.start()
        patient.go("08:01")
        phone.set(network="down")
        phone.call("markDone", {"label": "morning", "localDate": TODAY})
        assert patient.held()[0] == "15 20:00"
        patient.sync(network="up")
        assert patient.held()[0] == "15 20:00"


class TestFromLastDone:
    @pytest.fixture
    def offline(self, patient, phone):
        """A course of four doses: 08:00, 16:00, 00:00 and 08:00."""
        patient.pill(schedule=EVERY_8_HOURS | {"count": 4})
        patient.start()
        phone.set(network="down")
        return patient

    @pytest.fixture
    def late(self, offline):
        offline.go("11:00")
        offline.press(DONE)
        return offline

    @BOTH
    def test_a_late_done_moves_the_rest_of_the_course_as_the_server_will(self, late, phone):
        late.start()
        assert late.held() == ["15 19:00", "16 03:00", "16 11:00"]
        late.sync(network="up")
        assert late.held() == ["15 19:00", "16 03:00", "16 11:00"]

    @pytest.mark.parametrize("back", ["15:00", "17:30", "18:59:58", "19:01"])
    def test_the_next_dose_rings_once_whenever_the_network_returns(self, late, phone, back):
        late.go(back)
        late.sync(network="up")
        late.sync()
        late.go("19:05")
        assert late.rang() == ["08:00 alarm reminder", "19:00 alarm reminder"]
        late.press(DONE)
        assert late.held() == ["16 03:05", "16 11:05"]

    @pytest.mark.parametrize("failing", ["PUT .*/done/", "GET .*/alarms"])
    def test_it_rings_once_whichever_request_fails_meanwhile(self, late, phone, failing):
        late.sync(network="up", failing=failing)
        late.go("16:05")
        late.sync(failing=None)
        late.go("19:05")
        assert [each for each in late.rang() if "reminder" in each][1:] == ["19:00 alarm reminder"]

    def test_done_on_a_moved_alarm_answers_its_dose_and_moves_the_next(self, late, phone):
        late.go("20:00")
        assert late.last_shown()["title"] == "Warfarin"
        late.press(DONE)
        assert late.held() == ["16 04:00", "16 12:00"]
        late.sync(network="up")
        assert (late.states(), late.held()) == (["08:00 done", "16:00 done"], ["16 04:00", "16 12:00"])

    @pytest.mark.parametrize("method", ["undoDone", "markSkipped"])
    def test_taking_the_done_back_restores_the_alarms(self, late, phone, method):
        phone.call(method, PILL)
        assert late.held() == ["15 16:00", "16 00:00", "16 08:00"]
        late.go("16:00")
        assert (late.last_shown()["title"], "Warfarin" in late.stored()) == ("Warfarin", False)

    def test_an_undo_after_the_old_time_loses_no_dose(self, late, phone):
        late.go("17:00")
        phone.call("undoDone", PILL)
        assert late.held()[0] == "15 19:00"

    def test_a_skipped_dose_keeps_its_step(self, late, phone):
        phone.call("markSkipped", PILL | {"slot": "16:00"})
        assert late.held() == ["16 03:00", "16 11:00"]

    def test_an_early_done_brings_nothing_forward(self, offline, phone):
        phone.call("markDone", PILL)
        assert offline.held() == ["15 16:00", "16 00:00", "16 08:00"]

    def test_a_done_moves_nothing_once_a_later_dose_has_rung(self, offline, phone):
        offline.go("17:00")
        phone.call("markDone", PILL)
        assert offline.held() == ["16 00:00", "16 08:00"]

    def test_an_extra_dose_counts_from_its_own_time(self, offline, phone):
        offline.go("11:00")
        phone.call("markDone", PILL | {"slot": "11:00"})
        held = offline.held()
        offline.sync(network="up")
        assert held == offline.held() == ["15 19:00", "16 03:00", "16 11:00"]

    def test_a_moved_alarm_can_be_snoozed_across_the_networks_return(self, late, phone):
        late.go("19:01")
        late.press(SNOOZE)
        late.sync(network="up")
        late.go("19:15")
        assert late.rang()[1:] == ["19:00 alarm reminder", "19:11 alarm snooze"]

    def test_a_dose_that_is_answered_elsewhere_does_not_ring(self, late, phone):
        late.go("17:30")
        late.answer(slot="16:00", state="skipped")
        late.sync(network="up")
        assert late.held()[0] == "16 00:00"

    def test_it_gives_way_to_a_listed_dose_that_follows_closely(self, offline, phone):
        offline.go("15:00")
        offline.press(DONE)
        offline.go("17:00")
        assert offline.held()[0] == "15 23:00"
        offline.sync(network="up")
        assert offline.held() == ["16 00:00", "16 08:00"]

    def test_the_follow_up_of_the_old_time_is_removed(self, late, phone):
        late.go("16:05")
        late.sync(network="up")
        late.go("16:10")
        assert (late.rang()[-1], phone["tray"], late.held()[0]) == ("16:10 push follow_up", {}, "15 19:00")

    def test_a_groups_other_drug_keeps_its_time(self, patient, phone):
        patient.drug("a", schedule=EVERY_8_HOURS)
        patient.drug("b", "08:00", "16:00")
        patient.start()
        phone.set(network="down")
        for time in ("11:00", "16:01", "19:01"):
            patient.go(time)
            patient.press(DONE)
        shown = [(each["at"][11:16], each["data"]["daybell"], each["body"]) for each in phone["shown"][1:]]
        assert [(at, about.get("labels", [about["label"]]), body) for at, about, body in shown] == [
            ("16:00", ["b"], GENERAL),
            ("19:00", ["a"], GENERAL),
        ]
        held = patient.held()[:3]
        patient.sync(network="up")
        assert held == patient.held()[:3] == ["16 03:01", "16 08:00", "16 11:01"]
        assert patient.shown("state") == ["done"] * 4


class TestSnooze:
    @pytest.fixture
    def snoozed(self, armed, phone):
        """Snoozed offline at 08:01, for five minutes."""
        phone.set(network="down")
        armed.start(snoozeMinutes=5)
        armed.go("08:01")
        armed.press(SNOOZE)
        return armed

    @BOTH
    @pytest.mark.parametrize("back", ["08:02", "08:05:50", "08:07"])
    def test_it_rings_once_whenever_the_network_returns(self, snoozed, phone, back):
        snoozed.go(back)
        snoozed.sync(network="up")
        snoozed.go("08:15")
        assert snoozed.rang() == ["08:00 alarm reminder", "08:06 alarm snooze"]
        assert (snoozed.last_shown()["title"], phone.call("sync")["pending"]) == ("Warfarin", 0)

    def test_it_can_be_snoozed_again_and_answered_offline(self, snoozed, phone):
        snoozed.go("08:07")
        snoozed.press(SNOOZE)
        snoozed.go("08:13")
        snoozed.press(DONE)
        snoozed.sync(network="up")
        snoozed.go("08:30")
        assert snoozed.rang() == ["08:00 alarm reminder", "08:06 alarm snooze", "08:12 alarm snooze"]
        assert snoozed.answers() == {"pill": "done"}

    def test_an_offline_answer_cancels_it(self, snoozed, phone):
        phone.call("markDone", PILL)
        assert snoozed.held() == THREE_DAYS[1:]

    def test_one_that_android_lost_is_sent_after_all(self, snoozed, phone):
        phone.do("forceStop")
        snoozed.go("08:08")
        phone.set(network="up")
        snoozed.start()
        snoozed.go("08:09")
        assert snoozed.rang() == ["08:00 alarm reminder", "08:09 alarm snooze"]

    def test_one_that_is_refused_as_not_sent_yet_rings_once(self, armed, phone):
        phone.do("shiftClock", 60)
        armed.go("07:59:10")
        armed.press(SNOOZE)
        assert (phone.call("sync")["pending"], "stays on the phone" in phone["errors"][-1]) == (1, True)
        armed.go("08:00:10")
        assert phone.call("sync")["pending"] == 0
        armed.go("08:15")
        assert [each[6:] for each in armed.rang()] == ["alarm reminder", "alarm snooze"]

    def test_that_of_a_drug_that_was_deleted_meanwhile_is_dropped(self, armed, phone):
        phone.set(network="down")
        armed.ok("DELETE", "/reminders/pill")
        armed.go("08:01")
        armed.press(SNOOZE)
        assert "15 08:11" in armed.held()
        armed.sync(network="up")
        assert (armed.held(), phone.call("sync")["pending"]) == ([], 0)

    def test_a_follow_up_can_be_snoozed_offline_from_the_app(self, armed, phone):
        armed.go("08:10")
        phone.set(network="down")
        phone.call("snooze", armed.last_shown()["data"]["daybell"]["messageId"], 5)
        armed.go("08:15")
        assert (armed.rang()[-1], armed.last_shown()["title"]) == ("08:15 alarm snooze", "Warfarin")
        armed.press(DONE)
        armed.sync(network="up")
        assert armed.answers() == {"pill": "done"}

    def test_that_of_an_alarm_which_has_yet_to_ring_leaves_it_alone(self, armed, phone):
        phone.set(network="down")
        phone.call("snooze", min((alarms := phone.do("alarms")), key=alarms.get))
        assert armed.held() == THREE_DAYS

    def test_a_groups_rings_once_for_all_its_drugs(self, group, phone):
        phone.set(network="down")
        group.go("08:01")
        group.press(SNOOZE)
        group.go("08:04")
        group.sync(network="up")
        group.go("08:12")
        group.press(DONE)
        assert group.rang() == ["08:00 alarm reminder", "08:11 alarm snooze"]
        assert group.answers() == {"a": "done", "b": "done"}

    @with_options(backgroundTasks=True, buttons={"openApp": False})
    def test_a_killed_app_snoozes_offline_from_its_task(self, armed, phone):
        phone.do("kill")
        phone.set(network="down")
        armed.go("08:01")
        armed.press(SNOOZE)
        armed.go("08:11")
        assert (armed.rang()[-1], armed.last_shown()["title"]) == ("08:11 alarm snooze", "Warfarin")

    def test_a_later_dose_that_is_done_ends_it(self, patient, phone):
        patient.pill("08:00", "08:30")
        patient.start()
        phone.set(network="down")
        patient.go("08:25")
        patient.press(SNOOZE)
        patient.go("08:31")
        patient.press(DONE)
        assert patient.held()[0] == "16 08:00"


class TestLeaving:
    @pytest.fixture
    def own(self, armed, phone):
        """The app's own notification, which is all that may be left."""
        phone.do("scheduleOwn", "own", 5 * 3600)
        return ["15 12:00"]

    @BOTH
    @pytest.mark.parametrize("network", ["up", "down"])
    def test_a_logout_cancels_them(self, armed, phone, own, network):
        phone.set(network=network)
        assert (phone.call("logOut")["alarms"]["reason"], armed.held()) == ("signed_out", own)

    def test_an_erasure_cancels_them_and_forgets_the_user(self, armed, phone, own):
        phone.call("erase")
        assert (armed.held(), "pill" in armed.stored(), "u1" in armed.stored()) == (own, False, False)

    def test_another_user_gets_none_of_them_even_offline(self, armed, phone, own):
        phone.sign_in("u2")
        armed.sync(network="down")
        assert armed.held() == own

    def test_done_on_the_previous_users_alarm_answers_nothing(self, armed, phone):
        armed.go("08:01")
        left_showing = phone["tray"]
        phone.sign_in("u2")
        armed.sync()
        phone.set(tray=left_showing, network="down")
        armed.press(DONE)
        assert phone.call("sync")["pending"] == 0

    def test_done_on_the_snooze_of_the_previous_users_push_answers_nothing(self, patient, phone):
        patient.start(alarms=False)
        patient.pill()
        patient.go("08:00")
        (late,) = patient._accepted()
        phone.sign_in("u2")
        patient.pill(user="u2", timezone="UTC")
        patient.start()
        phone.set(network="down")
        phone.receive(late)
        patient.press(SNOOZE)
        patient.go("08:11")
        patient.press(DONE)
        patient.sync(network="up")
        assert phone["errors"][-1] == "Done was pressed on a push that is not this user's"
        assert [each for each in phone["requests"] if "/done/" in each] == []

    def test_a_logout_after_the_app_has_ended_its_session_cancels_them(self, armed, phone):
        phone.set(session=None)
        armed.start()
        phone.call("logOut")
        assert armed.held() == []

    def test_a_list_that_is_on_its_way_at_a_logout_is_not_armed(self, armed, phone):
        phone.set(slow="GET .*/alarms", requests=[])
        phone.do("begin", "sync")
        assert phone["requests"][-1].endswith("/alarms")
        phone.call("logOut")
        assert (armed.held(), phone["requests"][-1][:6]) == ([], "DELETE")

    def test_a_launch_in_the_background_does_not_take_back_an_unsent_logout(self, armed, phone):
        phone.set(network="down")
        phone.call("logOut")
        phone.set(network="up", inFront=False)
        armed.start()
        assert (armed.held(), armed.services.db.devices.active(["u1"]).records) == ([], [])

    def test_a_session_that_is_missing_without_a_logout_leaves_them(self, armed, phone):
        assert (armed.sync(session=None)["armed"], armed.held()) == (3, THREE_DAYS)

    @pytest.mark.parametrize("what", ["user", "device"])
    @pytest.mark.parametrize("network", ["up", 503])
    @with_options(backgroundTasks=True)
    def test_the_backends_last_push_cancels_them_and_brings_nothing_back(
        self, armed, phone, own, what, network
    ):
        phone.do("kill")
        phone.set(network=network)
        (device,) = armed.devices()
        armed.backend("DELETE", "" if what == "user" else f"/devices/{device}")
        (last,) = armed._accepted()
        phone.receive(last)
        assert (armed.held(), armed.services.db.devices.active(["u1"]).records) == (own, [])

    def test_a_last_push_that_comes_after_a_new_login_arms_again(self, armed, phone):
        (device,) = armed.devices()
        armed.backend("DELETE", f"/devices/{device}")
        (last,) = armed._accepted()
        armed.start()
        phone.receive(last)
        assert armed.held() == THREE_DAYS


def test_the_example_asks_for_exact_alarms_and_then_arms(patient, phone):
    phone.set(exactAlarms="denied")
    patient.pill()
    phone.do("launchExample", {"backgroundTasks": True})
    phone.do("click", "Settings")
    phone.do("click", "Allow alarms")
    assert (patient.held(), "Allow alarms" in phone.do("buttonTitles")) == (THREE_DAYS, False)
    assert (phone["periodicTask"]["name"], phone["errors"]) == ("daybell-sync", [])

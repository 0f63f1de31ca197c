"""A caregiver's calls, alerts and screen through the client, against a pipeline whose clock the tests move."""

import pytest

from tests.client.phone import TAP, ThrownError
from tests.client.with_a_phone import WithAPhone
from tests.direct import DirectWorld
from tests.loop import TODAY

PILL = {"label": "pill", "localDate": TODAY, "slot": "08:00"}
DAY = {"from": TODAY, "to": TODAY}
NAMES = {"auth0|ana": "Aunt", "rosa": "Mum"}
ANA, ROSA = NAMES


class Family(WithAPhone):
    """The user u1 cares for Ana and Rosa. Each has a `pill` at 08:00, and only Rosa's escalates, at 08:30."""

    def begin(self, phones, **fields):
        phone = self.take_phone(phones, locale="en-GB", **fields)
        for number, user in enumerate(NAMES):
            self.register(user, token=f"ExponentPushToken[{number}]")
            self.link(user, "view", "answer")
            self.pill(user=user, escalate=30 if user == ROSA else None)
        return phone

    def link(self, user, *can):
        self.backend("PUT", "/caregivers/u1", {"name": NAMES[user], "can": can}, user=user)

    def call_for(self, patient, method, *parameters):
        return self.phone.do("callForPatient", patient, method, *parameters)

    def doses(self, user):
        return self.ok("GET", f"/occurrences?from={TODAY}&to={TODAY}", user=user)["items"]

    def states_of(self, *users):
        return [each["state"] for user in users for each in self.doses(user)]

    def rosa_answers(self):
        self.ok("PUT", f"/reminders/pill/done/{TODAY}/08:00", user=ROSA)


class DirectFamily(Family, DirectWorld):
    pass


@pytest.fixture
def family(serve_world):
    return serve_world(Family)


@pytest.fixture
def phone(family, loop_phones):
    return family.begin(loop_phones)


def titles(phone):
    return [each["title"] for each in phone["tray"].values()]


def test_a_caregiver_reads_their_patients_and_their_own_adherence(family, phone):
    family.pill("08:00", "08:05")
    family.wait_until("08:10")
    family.rosa_answers()

    first = phone.call("api.listPatients", {"limit": 1})
    second = phone.call("api.listPatients", {"cursor": first["cursor"]})

    assert {each["userId"]: each["name"] for each in first["items"] + second["items"]} == NAMES
    (dose,) = family.call_for(ANA, "api.listOccurrences", DAY)["items"]
    assert (dose["title"], dose["state"]) == ("Warfarin", "unanswered")
    assert [family.call_for(each, "api.getAdherence", DAY)["rate"] for each in NAMES] == [0, 1]
    assert phone.call("api.getAdherence", DAY)["unanswered"] == 2


class TestAnswers:
    def test_offline_they_outlast_a_restart_and_reach_each_user_in_order(self, family, phone):
        family.pill()
        family.wait_until("08:05")
        phone.set(network="down")
        for patient, method in [
            (ROSA, "markSkipped"),
            (ANA, "markDone"),
            (ROSA, "undoDone"),
            (ANA, "markSkipped"),
        ]:
            family.call_for(patient, method, PILL)
        family.wait_until("08:10")
        assert family.call_for(ROSA, "markDone", PILL | {"title": "Warfarin"})["pending"] == 5
        assert "Warfarin" not in str(phone["storage"])
        phone.do("kill")
        family.wait_until("08:20")
        phone.set(network="up", errors=[])

        assert (phone.start()["pending"], phone["errors"]) == (0, [])

        assert family.states_of(ROSA, ANA, "u1") == ["done", "skipped", "unanswered"]
        (dose,) = family.doses(ROSA)
        assert (dose["answeredBy"], dose["answeredAt"][11:16], dose["receivedAt"][11:16]) == (
            "u1",
            "08:10",
            "08:20",
        )
        assert titles(phone) == ["Warfarin"]

    def test_one_that_waited_yields_to_the_patients_later_answer(self, family, phone):
        family.wait_until("08:05")
        phone.set(network="down")
        family.call_for(ROSA, "markSkipped", PILL)
        family.wait_until("08:10")
        family.rosa_answers()
        phone.set(network="up")

        assert (phone.call("sync")["pending"], family.states_of(ROSA)) == (0, ["done"])

    def test_one_for_a_damaged_patient_waits_and_holds_up_no_other_answer(self, family, phone):
        family.pill()
        family.wait_until("08:05")
        family.collection("User").update_one({"_id": ROSA}, {"$set": {"enabled": []}})

        family.call_for(ROSA, "markDone", PILL)
        family.call_for(ANA, "markDone", PILL)
        assert phone.call("markDone", PILL)["pending"] == 1
        assert family.states_of(ANA, "u1") == ["done", "done"]

        family.collection("User").update_one({"_id": ROSA}, {"$set": {"enabled": True}})
        assert (phone.call("sync")["pending"], family.states_of(ROSA)) == (0, ["done"])

    def test_a_whole_date_and_a_group_are_answered_and_undone(self, family, phone):
        for label in ("a", "b"):
            family.drug(label, user=ANA)
        family.wait_until("08:05")
        morning = {"label": "morning", "localDate": TODAY}

        family.call_for(ANA, "markDone", morning | {"except": ["b"]})
        assert family.states_of(ANA) == ["done", "unanswered", "unanswered"]
        family.call_for(ANA, "undoDone", morning)
        assert (family.states_of(ANA), phone["errors"]) == (["unanswered"] * 3, [])

    def test_one_whose_link_is_gone_is_dropped_with_an_error_and_holds_up_no_other(self, family, phone):
        family.wait_until("08:05")
        phone.set(network="down")
        family.call_for(ROSA, "markDone", PILL)
        family.call_for(ANA, "markDone", PILL)
        family.backend("DELETE", "/caregivers/u1", user=ROSA)
        phone.set(network="up")

        assert (phone.call("sync")["pending"], family.states_of(ROSA, ANA)) == (0, ["unanswered", "done"])

        (error,) = phone["dropped"]
        assert {
            "name": "PatientAnswerError",
            "status": 404,
            "patientId": ROSA,
            "target": PILL,
        }.items() <= error.items()

    @pytest.mark.parametrize(("logs_out", "state"), [(True, "done"), (False, "unanswered")])
    def test_one_is_sent_only_with_the_token_of_whoever_gave_it(self, family, phone, logs_out, state):
        family.add_caregiver("leo")
        family.backend("PUT", "/caregivers/leo", {"name": "Mum", "can": ["answer"]}, user=ROSA)
        family.wait_until("08:05")
        phone.set(network="down")
        family.call_for(ROSA, "markDone", PILL)
        if logs_out:
            phone.call("logOut")
        phone.sign_in("leo")
        phone.set(network="up")

        phone.start()

        (dose,) = family.doses(ROSA)
        assert (dose["state"], dose["answeredBy"]) == (state, "u1" if logs_out else None)

    def test_after_a_rollback_the_released_client_answers_nothing(self, family, phone, released_phones):
        family.pill()
        family.wait_until("08:05")
        phone.set(network="down")
        family.call_for(ROSA, "markDone", PILL)
        left = {name: phone[name] for name in ("storage", "keychain", "nativeToken")}

        rolled_back = family.take_phone(released_phones, **left)

        assert (rolled_back.call("sync")["pending"], family.states_of("u1")) == (0, ["unanswered"])

    @pytest.mark.parametrize("patient", [None, "", "..", "rosa/../.."])
    def test_without_a_valid_patient_nothing_is_stored(self, family, phone, patient):
        with pytest.raises(ThrownError, match=r"InvalidCallError: .* is not a valid patientId"):
            family.call_for(patient, "markDone", PILL)


class TestAlerts:
    @pytest.mark.parametrize(("can", "patient"), [(["view"], ROSA), (["answer"], None)])
    def test_a_tap_gives_the_patient_if_the_link_has_view(self, family, phone, can, patient):
        family.link(ROSA, *can)
        (alert,) = family.wait_until("08:31")
        phone.do("kill")
        phone.press(alert, TAP)

        phone.start(ownRouter=True)

        assert [(each["kind"], each.get("patientId")) for each in phone["opened"]] == [
            ("escalation", patient)
        ]

    def test_one_goes_once_this_caregiver_has_answered_all_that_it_is_about(self, family, phone):
        family.pill(user=ANA, escalate=30)
        family.remind("08:10", user=ROSA, label="drops", category="safety", escalateAfterMinutes=20)
        family.pill()
        family.wait_until("08:31")
        both = ["Aunt hasn't answered a reminder", "Mum hasn't answered a reminder"]

        phone.call("markDone", PILL)
        family.call_for(ROSA, "markDone", PILL)
        assert sorted(titles(phone)) == both
        family.call_for(ROSA, "markSkipped", PILL | {"label": "drops", "slot": "08:10"})
        assert (titles(phone), phone["errors"]) == (both[:1], [])

    def test_one_about_both_sides_of_midnight_waits_for_both_answers(self, family, phone):
        family.pill("23:50", user=ROSA, escalate=40)
        family.remind("00:10", user=ROSA, label="drops", category="safety", escalateAfterMinutes=20)
        family.wait_until("2027-01-16T00:31")

        family.call_for(ROSA, "markDone", PILL | {"slot": "23:50"})
        assert len(phone["tray"]) == 1
        family.call_for(ROSA, "markDone", {"label": "drops", "localDate": "2027-01-16", "slot": "00:10"})
        assert (phone["tray"], phone["errors"]) == ({}, [])

    @pytest.mark.parametrize("client", ["loop_phones", "released_phones"])
    @pytest.mark.parametrize("kind", [Family, DirectFamily], ids=["Expo", "direct"])
    @pytest.mark.parametrize("os", ["android", "ios"])
    def test_the_all_clear_takes_its_place_and_has_no_buttons(self, request, serve_world, client, kind, os):
        family = serve_world(kind)
        phone = family.begin(request.getfixturevalue(client), os=os, inFront=False)
        family.wait_until("08:31")
        family.rosa_answers()
        phone.set(inFront=True)

        (all_clear,) = family.wait_until("08:35")
        phone.wait(5)

        (shown,) = phone["tray"].values()
        assert (all_clear.provider == "expo") == (kind is Family)
        assert ("Mum has answered" in shown["title"], shown["buttons"]) == (True, [])
        phone.press(all_clear, TAP)
        assert (family.messages()[-1]["openedAt"] is not None, phone["errors"]) == (True, [])

    @pytest.mark.parametrize(
        ("kind", "os"), [(Family, "android"), (Family, "ios"), (DirectFamily, "android")]
    )
    def test_an_all_clear_that_the_app_hides_still_removes_its_alert(
        self, serve_world, loop_phones, kind, os
    ):
        family = serve_world(kind)
        phone = family.begin(loop_phones, os=os, inFront=False)
        family.pill(user=ANA, escalate=30)
        family.wait_until("08:31")
        family.rosa_answers()
        phone.set(inFront=True)
        phone.do("hidePushesInFront")

        family.wait_until("08:35")
        phone.wait(5)

        assert titles(phone) == ["Aunt hasn't answered a reminder"]


class TestTheExample:
    def test_a_tap_on_an_alert_opens_that_patients_doses(self, family, phone):
        family.pill()
        (_, alert) = family.wait_until("08:31")
        phone.do("kill")
        phone.press(alert, TAP)

        phone.do("launchExample")
        heading, dose, _, adherence = phone.do("texts")
        assert (heading, dose.split()[-1], adherence) == ("Mum today", "unanswered", "0 of 1 done (0%)")
        phone.do("click", "Done")
        assert phone.do("texts")[-1] == "1 of 1 done (100%)"
        assert family.states_of(ROSA, ANA, "u1") == ["done", "unanswered", "unanswered"]

        family.link(ANA, "view")
        phone.do("click", "Aunt")
        assert (phone.do("texts")[0], phone.do("buttonTitles")[3:]) == ("Aunt today", ["Aunt", "Mum"])

    def test_after_midnight_it_still_shows_the_dose_of_last_nights_alert(self, family, phone):
        family.pill("23:00", user=ROSA, escalate=30)
        (alert,) = family.wait_until("2027-01-16T00:30")
        phone.do("launchExample")

        phone.press(alert, TAP)

        assert [each.split()[-1] for each in phone.do("texts")[1:-2]] == ["unanswered", "upcoming"]
        assert "Fri" in phone.do("texts")[1]

    def test_it_says_when_an_answer_was_not_recorded(self, family, phone):
        family.wait_until("08:05")
        phone.do("launchExample")
        phone.do("click", "Care")
        family.link(ANA)

        phone.do("click", "Done")

        assert phone.do("texts")[0] == f"Your answer for pill on {TODAY} wasn't recorded."

"""The client and the real expo-notifications against the local API. One module, so that they share one stack."""

import json
from datetime import datetime, timedelta

import pytest

from daybell.domain.users.request_limits import SNOOZES, TESTS
from daybell.settings import read_catalog
from daybell.wiring import SystemClock
from tests.client.phone import DONE, SNOOZE, TAP, ThrownError
from tests.waiting import until

CATEGORIES = read_catalog(None).categories
LUNCH = {"category": "meal", "title": "Lunch", "schedule": {"times": ["12:30"]}}
LINK = "myapp://meals/lunch"


def mark_of(push):
    return "{localDate}/{slot}".format(**push["data"]["daybell"])


def snoozes(user):
    return [message for message in user.get("/messages") if message["snoozeOf"]]


def minutes_after_push(user):
    snooze, push = (datetime.fromisoformat(message["scheduledAt"]) for message in user.get("/messages"))
    return (snooze - push) // timedelta(minutes=1)


def thrown(phone, method, *parameters):
    with pytest.raises(ThrownError) as error:
        phone.call(method, *parameters)
    return error.value.thrown


class TestSetUp:
    def test_one_call_asks_permission_makes_channels_and_buttons_and_registers(self, phone, user):
        assert (phone["prompts"], phone["errors"], user.tokens()) == (1, [], [phone.token])
        assert (user.get()["timezone"], user.get()["locale"]) == ("Europe/Madrid", "es-ES")
        channels = {id_: (channel["name"], channel["sound"]) for id_, channel in phone["channels"].items()}
        assert channels == {each.channel: (each.name, each.sound) for each in CATEGORIES.values()}
        buttons = {id_: [button["buttonTitle"] for button in row] for id_, row in phone["buttons"].items()}
        assert buttons == {name: ["Done", "Snooze"] for name in CATEGORIES}

    def test_an_iphone_needs_no_channels_and_quiet_permission_counts(self, make_phone, user):
        phone = make_phone(os="ios", permission="provisional")
        phone.start()
        assert (phone["channels"], phone["prompts"], phone["errors"]) == ({}, 0, [])
        assert [(device["platform"], device["active"]) for device in user.get("/devices")] == [("ios", True)]

    def test_the_device_id_survives_a_restart_and_damaged_storage(self, phone, user):
        phone.start()
        phone.set(storage=dict.fromkeys(phone["storage"], "{"))
        assert [device["deviceId"] for device in user.get("/devices")] == [phone.start()["deviceId"]]
        assert len(user.get("/devices")) == 1

    def test_a_backup_restored_on_another_phone_is_another_device(self, phone, make_phone, user):
        restored = make_phone(storage=phone["storage"])
        restored.start()
        assert sorted(user.tokens()) == sorted([phone.token, restored.token])

    def test_a_refusal_is_reported_and_the_prompt_returns_only_when_asked_for(self, make_phone, user):
        phone = make_phone(answer="denied")
        phone.start()
        phone.start()
        assert (phone["prompts"], user.get("/devices")[0]["retiredReason"]) == (1, "permission_denied")
        phone.set(answer="granted", network="down")
        assert phone.call("askPermission")["permission"]["granted"]
        phone.set(network="up")
        phone.wait(20)
        assert user.tokens() == [phone.token]

    def test_an_app_can_keep_the_prompt_for_later(self, make_phone):
        phone = make_phone()
        phone.do("launch", {})
        assert phone.call("start", {"askPermission": False})["registered"]
        assert phone["prompts"] == 0

    def test_nothing_is_sent_until_somebody_signs_in(self, make_phone, user):
        phone = make_phone()
        phone.set(session=None)
        assert (phone.start()["registered"], phone["requests"], phone["prompts"]) == (False, [], 0)
        phone.sign_in(user.id)
        assert phone.call("start")["registered"]

    @pytest.mark.parametrize("fault", [{"network": "down"}, {"network": "silent"}, {"expo": "down"}], ids=str)
    def test_a_first_launch_offline_registers_once_the_network_is_back(self, make_phone, user, fault):
        phone = make_phone(**fault)
        assert not phone.start()["registered"]
        phone.set(network="up", expo="up")
        phone.wait(30)
        assert user.tokens() == [phone.token]

    @pytest.mark.parametrize("option", [{"baseUrl": "api.example"}, {"snoozeMinutes": 0.5}], ids=str)
    def test_a_wrong_option_is_refused_at_once(self, make_phone, option):
        with pytest.raises(ThrownError, match=f'InvalidCallError: .* not "?{next(iter(option.values()))}'):
            make_phone().do("launch", option)


class TestRegisteringAgain:
    def test_when_the_token_changes(self, phone, user):
        phone.set(nativeToken=f"{user.id}-rotated")
        phone.do("emit", "onDevicePushToken", {"devicePushToken": phone["nativeToken"]})
        assert user.tokens() == [f"ExponentPushToken[{user.id}-rotated]"]

    def test_when_zone_locale_or_permission_change_while_the_app_is_in_front(self, phone, user):
        phone.set(zone="Asia/Calcutta")
        phone.wait(60)
        assert user.get()["timezone"] == "Asia/Calcutta"
        phone.set(locale="en-IN")
        phone.wait(60)
        assert user.get()["locale"] == "en-IN"
        phone.set(permission="switched off")
        phone.wait(60)
        assert user.tokens() == []

    def test_when_the_app_comes_to_the_front_and_not_while_nothing_changes(self, phone, user):
        user.call("DELETE", f"/devices/{user.get('/devices')[0]['deviceId']}")
        phone.set(requests=[])
        phone.wait(3600)
        assert phone["requests"] == []
        phone.come_to_front()
        assert user.tokens() == [phone.token]

    def test_a_new_zone_does_not_wait_for_expo(self, phone, user):
        phone.set(zone="Asia/Tokyo", expo="down")
        phone.start()
        assert (user.get()["timezone"], user.tokens()) == ("Asia/Tokyo", [phone.token])

    def test_an_outage_is_retried_ever_more_slowly(self, phone):
        phone.set(network=503, requests=[])
        phone.come_to_front()
        phone.wait(3600)
        assert 12 < len(phone["requests"]) < 35  # every 150 to 300 seconds, after eight quicker tries


class TestPresses:
    def test_a_tap_opens_the_link_and_reports_the_open(self, phone, user):
        push = user.ring(phone, url=LINK)
        assert push["channelId"] in phone["channels"]
        assert push["categoryId"] in phone["buttons"]
        phone.press(push, TAP)
        assert (phone["links"], bool(user.get("/messages")[0]["openedAt"])) == ([LINK], True)

    def test_a_tap_that_starts_the_app_opens_once_and_without_waiting_for_the_network(self, phone, user):
        push = user.ring(phone, url=LINK, data={"meal": 7})
        phone.do("kill")
        phone.press(push, TAP)
        phone.set(network="down")
        phone.start(ownRouter=True)
        assert [(each["url"], each["data"]["meal"]) for each in phone["opened"]] == [(LINK, 7)]
        phone.set(network="up")
        phone.start()
        assert (phone["links"], bool(user.get("/messages")[0]["openedAt"])) == ([], True)

    def test_done_marks_the_occurrence_and_clears_the_notification(self, phone, user):
        push = user.ring(phone, url=LINK)
        phone.press(push, DONE)
        assert (user.get("/reminders/lunch")["done"], phone["tray"], phone["links"]) == (
            [mark_of(push)],
            {},
            [],
        )

    def test_a_snooze_whose_answer_is_lost_is_made_once(self, phone, user):
        phone.start(snoozeMinutes=25)
        push = user.ring(phone)
        phone.set(network="deaf")
        phone.press(push, SNOOZE)
        phone.set(network="up")
        phone.wait(20)
        assert (len(snoozes(user)), minutes_after_push(user)) == (1, 25)
        assert sum("/snooze" in request for request in phone["requests"]) == 2

    def test_a_button_works_from_the_background_task_of_a_killed_app(self, phone, example_user):
        phone.sign_in(example_user.id)
        phone.start(buttons={"openApp": False})
        assert not any(button["options"]["opensAppToForeground"] for button in phone["buttons"]["meal"])
        push = example_user.ring(phone)
        phone.do("kill")
        phone.press(push, DONE)
        phone.do("wakeBackgroundTask")
        assert example_user.get("/reminders/lunch")["done"] == [mark_of(push)]

    def test_another_senders_notification_is_left_alone(self, phone):
        chat = {"tag": "chat", "data": {"url": LINK}}
        phone.do("receive", chat)
        phone.set(requests=[])
        phone.press(chat, TAP)
        assert (phone["links"], phone["requests"]) == ([], [])
        phone.call("logOut")
        assert list(phone["tray"]) == ["chat"]

    def test_done_on_the_last_users_push_does_not_skip_this_users_reminder(self, phone, user, other_user):
        push = user.ring(phone)
        phone.sign_in(other_user.id)
        phone.call("start")
        assert phone["tray"] == {}
        phone.call("api.putReminder", "lunch", user.get("/reminders/lunch"))
        phone.do("receive", push)  # It was on its way.
        phone.press(push, DONE)
        assert other_user.get("/reminders/lunch")["done"] == []
        assert phone["errors"] == ["Done was pressed on a push that is not this user's"]


class TestLimits:
    def test_a_snooze_beyond_the_limit_is_reported_and_holds_up_nothing(self, phone, user):
        push = user.ring(phone)
        user.use_up(SNOOZES)
        phone.press(push, SNOOZE)
        phone.do("receive", push)
        phone.press(push, DONE)
        assert (snoozes(user), phone["errors"]) == ([], ["a user has at most 500 snoozes in 24 hours"])
        assert user.get("/reminders/lunch")["done"] == [mark_of(push)]

    def test_a_test_beyond_the_limit_throws_and_says_how_long_to_wait(self, phone, user):
        user.use_up(TESTS)
        error = thrown(phone, "api.sendTest")
        assert (error["status"], error["errors"][0]["code"]) == (429, "too_many_tests")
        assert 3500 < error["retryAfterSeconds"] <= 3600


class TestOffline:
    def test_done_survives_a_kill_while_not_even_the_session_can_be_had(self, phone, user):
        push = user.ring(phone)
        phone.set(network="down", session="unreachable")
        phone.press(push, DONE)
        phone.set(lastPress=None)
        assert phone.start()["pending"] == 1
        phone.set(network="up")
        phone.sign_in(user.id)
        phone.wait(20)
        assert user.get("/reminders/lunch")["done"] == [mark_of(push)]

    @pytest.mark.parametrize(("offline_minutes", "rings_in"), [(4, [6]), (30, [1]), (120, [])])
    def test_a_snooze_counts_from_the_press_and_is_dropped_once_stale(
        self, phone, user, offline_minutes, rings_in
    ):
        push = user.ring(phone)
        phone.set(network="down")
        phone.press(push, SNOOZE)
        phone.wait(offline_minutes * 60)
        phone.set(network="up")
        assert phone.call("sync")["pending"] == 0
        assert [minutes_after_push(user) for _ in snoozes(user)] == rings_in

    @pytest.mark.parametrize("network", ["down", 401, 429, 503])
    def test_marks_arrive_in_order_and_one_that_is_refused_blocks_nothing(self, phone, user, network):
        phone.call("api.putReminder", "lunch", LUNCH)
        first, second = ({"label": "lunch", "localDate": f"2100-01-0{day}"} for day in (1, 2))
        phone.set(network=network)
        phone.call("markDone", first | {"label": "deleted"})
        phone.call("markDone", first)
        phone.call("markDone", second | {"slot": "12:30"})
        assert phone.call("undoDone", first)["pending"] == 4
        phone.set(network="up")
        phone.wait(60)
        assert user.get("/reminders/lunch")["done"] == ["2100-01-02/12:30"]
        assert phone["errors"][-1] == "the user has no such reminder"

    @pytest.mark.parametrize("clock_is_ahead", [False, True])
    def test_an_answer_keeps_the_time_of_the_call_unless_the_server_refuses_it(
        self, phone, user, clock_is_ahead
    ):
        phone.call("api.putReminder", "lunch", LUNCH | {"followUp": {"everyMinutes": 10, "times": 3}})
        phone.set(network="down")
        phone.wait(3600 if clock_is_ahead else 120)
        before = SystemClock().now()
        phone.call("markSkipped", {"label": "lunch", "localDate": "2100-01-01", "slot": "12:30"})
        phone.wait(120)
        phone.set(network="up")
        assert phone.call("sync")["pending"] == 0

        [found] = phone.call("api.listOccurrences", {"from": "2100-01-01", "to": "2100-01-01"})["items"]
        minutes_ahead = (datetime.fromisoformat(found["answeredAt"]) - before).total_seconds() / 60
        assert (found["state"], round(minutes_ahead)) == ("skipped", 0 if clock_is_ahead else 2)

    def test_a_full_disk_is_reported_and_the_action_still_goes(self, phone, user):
        phone.call("api.putReminder", "lunch", LUNCH)
        phone.set(diskFull=True)
        phone.call("markDone", {"label": "lunch", "localDate": "2100-01-01"})
        assert (user.get("/reminders/lunch")["done"], {*phone["errors"]}) == (
            ["2100-01-01"],
            {"the disk is full"},
        )

    def test_an_action_is_given_up_after_a_week(self, phone):
        phone.set(network="down")
        phone.call("markDone", {"label": "lunch", "localDate": "2100-01-01"})
        phone.do("kill")
        phone.wait(8 * 24 * 3600)
        assert phone.start()["pending"] == 0
        assert '"done" is dropped, since it could not be sent for a week' in phone["errors"]


class TestLoggingOut:
    def test_it_retires_the_device_and_nothing_registers_it_again(self, phone, user):
        phone.call("logOut")
        phone.come_to_front()
        assert (user.get("/devices")[0]["retiredReason"], phone["releasedTokens"]) == ("logged_out", [])

    def test_offline_it_is_sent_later_with_the_parting_token_which_is_then_forgotten(self, phone, user):
        phone.set(network="down", expo="down")
        assert phone.call("logOut")["pending"] == 1
        assert user.id in json.dumps(phone["keychain"])
        assert "dev:" not in json.dumps(phone["storage"])
        phone.set(session=None, network="up", expo="up")
        assert phone.start()["pending"] == 0
        assert (user.tokens(), list(phone["keychain"])) == ([], ["daybell.deviceId"])

    def test_if_the_parting_token_has_expired_the_phone_gives_up_its_push_token(self, phone):
        native = phone["nativeToken"]
        phone.set(network="down", expo="down")
        phone.call("logOut")
        phone.set(session=None, network=401, expo="up")
        phone.wait(20)
        assert (phone["releasedTokens"], list(phone["keychain"])) == ([native], ["daybell.deviceId"])

    def test_a_late_one_does_not_undo_the_same_users_new_login(self, phone, user):
        phone.set(network="down", expo="down")
        phone.call("logOut")
        phone.call("start")
        phone.set(network="up", expo="up", requests=[])
        phone.wait(60)
        assert user.tokens() == [phone.token]
        assert not any(request.startswith("DELETE") for request in phone["requests"])

    def test_the_next_user_gets_the_phone_and_none_of_the_last_ones_actions(self, phone, user, other_user):
        for each in (user, other_user):
            each.call("PUT", "/reminders/lunch", LUNCH | {"timezone": "UTC"})
        phone.set(network="down", expo="down")
        phone.call("markDone", {"label": "lunch", "localDate": "2100-01-01"})
        phone.call("logOut")
        phone.sign_in(other_user.id)
        phone.set(network="up", expo="up")
        phone.call("start")
        assert (user.tokens(), other_user.tokens()) == ([], [phone.token])
        assert [each.get("/reminders/lunch")["done"] for each in (user, other_user)] == [["2100-01-01"], []]

    def test_an_erased_user_is_not_created_again(self, phone, user):
        phone.call("erase")
        phone.come_to_front()
        assert user.call("GET").status == 404


class TestTypedCalls:
    def test_preferences_and_reminders_go_there_and_back(self, phone):
        phone.call("api.patchUser", {"categories": {"mood": False}, "dailyCap": 3})
        assert phone.call("api.getUser")["dailyCap"] == 3
        assert [each["id"] for each in phone.call("api.listCategories") if not each["enabled"]] == ["mood"]
        created = phone.call("api.createReminder", "lunch", LUNCH)
        assert len(created["next"]) == 5
        assert thrown(phone, "api.createReminder", "lunch", LUNCH)["status"] == 412
        phone.call("api.putReminder", "lunch", created | {"title": "Comida 🥗"})
        assert phone.call("api.getReminder", "lunch")["title"] == "Comida 🥗"
        edit = ("api.patchReminder", "lunch", {"pause": {"until": "2099-01-01"}})
        assert thrown(phone, *edit, created["etag"])["status"] == 412
        assert phone.call(*edit, phone.call("api.getReminder", "lunch")["etag"])["next"][0].startswith("2099")
        assert "Comida" in json.dumps(phone.call("api.exportUser"))
        phone.call("api.deleteReminder", "lunch")
        assert phone.call("api.listReminders") == []
        assert [device["active"] for device in phone.call("api.listDevices")] == [True]
        (sent,) = phone.call("api.sendTest")
        assert [m["id"] for m in phone.call("api.listMessages", {"label": sent["label"]})["items"]] == [
            sent["id"]
        ]

    def test_a_refusal_carries_the_field_and_the_cause(self, phone):
        error = thrown(phone, "api.putReminder", "lunch", LUNCH | {"schedule": {"times": ["25:00"]}})
        assert (error["name"], error["status"]) == ("ApiError", 422)
        assert [each["pointer"] for each in error["errors"]] == ["/schedule/times/0"]

    def test_a_label_cannot_change_the_route(self, phone, user):
        for label in ("..", "", "../devices/x"):
            assert thrown(phone, "api.deleteReminder", label)["name"] == "InvalidCallError"
        assert user.tokens() == [phone.token]


def test_the_example_screen_shows_only_what_the_server_has_confirmed(make_phone, example_user, stack):
    user = example_user
    user.call("PUT", "/reminders/lunch", LUNCH | {"timezone": "UTC"})
    phone = make_phone()
    phone.do("launchExample")
    phone.do("toggle", "Meals")
    phone.do("toggle", "Quiet")
    phone.do("toggle", "Lunch")
    assert (user.get()["categories"], user.get()["quietHours"]["to"]) == ({"meal": False}, "07:00")
    assert (phone.do("switches")["Meals"], phone.do("switches")["Lunch\nNot scheduled"]) == (False, False)
    phone.do("click", "Send a test")
    until(lambda: any(accepted.push["to"] == phone.token for accepted in stack.sandbox.accepted))
    phone.set(network="down")
    phone.do("toggle", "Mood")
    assert phone.do("switches")["Mood"]
    assert "Network request failed" in phone.do("texts")[0]

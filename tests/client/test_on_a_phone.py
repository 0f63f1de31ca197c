"""The client and the real expo-notifications against the local API. One module, so that they share one stack."""

import json
from datetime import datetime, timedelta

import pytest

from daybell.domain.users.request_limits import SNOOZES, TESTS, WRITES
from daybell.settings import read_catalog
from daybell.wiring import SystemClock
from tests.client.phone import DONE, SNOOZE, TAP, Push, ThrownError
from tests.client.released_phones import RECORDS, channels_of, device_id_of, stored_by
from tests.waiting import until

CATEGORIES = read_catalog(None).categories
CHANNELS = {
    name: each.channel + (".alarm" if each.urgent else ".vibrating") for name, each in CATEGORIES.items()
}
LUNCH = {"category": "meal", "title": "Lunch", "schedule": {"times": ["12:30"], "startDate": "2100-01-01"}}
"""These tests run on the real clock, so it must not ring at whatever hour they do."""
LINK = "myapp://meals/lunch"
BLOCKED, LOW, HIGH = 2, 4, 6
ALARM_USAGE = 4
CHAT = Push("expo", {"title": "Hello", "data": {"url": LINK}, "tag": "chat"}, "chat")


def mark_of(user):
    """Of the occurrence that has rung."""
    return "{localDate}/{slot}".format(**user.get("/messages")[0])


def shown(phone, *fields):
    return [tuple(each[field] for field in fields) for each in phone["tray"].values()]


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
        assert channels == {CHANNELS[name]: (each.name, each.sound) for name, each in CATEGORIES.items()}
        assert all(channel["enableVibrate"] for channel in phone["channels"].values())
        buttons = {id_: [button["buttonTitle"] for button in row] for id_, row in phone["buttons"].items()}
        assert buttons == {name: ["Done", "Snooze"] for name in CATEGORIES}

    def test_an_iphone_needs_no_channels_and_quiet_permission_counts(self, make_phone, user):
        phone = make_phone(os="ios", permission="provisional")
        phone.start()
        assert (phone["channels"], phone["prompts"], phone["errors"]) == ({}, 0, [])
        assert [(device["platform"], device["active"]) for device in user.get("/devices")] == [("ios", True)]

    @pytest.mark.parametrize(
        ("permission", "silenced_by"),
        [("provisional", "provisional_permission"), ("without sound", "sound_off")],
    )
    def test_a_silent_iphone_says_so_and_still_gets_its_pushes(
        self, make_phone, user, permission, silenced_by
    ):
        phone = make_phone(os="ios", permission=permission)
        status = phone.start()
        assert (status["permission"]["granted"], status["silencedBy"]) == (True, silenced_by)
        assert user.get("/devices")[0]["silencedBy"] == silenced_by
        user.ring(phone)
        phone.set(permission="granted")
        phone.wait(60)
        assert user.get("/devices")[0]["silencedBy"] is None

    def test_an_app_can_ask_for_more_than_the_provisional_permission(self, make_phone):
        phone = make_phone(os="ios", permission="provisional")
        phone.start()
        assert (phone.call("askPermission")["silencedBy"], phone["prompts"]) == (None, 1)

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
        assert user.device().native.token == f"{user.id}-rotated"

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


class TestTokens:
    @pytest.mark.parametrize(
        ("fields", "provider", "sandbox"),
        [
            ({}, "fcm", False),
            ({"os": "ios", "build": "store"}, "apns", False),
            ({"os": "ios", "build": "adHoc"}, "apns", False),
            ({"os": "ios", "build": "development"}, "apns", True),
            ({"os": "ios", "build": "simulator"}, "apns", True),
        ],
        ids=str,
    )
    def test_the_native_one_is_registered_beside_expos(self, make_phone, user, fields, provider, sandbox):
        phone = make_phone(**fields)
        phone.start()
        native = user.device().native
        assert (native.provider, native.token, native.sandbox) == (provider, phone["nativeToken"], sandbox)
        assert user.tokens() == [phone.token]

    def test_a_new_device_has_the_native_one_alone_until_expo_answers(self, make_phone, user):
        phone = make_phone(expo="down")
        phone.start()
        phone.set(nativeToken=f"{user.id}-rotated")
        phone.wait(30)
        assert (user.device().token, user.device().native.token) == (None, f"{user.id}-rotated")
        phone.set(expo="up")
        phone.wait(300)
        assert user.tokens() == [phone.token]

    @pytest.mark.parametrize("service", ["expo", "pushService"])
    def test_a_passing_failure_loses_neither(self, phone, user, service):
        phone.set(zone="Asia/Tokyo", **{service: "down"})
        assert not phone.start()["registered"]
        device = user.device()
        assert (device.token, device.native.token) == (phone.token, phone["nativeToken"])
        assert device.timezone == "Asia/Tokyo"

    def test_an_app_can_do_without_expo(self, make_phone, user):
        phone = make_phone(expo="down")
        assert phone.start(useExpo=False)["registered"]
        assert (user.tokens(), user.device().native.token) == ([None], phone["nativeToken"])
        assert phone["errors"] == []

    def test_expo_go_on_android_says_once_that_it_gets_no_pushes(self, make_phone, user):
        phone = make_phone(expoGo=True)
        status = phone.start()
        phone.wait(600)
        assert (status["registered"], status["canGetPushes"], phone["requests"]) == (False, False, [])
        assert sum("Use a development build." in error for error in phone["errors"]) == 1

    def test_expo_go_on_an_iphone_has_expos_alone(self, make_phone, user):
        phone = make_phone(os="ios", expoGo=True)
        assert phone.start()["canGetPushes"]
        assert (user.tokens(), user.device().native) == ([phone.token], None)


class TestReinstallingOnAnIphone:
    @pytest.fixture
    def phone(self, make_phone, user):
        phone = make_phone(os="ios")
        phone.start()
        phone.do("reinstall")
        return phone

    def test_the_same_device_gets_the_new_token_and_keeps_expos_until_then(self, phone, user):
        before = user.device()
        phone.set(nativeToken=user.id, expo="down")
        phone.start()
        assert user.tokens() == [before.token]
        phone.set(expo="up")
        phone.wait(30)
        after = user.device()
        assert (after.device_id, after.token, after.native.token) == (before.device_id, phone.token, user.id)

    def test_with_nobody_signed_in_the_token_is_given_up_until_somebody_is(self, phone, user, other_user):
        phone.set(session=None)
        phone.start()
        assert (phone["releasedTokens"], phone["registrationInfo"]) == ([phone["nativeToken"]], None)
        phone.sign_in(other_user.id)
        phone.call("start")
        assert (user.tokens(), other_user.tokens()) == ([], [phone.token])


class TestChannels:
    @pytest.fixture
    def upgraded(self, make_phone):
        """It has the channels that don't vibrate."""
        return make_phone(channels=channels_of("aa3c4bb"))

    @staticmethod
    def adjust(phone, channel, **settings):
        channels = phone["channels"]
        phone.set(channels=channels | {channel: channels[channel] | settings})

    def test_an_old_one_goes_once_the_server_has_the_new_and_no_reminder_would_go_with_it(
        self, upgraded, user
    ):
        phone = upgraded
        phone.set(pushService="down")
        device_id = phone.start()["deviceId"]
        assert {"meal", "meal.vibrating"} <= phone["channels"].keys()
        user.call("PUT", f"/devices/{device_id}", {"token": phone.token})
        push = user.ring(phone, through_expo=True)
        phone.set(pushService="up")
        phone.come_to_front()
        assert (user.device().channels["meal"], shown(phone, "channel")) == ("meal.vibrating", [("meal",)])
        phone.press(push, DONE)
        assert sorted(phone["channels"]) == sorted(CHANNELS.values())

    def test_one_that_the_user_has_adjusted_stays_in_use(self, upgraded, user):
        adjusted = {
            "meal": {"importance": BLOCKED},
            "mood": {"importance": LOW},
            "sleep": {"sound": None},
            "safety": {"bypassDnd": True},
            "activity": {"lockscreenVisibility": 3},
        }
        for channel, settings in adjusted.items():
            self.adjust(upgraded, channel, **settings)
        upgraded.start()
        expected = {name: name if name in adjusted else CHANNELS[name] for name in CATEGORIES}
        assert (user.device().channels, user.device().muted_categories) == (expected, ("meal",))
        assert sorted(upgraded["channels"]) == sorted(expected.values())

    def test_an_urgent_one_is_replaced_by_one_with_an_alarms_audio(self, make_phone, user):
        phone = make_phone(channels=channels_of("e0f0f08"))
        assert phone.start()["silencedBy"] is None
        audio = {
            id_: each["audioAttributes"]
            for id_, each in phone["channels"].items()
            if "audioAttributes" in each
        }
        assert (audio, "safety.vibrating" in phone["channels"]) == (
            {"safety.alarm": {"usage": ALARM_USAGE}},
            False,
        )
        user.ring(phone, category="safety")
        assert shown(phone, "channel") == [("safety.alarm",)]

    @pytest.mark.parametrize(
        ("settings", "silenced_by"),
        [
            ({"importance": BLOCKED}, "sound_off"),
            ({"importance": LOW}, "sound_off"),
            ({"sound": None}, "sound_off"),
            ({"enableVibrate": False}, None),
            ({"bypassDnd": True}, None),
        ],
        ids=str,
    )
    def test_an_urgent_one_that_the_user_adjusted_stays_and_its_silence_is_reported(
        self, make_phone, user, settings, silenced_by
    ):
        phone = make_phone(channels=channels_of("e0f0f08"))
        self.adjust(phone, "safety.vibrating", **settings)
        assert (phone.start()["silencedBy"], user.device().silenced_by) == (silenced_by, silenced_by)
        assert (user.device().channels["safety"], "safety.alarm" in phone["channels"]) == (
            "safety.vibrating",
            False,
        )

    def test_blocking_one_and_unblocking_it_are_reported(self, phone, user):
        self.adjust(phone, "mood.vibrating", importance=BLOCKED)
        phone.wait(60)
        assert user.device().muted_categories == ("mood",)
        self.adjust(phone, "mood.vibrating", importance=HIGH)
        phone.come_to_front()
        assert user.device().muted_categories is None


@pytest.mark.parametrize("release", RECORDS)
class TestWhatAReleasedClientLeft:
    @pytest.fixture
    def updated_app(self, make_phone, user, release):
        """Returns a phone with that release's state, whose last press was the tap that the release has handled."""

        def updated_app(state):
            phone = make_phone(channels=channels_of(release), permission="granted")
            device = {"token": phone.token, "timezone": "UTC"}
            assert user.call("PUT", f"/devices/{device_id_of(release)}", device).status == 200
            phone.press(user.ring(phone, through_expo=True, url=LINK), TAP)
            (message,) = user.get("/messages")
            assert user.call("PUT", "/reminders/pill", LUNCH).status == 200
            known = message | {
                "user": user.id,
                "messageId": message["id"],
                "nativeToken": phone["nativeToken"],
            }
            phone.set(**stored_by(release, state, at=phone["lastPress"]["notification"]["date"], **known))
            return phone

        return updated_app

    @pytest.mark.parametrize("state", ["signedIn", "loggedOut"])
    def test_every_queued_action_is_delivered(self, updated_app, user, release, state):
        phone, mark = updated_app(state), mark_of(user)
        if state == "loggedOut":
            phone.set(session=None)
        assert (phone.start()["pending"], phone["errors"]) == (0, [])
        snooze, push = user.get("/messages")
        assert (snooze["snoozeOf"], bool(push["openedAt"])) == (push["id"], True)
        assert user.get("/reminders/lunch")["done"] == [mark]
        pill = user.get("/reminders/pill")
        skipped = [] if release == "aa3c4bb" else ["2100-01-03/12:30"]
        assert (pill["done"], pill["skipped"]) == (["2100-01-02/12:30"], skipped)
        devices = [(each["deviceId"], each["retiredReason"]) for each in user.get("/devices")]
        assert devices == [(device_id_of(release), "logged_out" if state == "loggedOut" else None)]

    def test_its_token_is_registered_while_no_new_one_can_be_had(self, updated_app, user):
        phone = updated_app("signedIn")
        phone.set(expo="down", pushService="down", zone="Asia/Tokyo")
        phone.start()
        assert (user.device().timezone, user.tokens()) == ("Asia/Tokyo", [phone.token])

    def test_neither_its_prompt_nor_its_last_press_is_repeated(self, updated_app):
        phone = updated_app("signedIn")
        phone.set(permission="denied")
        phone.start()
        assert (phone["prompts"], phone["links"]) == (0, [])

    def test_a_channel_that_the_user_blocked_stays_blocked(self, make_phone, user, release):
        channels = channels_of(release)
        (mood,) = (id_ for id_ in channels if id_.startswith("mood"))
        channels[mood]["importance"] = BLOCKED
        phone = make_phone(channels=channels)
        phone.start()
        assert (user.device().channels["mood"], user.device().muted_categories) == (mood, ("mood",))
        assert sorted(phone["channels"]) == sorted(user.device().channels.values())


class TestTheTray:
    def test_a_push_from_fcm_is_shown_once_with_its_buttons_in_any_state(self, phone, user):
        expected = [("Lunch", "Soup", "meal.vibrating", [DONE, SNOOZE])]
        push = user.ring(phone, body="Soup")
        assert (shown(phone, "title", "body", "channel", "buttons"), phone["alerts"]) == (expected, 1)
        phone.do("kill")
        phone.receive(push)
        assert (shown(phone, "title", "body", "channel", "buttons"), phone["alerts"]) == (expected, 2)

    def test_one_through_expo_has_buttons_only_in_front_and_a_tap_works_anyway(self, phone, user):
        push = user.ring(phone, through_expo=True, url=LINK)
        assert (shown(phone, "buttons"), phone["alerts"]) == ([([DONE, SNOOZE],)], 1)
        phone.set(inFront=False)
        phone.receive(push)
        assert shown(phone, "channel", "buttons") == [("meal.vibrating", [])]
        phone.press(push, TAP)
        assert (phone["links"], bool(user.get("/messages")[0]["openedAt"])) == ([LINK], True)

    def test_logging_out_clears_what_firebase_drew_but_not_another_senders(self, phone, user):
        phone.set(inFront=False)
        user.ring(phone, through_expo=True)
        phone.receive(CHAT)
        phone.set(network="down")
        phone.call("logOut")
        assert list(phone["tray"]) == ["chat"]

    @pytest.mark.parametrize(("os", "through_expo"), [("android", False), ("android", True), ("ios", True)])
    def test_answering_in_the_app_removes_that_occurrence_alone(self, make_phone, user, os, through_expo):
        phone = make_phone(os=os)
        phone.start()
        phone.set(inFront=False)
        push = user.ring(phone, through_expo=through_expo)
        (message,) = user.get("/messages")
        day = {"label": "lunch", "localDate": message["localDate"]}
        phone.call("api.putReminder", "dinner", LUNCH)
        phone.call("markDone", day | {"label": "dinner"})
        phone.call("markDone", day | {"localDate": "2100-01-01"})
        phone.call("markDone", day | {"slot": "00:01" if message["slot"] == "00:00" else "00:00"})
        assert list(phone["tray"]) == [push.tag]
        for call in (
            ["snooze", push.tag],
            ["markSkipped", day],
            ["markDone", day | {"slot": message["slot"]}],
        ):
            phone.receive(push)
            phone.call(*call)
            assert phone["tray"] == {}

    def test_that_needs_no_network_for_a_push_that_has_its_data(self, phone, user):
        user.ring(phone)
        phone.set(network="down")
        phone.call("markDone", user.get("/messages")[0])
        assert phone["tray"] == {}


class TestPresses:
    def test_a_tap_opens_the_link_and_reports_the_open(self, phone, user):
        push = user.ring(phone, url=LINK)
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
            [mark_of(user)],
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
        assert example_user.get("/reminders/lunch")["done"] == [mark_of(example_user)]

    def test_on_an_iphone_a_button_opens_the_app_whatever_the_option_says(self, make_phone, user):
        phone = make_phone(os="ios")
        phone.start(buttons={"openApp": False})
        push = user.ring(phone)
        phone.do("kill")
        phone.press(push, DONE)
        phone.start()
        assert (push.provider, user.get("/reminders/lunch")["done"]) == ("apns", [mark_of(user)])

    def test_another_senders_notification_is_left_alone(self, phone):
        phone.receive(Push("fcm", {"data": {"title": "Sync", "body": "{}", "tag": "sync"}}, "sync"))
        phone.receive(CHAT)
        phone.set(requests=[])
        phone.press(CHAT, TAP)
        assert (phone["links"], phone["requests"]) == ([], [])
        phone.receive(CHAT)
        phone.call("logOut")
        assert list(phone["tray"]) == ["chat"]

    def test_done_on_the_last_users_push_does_not_skip_this_users_reminder(self, phone, user, other_user):
        push = user.ring(phone)
        phone.sign_in(other_user.id)
        phone.call("start")
        assert phone["tray"] == {}
        phone.call("api.putReminder", "lunch", user.get("/reminders/lunch"))
        phone.receive(push)  # It was on its way.
        phone.press(push, DONE)
        assert other_user.get("/reminders/lunch")["done"] == []
        assert phone["errors"] == ["Done was pressed on a push that is not this user's"]


class TestLimits:
    def test_a_snooze_beyond_the_limit_is_reported_and_holds_up_nothing(self, phone, user):
        push = user.ring(phone)
        user.use_up(SNOOZES)
        phone.press(push, SNOOZE)
        phone.receive(push)
        phone.press(push, DONE)
        assert (snoozes(user), phone["errors"]) == ([], ["a user has at most 500 snoozes in 24 hours"])
        assert user.get("/reminders/lunch")["done"] == [mark_of(user)]

    def test_the_limit_on_writes_loses_no_action_and_holds_up_no_first_answer(self, phone, user):
        phone.call("api.putReminder", "lunch", LUNCH)
        first, second = ({"label": "lunch", "localDate": f"2100-01-0{day}"} for day in (1, 2))
        phone.call("markDone", first)
        user.use_up(WRITES)

        phone.call("undoDone", first)
        assert phone.call("markDone", second)["pending"] == 1
        assert user.get("/reminders/lunch")["done"] == ["2100-01-01", "2100-01-02"]

        user.forget_requests()
        phone.set(requests=[])
        phone.wait(10)
        assert phone["requests"] == []
        phone.wait(70)
        assert user.get("/reminders/lunch")["done"] == ["2100-01-02"]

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
        assert user.get("/reminders/lunch")["done"] == [mark_of(user)]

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

    @pytest.mark.parametrize("hours_off", [-5, 5])
    def test_an_answer_keeps_the_time_of_the_press_by_a_clock_that_is_learnt_later(
        self, phone, user, hours_off
    ):
        phone.call("api.putReminder", "lunch", LUNCH)
        mark = {"label": "lunch", "localDate": "2100-01-01", "slot": "12:30"}
        phone.set(network="down")
        phone.do("shiftClock", hours_off * 3600)
        for method in ("markDone", "undoDone", "markSkipped"):
            phone.call(method, mark)
            phone.do("shiftClock", 600)
        phone.do("kill")
        phone.set(network="up")
        assert phone.start()["pending"] == 0

        [found] = phone.call("api.listOccurrences", {"from": "2100-01-01", "to": "2100-01-01"})["items"]
        now, given = SystemClock().now(), phone["givenAt"]
        assert [round((now - datetime.fromisoformat(each)).total_seconds() / 600) for each in given] == [
            3,
            2,
            1,
        ]
        assert found["state"] == "skipped"
        assert datetime.fromisoformat(found["answeredAt"]) == datetime.fromisoformat(given[-1])

    def test_a_repeat_has_the_same_time_and_an_undo_a_later_one_though_the_clock_went_back(self, phone, user):
        phone.call("api.putReminder", "lunch", LUNCH)
        mark = {"label": "lunch", "localDate": "2100-01-01"}
        phone.set(network="deaf")
        phone.call("markDone", mark)
        phone.do("shiftClock", -30)
        phone.set(network="up")
        assert phone.call("undoDone", mark)["pending"] == 0

        first, repeat, undo = phone["givenAt"]
        assert first == repeat < undo
        assert user.get("/reminders/lunch")["done"] == []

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
        assert f"dev:{user.id}" in phone["keychain"].values()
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
        edit = ("api.patchReminder", "lunch", {"pause": {"until": "2101-01-01"}})
        assert thrown(phone, *edit, created["etag"])["status"] == 412
        assert phone.call(*edit, phone.call("api.getReminder", "lunch")["etag"])["next"][0].startswith("2101")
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
        for label in ("..", "", "../devices/x", "pill?x", "pill#x", "pill%3Fx"):
            assert thrown(phone, "api.deleteReminder", label)["name"] == "InvalidCallError"
        assert user.tokens() == [phone.token]


def test_the_examples_today_screen_answers_and_undoes(make_phone, example_user):
    phone = make_phone(zone="UTC")
    phone.do("launchExample")
    phone.do("click", "Add a pill")
    assert [each["label"] for each in example_user.get("/reminders")] == ["pill"]
    example_user.call("DELETE", "/reminders/pill")
    zone = "Pacific/Pago_Pago"  # At any hour, 23:00 on the phone's date is still to come there.
    example_user.call("PUT", "/reminders/lunch", LUNCH | {"timezone": zone, "schedule": {"times": ["23:00"]}})
    phone.come_to_front()
    for button, state, offered in [
        ("Done", "done", ["Undo"]),
        ("Undo", "upcoming", ["Done", "Skip"]),
        ("Skip", "skipped", ["Undo"]),
    ]:
        phone.do("click", button)
        (row,) = phone.do("texts")
        assert (row.split()[0], row.split()[-1], phone.do("buttonTitles")[3:]) == ("Lunch", state, offered)
    assert len(example_user.get("/reminders/lunch")["skipped"]) == 1


def test_the_examples_settings_show_only_what_the_server_has_confirmed(make_phone, example_user):
    user = example_user
    user.call("PUT", "/reminders/lunch", LUNCH | {"timezone": "UTC"})
    phone = make_phone()
    phone.do("launchExample")
    phone.do("click", "Settings")
    phone.do("toggle", "Meals")
    phone.do("toggle", "Quiet")
    phone.do("toggle", "Lunch")
    assert (user.get()["categories"], user.get()["quietHours"]["to"]) == ({"meal": False}, "07:00")
    assert (phone.do("switches")["Meals"], phone.do("switches")["Lunch\nNot scheduled"]) == (False, False)
    phone.do("click", "Send a test")
    until(lambda: user.pushes_to(phone))
    phone.set(network="down")
    phone.do("toggle", "Mood")
    assert phone.do("switches")["Mood"]
    assert "Network request failed" in phone.do("texts")[0]

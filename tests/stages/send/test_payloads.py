"""What each provider is given, and what a device's channels change."""

import json

import pytest

from daybell.domain.sending.notification import MAX_PUSH_BYTES, json_size
from tests.direct import DirectWorld, native_token
from tests.world import at, token


@pytest.fixture
def world(make_world):
    return make_world(DirectWorld)


def about(message):
    same = {name: message[name] for name in ("label", "category", "localDate", "slot", "kind")}
    return {"url": "app://pill", "daybell": {"messageId": message["id"]} | same}


def ring_a_pill(world):
    world.remind("09:00", category="safety", title="Pill", body="With water", url="app://pill")
    world.run_until("09:01")
    return world.messages()[0]


def test_apns_gets_what_expo_notifications_reads_on_ios(world):
    world.register_native("apns")

    message = ring_a_pill(world)

    [push] = world.direct["apns"].accepted
    aps = {"sound": "safety.wav", "category": "safety", "interruption-level": "time-sensitive"}
    assert push.payload == {
        "aps": aps | {"alert": {"title": "Pill", "body": "With water"}},
        "body": about(message),
    }
    assert push.token == native_token("u1-d1")
    names = ("apns-push-type", "apns-priority", "apns-collapse-id", "apns-expiration")
    assert [push.headers[name] for name in names] == [
        "alert",
        "10",
        message["id"],
        f"{at('10:00').timestamp():.0f}",
    ]


def test_fcm_gets_data_alone_and_no_collapse_key(world):
    world.register_native("fcm")

    message = ring_a_pill(world)

    [push] = world.direct["fcm"].accepted
    sent = push.payload["message"]
    assert json.loads(sent["data"].pop("body")) == about(message)
    text = {"title": "Pill", "message": "With water"}
    assert sent == {
        "token": native_token("u1-d1"),
        "data": text | {"channelId": "safety", "categoryId": "safety", "tag": message["id"]},
        "android": {"priority": "HIGH", "ttl": "3600s"},
    }


def test_only_an_urgent_push_is_time_sensitive(world):
    world.register()
    world.register_native("apns", device="d2")
    world.remind("09:00")
    world.remind("09:01", label="pill", category="safety")

    world.run_until("09:02")

    levels = [push.payload["aps"].get("interruption-level") for push in world.direct["apns"].accepted]
    assert levels == [push.get("interruptionLevel") for push in world.pushes()] == [None, "time-sensitive"]


@pytest.mark.parametrize("unit", ["a", "🥗", '"'])
def test_the_longest_text_that_is_accepted_is_cut_only_where_it_would_not_fit(world, unit):
    body = unit * (3200 // (json_size(unit) - 2))
    world.register(device="iphone", platform="ios")
    world.register(device="pixel", platform="android")
    world.sandbox.set_platform(token("u1-pixel"), "android")
    world.register_native("apns", device="apns")
    world.register_native("fcm", device="fcm", native={"provider": "fcm", "token": "t" * 1024})
    world.remind("09:00", body=body)

    world.run_until("09:20")

    assert world.tally() == {"success": 4}
    pixel, iphone = sorted(world.pushes(), key=lambda push: "iphone" in push["to"])
    assert iphone["body"] == world.direct["apns"].accepted[0].payload["aps"]["alert"]["body"] == body
    assert pixel["body"].endswith(unit + "…")
    assert MAX_PUSH_BYTES - 60 < json_size(pixel) + json_size(pixel["body"]) <= MAX_PUSH_BYTES
    assert world.direct["fcm"].accepted[0].payload["message"]["data"]["message"].endswith(unit + "…")


def test_a_device_is_sent_a_new_channel_only_after_it_has_reported_it(world):
    world.register()
    world.remind("09:00", "09:01")
    world.remind("09:02", label="pill", category="safety")
    world.run_until("09:00:30")

    world.register(channels={"meal": "meal.v2"})
    world.run_until("09:03")

    assert [push["channelId"] for push in world.pushes()] == ["meal", "meal.v2", "safety"]


def test_a_muted_category_is_skipped_on_that_device_until_it_is_unblocked(world):
    world.register(mutedCategories=["meal"])
    world.register(device="d2")
    world.remind("09:00", "09:01")
    assert world.devices()["d1"]["mutedCategories"] == ["meal"]
    world.run_until("09:00:30")

    world.register(mutedCategories=[])
    world.run_until("09:02")

    unsent = [(m["deviceId"], m["slot"], m["status"], m["reason"]) for m in world.messages() if m["reason"]]
    assert (unsent, len(world.pushes())) == ([("d1", "09:00", "is_missed", "muted")], 3)


def test_a_muted_pill_is_sent_and_says_that_its_channel_was_blocked(world):
    world.register(mutedCategories=["safety"])

    message = ring_a_pill(world)

    assert (message["status"], message["channelBlocked"], len(world.pushes())) == ("success", True, 1)


def test_a_muted_reminder_hasnt_rung_and_is_still_escalated(loop):
    loop.register(mutedCategories=["meal"])
    loop.add_caregiver()
    loop.pill(category="meal", escalate=10)

    loop.run_until("08:11")

    [occurrence] = loop.ok("GET", "/occurrences?from=2027-01-15&to=2027-01-15")["items"]
    assert (occurrence["state"], occurrence["rang"], occurrence["reason"]) == ("unanswered", False, "muted")
    assert [push["data"]["daybell"]["kind"] for push in loop.pushes()] == ["escalation"]


@pytest.mark.parametrize("provider", ["apns", "fcm"])
def test_an_all_clear_replaces_its_alert_and_both_name_the_patient(world, provider):
    world.register()
    world.register_native(provider, user="leo")
    world.call("PUT", "/v1/users/u1/caregivers/leo", {"name": "Mum", "can": ["view"]})
    world.remind("09:00", label="pill", category="safety", escalateAfterMinutes=5)
    world.run_until("09:10")
    world.ok("PUT", "/reminders/pill/done/2027-01-15")
    world.run_until("09:11")

    alert, all_clear = (push.content for push in world.direct[provider].accepted)
    assert (all_clear["title"], all_clear["collapseId"]) == ("Mum has answered", alert["collapseId"])
    assert [each["data"]["daybell"]["patientId"] for each in (alert, all_clear)] == ["u1", "u1"]

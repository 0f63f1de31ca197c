"""`daybell doctor`, `status`, `forecast` and `explain` with APNs and FCM beside Expo."""

import json

import boto3
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from moto import mock_aws

from daybell import wiring
from daybell.adapters import secrets
from daybell.local.sandbox.direct import DirectFault, OAuthSandbox
from tests.direct import DirectWorld, native_token
from tests.world import at


@pytest.fixture
def world(make_world):
    return make_world(DirectWorld)


@pytest.fixture
def store_secret(monkeypatch):
    monkeypatch.setattr(wiring, "_secrets", secrets.Secrets(wiring.SystemClock()))
    with mock_aws():
        secrets._provider.cache_clear()
        client = boto3.client("secretsmanager")
        yield lambda name, fields: client.create_secret(Name=name, SecretString=json.dumps(fields))
    secrets._provider.cache_clear()


def check_of(world, provider):
    (check,) = world.call("GET", f"/v1/admin/checks/direct/{provider}").body["items"]
    assert bool(check["fix"]) == (check["result"] != "ok")
    return check["result"], check["detail"]


def doctors_checks(daybell, world):
    return {check["name"]: check for check in daybell(world, "doctor", "--json", "--wait", "0").json["items"]}


def test_the_doctor_probes_each_provider_and_nobody_gets_a_push(world, daybell):
    world.register_native("apns", expo=False)

    checks = doctors_checks(daybell, world)

    assert [checks[name]["result"] for name in ("apns", "fcm", "devices")] == ["ok"] * 3
    assert [[each.is_probe for each in sandbox.answered] for sandbox in world.direct.values()] == [[True]] * 2
    assert world.taken() == {}


def test_the_doctor_names_what_a_provider_answers(world):
    for provider, fault, result, detail in (
        ("apns", DirectFault.BAD_CREDENTIAL, "failed", "APNs refused the credentials."),
        ("apns", DirectFault.ERROR_503, "failed", "APNs gave no usable answer (unconfirmed)."),
        ("fcm", DirectFault.THROTTLE, "warning", "FCM is throttling requests."),
        ("fcm", DirectFault.REFUSE, "failed", "FCM gave no usable answer (unreachable)."),
    ):
        world.direct[provider].fail(fault)
        assert check_of(world, provider) == (result, detail)


def test_the_doctor_tells_a_missing_secret_from_a_malformed_one_and_a_revoked_key(make_world, store_secret):
    world = make_world(DirectWorld, apns_secret="apns", fcm_secret="fcm")
    assert check_of(world, "apns")[1].startswith("Its secret can't be read (Secrets Manager:")

    store_secret("apns", {"key": "hunter2", "keyId": "K", "teamId": "T", "topic": "com.example"})
    result, detail = check_of(world, "apns")
    assert (result, ".p8" in detail, "hunter2" in detail) == ("failed", True, False)

    key = rsa.generate_private_key(65537, 2048).private_bytes(
        Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()
    )
    with OAuthSandbox() as oauth:
        oauth.failure = (400, "invalid_grant")
        account = {"project_id": "app", "client_email": "push@example.com", "private_key": key.decode()}
        store_secret("fcm", account | {"token_uri": oauth.url})
        assert check_of(world, "fcm") == (
            "failed",
            "FCM refused the credentials, or Google gave no token for them.",
        )
        oauth.failure = None
        world.clock.sleep_until(at("08:51"))
        assert check_of(world, "fcm")[0] == "ok"


def test_a_device_whose_only_provider_is_not_configured_is_found_and_not_forecast(make_world, daybell):
    world = make_world(DirectWorld, fcm_url=None)
    world.native_crowd("fcm", 1, "09:00", expo=False)
    world.native_crowd("fcm", 1, "09:00", first=1)
    world.native_crowd("apns", 1, "09:00", first=2, expo=False)

    checks, forecast = doctors_checks(daybell, world), daybell(world, "forecast", "--json").json
    world.run_until("09:01")

    assert "fcm" not in checks
    assert checks["devices"]["result"] == "warning"
    assert "at least 1 device with only a native token (fcm)" in checks["devices"]["detail"]
    assert forecast["minutes"][0]["byProvider"] == world.taken() == {"expo": 1, "apns": 1}
    assert "1 of 3 recent messages lost: 1 no_provider." in daybell(world, "status").text


def test_status_has_a_hold_for_each_provider_and_awaits_no_direct_receipt(world, daybell):
    world.native_crowd("apns", 1, "09:00")
    world.native_crowd("fcm", 1, "09:00", first=1)
    world.direct["apns"].fail(DirectFault.REFUSE)
    world.run_until("09:01")

    report, text = daybell(world, "status", "--json").json, daybell(world, "status").text

    assert [each["name"] for each in report["findings"] if "hold" in each["name"]] == ["apns hold"]
    assert (report["holdUntil"], report["directHolds"]["fcm"]) == (None, None)
    assert report["recent"]["receipts"] == {"awaited": 1}
    assert "Expo No hold. APNs Held back after a failed request. FCM No hold." in text
    assert "Providers 1 expo, 1 fcm" in text

    world.direct["apns"].recover()
    world.run_until("09:02")
    assert daybell(world, "status", "--json").json["directHolds"] == {"apns": None, "fcm": None}


def test_each_providers_forecast_is_what_it_then_takes(world, daybell):
    world.register(device="expo")
    world.register_native("apns", device="iphone")
    world.register_native("fcm", device="android", mutedCategories=["meal", "safety"])
    world.remind("09:00", "09:05")
    world.remind("09:00", label="pill", category="safety")

    forecast, text = daybell(world, "forecast", "--json").json, daybell(world, "forecast").text
    world.run_until("09:06")

    counts = {name: each["pushes"] for name, each in forecast["providers"].items()}
    assert counts == world.taken() == {"expo": 3, "apns": 3, "fcm": 1}
    assert "FCM 1 10,000" in text
    assert "Minute Pushes Expo APNs FCM Last one late by Past late limit Fri 09:00 5 2 2 1" in text


@pytest.mark.parametrize("limits", [{"rate_limit": 1, "reserved_rate": 0}, {"apns_rate_limit": 2}])
def test_a_peak_is_as_late_as_its_slowest_providers_share_makes_it(make_world, daybell, limits):
    world = make_world(DirectWorld, **limits)
    for device in range(4):
        world.register(device=f"expo{device}")
    for device in range(6):
        world.register_native("apns", device=f"iphone{device}")
    for label in range(4):
        world.remind("09:00", label=f"r{label}")

    [worst] = daybell(world, "forecast", "--json").json["worst"]
    world.run_until("09:02")

    last = max(sandbox.accepted[-1].at for sandbox in (world.sandbox, world.direct["apns"]))
    assert worst["byProvider"] == world.taken() == {"expo": 16, "apns": 24}
    assert worst["lateSeconds"] == pytest.approx((last - at("09:00")).total_seconds(), abs=1.5)


def test_explain_names_the_provider_and_what_is_muted_but_no_token(world, daybell):
    world.register_native("fcm", device="android", mutedCategories=["meal", "safety"])
    world.register_native("apns", device="iphone", expo=False, silencedBy="provisional_permission")
    world.direct["apns"].fail_token(native_token("u1-iphone"), "BadDeviceToken")
    world.remind("09:00")
    world.remind("09:05", label="pill", category="safety")
    world.run_until("09:06")

    text = daybell(world, "explain", "u1").text

    assert "It has an FCM token. Switched off in its own settings: meal, safety." in text
    assert "It makes no sound: the app has only the permission to deliver quietly." in text
    assert "android Google (FCM) accepted it at 09:05:00. The device had reported this kind" in text
    assert "android Not sent. This kind of notification is switched off" in text
    assert "iphone Not delivered by APNs. Apple or Google didn't recognize" in text
    assert "If it still wasn't seen" in text
    assert native_token("u1-android") not in text + daybell(world, "explain", "u1", "--json").out

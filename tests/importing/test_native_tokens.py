"""Native tokens, muted categories and channels in files."""

import json

import pytest

from tests.importing.builders import person, phone
from tests.importing.test_export import empty_and_pause
from tests.world import token

JANUARY, JUNE = "2026-01-01T00:00:00Z", "2026-06-01T00:00:00Z"
HEX = "ab" * 32
APNS = {"provider": "apns", "token": HEX, "sandbox": False}
FCM = {"provider": "fcm", "token": "fid:APA91-b_c", "sandbox": False}
ANDROID = {
    "native": FCM,
    "mutedCategories": ["meal", "mood"],
    "channels": {"safety": "safety.2"},
    "silencedBy": "sound_off",
}


def stored(world, *fields):
    """Returns these fields of every device, in the order of the users' and the devices' ids."""
    users = world.call("GET", "/v1/admin/users").body["items"]
    return [tuple(device[name] for name in fields) for user in users for device in user["devices"]]


def owner(name, **fields):
    return person(name, devices=[phone(name, **fields)])


def test_both_kinds_of_export_are_read_back_to_the_same_devices(world, run_command, run_import, tmp_path):
    world.register(device="android", **ANDROID)
    world.register(device="before", token=None, native=APNS)
    world.register(device="iphone", token=None, native=APNS | {"sandbox": True})
    fields = ("token", "native", "mutedCategories", "channels", "silencedBy", "provider", "active")
    before = stored(world, *fields)
    assert before == [
        (token("u1-android"), *ANDROID.values(), "fcm", True),
        (None, APNS, None, None, None, "apns", False),
        (None, APNS | {"sandbox": True}, None, None, None, "apns", True),
    ]
    run_command("export", file := tmp_path / "users.jsonl")

    for export in (file, json.dumps(world.ok("GET", "/export"))):
        empty_and_pause(world)
        assert run_import(export).counts("devices") == {"added": 3}
        assert stored(world, *fields) == before
        assert run_import(export).counts("devices") == {"unchanged": 3}


def test_erasing_a_user_leaves_no_native_token(world):
    world.register(token=None, **ANDROID)
    assert world.ok("GET", "/export")["devices"][0].items() >= ANDROID.items()
    world.ok("DELETE", "")
    assert world.collection("Token").count_documents({}) == 0


def test_the_provider_comes_from_its_column_the_tokens_column_or_the_platform(world, run_import):
    ran = run_import(
        "userId,token,platform,Native Token,native.provider,native_sandbox,fcm_token,mutedCategories\n"
        f"u1,,,{HEX.upper()},APNs,yes,,\n"
        "u2,,Android,second,,no,,Mood meal\n"
        f"u3,{token('u3')},,,,,third,\n"
        f"u4,{token('u4')},ios,n/a,apns,no,,\n"
    )
    assert ran.code == 0
    assert stored(world, "token", "native", "mutedCategories") == [
        (None, APNS | {"sandbox": True}, None),
        (None, FCM | {"token": "second"}, ["meal", "mood"]),
        (token("u3"), FCM | {"token": "third"}, None),
        (token("u4"), None, None),
    ]


def test_a_native_token_that_cannot_be_used_is_rejected_with_the_cause(run_import):
    ran = run_import(
        "userId,token,platform,nativeToken,fcmToken\n"
        f"u1,,,{HEX},\n"
        "u2,,ios,not-hex,\n"
        "u3,,ios,,firebase\n"
        "u4,,android,one,two\n"
        f"u5,{token('a')} {token('b')},android,one,\n"
    )
    assert ran.causes == {
        2: "native.provider: write apns or fcm, or give the platform",
        3: "native.token: an APNs token is 16 to 400 hexadecimal digits",
        4: "native: an iPhone shows no push from FCM, so it needs its Expo token or its APNs token",
        5: "native: a device has one native token, and the row gives several",
        6: "token: one native token can't belong to several Expo tokens",
    }


def test_muted_categories_without_a_device_may_be_opt_outs_and_stop_the_import(run_import):
    ran = run_import("userId,timezone,mutedCategories\nu1,UTC,meal\n")
    assert (ran.code, "--column mutedCategories=categoriesOff" in ran.err) == (2, True)


def test_another_systems_columns_with_like_names_are_still_left_out(world, run_import):
    assert run_import(f"userId,token,native,channel,channels\nu1,{token('a')},yes,sms,sms mail\n").code == 0
    assert stored(world, "native", "channels") == [(None, None)]


def test_a_devices_two_tokens_may_have_a_row_each(world, run_import):
    run_import(f"userId,deviceId,token,apnsToken\nu1,d1,,{HEX}\nu1,d1,{token('a')},\n")
    assert stored(world, "token", "native") == [(token("a"), APNS)]


@pytest.mark.parametrize("in_one_file", [True, False])
@pytest.mark.parametrize(("seen", "active"), [(JUNE, [False, True]), (None, [True, False])])
def test_a_native_token_goes_to_its_later_or_else_its_first_owner(
    world, run_import, in_one_file, seen, active
):
    people = [owner("u1", native=APNS, lastSeenAt=JANUARY), owner("u2", native=APNS, lastSeenAt=seen)]
    for file in [people] if in_one_file else [people[:1], people[1:]]:
        assert run_import(file).code == 0
    assert stored(world, "active") == [(each,) for each in active]


def test_a_device_that_cannot_have_both_its_tokens_takes_neither(world, run_import):
    world.register("u1", native=APNS)
    run_import([owner("u2", lastSeenAt=JANUARY)])
    ran = run_import([owner("u3", token=token("u2"), native=APNS, lastSeenAt=JUNE)])
    assert ran.counts("devices") == {"kept": 1}
    assert stored(world, "retiredReason") == [(None,), (None,), ("token_moved",)]


@pytest.mark.parametrize(("fields", "outcome"), [({}, "unchanged"), ({"native": APNS}, "kept")])
def test_no_file_changes_what_a_phone_has_registered(world, run_import, fields, outcome):
    run_import([owner("u1", lastSeenAt=JANUARY)])
    world.register(token=token("u1"), **ANDROID)
    assert run_import([owner("u1", lastSeenAt=JUNE, **fields)]).counts("devices") == {outcome: 1}
    assert stored(world, *ANDROID) == [tuple(ANDROID.values())]


def test_a_later_file_adds_a_native_token_which_lasts_until_a_reinstall(world, run_import):
    first = [owner("u1", platform="ios", lastSeenAt=JANUARY)]
    run_import(first)
    assert run_import(f"userId,deviceId,apnsToken\nu1,d1,{HEX}\n").counts("devices") == {"updated": 1}
    assert run_import(first).counts("devices") == {"unchanged": 1}
    assert stored(world, "token", "native", "platform") == [(token("u1"), APNS, "ios")]

    run_import([owner("u1", token=token("reinstalled"), lastSeenAt=JUNE)])
    assert stored(world, "token", "native") == [(token("reinstalled"), None)]


def test_the_same_file_does_not_restore_a_native_token_that_was_dropped(world, run_import):
    run_import(file := [owner("u1", native=APNS)])
    world.collection("Token").update_one({}, {"$unset": {"native": 1, "nativeFingerprint": 1}})
    assert run_import(file).counts("devices") == {"kept": 1}
    assert stored(world, "token", "native") == [(token("u1"), None)]


@pytest.mark.parametrize("ids", [("", ""), ("d1", ""), ("", "d2")])
def test_two_rows_that_may_be_one_phone_stop_the_import(run_import, client, ids):
    ran = run_import(f"userId,deviceId,token,fcmToken\nu1,{ids[0]},{token('a')},\nu1,{ids[1]},,fcm\n")
    assert (ran.code, client.requests) == (2, 0)
    assert "user u1 has only an Expo token in line 2, and only a native token in line 3" in ran.err


@pytest.mark.parametrize(
    "rows", ["u1,d1,{},,\nu1,d2,,fcm,", "u1,,{},,\nu1,,,fcm,no", "u1,,{},,\nu2,,,fcm,", "u1,,{},a,\nu1,,,b,"]
)
def test_two_rows_that_cannot_make_one_phone_ring_twice_are_two_devices(run_import, rows):
    ran = run_import("userId,deviceId,token,fcmToken,active\n" + rows.format(token("a")))
    assert (ran.code, ran.counts("devices")) == (0, {"added": 2})


@pytest.mark.parametrize("order", [1, -1])
def test_a_phones_other_token_in_another_file_is_rejected_until_a_row_has_both(world, run_import, order):
    header, rows = "userId,token,apnsToken\n", [f"u1,{token('a')},", f"u1,,{HEX}"][::order]
    run_import(header + rows[0])
    assert "it would ring twice" in run_import(header + rows[1]).causes[2]
    assert run_import(f"{header}u1,{token('a')},{HEX}").code == 0
    assert [each for each in stored(world, "active", "token", "native") if each[0]] == [
        (True, token("a"), APNS)
    ]

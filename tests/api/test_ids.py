from urllib.parse import quote

import pytest

from tests.world import at, token

PRINTABLE = "".join(c for c in map(chr, range(32, 127)) if c not in "/?#%")


@pytest.mark.parametrize(
    ("user", "device", "label"),
    [
        ("_3f9a51c07be24d6a", "Ana's iPhone (2)", "_k3Xr9-TbQ2mZp7"),
        ("-NxY~o'brien@example.com", PRINTABLE, "-x"),
        ("auth0|42", " ..", "a.b"),
        ("u1", "x" * 128, "x" * 64),
    ],
)
@pytest.mark.parametrize("by_the_app", [True, False])
def test_ordinary_ids_are_kept_as_they_are_and_ring(world, user, device, label, by_the_app):
    def call(method, path, body=None):
        prefix = "/v1/me" if by_the_app else f"/v1/users/{quote(user, safe='')}"
        status, answer = world.call(method, prefix + path, body, user=user if by_the_app else None)
        assert status < 300, answer
        return answer

    device_path = f"/devices/{quote(device, safe='')}"
    assert call("PUT", device_path, {"token": token("a"), "timezone": "UTC"})["deviceId"] == device
    call("PUT", f"/reminders/{label}", {"title": "Pill", "schedule": {"times": ["09:00"]}})
    world.run_until("10:00")
    call("DELETE", device_path)

    assert world.rung_at() == [at("09:00")]
    assert call("GET", "")["userId"] == user
    assert [message["deviceId"] for message in call("GET", f"/messages?label={label}")["items"]] == [device]
    assert [each["active"] for each in call("GET", "/devices")["items"]] == [False]


@pytest.mark.parametrize(
    ("path", "words"),
    [
        *(
            (f"u1/devices/{device}", "printable ASCII")
            for device in ("...", "a%3Fb", "a%23b", "a%2541", "é", "a%0A", "x" * 129)
        ),
        *((f"u1/reminders/{label}", "a label has 1 to 64") for label in (".a", "a%20b", "a'b", "x" * 65)),
        *((f"{user}/devices/d1", "a user id has 1 to 255") for user in ("~a", "a%20b", "a%0A", "x" * 256)),
    ],
)
def test_a_bad_id_is_refused_in_words(world, path, words):
    status, problem = world.call("DELETE", f"/v1/users/{path}")
    assert status == 422
    assert words in problem["detail"]
    assert "[" not in problem["detail"]

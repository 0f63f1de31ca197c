"""The APNs and FCM sandboxes, seen from a bare HTTP/2 client."""

import json
import random
import ssl
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import jwt
import pytest
import requests
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from google.auth.exceptions import RefreshError
from google.auth.transport.requests import Request
from google.oauth2.service_account import Credentials
from h2.errors import ErrorCodes
from h2.settings import SettingCodes
from hyperframe.frame import GoAwayFrame
from jwt.utils import base64url_encode

from daybell.local.sandbox.direct import ApnsSandbox, DirectFault, FcmSandbox, OAuthSandbox, loopback_tls
from tests.local.sandbox.h2_client import Client

START = datetime(2027, 1, 11, 8, tzinfo=UTC)
KEY = ec.generate_private_key(ec.SECP256R1())
SHARED_SECRET = "s" * 32
TOKEN, OTHER = "ab" * 32, "cd" * 32
DATA = {"daybell": {"messageId": "m1"}}


def bearer(at=START, key=KEY, alg="ES256", team="TEAM", key_id="KEY", **claims):
    claims = {"iss": team, "iat": int(at.timestamp())} | claims
    return f"bearer {jwt.encode(claims, key, alg, {'kid': key_id})}"


BEARER = bearer()


def to_apple(token=TOKEN, headers=None, body=None):
    usual = {
        ":path": f"/3/device/{token}",
        "authorization": BEARER,
        "apns-topic": "app",
        "apns-push-type": "alert",
    }
    return usual | (headers or {}), {"aps": {"alert": "Pill"}, "body": DATA} if body is None else body


def to_google(token=TOKEN, headers=None, message=None, **more):
    usual = {":path": "/v1/projects/p/messages:send", "authorization": "Bearer any"}
    fields = {
        "token": token,
        "data": {"body": json.dumps(DATA)},
        "android": {"priority": "HIGH", "ttl": "3599s"},
    }
    return usual | (headers or {}), {"message": fields | (message or {}), **more}


def error_of(answer):
    """The status with APNs' reason, FCM's own code or, without one, Google's general status."""
    if "reason" in answer.body:
        return answer.status, answer.body["reason"]
    error = answer.body["error"]
    return answer.status, error.get("details", [{}])[0].get("errorCode", error["status"])


@pytest.fixture
def clock():
    return SimpleNamespace(now=START)


@pytest.fixture
def start(clock, tmp_path):
    """Starts a sandbox and connects to it."""
    with ExitStack() as stack:

        def start(kind, secure=False):
            tls, ca_file = loopback_tls(tmp_path) if secure else (None, None)
            sandbox = stack.enter_context(kind(lambda: clock.now, tls=tls))

            def connect(**options):
                return stack.enter_context(closing(Client(sandbox.url, **{"ca_file": ca_file} | options)))

            push = to_apple if kind is ApnsSandbox else to_google
            return SimpleNamespace(sandbox=sandbox, connect=connect, client=connect(), push=push)

        yield start


@pytest.fixture
def apns(start):
    return start(ApnsSandbox)


@pytest.fixture
def fcm(start):
    return start(FcmSandbox)


@pytest.fixture(params=[(ApnsSandbox, True), (FcmSandbox, False)], ids=["apns-tls", "fcm-plain"])
def either(request, start):
    """A connection that has had one push accepted, on stream 1, and so has all of its streams."""
    rig = start(*request.param)
    assert rig.client.send(rig.push())[0].status == 200
    return rig


def test_an_accepted_push_is_in_both_logs(either):
    (push,), (request,) = either.sandbox.accepted, either.sandbox.answered
    headers, payload = either.push()
    assert (push.at, push.token, push.payload, push.data) == (START, TOKEN, payload, DATA)
    assert headers.items() <= push.headers.items()
    assert (request.token, request.status, request.fault, request.is_probe) == (TOKEN, 200, None, False)
    assert either.sandbox.connections == 1


def test_streams_wait_side_by_side(either):
    either.sandbox.latency = 0.1
    began = time.monotonic()
    answers = either.client.send(*[either.push()] * 100)
    assert 0.1 <= time.monotonic() - began < 9
    assert {each.status for each in answers} == {200}


def test_goaway_comes_before_the_answers_to_lower_streams_and_higher_ones_are_ignored(either):
    either.sandbox.latency = 0.05
    either.sandbox.fail(DirectFault.GOAWAY, after=2)
    answers = either.client.send(*[either.push()] * 4)
    assert [each and each.status for each in answers] == [200, 200, None, None]
    assert either.client.order == [1, "goaway 5", 3, 5]
    assert either.client.closed
    assert len(either.sandbox.accepted) == 3
    assert [(each.fault, each.data) for each in either.sandbox.answered[3:]] == [
        (DirectFault.GOAWAY, DATA)
    ] * 2
    assert either.connect().send(either.push())[0].status == 200


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        (DirectFault.REFUSED_STREAM, ErrorCodes.REFUSED_STREAM),
        (DirectFault.ACCEPT_THEN_RESET, ErrorCodes.INTERNAL_ERROR),
    ],
)
def test_a_reset_stream_spares_its_neighbours(either, fault, code):
    either.sandbox.fail(fault, after=1)
    before, met, after = either.client.send(either.push(), either.push(OTHER), either.push())
    assert (before.status, met, after.status) == (200, code, 200)
    assert (
        (OTHER in [each.token for each in either.sandbox.accepted])
        == fault.accepts
        == fault.hides_the_outcome
    )


def test_a_cut_loses_the_answers_of_pushes_that_were_accepted(either):
    either.sandbox.fail(DirectFault.ACCEPT_THEN_CUT)
    try:
        answers = either.client.send(either.push(), either.push())
    except ConnectionResetError:
        answers = "reset"
    # Some versions of Python's ssl module report a reset as the end of the stream.
    assert answers == "reset" or (answers == [None, None] and either.sandbox.url.startswith("https"))
    assert len(either.sandbox.accepted) == 3
    assert [(each.status, each.data) for each in either.sandbox.answered[1:]] == [(None, DATA)] * 2


@pytest.mark.parametrize("fault", [DirectFault.HANG, DirectFault.ACCEPT_THEN_HANG])
def test_a_hanging_stream_is_overtaken_and_is_reset_on_recovery(either, fault):
    either.sandbox.fail(fault)
    hanging = either.client.queue(*either.push())
    assert either.client.send(either.push())[0].status == 200
    assert hanging not in either.client.ended
    assert len(either.sandbox.accepted) == 2 + fault.accepts
    either.sandbox.recover()
    either.client.read_until(lambda: hanging in either.client.ended)
    assert either.client.ended[hanging] == ErrorCodes.INTERNAL_ERROR


@pytest.mark.parametrize(
    ("fault", "from_apple", "from_google"),
    [
        (DirectFault.ERROR_500, (500, "InternalServerError"), (500, "INTERNAL")),
        (DirectFault.ERROR_503, (503, "ServiceUnavailable"), (503, "UNAVAILABLE")),
        (DirectFault.THROTTLE, (429, "TooManyRequests"), (429, "QUOTA_EXCEEDED")),
        (DirectFault.EXPIRED_CREDENTIAL, (403, "ExpiredProviderToken"), (401, "UNAUTHENTICATED")),
        (DirectFault.BAD_CREDENTIAL, (403, "InvalidProviderToken"), (403, "PERMISSION_DENIED")),
    ],
)
def test_a_fault_is_answered_in_each_providers_words(apns, fcm, fault, from_apple, from_google):
    for rig, expected in (apns, from_apple), (fcm, from_google):
        rig.sandbox.fail(fault)
        assert rig.sandbox.unfired_faults == [fault]
        assert error_of(*rig.client.send(rig.push())) == expected
        assert rig.sandbox.accepted == rig.sandbox.unfired_faults == []


@pytest.mark.parametrize("after", [0, 1])
def test_connections_are_refused_until_recovery(either, after):
    either.sandbox.fail(DirectFault.REFUSE, after=after)
    if after:
        assert [each and each.status for each in either.client.send(*[either.push()] * 2)] == [200, None]
    either.client.read_until(lambda: either.client.closed)
    assert f"goaway {1 + 2 * after}" in either.client.order
    with pytest.raises(ConnectionRefusedError):
        either.connect()
    either.sandbox.recover()
    assert either.connect().send(either.push())[0].status == 200


def test_a_connection_dropped_in_silence_answers_nothing_and_stays_open(either):
    either.client.ping()
    either.sandbox.drop_connections(silently=True)
    either.client.queue(*either.push(OTHER))
    either.client.socket.settimeout(0.1)
    with pytest.raises(TimeoutError):
        either.client.ping()
    assert either.connect().send(either.push())[0].status == 200
    assert [each.token for each in either.sandbox.answered] == [TOKEN, TOKEN]


def test_a_connection_dropped_openly_closes_without_goaway(either):
    either.sandbox.drop_connections(silently=False)
    either.client.read_until(lambda: either.client.closed)
    assert either.client.order == [1]


def test_a_client_that_says_goaway_still_gets_its_answers(either):
    stream = either.client.queue(*either.push())
    either.client.socket.sendall(either.client.h2.data_to_send() + GoAwayFrame().serialize())
    either.client.read_until(lambda: stream in either.client.ended)
    assert either.client.ended[stream].status == 200


def test_flaking_meets_a_share_of_the_pushes_until_recovery(fcm):
    fcm.sandbox.flake([DirectFault.ERROR_500, DirectFault.THROTTLE], 0.5, random.Random(1))
    assert {each.status for each in fcm.client.send(*[to_google()] * 20)} == {200, 429, 500}
    fcm.sandbox.recover()
    assert {each.status for each in fcm.client.send(*[to_google()] * 20)} == {200}


def test_an_answer_waits_for_the_clients_window(fcm):
    fcm.client.h2.update_settings({SettingCodes.INITIAL_WINDOW_SIZE: 5})
    fcm.client.ping()
    stream = fcm.client.queue(*to_google())
    fcm.client.ping()
    fcm.client.ping()
    assert stream not in fcm.client.ended
    fcm.client.h2.increment_flow_control_window(1000, stream)
    fcm.client.flush()
    fcm.client.read_until(lambda: stream in fcm.client.ended)
    assert fcm.client.ended[stream].body["name"].startswith("projects/p/messages/")


def test_reset_forgets_faults_tokens_and_pushes(either):
    either.sandbox.uninstall(TOKEN)
    either.sandbox.fail(DirectFault.HANG)
    assert len(either.sandbox.unfired_faults) == 2
    either.sandbox.reset()
    assert either.connect().send(either.push())[0].status == 200
    assert (len(either.sandbox.accepted), either.sandbox.connections, either.sandbox.unfired_faults) == (
        1,
        1,
        [],
    )


def test_tls_needs_the_sandboxs_certificate_and_alpn(start):
    rig = start(FcmSandbox, secure=True)
    with pytest.raises(ssl.SSLCertVerificationError):
        rig.connect(ca_file=None)
    try:
        assert rig.connect(alpn="http/1.1").closed
    except OSError:
        assert rig.sandbox.connections == 3


def test_an_uninstalled_app_is_unregistered_since_then_until_it_is_reinstalled(apns, fcm, clock):
    for rig in apns, fcm:
        rig.sandbox.uninstall(TOKEN)
    clock.now += timedelta(minutes=1)
    (answer,) = apns.client.send(to_apple())
    assert (answer.status, answer.body) == (
        410,
        {"reason": "Unregistered", "timestamp": START.timestamp() * 1000},
    )
    assert error_of(*fcm.client.send(to_google())) == (404, "UNREGISTERED")
    for rig in apns, fcm:
        rig.sandbox.reinstall(TOKEN)
        assert rig.client.send(rig.push())[0].status == 200


def test_a_token_can_be_given_any_documented_error_and_no_other(apns, fcm):
    for rig, status, reason in (apns, 400, "DeviceTokenNotForTopic"), (fcm, 403, "SENDER_ID_MISMATCH"):
        rig.sandbox.fail_token(TOKEN, reason)
        assert error_of(*rig.client.send(rig.push())) == (status, reason)
        assert rig.client.send(rig.push(OTHER))[0].status == 200
        with pytest.raises(ValueError, match="Gone is none of"):
            rig.sandbox.fail_token(TOKEN, "Gone")


def test_a_probe_is_answered_and_not_accepted(apns, fcm):
    assert error_of(*apns.client.send(to_apple("0" * 64))) == (400, "BadDeviceToken")
    probe = to_google("daybell-probe-no-device", validateOnly=True)
    assert error_of(*fcm.client.send(probe)) == (400, "INVALID_ARGUMENT")
    for rig in apns, fcm:
        assert ([each.is_probe for each in rig.sandbox.answered], rig.sandbox.accepted) == ([True], [])


def test_apns_allows_one_stream_until_a_request_is_authenticated(apns):
    apns.client.send(to_apple(headers={"authorization": None}))
    assert apns.client.limits == [1]
    first, second = apns.client.send(to_apple(headers={"authorization": None}), to_apple())
    assert (first.status, second) == (403, ErrorCodes.REFUSED_STREAM)
    apns.client.send(to_apple())
    assert apns.client.limits == [1, 1000]


def test_apns_names_the_rule_that_a_request_breaks(apns):
    apns.sandbox.public_key = KEY.public_key()
    stranger = ec.generate_private_key(ec.SECP256R1())
    cases = [
        ({":method": "PUT"}, 405, "MethodNotAllowed"),
        ({":path": "/2/device/ab"}, 404, "BadPath"),
        ({":path": "/3/device/"}, 400, "MissingDeviceToken"),
        ({":path": "/3/device/xyz"}, 400, "BadDeviceToken"),
        ({"authorization": None}, 403, "MissingProviderToken"),
        ({"authorization": "bearer a.b.c"}, 403, "InvalidProviderToken"),
        ({"authorization": bearer(key=SHARED_SECRET, alg="HS256")}, 403, "InvalidProviderToken"),
        ({"authorization": bearer(team="")}, 403, "InvalidProviderToken"),
        ({"authorization": bearer(key=stranger)}, 403, "InvalidProviderToken"),
        ({"authorization": bearer(START - timedelta(seconds=3601))}, 403, "ExpiredProviderToken"),
        ({"apns-topic": None}, 400, "MissingTopic"),
        ({"apns-push-type": None}, 400, "InvalidPushType"),
        ({"apns-push-type": "background", "apns-priority": "10"}, 400, "BadPriority"),
        ({"apns-priority": "high"}, 400, "BadPriority"),
        ({"apns-expiration": "1799654400.0"}, 400, "BadExpirationDate"),
        ({"apns-collapse-id": "é" * 32 + "x"}, 400, "BadCollapseId"),
        ({"apns-id": "m1"}, 400, "BadMessageId"),
    ]
    for headers, *expected in cases:
        assert list(error_of(*apns.client.send(to_apple(headers=headers)))) == expected, headers
    assert error_of(*apns.client.send(to_apple(body=b""))) == (400, "PayloadEmpty")
    assert error_of(*apns.client.send(to_apple(body=b'{"a":1}'.ljust(4097)))) == (413, "PayloadTooLarge")
    assert apns.sandbox.accepted == []
    at_the_limits = to_apple(headers={"apns-collapse-id": "é" * 32}, body=b'{"a":1}'.ljust(4096))
    assert apns.client.send(at_the_limits)[0].status == 200


def test_apns_refuses_a_malformed_jwt_even_without_the_key(apns):
    signed = BEARER.removeprefix("bearer ").rpartition(".")[0]
    der = base64url_encode(KEY.sign(signed.encode(), ec.ECDSA(hashes.SHA256()))).decode()
    cases = {
        "a signature in DER": f"bearer {signed}.{der}",
        "no signature": f"bearer {signed}.",
        "padded base64": f"{BEARER}==",
        "not ASCII": f"{BEARER}é",
        "another algorithm with a signature as long": bearer(key=SHARED_SECRET * 2, alg="HS512"),
        "no key id": bearer(key_id=""),
        "no time": bearer(iat=None),
        "the time as text": bearer(iat=str(int(START.timestamp()))),
        "the time in milliseconds": bearer(iat=int(START.timestamp()) * 1000),
    }
    for case, authorization in cases.items():
        (answer,) = apns.client.send(to_apple(headers={"authorization": authorization}))
        assert (answer.status, answer.body) == (403, {"reason": "InvalidProviderToken"}), case


@pytest.mark.parametrize("year", [2001, 2101])
def test_a_jwts_age_is_judged_by_the_sandboxs_clock(apns, clock, year):
    apns.sandbox.public_key = KEY.public_key()
    clock.now = START.replace(year=year)
    assert apns.client.send(to_apple(headers={"authorization": bearer(clock.now)}))[0].status == 200


def test_a_jwt_may_change_after_20_minutes_or_on_another_connection(apns, clock):
    apns.client.send(to_apple())
    clock.now += timedelta(minutes=19)
    renewed = to_apple(headers={"authorization": bearer(clock.now)})
    assert error_of(*apns.client.send(renewed)) == (429, "TooManyProviderTokenUpdates")
    assert apns.connect().send(renewed)[0].status == 200
    clock.now += timedelta(minutes=1)
    assert apns.client.send(renewed)[0].status == 200


def test_fcm_refuses_the_101st_stream(fcm):
    fcm.sandbox.fail(DirectFault.HANG, 100)
    for _ in range(100):
        fcm.client.queue(*to_google())
    assert (fcm.client.limits, fcm.client.send(to_google())) == ([100], [ErrorCodes.REFUSED_STREAM])


def test_fcm_names_the_field_that_is_wrong(fcm):
    cases = [
        ({"data": {"count": 1}}, "message.data.count"),
        ({"data": {"from": "me"}}, "message.data"),
        ({"android": {"ttl": 3599}}, "message.android.ttl"),
        ({"android": {"ttl": "3599"}}, "message.android.ttl"),
        ({"android": {"ttl": "-1s"}}, "message.android.ttl"),
        ({"android": {"ttl": "2419201s"}}, "message.android.ttl"),
        ({"android": {"priority": "urgent"}}, "message.android.priority"),
        ({"title": "Pill"}, "message.title"),
        ({"token": ""}, "message.token"),
    ]
    for message, field in cases:
        (answer,) = fcm.client.send(to_google(message=message))
        assert error_of(answer) == (400, "INVALID_ARGUMENT")
        assert answer.body["error"]["details"][-1]["fieldViolations"][0]["field"] == field
    assert fcm.sandbox.accepted == []


def test_fcm_counts_the_bytes_of_the_datas_keys_and_values(fcm):
    fits, too_big = (to_google(message={"data": {key: "é" * 2047}}) for key in ("ab", "abc"))
    assert [each.status for each in fcm.client.send(fits, too_big)] == [200, 400]


def test_fcm_checks_a_push_without_accepting_it_under_validate_only(fcm):
    answers = fcm.client.send(to_google(validateOnly=True), to_google(validate_only=True))
    assert ([each.status for each in answers], fcm.sandbox.accepted) == ([200, 200], [])


def test_fcms_quota_is_for_a_minute(fcm, clock):
    fcm.sandbox.quota, fcm.sandbox.retry_after = 2, 7
    fcm.client.send(to_google(), to_google())
    clock.now += timedelta(seconds=59)
    (answer,) = fcm.client.send(to_google())
    assert (error_of(answer), answer.headers["retry-after"]) == ((429, "QUOTA_EXCEEDED"), "7")
    clock.now += timedelta(seconds=1)
    assert fcm.client.send(to_google())[0].status == 200


def test_google_auth_gets_the_only_token_that_fcm_then_takes(fcm):
    pem = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    with OAuthSandbox() as oauth:
        oauth.on_issue = lambda token: setattr(fcm.sandbox, "access_token", token)
        account = {"client_email": "a@example.com", "private_key": pem.decode(), "token_uri": oauth.url}
        credentials = Credentials.from_service_account_info(account, scopes=["messaging"])
        credentials.refresh(Request())
        oauth.failure = (400, "invalid_grant")
        with pytest.raises(RefreshError, match="invalid_grant"):
            credentials.refresh(Request())
    assert oauth.issued == [credentials.token]
    pushes = [
        to_google(headers={"authorization": each})
        for each in (f"Bearer {credentials.token}", "Bearer x", None)
    ]
    assert [each.status for each in fcm.client.send(*pushes)] == [200, 401, 401]


def test_oauth_issues_a_token_only_for_a_service_accounts_jwt():
    key = rsa.generate_private_key(65537, 2048)
    claims = {"iss": "a@example.com", "scope": "messaging", "aud": "google", "iat": 1, "exp": 3601}
    refused = [
        "",
        "a.b.c",
        jwt.encode(claims, SHARED_SECRET, "HS256"),
        *(jwt.encode(claims | {name: None}, key, "RS256") for name in ("scope", "aud", "iat", "exp")),
    ]
    with OAuthSandbox() as oauth:

        def exchange(assertion):
            form = {"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer", "assertion": assertion}
            answer = requests.post(oauth.url, form, timeout=20)
            return answer.status_code, answer.json().get("error")

        assert [exchange(each) for each in refused] == [(400, "invalid_request")] * len(refused)
        assert oauth.issued == []
        assert exchange(jwt.encode(claims, key, "RS256")) == (200, None)


def test_the_expo_sandbox_alone_does_not_load_jh2():
    check = "import sys, daybell.local.sandbox; sys.exit('jh2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0

"""The APNs and FCM adapters against their sandboxes: what is answered, certainly unsent or unknown."""

import json
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack, closing
from datetime import date, timedelta

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from daybell.adapters.push.direct import connection, pool
from daybell.adapters.push.direct.apns import Apns
from daybell.adapters.push.direct.apns_credentials import ApnsCredentials, throwaway_secret
from daybell.adapters.push.direct.fcm import Fcm
from daybell.adapters.push.direct.fcm_credentials import FcmCredentials, ThrowawayFcmCredentials
from daybell.adapters.push.expo import Expo
from daybell.adapters.push.expo_payload import to_payload
from daybell.domain.errors import ConfigError
from daybell.domain.messages.kinds import Kind
from daybell.domain.messages.message import Message
from daybell.domain.occurrences.reasons import RequestError
from daybell.domain.sending.notification import Notification, Push
from daybell.domain.sending.provider_replies import Accepted, NotSent, Unknown
from daybell.domain.templates import Text
from daybell.domain.users.device import Login, NativeToken
from daybell.local.sandbox import Sandbox
from daybell.local.sandbox.direct import ApnsSandbox, DirectFault, FcmSandbox, OAuthSandbox, loopback_tls
from daybell.local.simulate.simulation import VirtualClock
from daybell.settings import Settings, read_catalog
from tests.direct import native_token, on_each_provider
from tests.sandbox_faults import every_fault_fires
from tests.world import at

APNS_SECRET = throwaway_secret()
MEAL = read_catalog().category("meal")


class Link:
    """An adapter, and the sandbox that it sends to."""

    def __init__(self, stack, provider, *, tls=None, credentials=None, **settings):
        self.clock, self.provider = VirtualClock(at("09:10")), provider
        kind, adapter = (ApnsSandbox, Apns) if provider == "apns" else (FcmSandbox, Fcm)
        self.sandbox = stack.enter_context(kind(self.clock.now, tls=tls))
        stack.enter_context(every_fault_fires(self.sandbox))
        usual = (
            ApnsCredentials(lambda: APNS_SECRET, self.clock)
            if provider == "apns"
            else ThrowawayFcmCredentials()
        )
        settings = Settings(**{f"{provider}_url": self.sandbox.url}, **settings)
        self.adapter = stack.enter_context(closing(adapter(settings, credentials or usual)))

    def push(self, number, body=None, sandbox=False):
        native = NativeToken(provider=self.provider, token=native_token(str(number)), sandbox=sandbox)
        device = Login(user_id=f"u{number}", device_id="d", native=native).to_device(None, at("00:00"))
        message = Message(
            id="ab", user_id=f"u{number}", device_id="d", label="lunch", local_date=date(2027, 1, 15), slot="09:00",
            category="meal", queue="meal", timezone="UTC", scheduled_at=at("09:00"), kind="reminder",
        )  # fmt: skip
        return Push(
            message, MEAL, device, Notification("ab", Text("Hi", body), {}, None, "c", "s"), at("23:00")
        )

    def send(self, count=1, body=None):
        return self.adapter.send([self.push(number, body) for number in range(count)], self.clock.now())

    def tokens(self):
        return sorted(push.token for push in self.sandbox.accepted)


@pytest.fixture
def make_link():
    with ExitStack() as stack:
        yield lambda provider, **options: Link(stack, provider, **options)


@pytest.fixture
def link(make_link, provider):
    return make_link(provider)


def kinds(outcomes):
    return Counter(type(outcome) for outcome in outcomes)


def first(count):
    return sorted(native_token(str(number)) for number in range(count))


@on_each_provider
def test_large_groups_share_one_kept_connection_within_its_streams_and_its_window(link):
    link.sandbox.max_streams = 30

    outcomes = [*link.send(100, body="x" * 3000), *link.send(100)]

    assert (kinds(outcomes), link.sandbox.connections) == ({Accepted: 200}, 1)


@on_each_provider
@pytest.mark.parametrize(
    "fault", [DirectFault.GOAWAY, DirectFault.REFUSED_STREAM, DirectFault.EXPIRED_CREDENTIAL]
)
def test_what_was_refused_in_mid_flight_is_sent_again_and_nothing_else_is(link, fault):
    link.sandbox.latency = 0.02
    link.sandbox.fail(fault, after=20)

    assert kinds(link.send(50)) == {Accepted: 50}
    assert link.tokens() == first(50)


@on_each_provider
def test_a_server_that_refuses_every_stream_is_given_up_on(link):
    link.sandbox.fail(DirectFault.REFUSED_STREAM, times=None)

    assert link.send(3) == [NotSent(RequestError.UNREACHABLE)] * 3


@on_each_provider
@pytest.mark.parametrize("fault", [fault for fault in DirectFault if fault.hides_the_outcome])
def test_an_unknown_outcome_is_never_sent_again(make_link, provider, fault):
    link = make_link(provider, direct_timeout_seconds=1.5 if "hang" in fault else 10)
    link.sandbox.fail(fault, after=9)

    outcomes = link.send(10)

    assert outcomes[-1] == Unknown()
    assert kinds(outcomes).keys() <= {Accepted, Unknown}
    assert fault is DirectFault.ACCEPT_THEN_CUT or kinds(outcomes)[Unknown] == 1
    assert link.tokens() == first(10 if fault.accepts else 9)


@on_each_provider
def test_no_more_is_written_after_an_unknown_outcome(link):
    link.sandbox.max_streams = 1
    link.send()
    link.sandbox.fail(DirectFault.ERROR_500, times=None, after=2)

    assert kinds(link.send(10)) == {Accepted: 2, Unknown: 1, NotSent: 7}


@on_each_provider
@pytest.mark.parametrize("silently", [True, False])
def test_a_connection_that_died_while_idle_costs_no_push(link, silently, monkeypatch):
    monkeypatch.setattr(pool, "_TRUSTED_FOR_SECONDS", 0)
    monkeypatch.setattr(connection, "PING_TIMEOUT_SECONDS", 0.1)
    link.send()
    link.sandbox.drop_connections(silently)

    assert (kinds(link.send(5)), link.sandbox.connections) == ({Accepted: 5}, 2)


@on_each_provider
@pytest.mark.parametrize(
    ("fault", "failure"),
    [
        (DirectFault.REFUSE, NotSent(RequestError.UNREACHABLE)),
        (DirectFault.BAD_CREDENTIAL, NotSent(RequestError.CREDENTIALS)),
        (DirectFault.ERROR_503, Unknown()),
    ],
)
def test_a_probe_fails_during_an_outage_and_reaches_no_phone(link, fault, failure):
    link.sandbox.fail(fault, times=None)
    assert link.adapter.probe() == failure
    link.sandbox.recover()

    assert (link.adapter.probe(), link.tokens()) == (None, [])


@on_each_provider
def test_tls_needs_a_certificate_that_is_trusted(make_link, provider, tmp_path):
    tls, ca_file = loopback_tls(tmp_path)

    assert kinds(make_link(provider, tls=tls, direct_ca_file=ca_file).send(5)) == {Accepted: 5}
    assert make_link(provider, tls=tls).send() == [NotSent(RequestError.UNREACHABLE)]


@pytest.mark.parametrize(
    "url", ["http://192.0.2.1", "http://example.invalid", "127.0.0.1:1", "https://a.invalid/3"]
)
def test_an_address_that_isnt_safe_or_whole_is_refused_before_any_connection(url):
    with pytest.raises(ConfigError, match="loopback"):
        pool.Pool(url, None)


def test_a_development_builds_token_is_batched_for_apples_other_host(make_link):
    link = make_link("apns")
    pushes = [link.push(0, sandbox=True), link.push(1), link.push(2)]

    assert Apns(Settings(), ApnsCredentials(throwaway_secret, link.clock)).batches(pushes) == [
        pushes[1:],
        pushes[:1],
    ]


def test_every_process_signs_the_same_jwt_and_a_connection_sees_only_one(make_link):
    link = make_link("apns")
    link.sandbox.public_key = serialization.load_pem_private_key(APNS_SECRET[0].encode(), None).public_key()
    for time in ("09:10", "09:29", "09:31"):
        link.clock.sleep_until(at(time))
        assert kinds(link.send()) == {Accepted: 1}

    early, same, later = (push.headers["authorization"] for push in link.sandbox.accepted)
    assert early == same != later
    assert (
        later == f"bearer {ApnsCredentials(lambda: APNS_SECRET, VirtualClock(at('09:59'))).current().bearer}"
    )
    assert [answer.status for answer in link.sandbox.answered] == [200] * 3


@pytest.mark.parametrize("reason", ["TooManyProviderTokenUpdates", "IdleTimeout"])
def test_an_answer_about_the_connection_is_retried_on_a_new_one_with_the_same_jwt(make_link, reason):
    link = make_link("apns")
    link.send()
    link.sandbox.fail_token(native_token("0"), reason)

    assert kinds(link.send()) == {NotSent: 1}
    assert (len(link.sandbox.answered), link.sandbox.connections) == (3, 2)

    link.sandbox.reinstall(native_token("0"))
    link.send()
    before, after = (push.headers["authorization"] for push in link.sandbox.accepted)
    assert before == after


WAKE_UP = {"daybell": {"kind": "alarms_changed"}}


def silent(push, waits):
    notification = push.notification._replace(data=WAKE_UP, is_silent=True)
    return push._replace(notification=notification, waits_for_the_phone=waits)


@pytest.mark.parametrize(("waits", "expiration"), [(False, 0), (True, int(at("23:00").timestamp()))])
def test_apple_gets_a_silent_push_as_a_background_one_and_stores_it_only_if_asked(
    make_link, waits, expiration
):
    link = make_link("apns")

    link.adapter.send([silent(link.push(0), waits), link.push(1)], link.clock.now())

    push, visible = link.sandbox.accepted
    assert (push.is_silent, visible.is_silent) == (True, False)
    assert push.payload == {"aps": {"content-available": 1}, "body": WAKE_UP}
    assert {name: value for name, value in push.headers.items() if name.startswith("apns-")} == {
        "apns-topic": "dev.daybell.local",
        "apns-push-type": "background",
        "apns-priority": "5",
        "apns-expiration": str(expiration),
    }


@pytest.mark.parametrize(
    ("kind", "urgent", "wakes"),
    [(Kind.FOLLOW_UP, True, True), (Kind.FOLLOW_UP, False, False), (Kind.REMINDER, True, False)],
)
def test_an_urgent_follow_up_asks_to_wake_an_iphone(make_link, kind, urgent, wakes):
    link = make_link("apns")
    push = link.push(0)
    push = push._replace(
        message=push.message.model_copy(update={"kind": kind}),
        category=push.category.model_copy(update={"urgent": urgent}),
        device=push.device.model_copy(update={"platform": "ios"}),
    )

    link.adapter.send([push], link.clock.now())

    [accepted] = link.sandbox.accepted
    assert (accepted.is_silent, "content-available" in accepted.payload["aps"]) == (False, wakes)
    assert ("_contentAvailable" in to_payload(push, link.clock.now())) == wakes


def test_google_gets_a_silent_push_with_no_text_at_normal_priority_under_one_collapse_key(make_link):
    link = make_link("fcm")

    link.adapter.send([silent(link.push(0), False), link.push(1)], at("22:00"))

    push, visible = link.sandbox.accepted
    assert (push.is_silent, visible.is_silent) == (True, False)
    assert (list(push.payload["message"]["data"]), push.data) == (["body"], WAKE_UP)
    android = {"priority": "NORMAL", "collapse_key": "daybell-silent", "ttl": "3600s"}
    assert push.payload["message"]["android"] == android


@pytest.mark.parametrize(
    ("platform", "waits", "keeping"),
    [
        ("ios", False, {"ttl": 0}),
        (None, False, {"ttl": 0}),
        ("ios", True, {"ttl": 3600}),
        ("android", False, {"ttl": 3600, "collapseId": "daybell-silent"}),
    ],
)
def test_expo_gets_a_silent_push_with_nothing_that_would_show_it(make_link, platform, waits, keeping):
    token = "ExponentPushToken[a]"
    device = Login(user_id="u0", device_id="d", token=token, platform=platform).to_device(None, at("00:00"))
    push = make_link("apns").push(0)._replace(device=device)

    with Sandbox(lambda: at("22:00")) as sandbox:
        Expo(Settings(expo_url=sandbox.url), lambda: None).send([silent(push, waits), push], at("22:00"))

    assert [each.is_silent for each in sandbox.accepted] == [True, False]
    usual = {"to": token, "data": WAKE_UP, "_contentAvailable": True, "priority": "normal"}
    assert sandbox.accepted[0].push == usual | keeping


@pytest.mark.parametrize(("position", "named"), [(0, ".p8"), (3, '"topic"')])
def test_a_malformed_apns_secret_sends_nothing_and_names_its_fault(make_link, position, named):
    secret = tuple("a\r\nb" if number == position else each for number, each in enumerate(APNS_SECRET))
    link = make_link("apns", credentials=ApnsCredentials(lambda: secret, VirtualClock(at("09:00"))))

    assert link.send()[0].error is RequestError.CREDENTIALS
    with pytest.raises(ConfigError, match=named):
        link.adapter.check_credentials()


@pytest.fixture(scope="module")
def rsa_key():
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    return rsa.generate_private_key(65537, 2048).private_bytes(*form).decode()


def test_googles_token_is_kept_until_it_is_refused_and_without_one_nothing_is_sent(make_link, rsa_key):
    clock = VirtualClock(at("09:00"))
    with OAuthSandbox() as oauth:
        secret = ("our-app", "sender@our-app.invalid", rsa_key, oauth.url)
        link = make_link("fcm", credentials=FcmCredentials(lambda: secret, clock))
        link.sandbox.fail(DirectFault.EXPIRED_CREDENTIAL, after=2)
        assert kinds(link.send()[0] for _ in range(3)) == {Accepted: 3}

    old, new = oauth.issued
    assert [push.headers["authorization"].split()[1] for push in link.sandbox.accepted] == [old, old, new]
    assert link.sandbox.accepted[0].headers[":path"] == "/v1/projects/our-app/messages:send"
    link.sandbox.fail(DirectFault.EXPIRED_CREDENTIAL)
    clock.sleep_until(clock.now() + timedelta(minutes=1))
    assert link.send()[0].error is RequestError.CREDENTIALS


def test_a_renewal_that_fails_is_tried_once_and_the_old_token_serves_meanwhile(rsa_key):
    with OAuthSandbox() as oauth:
        credentials = FcmCredentials(
            lambda: ("app", "a@app.invalid", rsa_key, oauth.url), VirtualClock(at("09:00"))
        )
        oauth.expires_in = 100
        old = credentials.current()
        oauth.failure = (503, "temporarily_unavailable")

        assert (credentials.current(), oauth.requests) == (old, 2)


def test_no_sender_waits_for_anothers_renewal_while_the_old_token_is_good(rsa_key):
    with OAuthSandbox() as oauth:
        credentials = FcmCredentials(
            lambda: ("app", "a@app.invalid", rsa_key, oauth.url), VirtualClock(at("09:00"))
        )
        oauth.expires_in = 100
        old, meanwhile = credentials.current(), []
        oauth.expires_in, oauth.on_issue = 3599, lambda _: meanwhile.append(credentials.current())

        assert (credentials.current().bearer, meanwhile) == (oauth.issued[1], [old])


def test_a_malformed_fcm_secret_names_its_fault():
    secret = ("our-app", "sender@our-app.invalid", "no key", "http://127.0.0.1:1")

    with pytest.raises(ConfigError, match="key file"):
        FcmCredentials(lambda: secret, VirtualClock(at("09:00"))).check()


def test_a_consumer_with_expo_alone_imports_none_of_this():
    script = (
        "import json, sys, functions.consumer.handler; from daybell import settings, wiring;"
        "wiring.build(settings.Settings(mongo_uri='mongodb://127.0.0.1:1', broker_urls='stomp://127.0.0.1:1'));"
        "print(json.dumps(list(sys.modules)))"
    )
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", script]))

    assert "daybell.adapters.push.expo" in loaded
    assert not {"babel", "jh2", "google.auth", "daybell.adapters.push.direct"} & set(loaded)

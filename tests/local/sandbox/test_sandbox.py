import gzip
import json
import random
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
import requests
from exponent_server_sdk import PushClient, PushMessage, PushServerError, PushTicket

from daybell.adapters.push.expo import PROBE_TOKEN
from daybell.local.sandbox import Fault, Sandbox
from tests.sandbox_faults import every_fault_fires

ANA, BEN = "ExponentPushToken[ana]", "ExponentPushToken[ben]"


@pytest.fixture
def clock():
    return SimpleNamespace(now=datetime(2027, 1, 15, 9, tzinfo=UTC))


@pytest.fixture
def sandbox(clock):
    with Sandbox(lambda: clock.now) as sandbox, every_fault_fires(sandbox):
        yield sandbox


@pytest.fixture
def expo(sandbox):
    client = PushClient(host=sandbox.url, timeout=30, max_message_count=1000, max_receipt_count=2000)
    with client.session:
        client.session.trust_env = False
        yield client


def send(expo, *tokens, **fields):
    return expo.publish_multiple([PushMessage(to=token, **fields) for token in tokens])


def refusal(request, *arguments, **fields):
    with pytest.raises(PushServerError) as raised:
        request(*arguments, **fields)
    return raised.value.errors[0]


def test_a_push_is_recorded_as_it_was_received(sandbox, expo, clock):
    [ticket] = send(expo, ANA, body="Lunch")

    [accepted] = sandbox.wait_for(1)
    assert (accepted.at, accepted.ticket, accepted.delivered) == (clock.now, ticket.id, True)
    assert accepted.push == {"to": ANA, "body": "Lunch"}
    with pytest.raises(TimeoutError, match="1 of 2"):
        sandbox.wait_for(2, timeout=0)


def test_a_receipt_exists_from_its_delay_until_a_day_has_passed(sandbox, expo, clock):
    sandbox.receipt_delay = timedelta(minutes=15)
    tickets, sent, found = send(expo, ANA), clock.now, []
    for minutes in (14, 15, 24 * 60 - 1, 24 * 60):
        clock.now = sent + timedelta(minutes=minutes)
        found.append(len(expo.check_receipts_multiple(tickets)))

    assert found == [0, 1, 1, 0]


def test_an_uninstalled_device_shows_in_the_receipt_or_the_ticket(sandbox, expo):
    sandbox.uninstall(ANA)
    sandbox.uninstall(BEN, at_once=True)

    ana, ben = send(expo, ANA, BEN)

    [receipt] = expo.check_receipts_multiple([ana])
    assert receipt.details["error"] == ben.details["error"] == "DeviceNotRegistered"
    assert BEN in ben.message
    sandbox.reinstall(ANA)
    send(expo, ANA)
    assert [(each.push["to"], each.delivered) for each in sandbox.accepted] == [(ANA, False), (ANA, True)]


def test_the_payload_limit_counts_utf8_bytes(expo):
    room = 4096 - len(f'{{"to":"{ANA}","body":""}}')
    body = "é" * 1000 + "x" * (room - 2000)

    assert send(expo, ANA, body=body)[0].is_success()
    assert send(expo, ANA, body=body + "x")[0].details["error"] == "MessageTooBig"


def test_on_android_the_text_counts_twice_and_the_receipt_says_so(sandbox, expo):
    sandbox.set_platform(ANA, "android")
    fits = "x" * ((4096 - len(f'{{"to":"{ANA}","body":""}}')) // 2)

    tickets = [*send(expo, ANA, body=fits), *send(expo, ANA, BEN, body=fits + "x")]

    errors = {
        each.id: each.details and each.details["error"] for each in expo.check_receipts_multiple(tickets)
    }
    assert [errors[each.id] for each in tickets] == [None, "MessageTooBig", None]


def test_a_lone_object_for_one_token_gets_a_bare_ticket(sandbox, expo):
    def data(document):
        return expo.session.post(f"{sandbox.url}/--/api/v2/push/send", json=document, timeout=30).json()[
            "data"
        ]

    assert data({"to": ANA}) == {"status": "ok", "id": sandbox.accepted[0].ticket}
    assert [len(data(document)) for document in ([{"to": ANA}], {"to": [ANA, BEN]})] == [1, 2]


def test_the_interruption_level_is_spelt_as_apple_spells_it(sandbox, expo):
    for level in ("time-sensitive", "timeSensitive"):
        push = {"to": ANA, "interruptionLevel": level}
        expo.session.post(f"{sandbox.url}/--/api/v2/push/send", json=[push], timeout=30)

    assert [each.status for each in sandbox.answered] == [200, 400]


def test_a_missing_access_token_is_unauthorized(sandbox, expo):
    sandbox.access_token = "secret"

    assert refusal(send, expo, ANA)["code"] == "UNAUTHORIZED"


def test_one_bad_push_fails_the_whole_request(sandbox, expo):
    assert refusal(send, expo, ANA, data=[1])["code"] == "VALIDATION_ERROR"
    sandbox.set_project(BEN, "@other/app")
    assert refusal(send, expo, ANA, BEN)["details"] == {"@daybell/app": [ANA], "@other/app": [BEN]}
    sandbox.reject(BEN)
    assert refusal(send, expo, ANA, BEN)["code"] == "VALIDATION_ERROR"
    assert sandbox.accepted == []


def test_a_request_holds_at_most_100_pushes_or_1000_ids(expo):
    unknown = PushTicket(None, "ok", "", None, "unknown")

    assert len(send(expo, *[ANA] * 100)) == 100
    assert refusal(send, expo, *[ANA] * 101)["code"] == "PUSH_TOO_MANY_NOTIFICATIONS"
    assert expo.check_receipts_multiple([unknown] * 1000) == []
    assert refusal(expo.check_receipts_multiple, [unknown] * 1001)["code"] == "PUSH_TOO_MANY_RECEIPTS"


def test_the_rate_limit_slides(sandbox, expo, clock):
    sandbox.rate_limit = 3
    clock.now += timedelta(seconds=0.5)
    send(expo, ANA, BEN)
    clock.now += timedelta(seconds=0.9)
    assert refusal(send, expo, ANA, BEN)["code"] == "TOO_MANY_REQUESTS"
    clock.now += timedelta(seconds=0.1)
    send(expo, ANA, BEN)

    assert [(each.size, each.status) for each in sandbox.answered] == [(2, 200), (2, 429), (2, 200)]


def test_a_request_needs_the_access_token_and_json_and_may_be_gzipped(sandbox, expo):
    sandbox.access_token = "secret"
    good = {"Authorization": "Bearer secret", "Content-Encoding": "gzip"}
    url, body = f"{sandbox.url}/--/api/v2/push/send", gzip.compress(json.dumps([{"to": ANA}]).encode())

    for change in ({}, {"Authorization": "Bearer other"}, {"Content-Type": "text/plain"}):
        expo.session.post(url, body, headers=good | change, timeout=30)

    assert [each.status for each in sandbox.answered] == [200, 401, 400]


@pytest.mark.parametrize(
    ("fault", "seen", "status", "accepted"),
    [
        (Fault.ACCEPT_THEN_504, requests.HTTPError, 504, 1),
        (Fault.ACCEPT_THEN_RESET, requests.ConnectionError, None, 1),
        (Fault.CUT_BODY, requests.exceptions.ChunkedEncodingError, 200, 1),
        (Fault.MALFORMED_BODY, TypeError, 200, 1),
        (Fault.WRONG_COUNT, PushServerError, 200, 1),
        (Fault.ERROR_500, PushServerError, 500, 0),
        (Fault.ERROR_503, requests.HTTPError, 503, 0),
        (Fault.NO_HEALTHY_UPSTREAM, requests.HTTPError, 503, 0),
        (Fault.UPSTREAM_OVERFLOW, requests.HTTPError, 503, 0),
        (Fault.BAD_REQUEST_HTML, requests.HTTPError, 400, 0),
        (Fault.THROTTLE, PushServerError, 429, 0),
        (Fault.UNAUTHORIZED, PushServerError, 401, 0),
        (Fault.FORBIDDEN_HTML, requests.HTTPError, 403, 0),
    ],
)
def test_a_fault_spoils_one_request(sandbox, expo, fault, seen, status, accepted):
    sandbox.fail(fault)

    with pytest.raises(seen):
        send(expo, ANA)

    assert len(sandbox.accepted) == accepted == fault.accepts
    assert send(expo, ANA)[0].is_success()
    assert [(each.status, each.fault) for each in sandbox.answered] == [(status, fault), (200, None)]


def test_a_hanging_request_is_accepted_and_ends_on_recovery(sandbox, expo):
    sandbox.fail(Fault.ACCEPT_THEN_HANG, None)
    with ThreadPoolExecutor() as pool:
        sending = pool.submit(send, expo, ANA)
        sandbox.wait_for(1)
        assert not sending.done()
        sandbox.recover()

        assert isinstance(sending.exception(), requests.ConnectionError)


@pytest.mark.parametrize(("fault", "accepted"), [(Fault.HANG, 0), (Fault.ACCEPT_THEN_HANG, 1)])
def test_a_hook_can_take_the_place_of_a_hang(sandbox, expo, fault, accepted):
    hung = []
    sandbox.on_hang = lambda: hung.append(fault)
    sandbox.fail(fault)

    with pytest.raises(requests.ConnectionError):
        send(expo, ANA)

    assert (hung, len(sandbox.accepted)) == ([fault], accepted)


@pytest.mark.parametrize(
    ("fault", "ending", "hides"),
    [
        (Fault.ERROR_503, "reset reason: connection termination", True),
        (Fault.UPSTREAM_OVERFLOW, "reset reason: overflow", False),
        (Fault.NO_HEALTHY_UPSTREAM, "no healthy upstream", False),
    ],
)
def test_only_the_text_of_a_503_says_that_the_request_was_never_forwarded(
    sandbox, expo, fault, ending, hides
):
    sandbox.fail(fault)

    with pytest.raises(requests.HTTPError) as raised:
        send(expo, ANA)

    assert raised.value.response.text.endswith(ending)
    assert fault.hides_the_outcome is hides


def test_a_probe_is_answered_and_marked_but_never_accepted(sandbox, expo):
    [ticket] = send(expo, PROBE_TOKEN)
    send(expo, PROBE_TOKEN, ANA)

    assert ticket.details["error"] == "DeviceNotRegistered"
    assert [each.is_probe for each in sandbox.answered] == [True, False]
    assert [each.push["to"] for each in sandbox.accepted] == [ANA]


def test_only_a_request_that_met_a_fault_keeps_its_pushes(sandbox, expo):
    sandbox.fail(Fault.ERROR_500)
    refusal(send, expo, ANA, BEN)
    send(expo, ANA)

    assert [each.pushes for each in sandbox.answered] == [({"to": ANA}, {"to": BEN}), ()]


def test_a_flaky_spell_fails_the_requests_that_its_seed_picks_until_recovery(sandbox, expo):
    def faults_met(token):
        for _ in range(40):
            with suppress(PushServerError, requests.HTTPError):
                send(expo, token)
        return [each.fault for each in sandbox.answered[-40:]]

    among = [Fault.ERROR_500, Fault.ERROR_503]
    sandbox.flake(among, 0.25, random.Random(1))
    met = faults_met(ANA)
    sandbox.flake(among, 0.25, random.Random(1))

    assert faults_met(PROBE_TOKEN) == met
    assert set(met) == {None, *among}
    assert 25 <= met.count(None) == len(sandbox.accepted) <= 35
    sandbox.recover()
    assert set(faults_met(ANA)) == {None}


def test_a_flaky_spell_spares_receipts(sandbox, expo):
    tickets = send(expo, ANA)
    sandbox.flake([Fault.ERROR_500], 1, random.Random(1))

    assert len(expo.check_receipts_multiple(tickets)) == 1


def test_taking_the_logs_empties_them_and_keeps_the_receipts(sandbox, expo):
    tickets = send(expo, ANA, BEN)

    accepted, answered = sandbox.take_logs()

    assert (len(accepted), len(answered)) == (2, 1)
    assert sandbox.take_logs() == ([], [])
    assert len(expo.check_receipts_multiple(tickets)) == 2


def test_refusing_reaches_a_client_with_an_open_connection(sandbox, expo):
    for _ in range(10):
        assert send(expo, ANA)[0].is_success()
        sandbox.fail(Fault.REFUSE)
        with pytest.raises(requests.ConnectionError, match="refused"):
            send(expo, BEN)
        sandbox.recover()

    assert [each.push["to"] for each in sandbox.accepted] == [ANA] * 10


def test_a_hook_acts_between_acceptance_and_the_answer(sandbox, expo):
    seen = []

    def go_down(pushes):
        seen.append((pushes, len(sandbox.accepted)))
        sandbox.fail(Fault.REFUSE)

    sandbox.on_send = go_down

    assert send(expo, ANA)[0].is_success()
    assert seen == [([{"to": ANA}], 1)]


def test_a_reset_forgets_pushes_faults_and_settings(sandbox, expo):
    send(expo, ANA)
    sandbox.rate_limit = 0
    sandbox.reject(BEN)
    sandbox.fail(Fault.REFUSE)

    sandbox.reset()

    send(expo, BEN)
    assert [each.push["to"] for each in sandbox.accepted] == [BEN]


@pytest.mark.skipif(sys.platform == "darwin", reason="On macOS the port is given up.")
def test_the_port_stays_reserved_while_connections_are_refused(sandbox):
    sandbox.fail(Fault.REFUSE)

    with socket.socket() as other, pytest.raises(OSError, match="in use"):
        other.bind(("127.0.0.1", urlsplit(sandbox.url).port))


@pytest.mark.parametrize("times", [1, 3, None])
@pytest.mark.parametrize("fault", [Fault.ERROR_503, Fault.ACCEPT_THEN_504])
def test_a_fault_is_unfired_until_it_has_spoiled_one_request(sandbox, expo, fault, times):
    sandbox.fail(fault, times)
    assert sandbox.unfired_faults == [f"{fault} on send"]

    with pytest.raises(requests.HTTPError):
        send(expo, ANA)

    assert sandbox.unfired_faults == []


def test_recovering_remembers_unfired_faults_and_a_reset_forgets_them(sandbox, expo):
    sandbox.fail(Fault.THROTTLE, None)
    sandbox.fail(Fault.ERROR_500)
    sandbox.fail(Fault.ERROR_503, route="receipts")
    refusal(send, expo, ANA)
    sandbox.fail(Fault.REFUSE)
    sandbox.reject(BEN)

    sandbox.recover()
    assert sandbox.unfired_faults == ["error_500 on send", "error_503 on receipts", f"rejected of {BEN}"]
    sandbox.reset()
    assert sandbox.unfired_faults == []


def test_a_fault_used_up_by_a_request_that_was_refused_anyway_is_unfired(sandbox, expo):
    sandbox.fail(Fault.ACCEPT_THEN_504)

    refusal(send, expo, ANA, data=[1])

    assert sandbox.unfired_faults == ["accept_then_504 on send"]
    sandbox.reset()


@pytest.mark.parametrize(
    ("control", "arguments", "field"),
    [
        ("fail_ticket", ["MessageRateExceeded"], "ticket"),
        ("fail_receipt", [None], "receipt"),
        ("uninstall", [], "receipt"),
        ("reject", [], "rejected"),
        ("set_project", ["@other/app"], "project"),
    ],
)
def test_a_fault_of_a_token_is_unfired_until_a_request_holds_it(sandbox, expo, control, arguments, field):
    other = "ExponentPushToken[other]"
    for token in (ANA, BEN, BEN):
        getattr(sandbox, control)(token, *arguments)
    send(expo, other)
    assert sandbox.unfired_faults == [f"{field} of {ANA}", f"{field} of {BEN}"]

    with suppress(PushServerError):
        send(expo, ANA, BEN)

    assert sandbox.unfired_faults == []


def test_a_fault_of_a_token_that_was_undone_replaced_or_masked_stays_unfired(sandbox, expo):
    sandbox.uninstall(ANA)
    sandbox.reinstall(ANA)
    sandbox.fail_ticket(BEN, "MessageRateExceeded")
    sandbox.uninstall(BEN, at_once=True)
    sandbox.fail_receipt(BEN, None)

    send(expo, ANA, BEN)

    assert sandbox.unfired_faults == [f"receipt of {ANA}", f"receipt of {BEN}", f"ticket of {BEN}"]
    sandbox.reset()

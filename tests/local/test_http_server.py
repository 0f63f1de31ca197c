import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection, RemoteDisconnected

import pytest

from daybell.local.http_server import Disconnect, HttpServer
from daybell.local.servers.server import LOOPBACK


@pytest.fixture
def serve():
    with ExitStack() as stack:

        def start(respond, **options):
            server = HttpServer(respond, 0, **options)
            server.start()
            stack.callback(server.stop)
            return server

        yield start


def connect(server):
    return closing(HTTPConnection(LOOPBACK, server.port, timeout=30))


def exchange(connection, method="GET", target="/", body=None):
    connection.request(method, target, body)
    return connection.getresponse().read()


def exchange_once(server, *request):
    with connect(server) as connection:
        return exchange(connection, *request)


def test_the_target_arrives_as_it_was_sent_and_is_not_logged(serve, caplog):
    caplog.set_level(logging.DEBUG)
    server = serve(lambda request: (404, {}, request.target.encode()))

    assert exchange_once(server, "GET", "//a/../ana%2Fb?c=%20") == b"//a/../ana%2Fb?c=%20"
    assert "ana" not in caplog.text


def test_a_connection_outlives_a_head_request_and_a_truncated_body(serve):
    server = serve(lambda request: (200, {}, b"got " + request.body), max_body_bytes=3)

    with connect(server) as connection:
        assert exchange(connection, "HEAD") == b""
        first = connection.sock
        assert exchange(connection, "PUT", "/", b"abcd" * 100_000) == b"got abc"
        assert exchange(connection) == b"got "
        assert connection.sock is first


def test_two_hundred_requests_are_handled_at_the_same_time(serve):
    everyone = threading.Barrier(200, timeout=30)
    server = serve(lambda _: (200, {}, b"%d" % everyone.wait()))

    with ThreadPoolExecutor(200) as pool:
        assert len(set(pool.map(exchange_once, [server] * 200))) == 200


def test_stopping_does_not_wait_for_a_request_which_is_still_answered(serve):
    arrived, stopped = threading.Event(), threading.Event()

    def respond(_):
        arrived.set()
        return 200, {}, b"after the stop" if stopped.wait(30) else b"before the stop"

    server = serve(respond)
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(exchange_once, server)
        assert arrived.wait(30)
        server.stop()
        stopped.set()

        assert answer.result() == b"after the stop"


@pytest.mark.parametrize(("reset", "error"), [(True, ConnectionResetError), (False, RemoteDisconnected)])
def test_a_client_can_tell_a_reset_from_an_orderly_close(serve, reset, error):
    with pytest.raises(ConnectionError) as raised:
        exchange_once(serve(lambda _: Disconnect(reset=reset)))

    assert raised.type is error

"""The producer against brokers that, like Amazon MQ's, speak only TLS and want a login."""

from contextlib import closing

import pytest

from daybell.adapters.activemq import StompBroker
from daybell.domain.errors import UnavailableError
from daybell.domain.messages.frame import Frame
from daybell.local.servers import ActiveMqServer
from daybell.wiring import SystemClock
from tests.stacks.tls import LOGIN, Authority, subscription


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture(scope="module")
def broker(authority, tmp_path_factory):
    with ActiveMqServer(
        tmp_path_factory.mktemp("broker"), tls=authority.identity(), credentials=LOGIN
    ) as server:
        yield server


def producer(*urls, trusting, login=LOGIN):
    return closing(StompBroker(urls, lambda: login, SystemClock(), timeout=30, ca_file=trusting))


def frame(message_id):
    return Frame(queue="safety", due=SystemClock().now(), ids=(message_id,))


def next_ids(server, authority):
    with subscription(server.url, authority) as take:
        return Frame.model_validate_json(take()[1]).ids


def test_a_frame_goes_over_tls(broker, authority):
    with producer(broker.url, trusting=authority.file) as sender:
        sender.enqueue([frame("a1")])
    assert next_ids(broker, authority) == ("a1",)


def assert_refused(producing, cause):
    with producing as sender, pytest.raises(UnavailableError, match=cause):
        sender.enqueue([frame("bad")])


def test_a_certificate_from_another_authority_is_refused(broker, tmp_path):
    assert_refused(producer(broker.url, trusting=Authority(tmp_path).file), "certificate")


def test_without_a_file_only_the_systems_authorities_are_trusted(broker):
    assert_refused(producer(broker.url, trusting=None), "certificate")


def test_a_certificate_for_another_name_is_refused(broker, authority):
    by_address = broker.url.replace("localhost", "127.0.0.1")
    assert_refused(producer(by_address, trusting=authority.file), "certificate")


def test_a_wrong_password_is_refused(broker, authority):
    assert_refused(
        producer(broker.url, trusting=authority.file, login=(LOGIN[0], "wrong")), "refused the login"
    )


def test_the_producer_follows_a_failover(broker, authority, tmp_path):
    with (
        ActiveMqServer(tmp_path, tls=authority.identity(), credentials=LOGIN) as active,
        producer(active.url, broker.url, trusting=authority.file) as sender,
    ):
        sender.enqueue([frame("b1")])
        assert next_ids(active, authority) == ("b1",)
        active.kill()
        sender.enqueue([frame("b2")])
    assert next_ids(broker, authority) == ("b2",)

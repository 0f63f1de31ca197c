"""A certificate authority for tests, and a subscriber that logs in over TLS as Lambda's poller does."""

import queue
from contextlib import contextmanager, suppress
from datetime import timedelta

import stomp
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import pkcs12

from daybell.adapters.activemq import parse_endpoint
from daybell.domain.queues import QUEUES
from daybell.local.servers import TlsIdentity
from daybell.wiring import SystemClock

LOGIN = ("daybell", "Zq7kPw2nXv9LmT4r")


class Authority:
    def __init__(self, folder):
        self._folder = folder
        self._key = ec.generate_private_key(ec.SECP256R1())
        own = self._sign("Daybell test authority", self._key, x509.BasicConstraints(ca=True, path_length=0))
        self.file = folder / "authority.pem"
        self.file.write_bytes(own.public_bytes(serialization.Encoding.PEM))

    def identity(self):
        """Issues the broker's certificate. It is valid for `localhost`, but not for 127.0.0.1."""
        key, password = ec.generate_private_key(ec.SECP256R1()), "keystore"
        certificate = self._sign("localhost", key, x509.SubjectAlternativeName([x509.DNSName("localhost")]))
        encryption = serialization.BestAvailableEncryption(password.encode())
        keystore = self._folder / "broker.p12"
        keystore.write_bytes(
            pkcs12.serialize_key_and_certificates(b"broker", key, certificate, None, encryption)
        )
        return TlsIdentity(keystore, password)

    def _sign(self, subject, key, extension):
        now, day = SystemClock().now(), timedelta(days=1)
        issuer, name = (
            x509.Name.from_rfc4514_string(f"CN={each}") for each in ("Daybell test authority", subject)
        )
        unsigned = x509.CertificateBuilder(
            issuer, name, key.public_key(), x509.random_serial_number(), now - day, now + day
        )
        return unsigned.add_extension(extension, critical=False).sign(self._key, hashes.SHA256())


@contextmanager
def subscription(url, authority):
    """Yields a function that waits for the next frame on any queue, and returns that queue and the body."""
    arrived = queue.SimpleQueue()

    class Listener(stomp.ConnectionListener):
        def on_message(self, frame):
            arrived.put((frame.headers["subscription"], frame.body.encode()))

    address = parse_endpoint(url)[:2]
    connection = stomp.Connection12([address], try_loopback_connect=False)
    connection.set_ssl([address], ca_certs=str(authority.file))
    connection.set_listener("test", Listener())
    connection.connect(*LOGIN, wait=True)
    for name in QUEUES:
        connection.subscribe(f"/queue/{name}", name)
    try:
        yield lambda: arrived.get(timeout=60)
    finally:
        with suppress(stomp.exception.NotConnectedException):
            connection.disconnect(receipt="goodbye")

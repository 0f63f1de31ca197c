"""The signed token with which a sender proves itself to APNs."""

import base64
import json
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils

from daybell.adapters.push.direct.sender import Credential
from daybell.domain.errors import ConfigError
from daybell.domain.time.clock import Clock

SECRET_KEYS = ("key", "keyId", "teamId", "topic")

_RENEW_EVERY_SECONDS = 30 * 60
"""Apple refuses a token that is an hour old, and one that changes within 20 minutes."""

_NAME = re.compile(r"[A-Za-z0-9._-]+")


class _Signed(NamedTuple):
    secret: tuple[str, ...]
    issued_at: int
    credential: Credential


class ApnsCredentials:
    """Every process signs the same token: the time is rounded to half an hour, and the signature is deterministic."""

    def __init__(self, read_secret: Callable[[], tuple[str, ...]], clock: Clock) -> None:
        """`read_secret` returns the values of SECRET_KEYS."""
        self._read_secret = read_secret
        self._clock = clock
        self._signed: _Signed | None = None
        self._discarded_at = 0
        self._lock = threading.Lock()

    def check(self) -> None:
        self.current()

    def current(self) -> Credential:
        with self._lock:
            secret, now = self._read_secret(), int(self._clock.now().timestamp())
            issued_at = max(now - now % _RENEW_EVERY_SECONDS, self._discarded_at)
            if self._signed is None or self._signed[:2] != (secret, issued_at):
                self._signed = _Signed(secret, issued_at, _sign(secret, issued_at))
            return self._signed.credential

    def discard(self, stale: Credential) -> None:
        with self._lock:
            if self._signed and self._signed.credential == stale:
                self._discarded_at = int(self._clock.now().timestamp())


def throwaway_secret() -> tuple[str, ...]:
    """Returns a secret that is well formed, and that Apple doesn't know."""
    pem = ec.generate_private_key(ec.SECP256R1()).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return pem.decode(), "DAYBELLKEY", "DAYBELLDEV", "dev.daybell.local"


def _sign(secret: tuple[str, ...], issued_at: int) -> Credential:
    pem, key_id, team_id, topic = secret
    for name, value in zip(SECRET_KEYS[1:], secret[1:], strict=True):
        if not _NAME.fullmatch(value):
            raise ConfigError(f'the APNs secret\'s "{name}" may hold only letters, digits and . _ -')
    parts = ({"alg": "ES256", "kid": key_id}, {"iss": team_id, "iat": issued_at})
    signed = b".".join(_base64(json.dumps(part).encode()) for part in parts)
    signature = _load_key(pem).sign(signed, ec.ECDSA(hashes.SHA256(), deterministic_signing=True))
    raw = b"".join(number.to_bytes(32) for number in utils.decode_dss_signature(signature))
    return Credential((signed + b"." + _base64(raw)).decode(), topic)


def _load_key(pem: str) -> ec.EllipticCurvePrivateKey:
    with suppress(ValueError, TypeError, UnsupportedAlgorithm):
        key = serialization.load_pem_private_key(pem.encode(), None)
        if isinstance(key, ec.EllipticCurvePrivateKey) and isinstance(key.curve, ec.SECP256R1):
            return key
    raise ConfigError('the APNs secret\'s "key" must be the whole text of the .p8 file from Apple')


def _base64(data: bytes) -> bytes:
    return base64.urlsafe_b64encode(data).rstrip(b"=")

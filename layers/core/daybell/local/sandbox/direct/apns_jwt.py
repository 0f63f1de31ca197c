"""Reads the JWT with which a sender signs in to APNs."""

import base64
import json
import re
from functools import lru_cache

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature

_SHAPE = re.compile(r"[\w-]+\.[\w-]+\.[\w-]{86}", re.ASCII)  # An ES256 signature is two numbers of 32 bytes.


@lru_cache(maxsize=64)
def issued_at(jwt: str) -> int | None:
    """Returns the token's `iat`, or None if it isn't an ES256 token with `kid`, `iss` and `iat`."""
    if not _SHAPE.fullmatch(jwt):
        return None
    try:
        parts = [json.loads(_decode(part)) for part in jwt.split(".")[:2]]
    except ValueError:
        return None
    match parts:
        case [{"alg": "ES256", "kid": str(key)}, {"iss": str(team), "iat": int(seconds)}] if key and team:
            return seconds
    return None


def is_signed_by(jwt: str, key: ec.EllipticCurvePublicKey) -> bool:
    signed, _, encoded = jwt.rpartition(".")
    signature = _decode(encoded)
    der = encode_dss_signature(int.from_bytes(signature[:32]), int.from_bytes(signature[32:]))
    try:
        key.verify(der, signed.encode(), ec.ECDSA(hashes.SHA256()))
    except InvalidSignature:
        return False
    return True


def _decode(part: str) -> bytes:
    return base64.urlsafe_b64decode(part + "==")

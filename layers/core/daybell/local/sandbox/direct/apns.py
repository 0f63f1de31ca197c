"""A stand-in for Apple's push service, with the rules and errors of its documentation."""

import json
import re
import uuid
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any
from weakref import WeakKeyDictionary

from cryptography.hazmat.primitives.asymmetric.ec import EllipticCurvePublicKey

from daybell.adapters.push.direct.apns import PROBE_TOKEN
from daybell.local.sandbox.direct import apns_jwt
from daybell.local.sandbox.direct.connection import Connection, Response
from daybell.local.sandbox.direct.faults import DirectFault
from daybell.local.sandbox.direct.records import DirectPush
from daybell.local.sandbox.direct.service import DirectSandbox, RejectedError

_PATH = "/3/device/"
_MAX_PAYLOAD_BYTES = 4096
_JWT_LIFETIME_SECONDS = 3600
_JWT_KEPT_FOR = timedelta(minutes=20)
_TOKEN = re.compile(r"[0-9a-fA-F]+")

_REASONS_BY_STATUS = {
    400: "BadCollapseId BadDeviceToken BadExpirationDate BadMessageId BadPriority BadTopic DeviceTokenNotForTopic "
    "DuplicateHeaders IdleTimeout InvalidPushType MissingDeviceToken MissingTopic PayloadEmpty TopicDisallowed",
    403: "BadCertificate BadCertificateEnvironment BadEnvironmentKeyIdInToken ExpiredProviderToken Forbidden "
    "InvalidProviderToken MissingProviderToken UnrelatedKeyIdInToken",
    404: "BadPath",
    405: "MethodNotAllowed",
    410: "ExpiredToken Unregistered",
    413: "PayloadTooLarge",
    429: "TooManyProviderTokenUpdates TooManyRequests",
    500: "InternalServerError",
    503: "ServiceUnavailable Shutdown",
}
_STATUS = {reason: status for status, reasons in _REASONS_BY_STATUS.items() for reason in reasons.split()}

_FAULT_REASONS = {
    DirectFault.ERROR_500: "InternalServerError",
    DirectFault.STUCK_ON_500: "InternalServerError",
    DirectFault.ERROR_503: "ServiceUnavailable",
    DirectFault.THROTTLE: "TooManyRequests",
    DirectFault.EXPIRED_CREDENTIAL: "ExpiredProviderToken",
    DirectFault.BAD_CREDENTIAL: "InvalidProviderToken",
}

# Each header's valid values, and the error for any other. A missing header counts as empty, and a byte as a character.
_HEADERS = {
    "apns-topic": (re.compile(r".+"), "MissingTopic"),
    "apns-push-type": (
        re.compile(
            r"alert|background|complication|controls|fileprovider|liveactivity|location|mdm|pushtotalk|voip"
        ),
        "InvalidPushType",
    ),
    "apns-priority": (re.compile(r"|1|5|10"), "BadPriority"),
    "apns-expiration": (re.compile(r"[0-9]{0,10}"), "BadExpirationDate"),
    "apns-collapse-id": (re.compile(r".{0,64}"), "BadCollapseId"),
    "apns-id": (re.compile(r"|[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"), "BadMessageId"),
}


class ApnsPush(DirectPush):
    __slots__ = ()

    @property
    def data(self) -> dict[str, Any]:
        body = self.payload.get("body")
        return body if isinstance(body, dict) else {}

    @property
    def content(self) -> dict[str, Any]:
        match self.payload:
            case {"aps": {"alert": dict(alert)}}:
                title, body = alert.get("title"), alert.get("body")
            case {"aps": {"alert": str(text)}}:
                title, body = None, text
            case _:
                title = body = None
        return {
            "title": title,
            "body": body,
            "data": self.data,
            "collapseId": self.headers.get("apns-collapse-id"),
        }

    @property
    def expires_at(self) -> datetime:
        return datetime.fromtimestamp(int(self.headers.get("apns-expiration") or 0), UTC)

    @property
    def is_silent(self) -> bool:
        aps = self.payload.get("aps")
        return not (isinstance(aps, dict) and aps.keys() & {"alert", "sound", "badge"})


class ApnsSandbox(DirectSandbox):
    """Any hexadecimal token counts as a healthy device. A connection has one stream until a JWT has been accepted.

    A connection must use each JWT for 20 minutes, counted from its first use there. That is the strictest
    meaning of Apple's rule.
    """

    PROBE_TOKEN = PROBE_TOKEN
    _MAX_STREAMS = 1000
    _UNREGISTERED = "Unregistered"
    _REASONS = _STATUS

    public_key: EllipticCurvePublicKey | None
    """If set, a JWT must be signed with its private key."""

    def _reset_provider(self) -> None:
        self.public_key = None
        self._jwts: WeakKeyDictionary[Connection, tuple[str, datetime]] = WeakKeyDictionary()

    def _first_max_streams(self) -> int:
        return 1

    def _read(self, at: datetime, headers: Mapping[str, str], payload: dict[str, Any]) -> DirectPush:
        return ApnsPush(at, headers.get(":path", "").removeprefix(_PATH), headers, payload)

    def _send(self, connection: Connection, push: DirectPush, size: int) -> Response:
        if reason := _route_error(push) or self._sign_in(connection, push) or _request_error(push, size):
            raise RejectedError(_error(reason))
        if push.token == self.PROBE_TOKEN or not _TOKEN.fullmatch(push.token):
            raise RejectedError(_error("BadDeviceToken"))
        if fault := self._fault_of(push.token):
            dead = {"timestamp": int(fault.since.timestamp() * 1000)} if _STATUS[fault.reason] == 410 else {}
            raise RejectedError(_error(fault.reason, **dead))
        self._log_accepted(push)
        return Response(200, headers={"apns-id": push.headers.get("apns-id") or _new_id()})

    def _error_for(self, connection: Connection, fault: DirectFault) -> Response:
        if fault is DirectFault.EXPIRED_CREDENTIAL:
            self._jwts.pop(connection, None)  # The sender has been told to change it, so it may.
        return _error(_FAULT_REASONS[fault])

    def _sign_in(self, connection: Connection, push: DirectPush) -> str | None:
        """Returns why the request's JWT is refused, or else gives the connection all of its streams."""
        scheme, _, jwt = push.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not jwt:
            return "MissingProviderToken"
        issued = apns_jwt.issued_at(jwt)
        if issued is None or (self.public_key and not apns_jwt.is_signed_by(jwt, self.public_key)):
            return "InvalidProviderToken"
        age = push.at.timestamp() - issued
        if age < -_JWT_LIFETIME_SECONDS:
            return "InvalidProviderToken"
        if age > _JWT_LIFETIME_SECONDS:
            self._jwts.pop(connection, None)
            return "ExpiredProviderToken"
        current, since = self._jwts.setdefault(connection, (jwt, push.at))
        if jwt != current:
            if push.at - since < _JWT_KEPT_FOR:
                return "TooManyProviderTokenUpdates"
            self._jwts[connection] = (jwt, push.at)
        connection.set_max_streams(self.max_streams)
        return None


def _route_error(push: DirectPush) -> str | None:
    if push.headers[":method"] != "POST":
        return "MethodNotAllowed"
    if not push.headers[":path"].startswith(_PATH):
        return "BadPath"
    return None if push.token else "MissingDeviceToken"


def _request_error(push: DirectPush, size: int) -> str | None:
    for name, (valid, reason) in _HEADERS.items():
        if not valid.fullmatch(push.headers.get(name, "")):
            return reason
    if push.headers["apns-push-type"] == "background" and push.headers.get("apns-priority") != "5":
        return "BadPriority"
    if size > _MAX_PAYLOAD_BYTES:
        return "PayloadTooLarge"
    return None if push.payload else "PayloadEmpty"


def _error(reason: str, **more: int) -> Response:
    return Response(_STATUS[reason], json.dumps({"reason": reason, **more}).encode(), {"apns-id": _new_id()})


def _new_id() -> str:
    return str(uuid.uuid4()).upper()

"""A stand-in for Firebase Cloud Messaging's HTTP v1 API."""

import json
import re
import uuid
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from pydantic import ValidationError

from daybell.adapters.push.direct.fcm import PROBE_TOKEN
from daybell.local.sandbox.direct.connection import Connection, Response
from daybell.local.sandbox.direct.faults import DirectFault
from daybell.local.sandbox.direct.fcm_request import SendRequest
from daybell.local.sandbox.direct.records import DirectPush
from daybell.local.sandbox.direct.service import DirectSandbox, RejectedError
from daybell.local.sandbox.rate import SlidingWindow

_PATH = re.compile(r"/v1/(projects/[^/]+)/messages:send")
_MAX_PAYLOAD_BYTES = 4096
_JSON = {"content-type": "application/json; charset=UTF-8"}
_BAD_TOKEN = "The token is not an FCM registration token."

# Each `FcmError` code's HTTP status, and the general status that Google gives beside it.
_CODES = {
    "INVALID_ARGUMENT": (400, "INVALID_ARGUMENT"),
    "THIRD_PARTY_AUTH_ERROR": (401, "UNAUTHENTICATED"),
    "SENDER_ID_MISMATCH": (403, "PERMISSION_DENIED"),
    "UNREGISTERED": (404, "NOT_FOUND"),
    "QUOTA_EXCEEDED": (429, "RESOURCE_EXHAUSTED"),
    "INTERNAL": (500, "INTERNAL"),
    "UNSPECIFIED_ERROR": (500, "UNKNOWN"),
    "UNAVAILABLE": (503, "UNAVAILABLE"),
}
_FAULT_CODES = {
    DirectFault.ERROR_500: "INTERNAL",
    DirectFault.STUCK_ON_500: "INTERNAL",
    DirectFault.ERROR_503: "UNAVAILABLE",
    DirectFault.THROTTLE: "QUOTA_EXCEEDED",
}


class FcmPush(DirectPush):
    __slots__ = ()

    @property
    def data(self) -> dict[str, Any]:
        try:
            body = json.loads(self.payload["message"]["data"]["body"])
        except (LookupError, TypeError, ValueError):
            return {}
        return body if isinstance(body, dict) else {}

    @property
    def content(self) -> dict[str, Any]:
        sent = self.payload["message"].get("data") or {}
        return {
            "title": sent.get("title"),
            "body": sent.get("message"),
            "data": self.data,
            "collapseId": sent.get("tag"),
        }

    @property
    def expires_at(self) -> datetime:
        ttl = (self.payload["message"].get("android") or {}).get("ttl") or "0s"
        return self.at + timedelta(seconds=float(ttl.removesuffix("s")))

    @property
    def is_silent(self) -> bool:
        """Firebase draws a `notification`, and expo-notifications draws data that has a text."""
        match self.payload.get("message"):
            case {"notification": dict()} | {"android": {"notification": dict()}}:
                return False
            case {"data": dict(data)}:
                return not (data.get("title") or data.get("message"))
        return True


class FcmSandbox(DirectSandbox):
    """Any token counts as a healthy device, and any project as the right one."""

    PROBE_TOKEN = PROBE_TOKEN
    _MAX_STREAMS = 100
    _UNREGISTERED = "UNREGISTERED"
    _REASONS = _CODES

    access_token: str | None
    """If set, the only bearer token that is accepted. Otherwise any is."""
    quota: int | None
    """The most requests in any minute. One more gets a 429."""
    retry_after: int | None
    """The seconds in a 429's Retry-After header. None leaves the header out."""
    retry_after_503: int | None
    """The same for a 503."""

    def _reset_provider(self) -> None:
        self.access_token, self.quota, self.retry_after = None, 600_000, 60
        self.retry_after_503 = None
        self._minute = SlidingWindow(timedelta(minutes=1))

    def _read(self, at: datetime, headers: Mapping[str, str], payload: dict[str, Any]) -> DirectPush:
        match payload:
            case {"message": {"token": str(token)} | {"fid": str(token)}}:
                return FcmPush(at, token, headers, payload)
        return FcmPush(at, "", headers, payload)

    def _send(self, connection: Connection, push: DirectPush, size: int) -> Response:
        connection.set_max_streams(self.max_streams)
        route = _PATH.fullmatch(push.headers[":path"]) if push.headers[":method"] == "POST" else None
        if not route:
            raise RejectedError(_google_error(404, "NOT_FOUND", "There is no such method."))
        scheme, _, bearer = push.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not bearer or self.access_token not in (None, bearer):
            raise RejectedError(_UNAUTHENTICATED)
        if not self._minute.admit(push.at, 1, self.quota):
            raise RejectedError(self._fcm_error("QUOTA_EXCEEDED"))
        request = self._validate(push)
        if fault := self._fault_of(push.token):
            raise RejectedError(self._token_error(fault.reason))
        if not request.validate_only:
            self._log_accepted(push)
        name = f"{route[1]}/messages/{'fake_message_id' if request.validate_only else uuid.uuid4().hex}"
        return Response(200, json.dumps({"name": name}).encode(), _JSON)

    def _error_for(self, connection: Connection, fault: DirectFault) -> Response:
        if fault is DirectFault.EXPIRED_CREDENTIAL:
            return _UNAUTHENTICATED
        if fault is DirectFault.BAD_CREDENTIAL:
            return _google_error(
                403, "PERMISSION_DENIED", "The account may not send this project's messages."
            )
        return self._fcm_error(_FAULT_CODES[fault])

    def _validate(self, push: DirectPush) -> SendRequest:
        try:
            request = SendRequest.model_validate(push.payload)
        except ValidationError as error:
            first = error.errors()[0]
            violation = _violation(".".join(map(str, first["loc"])), first["msg"])
            raise RejectedError(_google_error(400, "INVALID_ARGUMENT", first["msg"], violation)) from None
        if push.token in ("", self.PROBE_TOKEN):
            raise RejectedError(self._token_error("INVALID_ARGUMENT"))
        if request.message.size > _MAX_PAYLOAD_BYTES:
            raise RejectedError(self._fcm_error("INVALID_ARGUMENT", "The message is too big."))
        return request

    def _token_error(self, code: str) -> Response:
        if code == "INVALID_ARGUMENT":
            return self._fcm_error(code, _BAD_TOKEN, _violation("message.token", _BAD_TOKEN))
        return self._fcm_error(code)

    def _fcm_error(self, code: str, message: str = "The message was not sent.", *more: object) -> Response:
        detail = {"@type": "type.googleapis.com/google.firebase.fcm.v1.FcmError", "errorCode": code}
        response = _google_error(*_CODES[code], message, detail, *more)
        if (seconds := {429: self.retry_after, 503: self.retry_after_503}.get(response.status)) is not None:
            return Response(response.status, response.body, _JSON | {"retry-after": str(seconds)})
        return response


def _violation(field: str, description: str) -> object:
    violations = [{"field": field, "description": description}]
    return {"@type": "type.googleapis.com/google.rpc.BadRequest", "fieldViolations": violations}


def _google_error(code: int, status: str, message: str, *details: object) -> Response:
    error = {"code": code, "message": message, "status": status} | ({"details": details} if details else {})
    return Response(code, json.dumps({"error": error}).encode(), _JSON)


_UNAUTHENTICATED = _google_error(401, "UNAUTHENTICATED", "The access token is missing, wrong or expired.")

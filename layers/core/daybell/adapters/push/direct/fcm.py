"""Firebase Cloud Messaging (HTTP v1) as a provider.

A push holds only `data`, so expo-notifications draws it, with its buttons. Firebase would draw it without them.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import quote

from daybell.adapters.push.direct.connection import Request, Response
from daybell.adapters.push.direct.pool import Pool
from daybell.adapters.push.direct.sender import (
    STALE_CREDENTIAL,
    Credentials,
    DirectSender,
    from_body,
    native_token,
    retry_after,
    to_body,
)
from daybell.adapters.push.provider import SILENT_COLLAPSE_KEY
from daybell.domain.occurrences.reasons import PushError, RequestError
from daybell.domain.providers import ProviderName
from daybell.domain.sending.notification import Push, fitted
from daybell.domain.sending.provider_replies import Accepted, NotSent, ProviderReply, Rejected
from daybell.domain.templates import Text
from daybell.settings import Settings

_HOST = "https://fcm.googleapis.com"
PROBE_TOKEN = "daybell-probe-no-device"

_USUAL_RETRY_AFTER = timedelta(minutes=1)

_BY_STATUS_AND_CODE: dict[tuple[int, str], ProviderReply] = {
    (404, "UNREGISTERED"): Rejected(PushError.DEVICE_NOT_REGISTERED),
    (400, "INVALID_ARGUMENT"): Rejected(PushError.BAD_DEVICE_TOKEN),
    (403, "SENDER_ID_MISMATCH"): Rejected(PushError.MISMATCH_SENDER_ID),
    (401, "THIRD_PARTY_AUTH_ERROR"): Rejected(PushError.INVALID_CREDENTIALS),
}


class Fcm(DirectSender):
    name = ProviderName.FCM
    _scheme = "Bearer"

    def __init__(self, settings: Settings, credentials: Credentials) -> None:
        pool = Pool(settings.fcm_url or _HOST, settings.direct_ca_file)
        super().__init__(credentials, [pool], settings.fcm_rate_limit, settings.direct_timeout_seconds)

    def send(self, batch: Sequence[Push], now: datetime) -> Sequence[ProviderReply]:
        """A 429 is either the project's quota or one device's. One user's alone must not hold up the others."""
        outcomes = list(super().send(batch, now))
        throttled = {
            position: outcome.retry_after
            for position, outcome in enumerate(outcomes)
            if isinstance(outcome, NotSent) and outcome.error is RequestError.THROTTLED
        }
        if len({batch[position].message.user_id for position in throttled}) == 1:
            for position, wait in throttled.items():
                outcomes[position] = NotSent(PushError.MESSAGE_RATE_EXCEEDED, wait)
        return outcomes

    def _request(self, push: Push, app: str, now: datetime) -> Request:
        if push.notification.is_silent:
            return _to(app, _silent_payload(push, now))
        data = to_body(push.notification.data)
        escapes = data.count(b'"') + data.count(b"\\")  # The request has them, and what FCM delivers doesn't.
        body = fitted(
            push.notification.text, lambda text: _payload(push, text, now), lambda own: len(own) - escapes
        )
        return _to(app, body)

    def _probe_request(self, app: str) -> Request:
        return _to(app, to_body({"validateOnly": True, "message": {"token": PROBE_TOKEN}}))

    def _outcome(self, response: Response) -> ProviderReply:
        match response.status, from_body(response):
            case 200, {"name": str(name)}:
                return Accepted(name.rpartition("/")[2] or self.name)
            case 200, _:
                return Accepted(self.name)
            case 429, _:
                wait = retry_after(response)
                return NotSent(RequestError.THROTTLED, _USUAL_RETRY_AFTER if wait is None else wait)
            case status, {"error": dict(error)} if (status, _code(error)) in _BY_STATUS_AND_CODE:
                return _BY_STATUS_AND_CODE[status, _code(error)]
            case 401, _:
                return STALE_CREDENTIAL
        # A 404 without UNREGISTERED is about our project, not the token.
        return NotSent(RequestError.CREDENTIALS if response.status in (403, 404) else RequestError.REFUSED)


def _to(project: str, body: bytes) -> Request:
    path = f"/v1/projects/{quote(project, safe='')}/messages:send"
    return Request(path, {"content-type": "application/json; charset=utf-8"}, body)


def _payload(push: Push, text: Text, now: datetime) -> bytes:
    """It has no collapse key: FCM keeps only four of those for a phone that is offline, and 100 pushes without."""
    notification = push.notification
    data = {
        "title": text.title,
        "message": text.body,
        "body": to_body(notification.data).decode(),
        "channelId": notification.channel,
        "categoryId": notification.buttons,
        "tag": notification.id,
    }
    return _message(push, {name: value for name, value in data.items() if value}, now, priority="HIGH")


def _silent_payload(push: Push, now: datetime) -> bytes:
    """Google demotes an app whose pushes of high priority show nothing, which would delay its reminders."""
    data = {"body": to_body(push.notification.data).decode()}
    return _message(push, data, now, priority="NORMAL", collapse_key=SILENT_COLLAPSE_KEY)


def _message(push: Push, data: dict[str, str], now: datetime, **android: str) -> bytes:
    message = {
        "token": native_token(push).token,
        "data": data,
        "android": android | {"ttl": f"{push.seconds_to_live(now)}s"},
    }
    return to_body({"message": message})


def _code(error: dict[str, Any]) -> str:
    """FCM's own code is among the details. Without one, Google's general status is all there is."""
    for detail in error["details"] if isinstance(error.get("details"), list) else ():
        match detail:
            case {"@type": str(kind), "errorCode": str(code)} if kind.endswith(".FcmError"):
                return code
    return str(error.get("status"))

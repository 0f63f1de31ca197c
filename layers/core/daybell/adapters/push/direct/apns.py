"""The Apple Push Notification service as a provider. The payload is the one that expo-notifications reads."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

from daybell.adapters.push.direct.connection import Request, Response
from daybell.adapters.push.direct.pool import Pool
from daybell.adapters.push.direct.sender import (
    STALE_CONNECTION,
    STALE_CREDENTIAL,
    Credentials,
    DirectSender,
    from_body,
    native_token,
    to_body,
)
from daybell.domain.occurrences.reasons import PushError, RequestError
from daybell.domain.providers import ProviderName
from daybell.domain.sending.notification import Push, fitted
from daybell.domain.sending.provider_replies import Accepted, NotSent, ProviderReply, Rejected
from daybell.domain.templates import Text
from daybell.settings import Settings

_HOSTS = ("https://api.push.apple.com", "https://api.sandbox.push.apple.com")
PROBE_TOKEN = "0" * 64

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LATEST_TIMESTAMP_MS = 10**14

_BY_REASON: dict[str, ProviderReply] = {
    **dict.fromkeys(("BadDeviceToken", "DeviceTokenNotForTopic"), Rejected(PushError.BAD_DEVICE_TOKEN)),
    "ExpiredProviderToken": STALE_CREDENTIAL,
    **dict.fromkeys(("TooManyProviderTokenUpdates", "IdleTimeout"), STALE_CONNECTION),
    **dict.fromkeys(("BadTopic", "MissingTopic", "TopicDisallowed"), NotSent(RequestError.CREDENTIALS)),
    # The key is only for Apple's other host. That is no reason to hold the pushes that it can send.
    **dict.fromkeys(
        ("BadEnvironmentKeyInToken", "BadEnvironmentKeyIdInToken"), Rejected(PushError.INVALID_CREDENTIALS)
    ),
    "TooManyRequests": NotSent(PushError.MESSAGE_RATE_EXCEEDED),
    "PayloadTooLarge": Rejected(PushError.MESSAGE_TOO_BIG),
}


class Apns(DirectSender):
    name = ProviderName.APNS
    _scheme = "bearer"

    def __init__(self, settings: Settings, credentials: Credentials) -> None:
        urls = [settings.apns_url] if settings.apns_url else _HOSTS
        pools = [Pool(url, settings.direct_ca_file) for url in urls]
        super().__init__(credentials, pools, settings.apns_rate_limit, settings.direct_timeout_seconds)

    def send(self, batch: Sequence[Push], now: datetime) -> Sequence[ProviderReply]:
        """A token that has been registered since Apple saw it die may be alive, so it is only doubted."""
        return [
            Rejected(PushError.BAD_DEVICE_TOKEN)
            if isinstance(outcome, Rejected)
            and outcome.dead_since
            and outcome.dead_since < push.device.last_seen_at
            else outcome
            for push, outcome in zip(batch, super().send(batch, now), strict=True)
        ]

    def _request(self, push: Push, app: str, now: datetime) -> Request:
        notification = push.notification
        headers = {
            "apns-expiration": str(int(push.expires_at.timestamp()) if push.waits_for_the_phone else 0)
        }
        if notification.is_silent:
            headers |= {"apns-push-type": "background", "apns-priority": "5"}
            body = to_body({"aps": {"content-available": 1}, "body": notification.data})
        else:
            headers["apns-collapse-id"] = notification.id
            body = fitted(notification.text, lambda text: _payload(push, text), len)
        return _to(native_token(push).token, app, headers, body)

    def _probe_request(self, app: str) -> Request:
        return _to(PROBE_TOKEN, app, {"apns-expiration": "0"}, to_body({"aps": {"alert": "probe"}}))

    def _outcome(self, response: Response) -> ProviderReply:
        if response.status == 200:
            return Accepted(response.headers.get("apns-id") or self.name)
        match from_body(response):
            case {"reason": "Unregistered" | "ExpiredToken", **others} if response.status == 410:
                return Rejected(PushError.DEVICE_NOT_REGISTERED, _instant(others.get("timestamp")))
            case {"reason": str(reason)} if reason in _BY_REASON:
                return _BY_REASON[reason]
            case {"reason": str()} if response.status == 400:
                return Rejected(RequestError.INVALID)
        return NotSent(RequestError.CREDENTIALS if response.status == 403 else RequestError.REFUSED)


def _to(token: str, topic: str, headers: dict[str, str], body: bytes) -> Request:
    usual = {"apns-topic": topic, "apns-push-type": "alert", "apns-priority": "10"}
    return Request(f"/3/device/{quote(token, safe='')}", usual | headers, body)


def _payload(push: Push, text: Text) -> bytes:
    notification = push.notification
    aps = {
        "alert": text.shown(),
        "sound": notification.sound,
        **({"category": notification.buttons} if notification.buttons else {}),
        **({"interruption-level": "time-sensitive"} if notification.is_time_sensitive else {}),
        **({"content-available": 1} if push.asks_to_wake_an_iphone else {}),
    }
    return to_body({"aps": aps, "body": notification.data})


def _instant(milliseconds: object) -> datetime | None:
    if isinstance(milliseconds, int) and 0 < milliseconds < _LATEST_TIMESTAMP_MS:
        return _EPOCH + timedelta(milliseconds=milliseconds)
    return None

"""The body of FCM's `messages:send`. As in all of Google's JSON, a field has a camelCase and a snake_case name."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, StringConstraints, field_validator
from pydantic.alias_generators import to_camel

_RESERVED_KEYS = ("from", "message_type")
_RESERVED_PREFIXES = ("google.", "gcm.notification.")
_MAX_TTL_SECONDS = 28 * 24 * 3600


class _Object(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", alias_generator=to_camel, validate_by_name=True)


class _WithData(_Object):
    data: dict[str, str] | None = None
    fcm_options: dict[str, str] | None = None

    @field_validator("data")
    @classmethod
    def _no_reserved_key(cls, data: dict[str, str] | None) -> dict[str, str] | None:
        for key in data or {}:
            if key in _RESERVED_KEYS or key.startswith(_RESERVED_PREFIXES):
                raise ValueError(f"the key {key} is reserved")
        return data


class Android(_WithData):
    collapse_key: str | None = None
    priority: Literal["NORMAL", "HIGH", "normal", "high"] | None = None
    ttl: Annotated[str, StringConstraints(pattern=r"^[0-9]+(\.[0-9]{1,9})?s$")] | None = None
    restricted_package_name: str | None = None
    notification: dict[str, Any] | None = None
    direct_boot_ok: bool = False
    bandwidth_constrained_ok: bool = False
    restricted_satellite_ok: bool = False

    @field_validator("ttl")
    @classmethod
    def _four_weeks_at_most(cls, ttl: str | None) -> str | None:
        if ttl and float(ttl.removesuffix("s")) > _MAX_TTL_SECONDS:
            raise ValueError("the longest time to live is four weeks")
        return ttl


class Message(_WithData):
    """Topics and conditions are left out: the sandbox only has devices."""

    name: str | None = None
    token: str | None = None
    fid: str | None = None
    notification: dict[Literal["title", "body", "image"], str] | None = None
    android: Android = Android()
    apns: dict[str, Any] | None = None
    webpush: dict[str, Any] | None = None

    @property
    def size(self) -> int:
        """The bytes that count towards the limit: keys and values. Android's own data replaces the message's."""
        parts = [*(self.android.data or self.data or {}).items(), *(self.notification or {}).items()]
        return sum(len(f"{key}{value}".encode(errors="surrogatepass")) for key, value in parts)


class SendRequest(_Object):
    message: Message
    validate_only: bool = False

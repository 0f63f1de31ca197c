"""The body of a request that registers a device."""

import re
from typing import Annotated, Literal, Self

from pydantic import Field, StrictBool, StringConstraints, model_validator

from daybell.api.models.fields import Input, ReportedLocale, ReportedZone, Token, Word
from daybell.domain.catalog import Name
from daybell.domain.errors import RefusedError
from daybell.domain.plain_words import pattern_means
from daybell.domain.users.device import Login, NativeToken, SilencedBy

MAX_CATEGORIES = 100

ChannelId = Annotated[
    str,
    StringConstraints(pattern=r"^[A-Za-z0-9._-]{1,80}$"),
    pattern_means("1 to 80 letters, digits, dots, underscores and hyphens"),
]
"""Longer than a category's own, so that the client can add to that."""

_NATIVE_TOKENS = {
    "apns": (re.compile(r"[0-9a-fA-F]{16,400}"), "an APNs token is 16 to 400 hexadecimal digits"),
    "fcm": (re.compile(r"[A-Za-z0-9_:.-]{1,1024}"), "an FCM token is up to 1024 letters, digits and _ : . -"),
}


class NativeInput(Input):
    provider: Annotated[Literal["apns", "fcm"], Word]
    token: str = Field(examples=["0123456789abcdef" * 4])
    sandbox: StrictBool | None = Field(
        None, description="For APNs: whether it is a development build's token."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        pattern, rule = _NATIVE_TOKENS[self.provider]
        if not pattern.fullmatch(self.token.strip()):
            raise RefusedError("invalid_token", rule, "/token")
        return self

    def native(self) -> NativeToken:
        """Apple's digits have one spelling here, so that a token has one owner however it is written."""
        is_apns, token = self.provider == "apns", self.token.strip()
        return NativeToken(
            provider=self.provider,
            token=token.lower() if is_apns else token,
            sandbox=is_apns and bool(self.sandbox),
        )


class DeviceInput(Input):
    READ_ONLY = frozenset(
        {"deviceId", "active", "lastSeenAt", "retiredAt", "retiredReason", "provider", "alarms"}
    )

    token: Token | None = Field(None, description="Expo's token. It may be left out if there is `native`.")
    native: NativeInput | None = None
    muted_categories: Annotated[list[Name], Field(max_length=MAX_CATEGORIES)] | None = Field(
        None, description="The categories whose Android channel the user has blocked."
    )
    channels: Annotated[dict[Name, ChannelId], Field(max_length=MAX_CATEGORIES)] | None = Field(
        None, description="By category: the id of the Android channel that the app has made for it."
    )
    silenced_by: Annotated[SilencedBy, Word] | None = Field(
        None, description="Why the phone shows reminders without a sound. It gets its pushes all the same."
    )
    platform: Annotated[Literal["ios", "android", "web"], Word] | None = None
    timezone: ReportedZone = None
    locale: ReportedLocale = None
    permission: Annotated[Literal["granted", "denied"], Word] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.token or self.native):
            raise RefusedError("missing", "a device needs `token`, `native` or both", "/token")
        return self

    def login(self, user_id: str, device_id: str) -> Login:
        return Login(
            **self.model_dump(include={"token", "platform", "timezone", "locale", "silenced_by"}),
            user_id=user_id,
            device_id=device_id,
            native=self.native.native() if self.native else None,
            muted_categories=tuple(sorted(set(self.muted_categories or ()))) or None,
            channels=self.channels or None,
            permitted=self.permission != "denied",
        )

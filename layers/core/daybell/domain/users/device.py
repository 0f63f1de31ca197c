"""A device is a user's installation of the app, with the tokens that reach it."""

import hashlib
from collections.abc import Collection, Iterable
from datetime import datetime
from enum import StrEnum
from typing import Any, Literal, Self

from pydantic import (
    StrictBool,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from daybell.domain.errors import RefusedError
from daybell.domain.providers import ProviderName
from daybell.domain.record import Instant, Record
from daybell.domain.time.zones import may_replace
from daybell.domain.users.armed import Armed

MAX_ACTIVE_DEVICES = 10
MAX_RETIRED_DEVICES = 20


class Retirement(StrEnum):
    """Why a device no longer gets pushes."""

    LOGGED_OUT = "logged_out"
    PERMISSION_DENIED = "permission_denied"
    TOKEN_MOVED = "token_moved"
    TOO_MANY_DEVICES = "too_many_devices"
    DEVICE_NOT_REGISTERED = "device_not_registered"
    REPEATED_FAILURES = "repeated_failures"
    UNUSABLE_TOKEN = "unusable_token"
    RETIRED_BEFORE_IMPORT = "retired_before_import"


AWAITING_THE_PHONE = (
    Retirement.PERMISSION_DENIED,
    Retirement.DEVICE_NOT_REGISTERED,
    Retirement.REPEATED_FAILURES,
    Retirement.UNUSABLE_TOKEN,
)
"""A device that was retired for one of these is still logged in, so it may come back from the background."""

SilencedBy = Literal["provisional_permission", "sound_off"]


def fingerprint(token: str) -> str:
    """Hashes a token. Indexes and messages hold the hash, so that a database error can't quote the token."""
    return hashlib.blake2b(token.encode(), digest_size=16).hexdigest()


class NativeToken(Record):
    """The token that Apple or Google gave the app, with which a push needn't pass through Expo."""

    provider: Literal["apns", "fcm"]
    token: str
    sandbox: bool = False
    """For APNs: a development build's token, which only Apple's sandbox host knows."""


class Device(Record):
    user_id: str
    device_id: str
    token: str | None = None
    """Expo's. A device has this, `native` or both."""
    fingerprint: str
    """Of Expo's token or, without one, of the native token."""
    native: NativeToken | None = None
    native_fingerprint: str | None = None
    muted_categories: tuple[str, ...] | None = None
    """Those whose Android channel the user has blocked."""
    channels: dict[str, str] | None = None
    """By category: the Android channel that the app has made for it."""
    silenced_by: SilencedBy | None = None
    """Why the phone shows reminders without a sound. It gets its pushes all the same."""
    active: StrictBool
    active_since: Instant
    """When it last became active. Nothing earlier is planned for it. A change of token doesn't move this."""
    last_seen_at: Instant
    retired_at: Instant | None = None
    retired_reason: str | None = None
    platform: str | None = None
    timezone: str | None = None
    locale: str | None = None
    project: str | None = None
    """The token's Expo project, once Expo has refused a request for mixing it with another project's."""
    alarms: Armed | None = None
    """None until it reports any, and again once it is retired or has a new token."""

    @field_validator("alarms", mode="wrap")
    @classmethod
    def _read_alarms(cls, stored: Any, read: ValidatorFunctionWrapHandler) -> Any:
        """Damaged alarms count as none, so the device gets pushes. The revision lets the next write replace them."""
        try:
            return read(stored)
        except ValidationError:
            revision = stored.get("revision") if isinstance(stored, dict) else None
            return Armed(sequence=0, revision=revision if isinstance(revision, str) else None)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.token or self.native):
            raise ValueError("a device has no token")
        return self

    def __hash__(self) -> int:
        return hash((self.user_id, self.device_id, self.fingerprint))  # `channels` has no hash

    @property
    def fingerprints(self) -> set[str]:
        return {self.fingerprint, self.native_fingerprint or self.fingerprint}

    @property
    def native_provider(self) -> ProviderName | None:
        """The direct provider that can reach it. FCM can't reach an iPhone, as iOS shows no data-only message."""
        if not self.native or (self.native.provider, self.platform) == ("fcm", "ios"):
            return None
        return ProviderName(self.native.provider)

    @property
    def is_logged_in(self) -> bool:
        return self.active or self.retired_reason in AWAITING_THE_PHONE

    @property
    def is_android(self) -> bool:
        return self.platform == "android" or self.native_provider is ProviderName.FCM

    def continues(self, before: "Device | None") -> bool:
        """Whether it was active before and still is, with the same tokens. Only then do its alarms stay armed."""
        return bool(before and before.active and self.active and before.fingerprints == self.fingerprints)

    def repeats(self, before: "Device") -> bool:
        """Whether a login has changed nothing but when it was last seen."""
        return self == before.model_copy(update={"last_seen_at": self.last_seen_at, "alarms": self.alarms})

    def check_reachable(self) -> None:
        if not (self.token or self.native_provider):
            detail = "an iPhone shows no push from FCM, so it needs its Expo token or its APNs token"
            raise RefusedError("invalid_token", detail, "/native")

    def fingerprint_at(self, provider: ProviderName) -> str | None:
        return self.fingerprint if provider is ProviderName.EXPO else self.native_fingerprint

    def providers(self, direct: Collection[ProviderName]) -> list[ProviderName]:
        """Takes the direct providers that are configured. Returns those that can reach the device, the best first."""
        own = [name] if (name := self.native_provider) and name in direct else []
        return own + ([ProviderName.EXPO] if self.token else [])


class ActiveDevices:
    """The active devices of some users. `incomplete` has the ids of the users of whom one was set aside."""

    def __init__(self, devices: Iterable[Device], incomplete: Collection[str] = ()) -> None:
        self._incomplete = incomplete
        self._by_user: dict[str, list[Device]] = {}
        for device in devices:
            self._by_user.setdefault(device.user_id, []).append(device)

    def of(self, user_id: str) -> list[Device]:
        return self._by_user.get(user_id, [])

    def all(self) -> list[Device]:
        return [device for own in self._by_user.values() for device in own]

    def ids_of(self, user_id: str) -> list[str]:
        return [device.device_id for device in self.of(user_id)]

    def has_all_of(self, user_id: str) -> bool:
        return user_id not in self._incomplete


class Login(Record):
    """What a phone reports when it registers. A value that it couldn't determine is None."""

    user_id: str
    device_id: str
    token: str | None = None
    native: NativeToken | None = None
    muted_categories: tuple[str, ...] | None = None
    channels: dict[str, str] | None = None
    silenced_by: SilencedBy | None = None
    platform: str | None = None
    timezone: str | None = None
    locale: str | None = None
    permitted: bool = True

    def without_unset_zone(self, before: Device | None) -> Self:
        """A bare UTC from a device that has reported a place counts as no report.

        Otherwise the same place would count as a trip when the device next reports it.
        """
        is_unset = before and self.timezone and not may_replace(before.timezone, self.timezone)
        return self.model_copy(update={"timezone": None}) if is_unset else self

    def has_changed(self, name: Literal["timezone", "locale"], before: Device | None) -> bool:
        """Whether it reports a value that differs from what this device reported last time.

        Only a change is copied to the user. Otherwise a tablet left at home would undo the phone's trip.
        """
        return getattr(self, name) not in (None, getattr(before, name, None))

    def to_device(self, before: Device | None, now: datetime) -> Device:
        """Returns the device to store. Values that the phone couldn't determine stay as they were `before`.

        A token, a channel, a muted category or a silence that it no longer reports is gone.
        """
        native = self.native and fingerprint(self.native.token)
        known = (
            before.model_dump(by_alias=False, include={"platform", "timezone", "locale"}) if before else {}
        )
        return Device(
            **known | self.model_dump(by_alias=False, exclude_none=True, exclude={"permitted"}),
            fingerprint=fingerprint(self.token) if self.token else native or "",
            native_fingerprint=native,
            active=self.permitted,
            active_since=before.active_since if before and before.active else now,
            last_seen_at=now,
            retired_at=None if self.permitted else now,
            retired_reason=None if self.permitted else Retirement.PERMISSION_DENIED,
            project=before.project if before and before.token == self.token else None,
        )

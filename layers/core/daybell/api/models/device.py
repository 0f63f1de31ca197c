"""The body of a request that registers a device."""

from typing import Annotated, Literal

from daybell.api.models.fields import Input, ReportedLocale, ReportedZone, Token, Word
from daybell.domain.users.device import Login


class DeviceInput(Input):
    READ_ONLY = frozenset({"deviceId", "active", "lastSeenAt", "retiredAt", "retiredReason"})

    token: Token
    platform: Annotated[Literal["ios", "android", "web"], Word] | None = None
    timezone: ReportedZone = None
    locale: ReportedLocale = None
    permission: Annotated[Literal["granted", "denied"], Word] | None = None

    def login(self, user_id: str, device_id: str) -> Login:
        reported = self.model_dump(exclude={"permission"})
        return Login(**reported, user_id=user_id, device_id=device_id, permitted=self.permission != "denied")

"""The services that take a push to a phone. Expo is always there; the other two are the direct providers."""

from enum import StrEnum
from typing import Final, Literal, TypeGuard

ON_THE_DEVICE: Final = "device"
"""A message's provider if no push was sent, as the device held it as an alarm."""


class ProviderName(StrEnum):
    EXPO = "expo"
    APNS = "apns"
    FCM = "fcm"

    @property
    def shown(self) -> str:
        return {"expo": "Expo", "apns": "APNs", "fcm": "FCM"}[self]


MessageProvider = ProviderName | Literal["device"]


def is_direct(provider: MessageProvider | None) -> TypeGuard[ProviderName]:
    """Takes a message's provider. It has none before its first claim."""
    return provider not in (None, ProviderName.EXPO, ON_THE_DEVICE)

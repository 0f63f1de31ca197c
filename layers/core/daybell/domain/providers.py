"""The services that take a push to a phone. Expo is always there; the other two are the direct providers."""

from enum import StrEnum


class ProviderName(StrEnum):
    EXPO = "expo"
    APNS = "apns"
    FCM = "fcm"

    @property
    def shown(self) -> str:
        return {"expo": "Expo", "apns": "APNs", "fcm": "FCM"}[self]

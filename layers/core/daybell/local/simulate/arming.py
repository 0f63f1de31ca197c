"""Arms a device's alarms through the API, as the client does at a sync."""

from typing import Any
from urllib.parse import quote

from daybell.local.aws import gateway
from daybell.stages.invocation import Services

ListedAlarm = dict[str, Any]
"""An item of `GET /devices/{deviceId}/alarms`."""


class Arming:
    """One device's two requests."""

    def __init__(self, services: Services, user_id: str, device_id: str, sequence: int = 0) -> None:
        self._services, self._user_id, self.sequence = services, user_id, sequence
        self._path = f"/v1/me/devices/{quote(device_id, safe='')}/alarms"

    def fetch(self) -> gateway.ApiResponse:
        return gateway.call(self._services, "GET", self._path, user=self._user_id)

    def report(self, alarms: list[ListedAlarm]) -> gateway.ApiResponse:
        self.sequence += 1
        armed = [{"id": each["id"], "revision": each["revision"]} for each in alarms]
        body = {"sequence": self.sequence, "armed": armed}
        return gateway.call(self._services, "PUT", self._path, body, user=self._user_id)

"""The simulated phones that receive the sandbox's pushes."""

from collections.abc import Collection

from daybell.accounts.devices import log_in
from daybell.domain.errors import NotFoundError
from daybell.domain.users.device import Device, Login
from daybell.local.sandbox import Accepted, Sandbox
from daybell.settings import TIMEOUTS
from daybell.stages.invocation import Services


class Phones:
    """Installs and uninstalls the app on simulated phones, and reports what they show.

    `sandbox` is None when pushes go to --expo-url, and then there are no simulated phones.
    """

    def __init__(self, services: Services, sandbox: Sandbox | None) -> None:
        self.sandbox = sandbox
        self._services = services
        self._uninstalled: set[str] = set()

    def has_app(self, device: Device) -> bool:
        return device.token not in self._uninstalled

    def uninstall(self, user_id: str, device_id: str) -> None:
        """Removes the app. As with a real phone, Daybell only finds out from the next push's receipt."""
        token = self._device(user_id, device_id).token
        self._require_sandbox().uninstall(token)
        self._uninstalled.add(token)

    def install(self, user_id: str, device_id: str) -> None:
        """Installs the app again and registers its token, as an app does at every launch."""
        token = self._device(user_id, device_id).token
        self._require_sandbox().reinstall(token)
        self._uninstalled.discard(token)
        login = Login(user_id=user_id, device_id=device_id, token=token)
        log_in(self._services.start_invocation(TIMEOUTS["api"]), login)

    def shown(self, message_ids: Collection[str]) -> dict[str, Accepted]:
        """Returns, by message id, the pushes of these messages that reached a phone.

        A resend or a follow-up replaces the earlier push, because both have the same collapseId.
        """
        delivered = (each for each in self.sandbox.accepted if each.delivered) if self.sandbox else ()
        on_screen = {each.push.get("collapseId"): each for each in delivered}.values()
        named = ((each.push.get("data", {}).get("daybell", {}).get("messageId"), each) for each in on_screen)
        return {id_: each for id_, each in named if id_ in message_ids}

    def _require_sandbox(self) -> Sandbox:
        if self.sandbox is None:
            raise NotFoundError("pushes go to --expo-url, so there is no phone here")
        return self.sandbox

    def _device(self, user_id: str, device_id: str) -> Device:
        if device := self._services.db.devices.get(user_id, device_id):
            return device
        raise NotFoundError("the user has no such device")

"""The simulated phones that receive the sandboxes' pushes."""

from collections.abc import Collection

from daybell.accounts.devices import log_in
from daybell.domain.errors import NotFoundError
from daybell.domain.providers import ProviderName
from daybell.domain.users.device import Device, Login
from daybell.local.sandbox.combined import Delivery, Sandboxes
from daybell.settings import TIMEOUTS
from daybell.stages.invocation import Services

_REPORTED_AT_LAUNCH = {
    "user_id",
    "device_id",
    "token",
    "native",
    "muted_categories",
    "channels",
    "silenced_by",
}


class Phones:
    """Installs and uninstalls the app on simulated phones, and reports what they show.

    `elsewhere` are the providers whose pushes go to an address such as --expo-url. Their phones aren't simulated.
    """

    def __init__(self, services: Services, sandboxes: Sandboxes, elsewhere: Collection[ProviderName]) -> None:
        self.sandboxes = sandboxes
        self.elsewhere = elsewhere
        self._services = services
        self._uninstalled: set[str] = set()

    def has_app(self, device: Device) -> bool:
        return self._uninstalled.isdisjoint(device.fingerprints)

    def diverted_to(self, device: Device | None) -> str | None:
        """Returns the option that sends the device's pushes elsewhere. A device yet to be added would use Expo."""
        provider = device.providers(self.sandboxes.direct)[0] if device else ProviderName.EXPO
        return f"--{provider}-url" if provider in self.elsewhere else None

    def uninstall(self, user_id: str, device_id: str) -> None:
        """Removes the app. As with a real phone, Daybell only finds out at the next push."""
        device = self._simulated(user_id, device_id)
        self.sandboxes.uninstall(device)
        self._uninstalled |= device.fingerprints

    def install(self, user_id: str, device_id: str) -> None:
        """Installs the app again and registers its tokens, as an app does at every launch."""
        device = self._simulated(user_id, device_id)
        self.sandboxes.reinstall(device)
        self._uninstalled -= device.fingerprints
        login = Login(**device.model_dump(by_alias=False, include=_REPORTED_AT_LAUNCH))
        log_in(self._services.start_invocation(TIMEOUTS["api"]), login)

    def received(self, message_ids: Collection[str]) -> list[Delivery]:
        """Returns the pushes of these messages that a phone showed, oldest first."""
        shown = (each for each in self.sandboxes.accepted if each.delivered and not each.silent)
        return [each for each in shown if each.message_id in message_ids]

    def _simulated(self, user_id: str, device_id: str) -> Device:
        if not (device := self._services.db.devices.get(user_id, device_id)):
            raise NotFoundError("the user has no such device")
        if option := self.diverted_to(device):
            raise NotFoundError(f"pushes go to {option}, so there is no phone here")
        return device

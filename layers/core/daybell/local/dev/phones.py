"""The pretend phones that get the sandboxes' pushes, and what a person can do with one."""

import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime
from http import HTTPStatus
from urllib.parse import quote

from daybell.accounts.devices import log_in
from daybell.adapters.mongo.devices import device_key
from daybell.domain.errors import ConflictError, NotFoundError
from daybell.domain.messages.events import EventType
from daybell.domain.providers import ProviderName
from daybell.domain.users.device import Device, Login
from daybell.local.aws import gateway
from daybell.local.aws.bus import LocalBus
from daybell.local.dev.handset import Handset, Press
from daybell.local.dev.memory import Memory, Table
from daybell.local.dev.pushes import PushLog
from daybell.local.sandbox.combined import Sandboxes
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
    """`elsewhere` are the providers whose pushes go to an address such as --expo-url. Their phones aren't here."""

    def __init__(
        self,
        services: Services,
        sandboxes: Sandboxes,
        bus: LocalBus,
        memory: Memory,
        elsewhere: Collection[ProviderName] = (),
    ) -> None:
        self.elsewhere = elsewhere
        self.pushes = PushLog(services, sandboxes, memory)
        self._services, self._sandboxes, self._bus = services, sandboxes, bus
        self._lock = threading.RLock()
        self._events_seen = len(bus.events_since(0))
        self._handsets = Table(memory, "handset", Handset)
        self._busy_at = {
            (each.user_id, each.device_id): at for each in self._handsets.all() if (at := each.busy_at)
        }
        """When each phone that uses alarms next rings or syncs."""
        self._uninstalled = Table(memory, "uninstalled", Device)
        """Keyed by each token's fingerprint, so that the token stays dead even if another user registers it."""
        self.all_arrive = not elsewhere
        """True for as long as no push can have had an error in its receipt."""
        self._restore_the_sandboxes()

    @property
    def busy_at(self) -> datetime | None:
        """When a phone next does something by itself."""
        return min(self._busy_at.values(), default=None)

    def handset(self, user_id: str, device_id: str) -> Handset:
        return self._handsets.get(device_key(user_id, device_id)) or Handset(user_id, device_id)

    def has_app(self, device: Device) -> bool:
        return not any(map(self._uninstalled.get, device.fingerprints))

    def diverted_to(self, device: Device | None) -> str | None:
        """Returns the option that sends the device's pushes elsewhere. A device yet to be added would use Expo."""
        provider = device.providers(self._sandboxes.direct)[0] if device else ProviderName.EXPO
        return f"--{provider}-url" if provider in self.elsewhere else None

    def catch_up(self) -> None:
        """Hands the new pushes to their phones, and lets the phones ring and sync."""
        with self._lock:
            for push in self.pushes.collect():
                self.all_arrive &= push.delivered
                if push.delivered and push.user_id and push.device_id:
                    with self._using(push.user_id, push.device_id) as handset:
                        handset.get_push(push, push.at)
            self._forget_the_erased()
            now = self._services.clock.now()
            for key in [key for key, at in self._busy_at.items() if at <= now]:
                with self._using(*key):
                    pass

    def renew_alarms(self) -> None:
        """Call it after every write. A real app renews its alarms after its own writes, and any may stand for one."""
        with self._lock:
            self.catch_up()
            for key in list(self._busy_at):
                with self._using(*key) as handset:
                    handset.look_for_changes(self._services)

    def switch(self, user_id: str, device_id: str, *, online: bool | None, alarms: bool | None) -> None:
        if not self.has_app(self._simulated(user_id, device_id)):
            raise ConflictError("no_app", "the app is uninstalled; install it first")
        with self._using(user_id, device_id) as handset:
            handset.change(self._services.clock.now(), online=online, alarms=alarms)
            if handset.is_online:
                presses, handset.outbox = handset.outbox, []
                for press in presses:  # As in the client, one that is refused is dropped.
                    self._send(user_id, press)

    def press_done(self, user_id: str, device_id: str, message_id: str) -> gateway.ApiResponse:
        """Returns the API's answer. In flight mode the press waits, and the answer is 202."""
        self._simulated(user_id, device_id)
        with self._using(user_id, device_id) as handset:
            shown = next((each for each in handset.tray if each.about["messageId"] == message_id), None)
            if not (shown and shown.can_be_done):
                raise NotFoundError("the phone shows no such notification with a Done button")
            press = Press(self._services.clock.now(), shown)
            if handset.is_online:
                return self._send(user_id, press)
            handset.outbox.append(press)
            return gateway.ApiResponse(HTTPStatus.ACCEPTED, None)

    def uninstall(self, user_id: str, device_id: str) -> None:
        """Removes the app. As with a real phone, Daybell only finds out at the next push."""
        device = self._simulated(user_id, device_id)
        with self._using(user_id, device_id) as handset:
            self._sandboxes.uninstall(device)
            for fingerprint in device.fingerprints:
                self._uninstalled.put(device, key=fingerprint)
            handset.uninstall()

    def install(self, user_id: str, device_id: str) -> None:
        """Installs the app again and registers its tokens, as an app does at every launch. That needs a network."""
        device = self._simulated(user_id, device_id)
        self._sandboxes.reinstall(device)
        for fingerprint in device.fingerprints:
            self._uninstalled.remove(fingerprint)
        login = Login(**device.model_dump(by_alias=False, include=_REPORTED_AT_LAUNCH))
        log_in(self._services.start_invocation(TIMEOUTS["api"]), login)
        self.switch(user_id, device_id, online=True, alarms=None)

    def _restore_the_sandboxes(self) -> None:
        """They start empty, but Daybell may still ask for the receipts of pushes from before a restart."""
        for device in self._uninstalled.all():
            self._sandboxes.uninstall(device)
        for push in self.pushes.kept.all():
            self.all_arrive &= push.delivered
            if push.ticket:
                self._sandboxes.expo.restore_receipt(
                    push.ticket, push.token, push.at, delivered=push.delivered
                )

    @contextmanager
    def _using(self, user_id: str, device_id: str) -> Iterator[Handset]:
        """Yields the phone. Afterwards the phone rings and syncs if that is due, and is kept."""
        with self._lock:
            handset = self.handset(user_id, device_id)
            yield handset
            handset.ring_alarms(self._services.clock.now())
            handset.sync_if_due(self._services)
            self._handsets.put(handset, key=device_key(user_id, device_id), user_id=user_id)
            self._busy_at.pop((user_id, device_id), None)
            if handset.busy_at:
                self._busy_at[user_id, device_id] = handset.busy_at

    def _send(self, user_id: str, press: Press) -> gateway.ApiResponse:
        """Done on a group's alarm leaves out any drug that has joined the group since the phone armed it."""
        about, body = press.shown.about, dict[str, object](givenAt=press.at.isoformat())
        if press.shown.is_alarm and "labels" in about and (user := self._services.db.users.get(user_id)):
            body["except"] = [each.label for each in user.reminders if each.label not in about["labels"]]
        path = f"/v1/me/reminders/{about['label']}/done/{about['localDate']}/{quote(about['slot'])}"
        return gateway.call(self._services, "PUT", path, body, user=user_id)

    def _forget_the_erased(self) -> None:
        for event in self._bus.events_since(self._events_seen):
            self._events_seen += 1
            if event.type is EventType.ERASED:
                self._handsets.remove_user(event.user_id)
                self._busy_at = {key: at for key, at in self._busy_at.items() if key[0] != event.user_id}

    def _simulated(self, user_id: str, device_id: str) -> Device:
        if not (device := self._services.db.devices.get(user_id, device_id)):
            raise NotFoundError("the user has no such device")
        if option := self.diverted_to(device):
            raise NotFoundError(f"pushes go to {option}, so there is no phone here")
        return device

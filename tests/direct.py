"""A world with APNs and FCM beside Expo, and words for devices that have a native token."""

from contextlib import ExitStack
from hashlib import sha256

import pytest

from daybell.local.sandbox.direct import ApnsSandbox, FcmSandbox
from daybell.local.simulate.simulation import VirtualClock
from tests.sandbox_faults import every_fault_fires
from tests.world import World, at

on_each_provider = pytest.mark.parametrize("provider", ["apns", "fcm"])


def native_token(name):
    return sha256(name.encode()).hexdigest()


class DirectWorld(World):
    def __init__(self, uri, *, start="08:50", tls=None, **options):
        clock, self._stack = VirtualClock(at(start)), ExitStack()
        self.direct = {"apns": ApnsSandbox(clock.now, tls=tls), "fcm": FcmSandbox(clock.now, tls=tls)}
        for sandbox in self.direct.values():
            self._stack.enter_context(sandbox)
            self._stack.enter_context(every_fault_fires(sandbox))
        urls = {f"{name}_url": sandbox.url for name, sandbox in self.direct.items()}
        super().__init__(uri, clock=clock, **urls | options)

    def __exit__(self, *error):
        super().__exit__(*error)
        self._stack.__exit__(*error)

    def register_native(self, provider, user="u1", device="d1", *, expo=True, **fields):
        native = {"provider": provider, "token": native_token(f"{user}-{device}")}
        return self.register(user, device, **{"native": native} | ({} if expo else {"token": None}) | fields)

    def native_crowd(self, provider, size, *times, expo=True, first=0, **fields):
        for number in range(first, first + size):
            self.register_native(provider, f"u{number}", expo=expo)
            self.remind(*times, user=f"u{number}", **fields)

    def taken(self):
        """How many pushes each provider has accepted. One that has none is left out."""
        sandboxes = {"expo": self.sandbox, **self.direct}
        return {name: len(each.accepted) for name, each in sandboxes.items() if each.accepted}

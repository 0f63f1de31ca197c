"""The sandboxes of all three providers as one, which is how `daybell dev` and `daybell simulate` use them."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Self

from daybell.domain.providers import ProviderName
from daybell.domain.users.device import Device
from daybell.local.sandbox.direct import ApnsSandbox, DirectPush, DirectSandbox, FcmSandbox
from daybell.local.sandbox.records import Accepted
from daybell.local.sandbox.service import Sandbox


@dataclass(frozen=True, slots=True)
class Delivery:
    """A push that one of the providers accepted."""

    at: datetime
    provider: ProviderName
    token: str
    push: dict[str, Any]
    """As the provider got it."""
    content: dict[str, Any]
    """The `title`, `body`, `data` and `collapseId` that the phone gets, whichever way it came."""
    expires_at: datetime
    """Until then, the provider holds it for a phone that is offline."""
    ticket: str | None = None
    delivered: bool = True
    """False if Expo's receipt is an error."""
    silent: bool = False
    """It only wakes the app, and the phone shows nothing."""

    @property
    def message_id(self) -> str | None:
        found: str | None = (self.content["data"] or {}).get("daybell", {}).get("messageId")
        return found


class Sandboxes:
    def __init__(self, expo: Sandbox, now: Callable[[], datetime]) -> None:
        self.expo = expo
        self.direct: dict[ProviderName, DirectSandbox] = {
            ProviderName.APNS: ApnsSandbox(now),
            ProviderName.FCM: FcmSandbox(now),
        }
        self._log: list[Delivery] = []
        self._logged = dict.fromkeys(ProviderName, 0)
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        with ExitStack() as started:
            started.enter_context(self.expo)
            for sandbox in self.direct.values():
                started.enter_context(sandbox)
            self._started = started.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._started.close()

    @property
    def settings(self) -> dict[str, Any]:
        """The fields of Settings that send each provider's pushes here."""
        return {"expo_url": self.expo.url} | {f"{name}_url": each.url for name, each in self.direct.items()}

    @property
    def accepted(self) -> list[Delivery]:
        return self.accepted_since(0)

    def accepted_since(self, index: int) -> list[Delivery]:
        """A push keeps its place in the log, so a reader can go on from where it stopped."""
        with self._lock:
            new = [_through_expo(each) for each in self.expo.accepted_since(self._logged[ProviderName.EXPO])]
            for name, sandbox in self.direct.items():
                new += [_direct(name, each) for each in sandbox.accepted_since(self._logged[name])]
            for delivery in sorted(new, key=lambda each: each.at):
                self._log.append(delivery)
                self._logged[delivery.provider] += 1
            return self._log[index:]

    def reset(self) -> None:
        with self._lock:
            self.expo.reset()
            for sandbox in self.direct.values():
                sandbox.reset()
            self._log, self._logged = [], dict.fromkeys(ProviderName, 0)

    def uninstall(self, device: Device) -> None:
        for sandbox, token in self._tokens(device):
            sandbox.uninstall(token)

    def reinstall(self, device: Device) -> None:
        for sandbox, token in self._tokens(device):
            sandbox.reinstall(token)

    def _tokens(self, device: Device) -> list[tuple[Sandbox | DirectSandbox, str]]:
        tokens: list[tuple[Sandbox | DirectSandbox, str]] = (
            [(self.expo, device.token)] if device.token else []
        )
        if device.native:
            tokens.append((self.direct[ProviderName(device.native.provider)], device.native.token))
        return tokens


def _through_expo(accepted: Accepted) -> Delivery:
    push = accepted.push
    content = {name: push.get(name) for name in ("title", "body", "data", "collapseId")}
    return Delivery(
        accepted.at,
        ProviderName.EXPO,
        push["to"],
        push,
        content,
        accepted.at + timedelta(seconds=push.get("ttl", 0)),
        accepted.ticket,
        accepted.delivered,
        accepted.is_silent,
    )


def _direct(provider: ProviderName, push: DirectPush) -> Delivery:
    return Delivery(
        push.at, provider, push.token, push.payload, push.content, push.expires_at, silent=push.is_silent
    )

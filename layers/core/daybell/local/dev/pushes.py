"""The pushes that the sandboxes have accepted, kept through a restart."""

from datetime import datetime
from typing import Any

from daybell.domain.providers import ProviderName
from daybell.domain.record import Record
from daybell.local.dev.memory import Memory, Table
from daybell.local.sandbox.combined import Delivery, Sandboxes
from daybell.stages.invocation import Services


class SentPush(Record):
    """A `Delivery` with its user and device. These are None if it has no message, like a device's last silent push."""

    at: datetime
    provider: ProviderName
    token: str
    push: dict[str, Any]
    content: dict[str, Any]
    ticket: str | None
    delivered: bool
    silent: bool
    expires_at: datetime
    message_id: str | None
    user_id: str | None = None
    device_id: str | None = None


class PushLog:
    def __init__(self, services: Services, sandboxes: Sandboxes, memory: Memory) -> None:
        self._messages, self._sandboxes = services.db.messages, sandboxes
        self.kept = Table(memory, "push", SentPush)
        self._collected = 0

    def collect(self) -> list[SentPush]:
        """Keeps and returns what the sandboxes have accepted since the last call."""
        accepted = self._sandboxes.accepted_since(self._collected)
        ids = [each.message_id for each in accepted if each.message_id]
        owners = {
            each.id: {"user_id": each.user_id, "device_id": each.device_id}
            for each in self._messages.in_any_status(dict.fromkeys(ids))
        }
        pushes = [_sent(each, owners.get(each.message_id or "", {})) for each in accepted]
        for push in pushes:
            self.kept.put(push, user_id=push.user_id)
        self._collected += len(accepted)
        return pushes


def _sent(delivery: Delivery, owner: dict[str, str]) -> SentPush:
    push = SentPush.model_validate(delivery, from_attributes=True)
    return push.model_copy(update=owner)

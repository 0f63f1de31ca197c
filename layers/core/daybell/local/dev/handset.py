"""One pretend phone of `daybell dev`: its tray, and what waits for its network."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self

from daybell.domain.messages.kinds import Kind
from daybell.local.dev.pushes import SentPush
from daybell.local.simulate.arming import ListedAlarm
from daybell.local.simulate.phone import Phone, time_of

_TRAY_SIZE = 50


@dataclass
class Shown:
    """A notification in the tray."""

    at: datetime
    content: dict[str, Any]
    """Its `title`, `body`, `data` and `collapseId`."""
    is_alarm: bool = False

    @classmethod
    def of_alarm(cls, alarm: ListedAlarm) -> Self:
        content = {name: alarm[name] for name in ("title", "body", "data")} | {"collapseId": alarm["id"]}
        return cls(time_of(alarm), content, is_alarm=True)

    @property
    def about(self) -> dict[str, Any]:
        about: dict[str, Any] = self.content["data"]["daybell"]
        return about

    @property
    def can_be_done(self) -> bool:
        return self.about["kind"] in (Kind.REMINDER, Kind.SNOOZE, Kind.FOLLOW_UP)


@dataclass
class Press:
    """A press of Done that hasn't reached Daybell."""

    at: datetime
    shown: Shown


@dataclass
class Handset(Phone):
    tray: list[Shown] = field(default_factory=list)
    """Oldest first."""
    incoming: list[SentPush] = field(default_factory=list)
    """The pushes that their provider holds while the phone is in flight mode."""
    outbox: list[Press] = field(default_factory=list)

    def get_push(self, push: SentPush, at: datetime) -> None:
        if not self.is_online:
            self.incoming = [*(each for each in self.incoming if each.expires_at > at), push]
        elif push.silent:
            self.receive(Kind(push.content["data"]["daybell"]["kind"]), at)
        else:
            self.ring_alarms(at)
            self._show(Shown(at, push.content))

    def ring_alarms(self, now: datetime) -> None:
        for alarm in self.take_due_alarms(now):
            self._show(Shown.of_alarm(alarm))

    def change(self, now: datetime, *, online: bool | None = None, alarms: bool | None = None) -> None:
        super().change(now, online=online, alarms=alarms)
        incoming, self.incoming = self.incoming, []
        for push in incoming:
            if push.expires_at > now:
                self.get_push(push, now)

    def uninstall(self) -> None:
        self.tray, self.incoming, self.outbox, self.alarms, self.sync_at = [], [], [], [], None

    def _show(self, shown: Shown) -> None:
        """A resend or a follow-up replaces the earlier notification, because both have the same collapseId."""
        others = [each for each in self.tray if each.content["collapseId"] != shown.content["collapseId"]]
        self.tray = [*others, shown][-_TRAY_SIZE:]

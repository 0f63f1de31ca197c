"""A pretend phone, in a scenario or under `daybell dev`. It can lose its network, and hold alarms."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from http import HTTPStatus

from daybell.domain.messages.kinds import Kind
from daybell.local.simulate.arming import Arming, ListedAlarm
from daybell.stages.invocation import Services

_SYNC_EVERY = timedelta(hours=24)


def time_of(alarm: ListedAlarm) -> datetime:
    return datetime.fromisoformat(alarm["at"])


@dataclass
class Phone:
    """It loses no alarm, and while it is online no silent push. A real one can lose both."""

    user_id: str
    device_id: str
    is_online: bool = True
    uses_alarms: bool = False
    alarms: list[ListedAlarm] = field(default_factory=list)
    """Soonest first."""
    sync_at: datetime | None = None
    sequence: int = 0
    """That of its last report."""

    @property
    def busy_at(self) -> datetime | None:
        """When it next rings or syncs."""
        instants = [*map(time_of, self.alarms[:1]), self.sync_at if self.is_online else None]
        return min(filter(None, instants), default=None)

    def change(self, now: datetime, *, online: bool | None = None, alarms: bool | None = None) -> None:
        """None leaves a setting as it is. The phone then syncs as soon as it has a network."""
        if self.uses_alarms or alarms:
            self.sync_at = now
        self.is_online = self.is_online if online is None else online
        self.uses_alarms = self.uses_alarms if alarms is None else alarms
        if not self.uses_alarms:
            self.alarms = []

    def receive(self, kind: Kind, now: datetime) -> None:
        if self.is_online and kind is Kind.ALARMS_ENDED:
            self.alarms = []
        elif self.is_online and self.uses_alarms and kind is Kind.ALARMS_CHANGED:
            self.sync_at = now

    def take_due_alarms(self, now: datetime) -> list[ListedAlarm]:
        due = [each for each in self.alarms if time_of(each) <= now]
        del self.alarms[: len(due)]
        return due

    def sync_if_due(self, services: Services) -> bool:
        """Returns whether it did."""
        now = services.clock.now()
        if not (self.is_online and self.sync_at and self.sync_at <= now):
            return False
        self.sync_at = now + _SYNC_EVERY if self.uses_alarms else None
        arming = self._arming(services)
        status, listed = arming.fetch()
        if status == HTTPStatus.OK:
            self.alarms = listed["items"] if self.uses_alarms else []
            arming.report(self.alarms)
            self.sequence = arming.sequence
        elif status == HTTPStatus.NOT_FOUND:
            self.alarms, self.sync_at = [], None
        return True

    def look_for_changes(self, services: Services) -> None:
        """Makes a sync due if the list has changed. A report that isn't needed would use up the limit on writes."""
        if (
            self.is_online
            and self.sync_at
            and self._arming(services).fetch().body.get("items") != self.alarms
        ):
            self.sync_at = services.clock.now()

    def _arming(self, services: Services) -> Arming:
        return Arming(services, self.user_id, self.device_id, self.sequence)

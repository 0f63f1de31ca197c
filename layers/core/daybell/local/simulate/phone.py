"""A phone in a scenario. It can lose its network, and hold alarms."""

from datetime import datetime, timedelta
from http import HTTPStatus

from daybell.domain.messages.kinds import Kind
from daybell.local.simulate.arming import Arming, ListedAlarm
from daybell.stages.invocation import Services

_SYNC_EVERY = timedelta(hours=24)


def time_of(alarm: ListedAlarm) -> datetime:
    return datetime.fromisoformat(alarm["at"])


class Phone:
    """It loses no alarm, and while it is online no silent push. A real one can lose both."""

    def __init__(self, services: Services, user_id: str, device_id: str) -> None:
        self.user_id, self.device_id = user_id, device_id
        self.is_online, self.uses_alarms = True, False
        self.alarms: list[ListedAlarm] = []
        """Soonest first."""
        self._clock, self._arming = services.clock, Arming(services, user_id, device_id)
        self._sync_at: datetime | None = None

    @property
    def busy_at(self) -> datetime | None:
        """When it next rings or syncs."""
        instants = [*map(time_of, self.alarms[:1]), self._sync_at if self.is_online else None]
        return min(filter(None, instants), default=None)

    def change(self, *, online: bool | None, alarms: bool | None) -> None:
        """None leaves a setting as it is. The phone then syncs as soon as it has a network."""
        if self.uses_alarms or alarms:
            self._sync_at = self._clock.now()
        self.is_online = self.is_online if online is None else online
        self.uses_alarms = self.uses_alarms if alarms is None else alarms
        if not self.uses_alarms:
            self.alarms = []

    def receive(self, kind: Kind) -> None:
        if self.is_online and kind is Kind.ALARMS_ENDED:
            self.alarms = []
        elif self.is_online and self.uses_alarms and kind is Kind.ALARMS_CHANGED:
            self._sync_at = self._clock.now()

    def take_due_alarms(self) -> list[ListedAlarm]:
        due = [each for each in self.alarms if time_of(each) <= self._clock.now()]
        del self.alarms[: len(due)]
        return due

    def sync_if_due(self) -> bool:
        """Returns whether it did."""
        now = self._clock.now()
        if not (self.is_online and self._sync_at and self._sync_at <= now):
            return False
        self._sync_at = now + _SYNC_EVERY if self.uses_alarms else None
        status, listed = self._arming.fetch()
        if status == HTTPStatus.OK:
            self.alarms = listed["items"] if self.uses_alarms else []
            self._arming.report(self.alarms)
        elif status == HTTPStatus.NOT_FOUND:
            self.alarms, self._sync_at = [], None
        return True

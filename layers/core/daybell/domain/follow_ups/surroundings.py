"""All that a review depends on, besides the watch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from daybell.domain.follow_ups.watch import Watch
from daybell.domain.messages.message import Message
from daybell.domain.messages.recent_messages import RecentMessages
from daybell.domain.rules.operator_pauses import OperatorPauses
from daybell.domain.rules.preferences import Preferences
from daybell.domain.users.device import ActiveDevices


@dataclass(frozen=True, slots=True)
class Surroundings:
    preferences: Preferences
    operator_pauses: OperatorPauses
    recent: RecentMessages
    own_messages: Sequence[Message]
    """The occurrence's first pushes and snoozes. They are read only until it has rung."""
    devices: ActiveDevices
    """Of the user and of their caregivers."""
    to_caregivers: Mapping[str, Message]
    """By id, the alerts and all-clears of watches that have been escalated."""
    joined: Mapping[str, Watch]
    """By id, the watches that those alerts are about."""
    now: datetime

    @property
    def this_minute(self) -> datetime:
        return whole_minute(self.now)


def whole_minute(instant: datetime) -> datetime:
    return instant.replace(second=0, microsecond=0)

"""The arithmetic of Expo's rate limit.

Expo doesn't say how it measures a second, so this keeps to the strictest reading: no sliding second
holds more than the limit. Requests leave on ticks, a little more than 1/n of a second apart, and a tick
carries at most 1/n of the limit.
"""

import math
from datetime import datetime, timedelta
from typing import NamedTuple

from daybell.domain.frame import GROUP_SIZE

_SECOND_MS = 1032
"""A second, and the 3% by which one request may arrive later than planned without crowding the next."""


class Lane(NamedTuple):
    name: str
    tick: timedelta
    permits: int
    """On each tick."""


class Permit(NamedTuple):
    at: datetime
    count: int
    probe: bool = False
    """The one message that finds out whether an outage is over."""


def lane(name: str, per_second: int) -> Lane:
    ticks = math.ceil(per_second / GROUP_SIZE)
    return Lane(name, timedelta(milliseconds=math.ceil(_SECOND_MS / ticks)), per_second // ticks)

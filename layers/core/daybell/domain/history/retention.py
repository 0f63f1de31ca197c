"""How long the history shows an occurrence. MongoDB deletes what has expired only after a while."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple


class Retention(NamedTuple):
    start: datetime
    """Nothing that was due before this is shown."""
    unwanted_start: datetime
    """The same for what was silenced and has no answer, unless its category is urgent."""
    urgent_categories: Sequence[str]

    def keeps(self, scheduled_at: datetime, category: str, *, never_wanted: bool) -> bool:
        is_brief = never_wanted and category not in self.urgent_categories
        return scheduled_at >= (max(self.start, self.unwanted_start) if is_brief else self.start)

"""Which instant a data folder has reached. Daybell's data can't be opened at an earlier one."""

from datetime import datetime
from pathlib import Path

from daybell.domain.errors import ConfigError
from daybell.local.dev.memory import Memory, Table


class FolderTime:
    """Only a stopped clock is noted. A folder with no note was last used in real time, so it has reached now."""

    def __init__(self, memory: Memory) -> None:
        self._instants = Table(memory, "clock", datetime)

    def note(self, now: datetime) -> None:
        self._instants.put(now, key="now")

    def begin(self, clock: datetime | None, real_now: datetime, *, used_folder: Path | None) -> datetime:
        """Returns the instant to start at. With the same `clock` as last time, that is where the clock was left."""
        reached = self._instants.get("now") or real_now
        start = reached if clock and clock == self._instants.get("start") else clock or real_now
        if used_folder and start < reached:
            raise ConfigError(
                f"the data in {used_folder} has reached {instant_text(reached)}, so it can't be opened at "
                f"{instant_text(start)}. Pass another --data-dir, or delete that folder."
            )
        self._instants.remove("start")
        self._instants.remove("now")
        if clock:
            self._instants.put(clock, key="start")
            self.note(start)
        return start


def instant_text(instant: datetime) -> str:
    return instant.isoformat(timespec="milliseconds").removesuffix("+00:00").removesuffix(".000") + "Z"

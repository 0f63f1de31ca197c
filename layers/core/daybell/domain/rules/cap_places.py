"""Places under the daily cap. An occurrence takes one, and a group's occurrences at one slot share one."""

from daybell.domain.occurrences.ids import OccurrenceId
from daybell.domain.users.user import User


class CapPlaces:
    def __init__(self, user: User) -> None:
        self._groups = {each.label: each.group for each in user.reminders if each.group}

    def of(self, occurrence: OccurrenceId) -> OccurrenceId:
        group = self._groups.get(occurrence.label)
        return OccurrenceId(group, occurrence.local_date, occurrence.slot) if group else occurrence

    def of_all(self, occurrences: set[OccurrenceId]) -> set[OccurrenceId]:
        return set(map(self.of, occurrences)) if self._groups else occurrences

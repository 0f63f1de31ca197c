"""What consumers must agree on for one user: the daily cap's count, and whose turn each wording is.

Two reminders can be due at one instant on different queues. Each consumer writes its entry here, guarded
by the stamp it read, before it sends; the one that loses reads again.
"""

from datetime import date
from typing import Self

from daybell.domain.record import Record
from daybell.domain.time.schedule import DAY

_TURNS_KEPT = 4  # for each template: enough that an occurrence's other devices still find its turn


class Turn(Record):
    occurrence: str
    template: str
    number: int


class SendState(Record):
    stamp: str | None = None
    counted: tuple[str, ...] = ()
    """The keys of the occurrences let through under the cap. A key begins with its local date."""
    turns: tuple[Turn, ...] = ()

    def counted_on(self, day: date) -> set[str]:
        return {key for key in self.counted if key.startswith(str(day))}

    def counting(self, occurrence: str, day: date) -> Self:
        if occurrence in self.counted:
            return self
        recent = (key for key in self.counted if key >= str(day - 2 * DAY))
        return self.model_copy(update={"counted": (*recent, occurrence)})

    def taking_turn(self, occurrence: str, template: str) -> tuple[Self, int]:
        """The same number for every device and retry of an occurrence, and the next for a new one."""
        own = [turn for turn in self.turns if turn.template == template]
        if taken := next((turn for turn in own if turn.occurrence == occurrence), None):
            return self, taken.number
        new = Turn(occurrence=occurrence, template=template, number=own[-1].number + 1 if own else 0)
        others = [turn for turn in self.turns if turn.template != template]
        return self.model_copy(update={"turns": (*others, *[*own, new][-_TURNS_KEPT:])}), new.number

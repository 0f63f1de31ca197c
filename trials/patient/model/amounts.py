"""How much of a drug each dose is, which the API calls `dose`."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from trials.patient.model.schedules import WEEKDAYS, Dated, Dose, Schedule


@dataclass(frozen=True)
class Amounts:
    """The first of the exceptions that fits counts. Each is a condition and its amount."""

    usual: str
    by_number: tuple[int, str] | None = None
    until: tuple[date, str] | None = None
    by_weekday: tuple[int, str] | None = None

    def of(self, dose: Dose) -> str:
        if self.by_number and dose.number == self.by_number[0]:
            return self.by_number[1]
        if self.until and dose.day <= self.until[0]:
            return self.until[1]
        if self.by_weekday and dose.day.weekday() == self.by_weekday[0]:
            return self.by_weekday[1]
        return self.usual

    def body(self, schedule: Schedule) -> str | list[dict[str, Any]]:
        """As the API takes them. `dateTimes` demands an entry for each of its slots and dates, if any has one."""
        entries: list[dict[str, Any]] = []
        if self.until:
            entries.append({"text": self.until[1], "until": str(self.until[0])})
        if self.by_weekday:
            weekday, text = self.by_weekday
            entries.append({"text": text, "weekdays": [WEEKDAYS[weekday]]})
        if self.by_number:
            number, text = self.by_number
            others = {name for each in range(3) for name in schedule.names(each) if each != number}
            entries[:0] = [{"text": text, "slot": name} for name in sorted(schedule.names(number))]
            entries += [{"text": self.usual, "slot": name} for name in sorted(others)]
        if self.by_weekday and isinstance(schedule, Dated):
            entries[:0] = [
                {
                    "text": self.of(Dose(day, number)),
                    "slot": f"{each:%H:%M}",
                    "from": str(day),
                    "until": str(day),
                }
                for day, times in schedule.dates.items()
                for number, each in enumerate(times)
            ]
        return [*entries, {"text": self.usual}] if entries else self.usual

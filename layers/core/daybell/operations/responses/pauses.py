"""What is paused."""

from typing import Self

from pydantic import Field

from daybell.domain.catalog import Catalog
from daybell.domain.record import Record
from daybell.domain.rules.operator_pauses import EVERYTHING, OperatorPauses


class Pauses(Record):
    paused: list[str] = Field(description="Categories of which nothing is sent.")
    sending: list[str]

    @classmethod
    def of(cls, operator_pauses: OperatorPauses, catalog: Catalog) -> Self:
        """Sorts the categories into paused and sending.

        A category that was paused and then removed from daybell.toml is still listed, so that it can be resumed.
        """
        names = sorted({*catalog.categories, *operator_pauses.paused} - {EVERYTHING})
        paused = [name for name in names if operator_pauses.is_paused(name)]
        return cls(paused=paused, sending=[name for name in names if name not in paused])

    def in_words(self) -> str:
        if not self.paused:
            return "Nothing is paused."
        if not self.sending:
            return "Everything is paused."
        return f"Paused: {', '.join(self.paused)}. Sending: {', '.join(self.sending)}."

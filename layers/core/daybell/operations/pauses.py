"""What is paused, as an operator sees it."""

from typing import Self

from pydantic import Field

from daybell.domain.catalog import Catalog
from daybell.domain.record import Record
from daybell.domain.sending.switches import EVERYTHING, Switches


class Pauses(Record):
    paused: list[str] = Field(description="Categories of which nothing is sent.")
    sending: list[str]

    @classmethod
    def of(cls, switches: Switches, catalog: Catalog) -> Self:
        """A category that was paused and then taken out of the file is still paused, so it is still listed."""
        names = sorted({*catalog.categories, *switches.paused} - {EVERYTHING})
        paused = [name for name in names if switches.is_paused(name)]
        return cls(paused=paused, sending=[name for name in names if name not in paused])

    def in_words(self) -> str:
        if not self.paused:
            return "Nothing is paused."
        if not self.sending:
            return "Everything is paused."
        return f"Paused: {', '.join(self.paused)}. Sending: {', '.join(self.sending)}."

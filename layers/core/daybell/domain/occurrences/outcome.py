"""What became of an occurrence's own push, over all of the user's devices."""

from collections.abc import Iterable
from datetime import datetime
from typing import Self

from pydantic import Field

from daybell.domain.occurrences.ids import DatedSlot, StoredDatedSlot
from daybell.domain.occurrences.meanings import Ending, meaning_of
from daybell.domain.occurrences.shown import Shown, ShownLater, shown
from daybell.domain.record import Instant, Record


class OccurrenceOutcome(Record):
    ending: Ending
    """It comes first, because MongoDB's `$max` compares two outcomes field by field."""
    scheduled_at: Instant
    category: str
    reason: str | None = None
    replaces: tuple[StoredDatedSlot, ...] | None = None
    """The slots that an edit had turned into this one."""
    can_back_off: bool | None = Field(None, exclude=True)
    """As on its message. The day log doesn't keep it."""
    shown: Shown | None = None
    """What its push showed, or would have."""
    shown_later: tuple[ShownLater, ...] = Field((), exclude=True)
    """Oldest first. The day log keeps these apart."""
    escalates_anyway: bool | None = None
    """It is of a locked reminder, and the app had switched it off."""
    excused: bool | None = None
    """Its reason is `opted_out`, but it wasn't due, as the reminder itself was off."""
    of_a_default: bool | None = None
    wording: str | None = None
    escalated_at: Instant | None = None
    """It is added when the records are put together, as no message knows it."""

    @classmethod
    def unsent(
        cls,
        reason: str | None,
        scheduled_at: datetime,
        category: str,
        replaces: tuple[DatedSlot, ...] | None,
        shown: Shown | None = None,
    ) -> Self:
        """Without a reason, it has yet to be sent."""
        ending = meaning_of(reason).ending if reason else Ending.UNSENT
        return cls(
            ending=ending,
            scheduled_at=scheduled_at,
            category=category,
            reason=reason,
            replaces=replaces,
            shown=shown,
        )

    @property
    def rang(self) -> bool:
        """Whether a phone may have shown it."""
        return self.ending >= Ending.UNCONFIRMED

    @property
    def rank(self) -> tuple[Ending, datetime, str, str]:
        """Orders an occurrence's outcomes as the day log's `$max` does, so the list and the reports agree."""
        return self.ending, self.scheduled_at, self.category, self.reason or ""

    @property
    def is_wanted(self) -> bool:
        """An unwanted occurrence is neither followed up nor escalated."""
        return self.reason is None or meaning_of(self.reason).is_followed_up or bool(self.escalates_anyway)

    def last_shown(self, by: datetime | None = None) -> Shown | None:
        """Returns what the last push showed, of those that were sent by then."""
        later = [each for each in self.shown_later if by is None or each.at <= by]
        if not later:
            return self.shown
        return self.shown_in(later[-1].category, shown(later[-1].title, later[-1].dose))

    def shown_in(self, category: str | None, text: Shown | None) -> Shown | None:
        """Takes a text that the reminder had in a category, and notes that category if it isn't the occurrence's."""
        is_another = category not in (None, self.category)
        return text.model_copy(update={"category": category}) if text and is_another else text

    @property
    def is_kept(self) -> bool:
        """Whether it goes into the day log."""
        return self.ending is not Ending.VOID


def greatest(outcomes: Iterable[OccurrenceOutcome]) -> OccurrenceOutcome:
    return max(outcomes, key=lambda outcome: outcome.rank)

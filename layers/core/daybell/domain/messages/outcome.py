"""What became of an occurrence's own push, over all of the user's devices."""

from collections.abc import Iterable
from datetime import datetime
from enum import IntEnum
from typing import Self

from daybell.domain.messages.message import MessageResult, Reason, Status
from daybell.domain.record import Instant, Record


class Ending(IntEnum):
    """Where devices differ, the greater counts. The numbers are stored."""

    VOID = 0
    """It wasn't an occurrence after all: its slot was removed, or is one with another."""
    NO_DEVICE = 10
    SILENCED = 20
    """The user's own settings kept it quiet."""
    UNSENT = 30
    """It was answered already, an operator had paused it, or it was lost."""
    UNCONFIRMED = 40
    RANG = 50


_ENDINGS: dict[str, Ending] = {
    **dict.fromkeys((Reason.CANCELLED, Reason.MERGED, Reason.ALREADY_RUNG), Ending.VOID),
    **dict.fromkeys(
        (Reason.OPTED_OUT, Reason.ON_PAUSE, Reason.QUIET_HOURS, Reason.DAILY_CAP, Reason.BEFORE_SEND_FROM),
        Ending.SILENCED,
    ),
    Reason.NO_DEVICE: Ending.NO_DEVICE,
    Reason.UNCONFIRMED: Ending.UNCONFIRMED,
}


class Outcome(Record):
    ending: Ending
    """It comes first, because MongoDB's `$max` compares two outcomes field by field."""
    scheduled_at: Instant
    category: str
    reason: str | None = None
    replaces: tuple[str, ...] | None = None
    """The names of the slots that an edit had turned into this one."""

    @classmethod
    def unsent(
        cls, reason: str | None, scheduled_at: datetime, category: str, replaces: tuple[str, ...] | None
    ) -> Self:
        """Without a reason, it has yet to be sent."""
        ending = _ENDINGS.get(reason or "", Ending.UNSENT)
        return cls(
            ending=ending, scheduled_at=scheduled_at, category=category, reason=reason, replaces=replaces
        )

    @classmethod
    def of(cls, message: MessageResult) -> Self:
        if message.status in (Status.SENDING, Status.SUCCESS):
            return cls(ending=Ending.RANG, scheduled_at=message.scheduled_at, category=message.category)
        reason = Reason.UNCONFIRMED if message.unconfirmed else message.underlying_reason or message.reason
        return cls.unsent(reason, message.scheduled_at, message.category, message.replaces)

    @property
    def rang(self) -> bool:
        """Whether a phone may have shown it."""
        return self.ending >= Ending.UNCONFIRMED

    @property
    def is_wanted(self) -> bool:
        """An unwanted occurrence is neither followed up nor escalated."""
        return self.ending not in (Ending.VOID, Ending.SILENCED) and self.reason != Reason.PAUSED

    @property
    def is_kept(self) -> bool:
        """Whether it goes into the day log. A silenced occurrence expires with its messages."""
        return self.ending not in (Ending.VOID, Ending.SILENCED)


def greatest(outcomes: Iterable[Outcome]) -> Outcome:
    return max(outcomes, key=lambda outcome: (outcome.ending, outcome.scheduled_at))

"""Adherence: how many of the occurrences that were due were done."""

from collections import Counter
from datetime import date, timedelta
from typing import Self

from pydantic import Field

from daybell.domain.errors import RefusedError
from daybell.domain.history.tallies import Standing
from daybell.domain.record import Record
from daybell.domain.time.parsing import check_date_order

LONGEST_SPAN = timedelta(days=400)


class AdherenceCounts(Record):
    due: int = Field(description="The sum of `done`, `skipped`, `unanswered` and `silenced`.")
    done: int
    late: int = Field(description="The part of `done` that was taken after the late limit.")
    skipped: int
    unanswered: int
    silenced: int = Field(
        description="Stopped by the user's `enabled`, `categories`, quiet hours or cap, or by backing off."
    )
    paused: int = Field(
        description="Not due: unanswered in a pause, before `sendFrom`, or while the reminder itself was off."
    )
    extra: int = Field(description="Not due: extra doses.")
    rate: float | None = Field(description="`done` over `due`. Null if nothing was due.")

    @classmethod
    def of(cls, counts: Counter[Standing], **fields: object) -> Self:
        done = counts[Standing.ON_TIME] + counts[Standing.LATE]
        due = counts.total() - counts[Standing.PAUSED] - counts[Standing.EXTRA]
        named = {str(each): counts[each] for each in Standing if each is not Standing.ON_TIME}
        return cls.model_validate(
            named | {"due": due, "done": done, "rate": done / due if due else None} | fields
        )


def check_span(first: date, last: date) -> None:
    """Refuses a report's dates if they are reversed, or too far apart."""
    check_date_order(first, last)
    if last - first > LONGEST_SPAN:
        raise RefusedError("invalid_dates", f"to is at most {LONGEST_SPAN.days} days after from", "/to")

"""The body of `POST /dev/clock`."""

from datetime import datetime, timedelta
from typing import Annotated

from pydantic import Field

from daybell.api.models.fields import Input, Moment
from daybell.domain.errors import RefusedError
from daybell.local.dev.folder_time import instant_text

MAX_DAYS = 31


class Move(Input):
    advance_minutes: Annotated[float, Field(strict=True)] | None = None
    to: Moment | None = None

    def end(self, now: datetime) -> datetime:
        """Returns where the move ends, or raises RefusedError."""
        if self.to is not None and self.advance_minutes is None:
            _check((self.to - now) / timedelta(minutes=1), now, "/to")
            return self.to
        if self.advance_minutes is not None and self.to is None:
            _check(self.advance_minutes, now, "/advanceMinutes")
            return now + timedelta(milliseconds=round(self.advance_minutes * 60_000))
        raise RefusedError("one_of", "give either `advanceMinutes` or `to`")


def _check(minutes: float, now: datetime, pointer: str) -> None:
    if minutes < 0:
        detail = (
            f"the clock is at {instant_text(now)}, and can't move backwards; POST /dev/reset starts afresh"
        )
        raise RefusedError("backwards", detail, pointer)
    if minutes > MAX_DAYS * 24 * 60:
        detail = f"the clock is at {instant_text(now)}, and one move is at most {MAX_DAYS} days"
        raise RefusedError("too_far", detail, pointer)

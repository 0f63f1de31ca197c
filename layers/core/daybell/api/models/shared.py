"""The bodies of the requests that put a default or a broadcast."""

from typing import Annotated, Self

from pydantic import Field, ValidationError, model_validator

from daybell.api.models.content import ContentInput
from daybell.api.models.fields import Date, Moment, Time, Wall
from daybell.api.models.ids import TagName
from daybell.api.models.reminder import ReminderInput
from daybell.api.problems import InvalidBodyError
from daybell.domain.catalog import FALLBACK_CATEGORY
from daybell.domain.users.broadcast import ProgrammeDay, Timing

Nonce = Annotated[int, Field(strict=True, ge=1, le=2**48)]

_TAG = "Only for users with this tag, from its date on."


class DefaultInput(ReminderInput):
    tag: TagName | None = Field(None, description=_TAG)
    from_: Date | None = Field(
        None, alias="from", description="The first local date of a new default, or of a changed schedule."
    )


class BroadcastInput(ContentInput):
    """Give one of `at`, `localAt`, and `day` with `time` and `tag`."""

    READ_ONLY = frozenset({"id", "cancelled", "messages", "reasons", "counted"})

    category: str = FALLBACK_CATEGORY
    tag: TagName | None = Field(None, description=_TAG)
    at: Moment | None = None
    local_at: Wall | None = Field(None, description="In each user's zone.")
    day: Annotated[ProgrammeDay, Field(strict=True)] | None = Field(
        None, description="Day 1 is the tag's date."
    )
    time: Time | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.check_text()
        return self

    def timing(self) -> Timing:
        try:
            return Timing.model_validate(dict(self))
        except ValidationError as error:
            raise InvalidBodyError(error) from None

"""A page of a dry run."""

from datetime import date
from typing import Literal

from pydantic import Field

from daybell.domain.record import Record
from daybell.operations.forecast.predict_lateness import Load
from daybell.operations.responses.forecast import ForecastPage
from daybell.operations.text_samples import TextSample

Change = Literal["created", "changed", "unchanged", "deleted"]


class Draft(Record):
    change: Change
    room: int | None = Field(None, description="How many more of its kind can be created.")
    schedule_from: date | None = Field(None, description="The first local date of a default's schedule.")
    texts: list[TextSample] = Field(default_factory=list)


class PreviewPage(ForecastPage):
    """Its `loads` are the other pushes, around the time of the item's."""

    draft: Draft
    reach: dict[str, int] = Field(description="Users: `reached`, and the others by why they are left out.")
    overridden: dict[str, int] = Field(description="A default's followers, by the field that they override.")
    own_loads: list[Load]

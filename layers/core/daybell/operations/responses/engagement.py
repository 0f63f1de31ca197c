"""The engagement report."""

from datetime import date
from typing import Literal

from pydantic import Field

from daybell.domain.history.engagement import NO_PUSH, OWN_TEXT, Source
from daybell.domain.history.reach import Reach
from daybell.views import View

By = Literal["reminder", "wording", "date"]


class EngagementRow(View):
    key: str = Field(
        description="A default's label, a broadcast's id, or the category of users' own reminders; or a date; or a "
        f"wording, with `{OWN_TEXT}` for text without a template and `{NO_PUSH}` for what didn't ring."
    )
    source: Source | None = Field(description="Null unless the report is by reminder.")
    due: int = Field(
        description="Occurrences, silenced ones too. It is `rang` and all of `notRung` together."
    )
    rang: int
    opened: int = Field(description="Those of which a push was tapped.")
    done: int = Field(description="An answer for a whole date counts for the last push before it alone.")
    skipped: int
    not_rung: dict[str, int] = Field(description="By reason.")


class Engagement(View):
    from_: date = Field(alias="from")
    to: date
    by: By
    through: date | None = Field(
        description="The last date that is complete. No later one is in `items`. Null before the first count."
    )
    uncounted: bool = Field(description="Whether late answers or imported history still wait to be counted.")
    items: list[EngagementRow]
    reach: Reach | None = Field(description="Null before the first count.")

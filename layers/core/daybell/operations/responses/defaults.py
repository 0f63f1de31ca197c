"""Defaults as an operator sees them."""

from datetime import date

from pydantic import Field

from daybell.views import DefinitionView, View


class DefaultView(DefinitionView):
    tag: str | None = Field(description="Only users with this tag have it.")
    from_: date | None = Field(
        alias="from", description="The first local date of this schedule, if it has one."
    )


class Defaults(View):
    items: list[DefaultView]

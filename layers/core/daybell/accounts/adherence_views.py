"""The public shape of one user's adherence, and of the list of users below a rate."""

from datetime import date

from pydantic import Field

from daybell.domain.history.adherence import AdherenceCounts
from daybell.views import View


class UserAdherence(AdherenceCounts):
    user_id: str
    from_: date = Field(alias="from")
    to: date = Field(description="The user's own date today.")


class LowAdherencePage(View):
    items: list[UserAdherence] = Field(description="In the order of their ids. It may be empty on any page.")
    cursor: str | None = Field(description="Pass it back for the next page. Null on the last.")
    examined: int = Field(description="How many users this page covers.")
    total_users: int = Field(description="An estimate, for showing progress.")
    unreadable: list[str] = Field(
        description="The users who can't be read, wholly or in part, and so may be missing doses too."
    )


class Adherence(AdherenceCounts):
    from_: date = Field(alias="from")
    to: date
    labels: dict[str, AdherenceCounts] = Field(description="The same counts for each label that has any.")

"""What an adoption has done, or would do."""

from pydantic import Field

from daybell.domain.record import Record
from daybell.domain.users.adoption import NotAdopted


class Adoption(Record):
    users: int = Field(0, description="How many were read.")
    adopted: int = 0
    with_overrides: int = Field(0, description="Those of the adopted whose copy differed.")
    overridden: dict[str, int] = Field({}, description="How many copies differed, by field.")
    already_following: int = 0
    skipped: dict[NotAdopted, list[str]] = Field({}, description="The users' ids, by reason.")


class AdoptionPage(Adoption):
    cursor: str | None = Field(description="Pass it back for the next page. Null on the last.")
    total_users: int

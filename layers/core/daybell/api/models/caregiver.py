"""The body of the request that links a caregiver."""

from typing import Annotated

from pydantic import Field, StringConstraints

from daybell.api.models.fields import Input
from daybell.api.models.user import check_category
from daybell.domain.catalog import Catalog
from daybell.domain.errors import json_pointer
from daybell.domain.users.caregiver import Caregiver, Right


class CaregiverInput(Input):
    READ_ONLY = frozenset({"caregiverId", "reachable"})

    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)] = Field(
        description="How the user is named to this caregiver.", examples=["Mum"]
    )
    can: Annotated[list[Right], Field(max_length=10)] | None = Field(
        None, description="Without it, the caregiver is only alerted."
    )
    categories: Annotated[list[str], Field(min_length=1, max_length=100)] | None = Field(
        None, description="Where `can` holds. Without it, in the urgent categories."
    )

    def to_caregiver(self, caregiver_id: str, catalog: Catalog, pointer: str = "") -> Caregiver:
        """`pointer` is the place of the link in the body."""
        for position, name in enumerate(self.categories or ()):
            check_category(name, catalog, pointer + json_pointer("categories", position))
        return Caregiver(
            caregiver_id=caregiver_id,
            name=self.name,
            can=tuple(right for right in Right if right in (self.can or ())),
            categories=tuple(dict.fromkeys(self.categories or ())) or None,
        )

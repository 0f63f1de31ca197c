"""The body of the request that links a caregiver."""

from typing import Annotated

from pydantic import Field, StringConstraints

from daybell.api.models.fields import Input


class CaregiverInput(Input):
    READ_ONLY = frozenset({"caregiverId"})

    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)] = Field(
        description="How the user is named to this caregiver.", examples=["Mum"]
    )

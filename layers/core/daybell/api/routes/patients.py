"""Those whom the user cares for. A patient's own routes are a user's, mounted again under the patient's id."""

from typing import Annotated

from aws_lambda_powertools.event_handler.api_gateway import Router
from aws_lambda_powertools.event_handler.openapi.params import Query
from pydantic import Field, StringConstraints

from daybell.accounts.patients import read_patients
from daybell.api.request import audit_users, current
from daybell.domain.users.caregiver import Right
from daybell.views import View

router = Router()

Cursor = Annotated[str, StringConstraints(pattern=r"^([2-7][0-9a-f]){1,255}$")]


class PatientView(View):
    user_id: str
    name: str = Field(description="How they are named to this caregiver.")
    can: list[Right]


class PatientPage(View):
    items: list[PatientView]
    cursor: str | None = None


@router.get(
    "/patients", summary="Those whose occurrences the user may view or answer, in the order of their ids"
)
def list_patients(
    limit: Annotated[int, Query(ge=1, le=1000)] = 100, cursor: Annotated[Cursor | None, Query()] = None
) -> PatientPage:
    links, last = read_patients(*current(router), bytes.fromhex(cursor or "").decode(), limit)
    audit_users(router, links)
    items = [PatientView.of(link, user_id=user_id) for user_id, link in links.items()]
    return PatientPage(items=items, cursor=last and last.encode().hex())

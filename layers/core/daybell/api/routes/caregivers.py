"""A user's caregivers. Only the backend, which has the consent, can link one."""

from typing import Annotated

from aws_lambda_powertools.event_handler.api_gateway import Router
from aws_lambda_powertools.event_handler.openapi.params import Path

from daybell.accounts import caregivers
from daybell.api.models import ids
from daybell.api.models.caregiver import CaregiverInput
from daybell.api.request import audit_users, current, is_from_the_app
from daybell.api.routes.user import CreateUser
from daybell.views import CaregiverView, LinkedCaregiverView, View

router, backend_router = Router(), Router()

CaregiverId = Annotated[ids.UserId, ids.Unquoted, Path(description="The caregiver's own user id")]


class Caregivers(View):
    items: list[LinkedCaregiverView]


@router.get("/caregivers", summary="Who is told when an occurrence stays unanswered")
def list_caregivers() -> Caregivers:
    invocation, user_id = current(router)
    linked = caregivers.read_links(invocation, user_id)
    devices = invocation.db.devices.active([each.caregiver_id for each in linked]).records
    reachable = {device.user_id for device in devices}
    return Caregivers(
        items=[LinkedCaregiverView.of(each, reachable=each.caregiver_id in reachable) for each in linked]
    )


@backend_router.put("/caregivers/<caregiverId>", summary="Link a caregiver, who is another user")
def put_caregiver(
    caregiverId: CaregiverId,  # noqa: N803
    link: CaregiverInput,
    create_user: CreateUser = True,
) -> CaregiverView:
    invocation, user_id = current(backend_router)
    caregiver = link.to_caregiver(caregiverId, invocation.catalog)
    audit_users(backend_router, [caregiverId])
    caregivers.link(invocation, user_id, caregiver, create_user=create_user)
    return CaregiverView.of(caregiver)


@router.delete("/caregivers/<caregiverId>", summary="End the link to a caregiver", status_code=204)
def delete_caregiver(caregiverId: CaregiverId) -> None:  # noqa: N803
    audit_users(router, [caregiverId])
    caregivers.unlink(*current(router), caregiverId, by_the_app=is_from_the_app(router))

"""The routes that list a user's devices, register one at login and retire it at logout."""

from typing import Annotated

from aws_lambda_powertools.event_handler.api_gateway import Router
from aws_lambda_powertools.event_handler.openapi.params import Path, Query

from daybell.accounts.devices import log_in, log_out
from daybell.api.models import ids
from daybell.api.models.device import DeviceInput
from daybell.api.request import counted_user, current, is_from_the_app
from daybell.api.routes.user import CreateUser
from daybell.views import DeviceView, View

router = Router()

DeviceId = Annotated[ids.DeviceId, ids.Unquoted, Path()]
Background = Annotated[
    bool, Query(description="The user hasn't opened the app. A device that isn't logged in then gets 409.")
]


class Devices(View):
    items: list[DeviceView]


@router.get("/devices", summary="The user's devices, the retired ones too")
def list_devices() -> Devices:
    invocation, user_id = current(router)
    devices, now = invocation.db.devices.of_user(user_id), invocation.clock.now()
    return Devices(items=[DeviceView.of_device(device, now) for device in devices])


@router.put("/devices/<deviceId>", summary="Register a device; creates the user if new")
def put_device(
    deviceId: DeviceId,  # noqa: N803
    device: DeviceInput,
    background: Background = False,
    create_user: CreateUser = True,
) -> DeviceView:
    invocation, user_id = current(router)
    login = device.login(user_id, deviceId)
    stored = log_in(
        invocation,
        login,
        counted_user(router),
        by_the_app=is_from_the_app(router),
        background=background,
        create_user=create_user,
    )
    return DeviceView.of_device(stored, invocation.clock.now())


@router.delete("/devices/<deviceId>", summary="Log a device out", status_code=204)
def delete_device(deviceId: DeviceId) -> None:  # noqa: N803
    log_out(*current(router), deviceId)

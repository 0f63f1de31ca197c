"""The routes with which a phone holds urgent reminders as local alarms."""

from collections import Counter
from datetime import datetime
from typing import Annotated, Any, Self

from aws_lambda_powertools.event_handler.api_gateway import Router
from pydantic import Field, StringConstraints, model_validator

from daybell.accounts.alarms import arm, read_alarms
from daybell.api.models.fields import Input, Whole
from daybell.api.request import current
from daybell.api.routes.devices import DeviceId
from daybell.domain.alarms.alarm import Alarm
from daybell.domain.alarms.listing import MAX_ALARMS
from daybell.domain.errors import RefusedError
from daybell.views import View

router = Router()

_MAX_SEQUENCE = 2**53 - 1
_Opaque = Annotated[str, StringConstraints(min_length=1, max_length=64)]


class AlarmView(View):
    id: str = Field(description="Its message's. Use it as the notification's identifier.")
    revision: str = Field(description="It changes exactly when the alarm's time or content does.")
    at: datetime
    title: str | None
    body: str | None
    data: dict[str, Any]
    channel_id: str
    category_id: str | None
    sound: str
    steps_from_last_done: dict[str, int] = Field(
        description="The `intervalMinutes`, by label, of each of its doses that a Done re-times."
    )

    @classmethod
    def of_alarm(cls, alarm: Alarm) -> Self:
        own = alarm.push.notification
        return cls(
            id=alarm.id,
            revision=alarm.revision,
            at=alarm.at,
            title=own.text.title,
            body=own.text.body,
            data=own.data,
            channel_id=own.channel,
            category_id=own.buttons,
            sound=own.sound,
            steps_from_last_done=dict(alarm.steps),
        )


class AlarmList(View):
    server_time: datetime
    items: list[AlarmView]


class ArmedAlarmInput(Input):
    READ_ONLY = frozenset(
        {"at", "title", "body", "data", "channelId", "categoryId", "sound", "stepsFromLastDone"}
    )

    id: _Opaque
    revision: _Opaque


class ArmedInput(Input):
    sequence: Whole = Field(ge=0, le=_MAX_SEQUENCE, description="Raise it for each new report.")
    armed: list[ArmedAlarmInput] = Field(max_length=MAX_ALARMS)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if any(count > 1 for count in Counter(each.id for each in self.armed).values()):
            raise RefusedError(
                "duplicate", "an alarm can be armed only once, and an id is repeated", "/armed"
            )
        return self


class StaleAlarms(View):
    stale: list[str] = Field(
        description="The ids that are out of date. List the alarms again, and arm those."
    )


@router.get(
    "/devices/<deviceId>/alarms", summary="The urgent reminders of the next 72 hours, to hold as alarms"
)
def list_alarms(deviceId: DeviceId) -> AlarmList:  # noqa: N803
    invocation, user_id = current(router)
    now = invocation.clock.now()
    alarms = read_alarms(invocation, user_id, deviceId)
    return AlarmList(server_time=now, items=list(map(AlarmView.of_alarm, alarms)))


@router.put("/devices/<deviceId>/alarms", summary="Replace what the device has armed; those get no push")
def put_alarms(deviceId: DeviceId, report: ArmedInput) -> StaleAlarms:  # noqa: N803
    revisions = {each.id: each.revision for each in report.armed}
    return StaleAlarms(stale=arm(*current(router), deviceId, report.sequence, revisions))

"""What `daybell status`, `pause`, `resume`, `doctor` and `forecast` call."""

from datetime import timedelta
from typing import Annotated

from aws_lambda_powertools.event_handler.api_gateway import Router
from aws_lambda_powertools.event_handler.openapi.params import Path, Query
from pydantic import Field

from daybell.api.models import fields
from daybell.api.request import current
from daybell.domain.errors import RefusedError
from daybell.domain.sending.switches import EVERYTHING
from daybell.operations.checks import Checks
from daybell.operations.doctor import deployment
from daybell.operations.doctor.ping import LONGEST_DELAY, Arrivals, Ping
from daybell.operations.forecast import loads
from daybell.operations.forecast.backlog import ForecastPage
from daybell.operations.pauses import Pauses
from daybell.operations.status import gather
from daybell.operations.status.report import Report
from daybell.stages.invocation import Invocation

router = Router()

Start = Annotated[fields.Moment | None, Query(description="Now, if left out")]
PageSize = Annotated[int, Query(ge=1, le=2000, description="Users")]


class PauseInput(fields.Input):
    category: Annotated[str, fields.Word] | None = Field(None, description="Everything, if left out.")


class PingInput(fields.Input):
    delay_seconds: float = Field(0, ge=0, le=LONGEST_DELAY.total_seconds())


@router.get("/status", summary="Whether reminders are going out on time")
def get_status(
    hours: Annotated[int, Query(ge=1, le=24 * 30)] = 1,
    late_after: Annotated[int, Query(alias="lateAfter", ge=1, le=86400, description="Seconds")] = 60,
) -> Report:
    return gather.report(current(router).invocation, timedelta(hours=hours), timedelta(seconds=late_after))


@router.get("/pauses", summary="Which categories are paused")
def get_pauses() -> Pauses:
    return _pauses(current(router).invocation)


@router.post("/pause", summary="Stop sending one category, or everything")
def pause(which: PauseInput) -> Pauses:
    invocation = current(router).invocation
    invocation.db.control.pause(_category(invocation, which))
    return _pauses(invocation)


@router.post("/resume", summary="Send again what falls due from now on")
def resume(which: PauseInput) -> Pauses:
    invocation = current(router).invocation
    invocation.db.control.resume(_category(invocation, which), invocation.clock.now())
    return _pauses(invocation)


@router.get(
    "/checks", summary="Check the database, the scheduled functions and tzdata; 200 even if they fail"
)
def check_state() -> Checks:
    return Checks(items=deployment.check_state(current(router).invocation))


@router.get("/checks/expo", summary="Check that Expo answers; apart, as it can take most of a request's time")
def check_expo() -> Checks:
    return Checks(items=[deployment.check_expo(current(router).invocation)])


@router.post("/pings", summary="Put an empty frame on each queue")
def send_ping(ping: PingInput) -> Ping:
    return deployment.send_ping(current(router).invocation, timedelta(seconds=ping.delay_seconds))


@router.get("/pings/<nonce>", summary="When the latest ping reached each consumer")
def get_arrivals(nonce: Annotated[str, Path(pattern=r"^[0-9a-f]{1,64}$")]) -> Arrivals:
    return deployment.read_arrivals(current(router).invocation, nonce)


@router.get("/forecast", summary="The next 24 hours' pushes by minute, for a page of users")
def get_forecast(
    start: Start = None, cursor: Annotated[str, Query(max_length=1024)] = "", limit: PageSize = 1000
) -> ForecastPage:
    invocation = current(router).invocation
    return loads.page_after(invocation, start or invocation.clock.now(), cursor, limit)


@router.get("/forecast/sample", summary="The same for users drawn at random")
def sample_forecast(start: Start = None, limit: PageSize = 1000) -> ForecastPage:
    invocation = current(router).invocation
    return loads.sample(invocation, start or invocation.clock.now(), limit)


def _pauses(invocation: Invocation) -> Pauses:
    return Pauses.of(invocation.db.control.switches(), invocation.catalog)


def _category(invocation: Invocation, which: PauseInput) -> str:
    if which.category is None:
        return EVERYTHING
    pauses = _pauses(invocation)
    if which.category not in (known := sorted(pauses.paused + pauses.sending)):
        raise RefusedError("unknown_category", f"no such category; there are {', '.join(known)}", "/category")
    return which.category

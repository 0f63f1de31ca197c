"""The operator's routes, under /v1/admin: what `daybell status`, `pause`, `doctor` and the like call."""

from datetime import timedelta
from typing import Annotated, Literal

from aws_lambda_powertools.event_handler.api_gateway import Router
from aws_lambda_powertools.event_handler.openapi.params import Path, Query
from pydantic import Field, StrictBool

from daybell.api.models import fields
from daybell.api.request import audit_users, current
from daybell.domain.providers import ProviderName
from daybell.operations import pauses
from daybell.operations.checks import Checks
from daybell.operations.doctor import server_checks
from daybell.operations.doctor.ping import LONGEST_DELAY, Arrivals, Ping
from daybell.operations.forecast.count_pushes import count_page, count_sample
from daybell.operations.list_users import UsersPage, list_users
from daybell.operations.responses.forecast import ForecastPage
from daybell.operations.responses.pauses import Pauses
from daybell.operations.status.read_report import read_report
from daybell.operations.status.report import Report

router = Router()

Start = Annotated[fields.Moment | None, Query(description="Now, if left out")]
PageSize = Annotated[int, Query(ge=1, le=2000, description="Users")]


class PauseInput(fields.Input):
    category: Annotated[str, fields.Word] | None = Field(None, description="Everything, if left out.")


class ResumeInput(PauseInput):
    drop: StrictBool = Field(
        False, description="End all that was held instead of sending it, and escalate none of it."
    )


class PingInput(fields.Input):
    delay_seconds: float = Field(0, ge=0, le=LONGEST_DELAY.total_seconds())


@router.get("/status", summary="Whether reminders are going out on time")
def get_status(
    hours: Annotated[int, Query(ge=1, le=24 * 30)] = 1,
    late_after: Annotated[int, Query(alias="lateAfter", ge=1, le=86400, description="Seconds")] = 60,
) -> Report:
    return read_report(current(router).invocation, timedelta(hours=hours), timedelta(seconds=late_after))


@router.get("/pauses", summary="Which categories are paused")
def get_pauses() -> Pauses:
    return pauses.read_pauses(current(router).invocation)


@router.post("/pause", summary="Hold the pushes of one category, or all")
def pause(which: PauseInput) -> Pauses:
    return pauses.pause(current(router).invocation, which.category)


@router.post("/resume", summary="Send again, beginning with what was held")
def resume(which: ResumeInput) -> Pauses:
    return pauses.resume(current(router).invocation, which.category, drop=which.drop)


@router.get(
    "/checks", summary="Check the database, the scheduled functions and tzdata; 200 even if they fail"
)
def check_state() -> Checks:
    return Checks(items=server_checks.check_state(current(router).invocation))


@router.get("/checks/expo", summary="Check that Expo answers; apart, as it can take most of a request's time")
def check_expo() -> Checks:
    return Checks(items=[server_checks.check_expo(current(router).invocation)])


@router.get("/checks/direct/<provider>", summary="The same for APNs or FCM; no items unless it is configured")
def check_direct_provider(provider: Literal["apns", "fcm"]) -> Checks:
    return Checks(
        items=server_checks.check_direct_provider(current(router).invocation, ProviderName(provider))
    )


@router.post("/pings", summary="Put an empty frame on each queue")
def send_ping(ping: PingInput) -> Ping:
    return server_checks.send_ping(current(router).invocation, timedelta(seconds=ping.delay_seconds))


@router.get("/pings/<nonce>", summary="When the latest ping reached each consumer")
def get_arrivals(nonce: Annotated[str, Path(pattern=r"^[0-9a-f]{1,64}$")]) -> Arrivals:
    return server_checks.read_arrivals(current(router).invocation, nonce)


@router.get("/users", summary="A page of all users, with their devices, tokens and reminders")
def get_users(cursor: Annotated[str, Query(max_length=1024)] = "", limit: PageSize = 100) -> UsersPage:
    page = list_users(current(router).invocation, cursor, limit)
    audit_users(router, [*(user.user_id for user in page.items), *page.unreadable])
    return page


@router.get("/forecast", summary="The next 24 hours' pushes by minute, for a page of users")
def get_forecast(
    start: Start = None, cursor: Annotated[str, Query(max_length=1024)] = "", limit: PageSize = 1000
) -> ForecastPage:
    invocation = current(router).invocation
    return count_page(invocation, start or invocation.clock.now(), cursor, limit)


@router.get("/forecast/sample", summary="The same for users drawn at random")
def sample_forecast(start: Start = None, limit: PageSize = 1000) -> ForecastPage:
    invocation = current(router).invocation
    return count_sample(invocation, start or invocation.clock.now(), limit)

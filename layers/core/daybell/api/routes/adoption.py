"""The routes behind `daybell defaults adopt`."""

from functools import partial
from typing import Annotated

from aws_lambda_powertools.event_handler.api_gateway import Router
from aws_lambda_powertools.event_handler.openapi.params import Query
from pydantic import Field

from daybell.api.models.fields import Input, Whole
from daybell.api.request import audit_item, audit_users, current
from daybell.api.routes.operations import PageSize
from daybell.api.routes.reminders import Label
from daybell.operations.adoption import adopt_page
from daybell.operations.responses.adoption import AdoptionPage

router = Router()


class AdoptionInput(Input):
    cursor: str = Field("", max_length=1024)
    limit: Whole = Field(1000, ge=1, le=2000, description="Users")


@router.post("/defaults/<label>/adoption", summary="Make a page of users' own copies follow a default")
def adopt(label: Label, page: AdoptionInput) -> AdoptionPage:
    audit_item(router, label)
    invocation, on_write = current(router).invocation, partial(audit_users, router)
    return adopt_page(invocation, label, page.cursor, page.limit, dry_run=False, on_write=on_write)


@router.get("/defaults/<label>/adoption", summary="What that would do; it changes nothing")
def preview_adoption(
    label: Label, cursor: Annotated[str, Query(max_length=1024)] = "", limit: PageSize = 1000
) -> AdoptionPage:
    page = adopt_page(current(router).invocation, label, cursor, limit, dry_run=True)
    audit_users(router, (user_id for named in page.skipped.values() for user_id in named))
    return page

"""Reports: one user's adherence, the users below a rate, and engagement."""

from collections import Counter
from typing import Annotated

from aws_lambda_powertools.event_handler.api_gateway import Router
from aws_lambda_powertools.event_handler.openapi.params import Query

from daybell.accounts.adherence import read_adherence
from daybell.accounts.adherence_views import Adherence, LowAdherencePage
from daybell.accounts.low_adherence import users_below
from daybell.api.models import fields, ids
from daybell.api.models.user import check_category
from daybell.api.request import audit_users, current, current_grant
from daybell.domain.history.adherence import LONGEST_SPAN, AdherenceCounts, check_span
from daybell.operations.engagement import read_engagement
from daybell.operations.responses.engagement import By, Engagement
from daybell.stages.invocation import Invocation

router, admin_router = Router(), Router()

First = Annotated[fields.Date, Query(alias="from")]
Last = Annotated[fields.Date, Query(alias="to", description=f"At most {LONGEST_SPAN.days} days after `from`")]
Label = Annotated[ids.Label | None, Query()]
Category = Annotated[Annotated[str, fields.Word] | None, Query()]


@router.get("/adherence", summary="How many of the past occurrences on these local dates were done")
def get_adherence(first: First, last: Last, label: Label = None, category: Category = None) -> Adherence:
    invocation, user_id = current(router)
    check_span(first, last)
    _check_category(invocation, category)
    grant = current_grant(router)
    user = grant.patient if grant else invocation.db.users.get(user_id)
    categories = grant.categories if grant else None
    if category is not None:
        categories = (category,) if categories is None or category in categories else ()
    counts = read_adherence(invocation, user, first, last, label, categories) if user else {}
    labels = {each: AdherenceCounts.of(counts[each]) for each in sorted(counts)}
    return Adherence.of(sum(counts.values(), Counter()), from_=first, to=last, labels=labels)


@admin_router.get("/adherence", summary="The users whose adherence is below a rate, for a page of all users")
def list_low_adherence(
    below: Annotated[float, Query(gt=0, le=1, description="A rate, such as 0.8")] = 0.8,
    days: Annotated[int, Query(ge=1, le=LONGEST_SPAN.days, description="Local dates, up to today")] = 14,
    category: Category = None,
    cursor: Annotated[str, Query(max_length=1024)] = "",
    limit: Annotated[int, Query(ge=1, le=2000, description="The most users to examine")] = 1000,
) -> LowAdherencePage:
    invocation = current(admin_router).invocation
    _check_category(invocation, category)
    page = users_below(invocation, below, days, category, cursor, limit)
    audit_users(admin_router, [*(each.user_id for each in page.items), *page.unreadable])
    return page


@admin_router.get("/report", summary="How many of all users' occurrences rang, were opened and were answered")
def get_report(first: First, last: Last, by: Annotated[By, Query()] = "reminder") -> Engagement:
    check_span(first, last)
    return read_engagement(current(admin_router).invocation, first, last, by)


def _check_category(invocation: Invocation, category: str | None) -> None:
    """A mistyped one would read as if nobody had missed a dose."""
    if category is not None:
        check_category(category, invocation.catalog, "/category")

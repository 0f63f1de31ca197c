"""The routes by which `daybell export` and `daybell import` carry the history of occurrences."""

from collections.abc import Iterable
from typing import Annotated, Self

from aws_lambda_powertools.event_handler.api_gateway import Router
from aws_lambda_powertools.event_handler.openapi.params import Query
from pydantic import AfterValidator, Field

from daybell.api.models.history_imports import HistoryBatch, ValidatedHistory
from daybell.api.models.imports import cause_of
from daybell.api.problems import Cause
from daybell.api.request import audit_users, current
from daybell.domain.time.parsing import parse_date
from daybell.importing.incoming import ImportOutcome
from daybell.importing.past.batch import import_history
from daybell.importing.past.incoming import HistoryResult
from daybell.operations.list_history import CURSOR_PATTERN, HistoryPage, list_history
from daybell.views import View

router = Router()


def _with_a_real_date(cursor: str) -> str:
    for day in cursor.split("/")[1:2]:
        parse_date(day)
    return cursor


Cursor = Annotated[str, Field(max_length=1024, pattern=CURSOR_PATTERN), AfterValidator(_with_a_real_date)]


class ImportedHistory(View):
    counts: dict[ImportOutcome, int] = Field(description="Of the answers or days that have no error.")
    expired: int = Field(description="Those that are older than `answerRetentionDays`, and aren't stored.")
    unanswered: int = Field(description="The occurrences that were added as unanswered. A dry run adds none.")
    unfinished: bool = Field(
        description="There are more of those. Send `userId` and `label` to `/import/history` until it is false."
    )
    errors: list[Cause] = Field(description="Each pointer is relative to the entry.")

    @classmethod
    def of_result(cls, result: HistoryResult, part: str, others: Iterable[Cause] = ()) -> Self:
        errors = [*others, *(cause_of(refusal, f"/{part}/{n}") for n, refusal in result.refused.items())]
        return cls(
            counts=+result.outcomes,
            expired=result.expired,
            unanswered=result.unanswered,
            unfinished=result.is_unfinished,
            errors=errors + ([cause_of(result.refusal, "")] if result.refusal else []),
        )


class ImportedHistories(View):
    items: list[ImportedHistory] = Field(description="In the order of the request.")


@router.get("/history", summary="A page of all users' history, for an import")
def export_history(cursor: Annotated[Cursor, Query()] = "") -> HistoryPage:
    page = list_history(current(router).invocation, cursor)
    audit_users(router, (item.user_id for item in page.items))
    return page


@router.post("/import/history", summary="Merge answers or exported days; what was answered in Daybell wins")
def import_histories(batch: HistoryBatch) -> ImportedHistories:
    validated = list(map(ValidatedHistory, batch.entries))
    entries = {position: each.incoming for position, each in enumerate(validated) if each.incoming}
    results: dict[int, HistoryResult] = {}
    try:
        results = import_history(current(router).invocation, entries, dry_run=batch.dry_run)
    finally:
        erased = {n for n, each in results.items() if ImportOutcome.ERASED in each.outcomes}
        audit_users(router, (each.user_id for n, each in entries.items() if n not in erased))
    return ImportedHistories(
        items=[
            ImportedHistory.of_result(
                results.get(n) or HistoryResult(), "days" if entry.days else "answers", validated[n].causes
            )
            for n, entry in enumerate(batch.entries)
        ]
    )

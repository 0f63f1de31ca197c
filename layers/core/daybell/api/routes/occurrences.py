"""Occurrences: listing them, and answering one. These routes serve the user's own, and a patient's."""

from datetime import UTC, datetime
from typing import Annotated

from aws_lambda_powertools.event_handler.api_gateway import Router
from aws_lambda_powertools.event_handler.openapi.params import Body, Path, Query
from pydantic import AfterValidator, ConfigDict, Field, StringConstraints

from daybell.accounts.answers import answer
from daybell.accounts.occurrences import Occurrences, Position
from daybell.api.models import fields, ids
from daybell.api.request import counted_user, current, current_grant
from daybell.domain.errors import RefusedError
from daybell.domain.history.answering import AnswerRequest
from daybell.domain.occurrences.answers import AnswerState
from daybell.domain.time.parsing import check_date_order, clock_time
from daybell.domain.users.user import MAX_REMINDERS
from daybell.stages.finish_erasures import without_erased_caregivers
from daybell.views import OccurrenceView, View, occurrence_view, patients_occurrence_view

router = Router()

_GIVEN_AT = "The instant of the press. Now, if left out or ahead. Of two requests, the one that was given last counts."
_EXCEPT = "If the label is a group's name: the reminders to leave as they are."


class AnswerInput(fields.Input):
    model_config = ConfigDict(extra="ignore")

    at: fields.Moment | None = Field(
        None, description="When it was taken or skipped. `givenAt`, if left out."
    )
    given_at: fields.Moment | None = Field(None, description=_GIVEN_AT)
    excepted: list[ids.Label] | None = Field(
        None, alias="except", max_length=MAX_REMINDERS, description=_EXCEPT
    )


class OccurrencePage(View):
    items: list[OccurrenceView]
    cursor: str | None = None


Label = Annotated[ids.Label, Path()]
Date = Annotated[fields.Date, Path(description="A local date")]
Slot = Annotated[fields.AnySlot, AfterValidator(clock_time), Path(description="The occurrence's wall time")]
GivenAt = Annotated[
    fields.Moment | None, Query(alias="givenAt", description=f"{_GIVEN_AT} Write `+` as `%2B`.")
]
Except = Annotated[str | None, Query(alias="except", description=f"{_EXCEPT} Put commas between them.")]
When = Annotated[AnswerInput | None, Body()]
Cursor = Annotated[str, StringConstraints(pattern=r"^[0-9]{1,10}(~([0-9a-f]{2}){1,64}){2}$")]


@router.get("/occurrences", summary="What was due on these local dates and what is to come, oldest first")
def list_occurrences(
    first: Annotated[fields.Date, Query(alias="from")],
    last: Annotated[fields.Date, Query(alias="to")],
    label: Annotated[ids.Label | None, Query()] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    cursor: Annotated[Cursor | None, Query()] = None,
) -> OccurrencePage:
    invocation, user_id = current(router)
    check_date_order(first, last)
    grant = current_grant(router)
    if (user := grant.patient if grant else invocation.db.users.get(user_id)) is None:
        return OccurrencePage(items=[])
    if user.answerers and not grant:
        [user] = without_erased_caregivers(invocation, [user])
    occurrences = Occurrences(invocation, user, label, grant)
    page, end = occurrences.page(first, last, _position(cursor) if cursor else None, limit)
    now = occurrences.now
    items = [
        patients_occurrence_view(each, grant, now) if grant else occurrence_view(each, user, now)
        for each in page
    ]
    return OccurrencePage(items=items, cursor=_cursor(end) if end else None)


@router.put("/reminders/<label>/done/<date>", summary="Mark a local date as done", status_code=204)
def mark_date(label: Label, date: Date, when: When = None) -> None:
    _answer(AnswerRequest(label, date, None, AnswerState.DONE, *_given(when)))


@router.put("/reminders/<label>/done/<date>/<slot>", summary="Mark one occurrence as done", status_code=204)
def mark_occurrence(label: Label, date: Date, slot: Slot, when: When = None) -> None:
    _answer(AnswerRequest(label, date, slot, AnswerState.DONE, *_given(when)))


@router.put("/reminders/<label>/skipped/<date>", summary="Mark a local date as skipped", status_code=204)
def skip_date(label: Label, date: Date, when: When = None) -> None:
    _answer(AnswerRequest(label, date, None, AnswerState.SKIPPED, *_given(when)))


@router.put(
    "/reminders/<label>/skipped/<date>/<slot>", summary="Mark one occurrence as skipped", status_code=204
)
def skip_occurrence(label: Label, date: Date, slot: Slot, when: When = None) -> None:
    _answer(AnswerRequest(label, date, slot, AnswerState.SKIPPED, *_given(when)))


@router.delete(
    "/reminders/<label>/skipped/<date>", summary="Undo every answer on a local date", status_code=204
)
@router.delete("/reminders/<label>/done/<date>", summary="Undo every answer on a local date", status_code=204)
def unmark_date(label: Label, date: Date, given_at: GivenAt = None, excepted: Except = None) -> None:
    _answer(AnswerRequest(label, date, None, None, given_at=given_at, excepted=_labels(excepted)))


@router.delete("/reminders/<label>/skipped/<date>/<slot>", summary="Undo one answer", status_code=204)
@router.delete("/reminders/<label>/done/<date>/<slot>", summary="Undo one answer", status_code=204)
def unmark_occurrence(
    label: Label, date: Date, slot: Slot, given_at: GivenAt = None, excepted: Except = None
) -> None:
    _answer(AnswerRequest(label, date, slot, None, given_at=given_at, excepted=_labels(excepted)))


def _answer(request: AnswerRequest) -> None:
    """Refuses a misplaced field. Ignored, `givenAt` could override a later answer, and `except` tick a drug."""
    event, is_undo = router.current_event, request.state is None
    for name in ("givenAt", "except"):
        if name in ((event.json_body or {}) if is_undo else event.query_string_parameters):
            detail = f"{name} goes in the body of an answer, and in the query of an undo"
            raise RefusedError("misplaced", detail, f"/{name}")
    invocation, user_id = current(router)
    if grant := current_grant(router):
        answer(invocation, grant.patient.id, request._replace(answered_by=user_id), grant)
    else:
        counted = counted_user(router)
        answer(invocation, user_id, request, counted.with_defaults_for(request.label) if counted else None)


def _given(when: AnswerInput | None) -> tuple[datetime | None, datetime | None, tuple[str, ...]]:
    return (when.at, when.given_at, tuple(when.excepted or ())) if when else (None, None, ())


def _labels(in_the_query: str | None) -> tuple[str, ...]:
    return tuple(filter(None, (in_the_query or "").split(",")))


def _cursor(position: Position) -> str:
    """It has no character that a query would have to escape."""
    instant, label, name = position
    return f"{instant.timestamp():.0f}~{label.encode().hex()}~{name.encode().hex()}"


def _position(cursor: str) -> Position:
    seconds, *parts = cursor.split("~")
    label, name = (bytes.fromhex(part).decode(errors="replace") for part in parts)
    return datetime.fromtimestamp(int(seconds), UTC), label, name

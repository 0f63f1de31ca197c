"""The body of a request that imports history. Each answer and each day is validated apart from the others."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, Field, StrictBool, ValidationError, model_validator

from daybell.api.models.fields import AnySlot, Date, Input, parsed_by
from daybell.api.models.ids import LABEL, Label, UserId
from daybell.api.problems import Cause, causes
from daybell.domain.errors import RefusedError
from daybell.domain.history.day_log import ExportedDay
from daybell.domain.occurrences.answers import WHOLE_DATE, AnswerState
from daybell.domain.occurrences.ids import DatedSlot
from daybell.domain.occurrences.shown import shown
from daybell.domain.time import parsing
from daybell.domain.time.pause import MAX_BACKDATED_PAUSES, BackdatedPause
from daybell.importing.past.incoming import AnswerRow, IncomingHistory
from daybell.importing.past.own_export import MAX_ANSWERERS

MAX_ENTRIES = 200
MAX_ANSWERS = 2000
"""In one request."""

_M = TypeVar("_M", bound=BaseModel)
_FULL_SLOT = re.compile(r"([0-2][0-9]|3[0-5]):[0-5][0-9](:[0-5][0-9])?([+-](0[0-9]|1[0-4]):[0-5][0-9])?")
_LONGEST_TEXT = 1000
_LARGEST_NUMBER = 2**31


class HistoryEntry(Input):
    user_id: str
    label: str | None = Field(None, description="The reminder that `answers` are to.")
    title: str | None = Field(None, description="Names that reminder, if there is no `label`.")
    answers: list[dict[str, Any]] = Field(
        [], description="From another system: `localDate`, `slot`, `state`, `answeredAt`, `title` and `dose`."
    )
    has_more: StrictBool = Field(
        False,
        description="More answers to this reminder follow, so none of its doses counts as unanswered yet.",
    )
    days: list[Any] = Field([], description="As `GET /v1/admin/history` gives them, in place of `answers`.")
    answerers: Any = Field([], description="As that route gives them.")
    backdated_pauses: Any = Field([], description="As that route gives them.")


class HistoryBatch(Input):
    entries: list[HistoryEntry] = Field(max_length=MAX_ENTRIES)
    dry_run: StrictBool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(len(entry.answers) for entry in self.entries) > MAX_ANSWERS:
            raise RefusedError("too_many_answers", f"a request has at most {MAX_ANSWERS} answers", "/entries")
        return self


def _parse_answered_at(text: str) -> str:
    has_date = re.match(r"\s*\d{4}[-/.]", text)
    return parsing.parse_start(text) if has_date else parsing.parse_time(parsing.parse_slot(text)[:5])


class _Answer(Input):
    local_date: Date | None = None
    slot: AnySlot | None = None
    state: Literal["done", "skipped", "unanswered"]
    answered_at: Annotated[str, parsed_by(_parse_answered_at)] | None = None
    title: str | None = None
    dose: Annotated[str, Field(max_length=100)] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.local_date or "T" in (self.answered_at or "")):
            raise RefusedError("missing", "missing; give it, or an answeredAt with a date", "/localDate")
        return self

    def row(self) -> AnswerRow:
        state = None if self.state == "unanswered" else AnswerState(self.state)
        slot = self.slot and parsing.clock_time(self.slot)
        return AnswerRow(self.local_date, slot, state, self.answered_at, shown(self.title, self.dose))


class _Day(ExportedDay):
    @model_validator(mode="after")
    def _check(self) -> Self:
        """The stored models trust what Daybell wrote. A file's labels and slots become keys, and are checked here."""
        LABEL.check(self.label, "/label")
        answers = self.answers
        named = [*self.outcomes, *self.shown_later, *self.moved, *(answers.slots if answers else ())]
        named += (
            [each for pair in answers.imported.items() for each in pair if each != WHOLE_DATE]
            if answers
            else []
        )
        for value in _values(self):
            _check_value(value)
            named += [value.full_slot] if isinstance(value, DatedSlot) else []
        if not all(map(_FULL_SLOT.fullmatch, named)):
            raise RefusedError("invalid_slot", "a slot is a time such as 08:00, with an interval's offset")
        return self


class _Heading(Input):
    user_id: UserId
    label: Label | None = None
    answerers: Annotated[list[UserId | None], Field(max_length=MAX_ANSWERERS)]
    backdated_pauses: Annotated[list[BackdatedPause], Field(max_length=MAX_BACKDATED_PAUSES)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        for value in _values(self.backdated_pauses):
            _check_value(value)
        return self


def _values(value: Any) -> Iterator[Any]:
    """Yields the plain values in a record, however deep, so that a new field needs no check of its own."""
    if isinstance(value, BaseModel | dict):
        value = list((value if isinstance(value, dict) else vars(value)).values())
    if isinstance(value, DatedSlot):
        yield from (value, value.local_date)
    elif isinstance(value, list | tuple):
        for each in filter(None, value):
            yield from _values(each)
    else:
        yield value


def _check_value(value: Any) -> None:
    if hasattr(value, "year") and value.year not in parsing.YEARS:
        raise RefusedError("invalid_date", f"a year is from {parsing.YEARS[0]} to {parsing.YEARS[-1]}")
    if isinstance(value, datetime) and value.utcoffset() != UTC.utcoffset(None):
        raise RefusedError("invalid_instant", "an instant is in UTC, as an export has it")
    if isinstance(value, str) and len(value) > _LONGEST_TEXT:
        raise RefusedError("too_long", f"a text has at most {_LONGEST_TEXT} characters")
    if isinstance(value, int) and not 0 <= value < _LARGEST_NUMBER:
        raise RefusedError("invalid_number", "a number is out of range")


class ValidatedHistory:
    """One entry, split into what can be stored (`incoming`, or None) and the errors (`causes`)."""

    def __init__(self, entry: HistoryEntry) -> None:
        self.causes: list[Cause] = []
        self.incoming: IncomingHistory | None = None
        heading = self._valid(_Heading, entry.model_dump(include=set(_Heading.model_fields)), "")
        is_named = bool(entry.label or entry.title)
        if (entry.days and is_named) or (entry.answers and not is_named):
            detail = "missing" if entry.answers else "each day has its own"
            self.causes.append(Cause(pointer="/label", code="invalid_label", detail=detail))
        if self.causes or not heading:
            return
        answers = (self._valid(_Answer, each, f"/answers/{n}") for n, each in enumerate(entry.answers))
        days = (self._valid(_Day, each, f"/days/{n}") for n, each in enumerate(entry.days))
        self.incoming = IncomingHistory(
            entry.user_id,
            entry.label,
            entry.title,
            {position: each.row() for position, each in enumerate(answers) if each},
            entry.has_more,
            {position: each for position, each in enumerate(days) if each},
            heading.answerers,
            heading.backdated_pauses,
        )

    def _valid(self, model: type[_M], body: Any, pointer: str) -> _M | None:
        try:
            return model.model_validate(body)
        except ValidationError as error:
            first = causes(error.errors()[:3])
            self.causes += [each.model_copy(update={"pointer": pointer + each.pointer}) for each in first]
            return None

"""A reminder's `dose`, as a request gives it."""

from functools import cache
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter

from daybell.api.models.fields import ONLY_KNOWN_FIELDS, AnySlot, Date, Weekday, parsed_by
from daybell.api.models.schedule import SetOf
from daybell.domain.errors import RefusedError
from daybell.domain.time.parsing import clock_time
from daybell.domain.users.dose import MAX_DOSE_ENTRIES, MAX_DOSE_LENGTH, DoseEntry


def _parse_text(text: str) -> str:
    """A line break would put an amount beside another drug of its group."""
    text = " ".join(text.splitlines()).strip()
    if not 0 < len(text) <= MAX_DOSE_LENGTH:
        raise RefusedError("invalid_dose", f"a dose has 1 to {MAX_DOSE_LENGTH} characters")
    return text


class DoseEntryInput(DoseEntry):
    """It matches the occurrences that meet all of its conditions."""

    model_config = ONLY_KNOWN_FIELDS

    text: Annotated[str, parsed_by(_parse_text)]
    weekdays: SetOf[Weekday] | None = None
    from_: Date | None = Field(None, alias="from")
    until: Date | None = None
    slot: Annotated[AnySlot, AfterValidator(clock_time)] | None = None


@cache
def _entries() -> TypeAdapter[tuple[DoseEntryInput, ...]]:
    return TypeAdapter(tuple[DoseEntryInput, ...])


def _text_or_a_list(given: Any) -> Any:
    if given is None or isinstance(given, str):
        return None if given is None else _parse_text(given)
    if not isinstance(given, list | tuple):
        raise RefusedError("invalid_dose", 'a dose is a text such as "5 mg", or a list of entries')
    if not 0 < len(given) <= MAX_DOSE_ENTRIES:
        raise RefusedError("invalid_dose", f"a list of doses has 1 to {MAX_DOSE_ENTRIES} entries")
    return _entries().validate_python(given)


DoseInput = Annotated[str | tuple[DoseEntryInput, ...] | None, BeforeValidator(_text_or_a_list)]

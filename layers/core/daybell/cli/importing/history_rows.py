"""Tells a row of history from a reminder's, and makes the API's answer of it."""

import re
from contextlib import suppress
from typing import Any, NamedTuple

from daybell.cli.importing import doses
from daybell.cli.importing.fields import (
    ANSWERED_AT,
    DOSE,
    DOSE_UNIT,
    LOCAL_DATE,
    SLOT,
    STATE,
    TIMES,
    USER_ID,
    Field,
    Unreadable,
    Values,
    normalize_name,
)
from daybell.domain.errors import RefusedError
from daybell.domain.time.parsing import parse_date

_LABEL, _TITLE = ("label",), ("title",)
_OF_ANY_ROW = {USER_ID, ("timezone",), _LABEL, _TITLE, DOSE, DOSE_UNIT}
_ONLY_A_DATE = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d\d?")
_LOCAL_TIME = re.compile(rf"({_ONLY_A_DATE.pattern})[T ](\d\d?:\d\d(?::00)?(?: ?[AP]M)?)")


class Answer(NamedTuple):
    """One dose in another system's history."""

    named_by: str
    """`label`, or `title` in a row that has none."""
    name: Any
    values: Values

    @property
    def day(self) -> str:
        """For sorting. It needn't be the local date."""
        with suppress(RefusedError):
            return str(
                parse_date(
                    re.split("[T ]", str(self.values.get(LOCAL_DATE) or self.values.get(ANSWERED_AT)))[0]
                )
            )
        return ""

    @property
    def is_for_the_whole_date(self) -> bool:
        return self.values.keys().isdisjoint((SLOT, ANSWERED_AT))

    def why_unreadable(self) -> str | None:
        named = {(self.named_by,): self.name} | self.values
        if not isinstance(self.name, str | Unreadable):
            return "label: missing" if self.name is None else f"{self.named_by}: must be text"
        causes = [f"{at[0]}: {value.cause}" for at, value in named.items() if isinstance(value, Unreadable)]
        return "; ".join(causes) or None

    def body(self) -> dict[str, Any]:
        return {at[0]: value for at, value in self.values.items()}


def is_history(fields: dict[str, Field]) -> bool:
    """Takes the fields for which a flat row has values, by their names in the file.

    Beside a schedule or a token, `status` and `date` may be about those, as in a course that is `completed`.
    """
    own = {each.location: normalize_name(name) for name, each in fields.items() if each.part == "history"}
    others = {each.location for each in fields.values() if each.part != "history"} - _OF_ANY_ROW
    if STATE in own and len(own) > 1:
        is_timed = "time" in map(normalize_name, fields)
        return others <= ({TIMES} if is_timed else set()) or len(set(own.values()) - {"date"}) > 1
    return bool(own and not others and any(each.location in (_LABEL, _TITLE) for each in fields.values()))


def may_be_a_log(fields: dict[str, Field]) -> bool:
    """Whether the row has a date and a time, and nothing that only a reminder has."""
    locations = {each.location for each in fields.values()}
    return locations - _OF_ANY_ROW == {LOCAL_DATE, TIMES}


def defines_a_reminder(reminder: Values) -> bool:
    return any(at[0] == "schedule" for at in reminder)


def as_answer(history: Values, reminder: Values) -> Answer:
    """In a row without a schedule, `title` and `dose` say what was taken then, and change no reminder."""
    values, named_by = dict(history), _LABEL if _LABEL in reminder or _TITLE not in reminder else _TITLE
    _tidy_dates(values)
    if not defines_a_reminder(reminder):
        values |= {at: reminder[at] for at in (_TITLE, DOSE) if at in reminder}
        if isinstance(amounts := values.get(DOSE), tuple):
            values[DOSE] = doses.as_sent(amounts, None)
    return Answer(named_by[0], reminder.get(named_by), values)


def _tidy_dates(values: Values) -> None:
    """A spreadsheet adds midnight to a date. Any other time in it is the slot.

    An `answeredAt` without a time gives only the date.
    """
    if isinstance(day := values.get(LOCAL_DATE), str):
        values[LOCAL_DATE] = re.sub(r"[T ](0?0:00(:00)?(\.0+)?Z?|12:00(:00)? ?AM)$", "", day)
        if SLOT not in values and (due := _LOCAL_TIME.fullmatch(day)) and values[LOCAL_DATE] == day:
            values[LOCAL_DATE], values[SLOT] = due.groups()
    if isinstance(at := values.get(ANSWERED_AT), str) and _ONLY_A_DATE.fullmatch(at):
        values.setdefault(LOCAL_DATE, values.pop(ANSWERED_AT))
    if values.get(STATE) == "unanswered" and LOCAL_DATE in values and SLOT in values:
        values.pop(ANSWERED_AT, None)

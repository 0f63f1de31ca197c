"""Converts a cell, or a loosely typed JSON value, to the type that the API takes.

A converter raises ValueError with advice for the operator, or passes a value on for the API to judge.
"""

import json
import re
from contextlib import suppress
from enum import StrEnum
from typing import Any

from daybell.cli.importing.dates import date_span, dates_in, unix_time
from daybell.domain.time.parsing import WEEKDAYS, parse_weekday, tidy

EVERY_DAY = "daily"
WHEN_NEEDED = "as needed"
NO_END = "open"
PLACEHOLDERS = {"null", "n/a", "nan", "none", "undefined", "-"}

_YES = {"true", "t", "yes", "y", "1", "1.0", "on", "active", "enabled", "wahr", "vrai", "verdadero"}
_NO = {"false", "f", "no", "n", "0", "0.0", "off", "inactive", "disabled", "falsch", "faux", "falso"}
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)
_OBJECT_ID = re.compile(r'ObjectId\("?([0-9a-f]{24})"?\)')
_WHOLE = re.compile(r"\d{1,9}(\.00?|(\.\d+)?[eE]\+?0?\d)?")
_BRACKETS_AND_QUOTES = "[]{}\"' "
_TOKENS = re.compile(r"""[\[{]?(?:[\s"',;|]*Expo(?:nent)?PushToken\[[^\]]+\])*[\s"',;|]*[\]}]?""")
_DAILY = re.compile(r"daily|every ?day|all( days)?|each day")
_AS_NEEDED = re.compile(r"p\.?r\.?n\.?|(as|when|if)[- ]?(needed|required|necessary)")
_NO_END = re.compile(r"open([- ]ended)?|indefinite(ly)?|ongoing|no end|forever|(until )?further notice")
_SKIPPED = {"skip", "skipped", "none", "off"}
_STATES = {
    "done": ("done", "taken", "completed", "given", "yes", "y", "true"),
    "skipped": ("skipped", "skip"),
    "unanswered": ("unanswered", "missed"),
}
_NAMED_SPANS = {"weekday": "mon-fri", "workday": "mon-fri", "weekend": "sat-sun"}


class WeekdayNumbers(StrEnum):
    """Which day has the lowest number, and what that is."""

    SUNDAY_0 = "sun=0"
    MONDAY_1 = "mon=1"
    MONDAY_0 = "mon=0"
    SUNDAY_1 = "sun=1"


def as_is(value: Any) -> Any:
    return value


def text(value: Any) -> Any:
    return str(value) if type(value) is int else value


def word(value: Any) -> Any:
    return tidy(value).lower() if isinstance(value, str) else value


def identifier(value: Any) -> Any:
    """Returns an id as text, without any ObjectId(...) around it. Refuses a rounded one such as 1.23E+17."""
    if not isinstance(value := text(value), str):
        return value
    if _ROUNDED.fullmatch(value := value.strip()):
        raise ValueError("a spreadsheet has rounded this id; export it again with the column as text")
    return match[1] if (match := _OBJECT_ID.fullmatch(value)) else value


def on_off(value: Any) -> bool:
    spelling = word(str(value))
    if spelling not in _YES and spelling not in _NO:
        raise ValueError("write true or false")
    return spelling in _YES


def is_off(value: Any) -> bool:
    return word(str(value)) in _NO


def inverted_on_off(value: Any) -> bool:
    return not on_off(value)


def only_if_on(value: Any) -> bool | None:
    """For a switch that the API takes only beside certain fields. A column has `no` in every other row."""
    return on_off(value) or None


def as_needed(value: Any) -> bool | None:
    return bool(_AS_NEEDED.fullmatch(word(str(value)))) or only_if_on(value)


def not_deleted(value: Any) -> bool:
    """For a field that is either a flag or the date of the deletion."""
    return False if re.search(r"\d{4}", str(value)) else inverted_on_off(value)


def tokens(value: Any) -> Any:
    """Splits a cell that lists tokens."""
    if isinstance(value, str) and _TOKENS.fullmatch(value):
        return re.findall(r"Expo(?:nent)?PushToken\[[^\]]+\]", value)
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        raise ValueError("a list of objects is read under the name devices; rename it in the file")
    return value


def done_marks(value: Any) -> Any:
    marks = [] if is_off(value) else _split(value, r"[,;| ]")
    if not (isinstance(marks, list) and all(re.match(r"\d{4}-", str(mark)) for mark in marks)):
        raise ValueError(
            "write the dates that are done, or pass --column done=reminderDeleted or --ignore done"
        )
    return marks or None


def skipped_marks(value: Any) -> Any:
    """Another system's column of this name may hold a count, which says nothing of what is to ring."""
    with suppress(ValueError):
        return done_marks(value)
    return None


def answer_state(value: Any) -> str:
    """`no` isn't among them, as it could mean skipped or forgotten."""
    for state, spellings in _STATES.items():
        if word(str(value)) in spellings:
            return state
    raise ValueError("write done, skipped or unanswered")


def answered_at(value: Any) -> Any:
    """One without an offset stays as it is, as it is in the reminder's zone."""
    if instant := unix_time(day(value)):
        return instant
    return re.sub(r" ?(UTC|GMT)$", "Z", value) if isinstance(value, str) else value


def always_false(_: Any) -> bool:
    """For a field such as `retiredAt`, where having any value at all means "not active"."""
    return False


def whole_number(value: Any) -> int:
    """Accepts 5, 5.0 and 1e3. Refuses 1.000, which could mean one or a thousand."""
    written = tidy(str(value)).replace(",", ".")
    if not (_WHOLE.fullmatch(written) and float(written).is_integer()):
        raise ValueError("write a whole number, in digits alone")
    return int(float(written))


def json_object(value: Any) -> Any:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        raise ValueError('write a JSON object, such as {"name": "value"}') from None


def day(value: Any) -> Any:
    """Refuses a date that a spreadsheet saved as a number, such as 46037."""
    if re.fullmatch(r"\d{5}([.,]\d+)?", str(value)):
        raise ValueError(
            f"{value} is a spreadsheet's count of days; format the column as dates and save again"
        )
    return value


def times(value: Any) -> Any:
    """Splits a list of times. A space separates `08:00 20:00`, but doesn't split `9:05 PM`."""
    return _split(value, r"[,;|]|(?<=[\dmM]) (?=\d)")


def times_or_as_needed(value: Any) -> Any:
    return WHEN_NEEDED if isinstance(value, str) and _AS_NEEDED.fullmatch(word(value)) else times(value)


def date_times(value: Any) -> Any:
    """Turns `2027-02-08 05:41 18:02; 2027-02-09 skip` into the API's object."""
    if not isinstance(day(value), str) or is_json(value):
        return json_object(value)
    rest, by_date = value, dict[str, list[str]]()
    for written in reversed(dates_in(value)):
        rest, _, after = rest.rpartition(written)
        after = word(after).strip(":=,;| ").removeprefix("t").removeprefix("at ")
        own = [] if after in _SKIPPED else times(after)
        if not after or (written in by_date and not (own and by_date[written])):
            raise ValueError(f"give {written} either its times or the word skip")
        by_date[written] = own + by_date.get(written, [])
    if rest.strip():
        raise ValueError("write each date before its times, as in 2027-02-08 05:41 18:02; 2027-02-09 skip")
    return dict(reversed(by_date.items()))


def pauses(value: Any) -> Any:
    """Turns `2027-02-01 to 2027-02-05; from 2027-03-01` into the API's list. `yes` is a pause without dates."""
    if isinstance(value, dict | list) or is_json(str(day(value))):
        return json_object(value) or None
    if is_off(value):
        return None
    if word(str(value)) in _YES - {"active", "enabled"} or pause_end(value) == NO_END:
        return [{}]
    spans = (date_span(part) for part in re.split(r"[,;|\r\n]", str(value)) if part.strip())
    return [{end: str(on) for end, on in zip(("from", "until"), each, strict=True) if on} for each in spans]


def pause_end(value: Any) -> Any:
    return NO_END if _NO_END.fullmatch(word(str(value))) else day(value)


def is_json(text: str) -> bool:
    return text.lstrip().startswith(("{", "["))


def month_days(value: Any) -> Any:
    days = _split(text(value), r"[,;| ]")
    return list(map(whole_number, days)) if isinstance(days, list) else days


def weekdays(value: Any) -> Any:
    """Returns names, and numbers where the file has those, or else EVERY_DAY."""
    items = value if isinstance(value, list) else [value]
    if not items or not all(type(item) in (str, int) for item in items):
        return value
    written = re.sub(r"\bweek ", "week", ",".join(word(str(item)) for item in items))
    if _DAILY.fullmatch(written):
        return EVERY_DAY
    spans = _split(re.sub(r" ?- ?| to ", "-", written), r"[,;|/& ]|\band\b")
    return [day for span in spans for day in _days_of(_NAMED_SPANS.get(span.removesuffix("s"), span))]


def named_weekdays(days: list[Any], numbering: WeekdayNumbers) -> list[Any]:
    first, lowest = WEEKDAYS.index(numbering[:3]), int(numbering[-1])
    if any(isinstance(day, int) and not lowest <= day < lowest + 7 for day in days):
        raise ValueError(f"with {numbering}, weekdays run from {lowest} to {lowest + 6}")
    return [WEEKDAYS[(first + day - lowest) % 7] if isinstance(day, int) else day for day in days]


def category_names(value: Any) -> list[str]:
    names = _split(value, r"[,;| ]")
    if not isinstance(names, list):
        raise ValueError("write a list of categories")
    return [word(str(name)) for name in names]


def switched_off(value: Any) -> dict[str, bool]:
    """Turns a list of categories such as `meal mood` into {"meal": False, "mood": False}."""
    return dict.fromkeys(category_names(value), False)


def tags(value: Any) -> Any:
    """Turns `trial=2027-01-15 vip`, or a list of such, into {"trial": "2027-01-15", "vip": True}."""
    if isinstance(value, dict) or str(value).lstrip().startswith("{"):
        return json_object(value)
    listed = _split(value, r"[,;| ]")
    if not (isinstance(listed, list) and all(isinstance(each, str) for each in listed)):
        raise ValueError("write names, each with its date if it has one, such as trial=2027-01-15 vip")
    return {name: began or True for name, _, began in (each.partition("=") for each in listed)}


def tag_date(value: Any) -> Any:
    with suppress(ValueError):
        return on_off(value)
    return day(value)


def _split(value: Any, separator: str) -> Any:
    if not isinstance(value, str):
        return value
    return [item for part in re.split(separator, tidy(value)) if (item := part.strip(_BRACKETS_AND_QUOTES))]


def _days_of(span: str) -> list[str] | list[int]:
    """Expands a range of weekdays such as `mon-fri`, or `fri-mon` across the weekend."""
    first, dash, last = span.partition("-")
    if re.fullmatch(r"[0-9](-[0-9])?", span):
        if first > (last or first):
            raise ValueError("write a range of numbers from the lower to the higher")
        return list(range(int(first), int(last or first) + 1))
    if not dash:
        return [span]
    start, end = (WEEKDAYS.index(parse_weekday(name)) for name in (first, last))
    return [WEEKDAYS[(start + offset) % 7] for offset in range((end - start) % 7 + 1)]

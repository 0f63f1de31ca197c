"""From a cell, or a loosely typed JSON value, to the type that the API takes. ValueError says why not."""

import json
import re
from typing import Any

from daybell.domain.time.parsing import WEEKDAYS, parse_weekday, tidy

_YES = {"true", "t", "yes", "y", "1", "1.0", "on", "active", "enabled", "wahr", "vrai", "verdadero"}
_NO = {"false", "f", "no", "n", "0", "0.0", "off", "inactive", "disabled", "falsch", "faux", "falso"}
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)
_OBJECT_ID = re.compile(r'ObjectId\("?([0-9a-f]{24})"?\)')
_WHOLE = re.compile(r"\d{1,9}(\.00?|(\.\d+)?[eE]\+?0?\d)?")
_LIST_MARKS = "[]{}\"' "


def as_is(value: Any) -> Any:
    return value


def text(value: Any) -> Any:
    return str(value) if type(value) is int else value


def word(value: Any) -> Any:
    return tidy(value).lower() if isinstance(value, str) else value


def identifier(value: Any) -> Any:
    if not isinstance(value := text(value), str):
        return value
    if _ROUNDED.fullmatch(value := value.strip()):
        raise ValueError("a spreadsheet has rounded this id; export it again with the column as text")
    return match[1] if (match := _OBJECT_ID.fullmatch(value)) else value


def switch(value: Any) -> bool:
    said = word(str(value))
    if said not in _YES and said not in _NO:
        raise ValueError("write true or false")
    return said in _YES


def opposite(value: Any) -> bool:
    return not switch(value)


def never(_: Any) -> bool:
    """For a field such as `retiredAt`, which switches off by having any value."""
    return False


def whole(value: Any) -> int:
    """Not 1.000, which may be one or a thousand."""
    written = tidy(str(value)).replace(",", ".")
    if not (_WHOLE.fullmatch(written) and float(written).is_integer()):
        raise ValueError("write a whole number, in digits alone")
    return int(float(written))


def structure(value: Any) -> Any:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        raise ValueError('write a JSON object, such as {"name": "value"}') from None


def day(value: Any) -> Any:
    if re.fullmatch(r"\d{5}([.,]\d+)?", str(value)):
        raise ValueError(
            f"{value} is a spreadsheet's count of days; format the column as dates and save again"
        )
    return value


def times(value: Any) -> Any:
    """A space separates `08:00 20:00`, but not `9:05 PM`."""
    return _listed(value, r"[,;|]|(?<=[\dmM]) (?=\d)")


def month_days(value: Any) -> Any:
    days = _listed(text(value), r"[,;| ]")
    return list(map(whole, days)) if isinstance(days, list) else days


def weekdays(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    spans = _listed(re.sub(" ?- ?", "-", tidy(value)), r"[,;|/ ]")
    return [name for span in spans for name in _days_of(span)]


def switched_off(value: Any) -> dict[str, bool]:
    names = _listed(value, r"[,;| ]")
    if not isinstance(names, list):
        raise ValueError("write a list of categories")
    return {word(str(name)): False for name in names}


def _listed(value: Any, separator: str) -> Any:
    if not isinstance(value, str):
        return value
    return [item for part in re.split(separator, tidy(value)) if (item := part.strip(_LIST_MARKS))]


def _days_of(span: str) -> list[str]:
    """`mon-fri`, or `fri-mon` across the weekend."""
    first, dash, last = span.partition("-")
    if not dash:
        return [span]
    start, end = (WEEKDAYS.index(parse_weekday(name)) for name in (first, last))
    return [WEEKDAYS[(start + offset) % 7] for offset in range((end - start) % 7 + 1)]

"""Dates as spreadsheets and databases write them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from enum import StrEnum

from daybell.domain.time import parsing

_MONTHS = "january february march april may june july august september october november december"
_YEAR = r"(?P<year>\d{4}|\d\d)(?![\d:])(?:,? |T|$)"
_NUMERIC = re.compile(rf"(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<second>\d\d?)(?P=mark) ?{_YEAR}")
_DAY, _MONTH = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<month>[A-Za-z]{3,9})"
_NAMED = [
    re.compile(rf"(?:[A-Za-z]+day, )?{one}[-. ]+{other}[-., ]+{_YEAR}")
    for one, other in [(_DAY, _MONTH), (_MONTH, _DAY)]
]
_STAMP = re.compile(
    r"([\d/.-]{8,10})(?:[T ](.+?)(?:(?<=:\d\d:\d\d)\.\d+)?)? ?(?:Z|UTC|GMT|([+-]\d\d(?::?\d\d)?))?"
)
_MILLISECONDS_FROM = 1e11  # as seconds this is the year 5138, and as milliseconds 1973


class DateOrder(StrEnum):
    DAY_FIRST = "dmy"
    MONTH_FIRST = "mdy"


def year_first(text: str, order: DateOrder | None) -> str:
    """Respells the date at the start of `text`, and keeps any time after it."""
    text = parsing.tidy(text)
    if match := _NUMERIC.match(text):
        first, second = int(match["first"]), int(match["second"])
        order = order or _evident_order(match)
        if order is None and first != second:
            raise ValueError(f"{text} could have the day or the month first; pass --date-order dmy or mdy")
        return _respelled(match, *((second, first) if order == DateOrder.DAY_FIRST else (first, second)))
    for pattern in _NAMED:
        if (match := pattern.match(text)) and (month := _month(match["month"])):
            return _respelled(match, month, int(match["day"]))
    return text


def shown_order(texts: Iterable[str]) -> DateOrder | None:
    """The order that some of these dates prove and none contradicts."""
    matches = (_NUMERIC.match(parsing.tidy(text)) for text in texts)
    orders = {_evident_order(match) for match in matches if match} - {None}
    return orders.pop() if len(orders) == 1 else None


def timestamp(value: object) -> object:
    """As an instant in UTC. These only rank a file's devices, so one without an offset can be taken as UTC."""
    with suppress(ValueError, OverflowError, OSError):
        if re.fullmatch(r"\d{9,13}(\.\d+)?", text := str(value)):
            seconds = float(text) / (1000 if float(text) >= _MILLISECONDS_FROM else 1)
            return datetime.fromtimestamp(seconds, UTC).isoformat()
        if match := _STAMP.fullmatch(text):
            day, time = parsing.parse_date(match[1]), parsing.parse_slot(match[2] or "00:00")
            return datetime.fromisoformat(f"{day}T{time}{match[3] or 'Z'}").astimezone(UTC).isoformat()
    return value


def _evident_order(match: re.Match[str]) -> DateOrder | None:
    if len(match["year"]) < 4:
        return None  # 27/03/01 may as well have the year first
    if int(match["second"]) > 12:
        return DateOrder.MONTH_FIRST
    return DateOrder.DAY_FIRST if int(match["first"]) > 12 or match["mark"] == "." else None


def _month(name: str) -> int | None:
    return next((n for n, month in enumerate(_MONTHS.split(), 1) if month.startswith(name.lower())), None)


def _respelled(match: re.Match[str], month: int, day: int) -> str:
    year = match["year"] if len(match["year"]) == 4 else f"20{match['year']}"
    return f"{year}-{month:02}-{day:02} {match.string[match.end() :]}".strip()

"""Parses dates in the forms that spreadsheets and databases write."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime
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
_IN_A_LIST = re.compile(
    r"(?<![\d:])(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?(?:-\d\d?-|/\d\d?/|\.\d\d?\.|-[A-Za-z]{3,9}-)(?:\d{4}|\d\d)"
    r"|\d\d? [A-Za-z]{3,9} \d{4}(?![-/.]\d)|[A-Za-z]{3,9} \d\d?, \d{4})(?!\d)"
)
_DATE, _UNTIL = r"\d{4}[-/.]\d\d?[-/.]\d\d?", "(?:to|until|till|through)"
SPAN = rf"(?:from )?{_DATE} ?(?:{_UNTIL}|-|\.\.\.?) ?{_DATE}|(?:from|on|{_UNTIL}) {_DATE}"
"""A date alone is none, as it could be the first, the last or the only one."""
_TIMESTAMP = re.compile(
    r"([\d/.-]{8,10})(?:[T ](.+?)(?:(?<=:\d\d:\d\d)\.\d+)?)? ?(?:Z|UTC|GMT|([+-]\d\d(?::?\d\d)?))?"
)
_MILLISECONDS_FROM = 1e11  # larger numbers are milliseconds: as seconds they would be after the year 5138


class DateOrder(StrEnum):
    DAY_FIRST = "dmy"
    MONTH_FIRST = "mdy"


def year_first(text: str, order: DateOrder | None) -> str:
    """Rewrites the date at the start of `text` as YYYY-MM-DD, and keeps any time after it.

    Raises ValueError for a date such as 01/02/2027 if `order` is None. Text in no known form is left for the API
    to judge.
    """
    text = parsing.tidy(text)
    if match := _NUMERIC.match(text):
        first, second = int(match["first"]), int(match["second"])
        order = order or _evident_order(match)
        if order is None and first != second:
            raise ValueError(f"{text} could have the day or the month first; pass --date-order dmy or mdy")
        return _as_year_first(match, *((second, first) if order == DateOrder.DAY_FIRST else (first, second)))
    for pattern in _NAMED:
        if (match := pattern.match(text)) and (month := _month(match["month"])):
            return _as_year_first(match, month, int(match["day"]))
    return text


def dates_in(text: str) -> list[str]:
    return _IN_A_LIST.findall(text)


def all_year_first(text: str, order: DateOrder | None) -> str:
    """Like `year_first`, for every date in a list."""
    return _IN_A_LIST.sub(lambda match: year_first(match[0], order), text)


def date_span(text: str) -> tuple[date | None, date | None]:
    """Returns the first and the last date of `A to B`, `from A`, `until B` or `on A`."""
    if not re.fullmatch(SPAN, text := parsing.tidy(text).lower()):
        raise ValueError("write 2027-02-01 to 2027-02-05, or one date after from, until or on")
    first, *last = map(parsing.parse_date, re.findall(_DATE, text))
    if last and last[0] < first:
        raise ValueError(f"{text} ends before it begins")
    if last or text.startswith("on"):
        return first, max([first, *last])
    return (first, None) if text.startswith("from") else (None, first)


def infer_order(texts: Iterable[str]) -> DateOrder | None:
    """Returns the order that these dates prove, as 25/03/2027 does. None if none does, or if they disagree."""
    matches = (_NUMERIC.match(parsing.tidy(text)) for text in texts)
    orders = {_evident_order(match) for match in matches if match} - {None}
    return orders.pop() if len(orders) == 1 else None


def timestamp(value: object) -> object:
    """Converts a date and time, or Unix seconds or milliseconds, to UTC. Anything else is returned unchanged.

    One without an offset is taken as UTC. That is good enough, as timestamps only decide which device was seen
    last.
    """
    if instant := unix_time(value):
        return instant
    with suppress(ValueError, OverflowError):
        if match := _TIMESTAMP.fullmatch(str(value)):
            day, time = parsing.parse_date(match[1]), parsing.parse_slot(match[2] or "00:00")
            return datetime.fromisoformat(f"{day}T{time}{match[3] or 'Z'}").astimezone(UTC).isoformat()
    return value


def unix_time(value: object) -> str | None:
    """Returns the instant if the value is Unix seconds or milliseconds."""
    with suppress(ValueError, OverflowError, OSError):
        if re.fullmatch(r"\d{9,13}(\.\d+)?", text := str(value)):
            seconds = float(text) / (1000 if float(text) >= _MILLISECONDS_FROM else 1)
            return datetime.fromtimestamp(seconds, UTC).isoformat()
    return None


def _evident_order(match: re.Match[str]) -> DateOrder | None:
    """Returns the order if this date alone shows it: by a number above 12, or by dots, which mean day first."""
    if len(match["year"]) < 4:
        return None  # 27/03/01 could also have the year first
    if int(match["second"]) > 12:
        return DateOrder.MONTH_FIRST
    return DateOrder.DAY_FIRST if int(match["first"]) > 12 or match["mark"] == "." else None


def _month(name: str) -> int | None:
    return next((n for n, month in enumerate(_MONTHS.split(), 1) if month.startswith(name.lower())), None)


def _as_year_first(match: re.Match[str], month: int, day: int) -> str:
    year = match["year"] if len(match["year"]) == 4 else f"20{match['year']}"
    return f"{year}-{month:02}-{day:02} {match.string[match.end() :]}".strip()

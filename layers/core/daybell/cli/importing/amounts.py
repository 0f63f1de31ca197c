"""Reads a dose as it is typed: `5 mg`, or `mon wed fri: 5 mg; else: 2.5 mg`.

An amount is never converted or tidied, as that would turn 1½ into 11/2. What could be read in two ways is refused.
"""

import json
import re
from contextlib import suppress
from datetime import date
from typing import Any, NamedTuple

from daybell.cli.importing import values
from daybell.cli.importing.dates import SPAN, date_span, dates_in
from daybell.domain.time.parsing import WEEKDAYS, parse_time, parse_weekday, tidy

_EXAMPLE = "as in mon wed fri: 5 mg; else: 2.5 mg"
_BEFORE_THE_AMOUNT = re.compile(r"=|:(?!\d)|(?<!\d):")
_OTHERWISE = re.compile(r"else|otherwise|default|(all )?other(s| days| times)?")
_CONDITION = re.compile(rf"(?P<days>[a-z][-a-z,/&. ]*?)?? ?(?P<span>{SPAN})? ?(?:at )?(?P<times>\d[^-]*)?")
_NAMES_A_DAY_OR_TIME = re.compile(
    r"\b(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(days?)?\b|\bweek(day|end)|[:=]", re.IGNORECASE
)
_NUMBER = re.compile(r"[\d.,' ]+")
_CONVERTED = re.compile(
    r"\d\d?[-.] ?[^\W\d]{3,5}\.?|\d\d/[^\W\d]{3}|[^\W\d]{3,5}[-./]\d\d|\d\d?月\d\d?日"  # 1/2 as 2-Jan
    r"|\d+:\d\d(:\d\d)?( [AP]M)?|[\d.,]+E[-+]\d+|#+",
    re.IGNORECASE,
)
_TIME_OF_A_DATE = re.compile(r"([ T][\d:]+( [AP]M)?)?")
_DAY_COUNTS = range(36526, 55000)
"""The dates from 2000 to 2050, as a spreadsheet counts them."""


class Condition(NamedTuple):
    """Which doses an amount is for. An empty one stands for all that no other names."""

    first: date | None = None
    last: date | None = None
    weekdays: tuple[str, ...] = ()
    times: tuple[str, ...] = ()


OTHERWISE = Condition()


class Amount(NamedTuple):
    when: Condition
    text: str


def dose(value: Any) -> Any:
    """Returns a tuple of amounts, or the API's own list."""
    if type(value) in (int, float):
        value = str(value)
    elif isinstance(value, str) and values.is_json(value):
        with suppress(ValueError, RecursionError):
            if isinstance(listed := json.loads(value), list):
                return listed
        raise ValueError('write text, or a JSON list such as [{"text": "5 mg"}]')
    if not isinstance(value, str):
        return value
    parts = [part.strip() for part in re.split(r"[;|\r\n]", value) if part.strip()]
    amounts = [amount for part in parts if (amount := _amount(part))]
    if not amounts:
        return (Amount(OTHERWISE, value.strip()),)
    if len(amounts) < len(parts):
        raise ValueError(f"begin every part with its weekdays, time or dates, or with else, {_EXAMPLE}")
    if any(not each.text or _NAMES_A_DAY_OR_TIME.search(each.text) for each in amounts):
        raise ValueError(f"give each part one amount, and put a semicolon between parts, {_EXAMPLE}")
    return tuple(amounts)


def one_amount(value: Any) -> str:
    """For a column such as `dose.sun`."""
    if type(value) not in (str, int, float) or _NAMES_A_DAY_OR_TIME.search(str(value)):
        raise ValueError("a column for certain days or times holds one amount, such as 5 mg")
    if (
        not (text := str(value).strip()).strip("-\N{EN DASH}\N{EM DASH}")
        or text.lower() in values.PLACEHOLDERS
    ):
        raise ValueError(
            f"{text} could mean no dose or the usual one; write the amount, or leave the cell empty"
        )
    return text


def condition(text: str) -> Condition | None:
    """Reads weekdays, dates and times, in that order. Returns None for any other text."""
    text = tidy(text).lower()
    if _OTHERWISE.fullmatch(text):
        return OTHERWISE
    if not (text and (match := _CONDITION.fullmatch(text))):
        return None
    days = match["days"] and match["days"].removeprefix("on ")
    with suppress(ValueError):
        listed = values.weekdays(days) if days else []
        if listed == values.EVERY_DAY:
            return None  # A daily dose may be the sum of the day's.
        named = set(map(parse_weekday, listed))
        when = Condition(
            *(date_span(match["span"]) if match["span"] else (None, None)),
            weekdays=tuple(day for day in WEEKDAYS if day in named),
            times=tuple(sorted(set(map(parse_time, values.times(match["times"] or ""))))),
        )
        return None if when == OTHERWISE else when
    return None


def with_unit(text: str, unit: str | None) -> str:
    """Returns the amount as a push will show it. Refuses one that a spreadsheet has changed, or that has no unit."""
    is_a_day_count = text.isdecimal() and int(text[:9]) in _DAY_COUNTS and not text.endswith("00")
    is_a_date = any(_TIME_OF_A_DATE.fullmatch(text.removeprefix(each)) for each in dates_in(text)[:1])
    if is_a_day_count or is_a_date or _CONVERTED.fullmatch(text):
        raise ValueError(
            f"a spreadsheet may have made {text} of an amount such as 1/2; type it again with its unit"
        )
    if re.search("[?\N{REPLACEMENT CHARACTER}]", text + (unit or "")):
        raise ValueError('a character such as µ or ½ may have been lost; save the file as "CSV UTF-8"')
    if not unit:
        if _NUMBER.fullmatch(text):
            raise ValueError(
                f'{text} has no unit; write it as in "5 mg", or pass --column NAME=doseUnit or --ignore dose'
            )
        return text
    if not unit[0].isalpha() and unit != "%":
        raise ValueError(f"doseUnit holds {unit}, which is no unit")
    if not any(map(str.isalpha, text)):
        return f"{text} {unit}"
    if not re.search(rf"(?<![^\W\d]){re.escape(unit)}$", text, re.IGNORECASE):
        raise ValueError(f"{text} and the doseUnit {unit} disagree")
    return text


def _amount(part: str) -> Amount | None:
    head, *text = _BEFORE_THE_AMOUNT.split(part, maxsplit=1)
    if text and (when := condition(head)) is not None:
        return Amount(when, text[0].strip())
    if text and dates_in(head):
        raise ValueError(
            "write an amount's dates with the year first, as 2027-01-15 to 2027-01-19, or after from, until or on"
        )
    return None

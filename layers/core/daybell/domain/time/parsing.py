"""Parses times, dates, weekdays and locales as phones and people write them.

Each parser returns the canonical form. It raises RefusedError for input that is invalid or ambiguous.
"""

import re
import unicodedata
from datetime import date

from daybell.domain.errors import RefusedError

END_OF_DAY = "24:00"
WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
YEARS = range(1970, 2200)
FIRST_DATE, LAST_DATE = date(YEARS[0], 1, 1), date(YEARS[-1], 12, 31)

_DASHES = str.maketrans(dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}\N{HYPHEN}", "-"))
_WEEKDAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_BEFORE_NOON = {"am", "午前", "上午", "오전", "ص"}
_AFTER_NOON = {"pm", "午後", "下午", "오후", "م"}
_HALF = "|".join([r"[ap]\.? ?m\.?", *sorted(_BEFORE_NOON | _AFTER_NOON)])
_TIME = re.compile(
    rf"(?:kl\.? ?|(?P<before>{_HALF}) ?)?(?P<hour>\d\d?)"
    r"(?:(?:[:.]| ?h ?)(?P<minute>\d\d)(?:[:.](?P<second>\d\d)(?:\.0+)?)?)?"
    rf" ?(?:(?P<after>{_HALF})|(?P<unit>h|hs|hrs?|uhr|uur)\.?)?"
)
_NAMED_TIMES = {"noon": "12:00", "midnight": END_OF_DAY}
_WITH_OFFSET = re.compile(r".*\d ?(z|utc|gmt|[+-]\d\d(:?\d\d)?)")
_START = re.compile(r"(.*?)(?:(?<=:\d\d:\d\d)\.\d+)? ?(?:(z)|([+-]\d\d)(?::?([0-5]\d))?)?", re.IGNORECASE)
_LOCALE = re.compile(r"([a-z]{2,3})(?:-([a-z]{4}))?(?:-r?([a-z]{2}|[0-9]{3}))?(?:-[a-z0-9#-]*)?")
_TRAILING_SCRIPT = re.compile(r"#([a-z]{4})\b")  # Java writes sr-Latn-RS as sr_RS_#Latn
_RENAMED_LANGUAGES = {"iw": "he", "in": "id", "ji": "yi"}  # older Androids still report these


def tidy(text: str) -> str:
    """Normalizes spaces, digits and minus signs, and drops the invisible marks that date formatters add."""
    if text.isascii():
        return " ".join(text.split())
    plain = unicodedata.normalize("NFKC", text).translate(_DASHES)
    return " ".join("".join(c for c in plain if unicodedata.category(c) != "Cf").split())


def parse_time(text: str) -> str:
    """Returns `HH:MM`, with 24:00 read as midnight."""
    slot = parse_end_time(text)
    return "00:00" if slot == END_OF_DAY else slot


def parse_end_time(text: str) -> str:
    """Returns `HH:MM`, or 24:00 for the end of the day."""
    slot = parse_slot(text)
    if len(slot) > len("HH:MM"):
        raise RefusedError("invalid_time", "a repeating time has whole minutes; only `at` takes seconds")
    return slot


def parse_date(text: str) -> date:
    match = re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", tidy(text))
    if not match:
        raise RefusedError("invalid_date", "write a local date with the year first, such as 2027-03-01")
    year, month, day = map(int, match.groups())
    if year not in YEARS:
        raise RefusedError("invalid_date", f"the year must be from {YEARS[0]} to {YEARS[-1]}")
    try:
        return date(year, month, day)
    except ValueError:
        raise RefusedError("invalid_date", "the calendar has no such day") from None


def parse_wall(text: str) -> str:
    """Returns a local date and time as `YYYY-MM-DDTHH:MM`, with seconds unless they are zero."""
    parts = re.split(r"[Tt ]", tidy(text), maxsplit=1)
    if len(parts) < 2:
        raise RefusedError("invalid_time", "write a local date and time, such as 2027-03-01T09:00")
    day, slot = parse_date(parts[0]), parse_slot(parts[1])
    if slot == END_OF_DAY:
        raise RefusedError(
            "ambiguous_time", "24:00 could be either end of that date; write 00:00 on its date"
        )
    return f"{day}T{slot}"


def parse_start(text: str) -> str:
    """Like `parse_wall`, but keeps an offset, as `+01:00`. A fraction of a second is dropped."""
    text = tidy(text)
    match = _START.fullmatch(text)
    wall, zulu, hours, minutes = match.groups("") if match else (text, "", "", "")
    if not re.search("[Tt ]", wall):  # In 2027-01-11, the -11 is no offset.
        return parse_wall(text)
    if hours and not -12 <= int(hours) <= 14:
        raise RefusedError("invalid_time", "offsets run from -12:00 to +14:00")
    return parse_wall(wall) + ("+00:00" if zulu else f"{hours}:{minutes or '00'}" if hours else "")


def parse_weekday(text: str) -> str:
    word = tidy(text).lower().rstrip(".")
    if word.isdigit():
        raise RefusedError(
            "ambiguous_weekday", "weeks are numbered from Sunday or from Monday; use mon to sun"
        )
    for name in _WEEKDAY_NAMES:
        if len(word) >= 2 and f"{name}s".startswith(word):
            return name[:3]
    raise RefusedError("invalid_weekday", f"use one of {', '.join(WEEKDAYS)}")


def parse_locale(text: str) -> str:
    """Returns the language, script and region. The rest, such as `.UTF-8`, plays no part in choosing a text."""
    match = _LOCALE.fullmatch(re.split(r"[.@]", tidy(text))[0].replace("_", "-").lower())
    if not match or match[1] == "und":  # the tag for an undetermined language
        raise RefusedError("invalid_locale", "write a language tag such as es or es-MX")
    language, script, region = match.groups("")
    script = script or next(iter(_TRAILING_SCRIPT.findall(match[0])), "")
    return "-".join(
        filter(None, [_RENAMED_LANGUAGES.get(language, language), script.title(), region.upper()])
    )


def parse_slot(text: str) -> str:
    """Returns `HH:MM`, with seconds unless they are zero."""
    text = tidy(text).lower()
    match = _TIME.fullmatch(_NAMED_TIMES.get(text, text))
    if not match and _WITH_OFFSET.fullmatch(text):
        raise RefusedError("invalid_time", "a wall time has no Z or offset; the zone is set apart from it")
    if not match or (match["before"] and match["after"]):
        raise RefusedError("invalid_time", "write a wall time such as 09:05 or 9:05 PM")
    half = re.sub(r"[. ]", "", match["before"] or match["after"] or "")
    if not (match["minute"] or half or match["unit"]):
        raise RefusedError("ambiguous_time", "an hour alone could be morning or evening; write 09:00 or 9 PM")
    hour, minute, second = (int(match[part] or 0) for part in ("hour", "minute", "second"))
    hour = _from_half_day(hour, half) if half else hour
    if minute > 59 or second > 59 or (hour, minute, second) > (24, 0, 0):
        raise RefusedError("invalid_time", "a time runs from 00:00 to 24:00")
    return f"{hour:02}:{minute:02}" + (f":{second:02}" if second else "")


def minute_of(slot: str) -> int:
    """Returns the minutes from midnight to a parsed time."""
    return int(slot[:2]) * 60 + int(slot[3:5])


def slot_at(minute: int) -> str:
    """Returns `HH:MM` for the minutes from a midnight, on whichever day that is."""
    return f"{minute // 60 % 24:02}:{minute % 60:02}"


def slot_after(minutes: int) -> str:
    """Like `slot_at`, but it counts on past 24:00, for a date that `dayStartsAt` extends beyond midnight."""
    return f"{minutes // 60:02}:{minutes % 60:02}"


def clock_time(slot: str) -> str:
    """Returns a slot as the clock and the API show it. Friday's 24:30 is 00:30, early on Saturday."""
    return slot if slot < "24" else f"{int(slot[:2]) - 24:02}{slot[2:]}"


def _from_half_day(hour: int, half: str) -> int:
    if hour > 12:
        raise RefusedError("invalid_time", "with AM or PM the hour is at most 12")
    return hour % 12 + (12 if half in _AFTER_NOON else 0)


def check_date_order(first: date, last: date) -> None:
    """Takes a request's `from` and `to`."""
    if last < first:
        raise RefusedError("invalid_dates", "to is before from", "/to")

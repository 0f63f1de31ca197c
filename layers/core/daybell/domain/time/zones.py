"""Time zones: their names, and conversion between wall times (what a local clock shows) and instants."""

import re
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from importlib.resources import files
from typing import Annotated
from zoneinfo import ZoneInfo

import tzdata
from pydantic import AfterValidator

from daybell.domain.errors import RefusedError
from daybell.domain.time.parsing import tidy

TZDATA_VERSION: str = tzdata.__version__

MAX_DATES_APART = 2
"""The most by which two zones' dates differ at one instant."""

FIRST_ZONE, LAST_ZONE = "GMT+14:00", "GMT-12:00"
"""Where a date begins first, and where it ends last."""

# Minutes must follow a colon or a two-digit hour, because -300 is ambiguous: -03:00, or 300 minutes.
_OFFSET = re.compile(r"(?:GMT|UTC)? ?([+-]) ?([0-9]{1,2})(?:(?::|(?<=[0-9]{2}))([0-5][0-9]))?", re.IGNORECASE)
_OFFSETS_IN_USE = range(-12 * 60, 14 * 60 + 1, 15)

# IANA lists these, but we refuse them. Factory isn't a place, and EST and MST have no summer time:
# whoever writes EST for New York would be rung an hour late for eight months of the year.
_MISLEADING = {"Factory", "EST", "MST"}

# Names that phones report and IANA doesn't list. These two are the only region/city aliases in CLDR 48 that IANA
# has withdrawn, and Asia/Hanoi comes from Android.
_ALIASES = {
    "canada/east-saskatchewan": "America/Regina",
    "us/pacific-new": "America/Los_Angeles",
    "asia/hanoi": "Asia/Ho_Chi_Minh",
}
_BARE_UTC = re.compile(r"(Etc/)?(UTC|UCT|Universal|Zulu|Greenwich|GMT([+-]?0|[+-]00:00)?)")
_PLACEHOLDERS = {"factory", "localtime", "local", "posixrules", "etc/unknown"}


def parse_zone(text: str) -> str:
    """Returns the canonical name of a zone or an offset, however a phone or a person wrote it."""
    text = tidy(text)
    key = text.replace(" ", "_").lower()
    if name := _names().get(key) or _ALIASES.get(key):
        return name
    if match := _OFFSET.fullmatch(text):
        return _offset_name(match[1], int(match[2]), int(match[3] or 0))
    raise _refusal(key)


def may_replace(zone: str | None, reported: str) -> bool:
    """Whether the zone that a device reports may replace another. Both are canonical names.

    A phone whose zone is unset reports UTC or GMT, so those don't replace a zone that names a place.
    """
    names_a_place = zone and not (_BARE_UTC.fullmatch(zone) or _OFFSET.fullmatch(zone.removeprefix("Etc/")))
    return not (names_a_place and _BARE_UTC.fullmatch(reported))


@cache
def load_zone(name: str) -> tzinfo:
    """Loads the rules from the tzdata package. `ZoneInfo(name)` would prefer the system's older copy."""
    if match := _OFFSET.fullmatch(name):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return timezone(-offset if match[1] == "-" else offset)
    if _names().get(name.lower()) != name:
        raise ValueError("unknown zone")
    with files("tzdata.zoneinfo").joinpath(name).open("rb") as rules:
        return ZoneInfo.from_file(rules, key=name)


def to_instant(wall: datetime, zone: str) -> datetime:
    """Returns the instant at which the zone's clocks show `wall`.

    When clocks jump from 02:00 to 03:00, 02:30 becomes 03:30. When they go back and 01:30 happens twice, it is
    the first.
    """
    return wall.replace(tzinfo=load_zone(zone), fold=0).astimezone(UTC)


def to_wall(instant: datetime, zone: str) -> datetime:
    return instant.astimezone(load_zone(zone)).replace(tzinfo=None)


@lru_cache(maxsize=4096)
def steady_difference(day: date, zone: str, other: str) -> timedelta | None:
    """Returns how far the clocks of `other` are ahead of the zone's, throughout one of the zone's dates.

    Returns None if the clocks of either change on that date. No zone changes them twice in a day.
    """
    own_rules, other_rules = load_zone(zone), load_zone(other)
    first, last = datetime.combine(day, time.min, own_rules), datetime.combine(day, time.max, own_rules)
    offset, other_offset = first.utcoffset(), first.astimezone(other_rules).utcoffset()
    # With fold=1, a jump that skips the end of the date is noticed too.
    if (offset, other_offset) != (last.replace(fold=1).utcoffset(), last.astimezone(other_rules).utcoffset()):
        return None
    return (other_offset or timedelta()) - (offset or timedelta())


def _offset_name(sign: str, hours: int, minutes: int) -> str:
    if int(f"{sign}{hours * 60 + minutes}") not in _OFFSETS_IN_USE:
        raise RefusedError("unknown_zone", "offsets run from -12:00 to +14:00, in quarters of an hour")
    return f"GMT{sign}{hours:02}:{minutes:02}"


def _refusal(key: str) -> RefusedError:
    """Explains why a name isn't a zone. The message may quote IANA's names, but never the caller's input."""
    if key in _PLACEHOLDERS:
        return RefusedError("unknown_zone", "a placeholder names no place; use a zone such as Europe/Madrid")
    if inside := [name for lower, name in _names().items() if lower.startswith(f"{key}/")]:
        return RefusedError("ambiguous_zone", f"a region has many zones; use one, such as {min(inside)}")
    if re.fullmatch(r"[a-z]{1,3}t|[a-z]{2,3}", key):
        detail = (
            "an abbreviation can mean several zones, or half of the year; use a name such as Asia/Kolkata"
        )
        return RefusedError("ambiguous_zone", detail)
    city = key.rpartition("/")[2]
    meant = [name for lower, name in _names().items() if lower.endswith(f"/{city}")]
    hint = (
        f"; did you mean {' or '.join(meant)}?"
        if meant
        else " such as Europe/Madrid, nor an offset such as GMT-06:00"
    )
    return RefusedError("unknown_zone", f"not an IANA zone{hint}")


@cache
def _names() -> dict[str, str]:
    listed = files("tzdata").joinpath("zones").read_text(encoding="ascii").split()
    return {name.lower(): name for name in listed if name not in _MISLEADING}


def _loadable(name: str) -> str:
    load_zone(name)
    return name


Zone = Annotated[str, AfterValidator(_loadable)]

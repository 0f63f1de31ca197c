"""Finds the values for which the API refuses a whole request, so that the report can name their fields."""

import json
from typing import Any

from daybell.api.request import MAX_BODY_BYTES, MAX_DEPTH, depth
from daybell.cli.importing.fields import Location

BATCH_BYTES = MAX_BODY_BYTES - 1024  # the options need a little room

_DEPTH_OF_A_PART = 5
"""The request, its users, an entry, its reminders and one of them."""


def why_unsendable(location: Location, value: Any, limit: int = BATCH_BYTES) -> str | None:
    if depth(value) > (deepest := MAX_DEPTH - _DEPTH_OF_A_PART - len(location) + 1):
        return f"it is nested more than {deepest} deep"
    try:
        size = len(json.dumps([location, value], ensure_ascii=False, allow_nan=False).encode())
    except UnicodeEncodeError as error:
        half = escaped(error.object[error.start])
        return f"{half} is half of a character, as when text is cut inside an emoji"
    except ValueError:
        return "it holds NaN, or a number that is too large for JSON"
    return f"it is longer than the limit of {limit:,} bytes" if size > limit else None


def escaped(text: str) -> str:
    """Writes each half of a character, which is called a lone surrogate, as its escape."""
    return text.encode(errors="backslashreplace").decode()

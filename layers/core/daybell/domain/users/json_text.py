"""Variables and a push's data are stored as JSON text."""

import json
from typing import Any

from daybell.domain.errors import RefusedError

MAX_VARS_BYTES = 8192


def to_json(value: dict[str, Any] | None, pointer: str) -> str | None:
    """Returns the JSON text to store, or None for an empty value. `pointer` locates the value in an error."""
    try:
        return json.dumps(value, ensure_ascii=False, allow_nan=False) if value else None
    except ValueError:
        raise RefusedError("finite_number", "a number in it is too large for JSON", pointer) from None


def variables_to_json(values: dict[str, Any] | None, pointer: str = "/vars") -> str | None:
    """Leaves out the variables that are None."""
    text = to_json({name: value for name, value in (values or {}).items() if value is not None}, pointer)
    if text and len(text.encode()) > MAX_VARS_BYTES:
        raise RefusedError("too_long", f"variables take at most {MAX_VARS_BYTES} bytes", pointer)
    return text

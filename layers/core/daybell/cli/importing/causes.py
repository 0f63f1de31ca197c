"""From the API's errors about an entry back to the rows of the file."""

from collections import defaultdict
from collections.abc import Iterator

from daybell.cli.importing.entry import Entry, Piece
from daybell.cli.importing.rejects import Reject
from daybell.cli.importing.statement import Statement, Unreadable
from daybell.cli.importing.upload import Answered

_BAD_ID = "may hold only letters, digits and {}, must start with a letter or digit, and is at most {} long"
_PATTERNS = {
    "userId": _BAD_ID.format(". _ @ | : + = -", 255),
    "deviceId": _BAD_ID.format(". _ -", 64),
    "label": _BAD_ID.format(". _ -", 64),
}


def rejects_of(answered: Answered) -> Iterator[Reject]:
    """When a user's settings are rejected nothing of theirs is stored, so every row of theirs comes back."""
    entry, item = answered
    causes: defaultdict[int, list[str]] = defaultdict(list)
    for error in item["errors"]:
        rows, cause = _traced(entry, error)
        for row in rows:
            causes[id(row)].append(cause)
    for row in entry.rows:
        own = [row.fault] if row.fault else causes[id(row)]
        if not own and item["user"] == "rejected":
            blamed = next(other for other in entry.rows if causes[id(other)])
            own = [f"waits for line {blamed.line}, where this user's settings were rejected"]
        if own:
            yield Reject(row.line, "; ".join(dict.fromkeys(own)), row.cells)


def _traced(entry: Entry, error: dict[str, str]) -> tuple[list[Statement], str]:
    kind, *steps = (step.replace("~1", "/").replace("~0", "~") for step in error["pointer"].split("/")[1:])
    if kind == "userId":
        return entry.rows, _cause(Piece({}, []), [kind], error)
    if kind == "user":
        stating = [row for row in entry.rows if steps and any(at[0] == steps[0] for at in row.user)]
        return stating or entry.rows, _cause(entry.user, steps, error)
    piece = (entry.devices if kind == "devices" else entry.reminders)[int(steps[0])]
    cause = _cause(piece, steps[1:], error)
    if len(piece.rows[0].devices) + len(piece.rows[0].reminders) > 2:
        name = piece.values.get(("deviceId",) if kind == "devices" else ("label",), "without a name")
        cause = f"{kind.removesuffix('s')} {name}, {cause}"
    return piece.rows, cause


def _cause(piece: Piece, steps: list[str], error: dict[str, str]) -> str:
    """Under the column's name, and in our own words where it was we who couldn't read the value."""
    detail = error["detail"]
    if isinstance(value := piece.values.get(tuple(steps)), Unreadable):
        detail = value.cause
    elif error.get("code") == "string_pattern_mismatch":
        detail = _PATTERNS.get(steps[-1], detail)
    elif detail == "Field required":
        detail = "missing"
    names = [step for step in steps if not step.isdigit()]
    name = ".".join(names[1:] if names[:1] == ["schedule"] and names[1:] else names)
    return f"{name}: {detail}" if name else detail

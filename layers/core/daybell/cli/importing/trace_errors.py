"""Traces the API's errors about an entry back to the rows of the file that caused them."""

from collections import defaultdict
from collections.abc import Iterator

from daybell.cli.importing.entry import EntryPart, UserEntry
from daybell.cli.importing.fields import Unreadable
from daybell.cli.importing.rejects_file import Reject
from daybell.cli.importing.row import Row
from daybell.cli.importing.upload import EntryResult
from daybell.domain.plain_words import MISSING


def rejected_rows(result: EntryResult) -> Iterator[Reject]:
    """Yields each of the entry's rows that was rejected, with its causes.

    If the user's settings are rejected, their devices and reminders aren't stored either, so all their rows are.
    """
    entry, item = result
    causes: defaultdict[int, list[str]] = defaultdict(list)
    for error in item["errors"]:
        rows, cause = _rows_and_cause(entry, error)
        for row in rows:
            causes[id(row)].append(cause)
    for row in entry.rows:
        row_causes = [row.error] if row.error else causes[id(row)]
        if not row_causes and item["user"] == "rejected":
            blamed = next(other for other in entry.rows if causes[id(other)])
            row_causes = [f"waits for line {blamed.line}, where this user's settings were rejected"]
        if row_causes:
            yield Reject(row.line, "; ".join(dict.fromkeys(row_causes)), row.cells)


def _rows_and_cause(entry: UserEntry, error: dict[str, str]) -> tuple[list[Row], str]:
    """Returns the rows that an error's JSON Pointer leads to, and the cause to show for them."""
    kind, *steps = (step.replace("~1", "/").replace("~0", "~") for step in error["pointer"].split("/")[1:])
    if kind == "userId":
        return entry.rows, _describe(EntryPart({}, []), [kind], error)
    if kind == "user":
        giving_it = [row for row in entry.rows if steps and any(at[0] == steps[0] for at in row.user)]
        return giving_it or entry.rows, _describe(entry.user, steps, error)
    part = (entry.devices if kind == "devices" else entry.reminders)[int(steps[0])]
    cause = _describe(part, steps[1:], error)
    if len(part.rows[0].devices) + len(part.rows[0].reminders) > 2:
        name = part.values.get(("deviceId",) if kind == "devices" else ("label",), "without a name")
        cause = f"{kind.removesuffix('s')} {name}, {cause}"
    return part.rows, cause


def _describe(part: EntryPart, steps: list[str], error: dict[str, str]) -> str:
    """Words an error as "column: problem". For a value that couldn't be parsed here, it gives that cause."""
    detail = error["detail"]
    if isinstance(value := part.values.get(tuple(steps)), Unreadable):
        detail = value.cause
    elif detail == MISSING:
        detail = "missing; give times, or another kind of schedule" if steps == ["schedule"] else "missing"
    elif error.get("code") == "no_zone":
        detail = (
            "a reminder needs a zone; add it to the row, or pass --timezone ZONE for the users who have none"
        )
    names = [step for step in steps if not step.isdigit()]
    name = ".".join(names[1:] if names[:1] == ["schedule"] and names[1:] else names)
    return f"{name}: {detail}" if name else detail

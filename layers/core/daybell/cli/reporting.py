"""Prints the operators' reports: headings, tables, checks and JSON."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from rich.table import Column, Table
from rich.text import Text

from daybell.cli.common import out, printable
from daybell.domain.record import Record
from daybell.operations.checks import Check

_INDENT = "  "
_STYLES = {"ok": "green", "warning": "yellow", "failed": "bold red", "skipped": "dim"}


def print_json(record: Record, exclude: dict[str, Any] | None = None) -> None:
    """Prints JSON in ASCII only, so that no control character in a user's text reaches the terminal."""
    print(json.dumps(record.model_dump(mode="json", exclude=exclude), indent=2))


def print_heading(title: str) -> None:
    out.print(Text(f"\n{printable(title)}", "bold"))


def print_rows(rows: Iterable[Sequence[str | int | Text]], headers: Sequence[str] = ()) -> None:
    """Prints an indented table. Numbers are aligned right, and strings lose their control characters."""
    listed = list(rows)
    columns = [
        Column(
            headers[at] if headers else "",
            justify="right" if isinstance(cell, int) else "left",
            overflow="fold",
        )
        for at, cell in enumerate(listed[0] if listed else ())
    ]
    table = Table(*columns, box=None, show_header=bool(headers), header_style="dim", pad_edge=False)
    for row in listed:
        table.add_row(*map(_cell, row))
    _print_indented(table)


def print_checks(checks: Iterable[Check]) -> None:
    print_rows((Text(check.result, _STYLES[check.result]), check.name, _with_fix(check)) for check in checks)


def print_findings(findings: Iterable[Check]) -> None:
    print_rows((Text(printable(found.name), "red"), _with_fix(found)) for found in findings)


def _print_indented(table: Table) -> None:
    """Prints a table without trailing spaces, which would make its lines wrap when pasted into a ticket."""
    for segments in out.render_lines(table, out.options.update_width(out.width - len(_INDENT)), pad=False):
        line = Text.assemble(_INDENT, *((segment.text, segment.style or "") for segment in segments))
        line.rstrip()
        out.print(line, soft_wrap=True)


def _cell(value: str | int | Text) -> Text:
    if isinstance(value, Text):
        return value
    return Text(f"{value:,}" if isinstance(value, int) else printable(value))


def _with_fix(check: Check) -> Text:
    return Text.assemble(
        printable(check.detail), (f"\nFix: {printable(check.fix)}" if check.fix else "", "cyan")
    )

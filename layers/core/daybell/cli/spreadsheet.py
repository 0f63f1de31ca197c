"""CSV that is safe to open in a spreadsheet: text stays text, and never runs as a formula."""

import csv
import re
import sys
from collections.abc import Iterable, Sequence

from daybell.cli.common import printable

# A spreadsheet may split the file on a different delimiter, so a formula could start after any of these.
_CELL_START = r"(?:^|(?<=[,;|\t\r\n]))"
_FORMULA = r"""[\s"]*[-=+@'\uff0b\uff0d\uff1d\uff20]"""
_NUMBER_THAT_LOSES_DIGITS = r"^(?=(0\d+|\d{12,}|\d+[eE]\d+)$)"
_NEEDS_APOSTROPHE = re.compile(rf"{_CELL_START}(?={_FORMULA})|{_NUMBER_THAT_LOSES_DIGITS}")
_APOSTROPHE = re.compile(rf"{_CELL_START}'")


def escape(cell: str) -> str:
    """Adds an apostrophe wherever a spreadsheet would run a formula (=1+1) or drop digits (007)."""
    return _NEEDS_APOSTROPHE.sub("'", cell)


def unescape(cell: str) -> str:
    return _APOSTROPHE.sub("", cell)


def print_csv(columns: Sequence[str], rows: Iterable[dict[str, object]]) -> None:
    """Prints those fields of each row. A field that is None is an empty cell."""
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(row[name]) for name in columns] for row in rows)


def _cell(value: object) -> object:
    return escape(printable(value)) if isinstance(value, str) else value

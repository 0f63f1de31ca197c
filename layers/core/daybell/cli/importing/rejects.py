"""The file of rejected rows: CSV that a spreadsheet shows as text, and that can be imported again."""

import csv
import os
import re
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from daybell.cli.common import CommandError

COLUMNS = ["line", "cause"]

# A spreadsheet may split on another delimiter than ours, so a cell can begin after any of them.
_CELL_START = r"(?:^|(?<=[,;|\t\r\n]))"
_FORMULA = r"""[\s"]*[-=+@'\uff0b\uff0d\uff1d\uff20]"""
_NUMBER_THAT_LOSES_DIGITS = r"^(?=(0\d+|\d{12,}|\d+[eE]\d+)$)"
_NEEDS_APOSTROPHE = re.compile(rf"{_CELL_START}(?={_FORMULA})|{_NUMBER_THAT_LOSES_DIGITS}")
_APOSTROPHE = re.compile(rf"{_CELL_START}'")


class Reject(NamedTuple):
    line: int
    cause: str
    cells: list[str]


def is_header(names: Sequence[str]) -> bool:
    return [name.lower() for name in names[: len(COLUMNS)]] == COLUMNS


def original(cells: Sequence[str]) -> list[str]:
    """The row that a row of this file was made from."""
    return [_APOSTROPHE.sub("", cell) for cell in cells[len(COLUMNS) :]]


def free_path(source: Path) -> Path:
    """An earlier run's file may hold somebody's corrections."""
    stem = re.sub(r"\.rejected(-\d+)?$", "", source.stem)
    paths = (source.with_name(f"{stem}.rejected{f'-{n}' if n > 1 else ''}.csv") for n in count(1))
    return next(path for path in paths if not os.path.lexists(path))


def write(path: Path, columns: Sequence[str], delimiter: str, rejects: Iterable[Reject]) -> None:
    """Excel needs the byte order mark to read UTF-8. The rows hold tokens, so the file is its owner's alone."""
    try:
        path.touch(0o600)
        with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
            writer = csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC)
            writer.writerow([*COLUMNS, *map(_inert, columns)])
            writer.writerows([line, *map(_inert, [cause, *cells])] for line, cause, cells in rejects)
    except OSError as error:
        advice = "The other rows are done; run it again with --rejects PATH."
        raise CommandError(f"can't write the rejected rows to {path}: {error.strerror}. {advice}") from None


def _inert(cell: str) -> str:
    return _NEEDS_APOSTROPHE.sub("'", cell)

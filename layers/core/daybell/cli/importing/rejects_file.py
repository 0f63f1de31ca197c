"""The file of rejected rows: CSV that is safe to open in a spreadsheet, and can be corrected and imported again."""

import csv
import os
import re
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from daybell.cli.common import CommandError
from daybell.cli.spreadsheet import escape, unescape

COLUMNS = ["line", "cause"]


class Reject(NamedTuple):
    line: int
    cause: str
    cells: list[str]


def is_header(names: Sequence[str]) -> bool:
    """Whether these column names are those of a file of rejected rows."""
    return [name.lower() for name in names[: len(COLUMNS)]] == COLUMNS


def original(cells: Sequence[str]) -> list[str]:
    """Returns the row as it was in the imported file: without the line, the cause and the added apostrophes."""
    return [unescape(cell) for cell in cells[len(COLUMNS) :]]


def free_path(source: Path) -> Path:
    """Returns an unused path such as users.rejected-2.csv. An earlier file may hold somebody's corrections."""
    stem = re.sub(r"\.rejected(-\d+)?$", "", source.stem)
    paths = (source.with_name(f"{stem}.rejected{f'-{n}' if n > 1 else ''}.csv") for n in count(1))
    return next(path for path in paths if not os.path.lexists(path))


def write(path: Path, columns: Sequence[str], delimiter: str, rejects: Iterable[Reject]) -> None:
    """Writes the rows, with a byte order mark so that Excel reads them as UTF-8.

    They contain tokens, so a new file is readable only by its owner.
    """
    try:
        path.touch(0o600)
        with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
            writer = csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC)
            writer.writerow([*COLUMNS, *map(escape, columns)])
            writer.writerows([line, *map(escape, [cause, *cells])] for line, cause, cells in rejects)
    except OSError as error:
        advice = "The other rows are done; run it again with --rejects PATH."
        raise CommandError(f"can't write the rejected rows to {path}: {error.strerror}. {advice}") from None

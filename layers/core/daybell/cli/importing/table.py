"""CSV, as databases export it and as spreadsheets and people save it."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, product

from daybell.cli.common import CommandError
from daybell.cli.importing import documents, rejects
from daybell.cli.importing.dates import shown_order, year_first
from daybell.cli.importing.fields import USER_ID, Names, plain
from daybell.cli.importing.statement import Interpreter, Statement, Unreadable
from daybell.cli.importing.text import TextFile
from daybell.operations.phrases import counted

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50
_LONGEST_CELL = 1 << 22
_DECORATION = re.compile(r"[-=_\s]*|#\s.*|```\w*")


class Table:
    def __init__(self, file: TextFile, interpreter: Interpreter) -> None:
        csv.field_size_limit(_LONGEST_CELL)
        self._file, self._interpreter = file, interpreter
        self._header_line, self.delimiter, self._header = _find_header(file, interpreter.names)
        self._is_rejects = rejects.is_header(self._header)
        self.columns = self._header[len(rejects.COLUMNS) :] if self._is_rejects else self._header
        self._fields = [interpreter.names.look_up(name, "row") for name in self.columns]

    def statements(self) -> Iterator[Statement]:
        self._settle_date_order()
        for line, cells in self._rows():
            if self.columns == [documents.COLUMN]:
                yield documents.read_document(line, self.delimiter.join(cells), self._interpreter)
            else:
                yield self._statement(line, cells)

    def _statement(self, line: int, cells: list[str]) -> Statement:
        statement = self._interpreter.row(line, cells, zip(self.columns, map(str.strip, cells), strict=False))
        if self._is_aligned(cells):
            return statement
        fault = f"the row has {counted(len(cells), 'cell')} and the header {len(self.columns)}"
        if len(cells) > len(self.columns):
            fault += f"; put quotes around text that holds {self.delimiter!r}"
        return self._misaligned(statement, fault)

    def _is_aligned(self, cells: list[str]) -> bool:
        """People leave out empty cells at the end, but a cut that may have taken an opt-out isn't excused."""
        surplus, missing = cells[len(self.columns) :], self._fields[len(cells) :]
        return not "".join(surplus).strip() and not any(field and field.is_switch for field in missing)

    def _misaligned(self, read: Statement, fault: str) -> Statement:
        """Only the first cell is sure to be in its column. If that names the user, their opt-out is in doubt."""
        statement = Statement(read.line, read.cells, fault=fault)
        first, *others = self._fields
        if (
            first
            and first.location == USER_ID
            and any(f and f.is_switch and f.part == "user" for f in others)
        ):
            statement.user_id, statement.user = read.user_id, {("enabled",): Unreadable(fault)}
        return statement

    def _settle_date_order(self) -> None:
        if not any(field and field.is_dated for field in self._fields) or self._interpreter.date_order:
            return
        order = self._interpreter.date_order = shown_order(text for _, text in self._dates())
        for line, text in () if order else self._dates():
            try:
                year_first(text, None)
            except ValueError as error:
                raise self._file.error(line, str(error)) from None

    def _dates(self) -> Iterator[tuple[int, str]]:
        dated = [at for at, field in enumerate(self._fields) if field and field.is_dated]
        return ((line, cells[at]) for line, cells in self._rows() for at in dated if at < len(cells))

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each with the line on which it starts."""
        with self._file.open() as stream:
            lines = islice(stream, self._header_line, None)
            reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)
            line = self._header_line + 1
            try:
                for cells in reader:
                    if self._holds_data(cells):
                        yield line, rejects.original(cells) if self._is_rejects else cells
                    line = self._header_line + reader.line_num + 1
            except csv.Error:
                cause = 'a quoted cell doesn\'t end where it should; inside quotes, write " as ""'
                raise self._file.error(line, cause) from None

    def _holds_data(self, cells: list[str]) -> bool:
        """Not an empty row, a rule, a comment, or the header of a file that was appended."""
        return not _DECORATION.fullmatch("".join(cells)) and (
            cells[0].strip("\N{BYTE ORDER MARK} ") != self._header[0]
            or _trimmed(cells)[1:] != self._header[1:]
        )


def _find_header(file: TextFile, names: Names) -> tuple[int, str, list[str]]:
    """The first line that some delimiter splits into userId and another field. What is above it is a title."""
    with file.open() as stream:
        lines = list(islice(stream, _HEADER_WITHIN))
    for (line, text), delimiter in product(enumerate(lines, 1), _DELIMITERS):
        with suppress(csv.Error):
            header = _trimmed(next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), []))
            found = {field.location for name in header if (field := names.look_up(name, "row"))}
            holds_documents = rejects.is_header(header) and plain(header[-1]) == documents.COLUMN
            if holds_documents or (USER_ID in found and len(found) > 1):
                return line, delimiter, header
    if not "".join(lines).strip():
        raise CommandError(f"{file.path} is empty")
    raise CommandError(
        f"{file.path} is neither JSON nor a table whose header has userId and another field, such as "
        "userId,timezone,token. If the columns have other names, pass --column NAME=userId."
    )


def _trimmed(cells: list[str]) -> list[str]:
    names = [cell.strip() for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names

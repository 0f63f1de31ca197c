"""Reads CSV files, as databases export them and as spreadsheets and people save them."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, product

from daybell.cli.common import CommandError
from daybell.cli.importing import json_file, rejects_file
from daybell.cli.importing.dates import dates_in, infer_order, year_first
from daybell.cli.importing.field_names import FieldNames
from daybell.cli.importing.fields import USER_ID, Unreadable, normalize_name
from daybell.cli.importing.limits import MAX_CELL, MAX_LINE, too_long
from daybell.cli.importing.row import Row, RowParser
from daybell.cli.importing.text_file import TextFile
from daybell.cli.importing.values import is_json
from daybell.operations.phrases import counted

_DELIMITERS = ",;\t|"
_MAX_HEADER_LINE = 50
_MAX_NAMES_SHOWN = 20
_DECORATION = re.compile(r"[-=_\s]*|#\s.*|```\w*")


class CsvFile:
    def __init__(self, file: TextFile, parser: RowParser) -> None:
        csv.field_size_limit(MAX_CELL)
        self._file, self._parser = file, parser
        self._header_line, self.delimiter, self._header = _find_header(file, parser.names)
        self.is_rejects = rejects_file.is_header(self._header)
        self.columns = self._header[len(rejects_file.COLUMNS) :] if self.is_rejects else self._header
        self._fields = [parser.names.look_up(name, "row") for name in self.columns]
        self._row_length = 0
        parser.names.note_present(self.columns)

    def rows(self) -> Iterator[Row]:
        self._infer_date_order()
        for line, cells in self._records():
            if self.columns == [json_file.COLUMN]:
                yield json_file.read_document(line, self.delimiter.join(cells), self._parser)
            else:
                yield self._parse(line, cells)

    def _parse(self, line: int, cells: list[str]) -> Row:
        row = self._parser.flat_row(line, cells, zip(self.columns, map(str.strip, cells), strict=False))
        if self._is_aligned(cells):
            return row
        error = f"the row has {counted(len(cells), 'cell')} and the header {len(self.columns)}"
        if len(cells) > len(self.columns):
            error += f"; put quotes around text that holds {self.delimiter!r}"
        return self._misaligned_row(row, error)

    def _is_aligned(self, cells: list[str]) -> bool:
        """Whether the cells fit the header.

        Extra cells must be empty. Missing cells at the end are fine, unless one is an on/off field and may be an
        opt-out.
        """
        surplus, missing = cells[len(self.columns) :], self._fields[len(cells) :]
        return not "".join(surplus).strip() and not any(field and field.is_on_off for field in missing)

    def _misaligned_row(self, parsed: Row, error: str) -> Row:
        """Returns a rejected row for cells that don't fit the header.

        Only the first cell is sure to be in its column. If that is the user id and the file has a column for
        opt-outs, `enabled` is made unreadable, so that the user is switched off until the row is corrected.
        """
        row = Row(parsed.line, parsed.cells, error=error)
        first, *others = self._fields
        if (
            first
            and first.location == USER_ID
            and any(f and f.is_on_off and f.part == "user" for f in others)
        ):
            row.user_id, row.user = parsed.user_id, {("enabled",): Unreadable(error)}
        return row

    def _infer_date_order(self) -> None:
        """Works out from all the file's dates whether the day or the month comes first, unless --date-order says.

        If they don't show it, the first ambiguous date stops the import.
        """
        if (
            not any(field and (field.is_date or field.lists_dates) for field in self._fields)
            or self._parser.date_order
        ):
            return
        order = self._parser.date_order = infer_order(text for _, text in self._dates())
        for line, text in () if order else self._dates():
            try:
                year_first(text, None)
            except ValueError as error:
                raise self._file.error(line, str(error)) from None

    def _dates(self) -> Iterator[tuple[int, str]]:
        single = [at for at, field in enumerate(self._fields) if field and field.is_date]
        listed = [at for at, field in enumerate(self._fields) if field and field.lists_dates]
        for line, cells in self._records():
            yield from ((line, cells[at]) for at in single if at < len(cells))
            lists = (cells[at] for at in listed if at < len(cells) and not is_json(cells[at]))
            yield from ((line, text) for cell in lists for text in dates_in(cell))

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        """Yields the cells of each row that has data, with the line on which the row starts."""
        reader = csv.reader(self._lines(), delimiter=self.delimiter, skipinitialspace=True, strict=True)
        line, self._row_length = self._header_line + 1, 0
        try:
            for cells in reader:
                if self._holds_data(cells):
                    yield line, rejects_file.original(cells) if self.is_rejects else cells
                line, self._row_length = self._header_line + reader.line_num + 1, 0
        except csv.Error as error:
            cause = 'a quoted cell doesn\'t end where it should; inside quotes, write " as ""'
            if "limit" in str(error):
                cause = too_long("a cell", MAX_CELL) + ", or its closing quote is missing"
            raise self._file.error(line, cause) from None

    def _lines(self) -> Iterator[str]:
        """Yields the lines below the header. With line breaks inside its cells, one row can have many."""
        for number, text in islice(enumerate(self._file.lines(), 1), self._header_line, None):
            self._row_length += len(text)
            if self._row_length > MAX_LINE:
                raise self._file.error(number, too_long("the row", MAX_LINE))
            yield text

    def _holds_data(self, cells: list[str]) -> bool:
        """False for an empty row, a line of dashes, a comment, or the header repeated where two files were joined."""
        return not _DECORATION.fullmatch("".join(cells)) and (
            cells[0].strip("\N{BYTE ORDER MARK} ") != self._header[0]
            or _trimmed(cells)[1:] != self._header[1:]
        )


def _find_header(file: TextFile, names: FieldNames) -> tuple[int, str, list[str]]:
    """Returns the header's line number, delimiter and names.

    The header is the first line that some delimiter splits into userId and another known field. Lines above it,
    such as a title, are skipped.
    """
    lines = [line[:MAX_CELL] for line in islice(file.lines(), _MAX_HEADER_LINE)]
    likeliest: tuple[int, int, list[str]] = (0, 0, [])
    for (line, text), delimiter in product(enumerate(lines, 1), _DELIMITERS):
        with suppress(csv.Error):
            header = _trimmed(next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), []))
            found = {field.location for name in header if (field := names.look_up(name, "row"))}
            holds_documents = (
                rejects_file.is_header(header) and normalize_name(header[-1]) == json_file.COLUMN
            )
            if holds_documents or (USER_ID in found and len(found) > 1):
                return line, delimiter, header
            if (len(found), len(header)) > likeliest[:2]:
                likeliest = len(found), len(header), header
    if not "".join(lines).strip():
        raise CommandError(f"{file.path} is empty")
    file.refuse_if_binary()
    raise _incomplete_header(file, likeliest[2], names)


def _incomplete_header(file: TextFile, header: list[str], names: FieldNames) -> CommandError:
    """Says what the line that comes closest to a header lacks."""
    fields = {name: names.field(name, "row") for name in header}
    if len(header) < 2 and not any(fields.values()):
        return CommandError(
            f"{file.path} is neither JSON nor a table with a header such as userId,timezone,token"
        )
    names.note_present(header)
    names.refuse_unmatched_columns()
    unknown = [f'"{name:.40}"' for name, field in fields.items() if name and not field][:_MAX_NAMES_SHOWN]
    listed = f" These columns aren't read: {', '.join(unknown)}." if unknown else ""
    if any(field and field.location == USER_ID for field in fields.values()):
        return CommandError(
            f"{file.path} has the user's id, but no column for any other field, such as timezone, token or label."
            f"{listed} Say what each holds, as in --column NAME=token."
        )
    return CommandError(
        f"{file.path} has no column for userId.{listed} If one holds the user's id, pass --column NAME=userId."
    )


def _trimmed(cells: list[str]) -> list[str]:
    names = [cell.strip() for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names

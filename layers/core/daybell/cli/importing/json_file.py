"""Reads JSON files: JSON Lines, and each layout of mongoexport's output."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from daybell.cli.importing.field_names import Scope, normalize_name
from daybell.cli.importing.row import Row, RowParser, extract_user_id
from daybell.cli.importing.text_file import TextFile

COLUMN = "json"
"""In the file of rejected rows, the column that holds a whole document."""

_CHUNK = 1 << 20
_START = re.compile(r"\s*(?:(?:#|//|```).*\s+)*(?:(?P<multiline>\[\s*[{\]]|\{\s*\n)|\{)")
"""Matches the start of a JSON file, after any comments. `multiline` matches an array or an indented object."""
_COMMENT = re.compile(r"\s*(#|//|```|$)")
_BETWEEN_DOCUMENTS = re.compile(r"[\s,\[\]]*")
_LISTS: dict[str, Scope] = {"devices": "device", "tokens": "device", "reminders": "reminder"}


def is_json(file: TextFile) -> bool:
    return _match_start(file) is not None


def read_documents(file: TextFile, parser: RowParser) -> Iterator[Row]:
    start = _match_start(file)
    with file.open() as stream:
        for line, text in (
            _multiline_documents(file, stream)
            if start and start["multiline"]
            else _one_document_per_line(stream)
        ):
            yield read_document(line, text, parser)


def read_document(line: int, text: str, parser: RowParser) -> Row:
    try:
        document = _DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        return Row(line, [text], error=f"not JSON: {_describe(error)}")
    if not isinstance(document, dict):
        return Row(line, [text], error="not a JSON object")
    if isinstance(document.get("user"), dict):
        document = document.pop("user") | document
    lists = {name: document.pop(name) or [] for name in list(document) if normalize_name(name) in _LISTS}
    if _is_token_document(document, parser) and not lists:
        row = Row(line, [text])
        parser.add(row, document.items(), "device")
        return extract_user_id(row)
    if not lists:
        return parser.flat_row(line, [text], document.items())
    return _row_with_lists(Row(line, [text]), document, lists, parser)


def _row_with_lists(row: Row, user: dict[str, Any], lists: dict[str, Any], parser: RowParser) -> Row:
    parser.add(row, user.items(), "row")
    for name, items in lists.items():
        if not (isinstance(items, list) and all(isinstance(item, dict) for item in items)):
            row.error = f"{name}: must be a list of objects"
            break
        for item in items:
            parser.add(row, item.items(), _LISTS[normalize_name(name)])
    return extract_user_id(row)


def _is_token_document(document: dict[str, Any], parser: RowParser) -> bool:
    """Whether this looks like a document from a MongoDB collection of tokens.

    In one of those, `enabled`, `timezone` and `locale` belong to the device and not to the user.
    """
    if "_id" not in document:
        return False
    fields = [field for name in document if (field := parser.names.look_up(name, "row"))]
    return any(f.location == ("token",) for f in fields) and all(
        f.part == "device" or f.location[0] in ("userId", "enabled", "timezone", "locale") for f in fields
    )


def _match_start(file: TextFile) -> re.Match[str] | None:
    with file.open() as stream:
        return _START.match(stream.read(4096))


def _one_document_per_line(stream: TextIO) -> Iterator[tuple[int, str]]:
    for line, text in enumerate(stream, 1):
        if not _COMMENT.match(text):
            yield line, text.strip().strip("\N{BYTE ORDER MARK}").removesuffix(",")


def _multiline_documents(file: TextFile, stream: TextIO) -> Iterator[tuple[int, str]]:
    """Yields the line and text of each document in the output of mongoexport's --jsonArray or --pretty.

    After a broken document there is no telling where the next one starts, so that stops the import.
    """
    text, at, line = "", 0, 1
    while True:
        if len(text) - at < _CHUNK:
            text, at = text[at:] + stream.read(2 * _CHUNK), 0
        start = gap.end() if (gap := _BETWEEN_DOCUMENTS.match(text, at)) else at
        line += text.count("\n", at, start)
        if start == len(text):
            return
        try:
            _, at = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            line += text.count("\n", start, getattr(error, "pos", start))
            raise file.error(line, f"not JSON: {_describe(error)}") from None
        yield line, text[start:at]
        line += text.count("\n", start, at)


def _describe(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"{error.msg.removesuffix(' at')} at column {error.colno}"
    return "it is nested too deep, or a number in it is too long"


def _unwrap_extended_json(members: dict[str, Any]) -> Any:
    """Replaces MongoDB's wrappers, such as {"$oid": ...}, by their value. A date becomes text or milliseconds."""
    match members:
        case {"$oid": value} | {"$date": value} | {"$uuid": value} if len(members) == 1:
            return value
        case {"$numberInt": str(digits)} | {"$numberLong": str(digits)} | {"$numberDouble": str(digits)}:
            return json.loads(digits)
    return members


_DECODER = json.JSONDecoder(object_hook=_unwrap_extended_json)

"""JSON Lines, and mongoexport's output in each of its layouts."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from daybell.cli.importing.fields import Scope, plain
from daybell.cli.importing.statement import Interpreter, Statement, finished
from daybell.cli.importing.text import TextFile

COLUMN = "json"
"""In the file of rejected rows, the column that holds a whole document."""

_CHUNK = 1 << 20
_START = re.compile(r"\s*(?:(?:#|//|```).*\s+)*(?:(?P<spread>\[\s*[{\]]|\{\s*\n)|\{)")
_COMMENT = re.compile(r"\s*(#|//|```|$)")
_BETWEEN = re.compile(r"[\s,\[\]]*")
_LISTS: dict[str, Scope] = {"devices": "device", "tokens": "device", "reminders": "reminder"}


def is_json(file: TextFile) -> bool:
    return _start(file) is not None


def read_documents(file: TextFile, interpreter: Interpreter) -> Iterator[Statement]:
    start = _start(file)
    with file.open() as stream:
        for line, text in _spread_out(file, stream) if start and start["spread"] else _one_a_line(stream):
            yield read_document(line, text, interpreter)


def read_document(line: int, text: str, interpreter: Interpreter) -> Statement:
    try:
        document = _DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        return Statement(line, [text], fault=f"not JSON: {_described(error)}")
    if not isinstance(document, dict):
        return Statement(line, [text], fault="not a JSON object")
    if isinstance(document.get("user"), dict):
        document = document.pop("user") | document
    lists = {name: document.pop(name) or [] for name in list(document) if plain(name) in _LISTS}
    if _is_token_document(document, interpreter) and not lists:
        statement = Statement(line, [text])
        interpreter.add(statement, document.items(), "device")
        return finished(statement)
    if not lists:
        return interpreter.row(line, [text], document.items())
    return _nested(Statement(line, [text]), document, lists, interpreter)


def _nested(
    statement: Statement, user: dict[str, Any], lists: dict[str, Any], reader: Interpreter
) -> Statement:
    reader.add(statement, user.items(), "row")
    for name, items in lists.items():
        if not (isinstance(items, list) and all(isinstance(item, dict) for item in items)):
            statement.fault = f"{name}: must be a list of objects"
            break
        for item in items:
            reader.add(statement, item.items(), _LISTS[plain(name)])
    return finished(statement)


def _is_token_document(document: dict[str, Any], interpreter: Interpreter) -> bool:
    """In a collection of tokens, `enabled` and `timezone` are the device's and not the user's."""
    if "_id" not in document:
        return False
    fields = [field for name in document if (field := interpreter.names.look_up(name, "row"))]
    return any(f.location == ("token",) for f in fields) and all(
        f.part == "device" or f.location[0] in ("userId", "enabled", "timezone", "locale") for f in fields
    )


def _start(file: TextFile) -> re.Match[str] | None:
    with file.open() as stream:
        return _START.match(stream.read(4096))


def _one_a_line(stream: TextIO) -> Iterator[tuple[int, str]]:
    for line, text in enumerate(stream, 1):
        if not _COMMENT.match(text):
            yield line, text.strip().strip("\N{BYTE ORDER MARK}").removesuffix(",")


def _spread_out(file: TextFile, stream: TextIO) -> Iterator[tuple[int, str]]:
    """--jsonArray and --pretty. Nothing marks where the next document starts, so a broken one ends the reading."""
    text, at, line = "", 0, 1
    while True:
        if len(text) - at < _CHUNK:
            text, at = text[at:] + stream.read(2 * _CHUNK), 0
        start = gap.end() if (gap := _BETWEEN.match(text, at)) else at
        line += text.count("\n", at, start)
        if start == len(text):
            return
        try:
            _, at = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            line += text.count("\n", start, getattr(error, "pos", start))
            raise file.error(line, f"not JSON: {_described(error)}") from None
        yield line, text[start:at]
        line += text.count("\n", start, at)


def _described(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"{error.msg.removesuffix(' at')} at column {error.colno}"
    return "it is nested too deep, or a number in it is too long"


def _unwrapped(members: dict[str, Any]) -> Any:
    """MongoDB's Extended JSON, relaxed or canonical. A date comes out as text or as milliseconds."""
    match members:
        case {"$oid": value} | {"$date": value} | {"$uuid": value} if len(members) == 1:
            return value
        case {"$numberInt": str(digits)} | {"$numberLong": str(digits)} | {"$numberDouble": str(digits)}:
            return json.loads(digits)
    return members


_DECODER = json.JSONDecoder(object_hook=_unwrapped)

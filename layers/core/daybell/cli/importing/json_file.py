"""Reads JSON files: JSON Lines, and each layout of mongoexport's output."""

import json
import re
from collections.abc import Iterator
from typing import Any

from daybell.cli.common import CommandError
from daybell.cli.importing.exported import read_exported
from daybell.cli.importing.fields import TOKEN_FIELDS, USER_ID, Scope, normalize_name
from daybell.cli.importing.limits import MAX_LINE, too_long
from daybell.cli.importing.row import Row, RowParser, extract_user_id
from daybell.cli.importing.text_file import TextFile

COLUMN = "json"
"""In the file of rejected rows, the column that holds a whole document."""

_CHUNK = 1 << 20
_START = re.compile(r"\s*(?:(?:#|//|```).*\s+)*(?:(?P<multiline>\[\s*[{\]]|\{\s*\n)|\{)")
"""Matches the start of a JSON file, after any comments. `multiline` matches an array or an indented object."""
_COMMENT = re.compile(r"\s*(#|//|```|$)")
_BETWEEN_DOCUMENTS = re.compile(r"(?:[\s,\[\]]+|(?:#|//|```).*)*")
_LISTS: dict[str, Scope] = {
    "devices": "device",
    "tokens": "device",
    "reminders": "reminder",
    "history": "history",
}


def is_json(file: TextFile) -> bool:
    return _match_start(file) is not None


def read_documents(file: TextFile, parser: RowParser) -> Iterator[Row]:
    start = _match_start(file)
    for line, text in (
        _multiline_documents(file) if start and start["multiline"] else _one_document_per_line(file)
    ):
        yield read_document(line, text, parser)


def read_document(line: int, text: str, parser: RowParser) -> Row:
    if row := read_exported(line, text):
        return row
    try:
        document = _DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        return Row(line, [text], error=f"not JSON: {_describe(error)}")
    if not isinstance(document, dict):
        return Row(line, [text], error="not a JSON object")
    if isinstance(document.get("user"), dict):
        document = _with_users_keys(document, parser)
    lists = {name: document.pop(name) for name in list(document) if _is_list(name, document[name], parser)}
    is_a_user = _id_is_the_users(document, parser)
    if lists:
        return _row_with_lists(Row(line, [text], is_a_user=True), document, lists, parser)
    if not is_a_user and _is_token_document(document, parser):
        row = Row(line, [text])
        parser.add(row, document.items(), "device")
        return extract_user_id(row)
    row = parser.flat_row(line, [text], document.items())
    row.is_a_user = is_a_user
    return row


def _with_users_keys(document: dict[str, Any], parser: RowParser) -> dict[str, Any]:
    """Moves the keys of `user` to the top. The document's own key wins, unless the two are switches that disagree."""
    user = {_name("user", key, parser): value for key, value in document.pop("user").items()}
    for key in user.keys() & document.keys():
        if user[key] != document[key] and (field := parser.names.look_up(key, "row")) and field.is_on_off:
            user[f"user.{key}"] = user[key]
    return user | document


def _name(parent: str, key: str, parser: RowParser) -> str:
    """A key of `user` or of a list's item goes by its own name, unless an option names it by its path."""
    return f"{parent}.{key}" if parser.names.is_redirected(f"{parent}.{key}") else key


def _is_list(name: str, value: Any, parser: RowParser) -> bool:
    """`"reminders": false` is no list. It stays among the keys, where it stops the import as a possible opt-out."""
    is_listed = normalize_name(name) in _LISTS and not parser.names.is_redirected(name)
    if (
        is_listed and _LISTS[normalize_name(name)] == "history"
    ):  # Another system's may be a history of anything.
        return isinstance(value, list) and (not value or any(_is_an_answer(each, parser) for each in value))
    return is_listed and (value is None or isinstance(value, list))


def _is_an_answer(item: Any, parser: RowParser) -> bool:
    fields = [parser.names.look_up(name, "history") for name in (item if isinstance(item, dict) else ())]
    return {field.part for field in fields if field} == {"history", "reminder"}


def _row_with_lists(row: Row, user: dict[str, Any], lists: dict[str, Any], parser: RowParser) -> Row:
    parser.add(row, user.items(), "row")
    drops_ids = _id_is_the_users(user, parser)
    for name, items in lists.items():
        scope = _LISTS[normalize_name(name)]
        for item in items or ():
            if scope == "device" and isinstance(item, str):
                parser.add(row, [("token", item)], scope)
            elif isinstance(item, dict):
                pairs = ((key, value) for key, value in item.items() if not (drops_ids and key == "_id"))
                parser.add(row, ((_name(name, key, parser), value) for key, value in pairs), scope)
            else:
                row.error = f"{name}: must be a list of objects"
    return extract_user_id(row)


def _id_is_the_users(document: dict[str, Any], parser: RowParser) -> bool:
    return "_id" in document and any(
        value == document["_id"]
        and (field := parser.names.look_up(name, "row"))
        and field.location == USER_ID
        for name, value in document.items()
    )


def _is_token_document(document: dict[str, Any], parser: RowParser) -> bool:
    """Whether this looks like a document from a MongoDB collection of tokens.

    In one of those, `enabled`, `timezone` and `locale` belong to the device and not to the user.
    """
    if "_id" not in document:
        return False
    fields = {name: field for name in document if (field := parser.names.look_up(name, "row"))}
    has_token = isinstance(document.get("native"), dict) or any(
        field.location in TOKEN_FIELDS for field in fields.values()
    )
    return has_token and all(
        field.needs_a_reminder or parser.names.look_up(name, "device") for name, field in fields.items()
    )


def _match_start(file: TextFile) -> re.Match[str] | None:
    with file.open() as stream:
        return _START.match(stream.read(4096))


def _one_document_per_line(file: TextFile) -> Iterator[tuple[int, str]]:
    for line, text in enumerate(file.lines(), 1):
        if not _COMMENT.match(text):
            yield line, text.strip().strip("\N{BYTE ORDER MARK}").removesuffix(",")


def _multiline_documents(file: TextFile) -> Iterator[tuple[int, str]]:
    """Yields the line and text of each document in the output of mongoexport's --jsonArray or --pretty.

    After a broken document there is no telling where the next one starts, so that stops the import.
    """
    text, at, line = "", 0, 1
    with file.open() as stream:
        while True:
            start = gap.end() if (gap := _BETWEEN_DOCUMENTS.match(text, at)) else at
            line += text.count("\n", at, start)
            try:
                _, at = _PLAIN_DECODER.raw_decode(text, start)
            except (ValueError, RecursionError) as error:
                # The document may only be cut off where the text that has been read so far ends.
                if len(text) - start <= MAX_LINE and (more := stream.read(_CHUNK)):
                    text, at = text[start:] + more, 0
                    continue
                if start == len(text):
                    return
                raise _broken(file, line, text, start, error) from None
            yield line, text[start:at]
            line += text.count("\n", start, at)


def _broken(file: TextFile, line: int, text: str, start: int, error: Exception) -> CommandError:
    position = getattr(error, "pos", start)
    if len(text) - start > MAX_LINE and (position - start > MAX_LINE or "Unterminated" in str(error)):
        return file.error(line, too_long("the document", MAX_LINE))
    return file.error(line + text.count("\n", start, position), f"not JSON: {_describe(error)}")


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


_PLAIN_DECODER = json.JSONDecoder()
_DECODER = json.JSONDecoder(object_hook=_unwrap_extended_json)

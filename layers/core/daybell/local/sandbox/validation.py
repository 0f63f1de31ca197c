"""Validates requests as Expo does. One invalid push fails the whole request."""

import gzip
import json
import re
import zlib
from collections.abc import Callable, Mapping
from typing import Any

from daybell.local.sandbox.records import Push
from daybell.local.sandbox.replies import RefusedError, error_reply, invalid

_MAX_PUSHES = 100
_MAX_RECEIPTS = 1000
_MAX_PAYLOAD_BYTES = 4096
_MAX_COLLAPSE_ID_BYTES = 64
_TOKEN = re.compile(r"Expo(nent)?PushToken\[.+\]|[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_compact = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False).encode


def _is(*kinds: type) -> Callable[[Any], bool]:
    return lambda value: type(value) in kinds


_FIELDS: dict[str, Callable[[Any], bool]] = {
    **dict.fromkeys(("title", "subtitle", "body", "channelId", "categoryId", "tag", "threadId"), _is(str)),
    **dict.fromkeys(("ttl", "expiration", "badge"), lambda value: type(value) in (int, float) and value >= 0),
    "data": _is(dict),
    **dict.fromkeys(("mutableContent", "_contentAvailable"), _is(bool)),
    "sound": _is(str, dict, type(None)),
    "priority": lambda value: value in ("default", "normal", "high"),
    "interruptionLevel": lambda value: value in ("active", "critical", "passive", "time-sensitive"),
    "collapseId": lambda value: isinstance(value, str) and _utf8_length(value) <= _MAX_COLLAPSE_ID_BYTES,
}


def read_json(headers: Mapping[str, str], body: bytes) -> object:
    if headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise invalid("The content type must be application/json.")
    try:
        return json.loads(gzip.decompress(body) if headers.get("content-encoding") == "gzip" else body)
    except (ValueError, OSError, EOFError, RecursionError, zlib.error):
        raise invalid("The body isn't JSON.") from None


def read_pushes(document: object) -> list[Push]:
    """Validates a send request and returns one push for each recipient, since `to` may be a list."""
    entries = document if isinstance(document, list) else [document]
    pushes = [push for position, entry in enumerate(entries) for push in _recipients(position, entry)]
    if not pushes:
        raise invalid("The request has no recipient.")
    if len(pushes) > _MAX_PUSHES:
        raise _too_many("PUSH_TOO_MANY_NOTIFICATIONS", _MAX_PUSHES)
    return pushes


def read_ids(document: object) -> list[str]:
    ids = document.get("ids") if isinstance(document, dict) else None
    if not isinstance(ids, list) or not all(isinstance(each, str) for each in ids):
        raise invalid('"ids" must be an array of strings.')
    if len(ids) > _MAX_RECEIPTS:
        raise _too_many("PUSH_TOO_MANY_RECEIPTS", _MAX_RECEIPTS)
    return ids


def count(document: object) -> int:
    """Returns how many pushes or ticket ids a request holds, whether or not they are valid."""
    entries = document.get("ids", [document]) if isinstance(document, dict) else document
    return len(entries) if isinstance(entries, list) else 0


def is_token(text: str) -> bool:
    return _TOKEN.fullmatch(text) is not None


def is_lone_push(document: object) -> bool:
    """Whether a send request is one object for one token, and not an array of either."""
    return isinstance(document, dict) and isinstance(document.get("to"), str)


def is_too_big(push: Push) -> bool:
    return _utf8_length(_compact(push)) > _MAX_PAYLOAD_BYTES


def is_too_big_for_android(push: Push) -> bool:
    """Expo gives FCM the text twice: to be shown, and in the data."""
    text = push.get("title", "") + push.get("body", "")
    return _utf8_length(_compact(push) + text) > _MAX_PAYLOAD_BYTES


def _recipients(position: int, entry: object) -> list[Push]:
    if not isinstance(entry, dict):
        raise invalid(f'"[{position}]" must be an object.')
    for name, value in entry.items():
        if name in _FIELDS and not _FIELDS[name](value):
            raise invalid(f'"[{position}].{name}" is not valid.')
    to = entry.get("to")
    if isinstance(to, str):
        return [entry]
    if isinstance(to, list) and all(isinstance(token, str) for token in to):
        return [entry | {"to": token} for token in to]
    raise invalid(f'"[{position}].to" must be a string or an array of strings.')


def _too_many(code: str, limit: int) -> RefusedError:
    return RefusedError(error_reply(400, code, f"A request holds at most {limit}."))


def _utf8_length(text: str) -> int:
    return len(text.encode(errors="surrogatepass"))

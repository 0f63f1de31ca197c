"""Turns bytes into text, for request bodies, daybell.toml, scenarios and imported files alike.

The standard library tells UTF-8, UTF-16 and UTF-32 apart, with or without a byte order mark. A legacy code page
is never guessed, because a wrong guess would end up on people's phones.
"""

import io
import json


class NotUnicodeError(ValueError):
    def __init__(self, line: int) -> None:
        super().__init__(f"line {line} isn't UTF-8; save the file as UTF-8")


def text_stream(source: io.BufferedReader, encoding: str | None = None) -> io.TextIOWrapper:
    """Wraps `source`, leaving line ends as they are. `encoding` applies unless the bytes say what they are."""
    detected = json.detect_encoding(source.peek(4)[:4])
    return io.TextIOWrapper(source, encoding if encoding and detected == "utf-8" else detected, newline="")


def decode(raw: bytes) -> str:
    try:
        return text_stream(io.BufferedReader(io.BytesIO(raw))).read()
    except UnicodeDecodeError as error:
        raise NotUnicodeError(line=error.object.count(b"\n", 0, error.start) + 1) from None

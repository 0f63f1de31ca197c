"""A file as text, as often as a reader needs to go through it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from daybell.cli.common import CommandError

_NOT_TEXT = {
    (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"): "is a workbook or an archive; save the sheet as CSV UTF-8",
    (b"\x1f\x8b",): "is compressed; unpack it first",
}


class TextFile:
    """Only Unicode is recognized. A wrong guess at a code page would end up on people's phones."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path = path
        if not path.is_file():
            raise CommandError(f"{path} {'is not a regular file' if path.exists() else 'does not exist'}")
        with self._explained(), path.open("rb") as file:
            start = file.read(4)
        for signatures, advice in _NOT_TEXT.items():
            if start.startswith(signatures):
                raise CommandError(f"{path} {advice}")
        found = json.detect_encoding(start)
        self._encoding = encoding if encoding and found == "utf-8" else found

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        with self._explained(), self.path.open(encoding=self._encoding, newline="") as file:
            yield file

    def error(self, line: int, cause: str) -> CommandError:
        return CommandError(f"{self.path}, line {line}: {cause}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise CommandError(f"can't read {self.path}: {error.strerror}") from None
        except UnicodeError:
            advice = "Save it as UTF-8, or name its encoding: Excel's plain CSV is often --encoding cp1252"
            raise self.error(self._undecodable_line(), f"this isn't {self._encoding}. {advice}") from None

    def _undecodable_line(self) -> int:
        with self.path.open(encoding=self._encoding, errors="replace") as file:
            return next((n for n, line in enumerate(file, 1) if "\N{REPLACEMENT CHARACTER}" in line), 1)

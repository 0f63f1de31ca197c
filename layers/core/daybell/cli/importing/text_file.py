"""Opens the file to import as text."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from io import TextIOWrapper
from pathlib import Path

from daybell.cli.common import CommandError
from daybell.cli.importing.limits import MAX_LINE, too_long
from daybell.domain.decoding import text_stream

_NOT_TEXT = {
    (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"): "is a workbook or an archive; save the sheet as CSV UTF-8",
    (b"\x1f\x8b",): "is compressed; unpack it first",
}
_NAME_THE_ENCODING = "Save it as UTF-8, or name its encoding: Excel's plain CSV is often --encoding cp1252"


class TextFile:
    """A file that can be opened repeatedly. Any failure to read it becomes a CommandError that says what to do."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path = path
        self._encoding = encoding
        if not path.is_file():
            raise CommandError(f"{path} {'is not a regular file' if path.exists() else 'does not exist'}")
        with self.open() as file:
            start = bytes(file.buffer.read(4))
        for signatures, advice in _NOT_TEXT.items():
            if start.startswith(signatures):
                raise CommandError(f"{path} {advice}")

    @contextmanager
    def open(self) -> Iterator[TextIOWrapper]:
        try:
            with self.path.open("rb") as binary, text_stream(binary, self._encoding) as file:
                yield file
        except OSError as error:
            raise CommandError(f"can't read {self.path}: {error.strerror}") from None
        except UnicodeError:
            cause = f"this isn't {file.encoding}. {_NAME_THE_ENCODING}"
            raise self.error(self._first_undecodable_line(), cause) from None

    def lines(self) -> Iterator[str]:
        with self.open() as file:
            for number, line in enumerate(_pieces(file), 1):
                if len(line) > MAX_LINE:
                    raise self.error(number, too_long("the line", MAX_LINE))
                yield line

    def error(self, line: int, cause: str) -> CommandError:
        return CommandError(f"{self.path}, line {line}: {cause}")

    def _first_undecodable_line(self) -> int:
        with self.path.open("rb") as binary, text_stream(binary, self._encoding) as file:
            file.reconfigure(errors="replace")
            return next(
                (n for n, line in enumerate(_pieces(file), 1) if "\N{REPLACEMENT CHARACTER}" in line), 1
            )


def _pieces(file: TextIOWrapper) -> Iterator[str]:
    """Yields the lines, cutting one that is over the limit."""
    return iter(partial(file.readline, MAX_LINE + 1), "")

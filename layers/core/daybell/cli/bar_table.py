"""Prints a table of names, counts and shares with bars. It needs no colour, and holds one row at a time."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from rich.cells import cell_len

from daybell.cli.common import out, printable

_GAP = "  "
_BAR_LENGTH = 10


class Share(NamedTuple):
    part: int
    whole: int

    def __str__(self) -> str:
        """Rounds down, so that 100% means all, and a rate below 80% never shows as 80%."""
        if not self.whole:
            return "-"
        return "<1%" if 0 < 100 * self.part < self.whole else f"{100 * self.part // self.whole}%"


class Bar(Share):
    """A share that is also drawn."""

    def drawn(self) -> str:
        blank, *partial, full = list("·▏▎▍▌▋▊▉█" if out.encoding.startswith("utf") else ".#")
        if not self.whole:
            return " " * _BAR_LENGTH
        steps = len(partial) + 1
        filled, rest = divmod(steps * _BAR_LENGTH * self.part // self.whole, steps)
        return (full * filled + (partial[rest - 1] if rest else "")).ljust(_BAR_LENGTH, blank)


Row = tuple[str, Sequence[int | Share]]


def print_bar_table(headers: Sequence[str], rows: Callable[[], Iterable[Row]]) -> None:
    """Calls `rows` twice, first to measure them. A name that doesn't fit has its figures on the next line."""
    name_header, *others = headers
    widths, name_widths = [len(each) for each in others], {len(name_header)}
    bar_room = [0] * len(others)
    for name, cells in rows():
        name_widths.add(cell_len(printable(name)))
        widths = [max(width, len(_figure(cell))) for width, cell in zip(widths, cells, strict=True)]
        bar_room = [len(_after_figure(cell)) for cell in cells]
    room = out.width - sum(widths) - sum(bar_room) - len(_GAP) * len(headers)
    name_width = max((each for each in name_widths if each <= room), default=len(name_header))

    def line(name: str, columns: Iterable[str]) -> str:
        spare = name_width - cell_len(name)
        start = name + " " * spare if spare >= 0 else f"{name}\n{_GAP}{' ' * name_width}"
        return _GAP.join(chain(["", start], columns)).rstrip()

    titles = (
        each.rjust(width) + " " * bar for each, width, bar in zip(others, widths, bar_room, strict=True)
    )
    out.print(line(name_header, titles), style="dim", soft_wrap=True)
    for name, cells in rows():
        columns = (
            _figure(cell).rjust(width) + _after_figure(cell)
            for cell, width in zip(cells, widths, strict=True)
        )
        print(line(printable(name), columns))


def _figure(cell: int | Share) -> str:
    return f"{cell:,}" if isinstance(cell, int) else str(cell)


def _after_figure(cell: int | Share) -> str:
    return f" {cell.drawn()}" if isinstance(cell, Bar) else ""

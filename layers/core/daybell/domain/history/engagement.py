"""Engagement: all users' occurrences, counted by date, reminder and wording. No total names a user."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date
from enum import StrEnum
from typing import NamedTuple

from daybell.domain.history.tallies import Standing, Tally
from daybell.domain.occurrences.reasons import PushError

OWN_TEXT, NO_PUSH = "own", "none"
"""These stand for the wording of a push without a template, and of an occurrence that didn't ring."""

NOT_RUNG = "not:"
"""Begins the name of a count of those that didn't ring. The reason follows."""


class Source(StrEnum):
    DEFAULT = "default"
    BROADCAST = "broadcast"
    OWN = "own"


class Cell(NamedTuple):
    """What one stored total is of. Every report's rows are sums of cells."""

    local_date: date
    source: Source
    key: str
    """A default's label or a broadcast's id. A user's own label may name a drug, so its category stands in."""
    wording: str


Counts = Counter[tuple[Cell, str]]
"""By cell and by what is counted, such as `rang` or `not:no_device`."""


def counts_of(tallies: Iterable[Tally], label: str, day: date, *, is_a_broadcast: bool) -> Counts:
    return Counter(
        (_cell(each, label, day, is_a_broadcast), name)
        for each in tallies
        if each.standing is not Standing.EXTRA
        for name in _names(each)
    )


def _cell(tally: Tally, label: str, day: date, is_a_broadcast: bool) -> Cell:
    source = Source.BROADCAST if is_a_broadcast else Source.DEFAULT if tally.of_a_default else Source.OWN
    wording = NO_PUSH if tally.reason else tally.wording or OWN_TEXT
    return Cell(day, source, tally.category if source is Source.OWN else label, wording)


def _names(tally: Tally) -> Iterator[str]:
    yield "due"
    if tally.reason:  # An import can bring any text as a reason.
        yield NOT_RUNG + (tally.reason if tally.reason.isidentifier() else PushError.UNKNOWN_ERROR)
    else:
        yield "rang"
    if tally.opened:
        yield "opened"
    if tally.answer:
        yield tally.answer.value

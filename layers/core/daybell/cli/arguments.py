"""Reads what is typed for a user, a span of dates, a rate and a format. Each refusal names its option."""

import re
from collections.abc import Callable
from datetime import date, timedelta
from decimal import Decimal
from typing import Annotated, NamedTuple, Self

import typer

from daybell.api.models.ids import USER_ID
from daybell.cli.common import CommandError
from daybell.domain.errors import RefusedError
from daybell.domain.history.adherence import check_span
from daybell.domain.time.parsing import parse_date, tidy

AsCsv = Annotated[bool, typer.Option("--csv", help="Print CSV for a spreadsheet.")]


class Span(NamedTuple):
    """Local dates, with both ends included."""

    first: date
    last: date

    @classmethod
    def of(cls, first: str | None, last: str | None, days: int, default_end: Callable[[], date]) -> Self:
        """Reads --from and --to. Without --from, it is that many days long."""
        start, end = _date_of("--from", first), _date_of("--to", last)
        end = end or max(default_end(), start or date.min)
        start = start or end - timedelta(days=days - 1)
        try:
            check_span(start, end)
        except RefusedError as refusal:
            cause = re.sub(r"\b(?=(from|to)\b)", "--", f"from {start} to {end}: {refusal}")
            raise CommandError(cause) from None
        return cls(start, end)

    def as_query(self) -> dict[str, date]:
        return {"from": self.first, "to": self.last}

    def __str__(self) -> str:
        return f"on {self.first}" if self.first == self.last else f"from {self.first} to {self.last}"


def user_id_of(text: str) -> str:
    try:
        return USER_ID.check(text.strip())  # a slash would lead to another route
    except RefusedError as refusal:
        raise CommandError(str(refusal)) from None


def rate_of(option: str, text: str) -> float:
    """Reads 0.8, 80% and 80 alike. A bare number up to 1 is a fraction, so 1 is 100%."""
    if found := re.fullmatch(r"(\d{1,3}|\d{0,3}[.,]\d+) ?(%?)", tidy(text)):
        number = Decimal(found[1].replace(",", "."))
        rate = float(number / 100 if found[2] or number > 1 else number)
        if 0 < rate <= 1:
            return rate
    raise CommandError(f"{option}: write a rate above 0 and up to 100%, such as 0.8 or 80%")


def check_one_format(as_csv: bool, as_json: bool) -> None:
    if as_csv and as_json:
        raise CommandError("give --csv or --json, not both")


def _date_of(option: str, text: str | None) -> date | None:
    try:
        return None if text is None else parse_date(text)
    except RefusedError as refusal:
        raise CommandError(f"{option}: {refusal}") from None

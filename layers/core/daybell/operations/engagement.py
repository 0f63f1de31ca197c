"""The engagement report. It reads only totals, so its cost doesn't depend on the number of users."""

from collections import Counter
from datetime import date
from typing import Literal

from pydantic import Field

from daybell.adapters.mongo import format_migration
from daybell.adapters.mongo.day_logs import DayLogStore
from daybell.adapters.mongo.reach import Reach
from daybell.domain.history.engagement import NO_PUSH, NOT_RUNG, OWN_TEXT, Source
from daybell.domain.time.schedule import DAY
from daybell.stages.invocation import Invocation
from daybell.views import View

By = Literal["reminder", "wording", "date"]

_ROWS: dict[By, tuple[str, ...]] = {"reminder": ("source", "key"), "wording": ("wording",), "date": ("date",)}


class EngagementRow(View):
    key: str = Field(
        description="A default's label, a broadcast's id, or the category of users' own reminders; or a date; or a "
        f"wording, with `{OWN_TEXT}` for text without a template and `{NO_PUSH}` for what didn't ring."
    )
    source: Source | None = Field(description="Null unless the report is by reminder.")
    due: int = Field(
        description="Occurrences, silenced ones too. It is `rang` and all of `notRung` together."
    )
    rang: int
    opened: int = Field(description="Those of which a push was tapped.")
    done: int = Field(description="An answer for a whole date counts for the last push before it alone.")
    skipped: int
    not_rung: dict[str, int] = Field(description="By reason.")


class Engagement(View):
    from_: date = Field(alias="from")
    to: date
    by: By
    through: date | None = Field(
        description="The last date that is complete. No later one is in `items`. Null before the first count."
    )
    uncounted: bool = Field(description="Whether late answers or imported history still wait to be counted.")
    items: list[EngagementRow]
    reach: Reach | None = Field(description="Null before the first count.")


def read_engagement(invocation: Invocation, first: date, last: date, by: By) -> Engagement:
    db, rows, uncounted = invocation.db, {}, False
    start = max(first, (invocation.clock.now() - invocation.settings.answer_retention).date())
    if (through := db.count_journal.through()) and start <= (end := min(last, through)):
        uncounted = _is_any_uncounted(invocation, start, end)
        rows = db.totals.sums(start, end, _ROWS[by])
    return Engagement(
        from_=first,
        to=last,
        by=by,
        through=through,
        uncounted=uncounted,
        items=[_row(key, rows[key]) for key in sorted(rows)],
        reach=db.reach.get().latest,
    )


def _is_any_uncounted(invocation: Invocation, first: date, last: date) -> bool:
    db = invocation.db
    return (
        any(each.collection == DayLogStore.NAME for each in format_migration.unfinished(db.schema.database))
        or bool(db.users.to_recount(last + DAY, 1))
        or db.tallies.any_waiting(first, last)
    )


def _row(key: tuple[str, ...], counts: Counter[str]) -> EngagementRow:
    reasons = (name for name in sorted(counts) if name.startswith(NOT_RUNG))
    return EngagementRow(
        key=key[-1],
        source=Source(key[0]) if len(key) > 1 else None,
        not_rung={name.removeprefix(NOT_RUNG): counts[name] for name in reasons},
        **{name: counts[name] for name in ("due", "rang", "opened", "done", "skipped")},
    )

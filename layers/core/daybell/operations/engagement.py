"""The engagement report. It reads only totals, so its cost doesn't depend on the number of users."""

from collections import Counter
from datetime import date

from daybell.adapters.mongo import format_migration
from daybell.adapters.mongo.day_logs import DayLogStore
from daybell.domain.history.engagement import NOT_RUNG, Source
from daybell.domain.time.schedule import DAY
from daybell.operations.responses.engagement import By, Engagement, EngagementRow
from daybell.stages.invocation import Invocation

_ROWS: dict[By, tuple[str, ...]] = {"reminder": ("source", "key"), "wording": ("wording",), "date": ("date",)}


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

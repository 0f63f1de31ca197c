"""Copies the outcomes of past dates to the day logs, before their messages and watches expire.

Doing that days later and in bulk is what lets the history cost a push nothing.
"""

from collections.abc import Collection
from datetime import timedelta

from daybell.adapters.mongo.occurrence_records import EXPIRING, OccurrenceRecords
from daybell.domain.users.erasure import history_start
from daybell.stages.invocation import Invocation

_FINAL_AFTER = timedelta(hours=48)
"""After a date's end in UTC: 12 hours until midnight in the last zone, 12 that `dayStartsAt` can add, and 24 in which
it may still be planned.

The shortest retention period leaves 10 hours more.
"""
_DOCUMENTS_PER_PAGE = 2000
_TIME_LIMIT = timedelta(minutes=1)


def archive(invocation: Invocation) -> None:
    """Goes on from where the last run stopped. Repeating a page changes nothing."""
    db, started = invocation.db, invocation.clock.now()
    before, reader = (started - _FINAL_AFTER).date(), OccurrenceRecords(db, None)
    for collection in EXPIRING:
        last_id: str | None = db.archive_progress.get(collection)
        while last_id is not None and invocation.clock.now() < started + _TIME_LIMIT:
            # An erasure may end, or begin, while the page is read.
            erased = db.erasures.unfinished([user_id for noted in db.erasures.noted() for user_id in noted])
            found, last_id = reader.page(collection, last_id, before, _DOCUMENTS_PER_PAGE)
            erased |= db.erasures.unfinished({user_id for user_id, _, _ in found})
            kept = [
                (user_id, id_, outcome)
                for user_id, id_, outcome in found
                if outcome.is_kept and outcome.scheduled_at >= history_start(erased.get(user_id))
            ]
            if kept:
                db.day_logs.record(kept)
                db.day_logs.record_rings(kept)
                delete_logs_of_the_erased(invocation, {user_id for user_id, _, _ in kept})
            if last_id:
                db.archive_progress.note(collection, last_id)


def delete_logs_of_the_erased(invocation: Invocation, user_ids: Collection[str]) -> None:
    """Call it after writing these users' logs, as one may have been erased meanwhile."""
    for user_id in set(user_ids) - invocation.db.users.existing(user_ids):
        invocation.db.day_logs.delete_of(user_id)

"""Counts the archived day logs that are new or have changed: stores their tallies, and corrects the totals."""

from bisect import bisect_left
from collections.abc import Sequence
from datetime import date, timedelta
from itertools import accumulate

from daybell.adapters.mongo.control.archive_progress import NOTHING_ARCHIVED
from daybell.adapters.mongo.control.count_journal import Batch
from daybell.adapters.mongo.tallies import CountedLog
from daybell.domain.history.engagement import Counts, counts_of
from daybell.domain.time.schedule import DAY
from daybell.stages.invocation import Invocation
from daybell.stages.marks import copy_all_marks
from daybell.stages.recount import recount

_LOGS_PER_BATCH = 1000
_TALLIES_PER_BATCH = 20_000
"""A batch has to fit in one document."""

_TALLIES_BESIDE_A_LINKED_LOG = 1000

_USERS_PER_RUN = 5000
_TIME_FOR_A_BATCH = timedelta(seconds=30)


def count(invocation: Invocation) -> None:
    """Goes on until all are counted, or the invocation is nearly over."""
    db = invocation.db
    if (before := db.archive_progress.get().before) == NOTHING_ARCHIVED:
        return
    _mark_what_users_changed(invocation, before)
    while invocation.has_time(_TIME_FOR_A_BATCH):
        # The journal is read first. If its number is still the last when a batch begins, no log has been counted since.
        journal = db.count_journal.get()
        if journal.unfinished:
            _apply(invocation, journal.unfinished)
            continue
        waiting = db.tallies.waiting(before, _LOGS_PER_BATCH)
        db.damage.report(waiting.kind, len(waiting.unreadable_ids))
        db.tallies.pass_over(waiting.unreadable_ids)
        logs, through = waiting.records, journal.through
        is_complete = not waiting or (logs and through and logs[0].local_date <= through)
        if is_complete and through != before - DAY:
            db.count_journal.note_through(before - DAY)
        if not waiting:
            return
        if not db.count_journal.begin(batch := _batch(invocation, logs, journal.last_number + 1, before)):
            return
        _apply(invocation, batch)


def _batch(invocation: Invocation, logs: Sequence[CountedLog], number: int, before: date) -> Batch:
    db, entries, changes = invocation.db, [], Counts()
    logs = logs[: bisect_left(list(accumulate(map(_size, logs))), _TALLIES_PER_BATCH) + 1]
    users = db.users.get_many({log.user_id for log in logs if not log.broadcast})
    # Their pauses can't be read either, so they are counted again once they are repaired.
    db.users.recount_all(users.unreadable_ids, before)
    for log, tallies in recount(invocation, logs, users.by_id, before):
        entries.append(db.tallies.entry(log, tallies))
        changes.update(counts_of(tallies, log.label, log.local_date, is_a_broadcast=log.broadcast))
        changes.subtract(counts_of(log.tallies, log.label, log.local_date, is_a_broadcast=log.broadcast))
    return Batch(number=number, tallies=entries, totals=db.totals.entries(changes))


def _size(log: CountedLog) -> int:
    """Estimates the tallies that it adds to a batch."""
    answers = len(log.answers.slots) if log.answers else 0
    return max(len(log.outcomes), answers, len(log.tallies)) + log.linked * _TALLIES_BESIDE_A_LINKED_LOG


def _apply(invocation: Invocation, batch: Batch) -> None:
    invocation.db.totals.add(batch.totals, batch.number)
    invocation.db.tallies.store(batch.tallies, batch.number)
    invocation.db.count_journal.finish(batch)


def _mark_what_users_changed(invocation: Invocation, before: date) -> None:
    """A backdated pause is stored only with its user, and so is an answer whose copy has failed."""
    db = invocation.db
    for user in db.users.to_recount(before, _USERS_PER_RUN).records:
        if user.recount and invocation.has_time(4 * _TIME_FOR_A_BATCH):
            copy_all_marks(invocation, user)
            db.tallies.mark_changed(user.id, user.recount.first, user.recount.last)
            db.users.end_recount(user)

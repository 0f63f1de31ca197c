"""Copies the outcomes, taps and escalations of past dates to the day logs, before their messages and watches expire.

Doing that days later and in bulk is what lets the history cost a push nothing.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from functools import partial

from daybell.adapters.mongo.archive_pages import ArchivePages, Page, PastMessage
from daybell.adapters.mongo.control.archive_progress import NOTHING_ARCHIVED
from daybell.adapters.mongo.day_logs import DamagedLogsError
from daybell.domain.follow_ups.watch import Watch
from daybell.domain.messages.message import Message, MessageResult
from daybell.domain.occurrences.ids import OccurrenceId
from daybell.domain.users.erasure import history_start
from daybell.stages.background import overlapping
from daybell.stages.invocation import Invocation

FINAL_AFTER = timedelta(hours=42)
"""After a date's end in UTC: 12 hours until midnight in the last zone, 12 that `dayStartsAt` can add, 12 of the longest
late limit, and 6 to spare. That leaves 6 for counting, before the date is three days back.
"""

STILL_ARCHIVED_FOR = timedelta(hours=17)
"""The archive is sure to find a message that is planned this long after its slot."""

_TIME_LIMIT = timedelta(minutes=1)


def archive(invocation: Invocation) -> None:
    """Goes on from where the last run stopped. Repeating a page changes nothing."""
    db, started = invocation.db, invocation.clock.now()
    before, progress = (started - FINAL_AFTER).date(), db.archive_progress.get()
    if progress.before >= before:
        return
    # Just after an upgrade, finding broadcasts and then counting would read whole collections.
    has_indexes = progress.before != NOTHING_ARCHIVED or not db.schema.missing_indexes()
    pages = ArchivePages(db, before, with_broadcasts=has_indexes).after(progress.places)
    if _copy_pages(invocation, pages, started + _TIME_LIMIT) and has_indexes:
        db.archive_progress.note_complete(before)


def delete_logs_of_the_erased(invocation: Invocation, user_ids: Collection[str]) -> None:
    """Call it after writing these users' logs, as one may have been erased meanwhile."""
    for user_id in set(user_ids) - invocation.db.users.existing(user_ids):
        invocation.db.day_logs.delete_of(user_id)


def _copy_pages(invocation: Invocation, pages: Iterator[tuple[str, Page]], until: datetime) -> bool:
    """Returns False if time ran out. One page is written while the next is read."""
    db = invocation.db

    def copy(source: str, page: Page, erased_before: dict[str, datetime]) -> None:
        user_ids = {each.user_id for each in (*page.results, *page.tapped)}
        _copy(invocation, page, erased_before | db.erasures.unfinished(user_ids))
        db.archive_progress.note(source, page.place)

    with overlapping(1) as in_background:
        while invocation.clock.now() < until:
            # An erasure may end, or begin, while the page is read.
            erased = db.erasures.unfinished([user_id for noted in db.erasures.noted() for user_id in noted])
            if (found := next(pages, None)) is None:
                return True
            in_background(partial(copy, *found, erased))
    return False


def _copy(invocation: Invocation, page: Page, erased: Mapping[str, datetime]) -> None:
    def outlives_erasure(user_id: str, scheduled_at: datetime) -> bool:
        return scheduled_at >= history_start(erased.get(user_id))

    now = invocation.clock.now()
    kept = [
        (each.user_id, each.occurrence, outcome)
        for each in page.results
        if not _is_held(each, now)
        if (outcome := each.outcome) and outcome.is_kept
        if outlives_erasure(each.user_id, outcome.scheduled_at)
    ]
    tapped = [each for each in page.tapped if outlives_erasure(each.user_id, each.scheduled_at)]
    escalated = [
        (each.user_id, each.occurrence, each.escalated_at)
        for each in page.results
        if isinstance(each, Watch) and each.escalated_at
        if outlives_erasure(each.user_id, each.scheduled_at)
    ]
    logs = invocation.db.day_logs
    for write in (
        partial(logs.record, kept, of_broadcasts=page.of_broadcasts),
        partial(logs.record_rings, kept),
        partial(logs.note_escalated, escalated),
        partial(logs.note_opened, occurrences_in(tapped), of_broadcasts=page.of_broadcasts),
    ):
        try:
            write()
        except DamagedLogsError:
            invocation.db.damage.report("day log")
    if user_ids := {user_id for user_id, _, _ in (*kept, *escalated)} | {each.user_id for each in tapped}:
        delete_logs_of_the_erased(invocation, user_ids)


def _is_held(result: MessageResult | Watch, now: datetime) -> bool:
    """Such a dose has no outcome yet. `archive_late_endings` copies it when it has."""
    return isinstance(result, MessageResult) and result.is_open and result.scheduled_at > now


def occurrences_in(pushes: Iterable[Message | PastMessage]) -> Iterator[tuple[str, OccurrenceId]]:
    """A group's push stands for each of its reminders."""
    for push in pushes:
        for label in push.labels or [push.label]:
            yield push.user_id, push.occurrence._replace(label=label)

"""Reads adherence: archived dates from their stored tallies, and the rest from the list of occurrences."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import date

from daybell.accounts.occurrences import retention_at
from daybell.adapters.mongo.day_logs import log_key
from daybell.adapters.mongo.occurrence_records import OccurrenceRecords
from daybell.adapters.mongo.tallies import CountedLog, Sum, UserDates
from daybell.domain.history.listing import Listing
from daybell.domain.history.tallies import Standing, standing_of
from daybell.domain.rules.preferences import Preferences
from daybell.domain.rules.upcoming import Upcoming
from daybell.domain.time.schedule import DAY
from daybell.domain.users.user import User
from daybell.stages.invocation import Invocation
from daybell.stages.recent_messages import read_recent
from daybell.stages.recount import recount

ByLabel = defaultdict[str, Counter[Standing]]

_LONGEST_READ = 32 * DAY


def read_adherence(
    invocation: Invocation,
    user: User,
    first: date,
    last: date,
    label: str | None = None,
    categories: Collection[str] | None = None,
) -> ByLabel:
    return read_adherence_of_many(invocation, [UserDates(user, first, last)], label, categories)[user.id]


def read_adherence_of_many(
    invocation: Invocation, spans: Sequence[UserDates], label: str | None, categories: Collection[str] | None
) -> defaultdict[str, ByLabel]:
    """Returns it by user id. The number of queries doesn't grow with the number of users."""
    counts: defaultdict[str, ByLabel] = defaultdict(lambda: defaultdict(Counter))
    for each in _Reader(invocation, label).sums(spans):
        if categories is None or each.category in categories:
            counts[each.user_id][each.label][each.standing] += each.occurrences
    return counts


class _Reader:
    def __init__(self, invocation: Invocation, label: str | None) -> None:
        self._invocation, self._label, self._now = invocation, label, invocation.clock.now()
        self._retention = retention_at(invocation, self._now)
        self._archived_before = invocation.db.archive_progress.get().before

    def sums(self, spans: Sequence[UserDates]) -> Iterator[Sum]:
        invocation, now = self._invocation, self._now
        recent = read_recent(invocation, [each.user for each in spans])
        archived = []
        listed: defaultdict[date, list[tuple[UserDates, Listing]]] = defaultdict(list)
        for user, first, last in spans:
            first, last = max(first, self._retention.start.date() - 2 * DAY), min(last, now.date() + 2 * DAY)
            upcoming = Upcoming(Preferences(user, invocation.catalog), recent[user.id], now)
            listing = Listing(user, upcoming, now, has_device=True)
            boundary = max(first, min(self._archived_before, listing.first_predicted_date(first)))
            if first <= (end := min(last, boundary - DAY)):
                archived.append(UserDates(user, first, end))
            if boundary <= last:
                listed[boundary].append((UserDates(user, boundary, last), listing))
        if archived:
            yield from self._of_archived_dates(archived)
        for first, own in listed.items():
            yield from self._as_listed(first, own)

    def _of_archived_dates(self, spans: Sequence[UserDates]) -> Iterator[Sum]:
        """What has changed since the last count is worked out here, so that an answer shows at once."""
        store, by_id = self._invocation.db.tallies, {each.user.id: each for each in spans}
        wider = [UserDates(user, first - DAY, last + DAY) for user, first, last in spans]
        outdated = {log.id: log for log in (*self._marks(wider), *store.outdated(wider, self._label))}
        users, recounted = {each.user.id: each.user for each in spans}, []
        for log, tallies in recount(self._invocation, list(outdated.values()), users, self._archived_before):
            if by_id[log.user_id].first <= log.local_date <= by_id[log.user_id].last:
                recounted.append(log.id)
                for each in tallies:
                    is_kept = self._retention.keeps(each.at, each.category, never_wanted=each.never_wanted)
                    if is_kept and each.at <= self._now:
                        yield Sum(log.user_id, log.label, each.category, each.standing, 1)
        yield from store.sums(spans, self._label, recounted, self._retention, self._now)

    def _marks(self, spans: Sequence[UserDates]) -> Iterator[CountedLog]:
        """Yields an empty log for each date that has a mark, in case its copy has failed."""
        for user, first, last in spans:
            for label, day in user.marked_dates(self._label):
                if first <= day <= last:
                    yield CountedLog(
                        id=log_key(user.id, day, label), user_id=user.id, label=label, local_date=day
                    )

    def _as_listed(self, first: date, listings: Sequence[tuple[UserDates, Listing]]) -> Iterator[Sum]:
        reader, users = OccurrenceRecords(self._invocation.db), [span.user for span, _ in listings]
        while first <= (last := min(first + _LONGEST_READ, max(span.last for span, _ in listings))):
            records = reader.of_users(users, first - DAY, last + DAY, self._label)
            for (user, _, own_last), listing in listings:
                for each in listing.past(first, min(last, own_last), records[user.id], self._label):
                    if each.is_retained(self._retention):
                        yield Sum(user.id, each.id.label, each.outcome.category, standing_of(each, user), 1)
            first = last + DAY

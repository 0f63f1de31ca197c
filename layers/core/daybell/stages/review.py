"""Reviews watches that are due, stores what follows from that, and enqueues each for its next review.

A consumer does this for the watches that its frames name. It needs no provider, so an occurrence is escalated on time
during an outage too. The sweeper reviews those whose frames were lost, and those that have none.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from daybell.adapters.mongo.watches import WatchStore
from daybell.domain.batching import batched
from daybell.domain.follow_ups.all_clear import ids_of_caregivers_messages, needs_caregivers_messages
from daybell.domain.follow_ups.review import Review, review
from daybell.domain.follow_ups.surroundings import Surroundings
from daybell.domain.follow_ups.watch import LONGEST_WATCH, TRY_AGAIN_AFTER, Watch
from daybell.domain.messages.frame import GROUP_SIZE
from daybell.domain.messages.message import Message
from daybell.domain.occurrences.ids import OccurrenceId
from daybell.domain.rules.preferences import Preferences
from daybell.stages.enqueue import FRAME_GRACE, enqueue, enqueue_watches
from daybell.stages.finish_erasures import without_erased_caregivers
from daybell.stages.invocation import Invocation
from daybell.stages.recent_messages import read_recent_for_watches
from daybell.telemetry import Metric

_TIME_LEFT_FOR_THE_REST = timedelta(seconds=30)


def review_named(invocation: Invocation, owners: Mapping[str, str | None]) -> bool:
    """Takes each watch's user, if known, by its id. Returns whether any was due.

    One that has been given another instant since has its own frame.
    """
    was_due = False
    for some in batched(owners, GROUP_SIZE):
        watches = invocation.db.watches.named(some, map(owners.get, some))
        now = invocation.clock.now()
        due = [watch for watch in watches if watch.wake_at and watch.wake_at <= now]
        _review_all(invocation, due)
        was_due |= bool(due)
    return was_due


def review_overdue(invocation: Invocation, *, framed: bool) -> None:
    before = invocation.clock.now() - (FRAME_GRACE if framed else timedelta())
    pages = invocation.db.watches.overdue(before, GROUP_SIZE, framed=framed)
    for page in invocation.in_time(pages, _TIME_LEFT_FOR_THE_REST):
        _review_all(invocation, page)


def _review_all(invocation: Invocation, due: Sequence[Watch]) -> None:
    """Takes steps until no watch is due. One that another worker changes meanwhile is left to that worker."""
    if not due:
        return
    db, reviewer = invocation.db, Reviewer(invocation, due)
    db.watches.delete([watch for watch in due if reviewer.is_of_an_erased_user(watch)])
    due, waiting = [watch for watch in due if not reviewer.is_of_an_erased_user(watch)], []
    while due:
        reviews = [reviewer.review(watch) for watch in due]
        planned = db.messages.insert([message for each in reviews for message in each.follow_ups])
        planned += db.messages.join_alerts([message for each in reviews for message in each.alerts])
        if all_clears := {message.id: message for each in reviews for message in each.all_clears}:
            planned += db.messages.plan(list(all_clears.values()))
        invocation.metrics.add(Metric.PLANNED, len(planned))
        enqueue(invocation, planned)
        stored = db.watches.replace([(each.watch, invocation.if_published(each.event)) for each in reviews])
        if escalated := {each.watch.id for each in reviews if each.event} & {watch.id for watch in stored}:
            invocation.metrics.add(Metric.UNANSWERED, len(escalated))
            invocation.publish_later(WatchStore.NAME, (watch for watch in stored if watch.id in escalated))
        due = [watch for watch in stored if watch.wake_at and watch.wake_at <= reviewer.now]
        waiting += [watch for watch in stored if watch.wake_at and watch.wake_at > reviewer.now]
    enqueue_watches(invocation, waiting)


class Reviewer:
    """Reviews a group from one read of the database. It stores nothing."""

    def __init__(self, invocation: Invocation, watches: Sequence[Watch]) -> None:
        db = invocation.db
        self._invocation = invocation
        self.now = invocation.clock.now()
        self._operator_pauses = db.operator_pauses.get()
        self._users = db.users.get_many({watch.user_id for watch in watches})
        users = without_erased_caregivers(invocation, self._users.records)
        self._users.by_id = {user.id: user for user in users}

        unsettled = [watch for watch in watches if watch.needs_its_messages]
        self._messages: defaultdict[tuple[str, OccurrenceId], list[Message]] = defaultdict(list)
        for message in db.messages.of_occurrences(unsettled):
            if not self._is_erased(message.user_id, message.scheduled_at):
                self._messages[message.user_id, message.occurrence].append(message)
        without_messages = [
            watch for watch in unsettled if not self._messages[watch.user_id, watch.occurrence]
        ]
        self._recent = read_recent_for_watches(invocation, users, without_messages)

        caregivers = (each.caregiver_id for user in users for each in user.caregivers or ())
        self._devices = db.devices.to_ring({*self._users.by_id, *caregivers})
        self._to_caregivers = self._read_messages_to_caregivers(watches)
        self._joined = {watch.id: watch for watch in watches}
        joined_ids = {id_ for message in self._to_caregivers.values() for id_ in message.watch_ids}
        self._joined |= db.watches.get_many(joined_ids - self._joined.keys(), self._users.by_id).by_id

    def is_of_an_erased_user(self, watch: Watch) -> bool:
        return self._is_erased(watch.user_id, watch.scheduled_at)

    def review(self, watch: Watch) -> Review:
        """A watch whose review fails, as it does for a damaged reminder, is put off."""
        try:
            user = self._users.get(watch.user_id)
            assert user, "the watch of an erased user isn't reviewed"
            around = Surroundings(
                Preferences(user, self._invocation.catalog),
                self._operator_pauses,
                self._recent[user.id],
                self._messages[user.id, watch.occurrence],
                self._devices,
                self._to_caregivers,
                self._joined,
                self.now,
            )
            return review(watch, around)
        except Exception as error:
            self._invocation.db.damage.report_error(error, "watch", [watch.id])
            is_over = self.now > watch.scheduled_at + LONGEST_WATCH
            return Review(watch.changed(wake_at=None if is_over else self.now + TRY_AGAIN_AFTER))

    def _read_messages_to_caregivers(self, watches: Sequence[Watch]) -> dict[str, Message]:
        """Reads nothing unless a watch has been escalated."""
        ids = {
            id_
            for watch in watches
            if (user := self._users.by_id.get(watch.user_id)) and needs_caregivers_messages(watch, user)
            for id_ in ids_of_caregivers_messages(watch, user, self._devices, self.now)
        }
        found = self._invocation.db.messages.in_any_status(dict.fromkeys(ids))
        return {message.id: message for message in found}

    def _is_erased(self, user_id: str, scheduled_at: datetime) -> bool:
        user = self._users.by_id.get(user_id)
        return not user.owns(scheduled_at) if user else self._users.lacks(user_id)

"""Answering an occurrence as done or skipped, and undoing that."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, timedelta
from itertools import groupby

from daybell.accounts.patients import check_access
from daybell.accounts.users import plan_after_write, read_user
from daybell.adapters.mongo.occurrence_records import OccurrenceRecords
from daybell.adapters.mongo.users import UserStore
from daybell.domain.errors import NoAccessError, NotFoundError, RefusedError
from daybell.domain.follow_ups.all_clear import awaits_an_answer
from daybell.domain.follow_ups.watch import Watch
from daybell.domain.history import last_done
from daybell.domain.history.answering import Answered, AnswerRequest, answered
from daybell.domain.history.grant import Grant
from daybell.domain.history.group_answers import GroupAnswer
from daybell.domain.history.listing import Listing, Occurrence
from daybell.domain.history.records import Answers, answers_as_marks, logged_answers
from daybell.domain.messages.recent_messages import RecentMessages
from daybell.domain.rules.preferences import Preferences
from daybell.domain.rules.upcoming import Upcoming
from daybell.domain.time.backoff import contended_attempts
from daybell.domain.time.parsing import clock_time
from daybell.domain.time.schedule import DAY
from daybell.domain.users.caregiver import Right
from daybell.domain.users.reminder import Reminder
from daybell.domain.users.user import User
from daybell.stages.archive import delete_logs_of_the_erased
from daybell.stages.enqueue import enqueue_watches
from daybell.stages.invocation import Invocation
from daybell.stages.marks import copy_dropped_marks, copy_new_marks
from daybell.telemetry import Metric

_CLOCK_SKEW = timedelta(minutes=5)


def answer(
    invocation: Invocation, user_id: str, request: AnswerRequest, read: User | Grant | None = None
) -> None:
    """One write to the user stores the marks and the events, a whole group's too. The day log then gets a copy.

    Pass the user, or the caregiver's grant, if this request has already read them. A caregiver's access is checked
    again after each lost race.
    """
    if request.at and request.at > invocation.clock.now() + _CLOCK_SKEW:
        raise RefusedError("in_the_future", "at is when it was taken, and can't be in the future", "/at")
    for _ in contended_attempts(invocation.clock):
        (user, grant), read = _user_and_grant(read or _read(invocation, user_id, request)), None
        with _hiding_what_is_missing(grant):
            requests, history = _resolved(invocation, user, request, grant)
            marked, marks, events, needs_planning = _answered(invocation, user, requests, history)
        if grant:
            for label in {each.label for each in requests}:
                grant.check_others_unchanged(history.listed(user, label), history.listed(marked, label))
        # Only a label without a reminder can push out another label's marks, whose day logs haven't been read.
        is_all_read = all(user.find(each.label) for each in requests)
        has_copied = copy_dropped_marks(invocation, user, marked, history.logged if is_all_read else None)
        # The user stays due until their alarms are reviewed, so the creator makes up for a request that dies.
        needs_review = bool(events) and user.has_alarms(history.now)
        replan_at = invocation.clock.now() if needs_planning or needs_review else None
        # The watches are woken first, so that the sweeper finds them if this request dies once the answer is stored.
        # guard: answer-wakes-the-watch
        woken = invocation.db.watches.expect_answer(history.alerted_of(user, marked), invocation.clock.now())
        if saved := invocation.db.users.save_marks(marked, map(invocation.if_published, events), replan_at):
            break
        if has_copied:
            delete_logs_of_the_erased(invocation, [user_id])
    enqueue_watches(invocation, woken)
    if events:
        invocation.metrics.add(Metric.ANSWERED, len(events), state=request.state or "undone")
        invocation.publish_later(UserStore.NAME, [user_id])
    copy_new_marks(invocation, user_id, marks, history.logged)
    if saved and replan_at:
        changed = {each.label for each in requests if needs_planning}
        plan_after_write(
            invocation, saved.keeping_plans(user, {each.label for each in user.reminders} - changed)
        )


def is_a_first_answer(invocation: Invocation, read: User | Grant, request: AnswerRequest) -> bool:
    """Whether it covers an occurrence that has no answer."""
    user, grant = _user_and_grant(read)
    with _hiding_what_is_missing(grant):
        requests, history = _resolved(invocation, user, request, grant)
    meant = {(each.label, each.slot) for each in requests}
    return any(
        not each.answer and not meant.isdisjoint({(label, None), (label, clock_time(each.id.slot))})
        for label in {each.label for each in requests}
        for each in history.listed(user, label)
        if each.id.local_date == request.local_date
    )


def _read(invocation: Invocation, user_id: str, request: AnswerRequest) -> User | Grant:
    if request.answered_by:
        return check_access(invocation, request.answered_by, user_id, Right.ANSWER)
    return read_user(invocation, user_id)


def _user_and_grant(read: User | Grant) -> tuple[User, Grant | None]:
    return (read.patient, read) if isinstance(read, Grant) else (read, None)


@contextmanager
def _hiding_what_is_missing(grant: Grant | None) -> Iterator[None]:
    """A caregiver isn't told what it was that wasn't found."""
    try:
        yield
    except NotFoundError:
        if grant:
            raise NoAccessError from None
        raise


class _History:
    """What is recorded of some labels on some dates, from one query."""

    def __init__(self, invocation: Invocation, user: User, labels: set[str], first: date, last: date) -> None:
        self._catalog, self._first, self._last = invocation.catalog, first, last
        marked = {key for key in user.marked_dates() if key[0] in labels}
        self._records = OccurrenceRecords(invocation.db, user.erased_at).between(
            user.id, first - DAY, last + DAY, labels, marked
        )
        self.now, self.logged = invocation.clock.now(), logged_answers(self._records.logs)
        self._listed: dict[str, tuple[User, list[Occurrence]]] = {}

    def answers(self, user: User, label: str) -> Answers:
        logged = {key: own for key, own in self.logged.items() if key[0] == label}
        return answers_as_marks(user, label, logged, self.now)

    def alerted_of(self, before: User, after: User) -> list[Watch]:
        """Returns the watches of the occurrences whose new answer may call for an all-clear."""
        escalated = (each for each in self._records.watches if awaits_an_answer(each, self.now))
        return [each for each in escalated if each.answer_of(after) not in (None, each.answer_of(before))]

    def listed(self, user: User, label: str) -> list[Occurrence]:
        if label not in self._listed or self._listed[label][0] is not user:
            self._listed[label] = user, self._list(user, label)
        return self._listed[label][1]

    def _list(self, user: User, label: str) -> list[Occurrence]:
        """An answer needs to know which occurrences there are, and not whether a device would ring for them."""
        records = self._records.of_label(label)
        upcoming = Upcoming(Preferences(user, self._catalog), RecentMessages(records.messages), self.now)
        return Listing(user, upcoming, self.now, has_device=True).between(
            self._first, self._last, records.outcomes(), self.answers(user, label), label
        )


def _resolved(
    invocation: Invocation, user: User, request: AnswerRequest, grant: Grant | None
) -> tuple[list[AnswerRequest], _History]:
    """Returns the request or, if it names a group, one for each occurrence that it covers."""
    label, day = request.label, request.local_date
    named = grant.for_naming(label) if grant else user
    if not named.has_reminder(label) or _is_from_before(user, user.reminder(label), request):
        pushes = invocation.db.messages.of_group(user.id, label, day)
        own = [each for each in pushes if user.owns(each.scheduled_at)]
        own = [each for each in own if not grant or each.category in grant.categories]
        if (group := GroupAnswer(named, request, own, invocation.clock.now())).is_meant:
            labels = group.labels - set(user.unreadable_labels)
            history = _History(invocation, user, labels, day - DAY, day + DAY)
            listed = (each for member in sorted(labels) for each in history.listed(user, member))
            covered = filter(grant.covers, listed) if grant else listed
            return group.requests([each for each in covered if each.id.local_date == day]), history
    history = _History(invocation, user, {label}, day - DAY, day + DAY)
    requests = grant.requests(request, history.listed(user, label)) if grant else [request]
    if request.excepted:
        raise RefusedError(
            "not_a_group", "except is for a group, and this label isn't a group's name", "/except"
        )
    return requests, history


def _is_from_before(user: User, reminder: Reminder, request: AnswerRequest) -> bool:
    """Whether it names a slot from before the reminder's schedule, when its label may have been a group's name."""
    if request.slot is None:
        return False
    name = reminder.name_of(request.local_date, reminder.schedule.slot_for(request.slot))
    return name.due_in(user.clock_zone(reminder)).instant < reminder.state.since


def _answered(
    invocation: Invocation, user: User, requests: Sequence[AnswerRequest], history: _History
) -> Answered:
    result = Answered(user, {})
    for label, own in groupby(sorted(requests, key=lambda each: each.label), lambda each: each.label):
        listed, events_before = history.listed(user, label), len(result.events)
        for request in own:
            answers = history.answers(result.user, label)
            result = result.then(answered(result.user, request, answers, listed, history.now))
        if len(result.events) > events_before:
            result = _with_next_dose_retimed(invocation, user, result, label)
    return result


def _with_next_dose_retimed(invocation: Invocation, before: User, result: Answered, label: str) -> Answered:
    reminder, now = result.user.find(label), invocation.clock.now()
    if not (
        reminder
        and reminder.schedule.from_last_done
        and (dates := last_done.dates_that_matter(reminder, now))
    ):
        return result
    history = _History(invocation, result.user, {label}, *dates)
    retimed = last_done.retimed(
        reminder, history.listed(before, label), history.listed(result.user, label), now
    )
    if retimed is None:
        return result
    user = result.user.with_retimed(retimed, now)
    marks = {key: user.marks_on(*key) for key in result.marks}
    return result._replace(user=user, marks=marks, needs_planning=True)

"""Pages through all users' history, in the form that an import reads back."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from operator import not_
from typing import Any

from pydantic import Field

from daybell.adapters.mongo.occurrence_records import OccurrenceRecords
from daybell.adapters.mongo.reports import Reports
from daybell.domain.batching import batched
from daybell.domain.history.day_log import ExportedDay
from daybell.domain.history.listing import Listing, undecided_from
from daybell.domain.history.records import Records, latest_answers, logged_answers
from daybell.domain.messages.recent_messages import RecentMessages
from daybell.domain.occurrences.ids import DatedSlot, OccurrenceId
from daybell.domain.occurrences.meanings import Ending
from daybell.domain.occurrences.outcome import OccurrenceOutcome
from daybell.domain.rules.preferences import Preferences
from daybell.domain.rules.upcoming import Upcoming
from daybell.domain.time.parsing import LAST_DATE
from daybell.domain.time.schedule import DAY
from daybell.domain.users.user import User
from daybell.stages.finish_erasures import without_erased_caregivers
from daybell.stages.invocation import Invocation
from daybell.stages.recent_messages import read_recent
from daybell.views import FULL_PAGE_BYTES, View, bytes_in_a_response

CURSOR_PATTERN = r"^[^/]*(/\d{4}-\d\d-\d\d/[^/]*)?$"
"""The user after whom the page begins, or the user, the date and the label with which it does."""

_USERS_PER_PAGE = 250
_USERS_PER_READ = 10
_LOGS_PER_READ = 200
_REMINDERS_DATES_PER_READ = 200
"""It bounds the messages and watches in one read, of which the latest dates have no day logs yet."""
_TIME_FOR_A_PAGE = timedelta(seconds=10)
_NOT_AS_LOGGED = ("label", "local_date", "answers", "outcomes")
_OF_THIS_DEPLOYMENT = {"answers": {"version", "copied"}}


class UsersHistory(View):
    user_id: str
    days: list[dict[str, Any]] = Field(
        description="One for each label and local date, as Daybell stores them."
    )
    answerers: list[str | None] = Field(
        [], exclude_if=not_, description="An answer's `answeredBy` is a place in this list of caregivers."
    )
    backdated_pauses: list[dict[str, Any]] = Field([], exclude_if=not_)


class HistoryPage(View):
    items: list[UsersHistory] = Field(
        description="In the order of the users' ids. A long history goes on in the next page."
    )
    unreadable: list[str] = Field(description="The users of whom a day can't be read, and is left out.")
    cursor: str | None = Field(description="Pass it back for the next page, even after an empty one.")


def list_history(invocation: Invocation, cursor: str) -> HistoryPage:
    """Users who can't be read are left out. The list of users names them."""
    db, started = invocation.db, invocation.clock.now()
    begun_id, *place = cursor.split("/")
    read = Reports(db, _USERS_PER_PAGE).users_after(begun_id)
    ids = sorted([*read.by_id, *read.unreadable_ids])
    users = _with_history(
        invocation, [*(db.users.get_many([begun_id]).records if place else ()), *read.records]
    )
    with_device = {device.user_id for device in db.devices.active([user.id for user in users]).records}
    page, size = (
        HistoryPage(items=[], unreadable=[], cursor=ids[-1] if len(ids) == _USERS_PER_PAGE else None),
        0,
    )
    for user, recent in _with_recent_messages(invocation, users):
        start = (date.fromisoformat(place[0]), place[1]) if user.id == begun_id else None
        reader = _Reader(invocation, user, recent, has_device=user.id in with_device)
        item = UsersHistory(
            user_id=user.id,
            days=[],
            answerers=[each.caregiver_id for each in user.answerers or ()],
            backdated_pauses=[] if start else list(map(_to_json, user.backdated_pauses or ())),
        )
        size += bytes_in_a_response(item.model_dump(mode="json"))
        rest = None
        for day in reader.days(start or (date.min, "")):
            written = _to_json(day, _OF_THIS_DEPLOYMENT)
            if size > FULL_PAGE_BYTES and item.days:
                rest = f"{user.id}/{day.local_date}/{day.label}"
                break
            item.days.append(written)
            size += bytes_in_a_response(written)
        page.items.extend([item] if item.days or item.backdated_pauses else [])
        page.unreadable.extend([user.id] if reader.has_left_some_out else [])
        if rest or size > FULL_PAGE_BYTES or invocation.clock.now() - started > _TIME_FOR_A_PAGE:
            return page.model_copy(update={"cursor": rest or user.id})
    return page


def _with_history(invocation: Invocation, users: list[User]) -> list[User]:
    """Spares the many users of a new deployment a query each."""
    now, recorded = (
        invocation.clock.now(),
        OccurrenceRecords(invocation.db, None).may_have_any([u.id for u in users]),
    )
    return without_erased_caregivers(
        invocation,
        [
            user
            for user in users
            if user.id in recorded
            or user.marked_dates()
            or user.backdated_pauses
            or (user.cursor or now) < now
        ],
    )


def _with_recent_messages(invocation: Invocation, users: list[User]) -> Iterator[tuple[User, RecentMessages]]:
    """Reads those of a few at a time, as a page may end at any user."""
    for some in batched(users, _USERS_PER_READ):
        recent = read_recent(invocation, some)
        yield from ((user, recent[user.id]) for user in some)


def _to_json(record: Any, exclude: Any = None) -> dict[str, Any]:
    return dict(record.model_dump(mode="json", exclude=exclude, exclude_defaults=True))


class _Reader:
    """Reads one user's history as the day logs will have it once all is archived, a few dates at a time."""

    def __init__(
        self, invocation: Invocation, user: User, recent: RecentMessages, *, has_device: bool
    ) -> None:
        self._recent = recent
        self._invocation, self._user, self._has_device = invocation, user, has_device
        self._records, self._now = OccurrenceRecords(invocation.db, user.erased_at), invocation.clock.now()
        self._undecided_from = undecided_from(user, self._now).date() - 2 * DAY
        self.has_left_some_out = False

    def days(self, start: tuple[date, str]) -> Iterator[ExportedDay]:
        """Yields them by date and label, from `start` on."""
        user, logs = self._user, self._invocation.db.day_logs
        first = max(start[0], (self._now - self._invocation.settings.answer_retention).date() - DAY)
        recorded = self._records.first_date(user.id, first, LAST_DATE, None) or LAST_DATE
        first = max(first, min(recorded, self._undecided_from, *(day for _, day in user.marked_dates())))
        reach = _REMINDERS_DATES_PER_READ // max(1, len(user.reminders)) * DAY
        while first <= LAST_DATE:
            last = first + reach if first + reach < self._now.date() else LAST_DATE
            logged = logs.dates_between(user.id, first, last, _LOGS_PER_READ)
            last = logged[-1] if len(logged) == _LOGS_PER_READ else last
            records = self._records.between(user.id, first, last, None)
            self.has_left_some_out |= len(records.logs) < len(logged)
            yield from (
                day for day in self._days_of(records, first, last) if (day.local_date, day.label) >= start
            )
            first = last + DAY

    def _days_of(self, records: Records, first: date, last: date) -> list[ExportedDay]:
        marked = (key for key in self._user.marked_dates() if first <= key[1] <= last)
        answers = latest_answers(self._user, logged_answers(records.logs), marked)
        parts: defaultdict[tuple[str, date], dict[str, Any]] = defaultdict(lambda: defaultdict(dict))
        for log in records.logs:
            parts[log.label, log.local_date].update(each for each in log if each[0] not in _NOT_AS_LOGGED)
        for key, own in answers.items():
            parts[key]["answers"] = own
        for id_, outcome in sorted((self._undecided(first, last, records) | records.outcomes()).items()):
            if outcome.ending is not Ending.VOID:
                parts[id_.label, id_.local_date]["outcomes"][id_.full_slot] = outcome
        for label, name, earlier in self._links():
            if first <= name.local_date <= last:
                parts[label, name.local_date]["moved"][name.full_slot] = earlier
        return [
            ExportedDay.model_construct(label=label, local_date=day, **parts[label, day])
            for label, day in sorted(parts, key=lambda key: key[::-1])
        ]

    def _undecided(self, first: date, last: date, records: Records) -> dict[OccurrenceId, OccurrenceOutcome]:
        """Returns what was due and has no record yet, such as a push that a pause holds."""
        first, last = max(first, self._undecided_from), min(last, self._now.date() + DAY)
        if last < first or not self._user.reminders:
            return {}
        user, invocation = self._user, self._invocation
        upcoming = Upcoming(Preferences(user, invocation.catalog), self._recent, self._now)
        listed = Listing(user, upcoming, self._now, has_device=self._has_device).past(
            first, last, records, None
        )
        return {each.id: each.outcome for each in listed if not (each.answer and each.answer.scheduled_at)}

    def _links(self) -> Iterator[tuple[str, DatedSlot, tuple[DatedSlot, ...]]]:
        for reminder in self._user.reminders:
            for name, earlier in reminder.state.slot_edits.moved.items():
                if name.local_date >= self._undecided_from and self._has_past(reminder.label, earlier):
                    yield reminder.label, name, earlier

    def _has_past(self, label: str, names: tuple[DatedSlot, ...]) -> bool:
        """Whether one of them may have rung, or is answered."""
        return any(
            name.local_date <= self._now.date() + DAY
            or name.full_slot in self._user.marks_on(label, name.local_date).slots
            for name in names
        )

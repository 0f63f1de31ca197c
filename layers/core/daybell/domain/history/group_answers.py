"""Turns an answer by a group's name into one for each occurrence that it covers."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta

from daybell.domain.errors import NotFoundError, RefusedError
from daybell.domain.history.answering import AnswerRequest
from daybell.domain.history.listing import Occurrence, State
from daybell.domain.messages.message import Message
from daybell.domain.time.parsing import clock_time
from daybell.domain.users.user import User

_CLOCK_SKEW = timedelta(seconds=30)
"""An answer that seems to be this much earlier than the first push was pressed on it."""


class GroupAnswer:
    def __init__(self, user: User, request: AnswerRequest, pushes: Sequence[Message], now: datetime) -> None:
        """`pushes` are the messages of the request's date that have its label as their group."""
        self._user, self._request, self._now = user, request, now
        self._given_at = min(request.given_at or now, now)
        self._members = {each.label for each in user.groups.get(request.label, ())}
        self._ever_pushed = {label for push in pushes for label in push.labels or ()}
        meant = [push for push in pushes if request.slot in (None, clock_time(push.slot))]
        self._has_pushes = any(push.has_rung for push in meant)
        self._pushed = _labels_pushed(meant, self._given_at) or _labels_pushed(
            meant, self._given_at + _CLOCK_SKEW
        )
        """The labels that were on the screen when the answer was given, by time of day."""

    @property
    def is_meant(self) -> bool:
        """A reminder may have had the name before the group, or have got it since."""
        user, (name, day, slot, *_) = self._user, self._request
        if self._has_pushes or not (self._members or self._ever_pushed) or user.has_reminder(name):
            return self._has_pushes
        if (deleted := user.state_of(name)) is None:
            return True
        had = (each for each in deleted.slot_edits.removed_on(day) if slot in (None, clock_time(each.slot)))
        was_due = any(each.due_in(user.timezone or "UTC").instant <= deleted.since for each in had)
        return not (was_due or self._given_at < deleted.since)

    @property
    def labels(self) -> set[str]:
        """Those whose occurrences `requests` needs. A reminder may have left the group since its answer."""
        user, (name, day, *_) = self._user, self._request
        marked = (label for label, each in user.marked_dates() if each == day)
        answered = (
            label
            for label in marked
            if any(each.group == name for each in user.marks_on(label, day).slots.values())
        )
        return self._members.union(self._ever_pushed, answered)

    def requests(self, listed: Sequence[Occurrence]) -> list[AnswerRequest]:
        """Takes the date's occurrences of the `labels`."""
        request = self._request
        for position, label in enumerate(request.excepted):
            if not (
                label in self._ever_pushed or self._user.has_reminder(label) or self._user.state_of(label)
            ):
                raise RefusedError(
                    "unknown_label", "except names no reminder of the user's", f"/except/{position}"
                )
        meant = self._one_for_each_time(listed)
        if not meant:
            raise NotFoundError("none of the group's reminders has an occurrence then")
        return list(self._covered(each for each in meant if each.id.label not in request.excepted))

    def _one_for_each_time(self, listed: Sequence[Occurrence]) -> list[Occurrence]:
        """Of two with one label and time of day, an answer means the later only if that is due."""
        chosen: dict[tuple[str, str], Occurrence] = {}
        for each in sorted(listed, key=lambda each: each.outcome.scheduled_at):
            key = each.id.label, clock_time(each.id.slot)
            is_meant = self._request.slot in (None, key[1]) and not each.is_extra
            if is_meant and (key not in chosen or each.outcome.scheduled_at <= self._given_at):
                chosen[key] = each
        return list(chosen.values())

    def _covered(self, occurrences: Iterable[Occurrence]) -> Iterator[AnswerRequest]:
        """A repeat and an undo of nothing are stored too, to outweigh an earlier request that is still on its way."""
        request = self._request._replace(of_the_date=self._request.slot is None)
        for each in occurrences:
            label, time_of_day, answer = each.id.label, clock_time(each.id.slot), each.answer
            own = request._replace(label=label, slot=time_of_day, group=request.label, excepted=())
            if answer is None and self._reaches(each, time_of_day):
                yield own
            elif answer and answer.group == request.label and request.state in (None, answer.state):
                yield own._replace(at=None)

    def _reaches(self, occurrence: Occurrence, time_of_day: str) -> bool:
        if self._pushed:
            return occurrence.id.label in self._pushed.get(time_of_day, ())
        return occurrence.id.label in self._members and occurrence.state(self._now) is not State.SILENCED


def _labels_pushed(pushes: Iterable[Message], by: datetime) -> dict[str, set[str]]:
    pushed: defaultdict[str, set[str]] = defaultdict(set)
    for push in pushes:
        if push.had_rung_by(by):
            pushed[clock_time(push.slot)].update(push.labels or ())
    return pushed

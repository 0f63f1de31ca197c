"""Copies a tap or an ending to the day log at once, if the archive may already have passed its date."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import date, timedelta

from daybell.domain.errors import UnavailableError
from daybell.domain.messages.kinds import RULES, Kind
from daybell.domain.messages.message import Message
from daybell.domain.messages.transitions import Transition
from daybell.stages.archive import FINAL_AFTER, delete_logs_of_the_erased, occurrences_in
from daybell.stages.invocation import Invocation

_CLOCK_SKEW = timedelta(minutes=5)


def archive_late_tap(invocation: Invocation, message: Message) -> None:
    """Call it after storing a tap, as the archive may have passed the message's date."""
    is_counted = RULES[message.kind].is_of_a_reminder or message.is_of_a_broadcast
    if is_counted and message.local_date < _first_unarchived(invocation):
        invocation.db.day_logs.note_opened(occurrences_in([message]), of_broadcasts=message.is_of_a_broadcast)
        delete_logs_of_the_erased(invocation, [message.user_id])


def archive_late_endings(invocation: Invocation, stored: Iterable[Transition]) -> None:
    """A dose that is held for days ends after the archive has passed its date. For any other this does nothing."""
    first = _first_unarchived(invocation)
    late = (each.after for each in stored if each.before.local_date < first)
    if ended := [
        each for each in late if each.kind is Kind.REMINDER and not each.is_open and each.outcome.is_kept
    ]:
        with suppress(UnavailableError):
            invocation.db.day_logs.record((each.user_id, each.occurrence, each.outcome) for each in ended)
            delete_logs_of_the_erased(invocation, {each.user_id for each in ended})


def _first_unarchived(invocation: Invocation) -> date:
    return (invocation.clock.now() + _CLOCK_SKEW - FINAL_AFTER).date()

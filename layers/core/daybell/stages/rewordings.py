"""Notes in the day log what a push showed, if an earlier push of its occurrence may have shown something else."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from daybell.domain.errors import UnavailableError
from daybell.domain.occurrences.shown import Shown, ShownLater
from daybell.domain.sending.notification import Push
from daybell.stages.archive import delete_logs_of_the_erased
from daybell.stages.invocation import Invocation


def note_rewordings(invocation: Invocation, pushes: Sequence[Push]) -> None:
    """An answer takes the dose that was last shown. This write is needed only after a change of dose or title."""
    reworded = [each for push in pushes for each in push.parts if each.is_reworded]
    if not reworded:
        return
    now = invocation.clock.now()
    with suppress(UnavailableError):  # The dose matters more than its record.
        invocation.db.day_logs.note_shown_later(
            (each.message.user_id, each.message.occurrence, _shown_later(each, now)) for each in reworded
        )
        delete_logs_of_the_erased(invocation, {each.message.user_id for each in reworded})


def _shown_later(push: Push, now: datetime) -> ShownLater:
    text = push.shown or Shown()
    return ShownLater(title=text.title, dose=text.dose, category=push.message.category, at=now)

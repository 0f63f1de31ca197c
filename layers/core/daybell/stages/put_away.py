"""Keeps the document of defaults and broadcasts small, as every function reads it."""

from dataclasses import replace

from daybell.domain.users.broadcast_edits import finished_broadcasts
from daybell.domain.users.default_edits import without_old_defaults
from daybell.domain.users.shared import Shared
from daybell.stages.invocation import Invocation


def put_away_finished(invocation: Invocation, shared: Shared) -> None:
    """If an operator's write comes in between, the creator's next run does it."""
    db, now = invocation.db, invocation.clock.now()
    kept = without_old_defaults(shared, now)
    if finished := finished_broadcasts(shared, now):
        db.past_broadcasts.add(finished)
        kept = replace(kept, broadcasts=tuple(each for each in kept.broadcasts if each not in finished))
    if kept is not shared:
        db.shared.save(kept)

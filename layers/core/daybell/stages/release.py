"""Wakes what an operator's pause has held. The resume does this, and the sweeper finishes it."""

from datetime import timedelta

from daybell.domain.batching import batched
from daybell.domain.messages import transitions
from daybell.domain.rules.operator_pauses import OperatorPauses
from daybell.stages.commit import commit
from daybell.stages.enqueue import enqueue_watches
from daybell.stages.invocation import Invocation

_PER_PAGE = 1000
_TIME_FOR_A_PAGE = timedelta(seconds=10)
_LAST_HOLD_AFTER = timedelta(minutes=5)
"""A consumer that read the pause before the resume can still hold a message, until its function times out."""


def release_held(invocation: Invocation, pauses: OperatorPauses) -> bool:
    """Urgent pushes go first, then the watches, and broadcasts last. Returns False if time ran out."""
    categories = invocation.catalog.categories
    paused = [name for name in categories if pauses.is_paused(name)]
    ordinary = [name for name, category in categories.items() if not category.urgent]
    return (
        _release_messages(invocation, exclude=paused + ordinary)
        and _release_watches(invocation)
        and _release_messages(invocation, exclude=paused)
        and _release_messages(invocation, exclude=paused, of_broadcasts=True)
    )


def release_what_is_left(invocation: Invocation, pauses: OperatorPauses) -> None:
    """Looks only in the first minutes after a resume, or until it has once got through."""
    if not pauses.resumed_at:
        return
    started, released_at = invocation.clock.now(), invocation.db.last_times.get("release")
    if released_at and released_at > max(pauses.resumed_at.values()) + _LAST_HOLD_AFTER:
        return
    if release_held(invocation, pauses):
        invocation.db.last_times.note("release", started)


def _release_messages(invocation: Invocation, exclude: list[str], *, of_broadcasts: bool = False) -> bool:
    db, clock = invocation.db, invocation.clock
    for ids in batched(
        db.messages.held_by_pause(clock.now(), exclude, of_broadcasts=of_broadcasts), _PER_PAGE
    ):
        if not invocation.has_time(_TIME_FOR_A_PAGE):
            return False
        commit(
            invocation, [transitions.requeued(message, clock.now()) for message in db.messages.pending(ids)]
        )
    return True


def _release_watches(invocation: Invocation) -> bool:
    """One whose category is still paused goes back to waiting at its review."""
    db, clock = invocation.db, invocation.clock
    for ids in batched(db.watches.held_by_pause(clock.now()), _PER_PAGE):
        if not invocation.has_time(_TIME_FOR_A_PAGE):
            return False
        woken = [(watch.changed(wake_at=clock.now()), None) for watch in db.watches.named(ids)]
        enqueue_watches(invocation, db.watches.replace(woken))
    return True

"""Tells the sweeper how far behind a queue's consumers are, so that it doesn't take waiting frames for lost ones."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from daybell.domain.messages.frame import Entry
from daybell.domain.queues import Queue
from daybell.stages.invocation import Invocation

_NOTE_EVERY = timedelta(seconds=10)

_NOTE_LASTS = timedelta(seconds=45)
"""Longer than a request and a probe that both hang, or than a frame is put back for during an outage."""


class Backlog:
    def __init__(self, invocation: Invocation, entries: Iterable[Entry]) -> None:
        self._invocation = invocation
        self._oldest: dict[Queue, datetime] = {}
        for entry in entries:
            since = entry.waiting_since or entry.due
            self._oldest[entry.queue] = min(since, self._oldest.get(entry.queue, since))
        self._noted_at = min(self._oldest.values(), default=invocation.clock.now())

    def note(self) -> None:
        """Call it often. It writes nothing for frames that are handled on time."""
        now = self._invocation.clock.now()
        if now - self._noted_at >= _NOTE_EVERY:
            self._noted_at = now
            for queue, since in self._oldest.items():
                self._invocation.db.control.note_backlog(queue, since, now, _NOTE_LASTS)

"""Imports a template, a default or a broadcast. As for a user, no file undoes an edit that was made in Daybell."""

from collections.abc import Callable
from datetime import date, datetime
from functools import partial
from typing import NamedTuple

from daybell.adapters.mongo.imports import ImportStore
from daybell.domain.errors import ConflictError, RefusedError
from daybell.domain.templates import StoredTemplate
from daybell.domain.time.backoff import contended_attempts
from daybell.domain.time.phased_schedule import Phase
from daybell.domain.users.broadcast import Timing
from daybell.domain.users.broadcast_edits import requested_broadcast, with_broadcast
from daybell.domain.users.content import Content
from daybell.domain.users.default import Default
from daybell.domain.users.default_edits import first_date_not_begun, with_default
from daybell.domain.users.import_history import ImportHistory
from daybell.domain.users.reminder import ReminderDefinition
from daybell.domain.users.shared import NOTHING_SHARED, Shared, SharedKind
from daybell.exported import broadcast_as_put, default_as_put
from daybell.importing.incoming import ImportOutcome
from daybell.stages.invocation import Invocation


class ItemResult(NamedTuple):
    outcome: ImportOutcome
    detail: str | None = None
    """Why the file's wasn't taken."""


_UNCHANGED = ItemResult(ImportOutcome.UNCHANGED)
_OVER = ItemResult(ImportOutcome.KEPT, "its time has passed, so it isn't sent")
_TAKEN = (ImportOutcome.ADDED, ImportOutcome.UPDATED)

_Merge = Callable[[ImportHistory, Shared, datetime], tuple[Shared, ItemResult]]


class SharedImport:
    """The history is written after the item. If a request stops between the two, repeating it completes it."""

    def __init__(self, invocation: Invocation, kind: SharedKind, name: str, *, dry_run: bool) -> None:
        self._invocation, self._kind, self._name, self._is_dry_run = invocation, kind, name, dry_run
        self._imports, self._key = ImportStore(invocation.db), f"{kind}/{name}"
        self._digests = self._imports.history_of(self._key)

    def template(self, new: StoredTemplate) -> ItemResult:
        store, history = self._invocation.db.templates, ImportHistory(self._digests)
        if (read := store.get_many([self._name])).unreadable_ids:
            raise self._unreadable()
        old = read.get(self._name)
        result = _offer(history, old and old.model_dump(mode="json"), new.model_dump(mode="json"))
        if result.outcome in _TAKEN and not self._is_dry_run:
            store.save(self._name, new)
        self._save(history)
        return result

    def default(
        self,
        definition: ReminderDefinition,
        tag: str | None,
        starts_on: date | None,
        earlier: tuple[Phase, ...],
    ) -> ItemResult:
        """A new one is stored with the file's dates. A change to a stored one applies as that of a PUT does."""

        def merge(history: ImportHistory, shared: Shared, now: datetime) -> tuple[Shared, ItemResult]:
            put = partial(with_default, definition=definition, tag=tag, now=now, earlier=earlier)
            new = put(NOTHING_SHARED, from_=starts_on).present_defaults[self._name]
            old = shared.present_defaults.get(self._name)
            result = _offer(history, old and default_as_put(old), default_as_put(new))
            is_moved = history.offer("from", old and old.schedule_from, new.schedule_from)
            if result.outcome not in _TAKEN and not (is_moved and result == _UNCHANGED):
                return shared, result
            changed = put(shared, from_=_waiting_date(new, now) if old else starts_on)
            is_only_moved = result == _UNCHANGED and changed is not shared
            return changed, ItemResult(ImportOutcome.UPDATED) if is_only_moved else result

        return self._merge_shared(merge)

    def broadcast(self, content: Content, timing: Timing, nonce: int) -> ItemResult:
        """It keeps the nonce, by which the users who have travelled name it."""

        def merge(history: ImportHistory, shared: Shared, now: datetime) -> tuple[Shared, ItemResult]:
            old = shared.broadcasts_by_id.get(self._name) or self._invocation.db.past_broadcasts.get(
                self._name
            )
            current = old and ("cancelled" if old.cancelled_at else broadcast_as_put(old.content, old.timing))
            result = _offer(history, current, broadcast_as_put(content, timing))
            if result.outcome not in _TAKEN or timing.last_at <= now:
                return shared, _OVER if timing.last_at <= now and result != _UNCHANGED else result
            changed = shared.in_next_version(now)
            retention = self._invocation.settings.retention
            try:
                new = requested_broadcast(self._name, content, timing, old, nonce, changed.version, retention)
            except ConflictError as conflict:
                return shared, ItemResult(ImportOutcome.KEPT, str(conflict))
            if not old or new.timed != old.timed:
                new = new.model_copy(update={"imported_at": now})
            return with_broadcast(changed, new, changed.version), result

        return self._merge_shared(merge)

    def _merge_shared(self, merge: _Merge) -> ItemResult:
        store, clock = self._invocation.db.shared, self._invocation.clock
        if store.has_damaged(f"{self._kind}s", self._name):
            raise self._unreadable()
        for _ in contended_attempts(clock):
            history, old = ImportHistory(self._digests), store.get()
            new, result = merge(history, old, clock.now())
            if new is old or self._is_dry_run or store.save(new):
                break
        self._save(history)
        return result

    def _save(self, history: ImportHistory) -> None:
        if not self._is_dry_run and (digests := list(history.stored() or ())) != self._digests:
            self._imports.save_history(self._key, digests)

    def _unreadable(self) -> RefusedError:
        return RefusedError("corrupt", f"the stored {self._kind} of this name can't be read")


def _offer(history: ImportHistory, current: object, incoming: object) -> ItemResult:
    is_taken = history.offer("body", current, incoming)
    if current == incoming:
        return _UNCHANGED
    if is_taken:
        return ItemResult(ImportOutcome.UPDATED if current else ImportOutcome.ADDED)
    return ItemResult(ImportOutcome.KEPT, f"{'set' if isinstance(current, dict) else 'deleted'} in Daybell")


def _waiting_date(default: Default, now: datetime) -> date | None:
    start = default.schedule_from
    return start if start and start >= first_date_not_begun(now) else None

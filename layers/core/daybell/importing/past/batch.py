"""Imports entries of history, one user at a time. Each write is safe to repeat, so the same batch completes it."""

from collections import Counter
from collections.abc import Mapping, Set
from itertools import groupby

from daybell.domain.errors import RefusedError
from daybell.domain.time.backoff import contended_attempts
from daybell.domain.users.user import User
from daybell.importing.incoming import ImportOutcome
from daybell.importing.past.draft import Draft
from daybell.importing.past.incoming import HistoryResult, IncomingHistory
from daybell.importing.past.other_system import Allowance, OtherSystemsAnswers
from daybell.importing.past.own_export import OwnExport, with_answerers
from daybell.stages.archive import delete_logs_of_the_erased
from daybell.stages.invocation import Invocation
from daybell.stages.marks import copy_dropped_marks
from daybell.stages.plan import plan

_Entries = Mapping[int, IncomingHistory]


def import_history(invocation: Invocation, entries: _Entries, *, dry_run: bool) -> dict[int, HistoryResult]:
    """Returns the results under the entries' keys."""
    if not entries:
        return {}
    db, user_ids = invocation.db, {entry.user_id for entry in entries.values()}
    users = db.users.get_many(user_ids)
    caregiver_ids = {id_ for entry in entries.values() for id_ in entry.answerers if id_}
    erased = db.erased_ids.among(
        user_ids | caregiver_ids
    )  # An erasure stores the id before it deletes the user.
    results: dict[int, HistoryResult] = {}
    batch = _Batch(invocation, erased, None if dry_run else Allowance())
    for user_id, keys in groupby(
        sorted(entries, key=lambda key: entries[key].user_id), lambda key: entries[key].user_id
    ):
        own = {key: entries[key] for key in keys}
        if user_id in erased:
            results |= _as_erased(own)
        elif user := users.by_id.get(user_id):
            results |= batch.import_user(user, own)
        else:
            refusal = _NO_USER if users.lacks(user_id) else _UNREADABLE
            results |= {key: HistoryResult(refusal=refusal) for key in own}
    return results


_NO_USER = RefusedError("no_user", "Daybell has no such user; import the users first", "/userId")
_UNREADABLE = RefusedError("corrupt", "what Daybell has stored of this user can't be read", "/userId")


def _as_erased(entries: _Entries) -> dict[int, HistoryResult]:
    return {
        key: HistoryResult(Counter({ImportOutcome.ERASED: len(each.answers) + len(each.days)}))
        for key, each in entries.items()
    }


class _Batch:
    def __init__(self, invocation: Invocation, erased: Set[str], allowance: Allowance | None) -> None:
        """A dry run has no allowance."""
        self._invocation, self._erased, self._allowance = invocation, erased, allowance

    def import_user(self, user: User, entries: _Entries) -> dict[int, HistoryResult]:
        """If another request writes the user first, it starts again. The first try says what the import has changed."""
        db, results = self._invocation.db, dict[int, HistoryResult]()
        caregiver_ids = [id_ for entry in entries.values() for id_ in entry.answerers]
        for _ in contended_attempts(self._invocation.clock):
            with_places = with_answerers(user, caregiver_ids, self._erased)
            if self._allowance is None:
                return self._merge(with_places, entries)[1]
            if with_places.answerers != user.answerers:
                db.users.save_marks(with_places)
            else:
                draft, latest = self._merge(user, entries)
                results = latest | results
                for key, each in results.items():
                    each.is_unfinished = latest[key].is_unfinished
                if self._store(user, draft):
                    break
            again = db.users.get(user.id)
            if again is None or db.erased_ids.among([user.id]):
                return _as_erased(entries)
            user = again
        return results

    def _merge(self, user: User, entries: _Entries) -> tuple[Draft, dict[int, HistoryResult]]:
        draft, results = Draft(self._invocation, user), {}
        for key, entry in entries.items():
            before = draft.copy()
            try:
                results[key] = (
                    OtherSystemsAnswers(draft, entry, self._allowance).result
                    if entry.is_of_a_reminder
                    else OwnExport(draft, entry, self._erased).result
                )
            except RefusedError as refusal:
                draft, results[key] = before, HistoryResult(refusal=refusal)
        return draft, results

    def _store(self, before: User, draft: Draft) -> bool:
        """The user's write says that dates are counted and drops marks, so the day logs must have those first."""
        db, user_id = self._invocation.db, before.id
        try:
            db.day_logs.copy_answers(user_id, draft.old_answers, at_the_same_version=True)
            db.day_logs.record((user_id, id_, outcome) for id_, outcome in draft.outcomes.items())
            db.day_logs.add_parts(user_id, draft.other_parts)
            copy_dropped_marks(self._invocation, before, draft.user)
            now = self._invocation.clock.now()
            replan_at = now if draft.user != before and before.has_alarms(now) else None
            if draft.user != before and not db.users.save_marks(draft.user, replan_at=replan_at):
                return False
            db.day_logs.copy_answers(user_id, draft.marks)
            if replan_at:  # Planning reviews the alarms.
                plan(self._invocation, db.users.get_many([user_id]).records)
            return True
        finally:
            delete_logs_of_the_erased(self._invocation, [user_id])

"""`daybell defaults adopt`, for one page of users. Doing a page again changes nothing more."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime

from daybell.adapters.mongo.reports import Reports
from daybell.domain.planning import LOOK_AHEAD
from daybell.domain.time.backoff import contended_attempts
from daybell.domain.users.adoption import NotAdopted, adopted, has_copy
from daybell.domain.users.user import User
from daybell.operations.defaults import read_default
from daybell.operations.responses.adoption import AdoptionPage
from daybell.stages.invocation import Invocation
from daybell.stages.plan import plan


def adopt_page(
    invocation: Invocation,
    label: str,
    cursor: str,
    size: int,
    *,
    dry_run: bool,
    on_write: Callable[[Iterable[str]], object] = lambda user_ids: None,
) -> AdoptionPage:
    """`on_write` is told the users' ids before each write, as one that times out may still be stored."""
    read_default(invocation, label)
    reports = Reports(invocation.db, size)
    read = reports.users_after(cursor)
    ids = [*read.by_id, *read.unreadable_ids]
    already_following = sum(label in user.default_labels for user in read.records)
    done: list[User] = []
    skipped: dict[NotAdopted, list[str]] = {}
    for _ in contended_attempts(invocation.clock):
        results = dict.fromkeys(read.unreadable_ids, NotAdopted.UNREADABLE) | {
            user.id: adopted(user, default, invocation.catalog, invocation.clock.now())
            for user in read.records
            if has_copy(user, label) and (default := user.shared.present_defaults.get(label))
        }
        for user_id, result in results.items():
            if isinstance(result, NotAdopted):
                skipped.setdefault(result, []).append(str(user_id))
        changed = [each for each in results.values() if isinstance(each, User)]
        on_write(user.id for user in changed)
        saved = changed if dry_run or not changed else _save(invocation, changed, label)
        done += saved
        if not (lost := {user.id for user in changed} - {user.id for user in saved}):
            break
        read = invocation.db.users.get_many(lost)

    differences = [own.sent for user in done if (own := user.override_of(label)) and own.sent]
    return AdoptionPage(
        users=len(ids),
        adopted=len(done),
        with_overrides=len(differences),
        overridden=Counter(name for names in differences for name in names),
        already_following=already_following,
        skipped=skipped,
        cursor=max(ids) if len(ids) == size else None,
        total_users=reports.count_users(),
    )


def _save(invocation: Invocation, users: Sequence[User], label: str) -> list[User]:
    """Returns those whose write won. Their plans stay valid, so the creator is spared planning them all again."""
    db, now = invocation.db, invocation.clock.now()
    cursors = {user.id: _cursor(user, user.cursor, label, now) for user in users if user.cursor}
    saved = db.users.save(users, now, cursors)
    if db.shared.get().version != users[0].shared.version:
        # The creator may have planned that change for them while they still had their copies.
        db.users.touch_many([user.id for user in saved], now)
    moved = {user.id for user in users if user.cursor and cursors[user.id] < user.cursor}
    if soon := [user for user in saved if user.id in moved and cursors[user.id] <= now + LOOK_AHEAD]:
        plan(invocation, soon)
    return saved


def _cursor(user: User, cursor: datetime, label: str, now: datetime) -> datetime:
    """A change of the default's schedule that is waiting can bring a slot before the copy's next."""
    if not user.shared.present_defaults[label].earlier:
        return cursor
    reminder = user.reminder(label)
    first = next(reminder.planned_slots(user.zone_of(reminder), now), None)
    return min(cursor, first.instant) if first else cursor

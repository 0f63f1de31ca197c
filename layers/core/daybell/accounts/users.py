"""Reading and editing a user."""

from collections.abc import Callable

from daybell.accounts.change_events import Changes
from daybell.accounts.preconditions import Preconditions
from daybell.adapters.mongo.users import UserStore
from daybell.domain.errors import NotFoundError, UnavailableError
from daybell.domain.time.backoff import contended_attempts
from daybell.domain.users.device import ActiveDevices
from daybell.domain.users.following import with_freed_defaults
from daybell.domain.users.settings_edits import fixed_although_ahead
from daybell.domain.users.user import User
from daybell.stages.archive import delete_logs_of_the_erased
from daybell.stages.invocation import Invocation
from daybell.stages.marks import copy_dropped_marks
from daybell.stages.plan import plan
from daybell.stages.unplanned import record_unplanned
from daybell.telemetry import logger
from daybell.views import user_etag

Edit = Callable[[User], User]


def read_user(invocation: Invocation, user_id: str) -> User:
    if user := invocation.db.users.get(user_id):
        return user
    raise NotFoundError("there is no such user")


def read_user_or_default(invocation: Invocation, user_id: str) -> User:
    return invocation.db.users.get(user_id) or invocation.db.users.new([user_id])[0]


def edit_user(
    invocation: Invocation,
    user_id: str,
    edit: Edit,
    *,
    create: bool = False,
    changes: Changes | None = None,
    read: User | None = None,
) -> User:
    """Stores an edit and plans the user at once, so that a reminder set for the next minute rings."""
    _, user = save_edit(invocation, user_id, edit, create=create, changes=changes, read=read)
    plan_after_write(invocation, user)
    return user


def edit_reminders(
    invocation: Invocation,
    user_id: str,
    edit: Edit,
    *,
    create: bool,
    changes: Changes | None,
    read: User | None,
) -> User:
    """Like `edit_user`, for an edit that changes no setting. Its plan looks back only for what it has changed."""
    before, user = save_edit(invocation, user_id, edit, create=create, changes=changes, read=read)
    old = {each.label: each for each in before.reminders}
    unchanged = (each.label for each in user.reminders if each is old.get(each.label))
    plan_after_write(invocation, user.keeping_plans(before, unchanged))
    return user


def check_user(user: User, conditions: Preconditions) -> None:
    conditions.check(user_etag(user) if user.revision else None)


def save_edit(
    invocation: Invocation,
    user_id: str,
    edit: Edit,
    *,
    create: bool,
    changes: Changes | None,
    read: User | None,
) -> tuple[User, User]:
    """Reads the user, applies the edit and stores the result. If another write got in between, it starts again.

    The events that `changes` gives are stored in the same write. Pass the user if this request has already read them.
    Returns them as they were before, and as they are stored.
    """
    read_anew = read_user_or_default if create else read_user
    attempts = contended_attempts(invocation.clock)
    while True:
        next(attempts)
        stored, read = read or read_anew(invocation, user_id), None
        edited = edit(stored.without_old_deletions(invocation.clock.now()))
        edited = with_freed_defaults(stored, edited, invocation.clock.now())
        edited = _with_unsent_broadcasts_to_come(invocation, stored, edited)
        # After the edit, nobody knows what the old schedule had.
        if edited.rescheduled_at != stored.rescheduled_at:
            _record_unplanned(invocation, stored)
        has_copied = copy_dropped_marks(invocation, stored, edited)
        events = list(changes(stored, edited, invocation.clock.now())) if changes and invocation.bus else []
        if saved := invocation.db.users.save([edited], invocation.clock.now(), events=events):
            invocation.publish_later(UserStore.NAME, [user_id] if events else [])
            return stored, saved[0]
        if has_copied:
            delete_logs_of_the_erased(invocation, [user_id])


def _with_unsent_broadcasts_to_come(invocation: Invocation, stored: User, edited: User) -> User:
    """After a move west, a broadcast that the user never got comes round again after all."""
    if not (ahead := fixed_although_ahead(stored, edited, invocation.clock.now())):
        return edited
    sent = invocation.db.messages.broadcasts_sent_to(stored.id, since=min(each.due_at for each in ahead))
    kept = (each for each in edited.fixed_broadcasts or () if each not in ahead or each.nonce in sent)
    return edited.model_copy(update={"fixed_broadcasts": tuple(kept) or None})


def _record_unplanned(invocation: Invocation, user: User) -> None:
    """A reminder that makes planning crash mustn't stop the edit that repairs it."""
    try:
        record_unplanned(invocation, user, invocation.clock.now())
    except UnavailableError:
        raise
    except Exception as error:
        invocation.db.damage.report_error(error, "reminder")


def plan_after_write(invocation: Invocation, user: User, devices: ActiveDevices | None = None) -> None:
    """A failure here doesn't fail the request. The write made the user due, so the creator will plan them."""
    try:
        plan(invocation, [user], devices)
    except UnavailableError as error:
        logger.warning("the write is stored but not yet planned", cause=str(error))

"""The API's writes to a user and their devices. Each ends by planning the user."""

from collections.abc import Callable

from daybell.domain.errors import NotFoundError, UnavailableError
from daybell.domain.time.backoff import contended_attempts
from daybell.domain.users.user import User
from daybell.stages.invocation import Run
from daybell.stages.plan import plan
from daybell.telemetry import logger


def read_user(run: Run, user_id: str) -> User:
    if user := run.db.users.get(user_id):
        return user
    raise NotFoundError("there is no such user")


def edit_user(run: Run, user_id: str, edit: Callable[[User], User], *, create: bool = False) -> User:
    user = save_edit(run, user_id, edit, create=create)
    plan_now(run, user)
    return user


def erase(run: Run, user_id: str) -> None:
    """The user goes first: from then on nothing is sent, even if the rest has to be repeated."""
    run.db.users.delete(user_id)
    run.db.tokens.delete_of(user_id)
    run.db.counters.delete_of(user_id)
    run.db.messages.delete_of(user_id)


def save_edit(run: Run, user_id: str, edit: Callable[[User], User], *, create: bool) -> User:
    attempts = contended_attempts(run.clock)
    while True:
        next(attempts)
        user = (run.db.users.get(user_id) or User(id=user_id)) if create else read_user(run, user_id)
        if saved := run.db.users.save([edit(user)], run.clock.now()):
            return saved[0]


def plan_now(run: Run, user: User) -> None:
    try:
        plan(run, [user])
    except UnavailableError as error:  # the write is stored and the cursor is low, so the creator will
        logger.warning("the write is stored but not yet planned", cause=str(error))

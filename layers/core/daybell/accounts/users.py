"""The API's writes to a user and their devices. Each ends by planning the user."""

from collections.abc import Callable

from daybell.domain.errors import NotFoundError, UnavailableError
from daybell.domain.time.backoff import contended_attempts
from daybell.domain.users.user import User
from daybell.stages.invocation import Invocation
from daybell.stages.plan import plan
from daybell.telemetry import logger


def read_user(invocation: Invocation, user_id: str) -> User:
    if user := invocation.db.users.get(user_id):
        return user
    raise NotFoundError("there is no such user")


def edit_user(
    invocation: Invocation, user_id: str, edit: Callable[[User], User], *, create: bool = False
) -> User:
    user = save_edit(invocation, user_id, edit, create=create)
    plan_now(invocation, user)
    return user


def erase(invocation: Invocation, user_id: str) -> None:
    """The user goes first: from then on nothing is sent, even if the rest has to be repeated."""
    invocation.db.users.delete(user_id)
    invocation.db.devices.delete_of(user_id)
    invocation.db.failure_counts.delete_of(user_id)
    invocation.db.messages.delete_of(user_id)


def save_edit(invocation: Invocation, user_id: str, edit: Callable[[User], User], *, create: bool) -> User:
    attempts = contended_attempts(invocation.clock)
    while True:
        next(attempts)
        user = (
            (invocation.db.users.get(user_id) or User(id=user_id))
            if create
            else read_user(invocation, user_id)
        )
        if saved := invocation.db.users.save([edit(user)], invocation.clock.now()):
            return saved[0]


def plan_now(invocation: Invocation, user: User) -> None:
    try:
        plan(invocation, [user])
    except UnavailableError as error:  # the write is stored and the cursor is low, so the creator will
        logger.warning("the write is stored but not yet planned", cause=str(error))

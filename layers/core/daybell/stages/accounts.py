"""The API's writes to a user and their devices. Each ends by planning the user."""

from collections.abc import Callable

from daybell.domain.backoff import contended_attempts
from daybell.domain.device import MAX_ACTIVE_DEVICES, Device, Login, Retirement
from daybell.domain.errors import NotFoundError, UnavailableError
from daybell.domain.user import User
from daybell.stages.plan import plan
from daybell.stages.run import Run
from daybell.telemetry import logger


def read_user(run: Run, user_id: str) -> User:
    if user := run.db.users.get(user_id):
        return user
    raise NotFoundError("there is no such user")


def edit_user(run: Run, user_id: str, edit: Callable[[User], User], *, create: bool = False) -> User:
    user = _store(run, user_id, edit, create=create)
    _plan_now(run, user)
    return user


def log_in(run: Run, login: Login) -> Device:
    """The zone is stored before the device: after a failure in between, a retry still sees it as news."""
    now, user_id = run.clock.now(), login.user_id
    before = next(iter(run.db.tokens.get_many([(user_id, login.device_id)]).records), None)
    _store(
        run, user_id, lambda u: u.with_fields(now, **login.news(before if u.revision else None)), create=True
    )
    device = login.device(before, now)
    for _ in contended_attempts(run.clock):
        if run.db.tokens.take_over(device):
            break
    run.db.counters.reset({device.fingerprint, (before or device).fingerprint})
    _retire_surplus(run, device)
    if user := run.db.users.touch(user_id, now):
        _plan_now(run, user)
    else:
        run.db.tokens.delete_of(user_id)  # erased while we wrote
    return device


def log_out(run: Run, user_id: str, device_id: str) -> None:
    """Touches this user's device alone, so a late logout can't silence whoever has the phone now."""
    now = run.clock.now()
    active = [device for device in run.db.tokens.get_many([(user_id, device_id)]).records if device.active]
    run.db.tokens.retire(user_id, device_id, Retirement.LOGGED_OUT, now)
    run.db.counters.reset([device.fingerprint for device in active])
    if user := run.db.users.touch(user_id, now):
        _plan_now(run, user)


def erase(run: Run, user_id: str) -> None:
    """The user goes first: from then on nothing is sent, even if the rest has to be repeated."""
    run.db.users.delete(user_id)
    run.db.tokens.delete_of(user_id)
    run.db.counters.delete_of(user_id)
    run.db.messages.delete_of(user_id)


def _store(run: Run, user_id: str, edit: Callable[[User], User], *, create: bool) -> User:
    attempts = contended_attempts(run.clock)
    while True:
        next(attempts)
        user = (run.db.users.get(user_id) or User(id=user_id)) if create else read_user(run, user_id)
        if saved := run.db.users.save([edit(user)], run.clock.now()):
            return saved[0]


def _retire_surplus(run: Run, newest: Device) -> None:
    others = [d for d in run.db.tokens.active([newest.user_id]).records if d.device_id != newest.device_id]
    others.sort(key=lambda device: device.last_seen_at, reverse=True)
    for device in others[MAX_ACTIVE_DEVICES - newest.active :]:
        run.db.tokens.retire(
            device.user_id, device.device_id, Retirement.TOO_MANY_DEVICES, newest.last_seen_at
        )


def _plan_now(run: Run, user: User) -> None:
    try:
        plan(run, [user])
    except UnavailableError as error:  # the write is stored and the cursor is low, so the creator will
        logger.warning("the write is stored but not yet planned", cause=str(error))

"""Limits how many writes a user's app makes in a minute. The backend's and the operators' routes have no such limit."""

from daybell.accounts.answers import is_a_first_answer
from daybell.api.request import ME
from daybell.api.routing import Route
from daybell.domain.errors import LimitReachedError, NotFoundError, RefusedError
from daybell.domain.history.answering import AnswerRequest
from daybell.domain.history.grant import Grant
from daybell.domain.occurrences.answers import AnswerState
from daybell.domain.time.parsing import clock_time, parse_date, parse_slot
from daybell.domain.users.request_limits import DEVICE_WRITES, WRITES
from daybell.domain.users.user import User
from daybell.stages.invocation import Invocation

_DEVICES = f"{ME}/devices/"
_ANSWERS = (f"{ME}/reminders/{{label}}/done/", f"{ME}/reminders/{{label}}/skipped/")
_NEVER_REFUSED = (Route("DELETE", ME), Route("DELETE", _DEVICES + "{deviceId}"))


def is_limited(route: Route) -> bool:
    return route.method != "GET" and route.path.startswith(ME) and route not in _NEVER_REFUSED


def count_write(
    invocation: Invocation, user_id: str, route: Route | None, path: str, grant: Grant | None
) -> User | None:
    """Raises if the request is over its limit.

    For an answer, the same operation reads the user, who is returned so that the limit costs an answer nothing.
    A caregiver's answer counts against the caregiver's own limit.
    """
    if not (route and is_limited(route)):
        return None
    counts, now = invocation.db.request_counts, invocation.clock.now()
    if not (grant or route.path.startswith(_ANSWERS)):
        counts.count(user_id, DEVICE_WRITES if route.path.startswith(_DEVICES) else WRITES, None, now)
        return None
    parameters = route.parameters(path) or {}
    try:
        if grant:
            counts.count(user_id, WRITES, None, now)
            return None
        return counts.count_and_read(user_id, WRITES, now, parameters["label"])
    except LimitReachedError:
        if route.method != "PUT":
            raise
        user = grant.patient if grant else invocation.db.users.get(user_id)
        if user and _is_first_answer(invocation, grant or user, parameters, user_id if grant else None):
            return user
        raise


def _is_first_answer(
    invocation: Invocation, read: User | Grant, parameters: dict[str, str], caregiver_id: str | None
) -> bool:
    try:
        day = parse_date(parameters["date"])
        slot = clock_time(parse_slot(parameters["slot"])) if "slot" in parameters else None
        return is_a_first_answer(
            invocation,
            read,
            AnswerRequest(parameters["label"], day, slot, AnswerState.DONE, answered_by=caregiver_id),
        )
    except (RefusedError, NotFoundError):
        return False

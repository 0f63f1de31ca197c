"""Limits how many writes a user's app makes in a minute. The backend's and the operators' routes have no such limit."""

from daybell.accounts.answers import is_a_first_answer
from daybell.adapters.mongo.user_documents import UserAsRead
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
_LOGIN = Route("PUT", _DEVICES + "{deviceId}")
_NEVER_REFUSED = (Route("DELETE", ME), Route("DELETE", _DEVICES + "{deviceId}"))


def is_limited(route: Route) -> bool:
    return route.method != "GET" and route.path.startswith(ME) and route not in _NEVER_REFUSED


def count_write(
    invocation: Invocation, user_id: str, route: Route | None, path: str, grant: Grant | None
) -> UserAsRead | None:
    """Raises if the request is over its limit.

    For a login, an edit or an answer, the same operation reads the user, so the limit costs those nothing.
    A caregiver's answer counts against the caregiver's own limit.
    """
    if not (route and is_limited(route)):
        return None
    counts, now = invocation.db.request_counts, invocation.clock.now()
    limit = DEVICE_WRITES if route.path.startswith(_DEVICES) else WRITES
    try:
        if route == _LOGIN or route.path == ME or route.path.startswith(f"{ME}/reminders/"):
            return counts.count_and_read(user_id, limit, now)
        counts.count(user_id, limit, None, now)
    except LimitReachedError:
        if route.method != "PUT" or not (grant or route.path.startswith(_ANSWERS)):
            raise
        read, parameters = grant or invocation.db.users.get(user_id), route.parameters(path) or {}
        if not (read and _is_first_answer(invocation, read, parameters, user_id if grant else None)):
            raise
    return None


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

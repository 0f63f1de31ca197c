"""Decides what the audit log says of a request."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from daybell.adapters import audit_log
from daybell.adapters.audit_log import SELF, Action, AuditEntry
from daybell.api.request import ADMIN, ME, USERS
from daybell.api.routing import ERASURES, Route

_EXPORTS = (
    Route("GET", USERS + "/{userId}/export"),
    Route("GET", f"{ADMIN}/users"),
    Route("GET", f"{ADMIN}/history"),
)
_UNLINKING = Route("DELETE", ME + "/caregivers/{caregiverId}")


@dataclass
class Audited:
    """What a request concerns. Its route adds to this with `audit_users` and `audit_item`."""

    user_ids: list[str] = field(default_factory=list)
    item: str | None = None


def audit(event: dict[str, Any], route: Route | None, audited: Audited, status: int, now: datetime) -> None:
    """Logs each call to a backend's or an operator's route, and those of the app's that `_is_logged`."""
    if route is None:
        return
    request = event["requestContext"]
    if route.path.startswith(ME):
        caller = SELF if _is_logged(route) and audited.user_ids else None
    else:
        iam = (request.get("authorizer") or {}).get("iam") or {}
        caller = iam.get("userArn") or iam.get("userId")
    if caller:
        entry = AuditEntry(
            at=now,
            caller=caller,
            action=_action(route),
            user_ids=tuple(dict.fromkeys(audited.user_ids)),
            caregiver_id=next(iter(audited.user_ids), None) if _is_a_caregivers(route) else None,
            item=audited.item,
            route=route.key,
            status=status,
        )
        audit_log.write(entry)


def _is_logged(route: Route) -> bool:
    """A caregiver's request reaches another user. A restore must know of an erasure, and of a link that was ended."""
    return _is_a_caregivers(route) or route in (*ERASURES, _UNLINKING)


def _is_a_caregivers(route: Route) -> bool:
    return "/patients" in route.path


def _action(route: Route) -> Action:
    if route in ERASURES:
        return Action.ERASE
    if route in _EXPORTS:
        return Action.EXPORT
    return Action.READ if route.method == "GET" or route.path.endswith("/preview") else Action.CHANGE

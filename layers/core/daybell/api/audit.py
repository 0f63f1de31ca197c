"""Decides what the audit log says of a request."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from daybell.adapters import audit_log
from daybell.adapters.audit_log import Action, AuditEntry
from daybell.api.request import ADMIN, ME, USERS
from daybell.api.routing import ERASURES, Route

_EXPORTS = (Route("GET", USERS + "/{userId}/export"), Route("GET", f"{ADMIN}/users"))


@dataclass
class Audited:
    """What a request concerns. Its route adds to this with `audit_users` and `audit_item`."""

    user_ids: list[str] = field(default_factory=list)
    item: str | None = None


def audit(event: dict[str, Any], route: Route | None, audited: Audited, status: int, now: datetime) -> None:
    """Logs each call to a backend's or an operator's route, and a user's own erasure, which a restore must know of."""
    if route is None:
        return
    request = event["requestContext"]
    if route.path.startswith(ME):
        caller = "self" if route in ERASURES and audited.user_ids else None
    else:
        iam = (request.get("authorizer") or {}).get("iam") or {}
        caller = iam.get("userArn") or iam.get("userId")
    if caller:
        entry = AuditEntry(
            at=now,
            caller=caller,
            action=_action(route),
            user_ids=tuple(dict.fromkeys(audited.user_ids)),
            item=audited.item,
            route=route.key,
            status=status,
        )
        audit_log.write(entry)


def _action(route: Route) -> Action:
    if route in ERASURES:
        return Action.ERASE
    if route in _EXPORTS:
        return Action.EXPORT
    return Action.READ if route.method == "GET" or route.path.endswith("/preview") else Action.CHANGE

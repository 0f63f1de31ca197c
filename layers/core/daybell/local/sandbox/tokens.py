"""What is wrong with particular tokens. Any other well-formed token is a healthy device."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from daybell.local.sandbox.records import Push
from daybell.local.sandbox.replies import RefusedError, error_reply, invalid
from daybell.local.sandbox.validation import is_token, is_too_big

Outcome = dict[str, Any]  # The shape that tickets and receipts share.

DEVICE_NOT_REGISTERED = "DeviceNotRegistered"
OK: Outcome = {"status": "ok"}


@dataclass(frozen=True)
class TokenState:
    project: str = "@daybell/app"
    rejected: bool = False
    ticket: Outcome | None = None
    receipt: Outcome | None = None


class Tokens(dict[str, TokenState]):
    _HEALTHY = TokenState()

    def __missing__(self, token: str) -> TokenState:
        return self._HEALTHY

    def project_of(self, pushes: list[Push]) -> str:
        """The one project that a request is for, unless a token spoils the request."""
        projects = defaultdict(list)
        for push in pushes:
            state = self[push["to"]]
            if state.rejected:
                raise invalid("A message in the request is not valid.")
            projects[state.project].append(push["to"])
        if len(projects) > 1:
            message = "A request must be for one project."
            raise RefusedError(error_reply(400, "PUSH_TOO_MANY_EXPERIENCE_IDS", message, details=projects))
        return next(iter(projects))

    def error_ticket(self, push: Push) -> Outcome | None:
        token = push["to"]
        if not is_token(token):
            return failure(token, DEVICE_NOT_REGISTERED)
        if is_too_big(push):
            return failure(token, "MessageTooBig")
        return self[token].ticket


def failure(token: str, error: str | None) -> Outcome:
    """The text holds the token, as Expo's does, so a sender that logs it is caught."""
    outcome: Outcome = {"status": "error", "message": f'The push to "{token}" failed: {error or "unknown"}.'}
    if error:
        outcome["details"] = {"error": error, "expoPushToken": token}
    return outcome

"""Says in plain sentences what a device has armed, which of that is stale, and whether the user was warned."""

from collections.abc import Iterator, Mapping, Sequence

from daybell.domain.messages.message import Status
from daybell.operations.explain.occurrences import UserTime
from daybell.operations.phrases import counted
from daybell.views import ArmedView, MessageView, StaleAlarmView

_TIMES_SHOWN = 3


def explain_alarms(armed: ArmedView, notices: Mapping[str, MessageView], user_time: UserTime) -> str:
    """`notices` are the user's latest messages about alarms, by id."""
    return " ".join(_sentences(armed, notices, user_time))


def _sentences(armed: ArmedView, notices: Mapping[str, MessageView], user_time: UserTime) -> Iterator[str]:
    if armed.until:
        yield f"It holds {counted(armed.count, 'alarm')}, until {user_time.format(armed.until)}."
    else:
        yield "It holds no alarm that is still to come."
    misleading = [each for each in armed.stale if each.misleads]
    if past := [each for each in misleading if each.at <= user_time.now]:
        yield f"Stale, and may have rung all the same: {_times(past, user_time)}."
    if coming := [each for each in misleading if each.at > user_time.now]:
        yield f"Stale, and will ring wrongly unless the app syncs first: {_times(coming, user_time)}."
    if reworded := [each for each in armed.stale if not each.misleads and each.at > user_time.now]:
        yield f"Stale only in wording: {_times(reworded, user_time)}."
    warnings = filter(None, (notices.get(each.warning_id or "") for each in misleading))
    if latest := max(warnings, key=lambda each: each.scheduled_at, default=None):
        yield _warned(latest, user_time)


def _times(alarms: Sequence[StaleAlarmView], user_time: UserTime) -> str:
    shown = ", ".join(user_time.format(each.at) for each in alarms[:_TIMES_SHOWN])
    return f"{shown} and {len(alarms) - _TIMES_SHOWN} more" if alarms[_TIMES_SHOWN:] else shown


def _warned(warning: MessageView, user_time: UserTime) -> str:
    due = user_time.format(warning.scheduled_at)
    if warning.status is Status.SUCCESS:
        return f"A warning was sent on {user_time.format(warning.sent_at or warning.scheduled_at)}."
    if warning.status in (Status.PENDING, Status.SENDING):
        return f"A warning is due on {due}."
    return f"The warning of {due} wasn't delivered."

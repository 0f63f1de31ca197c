"""What the page shows of a user's phones. As in the snapshot, a field that ends in `Local` is a wall time."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Any

from daybell.accounts.occurrences import Occurrences
from daybell.domain.occurrences.answers import AnswerState
from daybell.domain.time.parsing import clock_time
from daybell.domain.time.zones import to_wall
from daybell.domain.users.device import Device
from daybell.domain.users.user import User
from daybell.local.dev.handset import Handset, Shown
from daybell.local.dev.phones import Phones
from daybell.operations.explain.reasons import explain_reason
from daybell.stages.invocation import Invocation
from daybell.views import DeviceView

Json = dict[str, Any]

_Answers = dict[tuple[str, str, str], AnswerState]
"""By label, local date and slot, as a push names them."""


def phone_view(invocation: Invocation, phones: Phones, user: User, device: Device) -> Json:
    view = DeviceView.of_device(device, invocation.clock.now())
    handset = phones.handset(user.id, device.device_id)
    answers = _answers(invocation, user, handset.tray)
    return view.model_dump(mode="json") | {
        "alarmsUntilLocal": local_time(view.alarms.until if view.alarms else None, user),
        "hasApp": phones.has_app(device),
        "online": handset.is_online,
        "usesAlarms": handset.uses_alarms,
        "waitingPushes": sum(
            not each.silent and each.expires_at > invocation.clock.now() for each in handset.incoming
        ),
        "divertedTo": phones.diverted_to(device),
        "because": device.retired_reason and explain_reason(device.retired_reason),
        "tray": [_notification(each, handset, answers, user) for each in reversed(handset.tray)],
    }


def _notification(shown: Shown, handset: Handset, answers: _Answers, user: User) -> Json:
    about = shown.about
    labels = about.get("labels", [about["label"]])
    states = {answers.get((label, about["localDate"], about["slot"])) for label in labels}
    return about | {
        "id": about["messageId"],
        "deviceId": handset.device_id,
        "push": shown.content,
        "arrivedLocal": local_time(shown.at, user),
        "isAlarm": shown.is_alarm,
        "answer": _common(states) if shown.can_be_done else None,
        "doneWaits": any(press.shown == shown for press in handset.outbox),
    }


def _common(states: set[AnswerState | None]) -> str | None:
    """A group's notification is answered once each of its members is."""
    return None if None in states else "mixed" if len(states) > 1 else states.pop()


def _answers(invocation: Invocation, user: User, tray: Sequence[Shown]) -> _Answers:
    dates = [date.fromisoformat(each.about["localDate"]) for each in tray if each.can_be_done]
    if not dates:
        return {}
    return {
        (each.id.label, str(each.id.local_date), clock_time(each.id.slot)): each.answer.state
        for each in Occurrences(invocation, user, None).between(min(dates), max(dates))
        if each.answer and each.answer.state
    }


def local_time(instant: datetime | None, user: User) -> datetime | None:
    return instant and to_wall(instant, user.timezone or "UTC")

"""`daybell explain`: prints the explanation that operations/explain builds."""

from collections.abc import Iterator
from typing import Annotated

import typer
from rich.text import Text

from daybell.cli.arguments import user_id_of
from daybell.cli.client import ApiClient
from daybell.cli.common import DEFAULT_URL, AsJson, Url, out, printable
from daybell.cli.reporting import print_heading, print_json, print_rows
from daybell.domain.time.pause import as_tuple
from daybell.operations.explain.explanation import (
    Explanation,
    Filters,
    UpcomingReminder,
    explain_user,
)
from daybell.operations.explain.occurrences import UserTime
from daybell.operations.explain.reasons import explain_reason
from daybell.operations.explain.reminders import user_pause_in_words
from daybell.views import DeviceView, UserView

commands = typer.Typer()

_SILENCES = {
    "provisional_permission": "It makes no sound: the app has only the permission to deliver quietly.",
    "sound_off": "Urgent reminders make no sound: that is switched off in its own settings.",
}
_NEXT_SHOWN = 3
_TEXT = {"user": {"vars", "today_vars"}, "answers": {"__all__": {"occurrence": {"title", "dose"}}}}
"""The parts of the API's answers that are a reminder's text, which a support ticket must not hold."""
_WHEN_MESSAGES_EXIST = (
    "One is made for each active device half an hour before it is due, and old ones expire."
)
_WHY_A_PHONE_MAY_HIDE_IT = (
    "What Apple or Google took can still go unseen: the phone was off or offline until the late limit, or "
    "hid it under Focus, Do Not Disturb, a muted notification channel or a battery saver."
)


@commands.command(epilog="Example: daybell explain 'auth0|42' --label lunch --date 2027-01-15")
def explain(
    user: Annotated[str, typer.Argument(help="The user's id. Put -- before one that begins with a hyphen.")],
    label: Annotated[str | None, typer.Option(help="Only this reminder or group.")] = None,
    day: Annotated[
        str | None, typer.Option("--date", help="Only a local date's messages and answers.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="The most messages to show.")] = 20,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """What a user was sent, what not and why, and what rings next. Exits with 1 for an unknown user."""
    user_id, filters = user_id_of(user), Filters(label, day, limit)
    client = ApiClient(url)
    explanation = explain_user(client, user_id, filters, client.now())
    if as_json:
        print_json(explanation, exclude=_TEXT)
    else:
        _show(explanation, filters)


def _show(explanation: Explanation, filters: Filters) -> None:
    user, user_time = explanation.user, explanation.user_time
    out.print(Text(f"{printable(user.user_id)}, with times in {user_time.zone}", "bold"))
    if explanation.not_sending:
        print_heading("Nothing is being sent")
        print_rows([reason.explanation] for reason in explanation.not_sending)
    print_heading("Preferences")
    unreachable = explanation.unreachable_caregivers
    named = [f"{id_} (no active device)" if id_ in unreachable else id_ for id_ in explanation.caregivers]
    caregivers = [("Caregivers", ", ".join(named))] if named else []
    rights = [("", f"{id_} {words}") for id_, words in explanation.caregiver_rights.items()]
    print_rows([*_preference_rows(user, user_time), *caregivers, *rights])
    print_heading("Devices")
    print_rows(
        [
            (d.device_id, d.platform or "", _device_state(d, user_time, explanation.alarms.get(d.device_id)))
            for d in explanation.devices
        ]
        or [["None."]]
    )
    print_heading("Rings next")
    if_empty = "No reminder has that label now." if filters.label else "No reminders."
    print_rows(
        [(r.label, r.category, _next_times(r, user_time)) for r in explanation.reminders] or [[if_empty]]
    )
    if explanation.answers:
        print_heading(f"Answers on {explanation.answers[0].occurrence.local_date}")
        print_rows(
            (user_time.format(each.occurrence.scheduled_at), each.occurrence.label, each.explanation)
            for each in explanation.answers
        )
    _show_history(explanation, filters)


def _preference_rows(user: UserView, user_time: UserTime) -> Iterator[tuple[str, str]]:
    off = ", ".join(name for name, enabled in sorted(user.categories.items()) if not enabled)
    yield (
        "Reminders",
        ("on" if user.enabled else "off") + (f"; categories switched off: {off}" if off else ""),
    )
    yield "Quiet hours", f"{hours.from_} to {hours.to}" if (hours := user.quiet_hours) else "none"
    yield "Daily maximum", "none" if user.daily_cap is None else str(user.daily_cap)
    language = user.locale if user.locale_chosen else "each device's language"
    yield "Text", f"{language}" + (", discreet" if user.discreet else "")
    if user.tags:
        yield "Tags", ", ".join(f"{name} from {began}" for name, began in user.tags.items())
    for pause in as_tuple(user.pause):
        yield "On pause", user_pause_in_words(pause)
    if user.send_from:
        yield "Sent from", user_time.format(user.send_from)
    if not user.timezone:
        yield "Time zone", "not known"


def _device_state(device: DeviceView, user_time: UserTime, alarms: str | None) -> str:
    if device.active:
        sentences = [f"Active; the app last checked in on {user_time.format(device.last_seen_at)}."]
        if device.provider:
            sentences.append(f"It has an {device.provider.shown} token.")
        if device.muted_categories:
            sentences.append(f"Switched off in its own settings: {', '.join(device.muted_categories)}.")
        if device.silenced_by:
            sentences.append(_SILENCES[device.silenced_by])
        return " ".join(filter(None, [*sentences, alarms]))
    since = user_time.format(device.retired_at or device.last_seen_at)
    return f"Gets nothing since {since}. {explain_reason(device.retired_reason or '')}"


def _next_times(reminder: UpcomingReminder, user_time: UserTime) -> str:
    instants = ", ".join(map(user_time.format, reminder.next[:_NEXT_SHOWN]))
    notes = " ".join(filter(None, [reminder.origin, reminder.note, reminder.regimen, reminder.if_unanswered]))
    return ". ".join(filter(None, [instants, notes]))


def _show_history(explanation: Explanation, filters: Filters) -> None:
    print_heading("What happened, newest first")
    if not explanation.occurrences:
        if_empty = "No stored message matches." if filters.label or filters.day else "No message is stored."
        print_rows([[f"{if_empty} {_WHEN_MESSAGES_EXIST}"]])
    for occurrence in explanation.occurrences:
        out.print(Text(f"  {occurrence.local_time}  {printable(occurrence.title)}", "cyan"))
        print_rows(("", each.message.device_id, each.explanation) for each in occurrence.devices)
    if explanation.has_older:
        out.print("\nThere are older messages: see --limit, --label and --date.")
    if explanation.has_unopened_delivery:
        print_heading("If it still wasn't seen")
        print_rows([[_WHY_A_PHONE_MAY_HIDE_IT]])

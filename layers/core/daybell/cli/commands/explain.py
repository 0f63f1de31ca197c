"""`daybell explain`. It shows labels but never a reminder's text or a token, so that it can go in a ticket."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, NamedTuple
from urllib.parse import quote

import typer
from rich.text import Text

from daybell.api.models.fields import USER_ID_PATTERN
from daybell.api.models.views import DeviceView, MessageView, ReminderView, UserView
from daybell.cli.client import ApiClient
from daybell.cli.common import DEFAULT_URL, AsJson, CommandError, Url, out, printable
from daybell.cli.reporting import fetch, parse, print_heading, print_json, print_rows
from daybell.cli.story import Occurrence, Viewpoint, occurrences
from daybell.domain.record import Instant, Record
from daybell.operations.explain.reasons import explain_reason
from daybell.operations.pauses import Pauses
from daybell.wiring import SystemClock

commands = typer.Typer()

_NEXT_SHOWN = 3
_AFTER_OUR_PART = (
    "What Apple or Google took can still go unseen: the phone was off or offline until the late limit, or "
    "hid it under Focus, Do Not Disturb, a muted notification channel or a battery saver."
)


class Wanted(NamedTuple):
    label: str | None
    day: str | None
    limit: int


class _Devices(Record):
    items: list[DeviceView]


class _Reminders(Record):
    items: list[ReminderView]


class _Messages(Record):
    items: list[MessageView]
    cursor: str | None


class Obstacle(Record):
    reason: str
    explanation: str


class Upcoming(Record):
    label: str
    category: str
    next: list[Instant]
    note: str | None


class Explanation(Record):
    at: Instant
    user: UserView
    not_sending: list[Obstacle]
    devices: list[DeviceView]
    reminders: list[Upcoming]
    occurrences: list[Occurrence]
    has_older: bool


@commands.command(epilog="Example: daybell explain 'auth0|42' --label lunch --date 2027-01-15")
def explain(
    user: Annotated[str, typer.Argument(help="The user's id.")],
    label: Annotated[str | None, typer.Option(help="Only this reminder.")] = None,
    day: Annotated[str | None, typer.Option("--date", help="Only a local date's messages.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="The most messages to show.")] = 20,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """What a user was sent, what not and why, and what rings next. Exits with 1 for an unknown user."""
    if not re.fullmatch(USER_ID_PATTERN, user.strip()):  # a slash would lead to another route
        raise CommandError("a user id starts with a letter or digit, and has only those and . _ @ | : + = -")
    wanted = Wanted(label, day, limit)
    explanation = gather(ApiClient(url), user.strip(), wanted, SystemClock().now())
    if as_json:
        print_json(explanation, exclude={"user": {"vars"}})
    else:
        _show(explanation, wanted)


def gather(remote: ApiClient, user_id: str, wanted: Wanted, now: datetime) -> Explanation:
    path = f"/v1/users/{quote(user_id, safe='')}"
    user, paused = fetch(remote, UserView, path), _paused(remote)
    messages = fetch(
        remote, _Messages, f"{path}/messages", label=wanted.label, localDate=wanted.day, limit=wanted.limit
    )
    reminders = fetch(remote, _Reminders, f"{path}/reminders").items
    return Explanation(
        at=now,
        user=user,
        not_sending=[
            Obstacle(reason=reason, explanation=explain_reason(reason)) for reason in user.not_sending
        ],
        devices=fetch(remote, _Devices, f"{path}/devices").items,
        reminders=[
            Upcoming(label=r.label, category=r.category, next=r.next, note=_note(r, user, paused, now))
            for r in reminders
            if wanted.label in (None, r.label)
        ],
        occurrences=occurrences(messages.items, Viewpoint(_zone(user), now)),
        has_older=bool(messages.cursor),
    )


def _paused(remote: ApiClient) -> list[str]:
    """Support may hold only the backend's policy, which doesn't reach /v1/admin. The rest is still of use."""
    status, answer = remote.call("GET", "/v1/admin/pauses")
    return parse(Pauses, answer).paused if status < 300 else []


def _zone(user: UserView) -> str:
    return user.timezone or "UTC"


def _note(reminder: ReminderView, user: UserView, paused: list[str], now: datetime) -> str | None:
    has_ended = not any(reminder.schedule.ringings(reminder.timezone or _zone(user), now))
    notes = {
        "All reminders are switched off.": not user.enabled,
        "Switched off.": not reminder.enabled,
        "Its category is switched off.": not user.categories.get(reminder.category, True),
        "Its schedule has ended.": has_ended,
        "Never: each of its times is in quiet hours, over the daily maximum or done.": not reminder.next,
        "Only if its category is resumed by then: sending is paused.": reminder.category in paused,
        "Only if a device is signed in by then.": "no_device" in user.not_sending,
    }
    return next((note for note, applies in notes.items() if applies), None)


def _show(told: Explanation, wanted: Wanted) -> None:
    user, view = told.user, Viewpoint(_zone(told.user), told.at)
    out.print(Text(f"{printable(user.user_id)}, with times in {view.zone}", "bold"))
    if told.not_sending:
        print_heading("Nothing is being sent")
        print_rows([obstacle.explanation] for obstacle in told.not_sending)
    print_heading("Preferences")
    print_rows(_preferences(user, view))
    print_heading("Devices")
    print_rows([(d.device_id, d.platform or "", _standing(d, view)) for d in told.devices] or [["None."]])
    print_heading("Rings next")
    none = "No reminder has that label now." if wanted.label else "No reminders."
    print_rows([(r.label, r.category, _next(r, view)) for r in told.reminders] or [[none]])
    _show_history(told, wanted)


def _preferences(user: UserView, view: Viewpoint) -> Iterator[tuple[str, str]]:
    off = ", ".join(name for name, wanted in sorted(user.categories.items()) if not wanted)
    yield (
        "Reminders",
        ("on" if user.enabled else "off") + (f"; categories switched off: {off}" if off else ""),
    )
    yield "Quiet hours", f"{hours.from_} to {hours.to}" if (hours := user.quiet_hours) else "none"
    yield "Daily maximum", "none" if user.daily_cap is None else str(user.daily_cap)
    yield "Text", (user.locale or "default language") + (", discreet" if user.discreet else "")
    if user.send_from:
        yield "Sent from", view.local(user.send_from)
    if not user.timezone:
        yield "Time zone", "not known"


def _standing(device: DeviceView, view: Viewpoint) -> str:
    if device.active:
        return f"Active; the app last checked in on {view.local(device.last_seen_at)}."
    since = view.local(device.retired_at or device.last_seen_at)
    return f"Gets nothing since {since}. {explain_reason(device.retired_reason or '')}"


def _next(reminder: Upcoming, view: Viewpoint) -> str:
    instants = ", ".join(map(view.local, reminder.next[:_NEXT_SHOWN]))
    return ". ".join(filter(None, [instants, reminder.note]))


def _show_history(told: Explanation, wanted: Wanted) -> None:
    print_heading("What happened, newest first")
    if not told.occurrences:
        none = "No stored message matches." if wanted.label or wanted.day else "No message is stored."
        print_rows([[f"{none} None is made without an active device, and old ones expire."]])
    for occurrence in told.occurrences:
        out.print(Text(f"  {occurrence.local_time}  {printable(occurrence.title)}", "cyan"))
        print_rows(("", each.message.device_id, each.explanation) for each in occurrence.devices)
    if told.has_older:
        out.print("\nThere are older messages: see --limit, --label and --date.")
    messages = [each.message for occurrence in told.occurrences for each in occurrence.devices]
    if any(message.receipt == "ok" and not message.opened_at for message in messages):
        print_heading("If it still wasn't seen")
        print_rows([[_AFTER_OUR_PART]])

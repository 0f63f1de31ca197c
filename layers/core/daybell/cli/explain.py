"""`daybell explain`. It shows labels but never a reminder's text or a token, so that it can go in a ticket."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated
from urllib.parse import quote

import typer
from rich.text import Text

from daybell.api.fields import USER_ID_PATTERN
from daybell.api.views import DeviceView, MessageView, ReminderView, UserView
from daybell.cli.common import DEFAULT_URL, AsJson, CommandError, Url, out, printable
from daybell.cli.reporting import fetch, parse, print_heading, print_json, print_rows
from daybell.cli.story import Occurrence, local, occurrences
from daybell.domain.explanations import explain_reason
from daybell.domain.pauses import Pauses
from daybell.domain.record import Instant, Record
from daybell.local.remote import Remote
from daybell.wiring import SystemClock

commands = typer.Typer()

_NEXT_SHOWN = 3
_AFTER_OUR_PART = (
    "What Apple or Google took can still go unseen: the phone was off or offline until the late limit, or "
    "hid it under Focus, Do Not Disturb, a muted notification channel or a battery saver."
)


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
    user: UserView
    not_sending: list[Obstacle]
    devices: list[DeviceView]
    reminders: list[Upcoming]
    occurrences: list[Occurrence]
    has_older: bool


@commands.command(epilog="Example: daybell explain 'auth0|42' --label lunch --date 2027-01-15")
def explain(
    user: Annotated[str, typer.Argument(help="The user's id.")],
    label: Annotated[str | None, typer.Option(help="Only this reminder's messages.")] = None,
    day: Annotated[str | None, typer.Option("--date", help="Only this local date's, as 2027-01-15.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="The most messages to show.")] = 20,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """What a user was sent, what not and why, and what rings next. Exits with 1 for an unknown user."""
    if not re.fullmatch(USER_ID_PATTERN, user.strip()):  # a slash would lead to another route
        raise CommandError("a user id starts with a letter or digit, and has only those and . _ @ | : + = -")
    query = {"label": label, "localDate": day, "limit": limit}
    explanation = gather(Remote(url), user.strip(), query, SystemClock().now())
    (print_json if as_json else _show)(explanation)


def gather(remote: Remote, user_id: str, query: dict[str, str | int | None], now: datetime) -> Explanation:
    path = f"/v1/users/{quote(user_id, safe='')}"
    user, paused = fetch(remote, UserView, path), _paused(remote)
    messages = fetch(remote, _Messages, f"{path}/messages", **query)
    return Explanation(
        user=user,
        not_sending=[
            Obstacle(reason=reason, explanation=explain_reason(reason)) for reason in user.not_sending
        ],
        devices=fetch(remote, _Devices, f"{path}/devices").items,
        reminders=[
            Upcoming(
                label=found.label, category=found.category, next=found.next, note=_note(found, user, paused)
            )
            for found in fetch(remote, _Reminders, f"{path}/reminders").items
        ],
        occurrences=occurrences(messages.items, _zone(user), now),
        has_older=bool(messages.cursor),
    )


def _paused(remote: Remote) -> list[str]:
    """Support may hold only the backend's policy, which doesn't reach /v1/admin. The rest is still of use."""
    status, answer = remote.call("GET", "/v1/admin/pauses")
    return parse(Pauses, answer).paused if status < 300 else []


def _zone(user: UserView) -> str:
    return user.timezone or "UTC"


def _note(reminder: ReminderView, user: UserView, paused: list[str]) -> str | None:
    notes = {
        "All reminders are switched off.": not user.enabled,
        "Switched off.": not reminder.enabled,
        "Its category is switched off.": not user.categories.get(reminder.category, True),
        "It has ended, or quiet hours or the daily maximum drop all its times.": not reminder.next,
        "Only if its category is resumed by then: sending is paused.": reminder.category in paused,
        "Only if a device is signed in by then.": "no_device" in user.not_sending,
    }
    return next((note for note, applies in notes.items() if applies), None)


def _show(told: Explanation) -> None:
    user, zone = told.user, _zone(told.user)
    out.print(Text(f"{printable(user.user_id)}, with times in {zone}", "bold"))
    if told.not_sending:
        print_heading("Nothing is being sent")
        print_rows([obstacle.explanation] for obstacle in told.not_sending)
    print_heading("Preferences")
    print_rows(_preferences(user))
    print_heading("Devices")
    print_rows([(d.device_id, d.platform or "", _standing(d, zone)) for d in told.devices] or [["None."]])
    print_heading("Rings next")
    print_rows([(r.label, r.category, _next(r, zone)) for r in told.reminders] or [["No reminders."]])
    _show_history(told)


def _preferences(user: UserView) -> Iterator[tuple[str, str]]:
    off = ", ".join(name for name, wanted in sorted(user.categories.items()) if not wanted)
    yield (
        "Reminders",
        ("on" if user.enabled else "off") + (f"; categories switched off: {off}" if off else ""),
    )
    yield "Quiet hours", f"{hours.from_} to {hours.to}" if (hours := user.quiet_hours) else "none"
    yield "Daily maximum", "none" if user.daily_cap is None else str(user.daily_cap)
    yield "Text", (user.locale or "default language") + (", discreet" if user.discreet else "")
    if user.send_from:
        yield "Sent from", local(user.send_from, _zone(user))
    if not user.timezone:
        yield "Time zone", "not known"


def _standing(device: DeviceView, zone: str) -> str:
    if device.active:
        return f"Active; the app last checked in on {local(device.last_seen_at, zone)}."
    since = local(device.retired_at or device.last_seen_at, zone)
    return f"Gets nothing since {since}. {explain_reason(device.retired_reason or '')}"


def _next(reminder: Upcoming, zone: str) -> str:
    instants = ", ".join(local(instant, zone) for instant in reminder.next[:_NEXT_SHOWN])
    return ". ".join(filter(None, [instants, reminder.note]))


def _show_history(told: Explanation) -> None:
    print_heading("What happened, newest first")
    if not told.occurrences:
        print_rows([["No message is stored. None is made without an active device, and old ones expire."]])
    for occurrence in told.occurrences:
        out.print(Text(f"  {occurrence.local_time}  {printable(occurrence.title)}", "cyan"))
        print_rows(("", each.message.device_id, each.explanation) for each in occurrence.devices)
    if told.has_older:
        out.print("\nThere are older messages: see --limit, --label and --date.")
    messages = [each.message for occurrence in told.occurrences for each in occurrence.devices]
    if any(message.receipt == "ok" and not message.opened_at for message in messages):
        out.print(f"\n{_AFTER_OUR_PART}")

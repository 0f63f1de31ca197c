"""Prints what a dry run has found."""

from datetime import UTC, datetime, timedelta

from rich.text import Text

from daybell.cli.common import out
from daybell.cli.reporting import print_heading, print_rows
from daybell.cli.shared.kinds import BROADCASTS, TEMPLATES, ItemKind
from daybell.domain.occurrences.reasons import Reason
from daybell.operations.forecast.audience import Reach
from daybell.operations.forecast.sum_previews import Preview, Previews
from daybell.operations.phrases import counted, duration
from daybell.operations.responses.previews import Change
from daybell.operations.text_samples import TextSample

_REACHES_ALL_WITHIN = timedelta(minutes=15)
_LEFT_OUT: dict[str, str] = {
    Reach.NO_TAG: "without the tag, or tagged from a later date",
    Reach.NO_ZONE: "without a zone",
    Reach.OWN_REMINDER: "with a reminder of their own by this label; see `daybell defaults adopt`",
    Reach.OWN_GROUP: "with a group by this name",
    Reach.AS_NEEDED: "who take it when needed, so that it never rings",
    Reach.REMOVED: "who have removed it",
    Reach.PASSED: "for whom its time has passed",
    Reach.NOT_USED: "with nothing to come that uses it",
    Reason.OPTED_OUT: "who have opted out",
    Reason.NO_DEVICE: "without a device",
    Reason.MUTED: "whose devices have muted the category",
    Reason.ON_PAUSE: "on pause",
    Reason.QUIET_HOURS: "in quiet hours",
    Reason.DAILY_CAP: "over their daily cap",
    Reason.BEFORE_SEND_FROM: "whose sendFrom is later",
}


def change_in_words(kind: ItemKind, change: Change) -> str:
    return "cancelled" if kind is BROADCASTS and change == "deleted" else change


def print_previews(kind: ItemKind, previews: Previews) -> None:
    for each in previews.items:
        out.print(
            Text(f"The {kind.singular} {each.name} would be {change_in_words(kind, each.change)}.", "bold")
        )
        _print_reach(kind, each)
        if each.texts:
            print_heading("The text of daybell.toml applies again" if each.change == "deleted" else "Text")
            _print_texts(each.texts)
        if each.pushes and each.change != "deleted":
            _print_timing(kind, each, previews.as_of)
        out.print()
    out.print("This was a dry run: nothing is changed.")


def _print_reach(kind: ItemKind, preview: Preview) -> None:
    is_deleted = preview.change == "deleted"
    if preview.schedule_from:
        _say(f"Its schedule applies from {preview.schedule_from}.")
    verb = "That affects" if is_deleted else "It reaches"
    about = "about " if preview.estimated else ""
    _say(f"{verb} {about}{counted(preview.reached, 'user')} of {preview.total_users:,}.")
    if preview.estimated:
        _say(f"Estimated from {preview.users_read:,} drawn at random; --sample 0 reads every user.")
    if is_deleted and kind is BROADCASTS:
        _say(
            "Within its late limit, that includes users who have had it. `daybell broadcasts show` counts those."
        )
    if preview.left_out:
        print_heading("Not getting it anyway" if is_deleted else "Left out")
        print_rows((count, _LEFT_OUT.get(reason, reason)) for reason, count in preview.left_out.items())
    if preview.overridden and not is_deleted:
        print_heading("Users who keep their own value")
        print_rows((count, name) for name, count in preview.overridden.items())


def _print_texts(texts: list[TextSample]) -> None:
    print_rows((_place_of(each), each.title or "", each.body or "") for each in texts)


def _place_of(text: TextSample) -> str:
    if text.locale is None:
        return "all languages"
    plural = f" {text.plural} ({text.count or 'never used'})" if text.plural else ""
    return f"{text.locale} {text.wording}{plural}"


def _print_timing(kind: ItemKind, preview: Preview, now: datetime) -> None:
    assert preview.first_due_at, "it has pushes"
    pushes = f"{preview.pushes:,} push{'' if preview.pushes == 1 else 'es'}"
    print_heading(pushes if kind is BROADCASTS else f"{pushes}, in the first day on which each user gets it")
    _say(f"The first is due at {_instant(preview.first_due_at)}.")
    if preview.last_sent_at:
        _say(f"The last push goes out at about {_instant(preview.last_sent_at)}.")
    if preview.late_seconds >= 1:
        _say(
            f"The longest wait for the rate limit is about {duration(timedelta(seconds=preview.late_seconds))}."
        )
    if (
        kind is not TEMPLATES
        and preview.change != "unchanged"
        and preview.first_due_at < now + _REACHES_ALL_WITHIN
    ):
        _say(
            f"A change takes up to {duration(_REACHES_ALL_WITHIN)} to reach everyone, so the first may be later."
        )
    if preview.missed:
        advice = "Raise lateLimitMinutes or the rate limit, or choose a quieter time."
        out.print(
            f"{preview.missed:,} would pass their late limit and be dropped. {advice}",
            style="red",
            soft_wrap=True,
        )


def _instant(instant: datetime) -> str:
    return f"{instant.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


def _say(sentence: str) -> None:
    out.print(sentence, soft_wrap=True)

"""`daybell defaults`."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Annotated, Any

import typer

from daybell.cli.client import ApiClient
from daybell.cli.common import DEFAULT_URL, AsJson, Exit, Url, err, out, printable
from daybell.cli.progress import progress_of
from daybell.cli.reporting import print_heading, print_json, print_rows
from daybell.cli.retries import PatientClient
from daybell.cli.shared.changes import check_name
from daybell.cli.shared.commands import DryRun, commands_for, text_of
from daybell.cli.shared.kinds import DEFAULTS
from daybell.domain.errors import UnavailableError
from daybell.domain.users.adoption import NotAdopted
from daybell.operations.phrases import counted
from daybell.operations.remote import ApiError, Remote, get, post
from daybell.operations.responses.adoption import Adoption, AdoptionPage

_NAMED_FOR_A_REASON = 100
_USERS_BETWEEN_LINES = 20_000
_WHY_SKIPPED = {
    NotAdopted.UNREADABLE: "the user or the copy can't be read",
    NotAdopted.NOT_A_DEFAULT: "a default couldn't be this copy, such as an urgent one",
    NotAdopted.NO_ZONE: "the user has no zone",
    NotAdopted.NO_TAG: "the user lacks the default's tag",
}


def _row(item: dict[str, Any]) -> tuple[str, ...]:
    given = (f"{name} {json.dumps(value)}" for name, value in item["schedule"].items() if value is not None)
    schedule = ", ".join(given).replace('"', "") + ("" if item["enabled"] else ", switched off")
    return item["label"], schedule, item["from"] or "", item["tag"] or "", item["category"], text_of(item)


commands = commands_for(
    DEFAULTS,
    summary="Manage the reminders that every user has, or those with a tag.",
    example="lunch",
    headers=("Label", "Schedule", "From", "Tag", "Category", "Text"),
    row=_row,
    deletions={"delete": "Delete a default. It stops at once for all who follow it."},
)


@commands.command(epilog="Example: daybell defaults adopt lunch --dry-run")
def adopt(
    label: Annotated[str, typer.Argument(help="A default that is already put.")],
    dry_run: DryRun = False,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Make users' own reminders with this label follow the default. If it stops, run it again.

    What differs stays, as the user's overrides. Exits with 1 if a copy is skipped.
    """
    check_name(DEFAULTS, label)
    pages: list[AdoptionPage] = []
    try:
        with progress_of("Reading users" if dry_run else "Adopting") as on_progress:
            _add_pages(pages, PatientClient(ApiClient(url)), label, on_progress, dry_run=dry_run)
    except (ApiError, UnavailableError, KeyboardInterrupt):
        if pages and not dry_run:
            err.print(f"Stopped after adopting {_sum(pages).adopted:,}. Run it again to go on.")
        raise
    total = _sum(pages)
    if as_json:
        print_json(total)
    else:
        _print(total, dry_run=dry_run)
    if total.skipped:
        raise typer.Exit(Exit.FINDINGS)


def _add_pages(
    pages: list[AdoptionPage],
    remote: Remote,
    label: str,
    on_progress: Callable[[int, int], None],
    *,
    dry_run: bool,
) -> None:
    """Without a terminal for the bar, a line now and then shows the progress."""
    path, read = f"{DEFAULTS.path(label)}/adoption", 0
    while (cursor := pages[-1].cursor if pages else "") is not None:
        if dry_run:
            page = get(remote, AdoptionPage, path, cursor=cursor)
        else:
            page = post(remote, AdoptionPage, path, {"cursor": cursor})
        pages.append(page)
        read += page.users
        on_progress(read, page.total_users)
        if not err.is_terminal and read % _USERS_BETWEEN_LINES < page.users:
            err.print(f"{read:,} of {page.total_users:,} users")


def _sum(pages: list[AdoptionPage]) -> Adoption:
    skipped: defaultdict[NotAdopted, list[str]] = defaultdict(list)
    for page in pages:
        for reason, user_ids in page.skipped.items():
            skipped[reason] += user_ids
    return Adoption(
        users=sum(page.users for page in pages),
        adopted=sum(page.adopted for page in pages),
        with_overrides=sum(page.with_overrides for page in pages),
        overridden=dict(sum((Counter(page.overridden) for page in pages), Counter()).most_common()),
        already_following=sum(page.already_following for page in pages),
        skipped=skipped,
    )


def _print(total: Adoption, *, dry_run: bool) -> None:
    copies = f"{total.adopted:,} {'copy' if total.adopted == 1 else 'copies'}"
    out.print(f"{'Would adopt' if dry_run else 'Adopted'} {copies}, {total.with_overrides:,} with overrides.")
    out.print(f"Of {counted(total.users, 'user')}, {total.already_following:,} followed the default already.")
    if total.overridden:
        print_heading("Overrides, which no change of the default reaches")
        print_rows((count, name) for name, count in total.overridden.items())
    for reason, user_ids in total.skipped.items():
        print_heading(f"Skipped {len(user_ids):,}: {_WHY_SKIPPED[reason]}")
        for user_id in user_ids[:_NAMED_FOR_A_REASON]:
            out.print(f"  {printable(user_id)}", soft_wrap=True)
        if (more := len(user_ids) - _NAMED_FOR_A_REASON) > 0:
            out.print(f"  and {more:,} more, whom --json lists")
    if dry_run:
        out.print("\nThis was a dry run: nothing is changed.")

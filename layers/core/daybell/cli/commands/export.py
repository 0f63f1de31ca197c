"""`daybell export`: writes all users, and what they share, to a file that `daybell import` reads back."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, Annotated, Any
from urllib.parse import urlencode

import typer

from daybell.cli.client import ApiClient
from daybell.cli.common import DEFAULT_URL, AsJson, CommandError, Exit, Url, out, printable
from daybell.cli.history_lines import HistoryLines
from daybell.cli.progress import progress_bar
from daybell.cli.reporting import print_json
from daybell.cli.retries import PatientClient, refusal
from daybell.domain.record import Record
from daybell.operations.phrases import counted
from daybell.views import to_body

commands = typer.Typer()

_USERS_PER_PAGE = 1000
_UNREADABLE_NAMED = 20
_OF_USERS = ("users", "devices", "reminders")
_SHARED = ("templates", "defaults", "broadcasts")


class Summary(Record):
    file: str
    users: int
    devices: int
    reminders: int
    history_days: int
    """One for each reminder and local date."""
    templates: int
    defaults: int
    broadcasts: int
    unreadable: int
    first_unreadable: list[str]
    unreadable_shared: list[str]
    retimed_broadcasts: list[str]
    """They are left out, as some users would get them twice."""


@commands.command(epilog="Example: daybell export users.jsonl")
def export(
    file: Annotated[
        Path, typer.Argument(help="Where the JSON Lines go. It is replaced once whole.", metavar="FILE")
    ],
    history: Annotated[bool, typer.Option(help="Include what was due, and what was answered.")] = True,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Write every user, their history and all that is shared. Exits with 1 if something couldn't be read."""
    client = PatientClient(ApiClient(url))
    counts = dict.fromkeys((*_OF_USERS, *_SHARED), 0)
    left_out: dict[str, list[str]] = {"unreadable_shared": [], "retimed_broadcasts": []}
    unreadable: set[str] = set()
    with _replacing(file) as stream, progress_bar() as progress:
        task = progress.add_task("Exporting", total=None)
        lines = HistoryLines(_history(client, unreadable) if history else iter(()))
        for page in _pages(client, "/v1/admin/users", limit=_USERS_PER_PAGE):
            progress.update(task, total=page["totalUsers"])
            for user in page["items"]:
                stream.writelines(line + "\n" for line in lines.of(user))
                progress.advance(task)
                counts["devices"] += len(user["devices"])
                counts["reminders"] += len(user["reminders"])
            counts["users"] += len(page["items"])
            unreadable.update(page["unreadable"])
        for page in _pages(client, "/v1/admin/shared"):
            for item in page["items"]:
                stream.write(to_body(item) + "\n")
                counts[f"{item['shared']}s"] += 1
            left_out["unreadable_shared"] += page["unreadable"]
            left_out["retimed_broadcasts"] += page["retimed"]
    counts |= {"history_days": lines.days, "unreadable": len(unreadable)}
    summary = Summary(
        file=str(file), first_unreadable=sorted(unreadable)[:_UNREADABLE_NAMED], **counts, **left_out
    )
    if as_json:
        print_json(summary)
    else:
        _show(summary)
    if summary.unreadable or summary.unreadable_shared:
        raise typer.Exit(Exit.FINDINGS)


def _history(client: PatientClient, unreadable: set[str]) -> Iterator[dict[str, Any]]:
    for page in _pages(client, "/v1/admin/history"):
        unreadable.update(page["unreadable"])
        yield from page["items"]


def _pages(client: PatientClient, path: str, **query: object) -> Iterator[dict[str, Any]]:
    while True:
        answer = client.call("GET", f"{path}?{urlencode(query)}")
        if not (isinstance(answer.body, dict) and "items" in answer.body):
            raise refusal(answer)
        yield answer.body
        if answer.body["cursor"] is None:
            return
        query["cursor"] = answer.body["cursor"]


@contextmanager
def _replacing(path: Path) -> Iterator[IO[str]]:
    """Writes beside the file and renames at the end, so that half an export is never taken for a whole one.

    Only its owner can read it, as it holds tokens and reminders' text.
    """
    if path.exists() and not path.is_file():
        raise CommandError(f"{path} is not a regular file")
    try:
        with NamedTemporaryFile(
            "w", encoding="utf-8", dir=path.parent, prefix=f".{path.name}.", delete=False
        ) as file:
            try:
                yield file
                file.close()
                Path(file.name).replace(path)
            finally:
                Path(file.name).unlink(missing_ok=True)
    except OSError as error:
        raise CommandError(f"can't write {path}: {error.strerror}") from None


def _show(summary: Summary) -> None:
    kinds = (*_OF_USERS, *(kind for kind in _SHARED if getattr(summary, kind)))
    history = (
        [f"{counted(summary.history_days, 'day')} of a reminder's history"] if summary.history_days else []
    )
    *others, last = [*(counted(getattr(summary, kind), kind.removesuffix("s")) for kind in kinds), *history]
    lines = [
        f"Wrote {', '.join(others)} and {last} to {summary.file}.",
        "It holds live tokens. Import a copy while it is paused, or with --send-from, or each phone rings twice.",
    ]
    if summary.unreadable:
        listed = ", ".join(summary.first_unreadable) + (
            ", ..." if summary.unreadable > _UNREADABLE_NAMED else ""
        )
        lines.append(
            f"Left out as unreadable: all or part of {counted(summary.unreadable, 'user')}: {listed}"
        )
    if summary.unreadable_shared:
        lines.append(f"Left out as unreadable: {', '.join(summary.unreadable_shared)}")
    if summary.retimed_broadcasts:
        listed = ", ".join(summary.retimed_broadcasts)
        lines.append(
            f"Left out, as they got another time after they began and could reach a user twice: {listed}"
        )
    for line in lines:
        out.print(printable(line), soft_wrap=True)

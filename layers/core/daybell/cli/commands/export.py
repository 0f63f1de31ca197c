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
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Write every user, template, default and coming broadcast. Exits with 1 if something couldn't be read."""
    client = PatientClient(ApiClient(url))
    counts = dict.fromkeys((*_OF_USERS, *_SHARED, "unreadable"), 0)
    left_out: dict[str, list[str]] = {"unreadable_shared": [], "retimed_broadcasts": []}
    named: list[str] = []
    with _replacing(file) as stream, progress_bar() as progress:
        task = progress.add_task("Exporting", total=None)
        for page in _pages(client, "/v1/admin/users", limit=_USERS_PER_PAGE):
            for user in page["items"]:
                stream.write(to_body(user) + "\n")
                counts["devices"] += len(user["devices"])
                counts["reminders"] += len(user["reminders"])
            counts["users"] += len(page["items"])
            counts["unreadable"] += len(page["unreadable"])
            named = (named + page["unreadable"])[:_UNREADABLE_NAMED]
            progress.update(task, completed=counts["users"], total=page["totalUsers"])
        for page in _pages(client, "/v1/admin/shared"):
            for item in page["items"]:
                stream.write(to_body(item) + "\n")
                counts[f"{item['shared']}s"] += 1
            left_out["unreadable_shared"] += page["unreadable"]
            left_out["retimed_broadcasts"] += page["retimed"]
    summary = Summary(file=str(file), first_unreadable=named, **counts, **left_out)
    if as_json:
        print_json(summary)
    else:
        _show(summary)
    if summary.unreadable or summary.unreadable_shared:
        raise typer.Exit(Exit.FINDINGS)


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
    *others, last = (counted(getattr(summary, kind), kind.removesuffix("s")) for kind in kinds)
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

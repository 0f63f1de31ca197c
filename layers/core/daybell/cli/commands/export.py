"""`daybell export`: writes all users to a file that `daybell import` reads back."""

import json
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

commands = typer.Typer()

_USERS_PER_PAGE = 1000
_UNREADABLE_NAMED = 20


class Summary(Record):
    file: str
    users: int
    devices: int
    reminders: int
    unreadable: int
    first_unreadable: list[str]


@commands.command(epilog="Example: daybell export users.jsonl")
def export(
    file: Annotated[
        Path, typer.Argument(help="Where the JSON Lines go. It is replaced once whole.", metavar="FILE")
    ],
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Write every user with their devices and reminders. Exits with 1 if something couldn't be read."""
    counts = dict.fromkeys(("users", "devices", "reminders", "unreadable"), 0)
    named: list[str] = []
    with _replacing(file) as stream, progress_bar() as progress:
        task = progress.add_task("Exporting", total=None)
        for page in _pages(PatientClient(ApiClient(url))):
            for user in page["items"]:
                stream.write(json.dumps(user, ensure_ascii=False, separators=(",", ":")) + "\n")
                counts["devices"] += len(user["devices"])
                counts["reminders"] += len(user["reminders"])
            counts["users"] += len(page["items"])
            counts["unreadable"] += len(page["unreadable"])
            named = (named + page["unreadable"])[:_UNREADABLE_NAMED]
            progress.update(task, completed=counts["users"], total=page["totalUsers"])
    summary = Summary(file=str(file), first_unreadable=named, **counts)
    if as_json:
        print_json(summary)
    else:
        _show(summary)
    if summary.unreadable:
        raise typer.Exit(Exit.FINDINGS)


def _pages(client: PatientClient) -> Iterator[dict[str, Any]]:
    cursor = ""
    while cursor is not None:
        query = urlencode({"limit": _USERS_PER_PAGE} | ({"cursor": cursor} if cursor else {}))
        answer = client.call("GET", f"/v1/admin/users?{query}")
        if not (isinstance(answer.body, dict) and "items" in answer.body):
            raise refusal(answer)
        yield answer.body
        cursor = answer.body["cursor"]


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
    users, devices, reminders = (
        counted(getattr(summary, f"{kind}s"), kind) for kind in ("user", "device", "reminder")
    )
    lines = [
        f"Wrote {users}, {devices} and {reminders} to {summary.file}.",
        "It holds live tokens. Import a copy while it is paused, or with --send-from, or each phone rings twice.",
    ]
    if summary.unreadable:
        listed = ", ".join(summary.first_unreadable) + (
            ", ..." if summary.unreadable > _UNREADABLE_NAMED else ""
        )
        lines.append(
            f"Left out as unreadable: all or part of {counted(summary.unreadable, 'user')}: {listed}"
        )
    for line in lines:
        out.print(printable(line), soft_wrap=True)

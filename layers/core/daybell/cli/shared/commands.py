"""Builds the subcommands that every kind of shared item has."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from daybell.cli.client import ApiClient
from daybell.cli.common import DEFAULT_URL, AsJson, Exit, Url, err, out, printable
from daybell.cli.reporting import print_json, print_rows
from daybell.cli.shared import changes
from daybell.cli.shared.kinds import ItemKind
from daybell.cli.shared.stored import list_items

DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what it would do, and change nothing.")]

_Sample = Annotated[
    int | None,
    typer.Option(
        min=0,
        help="A dry run estimates each item from this many random users. 0 reads every user.",
        show_default=f"{changes.USUAL_SAMPLE:,}, shared among the items",
    ),
]


def commands_for(
    kind: ItemKind,
    *,
    summary: str,
    example: str,
    headers: Sequence[str],
    row: Callable[[dict[str, Any]], Sequence[str]],
    deletions: dict[str, str],
) -> typer.Typer:
    """`row` takes an item as the API lists it. `deletions` has the help of each command that deletes one."""
    group, usage = (
        typer.Typer(name=kind.plural, help=summary, no_args_is_help=True),
        f"Example: daybell {kind.plural}",
    )

    @group.command(
        "list", help=f"List the {kind.plural}. `put` reads what --json prints.", epilog=f"{usage} list"
    )
    def list_(url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
        listed = list_items(ApiClient(url), kind)
        if as_json:
            print_json(listed)
        elif listed.items:
            print_rows(map(row, listed.items), headers)
        else:
            out.print(f"There are no {kind.plural}.")
        if listed.unreadable:
            err.print(printable(f"Can't be read; put or delete them: {', '.join(listed.unreadable)}."))
            raise typer.Exit(Exit.FINDINGS)

    @group.command(
        help=f"Create or replace {kind.plural} from a file. If one of them is wrong, none is stored.",
        epilog=f"{usage} put {example} {example}.toml --dry-run",
    )
    def put(
        name_or_file: Annotated[
            Path, typer.Argument(help="A JSON or TOML file that names its items, or a name.")
        ],
        file: Annotated[
            Path | None, typer.Argument(help="After a name: a file with that item's fields.")
        ] = None,
        dry_run: DryRun = False,
        sample: _Sample = None,
        url: Url = DEFAULT_URL,
        as_json: AsJson = False,
    ) -> None:
        name, path = (str(name_or_file), file) if file else (None, name_or_file)
        changes.put(kind, path, name, url, dry_run=dry_run, sample=sample, as_json=as_json)

    def delete(
        name: Annotated[str, typer.Argument(metavar=kind.name_field.upper())],
        dry_run: DryRun = False,
        sample: _Sample = None,
        url: Url = DEFAULT_URL,
        as_json: AsJson = False,
    ) -> None:
        changes.delete(kind, name, url, dry_run=dry_run, sample=sample, as_json=as_json)

    for command, meaning in deletions.items():
        group.command(command, help=meaning, epilog=f"{usage} {command} {example}")(delete)
    return group


def text_of(item: dict[str, Any]) -> str:
    return f"template {item['template']}" if item["template"] else item["title"]

"""`put` and `delete`, with their dry runs."""

from collections.abc import Mapping
from http import HTTPStatus
from pathlib import Path

import typer

from daybell.cli.client import ApiClient
from daybell.cli.common import CommandError, Exit, err, out
from daybell.cli.progress import progress_of
from daybell.cli.reporting import print_json
from daybell.cli.retries import PatientClient
from daybell.cli.shared.files import Body, read_items
from daybell.cli.shared.kinds import ItemKind
from daybell.cli.shared.preview_lines import change_in_words, print_previews
from daybell.cli.shared.stored import delete_item, naming, put_item
from daybell.domain.errors import RefusedError, UnavailableError
from daybell.domain.record import LocalDate, Record
from daybell.operations.forecast.paging import Fetch, Reading
from daybell.operations.forecast.sum_previews import build_previews
from daybell.operations.phrases import counted
from daybell.operations.remote import ApiError, Remote, get, post
from daybell.operations.responses.previews import Change, PreviewPage

USUAL_SAMPLE = 20_000
_LEAST_SAMPLE = 2_000
"""Each item is counted apart, so a programme of thirty steps would otherwise take minutes."""


class Changed(Record):
    name: str
    change: Change
    schedule_from: LocalDate | None = None


class Changes(Record):
    items: list[Changed]


def put(
    kind: ItemKind,
    path: Path,
    only: str | None,
    url: str,
    *,
    dry_run: bool,
    sample: int | None,
    as_json: bool,
) -> None:
    """Has every item of the file checked before it stores any."""
    bodies = _read(kind, path, only)
    sample = max(_LEAST_SAMPLE, USUAL_SAMPLE // len(bodies)) if sample is None else sample
    remote = PatientClient(ApiClient(url))
    with naming(path):
        readings = {name: Reading(_fetch(remote, kind, name, body), sample) for name, body in bodies.items()}
    drafts = {name: reading.first.draft for name, reading in readings.items()}
    new = [name for name, draft in drafts.items() if draft.change == "created"]
    if new and (room := drafts[new[0]].room) is not None and len(new) > room:
        raise CommandError(
            f"{path}: it has {counted(len(new), f'new {kind.singular}')}, and there is room for {room}"
        )
    if dry_run:
        _preview(kind, readings, as_json=as_json)
        return
    done: list[Changed] = []
    try:
        with naming(path):
            for name, body in bodies.items():
                stored = put_item(remote, kind, name, body)
                done.append(Changed(name=name, change=drafts[name].change, schedule_from=stored.get("from")))
    except (ApiError, UnavailableError):
        if done:
            err.print(f"Stored before the error: {', '.join(each.name for each in done)}.", soft_wrap=True)
        raise
    _print_changes(kind, done, as_json=as_json)


def delete(kind: ItemKind, name: str, url: str, *, dry_run: bool, sample: int | None, as_json: bool) -> None:
    """The API's DELETE succeeds for any name. This reports an unknown one, or a typo would seem to stop a broadcast."""
    check_name(kind, name)
    remote = PatientClient(ApiClient(url))
    try:
        reading = Reading(_fetch(remote, kind, name, None), USUAL_SAMPLE if sample is None else sample)
    except ApiError as error:
        if error.problem_status == HTTPStatus.NOT_FOUND and not dry_run:
            delete_item(remote, kind, name)  # One that is damaged isn't found either.
        raise
    if dry_run:
        _preview(kind, {name: reading}, as_json=as_json)
    else:
        delete_item(remote, kind, name)
        _print_changes(kind, [Changed(name=name, change=reading.first.draft.change)], as_json=as_json)


def check_name(kind: ItemKind, name: str) -> None:
    try:
        kind.check_name(name)
    except RefusedError as error:
        raise CommandError(str(error)) from None


def _read(kind: ItemKind, path: Path, only: str | None) -> dict[str, Body]:
    """Leaves out the broadcasts that a list shows as cancelled, as putting one can revive it."""
    bodies = read_items(path, kind, only)
    cancelled = [name for name, body in bodies.items() if body.get("cancelled") is True]
    if len(cancelled) == len(bodies):
        raise CommandError(f"{path}: all that it has is marked as cancelled; remove that field to put one")
    if cancelled:
        err.print(f"Left out, as the file marks them as cancelled: {', '.join(cancelled)}.", soft_wrap=True)
    return {name: body for name, body in bodies.items() if name not in cancelled}


def _fetch(remote: Remote, kind: ItemKind, name: str, body: Body | None) -> Fetch[PreviewPage]:
    """Without a body, the pages are those of the item's deletion."""

    def fetch(*, is_sample: bool, **query: object) -> PreviewPage:
        query |= {"sample": "true"} if is_sample else {}
        with naming(f"{kind.singular} {name}"):
            if body is None:
                return get(remote, PreviewPage, f"{kind.path(name)}/deletion-preview", **query)
            return post(remote, PreviewPage, f"{kind.path(name)}/preview", body, **query)

    return fetch


def _preview(kind: ItemKind, readings: Mapping[str, Reading[PreviewPage]], *, as_json: bool) -> None:
    with progress_of("Reading users") as on_progress:
        previews = build_previews(readings, on_progress)
    if as_json:
        print_json(previews)
    else:
        print_previews(kind, previews)
    if any(each.missed and each.change != "deleted" for each in previews.items):
        raise typer.Exit(Exit.FINDINGS)


def _print_changes(kind: ItemKind, changes: list[Changed], *, as_json: bool) -> None:
    if as_json:
        print_json(Changes(items=changes))
        return
    for each in changes:
        since = f" Its schedule applies from {each.schedule_from}." if each.schedule_from else ""
        out.print(
            f"The {kind.singular} {each.name} is {change_in_words(kind, each.change)}.{since}", soft_wrap=True
        )

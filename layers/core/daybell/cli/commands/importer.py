"""`daybell import`: reads a file, uploads it and reports. The steps are in cli/importing."""

import codecs
import shlex
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer
from pydantic import TypeAdapter, ValidationError

from daybell.api.models.fields import Moment
from daybell.cli.client import ApiClient
from daybell.cli.common import DEFAULT_URL, AsJson, CommandError, Exit, Url, err
from daybell.cli.importing import json_file, rejects_file
from daybell.cli.importing.csv_file import CsvFile
from daybell.cli.importing.dates import DateOrder
from daybell.cli.importing.entry import UserEntry
from daybell.cli.importing.field_names import FieldNames
from daybell.cli.importing.history_upload import HistoryUpload
from daybell.cli.importing.questions import check_nothing_is_sent, check_phones, check_switches
from daybell.cli.importing.row import Row, RowParser
from daybell.cli.importing.shared_upload import SharedUpload
from daybell.cli.importing.staging import Staging
from daybell.cli.importing.summary import SHOWN_REJECTS, RejectedRow, Summary, Tally, print_notes, show
from daybell.cli.importing.text_file import TextFile
from daybell.cli.importing.trace_errors import rejected_rows
from daybell.cli.importing.unsendable import escaped
from daybell.cli.importing.upload import EntryResult, Upload
from daybell.cli.importing.values import WeekdayNumbers
from daybell.cli.progress import progress_bar
from daybell.cli.reporting import print_json
from daybell.domain.errors import RefusedError, UnavailableError
from daybell.domain.time.zones import parse_zone
from daybell.domain.users.shared import SharedKind
from daybell.importing.incoming import ImportOutcome

commands = typer.Typer()

_USERS_BEFORE_THEIR_HISTORY = 200
_Repeated = list[str] | None
_SEND_FROM_HELP = "Send nothing that is due before this instant, at which the old system stops."
_TIMEZONE_HELP = "The zone of the users who have none, in the file or in Daybell."
_COLUMN_HELP = "Read a column or key as one of Daybell's fields. Can be repeated."
_REJECTS_HELP = "Where rejected rows go. Without this: a new file beside FILE."


class _Source(NamedTuple):
    rows: Iterable[Row]
    columns: list[str]
    delimiter: str
    is_rejects: bool = False


@commands.command(
    "import", epilog="Example: daybell import users.csv --send-from 2027-03-01T04:07Z --dry-run"
)
def import_file(
    file: Annotated[Path, typer.Argument(help="CSV, JSON Lines, or mongoexport's output.", metavar="FILE")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check every row, and store nothing.")] = False,
    send_from: Annotated[str | None, typer.Option(metavar="INSTANT", help=_SEND_FROM_HELP)] = None,
    timezone: Annotated[str | None, typer.Option(metavar="ZONE", help=_TIMEZONE_HELP)] = None,
    rejects_path: Annotated[Path | None, typer.Option("--rejects", help=_REJECTS_HELP)] = None,
    column: Annotated[_Repeated, typer.Option(metavar="NAME=FIELD", help=_COLUMN_HELP)] = None,
    ignore: Annotated[_Repeated, typer.Option(metavar="NAME", help="Leave out a column or key.")] = None,
    date_order: Annotated[DateOrder | None, typer.Option(help="How to read 01/02/2027.")] = None,
    weekday_numbers: Annotated[
        WeekdayNumbers | None, typer.Option(help="How to read weekdays 1, 2, 3.")
    ] = None,
    encoding: Annotated[str | None, typer.Option(help="For a file that isn't Unicode: cp1252, ...")] = None,
    restore_erased: Annotated[
        bool, typer.Option("--restore-erased", help="Bring back the file's users who were erased.")
    ] = False,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Bring in users, devices, reminders and history. Safe to run again. Exits with 1 if rows were rejected."""
    cutover = None if send_from is None else _parse_send_from(send_from)
    options = {
        "dryRun": dry_run,
        "sendFrom": cutover and cutover.isoformat(),
        "restoreErased": restore_erased,
        "timezone": None if timezone is None else _parse_timezone(timezone),
    }
    remote = ApiClient(url)
    names = FieldNames(dict(map(_parse_column_option, column or ())), ignore or ())
    parser = RowParser(names, date_order, weekday_numbers)
    source = _open(TextFile(file, encoding and _canonical_encoding(encoding)), parser)
    if rejects_path and rejects_path.exists() and rejects_path.samefile(file):
        raise CommandError("--rejects names the file that is being imported")
    with closing(Staging()) as staging:
        _stage(file, source, staging)
        _refuse_what_is_unclear(source, names, staging)
        if staging.has_exported_rows and not cutover:
            check_nothing_is_sent(remote)
        tally = _upload(staging, remote, options)
        rejects_written = (rejects_path or rejects_file.free_path(file)) if staging.rejected else None
        if rejects_written:
            rejects_file.write(rejects_written, source.columns, source.delimiter, staging.rejects())
        summary = _summary(
            staging,
            tally,
            dry_run=dry_run,
            send_from=cutover,
            parser=parser,
            rejects_written=rejects_written,
        )
    if as_json:
        print_json(summary)
    else:
        repeated_options = {
            "send-from": [send_from],
            "timezone": [timezone],
            "restore-erased": [restore_erased],
            "date-order": [parser.date_order],
            "weekday-numbers": [weekday_numbers],
            "column": column,
            "ignore": ignore,
            "url": [url != DEFAULT_URL and url],
        }
        show(summary, _retry_command(rejects_written, repeated_options))
    if rejects_written:
        raise typer.Exit(Exit.FINDINGS)


def _parse_send_from(text: str) -> datetime:
    try:
        return TypeAdapter[datetime](Moment).validate_python(text)
    except ValidationError:
        raise CommandError(
            "--send-from needs an instant with its offset, such as 2027-03-01T04:07Z"
        ) from None


def _parse_timezone(text: str) -> str:
    try:
        return parse_zone(text)
    except RefusedError as refusal:
        raise CommandError(f"--timezone: {refusal}") from None


def _parse_column_option(text: str) -> tuple[str, str]:
    old, _, new = text.rpartition("=")
    if not (old and new):
        raise CommandError("--column takes NAME=FIELD, such as --column customer=userId")
    return old, new


def _canonical_encoding(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except LookupError:
        raise CommandError(f"--encoding: there is no text encoding named {encoding}") from None
    return codecs.lookup(encoding).name


def _open(file: TextFile, parser: RowParser) -> _Source:
    """Chooses the reader by the file's content, not by its name."""
    if json_file.is_json(file):
        return _Source(json_file.read_documents(file, parser), [json_file.COLUMN], ",")
    csv_file = CsvFile(file, parser)
    return _Source(csv_file.rows(), csv_file.columns, csv_file.delimiter, csv_file.is_rejects)


def _stage(file: Path, source: _Source, staging: Staging) -> None:
    with progress_bar() as progress:
        for row in progress.track(source.rows, description="Reading"):
            staging.add(row)
    if not staging.rows:
        raise CommandError(f"{file} has no rows")


def _refuse_what_is_unclear(source: _Source, names: FieldNames, staging: Staging) -> None:
    if not source.is_rejects:  # Those few documents needn't have every key of the file that they came from.
        names.refuse_unmatched_columns()
    names.refuse_unread_times()
    names.refuse_risky_unknowns()
    for rows in staging.by_user() if staging.has_vague_switches else ():
        check_switches(rows)
    for rows in staging.by_user() if staging.has_lone_native_tokens else ():
        check_phones(UserEntry.of(rows))


def _upload(staging: Staging, remote: ApiClient, options: dict[str, Any]) -> Tally:
    """Templates go first, as the rest may name them. Defaults and broadcasts go after the cutovers and opt-outs.

    Another system's history follows its users closely, as it may answer a dose that is about to ring. An export's goes
    last, because it may be of a default, and the users' own lines have those answers.
    """
    tally, dry_run = Tally(), options["dryRun"]
    upload, shared = Upload(remote, options), SharedUpload(remote, dry_run=dry_run)
    tally.add_rejected_history(staging.unreadable_history)
    with _saying_how_to_resume(tally), progress_bar() as progress:
        task = progress.add_task("Importing", total=staging.rows - staging.rows_of_history)
        history_task = progress.add_task("History", total=staging.history, visible=bool(staging.history))
        history = HistoryUpload(
            remote, staging, tally, partial(progress.advance, history_task), dry_run=dry_run
        )
        progress.advance(task, _upload_shared(staging, shared, tally, SharedKind.TEMPLATE))
        entries = map(UserEntry.of, map(shared.with_stand_ins, staging.by_user()))
        is_interleaved = bool(staging.history and not staging.has_exported_rows)
        for first in entries:
            group = chain(
                [first], islice(entries, _USERS_BEFORE_THEIR_HISTORY - 1 if is_interleaved else None)
            )
            for result in upload.send(group):
                _note(result, staging, tally, dry_run=dry_run)
                history.note_lists(result.entry.user_id, result.item.get("history", {}))
                progress.advance(task, len(result.entry.rows))
            history.send(staging.take_history(result.entry.user_id) if is_interleaved else ())
        for kind in (SharedKind.DEFAULT, SharedKind.BROADCAST):
            progress.advance(task, _upload_shared(staging, shared, tally, kind))
        history.send(staging.take_history())
    return tally


def _note(result: EntryResult, staging: Staging, tally: Tally, *, dry_run: bool) -> None:
    entry, item = result
    tally.add(item)
    staging.reject(rejected_rows(result))
    if dry_run and staging.history and item["user"] not in (ImportOutcome.REJECTED, ImportOutcome.ERASED):
        outcomes = zip(entry.reminders, item["reminders"], strict=True)
        stored = [part.values for part, outcome in outcomes if outcome != ImportOutcome.REJECTED]
        staging.note_accepted(
            entry.user_id, (each.get((name,)) for each in stored for name in ("label", "title"))
        )


def _upload_shared(staging: Staging, upload: SharedUpload, tally: Tally, kind: SharedKind) -> int:
    """Returns how many there were."""
    for row in staging.shared(kind):
        assert row.shared, "only such rows are staged as shared"
        outcome, detail = upload.send(row.shared)
        tally.add_shared(row.shared, outcome, detail)
        if outcome is ImportOutcome.REJECTED:
            staging.reject([rejects_file.Reject(row.line, f"{kind}, {detail}", row.cells)])
    return sum(tally.of(f"{kind}s").values())


@contextmanager
def _saying_how_to_resume(tally: Tally) -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, CommandError, UnavailableError):
        print_notes(tally.notes, err)  # The next run finds these changes made, and doesn't name them.
        if done := sum(tally.of("users").values()):
            err.print(f"Stopped after {done:,} users. The same command finishes the import.", soft_wrap=True)
        raise


def _summary(
    staging: Staging,
    tally: Tally,
    *,
    dry_run: bool,
    send_from: datetime | None,
    parser: RowParser,
    rejects_written: Path | None,
) -> Summary:
    first = islice(staging.rejects(), SHOWN_REJECTS)
    return Summary(
        dry_run=dry_run,
        send_from=send_from,
        rows=staging.rows,
        users=tally.of("users"),
        devices=tally.of("devices"),
        reminders=tally.of("reminders"),
        history=tally.of("history"),
        unanswered=tally.unanswered,
        expired=tally.expired,
        templates=tally.of("templates"),
        defaults=tally.of("defaults"),
        broadcasts=tally.of("broadcasts"),
        held=tally.held,
        shared_notes=tally.shared_notes,
        notes=tally.notes,
        ignored_columns=list(map(escaped, parser.names.unknown)),
        read_as_empty={escaped(name): count for name, count in parser.read_as_empty.items()},
        rejected_rows=staging.rejected,
        first_rejected=[RejectedRow(line=reject.line, cause=escaped(reject.cause)) for reject in first],
        rejects_file=rejects_written and str(rejects_written),
    )


def _retry_command(file: Path | None, options: dict[str, Any]) -> str:
    """Returns the command that imports the corrected rows, with the same cutover and the same way of reading."""
    words = ["daybell", "import", str(file)]
    for name, values in options.items():
        for value in filter(None, values or ()):
            words += [f"--{name}"] if value is True else [f"--{name}", str(value)]
    return shlex.join(words)

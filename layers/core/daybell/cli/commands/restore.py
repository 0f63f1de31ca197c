"""`daybell restore`. It connects to MongoDB itself, because it must finish before any function sees the database."""

from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated

import typer

from daybell import wiring
from daybell.accounts.restore import Gap, Restored, prepare_restored
from daybell.adapters.audit_log import reaches_back_to, read_writes
from daybell.api.models.ids import USER_ID
from daybell.cli.common import AsJson, CommandError, out, printable
from daybell.cli.reporting import print_json
from daybell.domain.decoding import NotUnicodeError, decode
from daybell.domain.errors import RefusedError
from daybell.domain.time.parsing import YEARS
from daybell.operations.phrases import counted
from daybell.settings import read_settings, read_whole

commands = typer.Typer()

_EXAMPLE = (
    "Example: daybell restore --database daybell-prod-2 --backup-at 2027-01-15T06:00Z "
    "--audit-log /aws/lambda/daybell-prod-api"
)


def _instant(text: str) -> datetime:
    try:
        if (instant := datetime.fromisoformat(text.strip())).tzinfo and instant.year in YEARS:
            return instant
    except ValueError:
        pass
    raise typer.BadParameter("write an instant with its offset, such as 2027-01-15T06:00Z")


def _instant_option(meaning: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(parser=_instant, metavar="INSTANT", help=meaning)
    return option


@commands.command(epilog=_EXAMPLE)
def restore(
    database: Annotated[
        str, typer.Option(help="The restored database, in the cluster of DAYBELL_MONGO_URI.")
    ],
    backup_at: Annotated[datetime, _instant_option("When the backup began.")],
    stopped_at: Annotated[
        datetime | None, _instant_option("When the lost database sent its last push. Without it, now.")
    ] = None,
    audit_log: Annotated[
        str | None, typer.Option(help="The output AuditLogGroup, which says who was erased since the backup.")
    ] = None,
    erased: Annotated[
        Path | None,
        typer.Option(help="A file of users who were erased since the backup, one id on each line."),
    ] = None,
    keep_broadcasts: Annotated[
        bool,
        typer.Option("--keep-broadcasts", help="Cancel no broadcast, as none has changed since the backup."),
    ] = False,
    keep_rights: Annotated[
        bool,
        typer.Option(
            "--keep-rights", help="Withdraw a caregiver's rights only if the audit log names the link."
        ),
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Report, and change nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Prepare a restored backup, so that it repeats no push and brings back no erased user or withdrawn right."""
    now = wiring.SystemClock().now()
    stopped_at = stopped_at or now
    if not (audit_log or erased):
        raise CommandError(
            "say who was erased since the backup, with --audit-log or --erased (it may be empty)"
        )
    if not backup_at <= stopped_at <= now:
        raise CommandError("--backup-at must be before --stopped-at, and both in the past")
    is_all_audited = bool(audit_log and reaches_back_to(audit_log, backup_at, now))
    if not (erased or is_all_audited):
        raise CommandError(
            "the audit log has no entry from before the backup, or later ones have expired, so it may lack erasures; "
            "add --erased, with a file of those that it lacks (it may be empty)"
        )
    listed = _read_user_ids(erased) if erased else []
    settings = read_settings(database=database, event_bus=None, database_timeout_seconds=30)
    with closing(wiring.build(settings)) as services:
        audited = read_writes(audit_log, backup_at) if audit_log else []
        gap = Gap(backup_at, stopped_at, audited, listed, is_all_audited)
        invocation = services.start_invocation(timedelta(days=1))
        restored = prepare_restored(
            invocation, gap, dry_run=dry_run, keep_broadcasts=keep_broadcasts, keep_rights=keep_rights
        )
    if as_json:
        print_json(restored)
    else:
        _print(restored, dry_run=dry_run)


def _read_user_ids(path: Path) -> list[str]:
    try:
        lines = [line.strip() for line in decode(read_whole(path)).splitlines()]
    except OSError as error:
        raise CommandError(f"{path}: {error.strerror}") from None
    except NotUnicodeError as error:
        raise CommandError(f"{path}: {error}") from None
    for number, line in enumerate(lines, start=1):
        try:
            if line:
                USER_ID.check(line)
        except RefusedError as error:
            raise CommandError(f"{path}: line {number}: {error}") from None
    return list(filter(None, lines))


def _print(restored: Restored, *, dry_run: bool) -> None:
    out.print(
        f"Nothing that was due before {restored.sends_from.isoformat(timespec='seconds')} will be sent."
    )
    out.print(f"{'To erase' if dry_run else 'Erased'} again: {counted(len(restored.erased), 'user')}.")
    if changed := restored.changed_since:
        out.print(f"Your backend's changes to {counted(len(changed), 'user')} are lost. --json lists them.")
    if unlinked := restored.unlinked:
        out.print(f"{'To unlink' if dry_run else 'Unlinked'} again: {counted(len(unlinked), 'caregiver')}.")
    if links := restored.withdrawn_rights:
        done = "To withdraw" if dry_run else "Withdrawn"
        out.print(
            f"{done}, as they may have changed: the rights of {counted(len(links), 'link')}. --json lists them.",
            soft_wrap=True,
        )
    for line in _about_shared_items(restored, dry_run=dry_run):
        out.print(printable(line), soft_wrap=True)
    if restored.paused:
        out.print(
            "The backup was made during a pause. It lasts, and drops what is due, until `daybell resume`."
        )
    out.print("This was a dry run: nothing is changed." if dry_run else "The database is ready for use.")


def _about_shared_items(restored: Restored, *, dry_run: bool) -> Iterator[str]:
    if restored.shared_since is None:
        yield "No audit log covers the gap, so check your templates, defaults and broadcasts for lost changes."
    for deleted, advice in (
        (False, "Put again, as their changes are lost"),
        (True, "Deleted since the backup"),
    ):
        if own := [
            f"{each.kind} {each.name}" for each in restored.shared_since or () if each.deleted is deleted
        ]:
            yield f"{advice}: {', '.join(own)}."
    if ids := ", ".join(restored.cancelled_broadcasts):
        done = "To cancel" if dry_run else "Cancelled"
        yield f"{done}, as these broadcasts may have been sent or cancelled since: {ids}."

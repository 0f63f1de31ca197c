"""Makes a database that was restored from a backup safe to use. It has forgotten what was sent and erased since."""

from collections.abc import Collection, Sequence
from datetime import datetime
from http import HTTPStatus

from pydantic import Field

from daybell.accounts.erasure import erase_user
from daybell.accounts.preconditions import Preconditions
from daybell.adapters.audit_log import Action, AuditEntry
from daybell.domain.errors import ConfigError
from daybell.domain.record import Instant, Record
from daybell.stages.invocation import Invocation


class Restored(Record):
    sends_from: Instant = Field(description="Nothing that was due earlier is sent, followed up or escalated.")
    erased: list[str] = Field(description="Users of the backup who have been erased since.")
    changed_since: list[str] = Field(description="Users whom the backend or an import has changed since.")
    paused: list[str] = Field(description="What an operator had paused at the time of the backup.")


def prepare_restored(
    invocation: Invocation,
    stopped_at: datetime,
    audited: Sequence[AuditEntry],
    also_erased: Collection[str],
    *,
    dry_run: bool,
) -> Restored:
    """`audited` are the audit log's entries since the backup. Running this again does no harm."""
    db = invocation.db
    if not db.has_schema():
        raise ConfigError(f"the database {invocation.settings.database} holds no backup of Daybell")
    paused = db.control.switches().paused
    erased = {*also_erased, *_users(audited, Action.ERASE)}
    present = db.users.existing(erased)
    if not dry_run:
        db.control.note_restored(stopped_at)
        for user_id in erased:  # Not only those who are present: the backup may hold half an erasure.
            erase_user(invocation, user_id, Preconditions())
    changed = _users(audited, Action.CHANGE) - erased
    return Restored(
        sends_from=stopped_at, erased=sorted(present), changed_since=sorted(changed), paused=list(paused)
    )


def _users(entries: Sequence[AuditEntry], action: Action) -> set[str]:
    """A 4xx changed nothing. A 5xx may have taken effect, and it was asked for, so it counts."""
    refused = range(HTTPStatus.BAD_REQUEST, HTTPStatus.INTERNAL_SERVER_ERROR)
    taken = (entry for entry in entries if entry.action is action and entry.status not in refused)
    return {user_id for entry in taken for user_id in entry.user_ids}

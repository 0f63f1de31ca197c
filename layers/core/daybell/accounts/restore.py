"""Makes a database that was restored from a backup safe to use. It has forgotten what was sent and erased since."""

import re
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from functools import partial, reduce
from http import HTTPStatus
from typing import NamedTuple

from pydantic import Field

from daybell.accounts.erasure import erase_user
from daybell.accounts.preconditions import Preconditions
from daybell.adapters.audit_log import SELF, Action, AuditEntry
from daybell.adapters.mongo.restored_links import LinkId, RestoredLinks
from daybell.domain.errors import ConfigError
from daybell.domain.record import Instant, Record
from daybell.domain.users.broadcast_edits import with_cancelled
from daybell.domain.users.shared import Shared, SharedKind
from daybell.stages.invocation import Invocation
from daybell.stages.shared_edits import edit_shared

_IMPORT = "POST /v1/admin/import"
_KIND_IN_A_ROUTE = re.compile(rf"/v1/admin/(?:import/)?({'|'.join(SharedKind)})s(/[^/]+)?$")


class SharedChange(Record):
    kind: SharedKind
    name: str
    deleted: bool


class Link(Record):
    user_id: str
    caregiver_id: str


class Restored(Record):
    sends_from: Instant = Field(description="Nothing that was due earlier is sent, followed up or escalated.")
    erased: list[str] = Field(description="Users who have been erased since the backup.")
    changed_since: list[str] = Field(description="Users whom the backend or an import has changed since.")
    shared_since: list[SharedChange] | None = Field(
        description="The last thing that was done since to each template, default and broadcast. Null if unknown."
    )
    cancelled_broadcasts: list[str] = Field(description="They may have been sent or cancelled since.")
    unlinked: list[Link] = Field(description="Links to caregivers that have been ended since.")
    withdrawn_rights: list[Link] = Field(
        description="Links that may have been ended or narrowed since. They still alert."
    )
    paused: list[str] = Field(description="What an operator had paused at the time of the backup.")


class Gap(NamedTuple):
    """The time that the database has forgotten, and what is known of it."""

    backup_at: datetime
    stopped_at: datetime
    audited: Sequence[AuditEntry]
    """The oldest first."""
    also_erased: Collection[str]
    is_all_audited: bool = False


def prepare_restored(
    invocation: Invocation,
    gap: Gap,
    *,
    dry_run: bool,
    keep_broadcasts: bool = False,
    keep_rights: bool = False,
) -> Restored:
    """It can be repeated until the functions use the database."""
    _check_database(invocation, gap.backup_at)
    db, (erased, changed) = invocation.db, _erased_and_changed(gap)
    # A push that left at "08:00" was due at 08:00, so the whole of that minute counts as sent.
    sends_from = gap.stopped_at.replace(second=0, microsecond=0) + timedelta(minutes=1)
    paused = list(db.operator_pauses.get().paused)
    shared_since = _shared_changes(gap)
    cancelled = [] if keep_broadcasts else _broadcasts_in_doubt(db.shared.get(), shared_since, sends_from)
    links = RestoredLinks(db)
    unlinked, withdrawn = _ended_and_doubtful(links.with_rights(), gap, keep_rights=keep_rights)
    if not dry_run:
        links.remove(unlinked)
        links.withdraw_rights(withdrawn)
        edit_shared(invocation, lambda old, now: reduce(partial(with_cancelled, now=now), cancelled, old))
        db.operator_pauses.note_restored(sends_from)
        db.last_times.note("restore", invocation.clock.now())
        for user_id in erased:
            erase_user(invocation, user_id, Preconditions(), tell_phones=False)
    return Restored(
        sends_from=sends_from,
        erased=sorted(erased),
        changed_since=sorted(changed),
        shared_since=shared_since,
        cancelled_broadcasts=cancelled,
        unlinked=[Link(**each._asdict()) for each in sorted(unlinked) if erased.isdisjoint(each)],
        withdrawn_rights=[Link(**each._asdict()) for each in sorted(withdrawn) if erased.isdisjoint(each)],
        paused=paused,
    )


def _check_database(invocation: Invocation, backup_at: datetime) -> None:
    db, name = invocation.db, invocation.settings.database
    if not db.has_schema():
        raise ConfigError(f"the database {name} holds no backup of Daybell")
    prepared_at, swept_at = db.last_times.get("restore"), db.last_times.get("sweeper")
    if prepared_at and swept_at and backup_at < prepared_at < swept_at:
        raise ConfigError(
            f"the database {name} is already prepared and in use; a second run would erase users who have come back"
        )


def _erased_and_changed(gap: Gap) -> tuple[set[str], set[str]]:
    erased, changed = set(gap.also_erased), set[str]()
    for entry in filter(_may_have_happened, gap.audited):
        if entry.action is Action.ERASE:
            erased.update(entry.user_ids)
            changed.difference_update(entry.user_ids)
        elif entry.caller != SELF:
            changed.update(set(entry.user_ids) - {entry.caregiver_id})
    return erased, changed - set(gap.also_erased)


def _ended_and_doubtful(
    with_rights: set[LinkId], gap: Gap, *, keep_rights: bool
) -> tuple[set[LinkId], set[LinkId]]:
    """Returns the links that were ended since the backup, and those whose rights may be fewer by now.

    The log says that a link was put, and not with which rights. Of an import it names only the users.
    """
    entries = list(filter(_may_have_happened, gap.audited))
    is_ended = {
        LinkId(*entry.user_ids): entry.route.startswith("DELETE")
        for entry in entries
        if entry.route.endswith("/caregivers/{caregiverId}") and len(entry.user_ids) == len(LinkId._fields)
    }
    ended = {link for link in is_ended if is_ended[link]}
    imported = {id_ for entry in entries if entry.route == _IMPORT for id_ in entry.user_ids}
    unknown = {link for link in with_rights if link.user_id in imported or not gap.is_all_audited}
    doubtful = with_rights.intersection(is_ended) | (set() if keep_rights else unknown)
    return ended, doubtful - ended


def _shared_changes(gap: Gap) -> list[SharedChange] | None:
    if not gap.is_all_audited:
        return None
    deleted = {
        (SharedKind(kind[1]), entry.item): entry.route.startswith("DELETE")
        for entry in filter(_may_have_happened, gap.audited)
        if entry.item and (kind := _KIND_IN_A_ROUTE.search(entry.route))
    }
    return [SharedChange(kind=kind, name=name, deleted=deleted[kind, name]) for kind, name in sorted(deleted)]


def _broadcasts_in_doubt(
    shared: Shared, changes: list[SharedChange] | None, sends_from: datetime
) -> list[str]:
    """Returns those that are still to come, and may have been cancelled or have gone out at another time.

    One that wasn't touched goes on, since the cut-off stops it for the users whose time came in the gap.
    """
    touched = {each.name for each in changes or () if each.kind is SharedKind.BROADCAST}
    coming = (each.id for each in shared.broadcasts if each.is_to_come(sends_from - timedelta.resolution))
    return sorted(id_ for id_ in coming if changes is None or id_ in touched)


def _may_have_happened(entry: AuditEntry) -> bool:
    """A 4xx changed nothing. A 5xx may have taken effect, and it was asked for, so it counts."""
    return not HTTPStatus.BAD_REQUEST <= entry.status < HTTPStatus.INTERNAL_SERVER_ERROR

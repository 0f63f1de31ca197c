"""The route behind `daybell import`."""

from aws_lambda_powertools.event_handler.api_gateway import Router
from pydantic import Field

from daybell.api.models.imports import EntryValidator, ImportBatch, ImportEntry, ValidatedEntry, cause_of
from daybell.api.problems import Cause
from daybell.api.request import audit_users, current
from daybell.domain.errors import CorruptError, RefusedError
from daybell.importing.batch import import_batch
from daybell.importing.incoming import ImportOutcome, UserResult
from daybell.views import View

router = Router()


class ImportedUser(View):
    user: ImportOutcome
    held: bool = Field(description="Switched off until an import says whether they have opted out.")
    devices: list[ImportOutcome]
    reminders: list[ImportOutcome]
    errors: list[Cause] = Field(description="Each pointer is relative to the user's entry.")


class Imported(View):
    items: list[ImportedUser] = Field(description="In the order of the request.")


@router.post("/import", summary="Merge a batch of users from another system; what Daybell has wins")
def import_users(batch: ImportBatch) -> Imported:
    invocation = current(router).invocation
    validator = EntryValidator(invocation.catalog, invocation.clock.now())
    validated = [ValidatedEntry(entry, batch.send_from, validator) for entry in batch.users]
    incoming_users = {position: each.incoming for position, each in enumerate(validated) if each.incoming}
    audit_users(router, (batch.users[position].user_id for position in incoming_users))
    results = import_batch(
        invocation, incoming_users, batch.digest(), dry_run=batch.dry_run, restore_erased=batch.restore_erased
    )
    return Imported(
        items=[
            _view(entry, validated[position], results.get(position))
            for position, entry in enumerate(batch.users)
        ]
    )


def _view(
    entry: ImportEntry, validated: ValidatedEntry, found: UserResult | CorruptError | None
) -> ImportedUser:
    """Combines an entry's validation errors with the result of storing it. `found` is None if nothing was valid."""
    errors = list(validated.causes)
    if isinstance(found, CorruptError):
        errors.append(Cause(pointer="/user", code="corrupt", detail=str(found)))
    result = found if isinstance(found, UserResult) else UserResult(ImportOutcome.REJECTED)
    user = (
        ImportOutcome.REJECTED if validated.incoming and validated.incoming.settings_rejected else result.user
    )
    default = ImportOutcome.ERASED if user == ImportOutcome.ERASED else ImportOutcome.REJECTED
    reminders = [result.reminders.get(position, default) for position in range(len(entry.reminders))]
    errors += [cause_of(r, f"/reminders/{n}") for n, r in enumerate(reminders) if isinstance(r, RefusedError)]
    return ImportedUser(
        user=user,
        held=result.held,
        devices=[result.devices.get(position, default) for position in range(len(entry.devices))],
        reminders=[r if isinstance(r, ImportOutcome) else ImportOutcome.REJECTED for r in reminders],
        errors=errors,
    )

"""The route behind `daybell import`."""

from aws_lambda_powertools.event_handler.api_gateway import Router
from pydantic import Field

from daybell.api.models.imports import EntryValidator, ImportBatch, ImportEntry, Reading, cause_of
from daybell.api.problems import Cause
from daybell.api.request import current
from daybell.domain.errors import CorruptError, RefusedError
from daybell.importing.batch import import_batch
from daybell.importing.incoming import ImportOutcome, Result
from daybell.views import View

router = Router()


class ImportedUser(View):
    user: ImportOutcome
    held: bool = Field(description="Switched off until an import says whether they have opted out.")
    devices: list[ImportOutcome]
    reminders: list[ImportOutcome]
    errors: list[Cause] = Field(description="Each pointer starts at the user's entry.")


class Imported(View):
    items: list[ImportedUser] = Field(description="In the order of the request.")


@router.post("/import", summary="Merge a batch of users from another system; what Daybell has wins")
def import_users(batch: ImportBatch) -> Imported:
    invocation = current(router).invocation
    judge = EntryValidator(invocation.catalog, invocation.clock.now())
    readings = [Reading(entry, batch.send_from, judge) for entry in batch.users]
    arrivals = {place: reading.arrival for place, reading in enumerate(readings) if reading.arrival}
    results = import_batch(
        invocation, arrivals, batch.digest(), dry_run=batch.dry_run, restore_erased=batch.restore_erased
    )
    return Imported(
        items=[_view(entry, readings[place], results.get(place)) for place, entry in enumerate(batch.users)]
    )


def _view(entry: ImportEntry, reading: Reading, found: Result | CorruptError | None) -> ImportedUser:
    errors = list(reading.causes)
    if isinstance(found, CorruptError):
        errors.append(Cause(pointer="/user", code="corrupt", detail=str(found)))
    result = found if isinstance(found, Result) else Result(ImportOutcome.REJECTED)
    user = ImportOutcome.REJECTED if reading.arrival and reading.arrival.rejected else result.user
    otherwise = ImportOutcome.ERASED if user == ImportOutcome.ERASED else ImportOutcome.REJECTED
    reminders = [result.reminders.get(place, otherwise) for place in range(len(entry.reminders))]
    errors += [cause_of(r, f"/reminders/{n}") for n, r in enumerate(reminders) if isinstance(r, RefusedError)]
    return ImportedUser(
        user=user,
        held=result.held,
        devices=[result.devices.get(place, otherwise) for place in range(len(entry.devices))],
        reminders=[r if isinstance(r, ImportOutcome) else ImportOutcome.REJECTED for r in reminders],
        errors=errors,
    )

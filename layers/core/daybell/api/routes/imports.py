"""The route behind `daybell import`."""

from aws_lambda_powertools.event_handler.api_gateway import Router
from pydantic import Field

from daybell.api.models.imports import ImportBatch, ImportEntry, Judge, Reading, cause_of
from daybell.api.models.views import View
from daybell.api.problems import Cause
from daybell.api.request import current
from daybell.domain.errors import CorruptError, RefusedError
from daybell.importing.batch import import_batch
from daybell.importing.incoming import Outcome, Result

router = Router()


class ImportedUser(View):
    user: Outcome
    held: bool = Field(description="Switched off until an import says whether they have opted out.")
    devices: list[Outcome]
    reminders: list[Outcome]
    errors: list[Cause] = Field(description="Each pointer starts at the user's entry.")


class Imported(View):
    items: list[ImportedUser] = Field(description="In the order of the request.")


@router.post("/import", summary="Merge a batch of users from another system; what Daybell has wins")
def import_users(batch: ImportBatch) -> Imported:
    run = current(router).run
    judge = Judge(run.catalog, run.clock.now())
    readings = [Reading(entry, batch.send_from, judge) for entry in batch.users]
    arrivals = {place: reading.arrival for place, reading in enumerate(readings) if reading.arrival}
    results = import_batch(
        run, arrivals, batch.digest(), dry_run=batch.dry_run, restore_erased=batch.restore_erased
    )
    return Imported(
        items=[_view(entry, readings[place], results.get(place)) for place, entry in enumerate(batch.users)]
    )


def _view(entry: ImportEntry, reading: Reading, found: Result | CorruptError | None) -> ImportedUser:
    errors = list(reading.causes)
    if isinstance(found, CorruptError):
        errors.append(Cause(pointer="/user", code="corrupt", detail=str(found)))
    result = found if isinstance(found, Result) else Result(Outcome.REJECTED)
    user = Outcome.REJECTED if reading.arrival and reading.arrival.rejected else result.user
    otherwise = Outcome.ERASED if user == Outcome.ERASED else Outcome.REJECTED
    reminders = [result.reminders.get(place, otherwise) for place in range(len(entry.reminders))]
    errors += [cause_of(r, f"/reminders/{n}") for n, r in enumerate(reminders) if isinstance(r, RefusedError)]
    return ImportedUser(
        user=user,
        held=result.held,
        devices=[result.devices.get(place, otherwise) for place in range(len(entry.devices))],
        reminders=[r if isinstance(r, Outcome) else Outcome.REJECTED for r in reminders],
        errors=errors,
    )

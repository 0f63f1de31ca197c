"""The route behind `daybell import`."""

from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from operator import not_

from aws_lambda_powertools.event_handler.api_gateway import Router
from pydantic import Field

from daybell.api.models.imports import EntryValidator, ImportBatch, ImportEntry, ValidatedEntry, cause_of
from daybell.api.problems import Cause
from daybell.api.request import audit_users, current
from daybell.api.routes.history import ImportedHistory
from daybell.domain.errors import CorruptError, RefusedError
from daybell.importing.batch import import_batch
from daybell.importing.incoming import ImportNote, ImportOutcome, UserResult
from daybell.importing.past.batch import import_history
from daybell.importing.past.incoming import IncomingHistory
from daybell.operations.templates import check_template
from daybell.stages.invocation import Invocation
from daybell.views import View

router = Router()


class ImportedUser(View):
    user: ImportOutcome
    held: bool = Field(description="Switched off until an import says whether they have opted out.")
    devices: list[ImportOutcome]
    reminders: list[ImportOutcome]
    errors: list[Cause] = Field(description="Each pointer is relative to the user's entry.")
    notes: list[ImportNote] = Field(
        [],
        description="Each change to what Daybell had, other than to a variable, and each value that it kept.",
    )
    history: dict[str, ImportedHistory] = Field(
        {}, exclude_if=not_, description="By label: what became of `done` and `skipped`. A dry run has none."
    )


class Imported(View):
    items: list[ImportedUser] = Field(description="In the order of the request.")


@router.post("/import", summary="Merge a batch of users from another system; what Daybell has wins")
def import_users(batch: ImportBatch) -> Imported:
    invocation = current(router).invocation
    validator = EntryValidator(
        invocation.catalog, invocation.clock.now(), partial(check_template, invocation)
    )
    validated = [ValidatedEntry(entry, batch, validator) for entry in batch.users]
    incoming_users = {position: each.incoming for position, each in enumerate(validated) if each.incoming}
    results: dict[int, UserResult | CorruptError] = {}
    try:
        results = import_batch(
            invocation,
            incoming_users,
            batch.digest(),
            dry_run=batch.dry_run,
            restore_erased=batch.restore_erased,
        )
    finally:
        # After a restore, a backend sends its data again for each user whom the audit log shows as changed.
        erased = {
            n
            for n, each in results.items()
            if isinstance(each, UserResult) and each.user == ImportOutcome.ERASED
        }
        audit_users(router, (each.user_id for n, each in incoming_users.items() if n not in erased))
    history = {} if batch.dry_run else _import_marks(invocation, results)
    return Imported(
        items=[
            _view(entry, validated[n], results.get(n)).model_copy(update={"history": history.get(n, {})})
            for n, entry in enumerate(batch.users)
        ]
    )


def _import_marks(
    invocation: Invocation, results: Mapping[int, UserResult | CorruptError]
) -> dict[int, dict[str, ImportedHistory]]:
    """Puts the reminders' `done` and `skipped` in the history. Returns the results by position and label."""
    lists = [
        (position, label, IncomingHistory.of_marks(result.user_id, label, marks))
        for position, result in results.items()
        if isinstance(result, UserResult)
        for label, marks in result.marks.items()
    ]
    found = import_history(invocation, dict(enumerate(entry for *_, entry in lists)), dry_run=False)
    history: defaultdict[int, dict[str, ImportedHistory]] = defaultdict(dict)
    for key, (position, label, _) in enumerate(lists):
        history[position][label] = ImportedHistory.of_result(found[key], "marks")
    return history


def _view(
    entry: ImportEntry, validated: ValidatedEntry, found: UserResult | CorruptError | None
) -> ImportedUser:
    """Combines an entry's validation errors with the result of storing it. `found` is None if nothing was valid."""
    errors = list(validated.causes)
    if isinstance(found, CorruptError):
        errors.append(Cause(pointer="/user", code="corrupt", detail=str(found)))
    result = found if isinstance(found, UserResult) else UserResult(entry.user_id, ImportOutcome.REJECTED)
    if result.refusal:
        errors.append(cause_of(result.refusal, "/user"))
    is_rejected = result.refusal or (validated.incoming and validated.incoming.settings_rejected)
    user = ImportOutcome.REJECTED if is_rejected else result.user
    default = ImportOutcome.ERASED if user == ImportOutcome.ERASED else ImportOutcome.REJECTED

    def outcomes(kind: str) -> list[ImportOutcome]:
        parts = [getattr(result, kind).get(n, default) for n in range(len(getattr(entry, kind)))]
        errors.extend(
            cause_of(each, f"/{kind}/{n}") for n, each in enumerate(parts) if isinstance(each, RefusedError)
        )
        return [ImportOutcome.REJECTED if isinstance(each, RefusedError) else each for each in parts]

    devices, reminders = outcomes("devices"), outcomes("reminders")
    return ImportedUser(
        user=user, held=result.held, devices=devices, reminders=reminders, errors=errors, notes=result.notes
    )

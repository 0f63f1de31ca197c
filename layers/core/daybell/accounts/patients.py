"""Those whom a user cares for. `check_access` is the only way from one user to another's data."""

from datetime import datetime

from daybell.domain.errors import NoAccessError
from daybell.domain.history.grant import Grant
from daybell.domain.users.caregiver import Caregiver, Right
from daybell.stages.finish_erasures import without_erased_caregivers
from daybell.stages.invocation import Invocation


def check_access(invocation: Invocation, caregiver_id: str, patient_id: str, right: Right) -> Grant:
    """The query names the link, so that a stranger can't tell a damaged record from a missing one."""
    erased_at = _erased_at(invocation, caregiver_id)
    patient = invocation.db.users.get_linked(patient_id, caregiver_id, right, erased_at)
    if patient is None:
        raise NoAccessError
    if erased_at:  # The answers of the earlier user with this id aren't the caregiver's.
        [patient] = without_erased_caregivers(invocation, [patient])
    return Grant(patient, caregiver_id, right, invocation.catalog)


def read_patients(
    invocation: Invocation, caregiver_id: str, after: str, limit: int
) -> tuple[dict[str, Caregiver], str | None]:
    """Returns the links that have a right, by the patient's id, and the id to go on from unless that was all."""
    try:
        erased_at = _erased_at(invocation, caregiver_id)
    except NoAccessError:
        return {}, None
    read = invocation.db.users.links_to(caregiver_id, erased_at, after, limit + 1)
    ids = sorted([*read.by_id, *read.unreadable_ids])
    page = {id_: read.by_id[id_] for id_ in ids[:limit] if id_ in read.by_id}
    return page, ids[limit - 1] if len(ids) > limit else None


def _erased_at(invocation: Invocation, caregiver_id: str) -> datetime | None:
    """Returns when an earlier user with this id was erased, if their links may still be stored.

    Call it before reading a link, since the erasure may finish in between. An import can link an id that is no user.
    That id has no rights yet, as nothing would count its writes.
    """
    if not invocation.db.users.existing([caregiver_id]):
        raise NoAccessError
    return invocation.db.erasures.unfinished([caregiver_id]).get(caregiver_id)

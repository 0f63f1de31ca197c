"""Guards every route that reaches a patient, before anything else is read of its request."""

from daybell.accounts.patients import check_access
from daybell.api.audit import Audited
from daybell.api.models.ids import USER_ID
from daybell.api.routing import Route
from daybell.domain.history.grant import Grant
from daybell.domain.users.caregiver import Right
from daybell.stages.invocation import Invocation


def grant_for(
    invocation: Invocation, user_id: str, route: Route | None, path: str, audited: Audited
) -> Grant | None:
    """Returns None for a route that has no patient. Reading one needs `view`, and writing needs `answer`."""
    if not (route and route.reaches_a_patient):
        return None
    patient_id = USER_ID.check((route.parameters(path) or {})["patientId"], "/patientId")
    audited.user_ids.append(patient_id)
    return check_access(
        invocation, user_id, patient_id, Right.VIEW if route.method == "GET" else Right.ANSWER
    )

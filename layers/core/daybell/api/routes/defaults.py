"""The operator's routes for the reminders that everyone has."""

from aws_lambda_powertools.event_handler.api_gateway import Router

from daybell.api.models.shared import DefaultInput
from daybell.api.request import audit_item, current
from daybell.api.routes.reminders import Label
from daybell.domain.users.default import why_no_default
from daybell.domain.users.reminder import ReminderDefinition
from daybell.operations import defaults
from daybell.operations.defaults import default_view
from daybell.operations.responses.defaults import Defaults, DefaultView
from daybell.operations.templates import check_template
from daybell.stages.invocation import Invocation

router = Router()


@router.get("/defaults", summary="All defaults")
def list_defaults() -> Defaults:
    return defaults.list_defaults(current(router).invocation)


@router.get("/defaults/<label>", summary="One default")
def get_default(label: Label) -> DefaultView:
    return default_view(defaults.read_default(current(router).invocation, label))


@router.put(
    "/defaults/<label>", summary="Create or replace a reminder that every user has, or those with a tag"
)
def put_default(label: Label, default: DefaultInput) -> DefaultView:
    invocation = current(router).invocation
    audit_item(router, label)
    definition = checked_definition(invocation, label, default)
    return default_view(defaults.put_default(invocation, definition, default.tag, default.from_))


@router.delete("/defaults/<label>", summary="Delete a default", status_code=204)
def delete_default(label: Label) -> None:
    audit_item(router, label)
    defaults.delete_default(current(router).invocation, label)


def checked_definition(invocation: Invocation, label: str, default: DefaultInput) -> ReminderDefinition:
    definition = default.definition(label, invocation.catalog)
    check_template(invocation, definition.template)
    if refusal := why_no_default(definition, invocation.catalog):
        raise refusal
    return definition

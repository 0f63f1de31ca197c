"""The operator's routes for stored templates."""

from typing import Annotated

from aws_lambda_powertools.event_handler.api_gateway import Router
from aws_lambda_powertools.event_handler.openapi.params import Path, Query

from daybell.api.models import ids
from daybell.api.request import audit_item, current
from daybell.domain.templates import StoredTemplate
from daybell.operations import templates
from daybell.operations.templates import TemplatesPage

router = Router()

Name = Annotated[ids.TemplateName, Path()]


@router.get("/templates", summary="A page of all templates: the stored ones, and those of daybell.toml")
def list_templates(
    cursor: Annotated[str, Query(max_length=1024)] = "", limit: Annotated[int, Query(ge=1, le=1000)] = 1000
) -> TemplatesPage:
    return templates.list_templates(current(router).invocation, cursor, limit)


@router.get("/templates/<name>", summary="A stored template, or else the one in daybell.toml")
def get_template(name: Name) -> StoredTemplate:
    return templates.read_template(current(router).invocation, name)


@router.put("/templates/<name>", summary="Store a template, which overrides the one in daybell.toml")
def put_template(name: Name, template: StoredTemplate) -> StoredTemplate:
    audit_item(router, name)
    templates.put_template(current(router).invocation, name, template)
    return template


@router.delete("/templates/<name>", summary="Delete a stored template; 409 if it is needed", status_code=204)
def delete_template(name: Name) -> None:
    audit_item(router, name)
    templates.delete_template(current(router).invocation, name)

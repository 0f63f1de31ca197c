"""The routes by which `daybell export` and `daybell import` carry templates, defaults and broadcasts."""

from typing import Annotated

from aws_lambda_powertools.event_handler.api_gateway import Router
from aws_lambda_powertools.event_handler.openapi.params import Query
from pydantic import Field

from daybell.api.models.shared_imports import BroadcastImport, DefaultImport, TemplateImport
from daybell.api.request import audit_item, current
from daybell.api.routes.broadcasts import checked_content
from daybell.api.routes.defaults import checked_definition
from daybell.domain.users.shared import SharedKind
from daybell.importing.incoming import ImportOutcome
from daybell.importing.shared_items import SharedImport
from daybell.operations import list_shared
from daybell.operations.list_shared import SharedPage
from daybell.operations.templates import check_put
from daybell.views import View

router = Router()


class ImportedItem(View):
    outcome: ImportOutcome
    detail: str | None = Field(description="Why Daybell has kept its own.")


@router.get(
    "/shared", summary="A page of the defaults, coming broadcasts and stored templates, for an import"
)
def export_shared(cursor: Annotated[str | None, Query(max_length=1024)] = None) -> SharedPage:
    return list_shared.list_shared(current(router).invocation, cursor)


@router.post("/import/templates", summary="Merge an exported template; what Daybell has wins")
def import_template(item: TemplateImport) -> ImportedItem:
    check_put(current(router).invocation, item.name, item.body)
    return ImportedItem(**_import(SharedKind.TEMPLATE, item).template(item.body)._asdict())


@router.post("/import/defaults", summary="Merge an exported default; what Daybell has wins")
def import_default(item: DefaultImport) -> ImportedItem:
    invocation, body = current(router).invocation, item.body
    definition = checked_definition(invocation, item.name, body)
    result = _import(SharedKind.DEFAULT, item).default(definition, body.tag, body.from_, body.phases())
    return ImportedItem(**result._asdict())


@router.post("/import/broadcasts", summary="Merge an exported broadcast; what was due before isn't sent")
def import_broadcast(item: BroadcastImport) -> ImportedItem:
    invocation, body = current(router).invocation, item.body
    content = checked_content(invocation, body)
    result = _import(SharedKind.BROADCAST, item).broadcast(content, body.timing(), body.nonce)
    return ImportedItem(**result._asdict())


def _import(kind: SharedKind, item: TemplateImport | DefaultImport | BroadcastImport) -> SharedImport:
    if not item.dry_run:
        audit_item(router, item.name)
    return SharedImport(current(router).invocation, kind, item.name, dry_run=item.dry_run)

"""Stored templates: reading, putting and deleting them, and checking that a name is a template's."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from daybell.domain.batching import batched
from daybell.domain.errors import ConflictError, NotFoundError, RefusedError, json_pointer
from daybell.domain.templates import MAX_STORED_TEMPLATES, StoredTemplate
from daybell.domain.users.broadcast_edits import finished_broadcasts
from daybell.stages.invocation import Invocation
from daybell.views import FULL_PAGE_BYTES, View, bytes_in_a_response

_PER_QUERY = 50


class ListedTemplate(View):
    name: str
    source: Literal["stored", "file"] = Field(description="A stored one hides the file's of that name.")
    locales: StoredTemplate = Field(description="As for `PUT`.")


class TemplatesPage(View):
    items: list[ListedTemplate] = Field(description="In the order of their names.")
    unreadable: list[str] = Field(description="The stored ones that can't be read, and aren't in `items`.")
    cursor: str | None = Field(description="Pass it back for the next page. Null on the last.")


def check_template(invocation: Invocation, name: str | None) -> None:
    """Refuses a body's `template` unless the file has it or it is stored. Only the second asks the database."""
    in_the_file = invocation.catalog.templates
    if name is not None and name not in in_the_file and not invocation.db.templates.has(name):
        detail = f"use a stored template, or one of {', '.join(in_the_file)}"
        raise RefusedError("unknown_template", detail, "/template")


def read_template(invocation: Invocation, name: str) -> StoredTemplate:
    """Returns the stored one, or else the file's."""
    if found := invocation.db.templates.get(name) or _of_the_file(invocation, name):
        return found
    raise NotFoundError("there is no such template")


def list_templates(invocation: Invocation, cursor: str, limit: int) -> TemplatesPage:
    items: list[ListedTemplate] = []
    unreadable: list[str] = []
    last, size = None, 0
    for position, (name, item) in enumerate(_templates_after(invocation, cursor)):
        if position == limit or size > FULL_PAGE_BYTES:
            return TemplatesPage(items=items, unreadable=unreadable, cursor=last)
        last = name
        if item:
            items.append(item)
            size += bytes_in_a_response(item.model_dump())
        else:
            unreadable.append(name)
    return TemplatesPage(items=items, unreadable=unreadable, cursor=None)


def put_template(invocation: Invocation, name: str, template: StoredTemplate) -> None:
    check_put(invocation, name, template)
    invocation.db.templates.save(name, template)


def delete_template(invocation: Invocation, name: str) -> None:
    check_delete(invocation, name)
    invocation.db.templates.delete(name)


def check_put(invocation: Invocation, name: str, template: StoredTemplate) -> None:
    store, locale = invocation.db.templates, invocation.catalog.default_locale
    if locale not in template.root:
        raise RefusedError("missing", f"give a text in the default locale, {locale}", json_pointer(locale))
    if not store.has(name) and len(store.names()) >= MAX_STORED_TEMPLATES:
        raise RefusedError("too_many_templates", f"at most {MAX_STORED_TEMPLATES} templates are stored")


def check_delete(invocation: Invocation, name: str) -> None:
    """If the file has that name, its text applies again, and so nothing needs the stored one."""
    store = invocation.db.templates
    if name not in invocation.catalog.templates and store.has(name) and (use := _use_of(invocation, name)):
        raise ConflictError("in_use", f"{use} needs this template")


def _use_of(invocation: Invocation, name: str) -> str | None:
    """Says what needs the template, if anything does."""
    uses, shared = invocation.db.template_uses, invocation.db.shared.get()
    if any(each.reminder.template == name for each in shared.present_defaults.values()):
        return "a default"
    finished = finished_broadcasts(shared, invocation.clock.now())
    if any(each.content.template == name and each not in finished for each in shared.broadcasts):
        return "a broadcast that may still be sent"
    if uses.by_a_reminder(name) or uses.by_an_override(name, shared.present_defaults):
        return "a reminder"
    if uses.by_a_coming_notification(name, invocation.clock.now()):
        return "a notification that is still to be sent"
    return None


def _templates_after(invocation: Invocation, cursor: str) -> Iterator[tuple[str, ListedTemplate | None]]:
    """Yields each name, with None if the stored template can't be read."""
    store = invocation.db.templates
    names = sorted(name for name in {*store.names(), *invocation.catalog.templates} if name > cursor)
    for some in batched(names, _PER_QUERY):
        read = store.get_many(some)
        for name in some:
            if name in read.unreadable_ids:
                yield name, None
            elif stored := read.get(name):
                yield name, ListedTemplate(name=name, source="stored", locales=stored)
            elif own := _of_the_file(invocation, name):
                yield name, ListedTemplate(name=name, source="file", locales=own)


def _of_the_file(invocation: Invocation, name: str) -> StoredTemplate | None:
    found = invocation.catalog.templates.get(name)
    return StoredTemplate(found) if found else None

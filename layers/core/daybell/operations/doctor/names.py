"""Checks that the categories and templates in use still exist, and that the shared items can be read."""

from collections.abc import Collection, Iterator

from daybell.adapters.mongo.reports import Reports
from daybell.domain.users.content import Content
from daybell.operations.checks import Check, failed, passed
from daybell.operations.limits import COUNT_LIMIT
from daybell.operations.phrases import counted
from daybell.stages.invocation import Invocation

_MISSING = "In use, and neither in daybell.toml nor stored: {}."
_UNREADABLE = "Stored, and can't be read: {}."
_FIX = (
    "Put the name back in daybell.toml and deploy, or store the template. Until then those reminders ring as the "
    "category `reminder`, or with the discreet text, and only `safety` stays urgent. To rename one, keep both until "
    "no reminder has the old."
)
_FIX_UNREADABLE = (
    "Put each again, or delete it. Until then such a default or broadcast rings for nobody, and a template's pushes "
    "have the file's text, or the discreet text."
)


def check_names(invocation: Invocation) -> Check:
    reports, catalog = Reports(invocation.db, COUNT_LIMIT), invocation.catalog
    stored = invocation.db.templates.names()
    missing = {
        "categories": reports.count_unknown_names("category", catalog.categories),
        "templates": reports.count_unknown_names("template", {*catalog.templates, *stored}),
    }
    listed = ", ".join(
        f"{table}.{name} ({'at least ' if counts.total() >= COUNT_LIMIT else ''}{counted(number, 'reminder')})"
        for table, counts in missing.items()
        for name, number in sorted(counts.items())
    )
    if listed := ", ".join(filter(None, [listed, *_missing_for_everyone(invocation, stored)])):
        return failed("names", _MISSING.format(listed), _FIX)
    if unreadable := _unreadable(invocation, stored):
        return failed("names", _UNREADABLE.format(unreadable), _FIX_UNREADABLE)
    return passed("names", "Every category and template in use is in daybell.toml, or stored.")


def shared_findings(invocation: Invocation) -> Iterator[Check]:
    """The part that concerns defaults and broadcasts, which is cheap enough for every status report."""
    named = {content.template for _, content in _for_everyone(invocation) if content.template}
    stored = named and named.intersection(invocation.db.templates.names())
    if listed := ", ".join(_missing_for_everyone(invocation, stored)):
        yield failed("names", _MISSING.format(listed), _FIX)
    if unreadable := _unreadable(invocation, stored):
        yield failed("shared", _UNREADABLE.format(unreadable), _FIX_UNREADABLE)


def _for_everyone(invocation: Invocation) -> Iterator[tuple[str, Content]]:
    shared, now = invocation.db.shared.get(), invocation.clock.now()
    yield from ((f"default {label}", each.reminder) for label, each in shared.present_defaults.items())
    yield from ((f"broadcast {each.id}", each.content) for each in shared.broadcasts if now < each.ends_at)


def _missing_for_everyone(invocation: Invocation, stored: Collection[str]) -> Iterator[str]:
    catalog = invocation.catalog
    for name, content in _for_everyone(invocation):
        if content.category not in catalog.categories:
            yield f"categories.{content.category} ({name})"
        if content.template and not (content.template in catalog.templates or content.template in stored):
            yield f"templates.{content.template} ({name})"


def _unreadable(invocation: Invocation, templates: Collection[str]) -> str:
    damaged = invocation.db.templates.get_many(templates).unreadable_ids if templates else []
    return ", ".join([*invocation.db.shared.damaged_names(), *(f"template {name}" for name in damaged)])

"""Checks that the categories and templates that reminders use still exist, and that stored templates can be read."""

from daybell.adapters.mongo.reports import Reports
from daybell.operations.checks import Check, failed, passed
from daybell.operations.limits import COUNT_LIMIT
from daybell.operations.phrases import counted
from daybell.stages.invocation import Invocation

_FIX = (
    "Put the name back in daybell.toml and deploy, or store the template. Until then those reminders ring as the "
    "category `reminder`, or with the discreet text, and only `safety` stays urgent. To rename one, keep both until "
    "no reminder has the old."
)
_FIX_UNREADABLE = (
    "Put each again, or delete it. Until then its pushes have the file's text, or the discreet text."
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
    if listed:
        return failed("names", f"In use, and neither in daybell.toml nor stored: {listed}.", _FIX)
    if unreadable := invocation.db.templates.get_many(stored).unreadable_ids:
        return failed(
            "names", f"Stored templates that can't be read: {', '.join(unreadable)}.", _FIX_UNREADABLE
        )
    return passed("names", "Every category and template in use is in daybell.toml, or stored.")

"""Checks that daybell.toml still has the categories and templates that stored reminders use."""

from collections import Counter

from daybell.adapters.mongo.reports import Reports
from daybell.operations.checks import Check, failed, passed
from daybell.operations.phrases import counted
from daybell.stages.invocation import Invocation

_USERS_READ = 100_000

_FIX = (
    "Put the name back in daybell.toml and deploy. Until then those reminders ring as the category `reminder`, which "
    "obeys quiet hours and the cap, or with the discreet text. To rename one, keep both until no reminder has the old."
)


def check_names(invocation: Invocation) -> Check:
    reports = Reports(invocation.db, _USERS_READ)
    missing: Counter[str] = Counter()
    for category, template, reminders in reports.names_in_use():
        missing.update(dict.fromkeys(invocation.catalog.lacks(category, template), reminders))
    among = f", among the first {_USERS_READ:,} users" if reports.count_users() > _USERS_READ else ""
    if not missing:
        return passed("names", f"daybell.toml has every category and template in use{among}.")
    listed = ", ".join(f"{name} ({counted(number, 'reminder')})" for name, number in sorted(missing.items()))
    return failed("names", f"In use{among}, and not in daybell.toml: {listed}.", _FIX)

"""Pauses and resumes sending, for one category or for everything, and lists what is paused."""

from contextlib import suppress

from daybell.domain.errors import RefusedError, UnavailableError
from daybell.domain.rules.operator_pauses import EVERYTHING
from daybell.operations.checks import Check, failed
from daybell.operations.responses.pauses import Pauses
from daybell.stages.invocation import Invocation
from daybell.stages.release import release_held


def unreadable_pauses() -> Check:
    """Returns what `daybell status` and `daybell doctor` say when the stored pauses can't be read."""
    fix = "`daybell resume` resets them and sends what has waited. `daybell pause` resets them and holds it."
    return failed("switches", "The stored pauses can't be read, so nothing is sent.", fix)


def read_pauses(invocation: Invocation) -> Pauses:
    return Pauses.of(invocation.db.operator_pauses.get(), invocation.catalog)


def pause(invocation: Invocation, category: str | None) -> Pauses:
    """Pauses one category, or everything if it is None. What falls due meanwhile is held."""
    invocation.db.operator_pauses.pause(_switch_name(invocation, category))
    return read_pauses(invocation)


def resume(invocation: Invocation, category: str | None, *, drop: bool = False) -> Pauses:
    """Resumes one category, or everything if it is None. What was held is sent, or with `drop` ended."""
    store, name = invocation.db.operator_pauses, _switch_name(invocation, category)
    store.resume(name, invocation.clock.now(), invocation.catalog.categories if drop else ())
    pauses = store.get()
    with suppress(UnavailableError):  # The sweeper finishes it.
        # guard: release-what-was-held
        release_held(invocation, pauses)
    return Pauses.of(pauses, invocation.catalog)


def _switch_name(invocation: Invocation, category: str | None) -> str:
    """Returns the name that the pause is stored under. Raises RefusedError for an unknown category."""
    if category is None:
        return EVERYTHING
    pauses = read_pauses(invocation)
    if category not in (known := sorted(pauses.paused + pauses.sending)):
        raise RefusedError("unknown_category", f"no such category; there are {', '.join(known)}", "/category")
    return category

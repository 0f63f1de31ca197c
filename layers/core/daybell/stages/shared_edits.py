"""Changes the document that holds the defaults and the broadcasts, trying again if another write came first."""

from collections.abc import Callable
from datetime import datetime

from daybell.domain.time.backoff import contended_attempts
from daybell.domain.users.shared import Shared
from daybell.stages.invocation import Invocation


def edit_shared(
    invocation: Invocation,
    edit: Callable[[Shared, datetime], Shared],
    item: tuple[str, str] | None = None,
    *,
    deletes: bool = False,
) -> Shared:
    """Returns what is stored afterwards. If `edit` returns its argument, nothing is written.

    `item` names what the edit is about, such as `("defaults", "lunch")`. A write drops a damaged entry of that name.
    An edit can't see such an entry, so one that `deletes` is written for its sake even if it changes nothing else.
    """
    store = invocation.db.shared
    for _ in contended_attempts(invocation.clock):
        old = store.get()
        new = edit(old, invocation.clock.now())
        must_write = new is not old or (deletes and item and store.has_damaged(*item))
        if not must_write or store.save(new, replacing=item):
            break
    return new

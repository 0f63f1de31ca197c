"""Works out anew the tallies of day logs that have changed."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date

from daybell.adapters.mongo.tallies import CountedLog
from daybell.domain.history.tallies import Tally, tallies_of, tallies_of_a_broadcast
from daybell.domain.rules.preferences import Preferences
from daybell.domain.time.schedule import DAY
from daybell.domain.users.user import User
from daybell.stages.invocation import Invocation


def recount(
    invocation: Invocation, changed: Sequence[CountedLog], users: Mapping[str, User], before: date
) -> Iterator[tuple[CountedLog, Sequence[Tally]]]:
    """Yields each log, and those beside a linked one, with its tallies. It leaves out the dates from `before` on."""
    linked = [log for log in changed if log.linked]
    beside = {(log.user_id, log.label, log.local_date + step * DAY) for log in linked for step in (-1, 1)}
    changed_by_id = {log.id: log for log in changed}
    by_user: defaultdict[str, dict[str, CountedLog]] = defaultdict(dict)
    # One of these that has changed too goes on waiting, as its own neighbours aren't counted here.
    others = (
        each.model_copy(update={"changes": None}) for each in invocation.db.tallies.around(linked, days=2)
    )
    for log in (*changed, *others):
        if log.broadcast:
            yield log, tallies_of_a_broadcast(log)
        else:
            by_user[log.user_id].setdefault(log.id, log)
    for user_id, own in by_user.items():
        logs, user = list(own.values()), users.get(user_id) or User(id=user_id)
        tallies = tallies_of(logs, Preferences(user, invocation.catalog))
        for log in logs:
            is_affected = log.id in changed_by_id or (user_id, log.label, log.local_date) in beside
            if is_affected and log.local_date < before:
                yield log, tallies[log.label, log.local_date]

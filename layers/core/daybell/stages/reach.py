"""Counts anew how many users can be reached: a small deployment in every run, and a large one twice a day."""

from datetime import timedelta

from daybell.adapters.mongo.reach import ReachCount
from daybell.domain.history.reach import Reach
from daybell.stages.invocation import Invocation

_FRESH_FOR_EACH_USER = timedelta(milliseconds=60)
_FRESH_AT_MOST = timedelta(hours=12)
_TIME_LIMIT = timedelta(seconds=30)
_NOBODY = dict.fromkeys(Reach.model_fields.keys() - {"as_of"}, 0)


def count_reach(invocation: Invocation) -> None:
    """Goes on from where the last run stopped."""
    store, started = invocation.db.reach, invocation.clock.now()
    if (count := store.get()).latest and not count.unfinished:
        users = sum(getattr(count.latest, name) for name in _NOBODY)
        if started < count.latest.as_of + min(users * _FRESH_FOR_EACH_USER, _FRESH_AT_MOST):
            return
    while invocation.has_time() and invocation.clock.now() < started + _TIME_LIMIT:
        so_far = count.unfinished or Reach(as_of=started, **_NOBODY)
        added, last = store.count_page(count.after)
        reach = so_far.model_copy(update={name: getattr(so_far, name) + added[name] for name in _NOBODY})
        if last is None:
            store.save(ReachCount(revision=count.revision, latest=reach))
            return
        store.save(count.model_copy(update={"unfinished": reach, "after": last}))
        count = store.get()

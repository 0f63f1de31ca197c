"""NotificationControl: the state that all invocations share, such as pauses and the rate limit. No user is in it."""

from datetime import datetime

from pymongo import IndexModel, WriteConcern
from pymongo.errors import DuplicateKeyError
from pymongo.read_concern import ReadConcern

from daybell.adapters.mongo.documents import (
    Collection,
    Document,
    driver_errors,
    read_all,
    to_document,
    to_overwrite,
    to_update,
)
from daybell.domain.errors import UnreadableSwitchesError
from daybell.domain.sending.rate_limit import Lane, Tick
from daybell.domain.sending.switches import EVERYTHING, Switches

_SWITCHES = {"_id": "switches"}


class ControlStore:
    NAME = "NotificationControl"
    INDEXES: tuple[IndexModel, ...] = ()

    def __init__(self, collection: Collection) -> None:
        self._control = collection
        # The rate limit doesn't wait for a majority, which would make consumers that compete for a permit retry
        # over and over. The cost is that a failover can forget one second's permits.
        self._lanes = collection.with_options(
            write_concern=WriteConcern(w=1), read_concern=ReadConcern("local")
        )

    @driver_errors()
    def switches(self) -> Switches:
        """Raises if they can't be read. Assuming that nothing is paused could lift a pause."""
        read = read_all(Switches, self._control.find(_SWITCHES))
        if read.unreadable_ids:
            raise UnreadableSwitchesError(
                "the stored pauses can't be read, so nothing is sent; pause or resume everything to reset them"
            )
        return next(iter(read.records), Switches())

    @driver_errors()
    def pause(self, category: str) -> None:
        """Pausing everything also resets switches that can't be read."""
        self._switches_or_reset(category, to=Switches(paused=(EVERYTHING,)))
        everything = {"$set": {"paused": [EVERYTHING], "resumedAt": {}}}
        update = everything if category == EVERYTHING else {"$addToSet": {"paused": category}}
        self._control.update_one(_SWITCHES, update, upsert=True)

    @driver_errors()
    def resume(self, category: str, now: datetime) -> None:
        """Resumes only what is paused. Recording a resume for another category would drop its backlog.

        Resuming everything also resets switches that can't be read. What has waited for them is then sent.
        """
        switches = self._switches_or_reset(category, to=Switches())
        for name in switches.paused if category == EVERYTHING else [category]:
            resumed = f"resumedAt.{name}"
            paused = {"$or": [{"paused": name}, {"paused": EVERYTHING, resumed: None}]}
            self._control.update_one(_SWITCHES | paused, {"$pull": {"paused": name}, "$set": {resumed: now}})

    @driver_errors()
    def set_breaker(self, seen: datetime | None, until: datetime | None, *, failed_probes: int) -> bool:
        """Opens the breaker `until` then, or closes it with None. Returns False if it is no longer as `seen`."""
        update = to_update({"hold_until": until, "failed_probes": failed_probes})
        return _compare_and_set(self._control, _SWITCHES | {"holdUntil": seen}, update, create=seen is None)

    @driver_errors()
    def last_tick(self, lane: Lane) -> Tick | None:
        return next(iter(read_all(Tick, self._lanes.find({"_id": f"lane/{lane.name}"})).records), None)

    @driver_errors()
    def replace_tick(self, lane: Lane, seen: Tick | None, tick: Tick) -> bool:
        """Returns False if the lane's tick is no longer `seen`. With None, it overwrites whatever is there."""
        guard = {"_id": f"lane/{lane.name}"} | (to_document(seen) if seen else {})
        return _compare_and_set(self._lanes, guard, {"$set": to_document(tick)}, create=seen is None)

    @driver_errors()
    def note(self, event: str, now: datetime, detail: str | None = None) -> None:
        """Remembers when something last happened, for `daybell status` and `daybell doctor`."""
        self._control.update_one(
            {"_id": f"note/{event}"}, {"$set": {"at": now, "detail": detail}}, upsert=True
        )

    @driver_errors()
    def noted(self, event: str, detail: str | None = None) -> datetime | None:
        found = self._control.find_one({"_id": f"note/{event}", "detail": detail})
        return found["at"] if found else None

    def _switches_or_reset(self, category: str, to: Switches) -> Switches:
        """Only a command for everything may reset them, as only that says what becomes of every category."""
        try:
            return self.switches()
        except UnreadableSwitchesError:
            if category != EVERYTHING:
                raise
        self._control.update_one(_SWITCHES, to_overwrite(to))
        return to


def _compare_and_set(collection: Collection, guard: Document, update: Document, *, create: bool) -> bool:
    try:
        result = collection.update_one(guard, update, upsert=create)
    except DuplicateKeyError:
        return False
    return bool(result.matched_count or result.did_upsert)

"""NotificationControl: the few documents that all invocations share. None is about a user."""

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
    to_update,
)
from daybell.domain.sending.rate_limit import Lane, Tick
from daybell.domain.sending.switches import EVERYTHING, Switches

_SWITCHES = {"_id": "switches"}


class ControlStore:
    NAME = "NotificationControl"
    INDEXES: tuple[IndexModel, ...] = ()

    def __init__(self, collection: Collection) -> None:
        self._control = collection
        # Waiting for a majority would make rivals for a permit spin. A failover forgets at most a second's permits.
        self._lanes = collection.with_options(
            write_concern=WriteConcern(w=1), read_concern=ReadConcern("local")
        )

    @driver_errors()
    def switches(self) -> Switches:
        return next(iter(read_all(Switches, self._control.find(_SWITCHES)).records), Switches())

    @driver_errors()
    def pause(self, category: str) -> None:
        everything = {"$set": {"paused": [EVERYTHING], "resumedAt": {}}}
        update = everything if category == EVERYTHING else {"$addToSet": {"paused": category}}
        self._control.update_one(_SWITCHES, update, upsert=True)

    @driver_errors()
    def resume(self, category: str, now: datetime) -> None:
        """Leaves alone what isn't paused: a resume there would drop a backlog that is rightly going out."""
        for name in self.switches().paused if category == EVERYTHING else [category]:
            resumed = f"resumedAt.{name}"
            paused = {"$or": [{"paused": name}, {"paused": EVERYTHING, resumed: None}]}
            self._control.update_one(_SWITCHES | paused, {"$pull": {"paused": name}, "$set": {resumed: now}})

    @driver_errors()
    def move_hold(self, seen: datetime | None, until: datetime | None, failed_probes: int) -> bool:
        """Starts, moves or lifts the hold, if it still ends at `seen`."""
        update = to_update({"hold_until": until, "failed_probes": failed_probes})
        return _swap(self._control, _SWITCHES | {"holdUntil": seen}, update, create=seen is None)

    @driver_errors()
    def last_tick(self, lane: Lane) -> Tick | None:
        return next(iter(read_all(Tick, self._lanes.find({"_id": f"lane/{lane.name}"})).records), None)

    @driver_errors()
    def replace_tick(self, lane: Lane, seen: Tick | None, tick: Tick) -> bool:
        """Without a tick to compare, whoever writes last starts the lane."""
        guard = {"_id": f"lane/{lane.name}"} | (to_document(seen) if seen else {})
        return _swap(self._lanes, guard, {"$set": to_document(tick)}, create=seen is None)

    @driver_errors()
    def note(self, event: str, now: datetime, detail: str | None = None) -> None:
        """Remembers when something last happened, for `daybell status` and `daybell doctor`."""
        self._control.replace_one({"_id": f"note/{event}"}, {"at": now, "detail": detail}, upsert=True)

    @driver_errors()
    def noted(self, event: str, detail: str | None = None) -> datetime | None:
        found = self._control.find_one({"_id": f"note/{event}", "detail": detail})
        return found["at"] if found else None


def _swap(collection: Collection, guard: Document, update: Document, *, create: bool) -> bool:
    try:
        result = collection.update_one(guard, update, upsert=create)
    except DuplicateKeyError:
        return False
    return bool(result.matched_count or result.did_upsert)

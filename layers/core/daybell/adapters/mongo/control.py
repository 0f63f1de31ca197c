"""NotificationControl: the state that all invocations share, such as pauses and the rate limit. No user is in it."""

from collections.abc import Callable
from datetime import datetime

from pydantic import Field
from pymongo import IndexModel, WriteConcern
from pymongo.errors import DuplicateKeyError
from pymongo.read_concern import ReadConcern

from daybell.adapters.mongo.documents import (
    Collection,
    Document,
    driver_errors,
    new_revision,
    read_all,
    to_document,
    to_overwrite,
    to_update,
)
from daybell.adapters.mongo.paces import PaceStore
from daybell.domain.errors import UnreadableSwitchesError
from daybell.domain.queues import QUEUES, Queue
from daybell.domain.record import Record, StoredInstant
from daybell.domain.sending.breaker import CLOSED, UNREADABLE, Breaker
from daybell.domain.sending.rate_limit import Lane, Tick
from daybell.domain.sending.switches import EVERYTHING, Switches

_SWITCHES = {"_id": "switches"}


class BacklogNote(Record):
    """Says that a queue's consumers are still working on frames that were due at `since`."""

    since: StoredInstant
    until: StoredInstant
    holder: str | None = None
    """The invocation that has the frames, while it runs. Only it may shorten the note."""


class _Backlog(Record):
    id: str = Field(alias="_id")
    notes: list[BacklogNote]


class ControlStore:
    NAME = "NotificationControl"
    INDEXES: tuple[IndexModel, ...] = ()

    def __init__(self, collection: Collection) -> None:
        self._control = collection
        # The rate limit doesn't wait for a majority, which would make consumers that compete for a permit retry
        # over and over. The cost is that a failover can forget one second's permits. Nor do the circuit
        # breakers wait, since each moment before the others see one open can cost pushes.
        self._quick = collection.with_options(
            write_concern=WriteConcern(w=1), read_concern=ReadConcern("local")
        )
        self.paces = PaceStore(self._quick)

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
    def note_restored(self, until: datetime) -> None:
        self._control.update_one(_SWITCHES, {"$set": {"restoredUntil": until}}, upsert=True)

    @driver_errors()
    def breaker(self, provider: str) -> Breaker:
        return _parse_breaker(self._quick.find_one({"_id": f"breaker/{provider}"}))

    @driver_errors()
    def change_breaker(self, provider: str, change: Callable[[Breaker], Breaker]) -> Breaker | None:
        """Returns the breaker as stored, or None if `change` left it alone. A lost race is tried again."""
        key = {"_id": f"breaker/{provider}"}
        while True:
            document = self._quick.find_one(key)
            seen = _parse_breaker(document)
            if (changed := change(seen)) == seen:
                return None
            guard = key | {"revision": {"$eq": (document or {}).get("revision")}}
            update = to_update(changed.model_dump() | {"revision": new_revision()})
            if _compare_and_set(self._quick, guard, update, create=document is None):
                return changed

    @driver_errors()
    def note_backlog(self, queue: Queue, note: BacklogNote, replacing: str, now: datetime) -> None:
        """Adds a note in place of that holder's. It drops those that have run out, or that it makes needless."""
        needless: list[Document] = [{"$lte": ["$$this.until", now]}, {"$eq": ["$$this.holder", replacing]}]
        if not note.holder:
            is_covered = [{"$gte": ["$$this.since", note.since]}, {"$lte": ["$$this.until", note.until]}]
            needless.append({"$and": [{"$not": "$$this.holder"}, *is_covered]})
        stored = {"$cond": [{"$isArray": "$notes"}, "$notes", []]}
        kept = {"$filter": {"input": stored, "cond": {"$not": {"$or": needless}}}}
        notes = {"$concatArrays": [kept, [to_document(note)]]}
        self._quick.update_one({"_id": f"backlog/{queue}"}, [{"$set": {"notes": notes}}], upsert=True)

    @driver_errors()
    def backlogs(self, now: datetime) -> dict[Queue, datetime]:
        """For each queue whose consumers are behind, returns when the oldest frame in their hands was due."""
        queues = {f"backlog/{queue}": queue for queue in QUEUES}
        stored = read_all(_Backlog, self._quick.find({"_id": {"$in": list(queues)}})).records
        current = {
            queues[each.id]: [note.since for note in each.notes if now < note.until] for each in stored
        }
        return {queue: min(instants) for queue, instants in current.items() if instants}

    @driver_errors()
    def server_time(self) -> datetime:
        db = self._control.database
        time: datetime = db.command("hello", codec_options=db.codec_options)["localTime"]
        return time

    @driver_errors()
    def last_tick(self, lane: Lane) -> Tick | None:
        return next(iter(read_all(Tick, self._quick.find({"_id": f"lane/{lane.name}"})).records), None)

    @driver_errors()
    def replace_tick(self, lane: Lane, seen: Tick | None, tick: Tick) -> bool:
        """Returns False if the lane's tick is no longer `seen`. With None, it overwrites whatever is there."""
        guard = {"_id": f"lane/{lane.name}"} | (
            seen.model_dump(exclude={"right_of_way", "number"}) if seen else {}
        )
        update = {"$set": to_document(tick)} if seen else to_overwrite(tick)
        return _compare_and_set(self._quick, guard, update, create=seen is None)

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

    @driver_errors()
    def archived_up_to(self, collection: str) -> str:
        """Returns the id of the last document whose outcome has been copied to the day logs, or "" at first."""
        return str((self._control.find_one({"_id": f"archive/{collection}"}) or {}).get("lastId", ""))

    @driver_errors()
    def note_archived(self, collection: str, last_id: str) -> None:
        self._control.update_one({"_id": f"archive/{collection}"}, {"$max": {"lastId": last_id}}, upsert=True)

    def _switches_or_reset(self, category: str, to: Switches) -> Switches:
        """Only a command for everything may reset them, as only that says what becomes of every category."""
        try:
            return self.switches()
        except UnreadableSwitchesError:
            if category != EVERYTHING:
                raise
        self._control.update_one(_SWITCHES, to_overwrite(to))
        return to


def _parse_breaker(document: Document | None) -> Breaker:
    return next(iter(read_all(Breaker, [document]).records), UNREADABLE) if document else CLOSED


def _compare_and_set(collection: Collection, guard: Document, update: Document, *, create: bool) -> bool:
    try:
        result = collection.update_one(guard, update, upsert=create)
    except DuplicateKeyError:
        return False
    return bool(result.matched_count or result.did_upsert)

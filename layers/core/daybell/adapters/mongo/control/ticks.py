"""Expo's rate limit: the latest tick that has been booked on each lane."""

from daybell.adapters.mongo.damage import readable
from daybell.adapters.mongo.documents import Collection, driver_errors, to_document, to_overwrite
from daybell.adapters.mongo.guarded_updates import compare_and_set
from daybell.domain.limits.rate_limit import Lane, Tick


class TickStore:
    def __init__(self, collection: Collection) -> None:
        self._control = collection

    @driver_errors()
    def last(self, lane: Lane) -> Tick | None:
        return next(
            iter(readable(Tick.model_validate, self._control.find({"_id": f"lane/{lane.name}"}))), None
        )

    @driver_errors()
    def replace(self, lane: Lane, seen: Tick | None, tick: Tick) -> bool:
        """Returns False if the lane's tick is no longer `seen`. None stands for one that is missing or unreadable."""
        key = {"_id": f"lane/{lane.name}"}
        if seen:
            guard = key | seen.model_dump(exclude={"next_in_line", "number", "throttled_at"})
            return compare_and_set(self._control, guard, {"$set": to_document(tick)}, create=False)
        if self._control.update_one(key, {"$setOnInsert": to_document(tick)}, upsert=True).did_upsert:
            return True
        return not self.last(lane) and compare_and_set(self._control, key, to_overwrite(tick), create=False)

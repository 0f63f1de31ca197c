"""What devices have armed. It is a field of the device's document, so a push reads it at no extra cost."""

from collections.abc import Collection as Many
from collections.abc import Iterator
from datetime import datetime

from pymongo import IndexModel

from daybell.adapters.mongo import carried_events
from daybell.adapters.mongo.damage import Damage, QueryResult, read_all
from daybell.adapters.mongo.documents import Collection, Document, driver_errors, new_revision, to_document
from daybell.domain.messages.events import Event
from daybell.domain.users.armed import NOT_REVIEWED, Armed
from daybell.domain.users.device import Device

REVIEWED_AT, REPORT_AT = "alarms.reviewedAt", "alarms.reportAt"
HAS_STALE: Document = {"alarms.alarms.outdatedBy": {"$exists": True}}
BY_STALENESS = dict.fromkeys(("active", REVIEWED_AT), 1)
INDEXES = (
    IndexModel(REVIEWED_AT, name="alarms_to_review", sparse=True),
    IndexModel(REPORT_AT, name="alarms_to_report", sparse=True),
    IndexModel(list(BY_STALENESS.items()), name="stale_alarms", partialFilterExpression=HAS_STALE),
)


class ArmedStore:
    def __init__(self, devices: Collection, damage: Damage) -> None:
        self._devices = devices
        self._damage = damage

    @driver_errors()
    def save(self, key: str, read: Device, armed: Armed, event: Event | None = None) -> bool:
        """Returns False if the device has been retired, has a new token or has had its alarms written since."""
        unchanged = {
            "_id": key,
            "active": True,
            "fingerprint": read.fingerprint,
            "alarms.revision": (read.alarms and read.alarms.revision) or {"$not": {"$type": "string"}},
        }
        update = {"$set": {"alarms": to_document(armed.changed(revision=new_revision()))}}
        return bool(self._devices.update_one(unchanged, update | carried_events.adding(event)).matched_count)

    @driver_errors()
    def mark_for_review(self, user_ids: Many[str]) -> None:
        """The new revision stops a review that read the user before their change."""
        if user_ids:
            self._devices.update_many(
                {"userId": {"$in": list(user_ids)}, REVIEWED_AT: {"$exists": True}},
                {"$set": {REVIEWED_AT: NOT_REVIEWED, "alarms.revision": new_revision()}},
                hint="by_user",
            )

    def to_report(self, by: datetime, page: int) -> Iterator[list[Device]]:
        return self._damage.pages(lambda skip: self._earliest(REPORT_AT, by, page, skip))

    def last_reviewed_by(self, instant: datetime, page: int) -> Iterator[list[Device]]:
        return self._damage.pages(lambda skip: self._earliest(REVIEWED_AT, instant, page, skip))

    @driver_errors()
    def _earliest(self, field: str, by: datetime, limit: int, skip: int) -> QueryResult[Device]:
        found = self._devices.find(
            {field: {"$lte": by}, "active": True}, sort=[(field, 1)], limit=limit, skip=skip
        )
        return read_all("device", Device.model_validate, found)

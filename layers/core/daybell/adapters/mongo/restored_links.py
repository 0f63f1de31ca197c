"""What the preparation of a restored database does to caregivers' links. It works on damaged users too."""

from collections.abc import Iterable
from typing import NamedTuple

from pymongo import UpdateOne

from daybell.adapters.mongo.database import Database
from daybell.adapters.mongo.documents import PORTION, Document, driver_errors, new_revision
from daybell.adapters.mongo.users import UserStore


class LinkId(NamedTuple):
    user_id: str
    caregiver_id: str


class RestoredLinks:
    def __init__(self, db: Database) -> None:
        self._users = db.collection(UserStore.NAME)

    def with_rights(self) -> set[LinkId]:
        """Returns also those whose rights were withdrawn. It reads all users, a portion at a time."""
        found, after = set[LinkId](), ""
        while users := self._portion_after(after):
            found.update(
                LinkId(user["_id"], link.get("caregiverId", ""))
                for user in users
                if isinstance(user.get("caregivers"), list)
                for link in user["caregivers"]
                if isinstance(link, dict) and ("can" in link or link.get("rightsWithdrawn"))
            )
            after = users[-1]["_id"]
        return found

    def withdraw_rights(self, links: Iterable[LinkId]) -> None:
        update = {"$unset": {"caregivers.$.can": True}, "$set": {"caregivers.$.rightsWithdrawn": True}}
        self._write((link, update) for link in links)

    def remove(self, links: Iterable[LinkId]) -> None:
        self._write((link, {"$pull": {"caregivers": {"caregiverId": link.caregiver_id}}}) for link in links)

    @driver_errors()
    def _portion_after(self, user_id: str) -> list[Document]:
        """A filter on the links could pass millions of users in one query, and time out."""
        query = {"_id": {"$gt": user_id}}
        return list(self._users.find(query, ["caregivers"], sort=[("_id", 1)], limit=PORTION))

    @driver_errors()
    def _write(self, updates: Iterable[tuple[LinkId, Document]]) -> None:
        writes = [
            UpdateOne(
                {"_id": link.user_id, "caregivers.caregiverId": link.caregiver_id},
                update | {"$set": update.get("$set", {}) | {"revision": new_revision()}},
            )
            for link, update in updates
        ]
        if writes:
            self._users.bulk_write(writes, ordered=False)

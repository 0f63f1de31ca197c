"""Finds out whether any user's reminder or notification needs a template."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta

from daybell.adapters.mongo.documents import Collection, driver_errors
from daybell.adapters.mongo.messages import MessageStore
from daybell.adapters.mongo.notification_requests import NotificationRequestStore
from daybell.adapters.mongo.recent_messages import BY_DATE
from daybell.adapters.mongo.users import UserStore
from daybell.domain.messages.kinds import Kind
from daybell.domain.messages.message import Status
from daybell.domain.time.schedule import DAY

_LONGEST_WAIT = timedelta(days=2)
"""A notification that is due can wait out quiet hours, and then its late limit."""

_LATEST_CHECKED = 1000
"""After a campaign, reading the messages of all its notifications would outlast the request."""


class TemplateUses:
    def __init__(self, collection: Callable[[str], Collection]) -> None:
        self._collection = collection

    @driver_errors()
    def by_a_reminder(self, name: str) -> bool:
        return self._collection(UserStore.NAME).find_one({"reminders.template": name}, ["_id"]) is not None

    @driver_errors()
    def by_an_override(self, name: str, labels: Iterable[str]) -> bool:
        """Takes the labels of the defaults. An override of a deleted one rings nothing."""
        wanted = {"overrides": {"$elemMatch": {"values.template": name, "label": {"$in": list(labels)}}}}
        return self._collection(UserStore.NAME).find_one(wanted, ["_id"]) is not None

    @driver_errors()
    def by_a_coming_notification(self, name: str, now: datetime) -> bool:
        """One is coming until it is due, and then for as long as one of its messages is pending."""
        requests = self._collection(NotificationRequestStore.NAME)
        wanted = {"content.template": name, "cancelledAt": None}
        if requests.find_one(wanted | {"planAt": {"$gt": now}}, ["_id"]):
            return True
        since = now - _LONGEST_WAIT
        due = requests.find(
            wanted | {"planAt": {"$gte": since}},
            ["userId", "label"],
            sort=[("planAt", -1)],
            limit=_LATEST_CHECKED,
        )
        # Every date that some zone has had since.
        dates = [str(since.date() + days * DAY) for days in range(-1, _LONGEST_WAIT.days + 2)]
        pending = {"localDate": {"$in": dates}, "kind": Kind.NOTIFICATION, "status": Status.PENDING}
        users: defaultdict[str, list[str]] = defaultdict(list)
        for each in due:
            users[str(each.get("label"))].append(str(each.get("userId")))
        messages = self._collection(MessageStore.NAME)
        return any(
            messages.find_one(pending | {"userId": {"$in": ids}, "label": label}, ["_id"], sort=BY_DATE)
            for label, ids in users.items()
        )

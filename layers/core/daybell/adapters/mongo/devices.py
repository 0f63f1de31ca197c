"""NotificationToken: one document for each device, so a change of token is a single atomic write."""

from collections.abc import Collection as Many
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from pymongo import IndexModel, UpdateOne
from pymongo.errors import DuplicateKeyError

from daybell.adapters.mongo import armed, carried_events
from daybell.adapters.mongo.damage import Damage, QueryResult, read_all, readable
from daybell.adapters.mongo.documents import Collection, Document, driver_errors, keys_of, to_overwrite
from daybell.domain.errors import NotLoggedInError
from daybell.domain.messages.events import EventType, new_event_id
from daybell.domain.messages.message import Message
from daybell.domain.providers import ProviderName, is_direct
from daybell.domain.users.device import AWAITING_THE_PHONE, ActiveDevices, Device, Retirement

NATIVE_ONLY = {"active": True, "token": None}
_AWAITING_THE_PHONE = {"active": False, "retiredReason": {"$in": AWAITING_THE_PHONE}}

MOST_LISTED = 50
"""A login leaves a user 30 devices at most. An import, or an earlier release, can have stored any number."""


class StoredDevice(Device):
    """A device with the two fields that only imports use. A login clears both."""

    imported: bool | None = None
    arrived_retired: bool | None = None
    """It was inactive in the file. That doesn't mean a dead token: old systems keep such a row for each reinstall."""


class DeviceStore:
    NAME = "NotificationToken"
    INDEXES = (
        IndexModel("userId", name="by_user"),
        IndexModel(
            "fingerprint",
            name="one_owner",
            # guard: one-owner-index
            unique=True,
            partialFilterExpression={"active": True},
        ),
        IndexModel(
            "nativeFingerprint",
            name="one_native_owner",
            unique=True,
            partialFilterExpression={"active": True, "nativeFingerprint": {"$exists": True}},
        ),
        IndexModel("native.provider", name="native_only", partialFilterExpression=NATIVE_ONLY),
        carried_events.INDEX,
        *armed.INDEXES,
    )

    def __init__(self, collection: Collection, damage: Damage) -> None:
        self._tokens = collection
        self._damage = damage

    def get(self, user_id: str, device_id: str) -> Device | None:
        """Returns None also for a device that can't be read, so that registering it again repairs it."""
        return next(iter(self.get_many([(user_id, device_id)]).records), None)

    @driver_errors()
    def get_many(self, devices: Iterable[tuple[str, str]]) -> QueryResult[Device]:
        """Takes (user id, device id) pairs."""
        keys = list({device_key(*device) for device in devices})
        return read_all(
            "device",
            Device.model_validate,
            self._tokens.find({"_id": {"$in": keys}}, batch_size=len(keys) + 1),
        )

    @driver_errors()
    def of_user(self, user_id: str) -> list[Device]:
        return listed(readable(Device.model_validate, self._tokens.find({"userId": user_id})))

    @driver_errors()
    def page(self, user_id: str, after: str, limit: int) -> list[Device]:
        query = keys_of(user_id, after)
        return readable(Device.model_validate, self._tokens.find(query, sort=[("_id", 1)], limit=limit))

    @driver_errors()
    def of_users(self, user_ids: Many[str]) -> QueryResult[Device]:
        return read_all(
            "device",
            Device.model_validate,
            self._tokens.find({"userId": {"$in": list(user_ids)}}, hint="by_user"),
        )

    @driver_errors()
    def active(self, user_ids: Many[str]) -> QueryResult[Device]:
        """A device whose `active` is damaged is among the unreadable ones."""
        query = {"userId": {"$in": list(user_ids)}, "active": {"$ne": False}}
        found = self._tokens.find(query, hint="by_user", batch_size=MOST_LISTED * len(user_ids))
        return read_all("device", Device.model_validate, found)

    def to_ring(self, user_ids: Many[str]) -> ActiveDevices:
        """Like `active`, for the pipeline. Those that can't be read are set aside."""
        read = self.active(user_ids)
        self._damage.report(read.kind, len(read.unreadable_ids))
        return ActiveDevices(read.records, incomplete=set(map(owner_of, read.unreadable_ids)))

    @driver_errors()
    def count_active(self, platform: str | None, direct: Many[str], limit: int) -> int:
        """Counts the platform's devices that go through Expo or, for one of the `direct` providers, its own."""
        through_expo = {"platform": platform} | ({"$nor": list(map(_reached_by, direct))} if direct else {})
        own = _reached_by(platform) if platform in direct else through_expo
        return self._tokens.count_documents({"active": True} | own, limit=limit, hint="one_owner")

    @driver_errors()
    def retire_other_owner(self, device: Device, *, with_event: bool) -> list[str]:
        """Returns the keys of the devices that had this one's tokens."""
        others = {"active": True, "_id": {"$ne": device_key(device.user_id, device.device_id)}}
        tokens = {"fingerprint": device.fingerprint, "nativeFingerprint": device.native_fingerprint}
        update = _retired(Retirement.TOKEN_MOVED, device.last_seen_at, with_event=with_event)
        owners = [
            self._tokens.find_one_and_update(others | {name: value}, update, ["_id"])
            for name, value in tokens.items()
            if value
        ]
        return [owner["_id"] for owner in owners if owner]

    @driver_errors()
    def save(self, device: Device, *, only_if_logged_in: bool = False, keeps_alarms: bool = False) -> bool:
        """Returns False if another active device has one of its tokens."""
        query: Document = {"_id": device_key(device.user_id, device.device_id)}
        if only_if_logged_in:
            query["$or"] = [{"active": True}, _AWAITING_THE_PHONE]
        update = _overwriting(device, keeps_alarms=keeps_alarms)
        try:
            result = self._tokens.update_one(query, update, upsert=not only_if_logged_in)
        except DuplicateKeyError:
            return False
        if only_if_logged_in and not result.matched_count:
            raise NotLoggedInError
        return True

    @driver_errors()
    def save_if_it_continues(self, device: Device) -> bool:
        """Returns False, and stores nothing, unless it has stayed active with the same tokens."""
        unchanged = {
            "_id": device_key(device.user_id, device.device_id),
            "active": True,
            "activeSince": device.active_since,
            "fingerprint": device.fingerprint,
            "nativeFingerprint": device.native_fingerprint,
        }
        return bool(self._tokens.update_one(unchanged, _overwriting(device, keeps_alarms=True)).matched_count)

    @driver_errors()
    def log_out_retired(self, user_id: str, device_id: str) -> None:
        """Keeps a device that was already retired from coming back from the background."""
        query = {"_id": device_key(user_id, device_id)} | _AWAITING_THE_PHONE
        self._tokens.update_one(query, {"$set": {"retiredReason": Retirement.LOGGED_OUT}})

    @driver_errors()
    def retire(
        self, user_id: str, device_id: str, reason: Retirement, now: datetime, *, with_event: bool
    ) -> None:
        active = {"_id": device_key(user_id, device_id), "active": True}
        self._tokens.update_one(active, _retired(reason, now, with_event=with_event))

    @driver_errors()
    def retire_recipients(
        self, messages: Sequence[Message], reason: Retirement, now: datetime, *, with_event: bool
    ) -> int:
        """Retires the tokens that the messages went to, unless registered again since. Returns how many."""
        writes = [
            UpdateOne(_recipient(message), _retired(reason, now, with_event=with_event))
            for message in messages
        ]
        return self._tokens.bulk_write(writes, ordered=False).modified_count if writes else 0

    @driver_errors()
    def drop_native_tokens(self, messages: Sequence[Message]) -> None:
        """Removes the native tokens that the messages went to, from the devices that Expo can still reach."""
        update = {"$unset": {"native": True, "nativeFingerprint": True}}
        if writes := [UpdateOne(_recipient(m) | {"token": {"$exists": True}}, update) for m in messages]:
            self._tokens.bulk_write(writes, ordered=False)

    @driver_errors()
    def remember_projects(self, projects: Mapping[Device, str]) -> None:
        writes = [
            UpdateOne(
                {"_id": device_key(device.user_id, device.device_id), "fingerprint": device.fingerprint},
                {"$set": {"project": project}},
            )
            for device, project in projects.items()
        ]
        if writes:
            self._tokens.bulk_write(writes, ordered=False)

    @driver_errors()
    def delete_earliest_retired(self, user_id: str, keep: int) -> None:
        """Deletes all but the `keep` that were retired last. One whose event isn't published yet stays for now."""
        retired = {"userId": user_id, "active": False}
        order = [("retiredAt", -1), ("lastSeenAt", -1), ("_id", -1)]
        earliest = self._tokens.find(retired, ["_id"], sort=order, skip=keep, hint="by_user")
        if keys := [each["_id"] for each in earliest]:
            self._tokens.delete_many(retired | {"_id": {"$in": keys}, carried_events.AT: {"$exists": False}})

    @driver_errors()
    def delete_of(self, user_id: str) -> None:
        self._tokens.delete_many({"userId": user_id})


def listed(devices: Iterable[Device]) -> list[Device]:
    """Returns a user's devices in the order of their ids. Of too many, it leaves out the earliest retired."""
    latest = sorted(devices, key=lambda each: (each.active, each.retired_at or each.last_seen_at))
    return sorted(latest[-MOST_LISTED:], key=lambda each: each.device_id)


def device_key(user_id: str, device_id: str) -> str:
    return f"{user_id}/{device_id}"  # neither id can hold a slash


def owner_of(key: object) -> str:
    """Returns the user id in a device's key. It is all that is known of a device that can't be read."""
    return str(key).partition("/")[0]


def _overwriting(device: Device, *, keeps_alarms: bool) -> Document:
    return to_overwrite(StoredDevice(**vars(device)), exclude={"alarms"} if keeps_alarms else None)


def _reached_by(provider: str | None) -> Document:
    """Matches the devices whose `native_provider` this is."""
    return {"native.provider": provider} | (
        {"platform": {"$ne": "ios"}} if provider == ProviderName.FCM else {}
    )


def _recipient(message: Message) -> Document:
    """Matches the device while it has the token that the message went to, and hasn't registered again since."""
    return {
        "_id": device_key(message.user_id, message.device_id),
        "active": True,
        "nativeFingerprint" if is_direct(message.provider) else "fingerprint": message.fingerprint,
        # guard: spare-a-new-registration
        "lastSeenAt": {"$lte": message.sent_at},
    }


def _retired(reason: Retirement, now: datetime, *, with_event: bool) -> list[Document]:
    """The event takes its ids from the document, because a login doesn't know whose token it takes."""
    fields: Document = {"active": False, "retiredAt": now, "retiredReason": reason, "alarms": "$$REMOVE"}
    if with_event:
        event = {"id": new_event_id(), "type": EventType.RETIRED, "at": now, "reason": reason}
        event |= {"userId": "$userId", "deviceId": "$deviceId"}
        fields[carried_events.FIELD] = {
            "$concatArrays": [{"$ifNull": [f"${carried_events.FIELD}", []]}, [event]]
        }
    return [{"$set": fields}]

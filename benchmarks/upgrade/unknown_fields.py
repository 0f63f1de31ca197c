"""Shows what a version does to stored fields that it doesn't know. This is reported, and not judged."""

from benchmarks.upgrade.kinds import Db
from benchmarks.upgrade.story import Api, Story

_PLACES = {
    "reminder": ("NotificationUser", "_id", "reminders.0.fromTheFuture"),
    "schedule": ("NotificationUser", "_id", "reminders.0.schedule.fromTheFuture"),
    "device": ("NotificationToken", "userId", "fromTheFuture"),
}


def unknown_fields_kept(story: Story, api: Api, db: Db, user_id: str) -> dict[str, bool]:
    """Adds a field to a reminder, its schedule and a device, and says which survive two ordinary writes.

    The writes are a new reminder beside that one, and the same device registering again.
    """
    account = story.sign_up(api, user_id)
    account.remind("first", {"times": ["00:00"]})
    for collection, owner, field in _PLACES.values():
        db[collection].update_one({owner: user_id}, {"$set": {field: True}})
    account.remind("second", {"times": ["00:00"]})
    account.register("phone")
    return {
        place: db[collection].find_one({owner: user_id, field: True}) is not None
        for place, (collection, owner, field) in _PLACES.items()
    }

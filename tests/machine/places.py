"""Every place at which the machine aims a fault. test_places.py shows that a fault fires at each of them.

When a call to the database is renamed, or its order changes, this is the only file to update.
"""

from enum import Enum, unique


@unique
class Place(Enum):
    """A function, one of its calls, and optionally which call of that name it is: 2 for the second.

    A call is named `Broker.<method>`, `Expo.<method>`, or by a collection and the driver's method.
    """

    API_WRITES_USER = "api", "User.bulk_write"
    API_RETIRES_OTHER_OWNER = "api", "Token.find_one_and_update"
    API_WRITES_DEVICE = "api", "Token.update_one"
    API_WRITES_DEVICE_AGAIN = "api", "Token.update_one", 2
    """After its token has been taken from another owner."""
    API_READS_DEVICES = "api", "Token.find"
    API_READS_MESSAGES = "api", "Message.find"
    API_ERASES_MESSAGES = "api", "Message.delete_many"
    API_ENQUEUES = "api", "Broker.enqueue"
    API_STORES_ANSWER = "api", "User.update_one"

    CONSUMER_WRITES_SEND_STATE = "consumer", "User.bulk_write"
    CONSUMER_BOOKS_PERMIT = "consumer", "Control.update_one"
    CONSUMER_FIRST_COMMITS = "consumer", "Message.bulk_write"
    """This is the claim, unless the consumer skips or postpones a message first."""
    CONSUMER_SENDS = "consumer", "Expo.send"
    CONSUMER_STORES_REVIEW = "consumer", "Watch.bulk_write"
    CONSUMER_PLANS_FOLLOW_UP = "consumer", "Message.insert_many"

    CREATOR_READS_DEVICES = "creator", "Token.find"
    CREATOR_INSERTS_MESSAGES = "creator", "Message.insert_many"
    CREATOR_ADVANCES_CURSOR = "creator", "User.bulk_write"

    SWEEPER_COMMITS = "sweeper", "Message.bulk_write"
    SWEEPER_ENQUEUES = "sweeper", "Broker.enqueue"
    SWEEPER_REMOVES_EVENTS = "sweeper", "Outbox.bulk_write"

    RECEIPTS_ASKS_EXPO = "receipts", "Expo.receipts"
    RECEIPTS_RETIRES_TOKENS = "receipts", "Token.bulk_write"
    RECEIPTS_COUNTS_FAILURES = "receipts", "Counter.bulk_write"

    def __init__(self, function, call, nth=1):
        self.function, self.call, self.nth = function, call, nth

    def __repr__(self):
        return str(self)


LOOP_PLACES = (
    Place.API_STORES_ANSWER,
    Place.CONSUMER_STORES_REVIEW,
    Place.CONSUMER_PLANS_FOLLOW_UP,
    Place.SWEEPER_REMOVES_EVENTS,
)
"""Only the stories of loop_machine.py reach these."""

NUMBERED_CALLS = {"api": 16, "consumer": 16, "creator": 11, "sweeper": 29, "receipts": 26}
"""A fault can also be aimed at a call by its number, and this is how many of each function's calls it can reach.

It is a few more than a plain invocation makes, because one that meets a conflict or an outage makes more.
"""

LOOP_NUMBERED_CALLS = {"api": 20, "consumer": 12}
"""The same for loop_machine.py, whose requests also update a watch, and whose consumer reviews one."""

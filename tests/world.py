"""The pipeline under a virtual clock, on real MongoDB and the real Expo SDK, with words for telling a story."""

from datetime import UTC, datetime, timedelta

from daybell import wiring
from daybell.local.aws import gateway
from daybell.local.aws.delay_queue import DelayQueue
from daybell.local.aws.runtime import set_up_database
from daybell.local.sandbox import Sandbox
from daybell.local.simulate.simulation import VIRTUAL_TIME_SETTINGS, Simulation, VirtualClock
from daybell.settings import Settings

COLLECTIONS = [
    "User",
    "Token",
    "Counter",
    "Message",
    "Watch",
    "Log",
    "Request",
    "Event",
    "Broadcast",
    "Control",
    "Template",
    "Total",
]


def at(text):
    """`2027-01-15T09:00` or, on that date, `09:00`. UTC."""
    return datetime.fromisoformat(text if "T" in text else f"2027-01-15T{text}").replace(tzinfo=UTC)


def token(name):
    return f"ExponentPushToken[{name}]"


class World:
    def __init__(self, uri, *, start="00:00", clock=None, broker=None, bus=None, **settings):
        self.clock = clock or VirtualClock(at(start))
        self.queue = DelayQueue()
        self.sandbox = Sandbox(self.clock.now)
        self.sandbox.start()
        settings = Settings(mongo_uri=uri, expo_url=self.sandbox.url, **VIRTUAL_TIME_SETTINGS | settings)
        broker = broker or (None if settings.broker_urls else self.queue)
        self.services = wiring.build(settings, clock=self.clock, broker=broker, bus=bus)
        set_up_database(self.services)
        self.simulation = Simulation(self.services, self.queue)
        for name in COLLECTIONS:
            self.collection(name).delete_many({"_id": {"$ne": "schema"}})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.services.close()
        self.sandbox.stop()

    def collection(self, name):
        return self.services.db.collection(f"Notification{name}")

    def new_invocation(self, seconds=120):
        return self.services.start_invocation(timedelta(seconds=seconds))

    def call(self, method, path, body=None, **options):
        return gateway.call(self.services, method, path, body, **options)

    def ok(self, method, path, body=None, *, user="u1"):
        """As `user`'s app, under /v1/me. Returns the body of an answer that must be a success."""
        status, answer = self.call(method, f"/v1/me{path}", body, user=user)
        assert status in (200, 204), answer
        return answer

    def admin(self, method, path, body=None):
        """As an operator, under /v1/admin. Returns the body of an answer that must be a success."""
        status, answer = self.call(method, f"/v1/admin{path}", body)
        assert status in (200, 204), answer
        return answer

    def tag(self, user="u1", **tags):
        status, answer = self.call("PATCH", f"/v1/users/{user}", {"tags": tags})
        assert status == 200, answer
        return answer["tags"]

    def register(self, user="u1", device="d1", zone="UTC", **fields):
        body = {"token": token(f"{user}-{device}"), "timezone": zone} | fields
        return self.ok("PUT", f"/devices/{device}", body, user=user)

    def remind(self, *times, user="u1", label="lunch", **fields):
        text = {} if "template" in fields else {"title": "Lunch time"}
        body = {"category": "meal", "schedule": {"times": times}} | text | fields
        return self.ok("PUT", f"/reminders/{label}", body, user=user)

    def patch(self, user="u1", **fields):
        return self.ok("PATCH", "", fields, user=user)

    def crowd(self, size, *times, **fields):
        """Users u0, u1, ... with one device and one reminder each."""
        for number in range(size):
            self.register(f"u{number}")
            self.remind(*times, user=f"u{number}", **fields)

    def run_until(self, text):
        self.simulation.run_until(at(text))

    def messages(self, user="u1"):
        """Oldest first."""
        return self.ok("GET", "/messages?limit=1000", user=user)["items"][::-1]

    def outcomes(self, user="u1"):
        return [(message["status"], message["reason"]) for message in self.messages(user)]

    def devices(self, user="u1"):
        return {device["deviceId"]: device for device in self.ok("GET", "/devices", user=user)["items"]}

    def pushes(self):
        return [accepted.push for accepted in self.sandbox.accepted]

    def tally(self):
        """How many of all users' messages have each reason or, without one, each status."""
        rows = self.collection("Message").aggregate([{"$sortByCount": {"$ifNull": ["$reason", "$status"]}}])
        return {row["_id"]: row["count"] for row in rows}

    def requests(self):
        """The requests to send that Expo has seen, without the probes."""
        return [each for each in self.sandbox.answered if each.route == "send" and not each.is_probe]

    def rung_at(self):
        """The minute of each push that Expo accepted."""
        return [accepted.at.replace(second=0, microsecond=0) for accepted in self.sandbox.accepted]

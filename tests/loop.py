"""A world with a bus, and words for stories of answers, follow-ups and escalations."""

from daybell.local.aws.bus import LocalBus
from tests.world import World

TODAY = "2027-01-15"
CHANGES = ("reminder.changed", "reminder.deleted", "user.changed", "caregiver.unlinked")


class Loop(World):
    def __init__(self, uri, *, start="07:00", **options):
        super().__init__(
            uri, start=start, **({} if "event_bus" in options else {"bus": LocalBus()}) | options
        )

    def backend(self, method, path, body=None, *, user="u1"):
        status, answer = self.call(method, f"/v1/users/{user}{path}", body)
        assert status in (200, 204), answer
        return answer

    def refusal(self, method, path, body=None, *, user="u1"):
        status, answer = self.call(method, f"/v1/users/{user}{path}", body)
        return status, answer["errors"][0]["code"] if status >= 400 else None

    def pill(self, *times, every=None, repeats=3, escalate=None, **fields):
        follow_up = {"followUp": {"everyMinutes": every, "times": repeats}} if every else {}
        body = (
            {"category": "safety", "title": "Warfarin", "escalateAfterMinutes": escalate} | follow_up | fields
        )
        return self.remind(*times or ["08:00"], label="pill", **body)

    def drug(self, label, *times, dose="1 tablet", **fields):
        """A member of the group `morning`, whose title is its label in capitals."""
        body = {"category": "safety", "title": label.upper(), "group": "morning", "dose": dose} | fields
        return self.remind(*times or ["08:00"], label=label, **body)

    def named(self):
        """Each push as its minute, its label and a group's labels: `08:00 morning a,b`."""
        about = ((each.at, each.push["data"]["daybell"]) for each in self.sandbox.accepted)
        return [f"{at:%H:%M} {own['label']} {','.join(own.get('labels', ()))}".strip() for at, own in about]

    def shown(self, field, first=TODAY, last=None):
        return [each[field] for each in self.occurrences(first, last)]

    def add_caregiver(self, caregiver="leo", name="Mum", **device):
        self.register(caregiver, **device)
        self.backend("PUT", f"/caregivers/{caregiver}", {"name": name})

    def allow(self, *can, caregiver="leo", user="u1", **fields):
        return self.backend(
            "PUT", f"/caregivers/{caregiver}", {"name": "Mum", "can": can} | fields, user=user
        )

    def answer(self, slot="08:00", state="done", day=TODAY, label="pill", method="PUT", **body):
        self.ok(method, f"/reminders/{label}/{state}/{day}" + (f"/{slot}" if slot else ""), body or None)

    def undo(self, slot="08:00", state="done", day=TODAY, label="pill", given_at=None):
        path = f"/reminders/{label}/{state}/{day}" + (f"/{slot}" if slot else "")
        self.ok("DELETE", path + (f"?givenAt={given_at}" if given_at else ""))

    def snooze_latest(self, minutes):
        id_ = self.pushes()[-1]["data"]["daybell"]["messageId"]
        return self.ok("POST", f"/messages/{id_}/snooze", {"minutes": minutes})

    def alarms(self, device="d1", user="u1"):
        return self.ok("GET", f"/devices/{device}/alarms", user=user)["items"]

    def arm(self, device="d1", alarms=None, user="u1"):
        """Reports these alarms as armed, or all that are listed. Returns the stale ids."""
        alarms = self.alarms(device, user) if alarms is None else alarms
        armed = [{"id": each["id"], "revision": each["revision"]} for each in alarms]
        body = {"sequence": int(self.clock.now().timestamp()), "armed": armed}
        return self.ok("PUT", f"/devices/{device}/alarms", body, user=user)["stale"]

    def heard(self):
        """Each push that Expo accepted, as its minute and its kind."""
        return [f"{each.at:%H:%M} {each.push['data']['daybell']['kind']}" for each in self.sandbox.accepted]

    def rings(self):
        """The same with the day of the month, for a story of several days. Only first pushes."""
        first = (each for each in self.sandbox.accepted if each.push["data"]["daybell"]["kind"] == "reminder")
        return [f"{each.at:%d %H:%M}" for each in first]

    def coming(self, count=2):
        """The start of the pill's `next`, written like `rings`."""
        return [f"{each[8:10]} {each[11:16]}" for each in self.ok("GET", "/reminders/pill")["next"][:count]]

    def fly(self, when, zone, device="d1"):
        self.run_until(when)
        self.register(device=device, zone=zone)

    def reschedule(self, when, **schedule):
        self.run_until(when)
        self.ok("PATCH", "/reminders/pill", {"schedule": schedule})

    def operate(self, when, action, **body):
        self.run_until(when)
        assert self.call("POST", f"/v1/admin/{action}", body).status == 200

    def events(self, *types):
        """Without types, it leaves out the app's changes, with which nearly every story begins."""
        found = self.services.bus.events_since(0)
        return [
            each.detail() for each in found if (each.type in types if types else each.type not in CHANGES)
        ]

    def told(self):
        """Each event, as its minute and its type."""
        return [f"{each['at'][11:16]} {each['type']}" for each in self.events()]

    def occurrences(self, first=TODAY, last=None, query=""):
        items, cursor = [], ""
        while cursor is not None:
            path = f"/occurrences?from={first}&to={last or first}{query}" + (
                f"&cursor={cursor}" if cursor else ""
            )
            page = self.ok("GET", path)
            items, cursor = items + page["items"], page["cursor"]
        return items

    def states(self, first=TODAY, last=None):
        """Each occurrence as its slot, its state and any reason."""
        found = self.occurrences(first, last)
        return [" ".join(filter(None, (each["slot"], each["state"], each["reason"]))) for each in found]

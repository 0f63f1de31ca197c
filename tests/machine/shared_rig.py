"""Makes each change of a default, a broadcast or a user through the API and in the model, and checks every push."""

from datetime import date, timedelta

from daybell.local.aws.runtime import invoke
from tests.machine.faults import NO_FAULT, FaultInjector
from tests.machine.model import ZONES, instant_of
from tests.machine.rig import TICK
from tests.machine.safety import require
from tests.machine.shared_model import DAY, LABEL, Default, Key, Model, Person, first_date_not_begun
from tests.world import token

_REMINDER = f"/reminders/{LABEL}"


class SharedRig:
    def __init__(self, world):
        self.world, self.clock, self.model = world, world.clock, Model()
        world.simulation.all_arrive = True
        self._users_by_token = {}
        self._pushes_checked = self._texts = 0

    # The operator

    def put_default(self, slot, days_later=0):
        """A new one starts at once, and a change on the first date that hasn't begun, or each that many days later."""
        now, old = self.clock.now(), self.model.default
        earliest = first_date_not_begun(now)
        if old and old.latest_slot == slot:
            return self._store_default()
        first = (earliest if old else now.date()) + days_later * DAY
        if old is None:
            self.model.default = Default({first if days_later else date.min: slot}, self._new_text())
        elif len(old.slots) == 1 and min(old.slots) >= earliest:  # It has begun nowhere, so its start moves.
            old.slots = {first if days_later else min(old.slots): slot}
        else:
            old.move(slot, first)
        return self._store_default({"from": f"{first}"} if days_later else {})

    def reword_default(self):
        if default := self.model.default:
            default.title = self._new_text()
            self._store_default()

    def limit_default_to_the_tag(self, needs_tag):
        if default := self.model.default:
            default.needs_tag = needs_tag
            self._store_default()

    def delete_default(self):
        self.model.default = None
        self._request("DELETE", f"/v1/admin/defaults/{LABEL}")

    def put_broadcast(self, slot):
        """It is for the first date on which that time is still ahead in each of the model's zones."""
        now, id_ = self.clock.now(), self._new_text()
        has_begun = any(instant_of((now.date(), slot), zone) <= now for zone in ZONES)
        day = now.date() + has_begun * DAY
        self.model.broadcasts[id_] = day, slot
        self._request("PUT", f"/v1/admin/broadcasts/{id_}", {"title": id_, "localAt": f"{day}T{slot}"})

    def cancel_broadcast(self):
        if self.model.broadcasts:
            id_, _ = self.model.broadcasts.popitem()
            self._request("DELETE", f"/v1/admin/broadcasts/{id_}")

    # Users

    def arrive(self, user, zone):
        """Their phone reports its zone. The first time, that signs them up."""
        person = self.model.people.setdefault(user, Person(zone))
        self.model.travel(person, zone, self.clock.now())
        self._users_by_token[token(user)] = user
        # A phone's bare UTC would replace no other zone.
        body = {"token": token(user), "timezone": "Africa/Abidjan" if zone == "UTC" else zone}
        self._request("PUT", "/v1/me/devices/phone", body, user)

    def tag(self, user, days_later):
        """None removes the tag."""
        person = self._person(user)
        today = self.model.today(person, self.clock.now())
        person.tagged_from = None if days_later is None else today + days_later * DAY
        tags = {"trial": person.tagged_from and f"{person.tagged_from}"}
        self._request("PATCH", f"/v1/users/{user}", {"tags": tags})

    def patch(self, user, slot):
        """Without a slot, it changes the text."""
        person, title = self._person(user), self._new_text()
        if is_there := self.model.has_reminder(person):
            person.changed |= {"slot": slot} if slot else {"title": title}
        body = {"schedule": {"times": [slot]}} if slot else {"title": title}
        self._request("PATCH", f"/v1/me{_REMINDER}", body, user, is_there=is_there)

    def make_own(self, user, slot):
        person, title = self._person(user), self._new_text()
        person.changed, person.is_own, person.has_removed = {"slot": slot, "title": title}, True, False
        self._request("PUT", f"/v1/me{_REMINDER}", _reminder(slot, title), user)

    def delete(self, user):
        person = self._person(user)
        if self.model.has_reminder(person):
            person.changed, person.is_own, person.has_removed = {}, False, self.model.applies_to(person)
        self._request("DELETE", f"/v1/me{_REMINDER}", None, user)

    def reset(self, user):
        person = self._person(user)
        if is_there := self.model.applies_to(person):
            person.changed, person.is_own, person.has_removed = {}, False, False
        self._request("POST", f"/v1/me{_REMINDER}/reset", None, user, is_there=is_there)

    def answer(self, user):
        person = self._person(user)
        today = self.model.today(person, self.clock.now())
        if slot := self.model.slot_on(person, today):
            self.model.answered.add(Key(user, LABEL, today))
            self._request("PUT", f"/v1/me{_REMINDER}/done/{today}/{slot}", None, user)

    # The creator, and time

    def create(self, fault=NO_FAULT):
        def run_rivals(rivals):
            for rival in rivals:
                rival(self)

        injector = FaultInjector(fault, self.world.sandbox, run_rivals, lambda: False)
        injector.run(lambda services: invoke("creator", {}, services), self.world.services)

    def run_for(self, duration):
        """No change comes meanwhile, so the model as it stands judges every push."""
        self.world.simulation.run_until(self.clock.now() + duration)
        for accepted in self.world.sandbox.accepted_since(self._pushes_checked):
            self._pushes_checked += 1
            push, about = accepted.push, accepted.push["data"]["daybell"]
            day = date.fromisoformat(about["localDate"]) if about["kind"] == "reminder" else None
            key = Key(self._users_by_token[push["to"]], about["label"], day)
            broken = self.model.reasons_against(key, push["title"], accepted.at)
            require(not broken, "; ".join(broken), key, accepted.at, self.model.rings(accepted.at).get(key))
            self.model.note_push(key)
        overdue = self.model.overdue(self.clock.now())
        require(not overdue, "P3 it never rang", {key: self.model.owed[key] for key in overdue})

    def run_until_next_due(self, offset):
        """Runs until that long after the next push is due, or before it if the offset is negative."""
        now = self.clock.now()
        ahead = (due + offset - now for due, _ in self.model.owed.values() if due + offset > now)
        self.run_for(min(ahead, default=timedelta()))

    def _person(self, user):
        if user not in self.model.people:
            self.arrive(user, "UTC")
        return self.model.people[user]

    def _new_text(self):
        self._texts += 1
        return f"text-{self._texts}"

    def _store_default(self, more=None):
        default = self.model.default
        body = _reminder(default.latest_slot, default.title) | {"tag": "trial" if default.needs_tag else None}
        self._request("PUT", f"/v1/admin/defaults/{LABEL}", body | (more or {}))

    def _request(self, method, path, body=None, user=None, *, is_there=True):
        """Sends a change that the model already has."""
        status, answer = self.world.call(method, path, body, user=user)
        expected = (200, 204) if is_there else (404,)
        require(status in expected, "P4 a request got the wrong answer", method, path, body, status, answer)
        self.model.note_change(self.clock.now(), is_for_everyone=path.startswith("/v1/admin"))
        self.clock.sleep_until(self.clock.now() + TICK)


def _reminder(slot, title):
    return {"category": "meal", "title": title, "schedule": {"times": [slot]}}

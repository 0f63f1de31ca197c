"""Takes one dose a day through the real handlers, injects faults, and checks the loop's promises after each step."""

import json
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from unittest.mock import patch

from daybell.local.aws.bus import LocalBus
from daybell.local.aws.gateway import ADMIN_TOKEN, http_event
from daybell.local.aws.runtime import invoke, mq_event
from daybell.stages import publish
from tests.loop import Loop
from tests.machine.caregivers_phone import CAREGIVER, CaregiversPhone
from tests.machine.faults import NO_FAULT, Fault, FaultInjector, RigAction
from tests.machine.liveness import RECOVERY
from tests.machine.loop_model import EVERY, TIMES, Dose
from tests.machine.model import MINUTE, ZONES
from tests.machine.overtaking import ZONE_SETTLES_IN
from tests.machine.places import Place
from tests.machine.rig import TICK
from tests.machine.safety import require
from tests.world import at, token
from trials.verdict.promises import MAX_TRIES

_ESCALATE_AFTER = 25
_LATE_LIMIT = 720
_WEST = "America/Sao_Paulo"
_PHONES = (token("u1-d1"), token("leo-d1"))
"""The user's and her caregiver's. joined_alerts.py checks the pushes to others."""
_TO_THE_CAREGIVER = ("escalation", "all_clear")


class _Bus(LocalBus):
    is_down = False

    def put(self, events):
        return set() if self.is_down else super().put(events)


def new_world(uri, database):
    return Loop(uri, database=database, bus=_Bus())


class LoopRig:
    def __init__(self, world):
        self.world, self.clock = world, world.clock
        self.injectors = []
        self._answer_events = Counter()
        self._pushes_checked = 0
        self._readable_from = None
        """While an invocation runs, the index of the oldest version that it may have read."""
        world.register()
        world.register(CAREGIVER)
        world.backend("PUT", f"/caregivers/{CAREGIVER}", {"name": "Mum", "can": ["answer"]})
        self._set_up(at("08:00"))
        self._let_it_ring()

    @property
    def dose(self):
        return self._versions[-1]

    # The user

    def answer(self, state, fault=NO_FAULT, by=None):
        """None undoes it."""
        path = f"/reminders/pill/{state or 'done'}/{self.dose.due:%Y-%m-%d/%H:%M}"
        self._request(
            "PUT" if state else "DELETE", "/patients/u1" * bool(by) + path, None, fault, by=by or "u1"
        )
        self._answer_events[f"occurrence.{state or 'undone'}"] += state != self.dose.answer
        if state != self.dose.answer:
            self._change(answer=state, answered_by=by, **({} if state else self._after_an_undo()))

    def answer_as_the_caregiver(self, state, fault=NO_FAULT):
        self.answer(state, fault, by=CAREGIVER)

    def answer_slowly(self):
        """The dose is escalated and its alert is sent between the request's reading and its writing."""
        steps = (RigAction("consume"),) * 2
        self.answer("done", Fault(Place.API_STORES_ANSWER, steps))

    def snooze(self, minutes, fault=NO_FAULT):
        if own := [id_ for kind, id_ in self._pushes if kind not in _TO_THE_CAREGIVER]:
            snooze = self._request("POST", f"/messages/{own[-1]}/snooze", {"minutes": minutes}, fault)
            if due := snooze.get("scheduledAt"):
                self._change(
                    snoozed_until=max(filter(None, [datetime.fromisoformat(due), self._rung_snooze()]))
                )

    def edit(self, slot, escalate_after, fault=NO_FAULT):
        """A dose that hasn't rung would ring at its new slot, so that one stays."""
        schedule = {"schedule": {"times": [slot]}} if self.dose.is_wanted else {}
        self._request("PATCH", "/reminders/pill", schedule | {"escalateAfterMinutes": escalate_after}, fault)
        self._change(escalate_after=escalate_after, **({"revived_at": None} if self._is_disturbed else {}))

    def fly(self, zone, fault=NO_FAULT):
        """A dose that was switched off would come round again in the west. `silence_and_fly_west` does that."""
        if self.dose.is_wanted or zone != _WEST:
            self._request("PATCH", "", {"timezone": zone}, fault)

    # Doses that ring at another time. Nothing may follow them up before that.

    def answer_early_and_undo(self, minutes, fault=NO_FAULT):
        """With no minutes, the undo comes just before a consumer stores its skip."""
        self._set_up_next()
        self.answer("done")
        self.run_without_faults(self.dose.due + minutes * MINUTE - TICK - self.clock.now())
        self.clock.sleep_until(self.dose.due + minutes * MINUTE)
        if minutes:
            self.answer(None, fault)
        else:
            self.consume(Fault(Place.CONSUMER_FIRST_COMMITS, (RigAction("answer", (None,)),)))
        self._expect_the_ring(self.clock.now())

    def silence_and_fly_west(self, minutes, fault=NO_FAULT):
        self._set_up_next(is_wanted=False)
        self.run_without_faults(self.dose.due + (minutes + 1) * MINUTE - self.clock.now())
        self.world.patch(enabled=True)
        self._change(is_wanted=True)
        self.fly(_WEST, fault)
        self._expect_the_ring(self.dose.due - ZONES[_WEST] * MINUTE)

    def fly_east_over_the_dose(self, minutes, fault=NO_FAULT):
        self._set_up_next()
        self.world.ok("PATCH", "/reminders/pill", {"lateLimitMinutes": 15})
        self.run_without_faults(self.dose.due - (minutes + 1) * MINUTE - self.clock.now())
        self.fly("Africa/Lagos", fault)
        self._expect_the_ring(self.clock.now() + ZONE_SETTLES_IN - 2 * TICK)
        self.world.ok("PATCH", "/reminders/pill", {"lateLimitMinutes": _LATE_LIMIT})

    def pause_over_the_dose(self, minutes, fault=NO_FAULT):
        self._set_up_next()
        assert self.world.call("POST", "/v1/admin/pause", {}).status == 200
        self.run_without_faults(self.dose.due + minutes * MINUTE - self.clock.now())
        require(not self._pushes, "P4 sent though paused", self._pushes)
        self._request("POST", "/resume", {"drop": False}, fault, as_operator=True)
        if (
            fault != NO_FAULT
        ):  # The simulation leaves out a sweep when nothing is overdue, but a deployment doesn't.
            self.invoke("sweeper")
        self._expect_the_ring(self.clock.now())

    # Functions

    def invoke(self, function, fault=NO_FAULT, event=None):
        outer = self._readable_from
        self._readable_from = len(self._versions) - 1
        self._run(function, fault, event or {})
        self._check()
        self._readable_from = outer

    def consume(self, fault=NO_FAULT):
        for batch in self.world.queue.take(self.clock.now()).values():
            self.invoke("consumer", fault, mq_event(batch))

    def lose_the_broker(self):
        self._is_disturbed = True
        self.world.queue.close()

    @contextmanager
    def bus_down(self):
        self.world.services.bus.is_down = True
        yield
        self.world.services.bus.is_down = False

    # Time

    def freeze(self, duration):
        self._is_disturbed = True
        self.clock.sleep_until(self.clock.now() + duration)

    def run_without_faults(self, duration):
        start, dose = self.clock.now(), self.dose
        for _ in self.world.simulation.runs_until(start + duration):
            self._check()
        calm_from = start + RECOVERY if self._is_disturbed else start
        if dose.is_pursued:
            due = [each for each in dose.follow_ups if calm_from < each <= self.clock.now()]
            require(set(due) <= self._followed_up, "P7 a follow-up never came", due, self._followed_up)
        if dose.is_pursued and max(dose.escalates_by, calm_from) <= self.clock.now():
            is_told = self._phone.shows == "escalation" or (self._escalations == 2 and self._phone.all_clears)
            require(self._escalations and is_told, "P7 an unanswered dose wasn't escalated", dose)
        if dose.answer and not dose.answered_by and calm_from + MINUTE <= self.clock.now():
            is_cleared = self._phone.shows != "escalation" or self._may_have_had_the_all_clear()
            require(is_cleared, "P3 an answered alert got no all-clear", dose)

    def run_until_the_escalation(self):
        """Begins the next dose, and leaves the frame of its escalation on the broker. No follow-up comes after it."""
        self.begin_next_dose()
        self.edit("08:00", 35)
        self.run_without_faults(self.dose.escalates_at - TICK - self.clock.now())
        self.clock.sleep_until(self.dose.escalates_at)

    def run_until_next_step(self):
        """Leaves the frame of the next follow-up or escalation on the broker. Without one, begins the next dose."""
        steps = [*self.dose.follow_ups, self.dose.escalates_at]
        if not (coming := [each for each in steps if each > self.clock.now() + TICK]):
            self.begin_next_dose()
            return self.run_until_next_step()
        self.run_without_faults(min(coming) - TICK - self.clock.now())
        return self.clock.sleep_until(min(coming))

    def begin_next_dose(self, *, is_wanted=True):
        self._set_up_next(is_wanted=is_wanted)
        self._let_it_ring()

    def finish(self):
        """Gives the dose time to recover, after which every change must have had its one event."""
        last = max(self.clock.now(), self.dose.escalates_by, *self.dose.follow_ups)
        self.run_without_faults(last + RECOVERY + MINUTE - self.clock.now())
        self.invoke("sweeper")
        day, events = (
            str(self.dose.due.date()),
            [each for each in self.world.events() if each["userId"] == "u1"],
        )
        answers = Counter(each["type"] for each in events if each["type"] in self._answer_events)
        require(
            answers == self._answer_events, "P3 answers and their events differ", answers, self._answer_events
        )
        today = Counter(each["type"] for each in events if each.get("localDate") == day)
        require(
            today["occurrence.unanswered"] == self._escalations,
            "P3 an escalation and its events differ",
            today,
        )
        require(
            bool(today["occurrence.snoozed"]) == bool(self.dose.snoozed_until),
            "P3 a snooze has no event",
            today,
        )

    def _set_up_next(self, *, is_wanted=True):
        self.finish()
        self._set_up(self.dose.due + timedelta(days=1), is_wanted=is_wanted)

    def _set_up(self, due, *, is_wanted=True):
        world = self.world
        world.simulation.run_until(max(self.clock.now(), due - 9 * 60 * MINUTE))
        world.patch(timezone="UTC", enabled=is_wanted)
        world.pill(
            every=EVERY // MINUTE, repeats=TIMES, escalate=_ESCALATE_AFTER, lateLimitMinutes=_LATE_LIMIT
        )
        self._versions = [Dose(due, _ESCALATE_AFTER, due, is_wanted)]
        self._pushes, self._followed_up = [], set()
        self._phone, self._escalations = CaregiversPhone(), 0
        self._is_disturbed = self._is_undone_since_the_escalation = False

    def _let_it_ring(self):
        self.run_without_faults(self.dose.due + MINUTE - self.clock.now())
        require(self.dose.has_rung or not self.dose.is_wanted, "P7 a dose never rang", self.dose)
        self.world.patch(enabled=True)

    def _expect_the_ring(self, due):
        if due - TICK > self.clock.now():
            self.run_without_faults(due - TICK - self.clock.now())
            require(not self.dose.has_rung, "P1 sent though early", due, self.dose)
        deadline = due + (RECOVERY if self._is_disturbed else MINUTE)
        while not self.dose.has_rung:
            require(self.clock.now() < deadline, "P7 a dose never rang", due, self.dose)
            self.run_without_faults(MINUTE)

    def _change(self, **fields):
        self._versions.append(replace(self.dose, **fields))

    def _after_an_undo(self):
        now, self._is_undone_since_the_escalation = self.clock.now(), bool(self._escalations)
        return {"maybe_revived_at": now} | ({"revived_at": now} if self.dose.escalates_by <= now else {})

    def _rung_snooze(self):
        """A press on an earlier push may return an earlier snooze, which changes nothing."""
        until = self.dose.snoozed_until
        return until if until and until <= self.clock.now() else None

    def _request(self, method, path, body, fault, *, as_operator=False, by="u1"):
        """Like a real client, it repeats a request that gets no answer."""
        self.clock.sleep_until(self.clock.now() + TICK)
        raw = json.dumps(body).encode() if body else b""
        root, bearer = ("/v1/admin", ADMIN_TOKEN) if as_operator else ("/v1/me", f"dev:{by}")
        event = http_event(method, root + path, {"authorization": f"Bearer {bearer}"}, raw)
        answer = self._run("api", fault, event)
        if answer is None or answer["statusCode"] == 503:
            answer = self._run("api", NO_FAULT, event)
        assert answer["statusCode"] in (200, 204, 422), answer
        return json.loads(answer["body"] or "{}")

    def _run(self, function, fault, event):
        services = self.world.services
        if fault == NO_FAULT:
            return invoke(function, event, services)

        def run_rivals(rivals):
            self._check()
            for rival in rivals:
                rival(self)

        self._is_disturbed = True
        injector = FaultInjector(fault, self.world.sandbox, run_rivals, lambda: False)
        self.injectors.append(injector)
        # The publishing thread would make its calls at a real time, which a story can't replay.
        with patch.object(publish, "_EVERY_SECONDS", 3600):
            return injector.run(partial(invoke, function, event), services)

    def _check(self):
        query = {"userId": "u1", "localDate": str(self.dose.due.date()), "escalation": {"$exists": True}}
        watches = list(self.world.collection("Watch").find(query))
        escalations = sum(1 + each["escalation"]["isSecond"] for each in watches)
        for accepted in self.world.sandbox.accepted_since(self._pushes_checked):
            self._pushes_checked += 1
            if accepted.push["to"] in _PHONES:
                self._check_push(accepted.push, accepted.at, self._readable_versions(), escalations)
        versions = self._readable_versions()
        require(len(watches) <= 1, "P2 escalated twice")
        if escalations > self._escalations:
            self._escalations = escalations
            require(escalations == 1 or self._may_escalate_again(), "P2 escalated twice")
            require(
                any(each.is_pursued for each in versions),
                "P4 escalated though answered or unwanted",
                versions,
            )
            require(self.dose.escalates_at <= self.clock.now(), "P1 escalated early", self.dose)

    def _may_escalate_again(self):
        has_answered = any(each.answered_by and each.answer for each in self._versions)
        is_cleared = self._phone.all_clears or has_answered or self._may_have_had_the_all_clear()
        return is_cleared and self._is_undone_since_the_escalation

    def _may_have_had_the_all_clear(self):
        query = {"userId": CAREGIVER, "localDate": str(self.dose.due.date()), "kind": "all_clear"}
        return bool(self.world.collection("Message").find_one(query | {"reason": "unconfirmed"}))

    def _due_of(self, message_id):
        return self.world.collection("Message").find_one({"_id": message_id})["scheduledAt"]

    def _readable_versions(self):
        return self._versions[-1 if self._readable_from is None else self._readable_from :]

    def _check_push(self, payload, now, versions, escalations):
        about = payload["data"]["daybell"]
        kind, id_ = push = about["kind"], about["messageId"]
        self._pushes.append(push)
        allowed = MAX_TRIES if self._is_disturbed else 1
        require(self._pushes.count(push) <= allowed, "P2 sent too often", about)
        if kind == "reminder" and not self.dose.has_rung:
            is_wanted = any(each.is_wanted and not each.answer for each in versions)
            require(is_wanted, "P4 sent though answered or unwanted", about)
            start = max(now.replace(second=0, microsecond=0), self._due_of(id_))
            self._change(has_rung=True, counts_from=start, revived_at=None, maybe_revived_at=None)
        if kind in ("follow_up", "escalation"):
            require(any(each.is_pursued for each in versions), "P4 sent though answered or unwanted", about)
        if kind == "follow_up":
            due = self._due_of(id_)
            self._followed_up.add(due)
            is_latest = any(each.latest_follow_up(now) == due for each in versions)
            require(is_latest, "P1 a follow-up that isn't the latest one due", due, versions)
        elif kind in _TO_THE_CAREGIVER:
            self._phone.receive(payload, versions, escalations, is_disturbed=self._is_disturbed)
        elif kind != "snooze":
            require(
                len({each for each in self._pushes if each[0] == kind}) == 1, "P2 a second message", about
            )

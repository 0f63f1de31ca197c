"""A second user, whose two doses are escalated in one minute. Her caregiver must get one push for both."""

import json
from datetime import datetime

from daybell.local.aws.runtime import mq_event
from tests.machine.faults import NO_FAULT, Fault
from tests.machine.liveness import RECOVERY
from tests.machine.model import MINUTE
from tests.machine.rig import TICK
from tests.machine.safety import require
from tests.world import token

LABELS = ("drops", "tablet")
_USER, _CAREGIVER = "u2", "mia"
_ESCALATE_AFTER = 5


class TwoDoses:
    """Runs until both escalations are due, and keeps their frames, so that each can be reviewed by itself."""

    def __init__(self, rig):
        self._rig, self._world = rig, rig.world
        self._due = rig.clock.now().replace(second=0, microsecond=0) + 2 * MINUTE
        self._done = set()
        self._world.register(_USER)
        self._world.register(_CAREGIVER)
        self._world.backend("PUT", f"/caregivers/{_CAREGIVER}", {"name": "Gran"}, user=_USER)
        for label in LABELS:
            fields = {"category": "safety", "escalateAfterMinutes": _ESCALATE_AFTER}
            self._world.remind(f"{self._due:%H:%M}", user=_USER, label=label, **fields)
        self._first_push = len(self._world.sandbox.accepted)
        escalates_at = self._due + _ESCALATE_AFTER * MINUTE
        rig.run_without_faults(escalates_at - TICK - rig.clock.now())
        rig.clock.sleep_until(escalates_at)
        self._frames = self._take_frames()

    def review(self, label, fault=NO_FAULT):
        if frame := self._frames.pop(label, None):
            self._rig.invoke("consumer", fault, mq_event([frame]))

    def answer(self, label, *, is_done=True):
        self._rig.clock.sleep_until(self._rig.clock.now() + TICK)
        path = f"/reminders/{label}/done/{self._due:%Y-%m-%d/%H:%M}"
        self._world.ok("PUT" if is_done else "DELETE", path, user=_USER)
        (self._done.add if is_done else self._done.discard)(label)

    def consume(self, at, rival):
        """Delivers the caregiver's message. `rival` runs at that place, or afterwards if it isn't reached."""
        self._rig.consume(Fault(at, (lambda _: rival(),)))
        rival()

    def finish(self):
        """No answer follows a push, so there must be one exactly if a dose is still unanswered."""
        self._rig.run_without_faults(RECOVERY + MINUTE)
        self._rig.invoke("sweeper")
        alerts = self._pushes_of("escalation")
        unanswered = set(LABELS) - self._done
        events = [each for each in self._world.events("occurrence.unanswered") if each["userId"] == _USER]
        events = [each for each in events if datetime.fromisoformat(each["at"]) > self._due]
        minutes = {each["at"][:16] for each in events}  # A fault can delay one of the two.
        require(alerts <= len(minutes), "P2 a caregiver got two pushes for one minute", alerts, events)
        require(alerts or not unanswered, "P7 a caregiver wasn't told of a joined dose", unanswered)
        require(unanswered or not alerts, "P4 a caregiver was told of answered doses")
        escalated = [each["label"] for each in events]
        is_once_each = len(escalated) == len(set(escalated)) and unanswered <= set(escalated)
        require(is_once_each, "P3 joined escalations and their events differ", escalated)
        if alerts:
            self._answer_one_by_one(sorted(unanswered), alerts)
        self._world.ok("DELETE", "", user=_USER)

    def _answer_one_by_one(self, labels, alerts):
        for label in labels:
            require(
                self._pushes_of("all_clear") < alerts, "P4 an all-clear though a joined dose is unanswered"
            )
            self.answer(label)
            self._rig.run_without_faults(MINUTE)
        require(
            self._pushes_of("all_clear") == alerts, "P3 joined alerts and their all-clears differ", alerts
        )

    def _pushes_of(self, kind):
        pushes = (each.push for each in self._world.sandbox.accepted[self._first_push :])
        return sum(
            each["to"] == token(f"{_CAREGIVER}-d1") and each["data"]["daybell"]["kind"] == kind
            for each in pushes
        )

    def _take_frames(self):
        batches = self._world.queue.take(self._rig.clock.now()).values()
        frames = [json.loads(body) for batch in batches for body in batch]
        labels = {
            each["_id"]: each["label"] for each in self._world.collection("Watch").find({"userId": _USER})
        }
        return {
            labels[id_]: json.dumps(frame | {"watches": [id_]}).encode()
            for frame in frames
            for id_ in frame.get("watches", ())
            if id_ in labels
        }

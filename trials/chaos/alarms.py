"""Patients whose phones arm their dose as an alarm while the faults go on, and the checks of those."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from http import HTTPStatus

from daybell.domain.messages.events import EventType
from daybell.domain.messages.kinds import Kind
from daybell.domain.time.zones import to_wall
from daybell.local.aws import gateway
from daybell.local.simulate.arming import Arming
from daybell.stages.invocation import Services
from trials.chaos.loop_verdict import LoopEvidence
from trials.patients import ALARMS_FOLLOW_UP_AFTER, LABEL, Patient
from trials.population import Person
from trials.timed_requests import TimedRequests
from trials.verdict.checks import MAX_DECISION_AGE, Finding
from trials.verdict.evidence import Arrival
from trials.verdict.keys import PushKey, pushes_due

_ARMED_AHEAD = timedelta(minutes=3)
_WARNED_WITHIN = timedelta(minutes=1)


class Phones(TimedRequests):
    """Each lists its alarms and reports them all. For an edited patient, the backend then changes the dose."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._patients: dict[str, Patient] = {}
        self._listed: set[str] = set()
        self._reported: set[str] = set()

    def arm(self, patients: Iterable[Patient]) -> None:
        self.follow(sorted((each.due - _ARMED_AHEAD, each.person) for each in self.add(patients)))

    def add(self, patients: Iterable[Patient]) -> list[Patient]:
        """Returns those who arm."""
        arming = [each for each in patients if each.arms]
        self._patients |= {each.person.id: each for each in arming}
        return arming

    def settled(self) -> set[str]:
        """Returns the ids of the patients whose alarm was reported, and any edit made, before their dose was due."""
        confirmed = ((each, self.confirmed_at.get(each.person.tokens[0])) for each in self._patients.values())
        in_time = {each.person.id for each, at in confirmed if at and at + MAX_DECISION_AGE < each.due}
        return in_time & self._listed

    def spared(self) -> frozenset[PushKey]:
        """Returns the pushes that an alarm may stand for. If a request raced the dose, either can be right."""
        settled = self.settled()
        listed = (self._patients[id_] for id_ in set(self._listed))
        may_hold = [each for each in listed if not (each.is_edited and each.person.id in settled)]
        return frozenset(key for each in may_hold for key in pushes_due([each.person], each.due))

    def _request(self, person: Person) -> int:
        patient = self._patients[person.id]
        if person.id not in self._reported:
            if (status := self._sync(patient)) != HTTPStatus.OK:
                return status
            self._reported.add(person.id)
        if not patient.is_edited or self._clock.now() >= patient.due:
            return HTTPStatus.OK
        # The API takes seconds only in a one-off, so the dose becomes one, at the same instant.
        once = {"times": None, "at": f"{to_wall(patient.due, person.zone):%Y-%m-%dT%H:%M:%S}"}
        path = f"/v1/users/{person.id}/reminders/{LABEL}"
        return gateway.call(self._services, "PATCH", path, {"dose": "4 mg", "schedule": once}).status

    def _sync(self, patient: Patient) -> int:
        """A retry may list nothing, during an operator's pause, so each try replaces what the last one listed."""
        device = Arming(self._services, patient.person.id, "phone-0")
        status, listed = device.fetch()
        if status != HTTPStatus.OK:
            return status
        if any(datetime.fromisoformat(each["at"]) == patient.due for each in listed["items"]):
            self._listed.add(patient.person.id)
        elif self._clock.now() < patient.due:
            self._listed.discard(patient.person.id)
        return device.report(listed["items"]).status


def judge_alarms(evidence: LoopEvidence) -> list[Finding]:
    """The other checks find an edited dose that wasn't pushed, and a follow-up that came early or too often."""
    arrivals: defaultdict[str, list[Arrival]] = defaultdict(list)
    for arrival in evidence.arrivals:
        arrivals[arrival.key.token].append(arrival)
    events = {
        each["id"]: each["userId"] for each in evidence.events if each["type"] == EventType.ALARMS_STALE
    }
    reports, counts = Counter(events.values()), Counter[str]()
    for patient in evidence.patients:
        own, reported = arrivals[patient.person.tokens[0]], reports[patient.person.id]
        warnings = {each.key for each in own if each.key.kind == Kind.ALARMS_STALE}
        counts["needless"] += max(len(warnings), reported) > patient.is_edited
        if patient.person.id in evidence.armed and patient.due <= evidence.judged_until:
            counts.update(_of_patient(patient, own, reported, evidence.judged_until))
    return [
        Finding("Alarms that held", counts["held"], None),
        Finding("No alarm held", int(not counts["held"])),
        Finding("Of those, pushed as well", counts["pushed"]),
        Finding("Alarms whose follow-up fell due", counts["unanswered"], None),
        Finding("Of those, not followed up", counts["not followed up"]),
        Finding("Alarms whose dose was changed", counts["edited"], None),
        Finding("Of those, with no warning or no event", counts["not told"]),
        Finding("Warnings or events of stale alarms that were needless or repeated", counts["needless"]),
    ]


def _of_patient(patient: Patient, own: Sequence[Arrival], reported: int, until: datetime) -> dict[str, int]:
    kinds = {each.key.kind for each in own}
    if patient.is_edited:
        is_told = bool(reported) and Kind.ALARMS_STALE in kinds
        return {"edited": 1, "not told": patient.due + _WARNED_WITHIN <= until and not is_told}
    is_unanswered = patient.answers_at is None and patient.due + ALARMS_FOLLOW_UP_AFTER <= until
    return {
        "held": 1,
        "pushed": Kind.REMINDER in kinds,
        "unanswered": is_unanswered,
        "not followed up": is_unanswered and Kind.FOLLOW_UP not in kinds,
    }

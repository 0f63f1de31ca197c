"""Checks follow-ups, escalations, all-clears and events against the sandbox's log and what the bus received."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from daybell.adapters.mongo.database import Database
from daybell.adapters.mongo.devices import DeviceStore
from daybell.adapters.mongo.messages import MessageStore
from daybell.adapters.mongo.users import UserStore
from daybell.adapters.mongo.watches import WatchStore
from daybell.domain.messages.events import EventType
from daybell.domain.messages.kinds import Kind
from daybell.domain.messages.message import Status
from daybell.domain.occurrences.reasons import Reason
from trials.patients import ALARMS_FOLLOW_UP_AFTER, ESCALATE_AFTER, FOLLOW_UP, Patient
from trials.verdict.checks import MAX_DECISION_AGE, Finding
from trials.verdict.evidence import Arrival
from trials.verdict.promises import MAX_TRIES

Changes = Counter[tuple[str, str]]
"""By the type of event that they call for, and their user."""


@dataclass(frozen=True)
class LoopEvidence:
    patients: Sequence[Patient]
    judged_until: datetime
    arrivals: Sequence[Arrival]
    """Of every kind, in order."""
    answered_at: Mapping[str, datetime]
    """For each patient's token, when the API confirmed the answer."""
    changes_before: Changes
    """Read before the bus had had its time to catch up, and `changes_after` after `events`. Traffic still flows."""
    events: Sequence[Mapping[str, str]]
    changes_after: Changes
    still_watched: Collection[str] = ()
    """The users whose watch was open just before the arrivals were read. Their all-clear may be yet to come."""
    armed: Collection[str] = ()
    """The patients whose alarm was reported, and any edit made, before their dose was due."""


def users_with_open_watches(db: Database) -> set[str]:
    return set(db.collection(WatchStore.NAME).distinct("userId", {"wakeAt": {"$exists": True}}))


def stored_changes(db: Database) -> Changes:
    """Counts the changes from what the documents say, not from the events that they carry."""
    queries: dict[str, tuple[str, dict[str, object]]] = {
        EventType.FAILED: (MessageStore.NAME, {"status": Status.FAILED}),
        EventType.TOO_LATE: (MessageStore.NAME, {"reason": Reason.TOO_LATE}),
        EventType.RETIRED: (DeviceStore.NAME, {"active": False}),
        EventType.ALARMS_STALE: (DeviceStore.NAME, {"alarms.alarms.isReported": True}),
        EventType.UNANSWERED: (WatchStore.NAME, {"escalation": {"$exists": True}}),
        EventType.DONE: (UserStore.NAME, {"reminders.state.marks": {"$gt": {}}}),
        EventType.USER_CHANGED: (UserStore.NAME, {"$or": [{"enabled": False}, {"dailyCap": {"$gt": 0}}]}),
    }
    return Counter(
        (type_, str(found.get("userId", found["_id"])))
        for type_, (collection, query) in queries.items()
        for found in db.collection(collection).find(query, ["userId"])
    )


def judge_loop(evidence: LoopEvidence) -> list[Finding]:
    published: Changes = Counter(
        (e["type"], e["userId"]) for e in {e["id"]: e for e in evidence.events}.values()
    )
    arrivals: defaultdict[str, list[Arrival]] = defaultdict(list)
    for arrival in evidence.arrivals:
        arrivals[arrival.key.token].append(arrival)
    escalated_at = {
        e["userId"]: datetime.fromisoformat(e["at"])
        for e in evidence.events
        if e["type"] == EventType.UNANSWERED
    }
    counts: Counter[str] = Counter()
    for patient in evidence.patients:
        own, caregivers = (arrivals[person.tokens[0]] for person in (patient.person, patient.caregiver))
        told = [each for each in caregivers if each.key.kind == Kind.ESCALATION]
        all_clears = [each for each in caregivers if each.key.kind == Kind.ALL_CLEAR]
        counts.update(_of_all_clears(evidence, patient, all_clears, is_told=bool(told)))
        events = published[EventType.UNANSWERED, patient.person.id]
        counts.update(_of_patient(evidence, patient, own, told, events, escalated_at.get(patient.person.id)))
    return [
        Finding("Follow-ups", counts["follow-ups"], None),
        Finding("Unanswered doses whose escalation fell due", counts["unanswered"], None),
        Finding("Of those, not escalated or the caregiver not told", counts["not escalated"]),
        Finding("Escalated twice, or followed up too often", counts["too often"]),
        Finding("Follow-ups and escalations that came early", counts["early"]),
        Finding("Follow-ups and escalations after the answer", counts["after the answer"]),
        Finding("Alerts that the patient then answered", counts["all-clear due"], None),
        Finding("Of those, with no all-clear", counts["no all-clear"]),
        Finding("All-clears that came twice, before the answer or to its giver", counts["wrong all-clear"]),
        Finding("Events", published.total(), None),
        Finding("Stored changes without an event", (evidence.changes_before - published).total()),
        Finding("Events without a stored change", (published - evidence.changes_after).total()),
    ]


def _of_all_clears(
    evidence: LoopEvidence, patient: Patient, all_clears: Sequence[Arrival], *, is_told: bool
) -> dict[str, int]:
    person, answered_at = patient.person, evidence.answered_at.get(patient.person.tokens[0])
    is_answered = bool(answered_at and answered_at <= evidence.judged_until and not person.caregiver_answers)
    is_due = is_told and is_answered and person.id not in evidence.still_watched
    allowed_from = None if person.caregiver_answers else patient.answers_at
    return {
        "all-clear due": is_due,
        "no all-clear": is_due and not all_clears,
        "wrong all-clear": len({each.key for each in all_clears}) > 1
        or len(all_clears) > MAX_TRIES
        or any(not allowed_from or each.at < allowed_from for each in all_clears),
    }


def _of_patient(
    evidence: LoopEvidence,
    patient: Patient,
    own: Sequence[Arrival],
    told: Sequence[Arrival],
    events: int,
    escalated_at: datetime | None,
) -> dict[str, int]:
    rings = [each.at for each in own if each.key.kind == Kind.REMINDER]
    if patient.person.id in evidence.armed and not patient.is_edited:
        rings = [patient.due]
    follow_ups = [each for each in own if each.key.kind == Kind.FOLLOW_UP]
    escalations = [*(each.at for each in told), *filter(None, [escalated_at])]
    answered_at = evidence.answered_at.get(patient.person.tokens[0])
    steps = [*(each.at for each in follow_ups), *escalations]
    is_due = bool(rings) and rings[-1] + ESCALATE_AFTER <= evidence.judged_until
    is_unanswered = is_due and patient.answers_at is None
    # The request may have left in the minute before it arrived.
    first_ring = (rings[0] - MAX_DECISION_AGE).replace(second=0, microsecond=0) if rings else patient.due
    start = max(patient.due, first_ring)
    most, first_follow_up = FOLLOW_UP.times, start + timedelta(minutes=FOLLOW_UP.every_minutes)
    if not patient.person.reminders[0].follow_up:
        most, first_follow_up = 1, patient.due + ALARMS_FOLLOW_UP_AFTER
    tries = Counter(each.key for each in (*follow_ups, *told))
    return {
        "follow-ups": len({each.key for each in follow_ups}),
        "unanswered": is_unanswered,
        "not escalated": is_unanswered and not (events and told),
        "too often": events > 1
        or len({each.key for each in told}) > 1
        or len({each.key for each in follow_ups}) > most
        or max(tries.values(), default=0) > MAX_TRIES,
        "early": sum(at < start + ESCALATE_AFTER for at in escalations)
        + sum(each.at < first_follow_up for each in follow_ups),
        "after the answer": sum(at > answered_at + MAX_DECISION_AGE for at in steps) if answered_at else 0,
    }

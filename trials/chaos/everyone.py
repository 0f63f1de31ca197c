"""A default and broadcasts in a chaos run. Their users are idle, so only the creator's search for them plans them."""

from datetime import datetime, timedelta

from daybell.domain.messages.kinds import Kind
from daybell.domain.time.zones import to_wall
from daybell.local.aws import gateway
from daybell.stages.invocation import Services
from trials.lab import LabError
from trials.population import TEXT, ZONES, Daily, Person, as_operator
from trials.verdict.checks import Finding
from trials.verdict.evidence import Evidence
from trials.verdict.keys import Due, PushKey, pushes_due

FOLLOWERS = [Person(3_000_000 + number * len(ZONES), ()) for number in range(60)]
"""They share a zone, so that each slot of the default is one instant."""

_TAG = _LABEL = "everyone"
_SLOTS = 48
_BROADCASTS = 190
_MINUTE = timedelta(minutes=1)
_TIME_TO_REACH = timedelta(seconds=45)


def tag_followers(services: Services) -> None:
    for person in FOLLOWERS:
        answer = gateway.call(services, "PATCH", f"/v1/users/{person.id}", {"tags": {_TAG: True}})
        if answer.status != 200:
            raise LabError(f"a tag was answered {answer.status}: {answer.body}")


def put_default(services: Services) -> dict[PushKey, Due]:
    """It rings every minute. Returns the pushes to expect."""
    first = (services.clock.now() + _TIME_TO_REACH + _MINUTE).replace(second=0, microsecond=0)
    instants = [first + number * _MINUTE for number in range(_SLOTS)]
    times = sorted({f"{to_wall(instant, FOLLOWERS[0].zone):%H:%M}" for instant in instants})
    body = {"category": "meal", "template": "lunch", "tag": _TAG, "schedule": {"times": times}}
    as_operator(services, "PUT", f"/defaults/{_LABEL}", body)
    reminders = tuple(Daily(_LABEL, "meal", instant) for instant in instants)
    return pushes_due((person._replace(reminders=reminders) for person in FOLLOWERS), instants[-1])


def put_broadcast(services: Services, at: datetime) -> dict[PushKey, Due]:
    id_ = f"{_LABEL}-{at:%H%M%S}"
    as_operator(services, "PUT", f"/broadcasts/{id_}", TEXT | {"tag": _TAG, "at": at.isoformat()})
    return {PushKey(person.tokens[0], id_, "", Kind.NOTIFICATION): Due(at) for person in FOLLOWERS}


def broadcast_instants(now: datetime, *, quick: bool) -> list[datetime]:
    """They outlast the faults, and are close enough for short ones to strike some."""
    first, every = now.replace(microsecond=0) + _TIME_TO_REACH, timedelta(seconds=5 if quick else 14)
    return [first + number * every for number in range(_BROADCASTS)]


def judge_everyone(evidence: Evidence) -> list[Finding]:
    """The other checks judge each of these pushes. This shows that there were some."""
    arrived, findings = {arrival.key for arrival in evidence.arrivals}, []
    for what, kind in (("the default", Kind.REMINDER), ("broadcasts", Kind.NOTIFICATION)):
        due = {key for key in evidence.judged() if key.kind == kind and key.label.startswith(_LABEL)}
        findings += [
            Finding(f"Pushes of {what} that were due", len(due), None),
            Finding(f"Pushes of {what} that didn't arrive", len(due - arrived), None),
            Finding(f"No push of {what} arrived", int(not due & arrived)),
        ]
    return findings

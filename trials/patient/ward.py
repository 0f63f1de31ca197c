"""Plays many stories at once on the real handlers, under one virtual clock."""

import logging
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial

from daybell.local.aws import gateway
from daybell.local.sandbox.faults import Fault
from daybell.local.simulate.simulator import Simulator, simulator
from daybell.telemetry import logger
from trials.patient.model.diary import Diary, Escalation
from trials.patient.model.story import Story, Trouble
from trials.patient.patient import Patient
from trials.patient.screen import dose_of


def play(ward: Sequence[Sequence[Story]]) -> list[list[Diary]]:
    """Returns each patient's diaries. All stories must share their start, their end and their troubles."""
    first = ward[0][0]
    with simulator(first.situations[0].at) as daybell:
        logger.setLevel(logging.ERROR)  # An outage is thousands of warnings.
        patients = {drugs[0].name: Patient(drugs, partial(gateway.call, daybell.services)) for drugs in ward}
        agenda: list[tuple[datetime, Callable[[], None]]] = [
            (at, partial(patient.act, at)) for patient in patients.values() for at in patient.moments
        ]
        for trouble in first.troubles:
            agenda.append((trouble.start, partial(_begin, daybell, trouble)))
            agenda.append((trouble.end, partial(_end, daybell, trouble)))
        agenda += [(first.end, patient.read_history) for patient in patients.values()]
        delivered, reached = 0, None
        for at, action in sorted(agenda, key=lambda item: item[0]):
            if at != reached:
                daybell.simulation.run_until(reached := at)
                delivered = _deliver(daybell, patients, delivered)
            action()
        for event in daybell.bus.events_since(0):
            if event.type == "occurrence.unanswered":
                about = {name: str(value) for name, value in event.detail().items()}
                diary = patients[about["userId"]].diaries[about["label"]]
                diary.escalations.append(Escalation(event.at, dose_of(diary.story, about), about["slot"]))
    return [[diary.as_listed() for diary in patient.diaries.values()] for patient in patients.values()]


def _deliver(daybell: Simulator, patients: dict[str, Patient], delivered: int) -> int:
    """Hands over the pushes after the first `delivered`, and returns how many there have been."""
    accepted = daybell.sandboxes.expo.accepted
    for each in accepted[delivered:]:
        name, device = each.push["to"].removeprefix("ExponentPushToken[").removesuffix("]").split("_")
        patients[name].receive(each.at, device, each.push)
    return len(accepted)


def _begin(daybell: Simulator, trouble: Trouble) -> None:
    if trouble.kind == "provider":
        daybell.sandboxes.expo.fail(Fault.NO_HEALTHY_UPSTREAM, times=None)
    elif trouble.kind in ("creator", "consumer"):
        daybell.simulation.stopped.add(trouble.kind)
    else:
        _operate(daybell, "pause", {})


def _end(daybell: Simulator, trouble: Trouble) -> None:
    if trouble.kind == "provider":
        daybell.sandboxes.expo.recover()
    elif trouble.kind in ("creator", "consumer"):
        daybell.simulation.stopped.remove(trouble.kind)
    else:
        _operate(daybell, "resume", {"drop": True} if trouble.kind == "dropping pause" else {})


def _operate(daybell: Simulator, command: str, body: dict[str, bool]) -> None:
    status, response = gateway.call(daybell.services, "POST", f"/v1/admin/{command}", body)
    if status != 200:
        raise RuntimeError(f"{command} answered {status}: {response}")

"""Ends the messages that their device has rung itself. They need no permit, no claim and no provider."""

from collections.abc import Sequence
from datetime import datetime

from daybell.domain.alarms.ringing import follow_up_of
from daybell.domain.messages import transitions
from daybell.domain.messages.message import Message
from daybell.domain.messages.transitions import Transition
from daybell.domain.providers import ON_THE_DEVICE
from daybell.domain.sending.recorded import membership_of, text_of
from daybell.stages.commit import commit
from daybell.stages.enqueue import enqueue
from daybell.stages.invocation import Invocation
from daybell.stages.rewordings import note_rewordings
from daybell.stages.send.snapshot import Snapshot
from daybell.telemetry import Metric


class RungAlarms:
    def __init__(self, snapshot: Snapshot, now: datetime) -> None:
        self._follow_ups: list[Message] = []
        self._leads: list[Transition] = []
        self._riders: list[Transition] = []
        self._pushes = [alarm.push for alarm in snapshot.held_alarms(now)]
        stored = {each.id: each for each in snapshot.messages} if self._pushes else {}
        for push in self._pushes:
            lead, fields = push.message, text_of(push) | membership_of(push)
            rang = transitions.rang_on_the_device(lead).also(**fields, platform=push.device.platform)
            self._leads.append(rang.rebased_on(stored[lead.id]))
            for each in push.riders:
                self._riders.append(
                    _riding(each.message, lead).also(**text_of(each)).rebased_on(stored[each.message.id])
                )
            for message in (each.message for each in push.parts):
                if follow_up := follow_up_of(message, snapshot.reminder_of(message), now):
                    self._follow_ups.append(follow_up)
        self._riders += _left_behind(snapshot.messages, snapshot.others)

    @property
    def ids(self) -> set[str]:
        return {each.before.id for each in (*self._leads, *self._riders)}

    def store(self, invocation: Invocation) -> None:
        """The follow-ups are inserted first, so that a crash loses none."""
        follow_ups = invocation.db.messages.insert(self._follow_ups)
        lost = {each.before.id for each in self._leads}
        if self._leads:
            lost -= {each.before.id for each in commit(invocation, self._leads)}
        if riders := [each for each in self._riders if each.fields["lead_id"] not in lost]:
            commit(invocation, riders)
        if follow_ups:
            invocation.metrics.add(Metric.PLANNED, len(follow_ups))
            enqueue(invocation, follow_ups)
        note_rewordings(invocation, [each for each in self._pushes if each.message.id not in lost])


def _riding(rider: Message, lead: Message) -> Transition:
    return transitions.riding(rider, lead.id, lead.scheduled_at).also(provider=ON_THE_DEVICE)


def _left_behind(pending: Sequence[Message], others: Sequence[Message]) -> list[Transition]:
    """Returns the riders of an alarm whose consumer has stored only the lead so far, or has died."""
    leads = {id_: each for each in others if each.provider == ON_THE_DEVICE for id_ in each.rider_ids or ()}
    return [_riding(each, leads[each.id]) for each in pending if each.id in leads] if leads else []

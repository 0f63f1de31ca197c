"""Plans the all-clear, which tells the caregivers who were alerted that all of the alert has been answered.

Each review of an escalated watch works out anew which devices lack one. Its id follows from the alert's, so it is
sent once, whichever of the alert's watches plans it and however often.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import cache

from daybell.domain.follow_ups.alerts import ALERT_LATE_LIMIT, alert_id, all_clear_id
from daybell.domain.follow_ups.surroundings import Surroundings
from daybell.domain.follow_ups.watch import TRY_AGAIN_AFTER, Escalation, Watch
from daybell.domain.messages.kinds import Kind
from daybell.domain.messages.message import CAREGIVER_LABEL, Message
from daybell.domain.occurrences.answers import Answer
from daybell.domain.occurrences.reasons import Reason
from daybell.domain.users.device import ActiveDevices
from daybell.domain.users.user import User

_LEAST_WAIT = timedelta(seconds=5)


def calls_for_an_all_clear(answers: Sequence[Answer | None], user: User, caregiver_id: str) -> bool:
    """Takes the answers to all that an alert was about. A caregiver who gave every one of them knows already."""
    # guard: no-all-clear-for-the-giver
    is_news = any(each and user.who_gave(each) != caregiver_id for each in answers)
    return is_news and all(answers)


def awaits_an_answer(watch: Watch, now: datetime) -> bool:
    """Whether an answer now can lead to an all-clear."""
    return bool(watch.escalation and now <= watch.escalation.due_at + ALERT_LATE_LIMIT)


def needs_caregivers_messages(watch: Watch, user: User) -> bool:
    """Most reviews don't. One flight can wake thousands of escalated watches."""
    if not (escalation := watch.escalation):
        return False
    is_newly_answered = watch.answer_of(user) and not escalation.is_cleared
    return bool(
        watch.look_again_at or is_newly_answered or watch.undo_of(user) or not escalation.caregivers_told
    )


def ids_of_caregivers_messages(watch: Watch, user: User, devices: ActiveDevices, now: datetime) -> set[str]:
    """Returns the ids that its latest alerts and their all-clears have, or would have, until all are too late."""
    if not (watch.escalation and awaits_an_answer(watch, now - ALERT_LATE_LIMIT)):
        return set()
    return set(watch.escalation.alert_ids or ()) | {
        id_of(user.id, watch.escalation.due_at, link.caregiver_id, device_id)
        for link in user.caregivers or ()
        for device_id in devices.ids_of(link.caregiver_id)
        for id_of in (alert_id, all_clear_id)
    }


class AllClear:
    """What has become of a watch's latest alert, and what follows from that."""

    def __init__(self, watch: Watch, escalation: Escalation, around: Surroundings) -> None:
        self._watch, self._escalation, self._around = watch, escalation, around
        self._user = user = around.preferences.user
        ids = sorted(ids_of_caregivers_messages(watch, user, around.devices, around.now))
        self._stored = {id_: around.to_caregivers[id_] for id_ in ids if id_ in around.to_caregivers}
        self._all_clears = [each for each in self._stored.values() if each.kind is Kind.ALL_CLEAR]
        self._answer = watch.answer_of(user)
        self._answer_to = cache(self._find_answer)
        self._answered_alerts = dict(self._find_answered_alerts()) if self._answer else {}
        self.messages = [message for id_ in self._answered_alerts for message in self._missing_for(id_)]
        """The all-clears to plan."""

    def escalation(self) -> Escalation:
        """Returns it as it is to be stored."""
        escalation = self._escalation
        if escalation.is_cleared or not self._is_known_to_a_caregiver():
            return escalation
        undone_at = self._watch.undo_of(self._user)
        if self._answer or (undone_at and undone_at >= escalation.due_at):
            return escalation.model_copy(update={"is_cleared": True})
        # It joined an alert that had been cleared already, so nobody has been alerted to it.
        return escalation.again(self._around.this_minute, is_second=escalation.is_second)

    def look_again_at(self) -> datetime | None:
        """Nothing wakes a watch when a push ends, so it waits for one: the longer that has taken, the less often."""
        now, links = self._around.now, self._user.caregivers or ()
        awaited = self._stored.values() if self._answered_alerts else self._all_clears
        since = [each.scheduled_at for each in (*awaited, *self.messages) if each.is_open]
        if (
            self._answer
            and self._stored
            and not all(self._around.devices.has_all_of(e.caregiver_id) for e in links)
        ):
            since.append(self._escalation.due_at)
        return now + min(max(_LEAST_WAIT, now - max(since)), TRY_AGAIN_AFTER) if since else None

    def _is_known_to_a_caregiver(self) -> bool:
        """Whether one has had the all-clear, or has answered all of their alert."""
        if any(map(_has_rung, self._all_clears)) or self._is_cleared_by_another_watch():
            return True
        return any(
            any(map(_has_rung, self._alerts_to(id_))) and not calls_for_an_all_clear(answers, self._user, id_)
            for id_, answers in self._answered_alerts.items()
        )

    def _is_cleared_by_another_watch(self) -> bool:
        """If a caregiver answers all of an alert, only the watch of the last answer is woken to note that."""
        ids = {id_ for alert in self._stored.values() for id_ in alert.watch_ids} - {self._watch.id}
        others = filter(None, map(self._around.joined.get, ids))
        return any(
            each.escalation and each.escalation.has_cleared(self._escalation.minute) for each in others
        )

    def _find_answered_alerts(self) -> Iterator[tuple[str, list[Answer]]]:
        """Yields each caregiver for whom all of the alert was answered in time, with those answers."""
        for link in self._user.caregivers or ():
            ids = {id_ for alert in self._alerts_to(link.caregiver_id) for id_ in alert.watch_ids}
            answers = list(filter(None, map(self._answer_to, ids)))
            if ids and len(answers) == len(ids) and awaits_an_answer(self._watch, self._last_of(answers)):
                yield link.caregiver_id, answers

    def _missing_for(self, caregiver_id: str) -> Iterator[Message]:
        """A device whose alert is still on its way waits for it, so that the all-clear is what stays on the screen."""
        answers, now = self._answered_alerts[caregiver_id], self._around.now
        rung = next(filter(_has_rung, self._alerts_to(caregiver_id)), None)
        if not (rung and calls_for_an_all_clear(answers, self._user, caregiver_id)):
            return
        for device in self._around.devices.of(caregiver_id):
            key = self._user.id, self._escalation.due_at, caregiver_id, device.device_id
            alert, earlier = self._stored.get(alert_id(*key)), self._stored.get(all_clear_id(*key))
            if alert and alert.is_open:
                continue
            is_new_device = not alert and device.active_since > self._last_of(answers)
            if not is_new_device and (not earlier or earlier.reason == Reason.CANCELLED):
                yield Message(
                    id=all_clear_id(*key),
                    user_id=caregiver_id,
                    device_id=device.device_id,
                    label=CAREGIVER_LABEL,
                    local_date=rung.local_date,
                    slot=rung.slot,
                    kind=Kind.ALL_CLEAR,
                    watch_id=self._watch.id,
                    alert_id=rung.id,
                    collapse_id=alert_id(*key),
                    category=rung.category,
                    queue=self._around.preferences.catalog.category_for_caregivers().queue,
                    timezone="UTC",
                    scheduled_at=now,
                    late_after=now + ALERT_LATE_LIMIT,
                    wake_at=now,
                    reconsidered_at=now,
                )

    def _alerts_to(self, caregiver_id: str) -> list[Message]:
        own = (each for each in self._stored.values() if each.user_id == caregiver_id)
        return [each for each in own if each.kind is Kind.ESCALATION and self._watch.id in each.watch_ids]

    def _find_answer(self, watch_id: str) -> Answer | None:
        watch = self._around.joined.get(watch_id)
        return watch.answer_of(self._user) if watch else None

    def _last_of(self, answers: Sequence[Answer]) -> datetime:
        """An imported answer has no instant of arrival."""
        return max(each.stored_at or self._around.now for each in answers)


def _has_rung(message: Message) -> bool:
    """Whether it has ended, and may be on the screen."""
    return not message.is_open and message.outcome.rang

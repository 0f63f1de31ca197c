"""Stores changes of state. Metrics, frames and events follow only from the changes that were really stored."""

from collections.abc import Sequence
from datetime import timedelta

from daybell.adapters.mongo.documents import new_revision
from daybell.adapters.mongo.messages import MessageStore
from daybell.domain.errors import UnavailableError
from daybell.domain.messages.kinds import Kind
from daybell.domain.messages.message import Status
from daybell.domain.messages.transitions import Transition
from daybell.domain.providers import ON_THE_DEVICE
from daybell.domain.time.backoff import backoff
from daybell.stages.enqueue import enqueue
from daybell.stages.invocation import Invocation
from daybell.stages.late_archive import archive_late_endings
from daybell.stages.riders import of_riders
from daybell.telemetry import Metric, MetricBuffer


def commit(
    invocation: Invocation, transitions: Sequence[Transition], *, retry: bool = False
) -> list[Transition]:
    """Stores transitions, counts them, enqueues the messages that are left pending, and returns those that won.

    A transition loses if another worker changed its message first. It is then neither counted nor enqueued.
    With `retry`, this keeps trying through a database failover for as long as the invocation has time.
    """
    if invocation.bus:
        transitions = [transition.with_its_event(invocation.clock.now()) for transition in transitions]
    won, of_their_riders = _store(invocation, transitions, retry=retry)
    invocation.publish_later(MessageStore.NAME, (transition.before for transition in won if transition.event))
    for transition in won:
        _count(invocation.metrics, transition)
    enqueue(
        invocation, [each.after for each in (*won, *of_their_riders) if each.new_status is Status.PENDING]
    )
    archive_late_endings(invocation, (*won, *of_their_riders))
    return won


def _store(
    invocation: Invocation, transitions: Sequence[Transition], *, retry: bool
) -> tuple[list[Transition], list[Transition]]:
    """Returns those that won, and the changes to their riders."""
    # Every try has the same id, so a later one recognizes the updates of a try whose answer was lost.
    commit_id = new_revision()
    time_for_a_try = timedelta(seconds=invocation.settings.database_timeout_seconds + 1)
    store, riders = invocation.db.messages, list[Transition]()
    while True:
        try:
            riders = riders or of_riders(invocation, transitions)
            won_riders = store.apply(riders, commit_id) if riders else []
            return store.apply(transitions, commit_id), won_riders
        except UnavailableError:
            # guard: answer-outlasts-a-failover
            if not (retry and invocation.has_time(time_for_a_try)):
                raise
            invocation.clock.sleep_until(invocation.clock.now() + backoff(1, first=1, longest=1))


def _count(metrics: MetricBuffer, transition: Transition) -> None:
    before, fields = transition.before, transition.fields
    if fields.get("lead_id"):
        return  # A group's push counts once.
    if before.kind is not Kind.REMINDER and transition.after.is_housekeeping:
        if fields.get("status") is Status.SUCCESS:
            metrics.add_silent_push(str(before.provider))
        return
    if (status := fields.get("status")) in (Status.SUCCESS, Status.FAILED, Status.MISSED):
        metrics.add(Metric.MESSAGES, category=fields.get("category", before.category), status=status)
    if fields.get("provider") == ON_THE_DEVICE:
        metrics.add(Metric.PHONE_ALARMS_RUNG)
    elif status is Status.SUCCESS:
        if not before.is_of_a_broadcast:
            metrics.add_lateness(fields["sent_at"] - before.scheduled_at)
        metrics.add(Metric.ACCEPTED, provider=str(before.provider))
    if reason := fields.get("reason"):
        metrics.add(Metric.UNSENT, reason=reason)
    if transition.is_retry:
        metrics.add(Metric.RETRIED)

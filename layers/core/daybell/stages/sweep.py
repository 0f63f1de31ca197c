"""The sweeper: recovers the messages of consumers that died, those whose frames haven't come, watches and events.

MongoDB knows every open message, so nothing depends on the broker keeping a frame, or on its being there at all.
"""

from contextlib import suppress
from dataclasses import replace

from daybell.domain.errors import UnreadablePausesError
from daybell.domain.messages import transitions
from daybell.domain.messages.frame import SWEEPER_PING, ping_frames
from daybell.domain.messages.message import Message, Status
from daybell.domain.messages.transitions import Transition
from daybell.stages.alarms import review_what_is_left
from daybell.stages.commit import commit
from daybell.stages.enqueue import enqueue_frames, enqueue_probe
from daybell.stages.finish_erasures import finish_erasures
from daybell.stages.invocation import Invocation
from daybell.stages.lost_frames import LostFrames
from daybell.stages.overdue import MESSAGES_PER_PAGE, of_existing_users
from daybell.stages.publish import publish_what_is_left
from daybell.stages.release import release_what_is_left
from daybell.stages.review import review_overdue
from daybell.stages.riders import never_sent
from daybell.telemetry import Metric


def sweep(invocation: Invocation) -> None:
    """The most pressing work comes first, in case time runs out. The pings show whether the broker takes frames."""
    if not _check_pauses(invocation):
        invocation = replace(
            invocation, consumers=None
        )  # They could send nothing, and the broker isn't to blame.
    _ping_the_consumers(invocation)
    _keep_probes_going(invocation)
    _end_abandoned_claims(invocation)
    invocation.metrics.add(Metric.OVERDUE, 0)  # The alarm sweeper-silent listens for this.
    LostFrames(invocation).recover()
    # guard: sweep-events
    publish_what_is_left(invocation)
    with suppress(UnreadablePausesError):
        review_overdue(invocation, framed=False)
    finish_erasures(invocation)
    review_what_is_left(invocation)
    invocation.db.last_times.note("sweeper", invocation.clock.now())


def _end_abandoned_claims(invocation: Invocation) -> None:
    pages = invocation.db.messages.overdue(Status.SENDING, invocation.clock.now(), MESSAGES_PER_PAGE)
    # guard: sweep-abandoned-claims
    for page in of_existing_users(invocation, pages):
        unsent, now = never_sent(invocation, page), invocation.clock.now()
        ended = [_after_expired_claim(invocation, each) for each in page if each.id not in unsent]
        commit(invocation, ended + [transitions.released(each, now) for each in page if each.id in unsent])


def _check_pauses(invocation: Invocation) -> bool:
    """Counts the paused categories and finishes a resume. Reports pauses that can't be read, and returns False."""
    try:
        operator_pauses = invocation.db.operator_pauses.get()
    except UnreadablePausesError as error:
        invocation.db.damage.report_pauses(error)
        return False
    paused = sum(map(operator_pauses.is_paused, invocation.catalog.categories))
    invocation.metrics.add(Metric.PAUSED_CATEGORIES, paused)
    # guard: release-what-was-held
    # guard: sweep-finishes-a-resume
    release_what_is_left(invocation, operator_pauses)
    return True


def _ping_the_consumers(invocation: Invocation) -> None:
    """Shows that a quiet queue could still send, and keeps Lambda from deactivating its consumer after 14 idle days.

    The pings are urgent, so that they overtake the backlog of a peak.
    """
    frames = ping_frames(SWEEPER_PING, invocation.clock.now(), invocation.settings.partitions, urgent=True)
    enqueue_frames(invocation, frames)


def _keep_probes_going(invocation: Invocation) -> None:
    """The frame for the next probe can be lost like any other."""
    now = invocation.clock.now()
    for provider in invocation.providers:
        if invocation.db.breakers.get(provider).is_probe_due(now):
            enqueue_probe(invocation, provider, now)


def _after_expired_claim(invocation: Invocation, message: Message) -> Transition:
    """The consumer that claimed it is dead, and may have died after Expo accepted the push."""
    # guard: abandoned-is-not-resent
    resend = message.category_in(invocation.catalog).resend_unconfirmed
    return transitions.unconfirmed(message, invocation.clock.now(), resend=resend)

"""Says in a sentence how each of a day's occurrences stands."""

from daybell.domain.history.listing import State
from daybell.domain.occurrences.reasons import Reason
from daybell.domain.record import Record
from daybell.operations.explain.occurrences import UserTime
from daybell.operations.explain.reasons import explain_reason
from daybell.views import OccurrenceView


class ExplainedAnswer(Record):
    occurrence: OccurrenceView
    explanation: str


def explain_silence(occurrence: OccurrenceView) -> str:
    """Says why it didn't ring, or won't. An occurrence has the reason `already_done` only after an undo."""
    if occurrence.reason == Reason.ALREADY_DONE:
        return "It didn't ring, because it had an answer when it was due. That answer has been undone."
    return explain_reason(occurrence.reason) if occurrence.reason else ""


def explain_answer(occurrence: OccurrenceView, user_time: UserTime) -> ExplainedAnswer:
    why = explain_silence(occurrence)
    when = f" on {user_time.format(occurrence.answered_at)}" if occurrence.answered_at else ""
    who = f" The caregiver {occurrence.answered_by} answered." if occurrence.answered_by else ""
    sentences = {
        State.DONE: f"An extra dose, taken{when}." if occurrence.extra else f"Done{when}.",
        State.SKIPPED: f"Skipped{when}.",
        State.UPCOMING: "Still to come.",
        State.SILENCED: f"Silenced. {why}",
        State.UNANSWERED: f"Not answered. {why}",
    }
    escalated = (
        f" Escalated on {user_time.format(occurrence.escalated_at)}." if occurrence.escalated_at else ""
    )
    return ExplainedAnswer(
        occurrence=occurrence, explanation=sentences[occurrence.state].strip() + who + escalated
    )

"""Counts how the occurrences that rang lately were answered."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from daybell.adapters.mongo.day_logs import log_key
from daybell.adapters.mongo.reports import Reports
from daybell.domain.messages.kinds import Kind
from daybell.domain.messages.message import Message
from daybell.domain.occurrences.answers import AnswerState
from daybell.operations.responses.answers import AnswerCounts


def count_answers(
    reports: Reports, recent: Sequence[Message], since: datetime, now: datetime
) -> AnswerCounts:
    rung = {
        (log_key(message.user_id, message.local_date, message.label), message.occurrence.full_slot)
        for message in recent
        if message.kind is Kind.REMINDER and message.has_rung
    }
    logs = reports.day_logs({key for key, _ in rung})
    states: Counter[AnswerState | None] = Counter()
    for key, slot in rung:
        answers = logs[key].answers if key in logs else None
        states[answers.state_of(slot) if answers else None] += 1
    return AnswerCounts(
        done=states[AnswerState.DONE],
        skipped=states[AnswerState.SKIPPED],
        unanswered=states[None],
        escalated=reports.count_escalated(since, now),
    )

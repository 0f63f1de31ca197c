"""Merges one date's answers from Daybell's own export with those that this deployment has."""

import hashlib
from collections.abc import Container
from datetime import datetime

from daybell.domain.occurrences.answers import WHOLE_DATE, Answer, DayAnswers


def merged_answers(own: DayAnswers, given: DayAnswers, moved_slots: Container[str]) -> DayAnswers:
    """A newer export replaces what an earlier one brought, unless the date has been answered or undone here since.

    An export's `done` and `skipped` name a moved dose twice. Its mark under the new name is dropped, as the dose is
    answered under the old one.
    """
    slots = {slot: each for slot, each in own.slots.items() if each.was_given_here or slot not in moved_slots}
    imported = given.imported | own.imported
    presses = _presses(own)
    if presses and (own.copied != _digest(own) or max(presses) > max(_presses(given), default=min(presses))):
        if own.is_settled_as_a_whole:
            return own
        here = {slot: each for slot, each in slots.items() if each.was_given_here}
        fields = {"slots": slots | given.slots | here, "whole_date": given.whole_date or own.whole_date}
        return own.model_copy(update=fields | {"imported": imported})
    new = given.model_copy(update={"version": own.version, "imported": imported})
    if not given.date_given_at:
        marks = {slot: each for slot, each in slots.items() if not each.was_given_here}
        whole = given.whole_date or (None if own.is_settled_as_a_whole else own.whole_date)
        new = new.model_copy(update={"slots": marks | given.slots, "whole_date": whole})
    return new.model_copy(update={"copied": _digest(new) if _presses(new) else None})


def differs(own: DayAnswers, given: DayAnswers) -> bool:
    """Whether an answer or an undo of the export isn't what Daybell has."""
    return any(own.state_of(slot) != answer.state for slot, answer in _named(given))


def _named(answers: DayAnswers) -> list[tuple[str, Answer]]:
    whole = [(WHOLE_DATE, answers.whole_date)] if answers.whole_date else []
    return whole + sorted(answers.slots.items())


def _presses(answers: DayAnswers) -> list[datetime]:
    own = (at for _, each in _named(answers) for at in (each.given_at, each.stored_at))
    return list(filter(None, (answers.date_given_at, *own)))


def _digest(answers: DayAnswers) -> str:
    said = [(slot, each.state) for slot, each in _named(answers) if each.was_given_here]
    instants = [round(at.timestamp(), 3) for at in _presses(answers)]
    return hashlib.blake2b(repr((said, instants)).encode(), digest_size=6).hexdigest()

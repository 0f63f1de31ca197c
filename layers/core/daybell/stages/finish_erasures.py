"""Deletes the rest of an erased user's history, and what was written for them while they were being erased.

A snooze, a plan or a review that read the user before the erasure can store its records after it. So an erasure
leaves a note, and each sweep clears up after it until no such invocation can still be running.
"""

from collections.abc import Collection, Sequence
from datetime import datetime

from daybell.adapters.mongo.outbox import Outbox
from daybell.domain.users.caregiver import Answerer, Caregiver
from daybell.domain.users.erasure import history_start
from daybell.domain.users.user import User
from daybell.settings import TIMEOUTS
from daybell.stages.invocation import Invocation

_LONGEST_INVOCATION = max(TIMEOUTS.values())


def finish_erasures(invocation: Invocation) -> None:
    erasures, started = invocation.db.erasures, invocation.clock.now()
    for user_ids in invocation.in_time(erasures.noted()):
        if _delete_histories(invocation, user_ids) and _delete_leftovers(invocation, user_ids):
            erasures.forget(user_ids, erased_before=started - _LONGEST_INVOCATION)


def delete_portion_of_history(invocation: Invocation, user_id: str, erased_at: datetime) -> bool:
    """Returns whether that finished the erasure. It spares the records of a user who has signed up again."""
    db, end = invocation.db, history_start(erased_at)
    are_gone = [
        db.messages.delete_portion_before(user_id, end),
        db.watches.delete_portion_before(user_id, end),
        db.users.unlink_caregiver(user_id, erased_at),
    ]
    if all(are_gone):
        db.erasures.note_finished(user_id, erased_at, invocation.clock.now())
        db.users.note_erasure_finished(user_id, erased_at, invocation.clock.now())
    return all(are_gone)


def as_new_links(invocation: Invocation, links: Sequence[Caregiver]) -> list[Caregiver]:
    """Marks links that are being made, so that an unfinished erasure of the same id doesn't remove them."""
    erased = invocation.db.erasures.unfinished([link.caregiver_id for link in links])
    return [link.model_copy(update={"after_erasure": erased.get(link.caregiver_id)}) for link in links]


def without_erased_caregivers(invocation: Invocation, users: Sequence[User]) -> list[User]:
    """Returns the users without the links, and the names on answers, that an unfinished erasure has yet to remove."""
    linked = {each.caregiver_id for user in users for each in user.caregivers or ()}
    named = {each.caregiver_id for user in users for each in user.answerers or () if each.caregiver_id}
    erased = invocation.db.erasures.unfinished(linked | named)

    def without_them(user: User) -> User:
        for link in user.caregivers or ():
            if not link.outlives(erased.get(link.caregiver_id)):
                user = user.without_caregiver(link.caregiver_id)
        if not (erased and user.answerers):
            return user
        kept = (
            each if each.outlives(erased.get(each.caregiver_id or "")) else Answerer()
            for each in user.answerers
        )
        return user.model_copy(update={"answerers": tuple(kept)})

    return list(map(without_them, users))


def rescue_events(invocation: Invocation, user_id: str) -> None:
    """Moves unpublished events out of an erased user's records, so that they outlive those until the bus has them."""
    if invocation.bus:
        invocation.publish_later(Outbox.NAME, invocation.db.outbox.rescue_those_of(user_id))


def _delete_histories(invocation: Invocation, user_ids: Collection[str]) -> bool:
    """Returns False if time ran out."""
    for user_id, erased_at in invocation.db.erasures.unfinished(user_ids).items():
        rescue_events(invocation, user_id)
        while not delete_portion_of_history(invocation, user_id, erased_at):
            if not invocation.has_time():
                return False
    return True


def _delete_leftovers(invocation: Invocation, user_ids: Collection[str]) -> bool:
    """Returns whether none are left. A user who has been created again keeps everything."""
    db = invocation.db
    while leftovers := db.erasures.leftovers(_missing(invocation, user_ids)):
        # A user is stored before their records, so what was read before this check isn't a new user's.
        erased = _missing(invocation, {each.user_id for each in leftovers})
        for user_id in erased:
            rescue_events(invocation, user_id)
        deleted = db.erasures.delete_unchanged([each for each in leftovers if each.user_id in erased])
        # One who came back just now may have been planned while a deleted message still stood in for theirs.
        db.users.touch_many(erased, invocation.clock.now())
        if not (deleted and invocation.has_time()):
            return False
    return True


def _missing(invocation: Invocation, user_ids: Collection[str]) -> set[str]:
    return set(user_ids) - invocation.db.users.existing(user_ids)

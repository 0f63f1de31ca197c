"""Linking a user to their caregivers. The link is stored with the user who is cared for."""

from contextlib import suppress

from daybell.accounts import change_events
from daybell.accounts.users import Edit, edit_user, read_user_or_default
from daybell.domain.errors import NotFoundError
from daybell.domain.users.caregiver import Caregiver, grants_more
from daybell.domain.users.import_history import with_consent_withdrawn
from daybell.domain.users.user import User
from daybell.stages.finish_erasures import as_new_links, without_erased_caregivers
from daybell.stages.invocation import Invocation


def read_links(invocation: Invocation, user_id: str) -> tuple[Caregiver, ...]:
    [user] = without_erased_caregivers(invocation, [read_user_or_default(invocation, user_id)])
    return user.caregivers or ()


def link(invocation: Invocation, user_id: str, caregiver: Caregiver, *, create_user: bool) -> None:
    """The caregiver must exist, so that a mistyped id is noticed now and not at the first missed dose."""
    users, id_ = invocation.db.users, caregiver.caregiver_id
    if users.existing([id_]):
        [new] = as_new_links(invocation, [caregiver])
        edit = _noting_withdrawals(lambda user: user.with_caregiver(new))
        edit_user(invocation, user_id, edit, create=create_user)
        if users.existing([id_]):
            return
        unlink(invocation, user_id, id_)  # They were erased just now.
    raise NotFoundError("the caregiver isn't a user yet; register their device, or PATCH them, first")


def unlink(invocation: Invocation, user_id: str, caregiver_id: str, *, by_the_app: bool = False) -> None:
    changes = change_events.of_links if by_the_app else None
    with suppress(NotFoundError):
        edit_user(
            invocation,
            user_id,
            _noting_withdrawals(lambda user: user.without_caregiver(caregiver_id)),
            changes=changes,
        )


def _noting_withdrawals(edit: Edit) -> Edit:
    def edited(before: User) -> User:
        after = edit(before)
        if not grants_more(before.caregivers, after.caregivers):
            return after
        return after.model_copy(update={"imported": with_consent_withdrawn(after.imported)})

    return edited

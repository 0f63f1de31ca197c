"""A caregiver is another user, who is told when an occurrence stays unanswered, and may have rights besides."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from operator import not_

from pydantic import Field

from daybell.domain.catalog import Catalog
from daybell.domain.record import Instant, Record

MAX_CAREGIVERS = 5


class Right(StrEnum):
    """What a caregiver may do with a user's occurrences. Neither implies the other."""

    VIEW = "view"
    ANSWER = "answer"


class _NamesACaregiver(Record):
    after_erasure: Instant | None = Field(None, exclude_if=not_)
    """The caregiver's `erased_at` when the link was made."""

    def outlives(self, erased_at: datetime | None) -> bool:
        """Takes the instant of an unfinished erasure of the caregiver's id. Only a link that was made since holds."""
        return erased_at in (None, self.after_erasure)


class Caregiver(_NamesACaregiver):
    """A field that has its default is left out, so that it is in no import's digest."""

    caregiver_id: str
    name: str
    """What this caregiver calls the user, such as "Mum"."""
    can: tuple[Right, ...] = Field((), exclude_if=not_)
    categories: tuple[str, ...] | None = Field(None, exclude_if=not_)
    """Those in which the rights hold, or None for the urgent ones. Alerts come for every category."""
    rights_withdrawn: bool = Field(False, exclude_if=not_)
    """A restore has emptied `can`. This lets a repeated run still name the link."""

    def categories_for(self, right: Right, catalog: Catalog) -> Sequence[str]:
        return (self.categories or catalog.urgent_names) if right in self.can else ()

    def may(self, right: Right, category: str, catalog: Catalog) -> bool:
        return category in self.categories_for(right, catalog)


class Answerer(_NamesACaregiver):
    """A caregiver who has answered for a user.

    An answer holds only a place in the user's list of these. So erasing the caregiver takes one write for each user,
    however long their history is.
    """

    caregiver_id: str | None = None
    """None once they are erased."""


def grants_more(links: Sequence[Caregiver] | None, than: Sequence[Caregiver] | None) -> bool:
    """Whether the first have a caregiver or a right that the second lack, or rights in other categories."""
    known = {each.caregiver_id: each for each in than or ()}
    return any(
        not (old := known.get(each.caregiver_id))
        or set(each.can) - set(old.can)
        or (each.can and each.categories != old.categories)
        for each in links or ()
    )

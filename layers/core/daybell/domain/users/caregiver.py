"""A caregiver is another user, who is told when an occurrence stays unanswered."""

from daybell.domain.record import Record

MAX_CAREGIVERS = 5


class Caregiver(Record):
    caregiver_id: str
    name: str
    """What this caregiver calls the user, such as "Mum"."""

"""How many users can be reached."""

from pydantic import Field

from daybell.domain.record import Instant, Record


class Reach(Record):
    """Each user is counted once, as the first of these that fits."""

    as_of: Instant = Field(description="When the count began.")
    switched_off: int = Field(description="`enabled` is false.")
    reachable: int = Field(description="They have an active device.")
    permission_denied: int = Field(description="A device of theirs has refused notifications.")
    no_device: int

"""`ETag`, `If-Match` and `If-None-Match`, which keep two editors from overwriting each other."""

from typing import NamedTuple

from daybell.domain.errors import AlreadyExistsError, StaleError


class Preconditions(NamedTuple):
    """A request's headers, as they were sent."""

    if_match: str | None = None
    if_none_match: str | None = None

    def check(self, etag: str | None) -> None:
        """Raises unless they hold for the present ETag. Pass None if there is nothing stored."""
        if etag is not None and (self.if_none_match or "").strip() == "*":
            raise AlreadyExistsError("the user already has a reminder with this label")
        if self.if_match is None:
            return
        if etag is None:
            raise StaleError("If-Match was given, and there is nothing stored to match")
        # A proxy that compresses the answer marks its ETag as weak, with W/.
        given = {tag.strip().removeprefix("W/").strip('"') for tag in self.if_match.split(",")}
        if not given & {"*", etag.strip('"')}:
            raise StaleError("it has changed since that ETag was read; read it again")

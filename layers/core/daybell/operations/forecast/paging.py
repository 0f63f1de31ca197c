"""Fetches the counts of every user, or of a random sample, a page at a time."""

from collections.abc import Callable, Iterator
from typing import Generic, Protocol, TypeVar

from daybell.operations.responses.forecast import ForecastPage

USERS_PER_PAGE = 1000

OnProgress = Callable[[int, int], object]
"""Is told how many users are read, and of how many."""

_Page = TypeVar("_Page", bound=ForecastPage, covariant=True)


class Fetch(Protocol[_Page]):
    def __call__(self, *, is_sample: bool, **query: object) -> _Page: ...


class Reading(Generic[_Page]):
    def __init__(self, fetch: Fetch[_Page], sample: int | None, page_size: int = USERS_PER_PAGE) -> None:
        self._fetch, self._page_size = fetch, page_size
        self.first = fetch(is_sample=False, limit=1)
        """A page of one user is quick, and gives the start, the rate and the number of users."""
        self.sample = sample if sample and sample < self.first.total_users else None
        self.users_read = 0

    @property
    def scale(self) -> float:
        """What to multiply the counts by, once all pages are read."""
        return self.first.total_users / self.users_read if self.sample and self.users_read else 1

    def pages(self, on_progress: OnProgress) -> Iterator[_Page]:
        total = self.sample or self.first.total_users
        on_progress(0, total)
        for page in self._sample_pages(self.sample) if self.sample else self._all_pages():
            self.users_read += page.users
            on_progress(self.users_read, total)
            yield page

    def _all_pages(self) -> Iterator[_Page]:
        yield (page := self.first)
        while page.cursor:
            start = page.start.isoformat()
            yield (
                page := self._fetch(is_sample=False, start=start, cursor=page.cursor, limit=self._page_size)
            )

    def _sample_pages(self, wanted: int) -> Iterator[_Page]:
        """Yields pages of random users until `wanted` are read. The first page isn't random, so it is left out."""
        page = self.first
        while wanted > 0 and page.users:
            page = self._fetch(
                is_sample=True, start=page.start.isoformat(), limit=min(wanted, self._page_size)
            )
            wanted -= page.users
            yield page

"""Reads all the users whose adherence is below a rate, and sorts them in a temporary database on the disk.

Memory stays constant, and nothing is printed before the last page, so half a list is never taken for a whole one.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field

from daybell.accounts.adherence_views import LowAdherencePage, UserAdherence
from daybell.cli.client import ApiClient
from daybell.cli.common import CommandError
from daybell.cli.progress import progress_of
from daybell.cli.retries import PatientClient
from daybell.operations.remote import get

USERS_PER_PAGE = 1000

_UNREADABLE_NAMED = 20


@dataclass
class UsersBelow:
    rate: float
    days: int
    category: str | None
    db: sqlite3.Connection
    count: int = 0
    examined: int = 0
    unreadable: int = 0
    first_unreadable: list[str] = field(default_factory=list)

    def add(self, page: LowAdherencePage) -> None:
        rows = ((each.rate, each.user_id, each.model_dump_json()) for each in page.items)
        self.db.executemany("insert into users values (?, ?, ?)", rows)
        self.count += len(page.items)
        self.examined += page.examined
        self.unreadable += len(page.unreadable)
        self.first_unreadable = (self.first_unreadable + page.unreadable)[:_UNREADABLE_NAMED]

    def lowest_first(self) -> Iterator[UserAdherence]:
        for (text,) in self.db.execute("select body from users order by rate, id"):
            yield UserAdherence.model_validate_json(text)


@contextmanager
def find_users_below(api: ApiClient, rate: float, days: int, category: str | None) -> Iterator[UsersBelow]:
    try:
        with closing(sqlite3.connect("")) as db:
            db.execute("create table users (rate, id, body)")
            found = UsersBelow(rate, days, category, db)
            _read_pages(PatientClient(api), found)
            yield found
    except sqlite3.OperationalError as error:
        raise CommandError(
            f"can't use a temporary file ({error}); set TMPDIR to a folder with room"
        ) from None


def _read_pages(client: PatientClient, found: UsersBelow) -> None:
    query = {"below": found.rate, "days": found.days, "category": found.category, "limit": USERS_PER_PAGE}
    with progress_of("Reading users") as on_progress:
        cursor = None
        while True:
            page = get(client, LowAdherencePage, "/v1/admin/adherence", cursor=cursor, **query)
            found.add(page)
            on_progress(found.examined, page.total_users)
            if (cursor := page.cursor) is None:
                return

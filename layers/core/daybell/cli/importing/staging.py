"""Keeps the parsed rows on disk, so that a file of any size can be grouped by user.

The whole file is read before anything is sent, because a user's last row may hold their opt-out.
"""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

from daybell.cli.common import CommandError
from daybell.cli.importing.fields import NATIVE_TOKEN, TOKEN
from daybell.cli.importing.limits import MAX_CHARACTERS_PER_USER, MAX_ROWS_PER_USER
from daybell.cli.importing.rejects_file import Reject
from daybell.cli.importing.row import Row
from daybell.domain.users.shared import SharedKind


class Staging:
    """The rows and the rejects, in an unnamed SQLite database: a temporary file that no other process can open."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE parsed_rows (user BLOB, data BLOB)")
        self._db.execute("CREATE TABLE shared_rows (kind TEXT, data BLOB)")
        self._db.execute("CREATE TABLE rejects (line INTEGER, reject BLOB)")
        self._db.execute(
            "CREATE TABLE sizes (user BLOB PRIMARY KEY, rows INTEGER, characters INTEGER) WITHOUT ROWID"
        )
        self.has_vague_switches = self.has_lone_native_tokens = self.has_exported_rows = False
        self.rows = 0
        self.rejected = 0

    def close(self) -> None:
        self._db.close()

    def add(self, row: Row) -> None:
        self.rows += 1
        self.has_vague_switches |= bool(row.vague_switch)
        self.has_lone_native_tokens |= any(TOKEN not in each and NATIVE_TOKEN in each for each in row.devices)
        self.has_exported_rows |= row.is_exported
        if not row.shared and (row.user_id is None or row.is_empty):
            self.reject([Reject(row.line, row.error or "", row.cells)])
            return
        try:
            data = pickle.dumps(row)
        except RecursionError:
            self.reject([Reject(row.line, "it is nested too deep", row.cells)])
            return
        if row.shared:
            self._db.execute("INSERT INTO shared_rows VALUES (?, ?)", (str(row.shared.kind), data))
            return
        user = str(row.user_id).encode(errors="surrogatepass")
        self._db.execute("INSERT INTO parsed_rows VALUES (?, ?)", (user, data))
        self._count(user, row)

    def _count(self, user: bytes, row: Row) -> None:
        """A user's rows are in memory together, so there is a limit to them. Each item of a list counts as a row."""
        before = self._db.execute(
            "SELECT rows, characters FROM sizes WHERE user = ?", (user,)
        ).fetchone() or (0, 0)
        rows = before[0] + max(1, len(row.devices), len(row.reminders))
        characters = before[1] + sum(map(len, row.cells)) + len(row.cells)
        if rows > MAX_ROWS_PER_USER or characters > MAX_CHARACTERS_PER_USER:
            limit = (
                f"{MAX_ROWS_PER_USER:,} rows"
                if rows > MAX_ROWS_PER_USER
                else f"{MAX_CHARACTERS_PER_USER:,} characters"
            )
            raise CommandError(
                f"line {row.line}: its user has more than the limit of {limit}. Is the right column read as userId? "
                "Nothing was imported."
            )
        self._db.execute("REPLACE INTO sizes VALUES (?, ?, ?)", (user, rows, characters))

    def by_user(self) -> Iterator[list[Row]]:
        """Yields each user's rows. The order is the same on every run, so the same file gives the same batches."""
        found = self._db.execute("SELECT user, data FROM parsed_rows ORDER BY user, rowid")
        for _, rows in groupby(found, itemgetter(0)):
            yield [pickle.loads(data) for _, data in rows]

    def shared(self, kind: SharedKind) -> Iterator[Row]:
        found = self._db.execute("SELECT data FROM shared_rows WHERE kind = ? ORDER BY rowid", (str(kind),))
        return (pickle.loads(data) for (data,) in found)

    def reject(self, rejects: Iterable[Reject]) -> None:
        for reject in rejects:
            self.rejected += 1
            self._db.execute("INSERT INTO rejects VALUES (?, ?)", (reject.line, pickle.dumps(reject)))

    def rejects(self) -> Iterator[Reject]:
        found = self._db.execute("SELECT reject FROM rejects ORDER BY line, rowid")
        return (pickle.loads(reject) for (reject,) in found)

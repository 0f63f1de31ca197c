"""Keeps the parsed rows on disk, so that a file of any size can be grouped by user.

The whole file is read before anything is sent, because a user's last row may hold their opt-out.
"""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

from daybell.cli.importing.rejects_file import Reject
from daybell.cli.importing.row import Row


class Staging:
    """The rows and the rejects, in an unnamed SQLite database: a temporary file that no other process can open."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE parsed_rows (user BLOB, data BLOB)")
        self._db.execute("CREATE TABLE rejects (line INTEGER, reject BLOB)")
        self.rows = 0
        self.rejected = 0

    def close(self) -> None:
        self._db.close()

    def add(self, row: Row) -> None:
        self.rows += 1
        if row.user_id is None or row.is_empty:
            self.reject([Reject(row.line, row.error or "", row.cells)])
        else:
            user = row.user_id.encode(errors="surrogatepass")
            self._db.execute("INSERT INTO parsed_rows VALUES (?, ?)", (user, pickle.dumps(row)))

    def by_user(self) -> Iterator[list[Row]]:
        """Yields each user's rows. The order is the same on every run, so the same file gives the same batches."""
        found = self._db.execute("SELECT user, data FROM parsed_rows ORDER BY user, rowid")
        for _, rows in groupby(found, itemgetter(0)):
            yield [pickle.loads(data) for _, data in rows]

    def reject(self, rejects: Iterable[Reject]) -> None:
        for reject in rejects:
            self.rejected += 1
            self._db.execute("INSERT INTO rejects VALUES (?, ?)", (reject.line, pickle.dumps(reject)))

    def rejects(self) -> Iterator[Reject]:
        found = self._db.execute("SELECT reject FROM rejects ORDER BY line, rowid")
        return (pickle.loads(reject) for (reject,) in found)

"""The whole file on disk, sorted by user: a user's last row may hold the opt-out for their first."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

from daybell.cli.importing.rejects import Reject
from daybell.cli.importing.statement import Statement


class Staging:
    """SQLite keeps a database without a name in a temporary file that no other process can open."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE statements (user BLOB, statement BLOB)")
        self._db.execute("CREATE TABLE rejects (line INTEGER, reject BLOB)")
        self.rows = 0
        self.rejected = 0

    def close(self) -> None:
        self._db.close()

    def add(self, statement: Statement) -> None:
        self.rows += 1
        if statement.user_id is None or statement.is_empty:
            self.reject([Reject(statement.line, statement.fault or "", statement.cells)])
        else:
            user = statement.user_id.encode(errors="surrogatepass")
            self._db.execute("INSERT INTO statements VALUES (?, ?)", (user, pickle.dumps(statement)))

    def by_user(self) -> Iterator[list[Statement]]:
        """In the same order at every run, so that the same file makes the same batches."""
        found = self._db.execute("SELECT user, statement FROM statements ORDER BY user, rowid")
        for _, rows in groupby(found, itemgetter(0)):
            yield [pickle.loads(statement) for _, statement in rows]

    def reject(self, rejects: Iterable[Reject]) -> None:
        for reject in rejects:
            self.rejected += 1
            self._db.execute("INSERT INTO rejects VALUES (?, ?)", (reject.line, pickle.dumps(reject)))

    def rejects(self) -> Iterator[Reject]:
        found = self._db.execute("SELECT reject FROM rejects ORDER BY line, rowid")
        return (pickle.loads(reject) for (reject,) in found)

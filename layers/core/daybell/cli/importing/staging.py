"""Keeps the parsed rows on disk, so that a file of any size can be grouped by user.

The whole file is read before anything is sent, because a user's last row may hold their opt-out.
"""

import hashlib
import json
import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from daybell.cli.common import CommandError
from daybell.cli.importing.fields import NATIVE_TOKEN, TOKEN
from daybell.cli.importing.limits import MAX_CHARACTERS_PER_USER, MAX_ROWS_PER_USER
from daybell.cli.importing.rejects_file import Reject
from daybell.cli.importing.row import Row
from daybell.domain.users.shared import SharedKind

_MAX_CAUSE = 1000


class StagedHistory(NamedTuple):
    """One answer of another system's, or one day of an export."""

    heading: dict[str, Any]
    """The fields of its entry in a request."""
    body: Any
    """None for an export's history that has no days."""
    day: str
    line: int
    size: int
    row: int | None = None
    """For an answer: the number by which `cells_of` finds its row."""


class Staging:
    """The rows and the rejects, in an unnamed SQLite database: a temporary file that no other process can open."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE parsed_rows (user BLOB, data BLOB)")
        self._db.execute("CREATE TABLE shared_rows (kind TEXT, data BLOB)")
        self._db.execute(
            "CREATE TABLE rejects (line INTEGER, digest BLOB, reject BLOB, UNIQUE (line, digest))"
        )
        self._db.execute("CREATE TABLE headings (heading TEXT UNIQUE)")
        self._db.execute(
            "CREATE TABLE history (user BLOB, heading INTEGER, day TEXT, line INTEGER, row INTEGER, body BLOB)"
        )
        self._db.execute("CREATE TABLE history_rows (cells BLOB)")
        self._db.execute("CREATE TABLE seen (digest BLOB PRIMARY KEY) WITHOUT ROWID")
        self._db.execute(
            "CREATE TABLE sizes (user BLOB PRIMARY KEY, rows INTEGER, characters INTEGER) WITHOUT ROWID"
        )
        self.has_vague_switches = self.has_lone_native_tokens = self.has_exported_rows = False
        self._history_taken: bytes | int = 0  # SQLite sorts any number before all bytes.
        self.rows = 0
        self.rows_of_history = 0
        """Those that have nothing else, or only what an earlier row has."""
        self.history = self.unreadable_history = 0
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
        if row.answers or row.history:
            if self._add_history(row):
                self.rows_of_history += 1
                return
            row.answers, row.history = [], None
        try:
            data = pickle.dumps(row)
        except RecursionError:
            self.reject([Reject(row.line, "it is nested too deep", row.cells)])
            return
        if row.shared:
            self._db.execute("INSERT INTO shared_rows VALUES (?, ?)", (str(row.shared.kind), data))
            return
        user = _key(row.user_id)
        self._db.execute("INSERT INTO parsed_rows VALUES (?, ?)", (user, data))
        self._count(user, row)

    def _add_history(self, row: Row) -> bool:
        """Returns whether that is all of the row. A joined table repeats its user and reminder with every dose."""
        if not row.error:
            try:
                self._add_answers(row) if row.answers else self._add_days(row)
            except RecursionError:
                row.error = "it is nested too deep"
        if row.has_only_history and row.error:
            self.reject([Reject(row.line, row.error, row.cells)])
        if row.has_only_history or row.error or not row.answers:
            return row.has_only_history
        return not self._is_first(row.user_id, row.user, row.devices, row.reminders, row.vague_switch)

    def _add_answers(self, row: Row) -> None:
        number = self._db.execute("INSERT INTO history_rows VALUES (?)", (pickle.dumps(row.cells),)).lastrowid
        for answer in row.answers:
            if cause := answer.why_unreadable():
                self.unreadable_history += 1
                self.reject([Reject(row.line, cause, row.cells)])
            else:
                self._insert(row, {answer.named_by: answer.name}, [(answer.day, answer.body())], number)

    def _add_days(self, row: Row) -> None:
        history = row.history or {}
        heading = {name: value for name, value in history.items() if name in ("answerers", "backdatedPauses")}
        self._insert(row, heading, [("", day) for day in history.get("days") or [None]], None)

    def _insert(
        self, row: Row, heading: dict[str, Any], parts: list[tuple[str, Any]], number: int | None
    ) -> None:
        text = json.dumps({"userId": row.user_id} | heading)
        self._db.execute("INSERT OR IGNORE INTO headings VALUES (?)", (text,))
        [heading_id] = self._db.execute("SELECT rowid FROM headings WHERE heading = ?", (text,)).fetchone()
        self._db.executemany(
            "INSERT INTO history VALUES (?, ?, ?, ?, ?, ?)",
            [(_key(row.user_id), heading_id, day, row.line, number, json.dumps(body)) for day, body in parts],
        )
        self.history += len(parts)

    def _is_first(self, *values: object) -> bool:
        return bool(self._db.execute("INSERT OR IGNORE INTO seen VALUES (?)", (_digest(values),)).rowcount)

    def note_accepted(self, user_id: str, names: Iterable[object]) -> None:
        """Takes the labels and titles of the reminders that a dry run would have stored."""
        for name in (None, *names):
            self._is_first(user_id, name)

    def was_accepted(self, user_id: str, name: str | None) -> bool:
        return bool(
            self._db.execute("SELECT 1 FROM seen WHERE digest = ?", (_digest((user_id, name)),)).fetchone()
        )

    def take_history(self, last_user: str | None = None) -> Iterator[StagedHistory]:
        """Yields what is left of the history up to that user's, or all of it, by user, reminder and date."""
        self._db.execute("CREATE INDEX IF NOT EXISTS in_order ON history (user, heading, day)")
        bounds = (self._history_taken, b"\xff" if last_user is None else _key(last_user))
        found = self._db.execute(
            "SELECT heading, body, day, line, row FROM history WHERE user > ? AND user <= ? "
            "ORDER BY user, heading, day, rowid",
            bounds,
        )
        self._history_taken = bounds[1]
        for heading_id, parts in groupby(found, itemgetter(0)):
            [text] = self._db.execute(
                "SELECT heading FROM headings WHERE rowid = ?", (heading_id,)
            ).fetchone()
            heading = json.loads(text)
            for _, body, day, line, row in parts:
                yield StagedHistory(heading, json.loads(body), day, line, len(body), row)

    def cells_of(self, row: int) -> list[str]:
        [cells] = self._db.execute("SELECT cells FROM history_rows WHERE rowid = ?", (row,)).fetchone()
        return list(pickle.loads(cells))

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
        """A row can be rejected for its reminder and for its history. It is written once, with both causes."""
        for reject in rejects:
            key, joined = (reject.line, _digest(reject.cells)), reject
            if found := self._db.execute(
                "SELECT reject FROM rejects WHERE line = ? AND digest = ?", key
            ).fetchone():
                joined = pickle.loads(found[0])
                if reject.cause not in joined.cause and len(joined.cause) < _MAX_CAUSE:
                    joined = joined._replace(cause=f"{joined.cause}; {reject.cause}")
            self.rejected += not found
            self._db.execute("REPLACE INTO rejects VALUES (?, ?, ?)", (*key, pickle.dumps(joined)))

    def rejects(self) -> Iterator[Reject]:
        found = self._db.execute("SELECT reject FROM rejects ORDER BY line, rowid")
        return (pickle.loads(reject) for (reject,) in found)


def _key(user_id: str | None) -> bytes:
    return str(user_id).encode(errors="surrogatepass")


def _digest(value: object) -> bytes:
    return hashlib.blake2b(ascii(value).encode(), digest_size=16).digest()

"""Keeps what lies outside Daybell's database through a restart: pushes, events, phones and a stopped clock."""

import sqlite3
import threading
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter

from daybell.domain.errors import ConfigError

_T = TypeVar("_T")

_SET_UP = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS records (kind TEXT, key TEXT, user_id TEXT, json BLOB, UNIQUE (kind, key));
CREATE INDEX IF NOT EXISTS by_kind ON records (kind);
CREATE INDEX IF NOT EXISTS by_user ON records (kind, user_id);
"""


class Memory:
    """One SQLite file, which any thread may use."""

    def __init__(self, path: Path | str) -> None:
        self._lock = threading.Lock()
        try:
            self._db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
            self._db.executescript(_SET_UP)
        except sqlite3.Error as error:
            detail = "Deleting it loses only the pushes, the events and the phones' screens."
            raise ConfigError(f"{path} can't be opened: {error}. {detail}") from None

    def run(self, statement: str, *values: object) -> list[Any]:
        with self._lock:
            return self._db.execute(statement, values).fetchall()

    def clear(self) -> None:
        self.run("DELETE FROM records")

    def close(self) -> None:
        with self._lock:
            self._db.close()


class Table(Generic[_T]):
    """The records of one kind, in the order in which they were last put."""

    def __init__(self, memory: Memory, kind: str, model: type[_T]) -> None:
        self._run, self._kind, self._model = memory.run, kind, TypeAdapter(model)

    def put(self, record: _T, *, key: str | None = None, user_id: str | None = None) -> None:
        """Replaces the record that has this key. Without a key, it is always added."""
        json = self._model.dump_json(record)
        self._run("REPLACE INTO records VALUES (?, ?, ?, ?)", self._kind, key, user_id, json)

    def get(self, key: str) -> _T | None:
        return next(iter(self._select("AND key = ?", key)), None)

    def all(self, skip: int = 0) -> list[_T]:
        return self._select("ORDER BY rowid LIMIT -1 OFFSET ?", skip)

    def of_user(self, user_id: str, latest: int = -1) -> list[_T]:
        return self._select("AND user_id = ? ORDER BY rowid DESC LIMIT ?", user_id, latest)[::-1]

    def remove(self, key: str) -> None:
        self._run("DELETE FROM records WHERE kind = ? AND key = ?", self._kind, key)

    def remove_user(self, user_id: str) -> None:
        self._run("DELETE FROM records WHERE kind = ? AND user_id = ?", self._kind, user_id)

    def _select(self, clauses: str, *values: object) -> list[_T]:
        rows = self._run(f"SELECT json FROM records WHERE kind = ? {clauses}", self._kind, *values)
        return [self._model.validate_json(json) for (json,) in rows]

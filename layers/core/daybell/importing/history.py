"""Remembers which values imports have given a user, so that a merge can tell them from edits made in Daybell."""

import hashlib
from collections.abc import Iterable

from pydantic_core import to_json


class ImportHistory:
    """A set with one entry, `key#digest`, for each value that any import has given for a key."""

    def __init__(self, stored: Iterable[str] | None) -> None:
        self._entries = set(stored or ())

    def stored(self) -> tuple[str, ...] | None:
        """Returns the entries as `User.imported` stores them."""
        return tuple(sorted(self._entries)) or None

    def has(self, key: str, value: object) -> bool:
        return _entry(key, value) in self._entries

    def add(self, key: str, value: object) -> bool:
        """Records a value. Returns False if an earlier import already gave it."""
        before = len(self._entries)
        self._entries.add(_entry(key, value))
        return len(self._entries) > before

    def is_untouched(self, key: str, current: object) -> bool:
        """Whether nobody has edited this key in Daybell.

        That is so if its current value came from an import, or if it is unset and no import ever set it. A key
        that an import set and that is now unset was cleared or deleted in Daybell.
        """
        if current:
            return self.has(key, current)
        return not any(entry.startswith(f"{key}#") for entry in self._entries)

    def offer(self, key: str, current: object, incoming: object) -> bool:
        """Records an incoming value, and returns whether it should replace the current one.

        It should if the key is untouched and no import has given this value before. So if a file changes a time
        from 08:00 to 09:00 and a later one says 08:00 again, 09:00 stays.
        """
        untouched = self.is_untouched(key, current)
        return self.add(key, incoming) and untouched


def without_hold(stored: tuple[str, ...] | None) -> tuple[str, ...] | None:
    """Returns the history of a user who has chosen `enabled` in Daybell. No import may then switch them on."""
    history = ImportHistory(stored)
    if history.has("held", True):
        history.add("held", False)
    return history.stored()


def _entry(key: str, value: object) -> str:
    return f"{key}#{hashlib.blake2b(to_json(value), digest_size=6).hexdigest()}"

"""What imports have brought to a user: the base of a three-way merge between a file and Daybell."""

import hashlib
from collections.abc import Iterable

from pydantic_core import to_json


class ImportHistory:
    """One mark, `key#digest`, for each value that any import has stated."""

    def __init__(self, stored: Iterable[str] | None) -> None:
        self._marks = set(stored or ())

    def stored(self) -> tuple[str, ...] | None:
        return tuple(sorted(self._marks)) or None

    def has(self, key: str, value: object) -> bool:
        return _mark(key, value) in self._marks

    def add(self, key: str, value: object) -> bool:
        """False if an import has stated this before: it has had its turn, and may since have been undone."""
        before = len(self._marks)
        self._marks.add(_mark(key, value))
        return len(self._marks) > before

    def is_untouched(self, key: str, current: object) -> bool:
        """Whether the value is one that an import brought, or is unset and has never had one."""
        if current:
            return self.has(key, current)
        return not any(mark.startswith(f"{key}#") for mark in self._marks)

    def yields(self, key: str, current: object, stated: object) -> bool:
        """Whether the stated value takes the current one's place. Either way it is marked."""
        untouched = self.is_untouched(key, current)
        return self.add(key, stated) and untouched


def _mark(key: str, value: object) -> str:
    return f"{key}#{hashlib.blake2b(to_json(value), digest_size=6).hexdigest()}"

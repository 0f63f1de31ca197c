"""Remembers what the last import gave for each of a user's values, to tell a file's change from an edit in Daybell."""

import hashlib
import re
from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple

from pydantic_core import to_json

MAX_REMOVED = 100
"""How many reminders, variables and tags that were removed in Daybell are remembered, once files leave them out."""

CONSENT_WITHDRAWN = "consentWithdrawn"

_KEPT = "="
"""Begins the digest of a value that Daybell kept against the last import."""

_REMOVABLE = re.compile(r"(reminders/[^/]+/)?vars/.*|(reminders|defaults|tags)/[^/]+", re.DOTALL)


class Parts(NamedTuple):
    """A value whose parts are merged one by one, such as a reminder or a user's variables."""

    by_name: Mapping[str, object]
    whole: str | None


class ImportHistory:
    """The digest of each key's last imported value, stored as entries `key#digest`.

    Formats 1 and 1.1 stored the digest of every value that was ever imported, in no order, and one for a whole
    where there are now parts. Only a file can tell which of them is the last, so they count together until an import
    gives that key, and are then replaced.
    """

    def __init__(self, stored: Iterable[str] | None) -> None:
        self._digests: dict[str, list[str]] = {}
        for entry in stored or ():
            key, _, digest = entry.rpartition("#")
            self._digests.setdefault(key, []).append(digest)

    def stored(self) -> tuple[str, ...] | None:
        """Returns the entries as `User.imported` stores them, the earliest key first."""
        return tuple(f"{key}#{each}" for key, digests in self._digests.items() for each in digests) or None

    def has(self, key: str, value: object) -> bool:
        return _digest(value) in self._digests.get(key, ())

    def has_any_of(self, key: str) -> bool:
        """Whether an import has given this key, or a part of it."""
        return any(each == key or each.startswith(f"{key}/") for each in self._digests)

    def add(self, key: str, value: object) -> bool:
        """Records a value beside the key's others. Returns False if it is among them."""
        if is_new := not self.has(key, value):
            self._digests.setdefault(key, []).append(_digest(value))
        return is_new

    def record(self, key: str, value: object) -> bool:
        """Records the file's value, or with None that it has none. Returns whether that is a change in the file."""
        before = [each for each in self._digests.get(key, ()) if not each.startswith(_KEPT)]
        if value is None:
            self._digests.pop(key, None)
            return bool(before)
        self._digests[key] = [digest := _digest(value)]
        return digest not in before

    def is_untouched(self, key: str, current: object) -> bool:
        """Whether Daybell still has what it had after the last import or, if none gave this key, has left it unset."""
        if key not in self._digests:
            return current is None or current is False
        kept = [each for each in self._digests[key] if each.startswith(_KEPT)]
        return kept == [_KEPT + _digest(current)] if kept else self.has(key, current)

    def offer(self, key: str, current: object, incoming: object) -> bool:
        """Records the file's value, and returns whether it replaces the current one.

        It does if the file has changed since the last import, and Daybell hasn't.
        """
        untouched = self.is_untouched(key, current)
        replaces = self.record(key, incoming) and untouched
        if not replaces and current != incoming:
            self._digests.setdefault(key, []).append(_KEPT + _digest(current))
        return replaces

    def offer_parts(self, key: str, current: Parts, incoming: Parts) -> set[str]:
        """Like `offer`. Returns the names of the parts that replace the current ones."""
        may_change = True
        if key in self._digests:
            for name, value in current.by_name.items() if self.has(key, current.whole) else ():
                self.record(f"{key}/{name}", value)
            may_change = self.has(key, current.whole) and not self.has(key, incoming.whole)
            del self._digests[key]
        return {
            name
            for name, value in incoming.by_name.items()
            if self.offer(f"{key}/{name}", current.by_name.get(name), value) and may_change
        }

    def forget_earliest_removed(self, in_use: Container[str]) -> None:
        """Keeps the history bounded under files that bring ever new labels or names of variables."""
        owners = {key: match[0] for key in self._digests if (match := _REMOVABLE.match(key))}
        removed = [owner for owner in dict.fromkeys(owners.values()) if owner not in in_use]
        if forgotten := set(removed[:-MAX_REMOVED]):
            self._digests = {
                key: own for key, own in self._digests.items() if owners.get(key) not in forgotten
            }


def with_consent_withdrawn(stored: tuple[str, ...] | None) -> tuple[str, ...] | None:
    """Returns the history of a user whose link was ended, or given other rights. No import may then grant anything."""
    history = ImportHistory(stored)
    history.add(CONSENT_WITHDRAWN, True)
    return history.stored()


def without_hold(stored: tuple[str, ...] | None) -> tuple[str, ...] | None:
    """Returns the history of a user who has chosen `enabled` in Daybell. No import may then switch them on."""
    history = ImportHistory(stored)
    if history.has("held", True):
        history.add("held", False)
    return history.stored()


def _digest(value: object) -> str:
    return hashlib.blake2b(to_json(value), digest_size=6).hexdigest()

"""Joins each exported user with their history, which the API pages through apart from the users."""

from collections.abc import Iterator
from typing import Any

from daybell.views import EXPORT_FORMAT, to_body

_Json = dict[str, Any]

_CHARACTERS_PER_LINE = 4_000_000
"""Of history. An import reads lines of twice that."""


class HistoryLines:
    """Takes the items of `GET /v1/admin/history`. They come in the order of the users' ids, as the users do."""

    def __init__(self, items: Iterator[_Json]) -> None:
        self._items, self._next = items, next(items, None)
        self.days = 0

    def of(self, user: _Json) -> Iterator[str]:
        """Yields the user's line, and more lines only if their history doesn't fit in it."""
        line, history, size = user, dict[str, Any](), 0
        for item in self._items_of(user["userId"]):
            days, others = item["days"], {name: item[name] for name in item if name not in ("userId", "days")}
            history |= others
            for day in days:
                if (size := size + (length := len(to_body(day)))) > _CHARACTERS_PER_LINE:
                    yield to_body(line | {"history": history})
                    line, size = {"format": EXPORT_FORMAT, "userId": user["userId"]}, length
                    history = {name: value for name, value in others.items() if name != "backdatedPauses"}
                history.setdefault("days", []).append(day)
            self.days += len(days)
        yield to_body(line | {"history": history} if history else line)

    def _items_of(self, user_id: str) -> Iterator[_Json]:
        """Passes over those of a user who was made, or erased, between the two reads."""
        while self._next and self._next["userId"] <= user_id:
            if self._next["userId"] == user_id:
                yield self._next
            self._next = next(self._items, None)

"""The defaults and the broadcasts that can still ring: one document, so a change and its version are one write."""

from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from pydantic import ValidationError

from daybell.adapters.mongo.damage import Damage
from daybell.adapters.mongo.documents import Collection, Document, driver_errors, new_revision, to_document
from daybell.adapters.mongo.guarded_updates import compare_and_set
from daybell.domain.users.broadcast import Broadcast
from daybell.domain.users.default import Default
from daybell.domain.users.shared import NOTHING_SHARED, Shared

SHARED_DOCUMENT = {"_id": "shared"}

_LISTS = ("versions", "defaults", "broadcasts")
_Item = TypeVar("_Item", Default, Broadcast)


class _Read(NamedTuple):
    shared: Shared
    damaged: dict[str, list[Any]]
    """The entries that can't be read, by their list. A write leaves them as they are."""


class SharedStore:
    def __init__(self, control: Collection, damage: Damage) -> None:
        self._control, self._damage = control, damage
        self._last: _Read | None = None

    def get(self) -> Shared:
        return self._read().shared

    def at_least(self, version: datetime) -> Shared:
        """Returns what this process read last, if that isn't older than this version."""
        last = self._last
        return last.shared if last and last.shared.version >= version else self.get()

    @driver_errors()
    def save(self, shared: Shared, replacing: tuple[str, str] | None = None) -> bool:
        """Returns False if its revision is no longer the stored one.

        `replacing` names what the write is about, such as `("defaults", "lunch")`. A damaged entry of that name goes.
        """
        lists = {"defaults": list(map(to_document, shared.defaults))}
        lists["broadcasts"] = list(map(to_document, shared.broadcasts))
        for name, entries in self._read().damaged.items():
            lists[name] += [each for each in entries if (name, _name_of(each)) != replacing]
        fields = lists | {"revision": new_revision(), "versions": shared.versions, "version": shared.version}
        guard = SHARED_DOCUMENT | {"revision": shared.revision}
        return compare_and_set(self._control, guard, {"$set": fields}, create=shared.revision is None)

    def has_damaged(self, list_name: str, name: str) -> bool:
        return any(_name_of(each) == name for each in self._read().damaged.get(list_name, ()))

    def damaged_names(self) -> list[str]:
        """Returns them as `default lunch`."""
        damaged = self._read().damaged.items()
        return [f"{name.removesuffix('s')} {_name_of(each) or '?'}" for name, own in damaged for each in own]

    @driver_errors()
    def _read(self) -> _Read:
        """MongoDB sends the lists only if the revision has changed. Damage may be repaired without that."""
        last = self._last
        known = last.shared.revision if last and not last.damaged else None
        is_known = {"$eq": ["$revision", known or ""]}
        wanted = {name: {"$cond": [is_known, "$$REMOVE", f"${name}"]} for name in _LISTS}
        document = self._control.find_one(SHARED_DOCUMENT, {"revision": 1} | wanted)
        if not (last and known and document and document.get("revision") == known):
            last = self._last = _parse(document) if document else _Read(NOTHING_SHARED, {})
        for name, entries in last.damaged.items():
            self._damage.report(name.removesuffix("s"), len(entries))
        return last


def _parse(document: Document) -> _Read:
    """One damaged entry stops no other, and nobody's own reminders."""
    damaged: dict[str, list[Any]] = {}

    def entries_of(name: str) -> list[Any]:
        stored = document.get(name, [])
        return stored if isinstance(stored, list) else [stored]

    def parse(name: str, model: type[_Item]) -> tuple[_Item, ...]:
        items = []
        for entry in entries_of(name):
            try:
                items.append(model.model_validate(entry))
            except ValidationError:
                damaged.setdefault(name, []).append(entry)
        return tuple(items)

    versions = tuple(sorted(each for each in entries_of("versions") if isinstance(each, datetime)))
    shared = Shared(document.get("revision"), versions, parse("defaults", Default))
    return _Read(replace(shared, broadcasts=parse("broadcasts", Broadcast)), damaged)


def _name_of(entry: Any) -> Any:
    match entry:
        case {"id": name} | {"reminder": {"label": name}}:
            return name
    return None

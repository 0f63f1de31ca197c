"""NotificationTemplate: one document for each stored template, with its name as the `_id`."""

import hashlib
from collections.abc import Collection as Many
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from daybell.adapters.mongo.damage import Damage, QueryResult, read_all, read_one
from daybell.adapters.mongo.documents import Collection, Document, driver_errors
from daybell.domain.templates import MAX_STORED_TEMPLATES, StoredTemplate, Template

KEPT_FOR = timedelta(seconds=30)
"""How long a process uses what it has read of a template."""


class _Read(NamedTuple):
    at: datetime
    template: Template | None


class TemplateStore:
    NAME = "NotificationTemplate"

    def __init__(self, collection: Collection, damage: Damage) -> None:
        self._templates = collection
        self._damage = damage
        self._recent: dict[str, _Read] = {}

    @driver_errors()
    def get(self, name: str) -> StoredTemplate | None:
        return read_one("template", _parse, self._templates.find_one({"_id": name}))

    @driver_errors()
    def get_many(self, names: Many[str]) -> QueryResult[StoredTemplate]:
        return read_all("template", _parse, self._templates.find({"_id": {"$in": list(names)}}))

    def recent(self, names: Many[str], required: Many[str], now: datetime) -> dict[str, Template]:
        """Returns those of both lists that are stored and readable, as they were at most `KEPT_FOR` ago.

        A `required` one that was absent is asked for again, so that a new template is never taken for missing.
        """
        known = {
            name: read.template
            for name in (*names, *required)
            if (read := self._recent.get(name))
            and read.at <= now < read.at + KEPT_FOR
            and (read.template or name not in required)
        }
        if unknown := {*names, *required} - known.keys():
            found = self.get_many(unknown)
            self._damage.report(found.kind, len(found.unreadable_ids))
            for name in unknown:
                known[name] = found.by_id[name].root if name in found.by_id else None
                self._recent[name] = _Read(now, known[name])
        return {name: template for name, template in known.items() if template}

    @driver_errors()
    def names(self) -> list[str]:
        return [str(each["_id"]) for each in self._templates.find({}, ["_id"], sort=[("_id", 1)])]

    @driver_errors()
    def digest(self) -> bytes:
        """It changes with any stored template."""
        return hashlib.blake2b(repr(list(self._templates.find({}, sort=[("_id", 1)]))).encode()).digest()

    @driver_errors()
    def has(self, name: str) -> bool:
        return self._templates.find_one({"_id": name}, ["_id"]) is not None

    @driver_errors()
    def save(self, name: str, template: StoredTemplate) -> None:
        """Stores it as JSON text, so that MongoDB never takes the name of a variable for a path or an operator."""
        self._templates.replace_one({"_id": name}, {"text": template.model_dump_json()}, upsert=True)

    @driver_errors()
    def delete(self, name: str) -> None:
        self._templates.delete_one({"_id": name})


def _parse(document: Document) -> StoredTemplate:
    return _parse_text(str(document.get("text")))


@lru_cache(maxsize=MAX_STORED_TEMPLATES)
def _parse_text(text: str) -> StoredTemplate:
    return StoredTemplate.model_validate_json(text)

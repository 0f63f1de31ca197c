"""An event is stored in the document whose change it reports, in the same write. `outbox.py` reads them back."""

from collections.abc import Iterable

from pymongo import IndexModel

from daybell.adapters.mongo.documents import Document, to_document
from daybell.domain.messages.events import Event

FIELD = "unpublished"
AT = f"{FIELD}.at"
CARRIES_ONE = {AT: {"$exists": True}}

INDEX = IndexModel(AT, name="unpublished", partialFilterExpression=CARRIES_ONE)


def adding(event: Event | None) -> Document:
    """Returns the part of an update that stores the event. Guarded updates of this form can share one write."""
    return {"$push": {FIELD: to_document(event)}} if event else {}


def adding_all(events: Iterable[Event | None]) -> Document:
    documents = [to_document(each) for each in events if each]
    return {"$push": {FIELD: {"$each": documents}}} if documents else {}


def holding(*events: Event | None) -> Document:
    """Returns the part of a new document that holds the events."""
    documents = [to_document(each) for each in events if each]
    return {FIELD: documents} if documents else {}

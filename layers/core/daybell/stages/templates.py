"""Reads the stored templates that pushes may use."""

from collections.abc import Set

from daybell.domain.catalog import Catalog
from daybell.stages.invocation import Invocation


def catalog_for(invocation: Invocation, named: Set[str]) -> Catalog:
    """Returns the file's catalog, with the stored templates of these names and those that Daybell itself uses.

    Call it after reading what names them, so that a template that was stored before that is found.
    """
    catalog = invocation.catalog
    stored = invocation.db.templates.recent(
        named | catalog.own_templates, named - catalog.templates.keys(), invocation.clock.now()
    )
    return catalog.with_templates(stored)

"""The three kinds of item that all users share."""

from typing import NamedTuple
from urllib.parse import quote

from daybell.api.models import ids
from daybell.domain.errors import RefusedError


class ItemKind(NamedTuple):
    plural: str
    """Its command, its route and its table in a file."""
    name_field: str
    """The field that names an item in a list."""
    name_rule: ids.IdRule

    @property
    def singular(self) -> str:
        return self.plural.removesuffix("s")

    def check_name(self, name: str) -> None:
        try:
            self.name_rule.check(name)
        except RefusedError as error:
            raise RefusedError(error.code, f"{self.singular} {name!r}: {error}") from None

    def path(self, name: str | None = None) -> str:
        return f"/v1/admin/{self.plural}" + (f"/{quote(name, safe='')}" if name else "")


DEFAULTS = ItemKind("defaults", "label", ids.LABEL)
BROADCASTS = ItemKind("broadcasts", "id", ids.NOTIFICATION_ID)
TEMPLATES = ItemKind("templates", "name", ids.TEMPLATE_NAME)

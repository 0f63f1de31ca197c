"""Lists, puts and deletes defaults, broadcasts and templates through the API."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import Field

from daybell.cli.shared.files import Body
from daybell.cli.shared.kinds import ItemKind
from daybell.domain.record import Record
from daybell.operations.remote import ApiError, Remote, get, successful_body


class Listed(Record):
    items: list[dict[str, Any]]
    """As the API shows them. `files.items_in` turns them into bodies."""
    unreadable: list[str] = Field(default_factory=list)
    cursor: str | None = Field(None, exclude=True)


def list_items(remote: Remote, kind: ItemKind) -> Listed:
    pages = [get(remote, Listed, kind.path())]
    while cursor := pages[-1].cursor:
        pages.append(get(remote, Listed, kind.path(), cursor=cursor))
    return Listed(
        items=[item for page in pages for item in page.items],
        unreadable=[name for page in pages for name in page.unreadable],
    )


def put_item(remote: Remote, kind: ItemKind, name: str, body: Body) -> Body:
    """Returns the item as it is stored."""
    with naming(f"{kind.singular} {name}"):
        stored: Body = successful_body(*remote.call("PUT", kind.path(name), body))
    return stored


def delete_item(remote: Remote, kind: ItemKind, name: str) -> None:
    with naming(f"{kind.singular} {name}"):
        successful_body(*remote.call("DELETE", kind.path(name)))


@contextmanager
def naming(subject: object) -> Iterator[None]:
    """Begins the message of a refusal with what was refused."""
    try:
        yield
    except ApiError as error:
        if error.problem_status is None:
            raise
        raise ApiError(f"{subject}: {error}", error.problem_status) from None

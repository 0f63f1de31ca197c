"""Reads defaults, broadcasts or templates from a JSON or TOML file."""

import json
import re
import tomllib
from collections import Counter
from pathlib import Path
from typing import Any

from daybell.cli.common import CommandError, err, printable
from daybell.cli.shared.kinds import BROADCASTS, DEFAULTS, TEMPLATES, ItemKind
from daybell.domain.catalog import parse_toml
from daybell.domain.decoding import NotUnicodeError, decode
from daybell.domain.errors import RefusedError
from daybell.settings import read_whole

Body = dict[str, Any]
"""What the API's PUT takes."""

_BEGINS_AS_JSON = re.compile(r"\s*(\{|\[\s*[{\]])")
_TABLES = {kind.plural for kind in (DEFAULTS, BROADCASTS, TEMPLATES)}


def read_items(path: Path, kind: ItemKind, name: str | None = None) -> dict[str, Body]:
    """Returns the bodies by name. With `name`, the file is that item's body, or has it among others."""
    try:
        items = items_in(_parse(path), kind, name)
    except (NotUnicodeError, RefusedError) as error:
        raise CommandError(f"{path}: {error}") from None
    if name and name not in items:
        raise CommandError(f"{path} has no {kind.singular} named {name}")
    if not items:
        raise CommandError(f"{path} has no {kind.plural}")
    return {name: items[name]} if name else items


def items_in(document: object, kind: ItemKind, name: str | None = None) -> dict[str, Body]:
    """Takes one body, a table of bodies by name, or a list of bodies that hold their names.

    The table or the list may be under the kind's plural, as in daybell.toml, or under `items`, as the API lists them.
    """
    if isinstance(document, dict):
        if kind.plural in document or _TABLES.intersection(document):
            document = document.get(kind.plural, {})
        elif isinstance(document.get("items"), list):
            document = document["items"]
        elif _is_one_body(document, kind):
            if not (name or kind.name_field in document):
                usage = f"daybell {kind.plural} put NAME FILE"
                raise RefusedError("missing", f"it has one {kind.singular} and no name for it; use `{usage}`")
            document = {name: document} if name else [document]
    if isinstance(document, list):
        document = _without_repeats([(_name_of(each, kind, n), each) for n, each in enumerate(document, 1)])
        document = document if name else _without_those_of_the_catalog(document)
    if not isinstance(document, dict):
        raise RefusedError("object_type", f"it must hold a {kind.singular}, or a table or a list of them")
    return {own_name: _body(own_name, item, kind) for own_name, item in document.items()}


def _parse(path: Path) -> object:
    """Returns what JSON can hold. TOML's dates and times become text."""
    text, suffix = decode(read_whole(path)), path.suffix.lower()
    is_json = suffix == ".json" or (suffix != ".toml" and _BEGINS_AS_JSON.match(text))
    try:
        parsed = json.loads(text, object_pairs_hook=_without_repeats) if is_json else parse_toml(text)
        return json.loads(json.dumps(parsed, default=lambda value: value.isoformat(), allow_nan=False))
    except (json.JSONDecodeError, tomllib.TOMLDecodeError) as error:
        cause = f"it isn't {'JSON' if is_json else 'TOML'}: {error}"
    except RecursionError:
        cause = "it is nested too deep"
    except RefusedError:
        raise
    except ValueError:
        cause = "a number in it is NaN, infinite or too long"
    raise RefusedError("unreadable", cause)


def _is_one_body(document: dict[str, Any], kind: ItemKind) -> bool:
    """A table of items holds only tables. So does a template, but there each has `wordings`."""
    if kind is TEMPLATES and any(isinstance(each, dict) and "wordings" in each for each in document.values()):
        return True
    return "schedule" in document or not all(isinstance(each, dict) for each in document.values())


def _without_those_of_the_catalog(listed: dict[str, Any]) -> dict[str, Any]:
    """A stored copy of one of daybell.toml's templates would hide its later edits."""
    if left_out := [name for name, each in listed.items() if each.get("source") == "file"]:
        names = printable(", ".join(left_out))
        err.print(f"Left out, as they are daybell.toml's; name one to store it: {names}.", soft_wrap=True)
    return {name: each for name, each in listed.items() if name not in left_out}


def _name_of(item: object, kind: ItemKind, number: int) -> str:
    if isinstance(item, dict) and isinstance(name := item.get(kind.name_field), str):
        return name
    raise RefusedError("missing", f"{kind.singular} {number} needs its `{kind.name_field}`, as text")


def _body(name: str, item: object, kind: ItemKind) -> Body:
    kind.check_name(name)
    if isinstance(item, dict) and kind is TEMPLATES:
        item = item.get("locales", {key: value for key, value in item.items() if key != kind.name_field})
    if not isinstance(item, dict):
        raise RefusedError("object_type", f"{kind.singular} {name}: it must be a table of fields")
    return item


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(unique := dict(pairs)) < len(pairs):
        [(repeated, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise RefusedError("duplicate", f"{repeated!r} is given twice")
    return unique

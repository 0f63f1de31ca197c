"""Finds what today's API, commands and settings have taken away from the release's. Additions are allowed."""

import re
import string
from dataclasses import dataclass, replace
from functools import cache

_LOWER_LIMITS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_UPPER_LIMITS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_RULES = ("format", "multipleOf", "uniqueItems")


def breaks(released, today):
    """Compares two results of `surface.describe`, and describes each thing that a caller would miss."""
    found = list(_api_breaks(released["openapi"], today["openapi"]))
    for part in ("commands", "settings"):
        for name, old in released[part].items():
            new = today[part].get(name)
            found += _Comparison(old, new).breaks(old, new, name) if new else [f"{name}: removed"]
    for kind, names in released["names"].items():
        found += [f"{kind} {name}: removed" for name in names if name not in today["names"][kind]]
    return found


def _api_breaks(released, today):
    inputs = _Comparison({"components": released}, {"components": today})
    outputs = replace(inputs, is_input=False)
    for part in ("schemas", "securitySchemes"):  # Generated clients use these names.
        yield from (f"{part} {name}: removed" for name in released[part] if name not in today[part])
    for path, operations in released["paths"].items():
        for method, old in operations.items():
            route, new = f"{method.upper()} {path}", today["paths"].get(path, {}).get(method)
            if new is None:
                yield f"{route}: removed"
                continue
            if any(way not in (new["security"] or [way]) for way in old["security"] or [{}]):
                yield f"{route}: asks for other credentials"
            yield from inputs.breaks(_request(old), _request(new), route)
            yield from outputs.breaks(_responses(old, released), _responses(new, today), route)


def _request(operation):
    """Describes a request as one object, whose fields are the parameters and the body."""
    parts = {f"{each['in']} {each['name']}": each for each in operation.get("parameters", [])}
    body = operation.get("requestBody", {})
    for media_type, content in body.get("content", {}).items():
        parts[f"body {media_type}"] = content | {"required": body.get("required")}
    return {
        "properties": {name: part["schema"] for name, part in parts.items()},
        "required": [name for name, part in parts.items() if part.get("required")],
    }


def _responses(operation, components):
    """Describes the responses as one object, with a field for each status and media type."""
    fields = {}
    for status, response in operation["responses"].items():
        content = _resolve(response, {"components": components}).get("content") or {"empty": {}}
        fields |= {f"{status} {media_type}": each.get("schema", {}) for media_type, each in content.items()}
    return {"properties": fields}


def _resolve(schema, document):
    if "$ref" not in schema:
        return schema
    target = document
    for name in schema["$ref"].split("/")[1:]:
        target = target[name]
    return target | {key: value for key, value in schema.items() if key != "$ref"}


def _alternatives(schema, document):
    schema = _resolve({} if schema is True else schema, document)
    shared = {key: value for key, value in schema.items() if key not in ("anyOf", "oneOf")}
    choices = schema.get("anyOf") or schema.get("oneOf")
    return [shared | each for c in choices for each in _alternatives(c, document)] if choices else [schema]


def _values(schema):
    return [schema["const"]] if "const" in schema else schema.get("enum")


def _fits(kind, wider):
    return wider in (None, kind) or (kind, wider) == ("integer", "number")


@dataclass(frozen=True)
class _Comparison:
    """Compares JSON Schemas. An input must accept all that it did, and an output must still hold all that it did."""

    old_document: dict
    new_document: dict
    is_input: bool = True

    def breaks(self, old, new, place):
        olds, news = _alternatives(old, self.old_document), _alternatives(new, self.new_document)
        for each in olds:
            kind = each.get("type")
            candidates = [other for other in news if _fits(kind, other.get("type"))]
            attempts = [list(self._same_type_breaks(each, other, place)) for other in candidates]
            if attempts:
                yield from min(attempts, key=len)
            elif self.is_input or kind != "null":
                yield f"{place}: can no longer be {kind or 'anything'}"
        for each in [] if self.is_input else news:
            if not any(_fits(each.get("type"), other.get("type")) for other in olds):
                yield f"{place}: may now be {each.get('type', 'anything')}"

    def _same_type_breaks(self, old, new, place):
        if _values(new) is not None:
            yield from (
                f"{place}: lost {value!r}" for value in _values(old) or () if value not in _values(new)
            )
        yield from (_tightenings if self.is_input else _loosenings)(old, new, place)
        for group in ("properties", "patternProperties"):
            for name, field in old.get(group, {}).items():
                if name in new.get(group, {}):
                    yield from self.breaks(field, new[group][name], f"{place} {name}")
                else:
                    yield f"{place} {name}: removed"
        for key in ("items", "additionalProperties"):
            if (key in old or key in new) and old.get(key, True) and new.get(key, True):
                yield from self.breaks(old.get(key, True), new.get(key, True), f"{place} item")


def _tightenings(old, new, place):
    changed = [key for key in _LOWER_LIMITS if key in new and (key not in old or new[key] > old[key])]
    changed += [key for key in _UPPER_LIMITS if key in new and (key not in old or new[key] < old[key])]
    changed += [key for key in _RULES if key in new and new[key] != old.get(key)]
    changed += (
        ["pattern"] if "pattern" in new and not _is_wider(new["pattern"], old.get("pattern", "")) else []
    )
    changed += [key for key in ("default", "envvar") if old.get(key) not in (None, new.get(key))]
    yield from (f"{place}: {key} is now {new.get(key)!r}" for key in changed)
    if _values(old) is None and _values(new) is not None:
        yield f"{place}: now takes only {_values(new)}"
    if new.get("additionalProperties") is False and old.get("additionalProperties") is not False:
        yield f"{place}: now refuses other fields"
    yield from (
        f"{place} {name}: now required"
        for name in new.get("required", ())
        if name not in old.get("required", ())
    )


@cache
def _is_wider(new, old):
    """Tries every short text and long runs of one character. That is enough for ids, whose patterns are so simple."""
    if new == old or (old and new.startswith(f"{old}|")):
        return True
    pairs = [first + second for first in string.printable for second in ["", *string.printable]]
    accepted = [text for text in (*pairs, *("a" * length for length in range(1000))) if re.search(old, text)]
    return len(accepted) > 1000 and all(re.search(new, text) for text in accepted)


def _loosenings(old, new, place):
    optional = new.get("properties", {}).keys() - new.get("required", ())
    yield from (f"{place} {name}: may now be absent" for name in old.get("required", ()) if name in optional)
    if old.get("format") not in (None, new.get("format")):
        yield f"{place}: format is now {new.get('format')!r}"

"""Templates: named texts, from daybell.toml or stored, which are rendered for each user at send time."""

import hashlib
import json
import math
import string
from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, NamedTuple, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    RootModel,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from daybell.domain.errors import RefusedError, json_pointer
from daybell.domain.plurals import CATEGORIES, OTHER, is_number, plural_category
from daybell.domain.record import Record
from daybell.domain.time.parsing import parse_locale

MAX_WORDING_BYTES = 2000
MAX_STORED_TEMPLATES = 500
BETWEEN_PARTS = " \N{MIDDLE DOT} "
_DOSE = "dose"


class Text(NamedTuple):
    title: str | None
    body: str | None
    wording: str | None = None
    """Which wording was used: `lunch.es.2.5e0c41` is the second Spanish one of `lunch`, with a hash of its text.

    None for a reminder's own text.
    """
    dose: str | None = None
    """It begins the body, unless the wording has its own place for it."""
    is_discreet: bool = False

    @property
    def begins_with_dose(self) -> bool:
        return bool(self.dose) and f"{self.body}{BETWEEN_PARTS}".startswith(f"{self.dose}{BETWEEN_PARTS}")

    @property
    def body_without_dose(self) -> str:
        body = self.body or ""
        return body[len(f"{self.dose}{BETWEEN_PARTS}") :] if self.begins_with_dose else body

    def led_by(self, dose: str | None) -> Self:
        return (
            self._replace(body=BETWEEN_PARTS.join(filter(None, (dose, self.body))), dose=dose)
            if dose
            else self
        )

    def shown(self) -> dict[str, str]:
        """Returns the title and the body, leaving out an empty one."""
        return {name: value for name, value in (("title", self.title), ("body", self.body)) if value}


class Section(Record):
    """A table of the configuration file, where a misspelt key is an error."""

    model_config = ConfigDict(extra="forbid", alias_generator=None)


class _AsWritten(Section):
    """Is stored and shown without the keys that its author left out."""

    @model_serializer(mode="wrap")
    def _as_written(self, serialize: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        # This has no return type, because one would replace the model in the OpenAPI document.
        return {name: value for name, value in serialize(self).items() if name in self.model_fields_set}


def _check_forms(text: Any) -> Any:
    if isinstance(text, str):
        return text
    if not isinstance(text, dict):
        raise RefusedError("string_type", "must be a string, or a string for each plural category")
    for category, form in text.items():
        if category not in CATEGORIES:
            detail = f"a plural category is one of {', '.join(CATEGORIES)}"
            raise RefusedError("unknown_plural_category", detail, json_pointer(category))
        if not isinstance(form, str):
            raise RefusedError("string_type", "a plural form must be a string", json_pointer(category))
    if OTHER not in text:
        raise RefusedError("missing", f"plural forms need `{OTHER}`", json_pointer(OTHER))
    return text


def _check_default(value: Any) -> Any:
    if type(value) in (str, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    raise RefusedError("invalid_variable", "a variable is a string or a number")


_Forms = Annotated[str | dict[str, str], BeforeValidator(_check_forms)]
_Default = Annotated[str | int | float, BeforeValidator(_check_default)]


class TemplateWording(_AsWritten):
    title: _Forms = Field(description="A text or, with `count`, one for each of CLDR's plural categories.")
    body: _Forms = ""
    count: str | None = Field(None, description="The variable that chooses among the plural forms.")

    @property
    def as_json(self) -> str:
        """The same for two wordings that say the same, however they were written."""
        return json.dumps([self.title, self.body, self.count], sort_keys=True)

    @cached_property
    def digest(self) -> str:
        return hashlib.blake2b(self.as_json.encode(), digest_size=3).hexdigest()

    def check(self, position: int, defaults: Mapping[str, str]) -> None:
        def refusal(code: str, detail: str, *path: str) -> RefusedError:
            pointer = json_pointer("wordings", position, *path)
            return RefusedError(code, f"wording {position + 1} {detail}", pointer)

        if self.count is not None and not is_number(defaults.get(self.count, "")):
            raise refusal("invalid_count", "has a count whose default in vars isn't a number", "count")
        largest = []
        for part, text in (("title", self.title), ("body", self.body)):
            if isinstance(text, dict) and self.count is None:
                raise refusal("missing", "has plural forms, and no count to choose among them", "count")
            forms = {(part,): text} if isinstance(text, str) else {(part, c): f for c, f in text.items()}
            sizes = []
            for path, form in forms.items():
                template = string.Template(form)
                if part == "title" and not form:
                    raise refusal("string_too_short", "has an empty title", *path)
                if not template.is_valid():
                    detail = "has a $ that starts no variable; write $$ for a dollar"
                    raise refusal("invalid_placeholder", detail, *path)
                if undefined := [name for name in template.get_identifiers() if name not in defaults]:
                    raise refusal("no_default", f"uses ${undefined[0]}, which has no default in vars", *path)
                sizes.append((len(template.substitute(defaults).encode()), path))
            largest.append(max(sizes))
        if sum(size for size, _ in largest) > MAX_WORDING_BYTES:
            raise refusal("push_too_big", f"is over {MAX_WORDING_BYTES} bytes", *max(largest)[1])

    def filled_in(self, values: Mapping[str, str], locale: str, name: str, dose: str | None) -> Text:
        """A `$` inside a value is not expanded again."""
        category = OTHER if self.count is None else plural_category(values[self.count], locale)
        forms = [
            text if isinstance(text, str) else text.get(category, text[OTHER])
            for text in (self.title, self.body)
        ]
        values = {**values, _DOSE: dose} if dose else values
        title, body = [string.Template(form).substitute(values) if "$" in form else form for form in forms]
        if dose and any(_DOSE in string.Template(form).get_identifiers() for form in forms):
            return Text(title, body or None, name, dose)
        return Text(title, body or None, name).led_by(dose)


def _check_not_empty(wordings: tuple[TemplateWording, ...]) -> tuple[TemplateWording, ...]:
    """`min_length` would also complain of a list whose only wording has a mistake."""
    if not wordings:
        raise RefusedError("too_short", "give at least one wording")
    return wordings


class Translation(_AsWritten):
    """A template in one locale: the wordings that are used in turn, and the defaults of their variables."""

    vars: dict[str, _Default] = Field(default_factory=dict)
    wordings: Annotated[tuple[TemplateWording, ...], AfterValidator(_check_not_empty)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        defaults, seen = self._values({}), set()
        for position, wording in enumerate(self.wordings):
            wording.check(position, defaults)
            if wording.as_json in seen:
                detail = "two wordings are the same, so a user could get it twice running"
                raise RefusedError("duplicate_wording", detail, json_pointer("wordings", position))
            seen.add(wording.as_json)
        return self

    def render(
        self, template: str, locale: str, turn: int, variables: Mapping[str, object], dose: str | None = None
    ) -> Text:
        """Fills in the wording whose turn it is. `locale` is this translation's own, whose plural rules apply."""
        index = turn % len(self.wordings)
        wording = self.wordings[index]
        name = f"{template}.{locale}.{index + 1}.{wording.digest}"
        return wording.filled_in(self._values(variables), locale, name, dose)

    def _values(self, variables: Mapping[str, object]) -> dict[str, str]:
        """A blank variable gets its default. `$dose` needs none."""
        given = {name: shown for name, value in variables.items() if (shown := str(value)).strip()}
        return self._defaults | given

    @cached_property
    def _defaults(self) -> dict[str, str]:
        return {_DOSE: ""} | {name: str(value) for name, value in self.vars.items()}


def _check_locales(translations: Any) -> Any:
    seen = set()
    for key in translations if isinstance(translations, dict) else ():
        try:
            locale = parse_locale(key)
        except RefusedError as refusal:
            raise RefusedError(refusal.code, f"{key!r}: {refusal}", json_pointer(key)) from None
        if locale in seen:
            raise RefusedError("duplicate_locale", "it has one locale under two spellings", json_pointer(key))
        seen.add(locale)
    return translations


Locale = Annotated[str, AfterValidator(parse_locale)]
Template = Annotated[dict[Locale, Translation], BeforeValidator(_check_locales)]


class StoredTemplate(RootModel[Template]):
    """A template's translations by locale, as in daybell.toml."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True, defer_build=True)

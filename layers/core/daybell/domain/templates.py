"""Templates: notification texts from daybell.toml, which are rendered for each user at send time."""

import string
from collections.abc import Mapping
from typing import NamedTuple, Self

from pydantic import ConfigDict, Field, model_validator

from daybell.domain.record import Record

MAX_WORDING_BYTES = 2000


class Text(NamedTuple):
    title: str | None
    body: str | None
    wording: str | None = None
    """Which wording was used: `lunch.es.2` is the second Spanish one of `lunch`. None for a reminder's own text."""

    def shown(self) -> dict[str, str]:
        """Returns the title and the body, leaving out an empty one."""
        return {name: value for name, value in (("title", self.title), ("body", self.body)) if value}


class Section(Record):
    """A table of the configuration file, where a misspelt key is an error."""

    model_config = ConfigDict(extra="forbid", alias_generator=None)


class Wording(Section):
    title: str = Field(min_length=1)
    body: str = ""


class Translation(Section):
    """A template in one locale: the wordings that are used in turn, and the defaults of their variables."""

    vars: dict[str, str] = Field(default_factory=dict)
    wordings: tuple[Wording, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _check(self) -> Self:
        for number, wording in enumerate(self.wordings, start=1):
            template = string.Template(f"{wording.title}\n{wording.body}")
            if not template.is_valid():
                raise ValueError(f"wording {number} has a $ that starts no variable; write $$ for a dollar")
            if undefined := [name for name in template.get_identifiers() if name not in self.vars]:
                raise ValueError(f"wording {number} uses ${undefined[0]}, which has no default in vars")
            if len(template.substitute(self.vars).encode()) > MAX_WORDING_BYTES:
                raise ValueError(f"wording {number} is over {MAX_WORDING_BYTES} bytes")
        if len(set(self.wordings)) < len(self.wordings):
            raise ValueError("two wordings are the same, so a user could get it twice running")
        return self

    def render(self, name: str, turn: int, variables: Mapping[str, object]) -> Text:
        """Fills in the wording whose turn it is. A `$` inside a user's value is not expanded again."""
        index = turn % len(self.wordings)
        values = self.vars | {key: str(value) for key, value in variables.items() if str(value).strip()}
        wording = self.wordings[index]
        title, body = (string.Template(text).substitute(values) for text in (wording.title, wording.body))
        return Text(title, body or None, f"{name}.{index + 1}")

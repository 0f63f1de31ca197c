"""Every text that a template can give, for a person to proofread."""

from collections.abc import Iterator, Mapping

from pydantic import Field

from daybell.domain.plurals import CATEGORIES, plural_category
from daybell.domain.record import Record
from daybell.domain.templates import Template, Translation

_COUNTS = (*map(str, range(1, 201)), "0", "1000000", "1.5")
"""Among these, every language has a number for each of its plural categories."""


class TextSample(Record):
    locale: str | None = Field(None, description="Null for a text that isn't a template's.")
    wording: int | None = Field(None, description="From 1.")
    plural: str | None = None
    count: str | None = Field(None, description="An example. Null if the language never uses this form.")
    title: str | None
    body: str | None


def samples_of(template: Template, variables: Mapping[str, object]) -> list[TextSample]:
    """A plural category that a wording lacks is shown too, with the form `other`, as users would get it."""
    return [each for locale, own in template.items() for each in _samples(locale, own, variables)]


def _samples(locale: str, translation: Translation, variables: Mapping[str, object]) -> Iterator[TextSample]:
    for turn, wording in enumerate(translation.wordings):
        sample = TextSample(locale=locale, wording=turn + 1, title=None, body=None)
        if wording.count is None:
            yield sample.model_copy(update=translation.render("", locale, turn, variables).shown())
            continue
        examples = {plural_category(count, locale): count for count in reversed(_COUNTS)}
        forms = {"title": wording.title, "body": wording.body}
        for plural in CATEGORIES:
            if count := examples.get(plural):
                text = translation.render("", locale, turn, {**variables, wording.count: count}).shown()
            else:
                text = {
                    part: own[plural]
                    for part, own in forms.items()
                    if isinstance(own, dict) and plural in own
                }
            if text:
                yield sample.model_copy(update={"plural": plural, "count": count, **text})

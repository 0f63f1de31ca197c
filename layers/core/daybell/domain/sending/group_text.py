"""Writes one text for the reminders of a group: a line for each, and once what they all share."""

from collections.abc import Sequence

from daybell.domain.templates import BETWEEN_PARTS, Text


def group_text(texts: Sequence[Text]) -> Text:
    """Each line has its dose, even if all have the same. Said once, it could be read as the total."""
    first = texts[0]
    if len(texts) == 1 or all(each.is_discreet for each in texts):
        return first
    titles = list(dict.fromkeys(each.title for each in texts))
    bodies = [each.body_without_dose for each in texts]
    shares_body = len(set(bodies)) == 1 and not any(map(_has_dose_within_its_body, texts))
    lines: list[str] = []
    for text, body in zip(texts, bodies, strict=True):
        line = _line(text, text.title if len(titles) > 1 else None, None if shares_body else body)
        if text.dose or line not in lines:
            lines.append(line)
    if lines == titles:
        lines = []
    body = "\n".join(filter(None, (*lines, bodies[0] if shares_body else None)))
    return Text(", ".join(filter(None, titles)), body or None)


def _line(text: Text, title: str | None, body: str | None) -> str:
    """Takes the title and the body that the line needs. A wording may have put the dose into one of them."""
    has_it_already = _has_dose_within_its_body(text) or (title and not text.begins_with_dose)
    return BETWEEN_PARTS.join(filter(None, (title, None if has_it_already else text.dose, body)))


def _has_dose_within_its_body(text: Text) -> bool:
    return bool(text.dose and not text.begins_with_dose and text.dose in (text.body or ""))

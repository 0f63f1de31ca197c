"""Writes one text for the reminders of a group: a line for each, and once what they all share."""

from collections.abc import Sequence

from daybell.domain.templates import BETWEEN_PARTS, Text


def group_text(texts: Sequence[Text]) -> Text:
    """Each line has its dose, even if all have the same. Said once, it could be read as the total."""
    first = texts[0]
    if len(texts) == 1:
        return first
    titles = list(dict.fromkeys(each.title for each in texts))
    bodies = {each.body_without_dose for each in texts}
    shares_title = len(titles) == 1
    shares_body = len(bodies) == 1 and not any(
        each.dose and each.dose in each.body_without_dose for each in texts if not each.begins_with_dose
    )
    lines: list[str] = []
    for each in texts:
        title, body = "" if shares_title else each.title or "", "" if shares_body else each.body_without_dose
        is_dose_said = not each.begins_with_dose and (not shares_title or (each.dose or "") in body)
        line = BETWEEN_PARTS.join(filter(None, (title, "" if is_dose_said else each.dose, body)))
        if each.dose or line not in lines:
            lines.append(line)
    if set(lines) <= set(titles):  # The title says it all.
        lines = []
    body = "\n".join(filter(None, (*lines, first.body_without_dose if shares_body else "")))
    return Text(", ".join(filter(None, titles)), body or None)

"""`daybell templates`."""

from typing import Any

from daybell.cli.shared.commands import commands_for
from daybell.cli.shared.kinds import TEMPLATES


def _row(item: dict[str, Any]) -> tuple[str, ...]:
    wordings = (f"{locale} {len(each['wordings'])}" for locale, each in item["locales"].items())
    return item["name"], item["source"], ", ".join(wordings)


commands = commands_for(
    TEMPLATES,
    summary="Change the text of pushes without a deploy.",
    example="lunch",
    headers=("Name", "Source", "Wordings"),
    row=_row,
    deletions={"delete": "Delete a stored template. If daybell.toml has its name, that text applies again."},
)

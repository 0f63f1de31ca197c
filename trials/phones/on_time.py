"""Simulates the same users' fortnight without and with alarms, and prints the table in docs/guarantees.md."""

from collections import Counter
from typing import Annotated

import typer

from trials.phones.model.checks import violations
from trials.phones.model.fortnight import fortnight
from trials.phones.model.punctuality import count
from trials.phones.ward import play

_ROWS = {
    "Rang on time": ("on time", "due"),
    "… of those due while the phone was online": ("on time online", "due online"),
    "… of those due while it was offline or off": ("on time offline", "due offline"),
    "Was shown within an hour": ("within an hour", "due"),
}


def main(seed: int = 1, users: Annotated[int, typer.Option(min=1)] = 40) -> None:
    """Exits with 1 if a fortnight with alarms breaks a check of `make phones`.

    Example: make on-time ARGS="--seed 7 --users 10"
    """
    stories = [fortnight(seed, number) for number in range(users)]
    diaries = [list(play(stories, alarms=alarms)) for alarms in (False, True)]
    columns = [sum(map(count, each), Counter[str]()) for each in diaries]
    print("| Simulated doses | Number | Pushes only | With alarms |\n|---|--:|--:|--:|")
    for title, (part, whole) in _ROWS.items():
        shares = [f"{each[part] / each[whole]:.1%}" if each[whole] else "" for each in columns]
        print(f"| {title} | {columns[0][whole]:,} | {' | '.join(shares)} |")
    print(
        f"| Rings at a time that had since changed | | {' | '.join(str(each['stale']) for each in columns)} |"
    )
    broken = {diary.story.name: found for diary in diaries[1] if (found := violations(diary))}
    for name, found in broken.items():
        print(f"VIOLATION in {name}: {found}")
    raise typer.Exit(1 if broken else 0)


if __name__ == "__main__":
    typer.run(main)

from collections import Counter
from typing import Annotated

import typer

from trials.phones.model.checks import CHECKS, violations
from trials.phones.model.invention import story
from trials.phones.model.telling import tell
from trials.phones.ward import play


def main(
    seed: int = 1,
    stories: Annotated[int, typer.Option(min=1)] = 50,
    days: Annotated[int, typer.Option(min=2, max=6, help="How long each story lasts.")] = 5,
    only: Annotated[int | None, typer.Option(help="Play and tell only the story with this number.")] = None,
) -> None:
    """Exits with 1 if a story breaks a check, and tells each such story.

    Example: make phones ARGS="--seed 7 --stories 10"
    """
    numbers = range(stories) if only is None else [only]
    failed, shown = Counter(dict.fromkeys(CHECKS, 0)), Counter[str]()
    for diary in play([story(seed, number, days) for number in numbers]):
        found = violations(diary)
        if found or only is not None:
            print(tell(diary))
        for check, sentences in found.items():
            for sentence in sentences:
                print(f"VIOLATION of '{check}' in {diary.story.name}: {sentence}", flush=True)
        failed.update(found.keys())
        shown.update(f"{each.kind} {'alarms' if each.is_alarm else 'pushes'}" for each in diary.shown)
    print(f"The phones showed: {dict(sorted(shown.items()))}")
    print(f"Of {len(numbers)} stories, these many broke each check: {dict(failed)}")
    raise typer.Exit(1 if failed.total() else 0)


if __name__ == "__main__":
    typer.run(main)

from collections import Counter
from typing import Annotated

import typer

from daybell.settings import read_catalog
from trials.patient.answers import wrong_orders
from trials.patient.model.checks import CHECKS, violations
from trials.patient.model.invention import ward
from trials.patient.model.telling import tell
from trials.patient.ward import play

_WARD_SIZE = 100
_ORDER_OF_ANSWERS = "order of answers"


def main(
    seed: int = 1,
    stories: Annotated[
        int, typer.Option(min=1, help="How many patients, and how many sets of answers.")
    ] = 1000,
    only: Annotated[
        str, typer.Option(help="Play and tell only the story of this name, such as 1-0-57.")
    ] = "",
) -> None:
    """Exits with 1 if a story breaks a rule, and tells each such story.

    Example: make patient ARGS="--seed 7 --stories 250"
    """
    if only:
        seed, number, position = map(int, only.split("-"))
        wards = [ward(seed, number, position + 1)[-1:]]
    else:
        starts = range(0, stories, _WARD_SIZE)
        wards = [ward(seed, number, min(_WARD_SIZE, stories - start)) for number, start in enumerate(starts)]
    failed = Counter(dict.fromkeys([*CHECKS, _ORDER_OF_ANSWERS], 0))
    catalog = read_catalog()
    for each in wards:
        for diaries in play(each):
            found, name = violations(diaries), diaries[0].story.name
            if found or only:
                print(*map(tell, diaries), sep="\n")
            if wrong := next(wrong_orders(name, catalog), None):
                found[_ORDER_OF_ANSWERS] = [f"the answers of story {name}: {wrong}"]
            for check, sentences in found.items():
                print(
                    *(f"VIOLATION of '{check}': {sentence}" for sentence in sentences), sep="\n", flush=True
                )
            failed.update(found.keys())
    print(f"Of {sum(map(len, wards))} stories, these many broke each check: {dict(failed)}")
    raise typer.Exit(1 if failed.total() else 0)


if __name__ == "__main__":
    typer.run(main)

"""A pause silences the past dates that it names, for good, and no other history."""

from collections.abc import Iterator
from itertools import pairwise

from trials.patient.model.diary import Diary, Listed
from trials.patient.model.schedules import DAY
from trials.patient.model.story import Story


def wrongly_silenced(diary: Diary) -> Iterator[str]:
    story = diary.story
    for each in diary.history:
        if diary.answer(each.dose, story.end):
            continue
        if _is_backdated(story, each) and (each.state, each.reason) != ("silenced", "on_pause"):
            yield f"{each.dose} is in a backdated pause, and is listed as {each.state}, {each.reason}"
        elif each.rang and each.state == "silenced" and not story.may_be_backdated(each.dose):
            yield f"{each.dose} rang outside the dates of any pause, and is listed as silenced"


def _is_backdated(story: Story, listed: Listed) -> bool:
    """Whether a pause was set that names the dose's date, when that date had ended."""
    return any(
        pause.first and pause not in earlier.pauses_over(listed.dose)
        for earlier, each in pairwise(story.situations)
        if each.cause in ("pause", "stay")
        and each.day(listed.dose) <= each.today - DAY
        and listed.scheduled < each.at
        for pause in each.pauses_over(listed.dose)
    )

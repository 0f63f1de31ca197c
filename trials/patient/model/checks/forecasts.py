"""`next` and `/occurrences` say what then rings, for as long as nothing else happens."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from trials.patient.model.diary import Diary
from trials.patient.model.owed import SETTLING
from trials.patient.model.story import MINUTE


def untrue(diary: Diary) -> Iterator[str]:
    story = diary.story
    for forecast in diary.forecasts:
        is_unsettled = any(forecast.at < step.at < forecast.at + SETTLING for step in story.steps)
        if is_unsettled or story.troubles_during(forecast.at, forecast.at):
            continue
        ends = [step.at for step in story.steps] + [each.start for each in story.troubles] + [story.end]
        start = forecast.at + MINUTE / 4  # what rings at once isn't to come
        end = min(at for at in ends + forecast.next[4:] if at > forecast.at)
        rung = _between(start, end, (push.at for push in diary.rings))
        upcoming = (
            each.scheduled for each in forecast.listed if each.state == "upcoming" and not each.reason
        )
        for source, instants in (("next", forecast.next), ("/occurrences", upcoming)):
            if (said := _between(start, end, instants)) != rung:
                yield f"at {forecast.at:%d %H:%M:%S}, {source} said {said}, and {rung} rang"


def _between(start: datetime, end: datetime, instants: Iterable[datetime]) -> list[str]:
    return [f"{at:%d %H:%M}" for at in sorted(instants) if start < at < end - MINUTE / 12]

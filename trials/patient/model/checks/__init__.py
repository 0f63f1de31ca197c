"""Each check reads a patient's diaries, and yields a sentence for each violation."""

from collections.abc import Callable, Iterator, Sequence

from trials.patient.model.checks import (
    amounts,
    caregiver,
    courses,
    done,
    doses,
    forecasts,
    groups,
    pauses,
    spacing,
)
from trials.patient.model.diary import Diary

Check = Callable[[Sequence[Diary]], Iterator[str]]


def _of_each_drug(check: Callable[[Diary], Iterator[str]]) -> Check:
    return lambda diaries: (f"{each.story.label}: {found}" for each in diaries for found in check(each))


CHECKS: dict[str, Check] = {
    "no dose lost": _of_each_drug(doses.lost),
    "once and when wanted": _of_each_drug(doses.unwanted),
    "doses apart": _of_each_drug(spacing.too_close),
    "escalations": _of_each_drug(caregiver.wrong_escalations),
    "alerts": caregiver.wrong_alerts,
    "all-clears": caregiver.wrong_all_clears,
    "forecasts": _of_each_drug(forecasts.untrue),
    "amounts pushed": _of_each_drug(amounts.wrong_in_pushes),
    "amounts listed": _of_each_drug(amounts.wrong_in_history),
    "courses": _of_each_drug(courses.miscounted),
    "answers": _of_each_drug(done.wrongly_answered),
    "no ring from Done": _of_each_drug(done.added_rings),
    "from last Done": _of_each_drug(done.wrongly_timed),
    "pauses": _of_each_drug(pauses.wrongly_silenced),
    "groups": groups.split_or_mixed,
    "follow-ups": _of_each_drug(groups.wrong_follow_ups),
}


def violations(diaries: Sequence[Diary]) -> dict[str, list[str]]:
    """Returns the sentences of each check that the diaries break."""
    return {name: found for name, check in CHECKS.items() if (found := list(check(diaries)))}

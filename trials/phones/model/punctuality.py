"""Counts the doses that rang on time."""

from collections import Counter

from trials.phones.model.checks import is_current, phones_of
from trials.phones.model.diary import Diary
from trials.phones.model.rings import Rings
from trials.phones.model.story import HOUR


def count(diary: Diary) -> Counter[str]:
    """Answers are left out of what is due, so a dose that a stale alarm had prompted early counts as not on time."""
    counts = Counter[str]()
    due = Rings(Diary(diary.story)).due
    for phone in phones_of(diary):
        for ring in due:
            shown = [each.at for each in phone.shown if ring.lines <= each.lines and each.at >= ring.at]
            is_offline, is_on_time = not phone.state(ring.at).is_online, any(at <= ring.by for at in shown)
            for name, holds in {
                "due": True,
                "on time": is_on_time,
                "within an hour": any(at <= ring.at + HOUR for at in shown),
                "due offline": is_offline,
                "on time offline": is_offline and is_on_time,
                "due online": not is_offline,
                "on time online": is_on_time and not is_offline,
            }.items():
                counts[name] += len(ring.lines) * holds
        counts["stale"] += sum(
            each.kind == "reminder" and not is_current(phone, each) for each in phone.shown
        )
    return counts

from datetime import date, datetime, time, timedelta
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from daybell.domain.time.pairing import pair_slots

TODAY = date(2027, 1, 15)
DAY = timedelta(days=1)


def walls(times, days):
    found = [
        datetime.combine(TODAY + number * DAY, time.fromisoformat(slot)) for number in days for slot in times
    ]
    return {f"{wall:%d %H:%M}": wall for wall in found}


@pytest.mark.parametrize(
    ("removed", "added", "todays"),
    [
        ("08:00 20:00", "21:00", {"15 20:00": "15 21:00"}),
        ("08:00 14:00 20:00", "07:00 19:00", {"15 08:00": "15 07:00", "15 20:00": "15 19:00"}),
        ("08:00 10:00", "09:00", {"15 08:00": "15 09:00"}),
        ("09:00", "08:00 10:00", {"15 09:00": "15 08:00"}),
        ("08:00 12:00", "12:30 23:00", {"15 08:00": "15 12:30", "15 12:00": "15 23:00"}),
        ("01:00", "23:30", {"15 01:00": "14 23:30"}),
        ("23:30", "01:00", {"15 23:30": "16 01:00"}),
        ("05:30", "23:30", {"15 05:30": "14 23:30"}),
        ("05:31", "23:30", {"15 05:31": "15 23:30"}),
        ("01:00", "12:00 23:30", {"15 01:00": "14 23:30"}),
    ],
)
def test_daily_slots_are_paired_in_order_with_the_least_shifting(removed, added, todays):
    old, new = (walls(times.split(), range(-4, 5)) for times in (removed, added))
    pairs = pair_slots(old, new, TODAY - 3 * DAY, TODAY + 3 * DAY)
    assert {name: partner for name, partner in pairs.items() if name.startswith("15")} == todays


hours = st.lists(st.integers(0, 23).map("{:02}:00".format), unique=True, max_size=6)


@settings(max_examples=200)
@given(hours, hours)
def test_one_date_is_paired_as_trying_every_way_would(removed, added):
    old, new = walls(sorted(removed), [0]), walls(sorted(added), [0])
    most = min(len(old), len(new))
    ways = [
        dict(zip(some, others, strict=True))
        for some in combinations(old, most)
        for others in combinations(new, most)
    ]
    least_shifting = min(
        ways, key=lambda way: sum((abs(old[a] - new[b]) for a, b in way.items()), timedelta())
    )
    assert pair_slots(old, new, TODAY, TODAY) == least_shifting

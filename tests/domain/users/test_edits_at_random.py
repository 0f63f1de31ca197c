"""Random edits, answers, snoozes and flights around a clock change, against the model in doses.py.

For a long run: `DAYBELL_EXAMPLES=500 pytest tests/domain/users/test_edits_at_random.py`.
"""

import os
import random
from collections import Counter
from datetime import datetime, timedelta

import pytest

from tests.domain.users.doses import Doses, minutes_of

# Uneven, so that two ways of pairing are seldom equally good. 01:11 is skipped or repeated in London.
TIMES = ["00:23", "01:11", "03:47", "07:02", "08:31", "11:59", "14:16", "17:43", "20:08", "22:37", "23:29"]
ZONES = ["Europe/London", "Europe/Berlin", "America/New_York", "Asia/Tokyo", "Pacific/Auckland"]
STARTS = ["2027-03-27T09:00:30", "2027-10-30T09:00:30"]
MINUTE = timedelta(minutes=1)


def wall_of(push):
    about = push["data"]["daybell"]
    return datetime.fromisoformat(f"{about['localDate']}T{about['slot']}")


class Story:
    def __init__(self, world, rng):
        self.world, self.rng = world, rng
        self.doses = Doses(ZONES[0], world.clock.now())
        self.times = set()
        self.snoozes, self.snoozes_in_doubt = {}, set()
        world.simulation.all_arrive = True
        world.register(zone=ZONES[0])
        self.edit()

    def edit(self):
        rng = self.rng
        kept = {time for time in sorted(self.times) if rng.random() < 0.5}
        self.times = set(sorted(kept | set(rng.sample(TIMES, rng.randint(not kept, 2))))[:3])
        schedule = {"times": sorted(self.times)}
        if rng.random() < 0.2:
            hour = rng.randrange(24)
            schedule = {"everyMinutes": 200, "from": f"{hour:02}:05", "to": f"{(hour + 7) % 24:02}:00"}
        if self.doses.upcoming() and rng.random() < 0.15:
            self.world.ok("DELETE", "/reminders/lunch")
            self.doses.edit(set())
        self.world.remind(schedule=schedule)
        self.doses.edit(minutes_of(schedule))
        self.snoozes_in_doubt |= self.snoozes.keys()  # Its dose may have been stopped.

    def answer(self):
        pushes = self.world.pushes()
        wall = wall_of(pushes[-1]) if pushes and self.rng.random() < 0.3 else self.doses.upcoming()[0]
        self.world.ok("PUT", f"/reminders/lunch/done/{wall:%Y-%m-%d/%H:%M}")
        self.doses.mark(wall)
        self.snoozes_in_doubt |= self.snoozes.keys()

    def snooze(self):
        if pushes := self.world.pushes():
            path = f"/v1/users/u1/messages/{pushes[-1]['data']['daybell']['messageId']}/snooze"
            status, body = self.world.call("POST", path, {"minutes": self.rng.choice([10, 200])})
            if status == 200:
                self.snoozes[body["id"]] = datetime.fromisoformat(body["scheduledAt"])
            else:
                assert body["errors"][0]["code"] in ("already_done", "cancelled")

    def fly(self):
        self.world.register(zone=(zone := self.rng.choice(ZONES)))
        self.doses.fly(zone)

    def wait(self, minutes):
        end = self.doses.now + minutes * MINUTE
        self.world.simulation.run_until(end)
        self.doses.run_until(end)


@pytest.mark.parametrize("seed", range(int(os.environ.get("DAYBELL_EXAMPLES", "12"))))
def test_an_untouched_slot_rings_once_and_no_dose_rings_again(make_world, seed):
    rng = random.Random(seed)
    story = Story(make_world(start=rng.choice(STARTS)), rng)
    for _ in range(12):
        story.wait(rng.choice([1, 25, 90, 240, 500]))
        rng.choice([story.edit, story.edit, story.edit, story.answer, story.snooze, story.fly])()
    story.wait(54 * 60)

    accepted = story.world.sandbox.accepted
    of_snoozes = [each for each in accepted if each.push["tag"] in story.snoozes]
    scheduled = [(wall_of(each.push), each.at) for each in accepted if each not in of_snoozes]
    must_ring = dict(story.doses.must_ring)
    assert must_ring
    assert set(Counter(wall for wall, _ in scheduled).values()) == {1}
    assert {wall for wall, _ in scheduled} - {*story.doses.may_ring} <= must_ring.keys()
    on_time = {wall for wall, sent in scheduled if timedelta() <= sent - must_ring.get(wall, sent) < MINUTE}
    assert must_ring.keys() - on_time == set()
    assert all(timedelta() <= each.at - story.snoozes[each.push["tag"]] < MINUTE for each in of_snoozes)
    assert story.snoozes.keys() - story.snoozes_in_doubt <= {each.push["tag"] for each in of_snoozes}

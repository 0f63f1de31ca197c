"""Both reports agree with `/occurrences`, whatever users do and whenever the count runs."""

import random
from collections import Counter, defaultdict
from datetime import date, datetime, timedelta

import pytest

from tests.loop import TODAY, Loop
from tests.reports.reading import LAST, adherence, nonzero, report, rows
from tests.world import at

ZONES = ("UTC", "Pacific/Kiritimati", "Pacific/Pago_Pago", "Asia/Kolkata")
TIMES = ("00:30", "08:00", "14:00", "23:30")
CATEGORIES = {"pill": "safety", "lunch": "meal", "walk": "activity"}
USERS = ("u1", "u2")
DAYS, RETENTION_DAYS = 9, 7


class Story:
    """`walk` is a default. A lunch has one slot, so a whole date's answer to it is that slot's."""

    def __init__(self, world, seed):
        self.world, self.random = world, random.Random(seed)
        world.admin(
            "PUT",
            "/defaults/walk",
            {"title": "Walk", "category": "activity", "schedule": {"times": ["18:00"]}},
        )
        for user in USERS:
            world.register(user, zone=self.random.choice(ZONES))
            world.remind("12:30", user=user)
            self.prescribe(user)

    def act(self):
        actions = (
            [self.answer] * 6
            + [self.undo] * 2
            + [self.pause, self.prescribe, self.switch, self.move, self.extra]
        )
        self.random.choice(actions)(self.random.choice(USERS))

    def call(self, user, method, path, body=None):
        assert self.world.call(method, f"/v1/users/{user}{path}", body).status in (200, 204, 404, 422)

    def some_date(self):
        return date.fromisoformat(TODAY) + timedelta(
            self.random.randint(0, (self.world.clock.now() - at("00:00")).days + 1)
        )

    def answer(self, user, method="PUT"):
        if listed := self.listed(user, last=self.world.clock.now().date() + timedelta(1)):
            each = self.random.choice(listed)
            path = f"/reminders/{each['label']}/{self.random.choice(['done', 'done', 'skipped'])}/{each['localDate']}"
            is_whole = (
                method == "DELETE" or (each["label"] == "lunch" and each["rang"])
            ) and self.random.random() < 0.5
            self.call(user, method, path if is_whole else f"{path}/{each['slot']}")

    def undo(self, user):
        self.answer(user, "DELETE")

    def extra(self, user):
        self.call(user, "PUT", f"/reminders/pill/done/{self.some_date()}/11:11")

    def pause(self, user):
        first = self.some_date()
        pause = {"from": str(first), "until": str(first + timedelta(self.random.randint(0, 2)))}
        path = self.random.choice(["", "/reminders/pill", "/reminders/lunch"])
        self.call(user, "PATCH", path, {"pause": self.random.choice([pause, pause, None])})

    def prescribe(self, user):
        times = self.random.sample(TIMES, self.random.randint(1, 3))
        schedule = self.random.choice(
            [{"times": times}, {"times": times}, {"times": times, "dayStartsAt": "04:00"}]
        )
        self.call(
            user, "PUT", "/reminders/pill", {"category": "safety", "title": "Pill", "schedule": schedule}
        )

    def switch(self, user):
        self.call(
            user,
            "PATCH",
            "",
            {"categories": {self.random.choice(list(CATEGORIES.values())): self.random.random() < 0.5}},
        )

    def move(self, user):
        permission = self.random.choice(["granted", "granted", "denied"])
        self.world.register(user, zone=self.random.choice(ZONES), permission=permission)

    def listed(self, user, first="2027-01-13", last=LAST):
        return self.world.ok("GET", f"/occurrences?from={first}&to={last}&limit=1000", user=user)["items"]

    def check_adherence(self):
        first, last = sorted((self.some_date() - timedelta(1), self.some_date()))
        for user in USERS:
            expected = defaultdict(Counter)
            for each in self.listed(user, first, last):
                if datetime.fromisoformat(each["scheduledAt"]) <= self.world.clock.now():
                    expected[each["label"]].update(places_of(each))
            found = adherence(self.world, first=first, last=last, user=user)
            assert {label: nonzero(counts) for label, counts in found["labels"].items()} == expected
            assert nonzero(found) == sum(expected.values(), Counter())

    def check_engagement(self):
        """It begins where `/occurrences` still lists what was silenced."""
        first = self.world.clock.now().date() - timedelta(RETENTION_DAYS - 2)
        through, expected = report(self.world)["through"], defaultdict(Counter)
        assert through == str((self.world.clock.now() + timedelta(hours=6)).date() - timedelta(3))
        for each in (
            each for user in USERS for each in self.listed(user, first, through) if not each["extra"]
        ):
            key = "default walk" if each["label"] == "walk" else f"own {each['category']}"
            expected[key].update(["due", "rang" if each["rang"] else each["reason"] or "already_done"])
            expected[key].update({each["state"]} & {"done", "skipped"})
        assert rows(self.world, first=first) == expected


def places_of(occurrence):
    if occurrence["extra"]:
        return ["extra"]
    if occurrence["state"] == "silenced" and occurrence["reason"] == "on_pause":
        return ["paused"]
    if occurrence["state"] != "done":
        return ["due", occurrence["state"]]
    delay = datetime.fromisoformat(occurrence["answeredAt"]) - datetime.fromisoformat(
        occurrence["scheduledAt"]
    )
    return ["due", "done", *["late"] * (delay > timedelta(hours=1))]


@pytest.mark.parametrize("seed", range(2))
def test_the_reports_agree_with_the_list_of_occurrences(make_world, seed):
    world = make_world(Loop, retention_days=RETENTION_DAYS)
    story = Story(world, seed)
    while world.clock.now() < at("00:00") + timedelta(DAYS):
        world.simulation.run_until(world.clock.now() + timedelta(minutes=story.random.randint(1, 900)))
        for _ in range(3):
            story.act()
        story.check_adherence()
        if story.random.random() < 0.5:
            world.simulation.run("receipts")
            story.check_adherence()
            story.check_engagement()

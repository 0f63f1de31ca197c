"""Runs each recipe of docs/recipes.md as it is printed, with bash and curl, while a virtual clock moves.

It starts at 07:00 in Madrid on Friday 15 January 2027. The times that `run_until` takes are UTC, an hour earlier.
"""

import csv
import json
import os
import subprocess
import sys
from collections import Counter
from contextlib import closing
from datetime import timedelta
from itertools import pairwise
from pathlib import Path

import pytest

from daybell.domain.time.zones import to_wall
from daybell.local.aws.bus import envelope
from tests.docs.manual import blocks, read, sections
from tests.loop import Loop
from tests.world import token

RECIPES = sections(read("docs/recipes.md"))
SET_UP, REGISTRATION = blocks(RECIPES.pop("Before you start"))[0].code.split("\n\n")


class Reader:
    """Follows one recipe, a code block at a time."""

    def __init__(self, world, url, folder):
        self.world, self.url, self.folder = world, url, folder
        self.left = []

    def open(self, title):
        self.left = blocks(RECIPES[title])
        self._shell(REGISTRATION)

    def take(self, language):
        assert self.left[0].language == language
        return self.left.pop(0).code

    def run(self):
        """Runs the next block and returns its output. If the recipe shows the output, that must be part of it."""
        output = self._shell(self.take("sh"))
        if self.left and self.left[0].language == "json":
            shown = json.loads(self.take("json"))
            assert shortened(json.loads(output), like=shown) == shown
        elif self.left and self.left[0].language == "text":
            # A command prints the year unless it is the real one.
            assert " ".join(self.take("text").split()) in " ".join(output.split()).replace(" 2027 ", " ")
        return output

    def rings(self, user="rosa", form="%d %H:%M"):
        own = (each for each in self.world.sandbox.accepted if each.push["to"] == token(user))
        return [f"{to_wall(each.at, 'Europe/Madrid'):{form}}" for each in own]

    def _shell(self, code):
        set_up = SET_UP.replace("http://127.0.0.1:8787", self.url)
        script = f"date() {{ echo 2027-01-15; }}\n{set_up}\n{code}"
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        env = os.environ | {"PATH": path, "no_proxy": "127.0.0.1"}
        done = subprocess.run(
            ["bash", "-euc", script], cwd=self.folder, env=env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


def shortened(value, like):
    if isinstance(like, dict):
        return {name: shortened(value[name], part) for name, part in like.items()}
    if isinstance(like, list):
        return [shortened(*pair) for pair in zip(value, like, strict=True)]
    return value


@pytest.fixture
def world(make_world):
    return make_world(Loop, start="06:00")


@pytest.fixture
def reader(world, serve, tmp_path):
    reader = Reader(world, serve(world), tmp_path)
    yield reader
    assert reader.left == [], "a block of the recipe wasn't run"


def test_each_recipe_has_a_test():
    assert [title for title in RECIPES if f'reader.open("{title}")' not in read(__file__)] == []


def test_a_medication_with_a_caregiver(reader, world):
    reader.open("A medication with a caregiver")
    reader.run()
    world.run_until("19:05")
    reader.run()
    world.run_until("23:00")

    assert reader.rings(form="%H:%M") == ["08:00", "08:10", "08:20", "08:30", "20:00"]
    assert reader.rings("leo", "%H:%M") == ["09:00"]
    assert "Mum hasn't answered a reminder" in [push["title"] for push in world.pushes()]
    assert world.told() == ["08:00 occurrence.unanswered", "19:05 occurrence.done"]


def test_a_child_without_a_phone(reader, world):
    reader.open("A child without a phone")
    reader.run()
    world.patch("rosa", timezone="America/New_York")
    world.run_until("07:35")
    reader.run()
    reader.run()

    assert (reader.rings(), reader.rings("sam")) == (["15 08:00"], ["15 08:30"])
    assert world.events("occurrence.done")[0]["answeredBy"] == "sam"


def test_antibiotics_every_8_hours(reader, world):
    reader.open("Antibiotics every 8 hours")
    reader.run()
    world.patch("rosa", quietHours={"from": "22:00", "to": "07:00"})
    world.run_until("2027-01-17T12:00")
    world.patch("rosa", timezone="America/New_York")
    world.run_until("2027-01-24T00:00")

    assert [later - earlier for earlier, later in pairwise(world.rung_at())] == [timedelta(hours=8)] * 20


def test_a_21_7_cycle(reader):
    reader.open("A 21/7 cycle")
    reader.run()

    restarted = json.loads(reader.run())

    assert restarted["next"][0] == "2027-01-26T20:00:00Z"
    assert restarted["schedule"]["cycle"] == {"daysOn": 21, "daysOff": 7}


def test_water_in_working_hours(reader, world):
    reader.open("Water in working hours")
    reader.run()
    world.run_until("11:00")
    reader.run()
    world.run_until("2027-01-18T23:00")

    assert reader.rings() == ["15 09:00", "15 11:00", *(f"18 {hour:02}:00" for hour in (9, 11, 13, 15, 17))]


def test_a_holiday(reader, world):
    def next_days(label):
        return [int(instant[8:10]) for instant in world.ok("GET", f"/reminders/{label}", user="rosa")["next"]]

    reader.open("A holiday")
    reader.run()
    assert (next_days("walk"), next_days("statin")) == ([15, 16, 17, 25, 26], [15, 16, 17, 18, 19])
    reader.run()
    assert next_days("statin") == [15, 16, 17, 25, 26]
    reader.run()
    assert next_days("walk") == next_days("statin") == [15, 16, 17, 18, 19]


def test_a_today_screen(reader, world):
    reader.open("A today screen")
    reader.run()
    world.run_until("07:05")
    reader.run()
    world.run_until("14:00")
    reader.run()
    reader.run()

    assert [event["type"].removeprefix("occurrence.") for event in world.events()] == [
        "done",
        "skipped",
        "undone",
    ]


def test_the_clinics_weekly_list(reader, world):
    reader.open("The clinic's weekly list")
    reader.run()
    for day in range(15, 22):
        world.run_until(f"2027-01-{day}T07:05")
        for user in ("leo", "rosa") if day % 2 else ("leo",):
            world.ok("PUT", f"/reminders/pill/done/2027-01-{day}/08:00", user=user)
    reader.run()
    reader.run()

    (row,) = csv.DictReader(read(reader.folder / "to-call.csv").splitlines())
    assert (row["userId"], row["from"], row["unanswered"]) == ("rosa", "2027-01-15", "3")


def test_which_wording_works(reader, world):
    reader.open("Which wording works")
    reader.run()
    for day in range(15, 22):
        world.run_until(f"2027-01-{day}T17:05")
        if (push := world.pushes()[-1])["title"] == "Ten minutes outside?":
            world.ok("POST", f"/messages/{push['data']['daybell']['messageId']}/opened", user="rosa")
            world.ok("PUT", f"/reminders/walk/done/2027-01-{day}/18:00", user="rosa")
    world.simulation.run("receipts")

    assert "4 due, 4 rang, 2 opened, 2 done" in reader.run()


def test_adherence_into_your_own_database(reader, world, monkeypatch):
    reader.open("Adherence into your own database")
    monkeypatch.chdir(reader.folder)
    monkeypatch.setenv("DAYBELL_URL", reader.url)
    backend = {}
    exec(reader.take("python"), backend)
    query = reader.take("sql")

    def deliver_each_event_twice_and_backwards():
        for event in world.services.bus.events_since(0)[::-1] * 2:
            backend["on_event"](envelope(event))

    world.pill("08:00", "12:00", "16:00", "20:00", user="rosa")
    for label in ("a", "b", "c"):  # More than a page.
        world.remind(user="rosa", label=label, schedule={"everyMinutes": 15, "from": "12:00", "to": "21:00"})
    world.patch("rosa", categories={"meal": False})
    world.run_until("22:00")
    for method, answer in [
        ("PUT", "done/2027-01-15/08:00"),
        ("PUT", "done/2027-01-15/12:00"),
        ("DELETE", "done/2027-01-15/12:00"),
        ("PUT", "skipped/2027-01-15/20:00"),
    ]:
        world.ok(method, f"/reminders/pill/{answer}", user="rosa")

    with closing(backend["db"]) as db:
        deliver_each_event_twice_and_backwards()
        states = Counter(state for [state] in db.execute("select state from dose"))
        assert states == {"done": 1, "unanswered": 2, "skipped": 1, "silenced": 111}
        assert db.execute(query).fetchall() == [("rosa", "pill", 0.25)]

        world.backend("DELETE", "", user="rosa")
        deliver_each_event_twice_and_backwards()
        assert db.execute("select * from dose").fetchall() == []


def test_your_coach_replied(reader, world):
    reader.open("Your coach replied")
    reader.left.insert(0, reader.left[0])  # As after a timeout.
    for until in ("06:01", "06:02", "23:00"):
        reader.run()
        world.run_until(until)

    assert [(push["title"], push["data"]["url"]) for push in world.pushes()] == [
        ("Your coach replied", "myapp://chat/7")
    ]


def test_why_it_did_not_ring(reader, world):
    reader.open("Why didn't it ring?")
    reader.run()
    world.run_until("21:45")
    for _ in range(3):
        reader.run()
    world.run_until("2027-01-16T23:00")

    assert reader.rings() == ["16 22:30"]


def test_leaving_daybell(reader, world):
    def exported_labels():
        return [each["label"] for each in json.loads(read(reader.folder / "users.jsonl"))["reminders"]]

    reader.open("Leaving Daybell")
    world.pill("08:00", "20:00", user="rosa")
    world.run_until("08:00")
    reader.run()
    assert exported_labels() == ["pill"]
    assert [each["rang"] for each in json.loads(reader.run())["items"]] == [True, False]
    world.remind("13:00", user="rosa")
    reader.run()
    world.run_until("23:00")

    assert exported_labels() == ["pill", "lunch"]
    assert reader.rings() == ["15 08:00"]


def test_lunch_for_everyone(reader, world):
    reader.open("Lunch for everyone")
    reader.run()
    reader.run()
    world.run_until("15:00")
    reader.run()
    world.run_until("2027-01-17T15:00")

    assert reader.rings() == ["15 12:30", "16 12:30", "17 13:00"]
    assert reader.rings("leo") == ["15 14:00", "16 14:00", "17 14:00"]


def test_an_onboarding_programme(reader, world):
    reader.open("An onboarding programme")
    reader.run()
    reader.run()
    world.run_until("2027-01-18T15:00")

    assert reader.rings() == ["15 18:00", "17 09:00"]

"""The app of docs/tutorial.md, on a phone whose clock differs from Daybell's stopped one."""

import pytest

from tests.client.phone import Phone, running_phones
from tests.docs.manual import blocks, read
from tests.local.dev.sites import site_over
from tests.loop import Loop


def test_the_tutorial_prints_the_app_that_is_tested():
    assert ("tsx", read("client/tutorial/App.tsx")) in blocks(read("docs/tutorial.md"))


@pytest.mark.parametrize(("day", "idle_seconds"), [("2024-01-16", 7200), ("2039-01-16", 30)])
def test_the_dose_is_listed_and_answered_at_daybells_time(make_world, run, day, idle_seconds):
    world = make_world(Loop, start=f"{day}T07:00")
    world.register("rosa", zone="Europe/Lisbon")
    world.pill("08:00", user="rosa", title="Time for your pill")
    world.run_until(f"{day}T08:00")

    with site_over(world) as url, running_phones(url, "America/Lima") as phones:
        phone = Phone(phones)
        phone.do("launchTutorial")
        assert phone.do("texts") == ["Time for your pill at 08:00: unanswered", ""]

        phone.wait(idle_seconds)
        phone.do("click", "I took it")
        assert (phone.do("texts"), phone["errors"]) == (["Time for your pill at 08:00: done", ""], [])

    [dose] = world.backend("GET", f"/occurrences?from={day}&to={day}", user="rosa")["items"]
    assert dose["answeredAt"].startswith(f"{day}T08:00:")

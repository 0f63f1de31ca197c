"""The app of docs/tutorial.md on a phone, against a pipeline whose clock the test moves."""

from datetime import timedelta

from daybell.domain.time.zones import to_wall
from daybell.wiring import SystemClock
from tests.client.phone import Phone, running_phones
from tests.docs.manual import blocks, read
from tests.loop import Loop
from tests.world import token


def test_the_tutorial_prints_the_app_that_is_tested():
    assert ("tsx", read("client/tutorial/App.tsx")) in blocks(read("docs/tutorial.md"))


def test_the_dose_is_followed_up_escalated_and_answered(make_world, serve, daybell, run):
    now = SystemClock().now()
    zone = f"Etc/GMT{now.hour - 12:+}"  # It is about noon there, so the story stays on one date.
    world = make_world(Loop, start=f"{now:%Y-%m-%dT%H:%M:%S}")
    world.register("rosa", zone=zone)
    world.register("leo", zone=zone)
    world.backend("PUT", "/caregivers/leo", {"name": "Mum"}, user="rosa")

    with running_phones(serve(world), zone) as phones:
        phone = Phone(phones)
        phone.do("launchTutorial")
        phone.do("click", "Set my pill")
        [slot] = world.backend("GET", "/reminders/pill", user="rosa")["schedule"]["times"]
        assert phone.do("texts") == [f"pill at {slot}: upcoming", ""]

        world.simulation.run_until(now + timedelta(minutes=9))
        phone.do("click", "Refresh")
        assert phone.do("texts") == [f"pill at {slot}: unanswered", ""]

        phone.wait(9 * 60)
        phone.do("click", "I took it")
        assert (phone.do("texts"), phone["errors"]) == ([f"pill at {slot}: done", ""], [])

    world.simulation.run_until(now + timedelta(hours=1))
    first, *later, _all_clear = world.rung_at()
    assert (f"{to_wall(first, zone):%H:%M}", later) == (slot, [first + timedelta(minutes=5)] * 2)
    assert sorted((push["to"], push["title"]) for push in world.pushes()) == [
        (token("leo-d1"), "Mum has answered"),
        (token("leo-d1"), "Mum hasn't answered a reminder"),
        *[(token("rosa-d1"), "Time for your pill")] * 2,
    ]
    assert [event["type"] for event in world.events()] == ["occurrence.unanswered", "occurrence.done"]
    rosa, leo = (daybell(world, "explain", user).text for user in ("rosa", "leo"))
    assert (f"pill, follow-up to {slot}" in rosa, "Done on" in rosa, "as a caregiver" in leo) == (True,) * 3

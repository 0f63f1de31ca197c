"""The page of the real `daybell dev`, in real time."""

import os
import re
import signal
import threading
from datetime import datetime
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from daybell.domain.time.zones import to_wall
from daybell.local.servers import find_mongod
from tests.local.command import Command, Dev
from tests.local.dev.browser import (
    add_user,
    items,
    press,
    save,
    show,
    unfold,
    wait_for_two_polls,
    watched_page,
)


@pytest.fixture(scope="module")
def dev(tmp_path_factory):
    with Dev(tmp_path_factory.mktemp("dev"), "--port", 0, "--no-activemq") as running:
        yield running


@pytest.fixture
def page(browser, dev):
    with watched_page(browser, dev.url) as opened:
        yield opened


def test_a_new_user_sets_a_reminder_sees_it_arrive_and_marks_it_done(page, dev):
    page.goto(dev.url)
    add_user(page, "auth0|asha", "Asia/Kathmandu")
    expect(page.get_by_role("region", name="Clock")).to_contain_text("Start with --clock")
    expect(page.get_by_role("button", name="Next due")).to_have_count(0)
    save(page, "Add a reminder", {"Title": "Stretch", "Body": "Two minutes will do"}, by="Ring in 10 seconds")
    unfold(page, "Timeline")

    notification = items(page, "Notifications")
    expect(notification).to_contain_text("StretchTwo minutes will do")
    [accepted] = [
        each for each in dev.call("GET", "/dev/pushes")["items"] if each["push"]["title"] == "Stretch"
    ]
    arrived = to_wall(datetime.fromisoformat(accepted["at"]), "Asia/Kathmandu")
    expect(notification.locator("time")).to_have_text(f"{arrived:%H:%M}")
    expect(items(page, "Timeline")).to_contain_text(re.compile("Expo.*its receipt is ok.*Sent"))

    press(notification, "Done")
    expect(notification).to_contain_text("Marked as done")
    rung = accepted["push"]["data"]["daybell"]
    reminder = dev.call("GET", "/v1/users/auth0%7Casha/reminders/stretch")
    assert reminder["done"] == [f"{rung['localDate']}/{rung['slot']}"]


def test_an_uninstalled_app_has_its_token_retired_and_works_once_installed_again(page, dev):
    dev.add_user("leaver")
    show(page, dev.url, "leaver")
    press(page, "Send a test")
    expect(items(page, "Notifications")).to_have_count(1)

    press(page, "Uninstall the app")
    expect(page.get_by_text("Daybell finds out at the next push")).to_be_visible()
    press(page, "Send a test")
    failed = re.compile("device_not_registered.*uninstalled.*Failed")
    expect(items(page, "Timeline").first).to_contain_text(failed)
    expect(items(page, "Warnings").last).to_contain_text("The token of “phone” is retired")
    press(page, "Send a test")
    expect(page.get_by_text("No test was sent, as “leaver” has no active device")).to_be_visible()

    press(page, "Install the app")
    expect(items(page, "Warnings")).to_have_count(0)
    expect(page.get_by_text("No notifications")).to_be_visible()
    press(page, "Send a test")
    expect(items(page, "Timeline")).to_contain_text(["Sent", "Failed", "Sent"])
    expect(items(page, "Notifications")).to_have_count(1)


def test_a_phone_in_flight_mode_rings_its_alarm_and_a_restart_shows_the_same_page(browser, tmp_path):
    options = ("--port", 0, "--clock", "2027-01-15T07:00Z", "--data-dir", tmp_path / "data")
    pill = {"category": "safety", "title": "Warfarin", "schedule": {"times": ["08:00"]}}

    def texts(page, dev):
        for user_id in ("gone", "flyer"):
            show(page, dev.url, user_id)
            wait_for_two_polls(page)
            yield page.locator("main").inner_text()

    with Dev(tmp_path / "first", *options) as first, watched_page(browser, first.url) as page:
        for user_id in ("flyer", "gone"):
            first.add_user(user_id, "UTC")
            first.call("PUT", f"/v1/users/{user_id}/notifications/hello", {"title": "Welcome"})
        first.call("DELETE", "/dev/users/gone/devices/phone/app")
        first.call("PUT", "/v1/users/flyer/reminders/pill", pill | {"escalateAfterMinutes": 5})
        show(page, first.url, "flyer")
        page.get_by_role("switch", name="Alarms").click()
        expect(page.locator("#alarms")).to_contain_text("Holds 3 alarms")
        page.get_by_role("switch", name="Flight mode").click()
        expect(page.locator("#phone")).to_contain_text("in flight mode")
        first.call("POST", "/dev/clock", {"advanceMinutes": 70})
        alarm = items(page, "Notifications").first
        expect(alarm).to_contain_text("Alarm08:00Warfarin")
        expect(page.locator("#alarms")).to_contain_text("1 push waits for a network")
        press(alarm, "Done")
        expect(alarm).to_contain_text("It waits for a network")
        before = list(texts(page, first))

    with Dev(tmp_path / "second", *options) as second, watched_page(browser, second.url) as page:
        assert list(texts(page, second)) == before
        assert ("The app is uninstalled" in before[0], "occurrence.unanswered" in before[1]) == (True, True)

        page.get_by_role("switch", name="Flight mode").click()
        expect(items(page, "Today")).to_contain_text(re.compile("Answered at 08:10.*Done"))


def test_a_phone_with_only_a_native_token_shows_pushes_and_can_be_reinstalled(page, dev):
    device = {
        "native": {"provider": "apns", "token": "ab" * 32},
        "mutedCategories": ["meal"],
        "timezone": "UTC",
    }
    dev.call("PUT", "/v1/users/direct/devices/phone", device)
    show(page, dev.url, "direct")

    press(page, "Uninstall the app")
    expect(page.get_by_text("Daybell finds out at the next push")).to_be_visible()
    press(page, "Send a test")
    expect(items(page, "Warnings").last).to_contain_text("The token of “phone” is retired")
    press(page, "Install the app")
    expect(items(page, "Warnings")).to_have_count(0)
    press(page, "Send a test")

    expect(items(page, "Timeline").first).to_contain_text(re.compile("APNs.*Sent"))
    [accepted] = dev.call("GET", f"/dev/pushes?to={'ab' * 32}")["items"]
    expect(items(page, "Notifications")).to_contain_text(accepted["push"]["aps"]["alert"]["title"])
    assert dev.call("GET", "/dev/users/direct")["devices"][0]["mutedCategories"] == ["meal"]


@pytest.mark.parametrize("provider", ["APNs", "FCM"])
def test_a_user_can_be_added_with_a_phone_that_a_direct_provider_reaches(page, dev, provider):
    page.goto(dev.url)
    add_user(page, f"by-{provider}", "UTC", provider)
    unfold(page, "Timeline")

    press(page, "Send a test")

    expect(items(page, "Timeline")).to_contain_text(re.compile(f"{provider}.*Sent"))
    expect(items(page, "Notifications")).to_have_count(1)


def test_while_it_starts_the_page_says_so_and_then_comes_alive(browser, tmp_path):
    gate, mongod = tmp_path / "gate", tmp_path / "slow-mongod"
    os.mkfifo(gate)
    mongod.write_text(f'#!/bin/sh\nread go < {gate}\nexec {find_mongod()} "$@"\n')
    mongod.chmod(0o755)
    with Command(
        tmp_path, "dev", "--port", 0, "--no-activemq", env={"DAYBELL_MONGOD": str(mongod)}
    ) as starting:
        url = starting.says(r"Starting Daybell at (\S+)\n")[1]
        with watched_page(browser, url) as page:
            page.goto(url)
            expect(page.get_by_role("status")).to_have_text("Starting")

            gate.write_text("go\n")

            expect(page.get_by_role("status")).to_have_text("Live")
            expect(page.locator("#zones option[value='Asia/Tokyo']")).to_have_count(1)
            assert starting.stop(signal.SIGTERM) == 0
            expect(page.get_by_role("status")).to_contain_text("Not connected")


def test_a_frozen_server_is_not_shown_as_live(page, dev):
    page.goto(dev.url)
    expect(page.get_by_role("status")).to_have_text("Live")

    with dev.frozen():
        expect(page.get_by_role("status")).to_contain_text("Not connected")

    expect(page.get_by_role("status")).to_have_text("Live")


@pytest.fixture
def other_origin(tmp_path):
    """Serves an empty site on another port."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as site:
        threading.Thread(target=site.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{site.server_port}"
        site.shutdown()


def test_a_page_of_another_origin_can_neither_read_nor_write_nor_frame_it(browser, dev, other_origin):
    dev.add_user("guarded")
    attempt = "([url, options]) => fetch(url, options).then(() => 'answered', () => 'refused')"
    erase = {"method": "DELETE", "headers": {"Authorization": "Bearer dev-admin"}}
    with browser.new_page() as foreign:
        foreign.goto(other_origin)

        assert foreign.evaluate(attempt, [f"{other_origin}/", {}]) == "answered"
        assert foreign.evaluate(attempt, [f"{dev.url}/dev/users", {}]) == "refused"
        assert foreign.evaluate(attempt, [f"{dev.url}/dev/users", {"mode": "no-cors"}]) == "refused"
        assert foreign.evaluate(attempt, [f"{dev.url}/v1/users/guarded", erase]) == "refused"

        foreign.set_content(f'<iframe src="{dev.url}"></iframe><a href="{dev.url}">Open</a>')
        assert foreign.frames[1].get_by_role("button", name="Add a user").count() == 0
        foreign.get_by_role("link", name="Open").click()
        expect(foreign.get_by_role("status")).to_have_text("Live")

    assert dev.call("GET", "/v1/users/guarded")["userId"] == "guarded"

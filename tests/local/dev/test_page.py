import os
import re
import shutil
import threading
from datetime import datetime
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright

from daybell.domain.time.zones import to_wall
from tests.local.command import Dev
from tests.waiting import until

LOOPBACK_ONLY = [
    "--disable-gpu",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
MARKUP = """<img src=x onerror="document.title='run'"><b>&amp;</b>"""

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def dev(tmp_path_factory):
    with Dev(tmp_path_factory.mktemp("dev"), "--port", 0, "--no-activemq") as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    """A browser in a zone that no test user has, so that a time computed in the browser's zone would stand out."""
    chromium = shutil.which(os.environ.get("DAYBELL_CHROMIUM") or "chromium")
    assert chromium, "These tests need Chromium: install it, or set DAYBELL_CHROMIUM to Chrome's path."
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=LOOPBACK_ONLY)
        context = launched.new_context(timezone_id="America/Lima", reduced_motion="reduce")
        context.set_default_timeout(60_000)
        yield context
        launched.close()


@pytest.fixture
def page(browser, dev):
    """The dev page. The test fails if a script throws, breaks the security policy or requests another address."""
    faults = []
    with browser.new_page() as opened:
        opened.on("pageerror", faults.append)
        opened.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        opened.on("request", lambda each: each.url.startswith((dev.url, "data:")) or faults.append(each.url))
        yield opened
    assert faults == []


def items(page, name):
    return page.get_by_role("list", name=name, exact=True).get_by_role("listitem")


def press(within, name):
    within.get_by_role("button", name=name).click()


def show(page, dev, user_id):
    page.goto(f"{dev.url}/#user={user_id}")
    expect(page.get_by_role("heading", name=user_id)).to_be_visible()


def add_user(page, user_id, zone):
    page.get_by_label("User id").fill(user_id)
    page.get_by_label("Time zone").fill(zone)
    press(page, "Add user")


def test_a_new_user_sets_a_reminder_sees_it_arrive_and_marks_it_done(page, dev):
    page.goto(dev.url)
    add_user(page, "auth0|asha", "Asia/Kathmandu")
    expect(page.get_by_role("heading", name="auth0|asha")).to_be_visible()
    page.get_by_label("Title").fill("Stretch")
    page.get_by_label("Body").fill("Two minutes will do")
    press(page, "Ring in 10 seconds")

    notification = items(page, "Notifications")
    expect(notification).to_contain_text("StretchTwo minutes will do")
    [accepted] = [
        each for each in dev.call("GET", "/dev/pushes")["items"] if each["push"]["title"] == "Stretch"
    ]
    arrived = to_wall(datetime.fromisoformat(accepted["at"]), "Asia/Kathmandu")
    expect(notification.locator("time")).to_have_text(f"{arrived:%H:%M}")
    expect(items(page, "Timeline")).to_contain_text(re.compile("its receipt is ok.*Sent"))

    press(notification, "Done")
    expect(notification).to_contain_text("Marked as done")
    rung = accepted["push"]["data"]["daybell"]
    reminder = dev.call("GET", "/v1/users/auth0%7Casha/reminders/stretch")
    assert reminder["done"] == [f"{rung['localDate']}/{rung['slot']}"]


def test_snooze_plans_another_ringing(page, dev):
    dev.add_user("sleepy")
    dev.ring_soon("sleepy", "wake")
    show(page, dev, "sleepy")

    press(items(page, "Notifications"), "Snooze")

    expect(items(page, "Notifications").last).to_contain_text("Snoozed until")
    expect(items(page, "Timeline").first).to_contain_text("snoozed")
    snooze, first = dev.call("GET", "/v1/users/sleepy/messages")["items"]
    assert snooze["snoozeOf"] == first["id"]


def test_an_uninstalled_app_has_its_token_retired_and_works_once_installed_again(page, dev):
    dev.add_user("leaver")
    show(page, dev, "leaver")

    press(page, "Uninstall the app")
    expect(page.get_by_text("Daybell finds out at the next push")).to_be_visible()
    press(page, "Send a test")
    expect(items(page, "Timeline")).to_contain_text(re.compile("device_not_registered.*uninstalled.*Failed"))
    expect(items(page, "Warnings").last).to_contain_text("The token of “phone” is retired")

    press(page, "Install the app")
    expect(items(page, "Warnings")).to_have_count(0)
    press(page, "Send a test")
    expect(items(page, "Timeline")).to_contain_text(["Sent", "Failed"])
    expect(items(page, "Notifications")).to_have_count(1)


def test_a_phone_with_only_a_native_token_shows_pushes_and_can_be_reinstalled(page, dev):
    device = {
        "native": {"provider": "apns", "token": "ab" * 32},
        "mutedCategories": ["meal"],
        "timezone": "UTC",
    }
    dev.call("PUT", "/v1/users/direct/devices/phone", device)
    show(page, dev, "direct")

    press(page, "Uninstall the app")
    expect(page.get_by_text("Daybell finds out at the next push")).to_be_visible()
    press(page, "Send a test")
    expect(items(page, "Warnings").last).to_contain_text("The token of “phone” is retired")
    press(page, "Install the app")
    expect(items(page, "Warnings")).to_have_count(0)
    press(page, "Send a test")

    expect(items(page, "Timeline").first).to_contain_text(re.compile("apns.*Sent"))
    [accepted] = dev.call("GET", f"/dev/pushes?to={'ab' * 32}")["items"]
    expect(items(page, "Notifications")).to_contain_text(accepted["push"]["aps"]["alert"]["title"])
    assert dev.call("GET", "/dev/users/direct")["devices"][0]["mutedCategories"] == ["meal"]


def test_the_timeline_says_why_a_reminder_was_not_sent(page, dev):
    dev.add_user("quiet")
    show(page, dev, "quiet")

    page.get_by_role("switch", name="Reminders on").click()
    expect(items(page, "Warnings")).to_contain_text("Nothing is being sent")
    dev.ring_soon("quiet", "lunch")

    expect(items(page, "Timeline")).to_contain_text(re.compile("opted_out.*switched off.*Not sent"))
    expect(items(page, "Notifications")).to_have_count(0)


def test_a_daily_reminder_keeps_its_wall_time_on_a_trip_and_can_be_deleted(page, dev):
    dev.add_user("nomad")
    show(page, dev, "nomad")

    page.get_by_label("Local time").fill("21:15")
    press(page, "Ring every day")
    page.get_by_label("Travel to").fill("Africa/Nairobi")
    press(page, "Travel")

    expect(page.locator("#place")).to_have_text("Nairobi")
    expect(items(page, "Reminders")).to_contain_text(re.compile("Every day at 21:15Next: .*, 21:15"))
    assert dev.call("GET", "/v1/users/nomad/reminders/drink-some-water")["next"][0].endswith("T18:15:00Z")
    press(items(page, "Reminders"), "Delete")
    until(lambda: not dev.call("GET", "/v1/users/nomad/reminders")["items"])


def test_a_refusal_is_shown_with_its_cause_and_the_form_keeps_its_text(page, dev):
    page.goto(dev.url)
    add_user(page, "lost", "Mars/Olympus")

    expect(page.get_by_role("alert")).to_contain_text("timezone")
    expect(page.get_by_label("User id")).to_have_value("lost")
    assert dev.call("GET", "/dev/users?prefix=lost")["items"] == []


def test_markup_is_shown_as_text(page, dev):
    dev.add_user("marked")
    dev.ring_soon("marked", "once", title=MARKUP, body=MARKUP)
    dev.call(
        "PUT", "/v1/users/marked/reminders/far", {"title": MARKUP, "schedule": {"at": "2099-01-01T09:00"}}
    )
    show(page, dev, "marked")

    expect(items(page, "Notifications")).to_contain_text(MARKUP + MARKUP)
    expect(items(page, "Timeline")).to_contain_text(MARKUP)
    expect(items(page, "Reminders")).to_contain_text(MARKUP)
    expect(page.locator("img[src=x]")).to_have_count(0)
    expect(page).to_have_title("Daybell dev")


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
        assert foreign.frames[1].get_by_role("button", name="Add user").count() == 0
        foreign.get_by_role("link", name="Open").click()
        expect(foreign.get_by_role("status")).to_have_text("Live")

    assert dev.call("GET", "/v1/users/guarded")["userId"] == "guarded"

"""Drives the page of `daybell dev` in Chromium."""

import os
import re
import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

LOOPBACK_ONLY = [
    "--disable-gpu",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

expect.set_options(timeout=60_000)


@contextmanager
def chromium(**options):
    """A browser in a zone that no test user has, so that a time computed in the browser's zone would stand out."""
    program = shutil.which(os.environ.get("DAYBELL_CHROMIUM") or "chromium")
    assert program, "These tests need Chromium: install it, or set DAYBELL_CHROMIUM to Chrome's path."
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=program, args=LOOPBACK_ONLY)
        context = launched.new_context(timezone_id="America/Lima", reduced_motion="reduce", **options)
        context.set_default_timeout(60_000)
        yield context
        launched.close()


@contextmanager
def watched_page(browser, url):
    """Fails if a script throws, breaks the security policy or requests an address outside `url`."""
    faults = []
    with browser.new_page() as page:
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda each: each.url.startswith((url, "data:")) or faults.append(each.url))
        yield page
    assert faults == []


def items(page, name):
    return page.get_by_role("list", name=name, exact=True).get_by_role("listitem")


def button(within, name):
    return within.get_by_role("button", name=name)


def press(within, name):
    button(within, name).click()


def in_order(*texts):
    return re.compile(".*".join(map(re.escape, texts)))


def show(page, url, user_id):
    """Opens the user's page with all its lists in view."""
    page.goto(f"{url}/#user={user_id}")
    expect(page.get_by_role("heading", name=user_id)).to_be_visible()
    unfold_lists(page)


def unfold_lists(page):
    page.evaluate(
        "document.querySelectorAll('details:not(#adherence-fold)').forEach((each) => (each.open = true))"
    )


def unfold(page, name):
    page.locator("summary", has_text=name).click()


def dialog(page):
    return page.locator("dialog[open]")


def field(page, label):
    """The field of the open dialog whose label begins with these words."""
    labels = dialog(page).locator("label", has_text=re.compile(rf"^\s*{re.escape(label)}"))
    return labels.locator("input, select, textarea")


def fill(page, values):
    for label, value in values.items():
        control = field(page, label)
        if isinstance(value, bool):
            control.set_checked(value)
        elif control.evaluate("(each) => each.tagName") == "SELECT":
            control.select_option(value)
        else:
            control.fill(value)


def submit(page, opener, values, *, by="Save"):
    """Opens a dialog, fills it in and submits it."""
    press(page, opener)
    fill(page, values)
    press(dialog(page), by)


def save(page, opener, values, *, by="Save"):
    """The same, for values that must be accepted."""
    submit(page, opener, values, by=by)
    expect(dialog(page)).to_have_count(0)


def add_user(page, user_id, zone, provider="Expo"):
    values = {"User id": user_id, "Time zone": zone, "Pushes go through": provider}
    save(page, "Add a user", values, by="Add user")
    expect(page.get_by_role("heading", name=user_id)).to_be_visible()


def wait_for_two_polls(page):
    """By then the page has drawn at least once, and has sent any write that a click began."""
    for _ in range(2):
        page.wait_for_event("response", lambda each: "/dev/users?" in each.url)


def travel(page, zone):
    page.get_by_label("Travel to").fill(zone)
    press(page, "Travel")

"""Follows docs/tutorial.md in a browser, with the command and the values that it gives."""

import re

from playwright.sync_api import expect

from tests.commands import run_command
from tests.docs.manual import read
from tests.local.command import Dev
from tests.local.dev.browser import add_user, in_order, items, press, save, unfold, watched_page

TUTORIAL = read("docs/tutorial.md")


def test_the_dose_is_followed_up_escalated_and_answered_and_the_clock_moves_on(browser, tmp_path):
    options = re.search(r"bin/daybell dev (.+)", TUTORIAL)[1].split()
    reminder = dict(re.findall(r"^\| \*\*(.+?)\*\* \| `(.+?)`", TUTORIAL, re.MULTILINE))
    with Dev(tmp_path, *options, "--port", 0) as dev, watched_page(browser, dev.url) as page:
        today, rosas, leos = (items(page, name) for name in ("Today", "Notifications", "On the phone of leo"))
        clock = page.get_by_role("region", name="Clock")

        def move(step, to):
            press(clock, step)
            expect(clock).to_contain_text(to)

        page.goto(dev.url)
        expect(clock).to_contain_text("Fri 15 Jan 2027, 07:00 UTC")
        add_user(page, "rosa", "Europe/Lisbon")
        press(page, "Send a test")
        expect(rosas).to_have_count(1)
        press(clock, "Next due")
        expect(page.get_by_role("alert")).to_have_text("Nothing more is due for rosa.")
        save(page, "Add a caregiver", {"Caregiver's id": "leo", "What they call this user": "Mum"})
        save(page, "Add a reminder", reminder)
        expect(today).to_contain_text(in_order("08:00", "Time for your pill", "Upcoming"))

        move("Next due", "08:00 Lisbon")
        expect(rosas.first).to_contain_text("Time for your pill")
        expect(today).to_contain_text("Unanswered")
        move("Next due", "08:10")
        expect(rosas.first).to_contain_text("Follow-up")
        move("Next due", "08:15")
        expect(leos).to_contain_text("Mum hasn't answered a reminder")
        unfold(page, "Events")
        expect(items(page, "Events").first).to_contain_text("occurrence.unanswered")

        press(rosas, "Done")
        expect(items(page, "Events").first).to_contain_text("occurrence.done")
        expect(leos).to_contain_text("Mum has answered")
        rosa, leo = (run_command("explain", user, "--url", dev.url).text for user in ("rosa", "leo"))
        assert ("follow-up to 08:00" in rosa, "Done on" in rosa) == (True, True)
        assert re.findall(r"08:15 as a caregiver, (the all-clear|about)", leo) == ["the all-clear", "about"]

        move("Next due", "Sat 16 Jan 2027, 08:00")
        expect(today).to_contain_text("Unanswered")
        unfold(page, "Adherence")
        expect(page.get_by_role("table")).to_contain_text("151/1160/1")

        move("+5 min", "08:05")
        move("+1 hour", "09:05")
        move("+1 day", "Sun 17 Jan 2027, 09:05")
        press(today, "Done")
        expect(today).to_contain_text("Answered at 09:05")
        dev.call("PUT", "/v1/users/rosa/notifications/hi", {"title": "Hello", "at": "2027-01-17T12:00Z"})
        dev.call("PUT", "/v1/admin/broadcasts/news", {"title": "News", "localAt": "2027-01-17T15:00"})
        for time, title in [("12:00", "Hello"), ("15:00", "News")]:
            move("Next due", time)
            expect(rosas.first).to_contain_text(title)

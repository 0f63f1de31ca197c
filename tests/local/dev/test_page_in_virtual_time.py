"""The page over a pipeline whose clock the test moves, so that an hour's follow-ups take a moment."""

import re

import pytest
from playwright.sync_api import expect

from tests.local.dev.browser import (
    button,
    dialog,
    field,
    fill,
    in_order,
    items,
    press,
    save,
    show,
    submit,
    travel,
    unfold,
    wait_for_two_polls,
    watched_page,
)
from tests.local.dev.sites import site_over
from tests.operations.drugs import take_together

MARKUP = """<img src=x onerror="document.title='run'"><b>&amp;</b>"""


@pytest.fixture
def url(loop):
    """The user u1 has a phone in UTC, and it is 07:00 on Friday 15 January 2027."""
    with site_over(loop) as address:
        yield address


@pytest.fixture
def page(browser, url):
    with watched_page(browser, url) as opened:
        show(opened, url, "u1")
        yield opened


def schedules(loop):
    return [reminder["schedule"] for reminder in loop.ok("GET", "/reminders")["items"]]


class TestTheLoop:
    def test_a_dose_is_followed_up_escalated_to_a_caregiver_and_answered(self, page, loop):
        save(page, "Add a caregiver", {"Caregiver's id": "leo", "What they call": "Mum"})
        steps = {"Follow up": "10", "Escalate": "15"}
        save(page, "Add a reminder", {"Title": "Warfarin", "Category": "safety"} | steps)
        today, phone, leos = (items(page, name) for name in ("Today", "Notifications", "On the phone of leo"))
        expect(items(page, "Caregivers")).to_contain_text("Knows u1 as “Mum”. Is only alerted.")
        expect(items(page, "Reminders")).to_contain_text(
            "3 times, 10 minutes apart. Escalates after 15 minutes."
        )
        expect(today).to_contain_text(in_order("08:00", "Warfarin", "Upcoming"))

        loop.run_until("08:01")
        expect(today).to_contain_text(in_order("Follows up at 08:10. Escalates at 08:15.", "Unanswered"))
        expect(leos).to_have_count(0)

        loop.run_until("08:11")
        expect(today).to_contain_text("Escalates at 08:15. Follows up at 08:20.")

        loop.run_until("08:16")
        expect(today).to_contain_text("Escalated at 08:15. Follows up at 08:20.")
        expect(phone).to_contain_text([in_order("Follow-up", "08:10", "Warfarin")])
        expect(phone).to_have_count(1)
        expect(items(page, "Timeline")).to_contain_text([in_order("08:10", "follow-up", "Expo"), "08:00"])
        expect(leos).to_contain_text("Mum hasn't answered a reminder")
        expect(leos.get_by_role("button")).to_have_count(0)

        press(phone, "Done")
        expect(today).to_contain_text("Escalated at 08:15. Answered at 08:16.Done")
        expect(items(page, "Events")).to_contain_text(
            [
                in_order("08:16", "occurrence.done", "label: warfarin"),
                in_order("08:15", "occurrence.unanswered"),
            ]
        )

        loop.run_until("08:17")
        expect(leos).to_contain_text([in_order("All-clear", "Mum has answered")])
        expect(leos).to_have_count(1)

        press(page, "Unlink leo")
        expect(items(page, "Caregivers")).to_have_count(0)

    def test_the_phone_tells_of_its_alarms_and_today_of_their_follow_up(self, page, loop):
        loop.pill("08:00")
        loop.arm()
        held, today = page.locator("#alarms"), items(page, "Today")
        expect(held).to_contain_text("Holds 3 alarms, until Sun 17 Jan 08:00.")

        loop.run_until("08:01")
        expect(today).to_contain_text("Follows up at 08:10.")

        press(today, "Done")
        loop.ok("PUT", "/reminders/pill/skipped/2027-01-16/08:00")
        expect(today).to_contain_text("Answered at 08:01.Done")
        expect(held).to_contain_text("Holds 2 alarms, until Sun 17 Jan 08:00 (1 stale).")

        press(page, "Uninstall the app")
        expect(held).to_be_empty()
        loop.ok("POST", "/test")
        loop.run_until("08:25")
        expect(page.locator("#phone-note")).to_have_text("The app is uninstalled.")

    def test_an_occurrence_is_skipped_undone_and_done(self, page, loop):
        loop.remind("07:10", "19:00")
        loop.run_until("07:15")
        first = items(page, "Today").first

        for name, state, on_the_phone in [
            ("Skip", "skipped", "Marked as skipped"),
            ("Undo", "unanswered", "DoneSnooze"),
            ("Done", "done", "Marked as done"),
        ]:
            press(first, name)
            expect(first.locator(".status")).to_have_text(state.title())
            expect(items(page, "Notifications")).to_contain_text(on_the_phone)
            assert loop.states() == [f"07:10 {state}", "19:00 upcoming"]

        press(first, "Undo")
        page.get_by_role("switch", name="Flight mode").click()
        expect(page.locator("#place")).to_contain_text("in flight mode")
        press(items(page, "Notifications"), "Done")
        expect(items(page, "Notifications")).to_contain_text("It waits for a network")
        wait_for_two_polls(page)
        assert page.locator("#problem").inner_text() == ""

    def test_linking_a_caregiver_who_exists_leaves_their_phone_and_zone_alone(self, page, loop):
        loop.register("leo", zone="Asia/Tokyo")
        save(page, "Add a caregiver", {"Caregiver's id": "leo", "What they call": "Mum"})

        expect(items(page, "Caregivers")).to_contain_text("16:00")
        assert list(loop.devices("leo")) == ["d1"]

    def test_a_notification_from_the_backend_has_no_buttons(self, page, loop):
        loop.backend("PUT", "/notifications/reply", {"title": "Your coach replied"})
        loop.run_until("07:01")

        expect(items(page, "Timeline")).to_contain_text(
            in_order("Your coach replied", "notification", "Sent")
        )
        expect(items(page, "Notifications")).to_have_text("Reminders07:00Your coach replied")

        loop.remind(label="plan", schedule={"at": "2027-06-01T08:00"})
        press(page, "Next due")
        expect(page.get_by_role("alert")).to_contain_text("Nothing is due for u1 until Tue 1 Jun 2027")
        loop.backend("PUT", "/notifications/plan", {"title": "Your plan", "at": "2027-01-15T07:20Z"})
        expect(items(page, "Timeline").first).to_contain_text(in_order("Your plan", "Planned"))


class TestToday:
    def test_goes_by_the_users_clock_whatever_zone_a_reminder_has(self, page, loop):
        loop.remind("08:00", timezone="Asia/Tokyo")

        expect(items(page, "Today")).to_contain_text(in_order("23:00", "Upcoming"))
        press(items(page, "Today"), "Done")
        expect(items(page, "Today")).to_contain_text("Answered")
        assert loop.ok("GET", "/reminders/lunch")["done"] == ["2027-01-16/08:00"]

    def test_keeps_a_dose_past_midnight_while_it_is_followed_up(self, page, loop):
        loop.pill("23:55", every=10)
        loop.run_until("2027-01-16T00:01")

        expect(items(page, "Today")).to_contain_text(
            [in_order("Fri 15 Jan", "Follows up at 00:05"), "Upcoming"]
        )
        expect(items(page, "Notifications")).to_contain_text("Fri 15 Jan 23:55")

    def test_promises_only_a_follow_up_that_will_ring(self, page, loop):
        loop.patch(quietHours={"from": "07:10", "to": "07:20"})
        loop.pill("07:05", every=10, escalate=60, category="meal")
        loop.run_until("07:06")
        expect(items(page, "Today")).to_contain_text("WarfarinFollows up at 07:25. Escalates at 08:05.")

        loop.ok("DELETE", "/devices/d1")

        expect(items(page, "Today")).to_contain_text("WarfarinEscalates at 08:05.")


class TestDamagedData:
    def test_one_user_does_not_hide_the_others(self, page, loop):
        loop.register("ana")
        loop.collection("User").update_one({"_id": "u1"}, {"$set": {"timezone": "Mars/Olympus"}})
        page.reload()

        expect(page.get_by_text("“u1” can't be shown")).to_be_visible()
        page.get_by_role("link", name="ana").click()
        expect(page.get_by_role("heading", name="ana")).to_be_visible()

    def test_a_reminder_and_a_caregiver_are_named_and_no_push_is_promised(self, page, loop):
        loop.remind("07:20")
        loop.add_caregiver()
        for user_id, name in [("u1", "reminders.0.enabled"), ("leo", "enabled")]:
            loop.collection("User").update_one({"_id": user_id}, {"$set": {name: "perhaps"}})

        expect(items(page, "Warnings")).to_contain_text(["the reminder “lunch”", "the caregiver “leo”"])
        expect(items(page, "Timeline")).to_contain_text(in_order("corrupt", "Won't be sent"))


class TestUsers:
    def test_a_wrong_id_or_zone_is_refused_by_its_name_and_changes_nothing(self, page, loop):
        before, rule = loop.backend("GET", "/export"), "User id: a user id has 1 to 255 letters, digits and"
        press(page, "Add a user")

        for user_id, zone, words in [
            ("u1", "Asia/Tokyo", "User id: There is already a user “u1”"),
            *((wrong, "UTC", rule) for wrong in ["a/b", "..", "u1?x", " "]),
            ("lost", "Mars/Olympus", "Time zone: "),
        ]:
            fill(page, {"User id": user_id, "Time zone": zone})
            press(page, "Add user")
            expect(page.get_by_role("alert")).to_contain_text(words)
            expect(field(page, words.partition(":")[0])).to_be_focused()

        expect(field(page, "User id")).to_have_value("lost")
        assert loop.backend("GET", "/export") == before
        assert loop.collection("User").distinct("_id") == ["u1"]

    def test_one_who_is_unknown_not_found_or_erased_is_said_to_be_so(self, page, url, loop):
        for number in range(8):
            loop.register(f"v{number}")
        page.get_by_label("Find a user").fill("zed")
        expect(page.get_by_text("No user's id begins with “zed”.")).to_be_visible()
        page.get_by_label("Find a user").fill("")

        for unknown in ["nobody", "..", "a/b"]:
            page.goto(f"{url}/#user={unknown}")
            expect(page.get_by_text(f"There is no user “{unknown}”.")).to_be_visible()
            expect(page.locator("#day")).to_be_hidden()

        show(page, url, "v0")
        press(page, "Add a caregiver")
        loop.backend("DELETE", "", user="v0")
        expect(page.get_by_text("There is no user “v0”.")).to_be_visible()
        fill(page, {"Caregiver's id": "leo", "What they call": "Mum"})
        press(page, "Save")
        expect(page.get_by_role("alert")).to_be_visible()
        assert not {"v0", "leo"} & set(loop.collection("User").distinct("_id"))
        press(dialog(page), "Cancel")

        show(page, url, "v1")
        press(page, "Erase this user")
        page.keyboard.press("Enter")  # Cancel has the focus.
        expect(dialog(page)).to_have_count(0)
        assert loop.refusal("GET", "", user="v1") == (200, None)
        save(page, "Erase this user", {}, by="Erase")
        expect(page.get_by_role("heading", name="u1")).to_be_visible()
        assert loop.refusal("GET", "", user="v1") == (404, "not_found")


class TestCaregivers:
    def test_a_link_that_is_refused_leaves_no_user_behind(self, page, loop):
        press(page, "Add a caregiver")

        for caregiver, name, words in [
            ("leo", " ", "What they call this user: "),
            ("leo", "M" * 101, "What they call this user: "),
            ("a/b", "Mum", "Caregiver's id: a user id has"),
            ("u1", "Mum", "Caregiver's id: "),
        ]:
            fill(page, {"Caregiver's id": caregiver, "What they call": name})
            press(page, "Save")
            expect(page.get_by_role("alert")).to_contain_text(words)

        assert loop.collection("User").distinct("_id") == ["u1"]
        page.keyboard.press("Escape")
        for number in range(5):
            loop.add_caregiver(f"c{number}")
        expect(button(page, "Add a caregiver")).to_have_count(0)

    def test_one_sees_and_answers_what_the_link_allows(self, page, loop):
        loop.pill("07:05", escalate=5, dose="3 mg")
        loop.remind("07:05", label="walk", category="activity")
        loop.remind("12:30")
        loop.register("leo")
        loop.allow("view", categories=["safety", "meal"])
        loop.run_until("07:11")
        doses = items(page, "The patient's doses")

        press(page, "Open the app of leo")
        expect(doses).to_have_text(["07:05Warfarin3 mgUnanswered", "12:30Lunch timeUpcoming"])
        press(page, "Close")
        save(page, "Edit the link to leo", {"May answer": True})
        expect(page.get_by_text("May see and answer doses.")).to_be_visible()
        press(page, "Open the app of leo")
        press(doses, "Done pill")
        expect(button(doses, "Undo pill")).to_be_focused()

        loop.allow("view", categories=["safety", "meal"])
        press(doses, "Skip lunch")
        expect(dialog(page).get_by_role("alert")).to_be_visible()
        press(page, "Close")
        expect(items(page, "Today").first).to_contain_text("Answered by leo at 07:11.")
        assert loop.shown("answeredBy") == ["leo", None, None]


class TestReminders:
    def test_enter_held_or_pressed_twice_sets_one_which_keeps_its_wall_time_on_a_trip(self, page, loop):
        press(page, "Add a reminder")
        fill(page, {"Local time": "21:15", "Title": "Stretch"})
        for _ in range(3):
            page.keyboard.down("Enter")
        expect(dialog(page)).to_have_count(0)
        page.keyboard.down("Enter")
        page.keyboard.up("Enter")
        expect(dialog(page)).to_have_count(0)
        for _ in range(2):  # The focus is back on the button, which opens an empty form.
            page.keyboard.press("Enter")
        expect(field(page, "Title")).to_have_value("")
        page.keyboard.press("Escape")
        expect(items(page, "Reminders")).to_contain_text("Every day at 21:15Next: 21:15 · Sat 16 Jan 21:15")
        assert schedules(loop) == [{"times": ["21:15"]}]

        travel(page, "Africa/Nairobi")

        expect(page.locator("#place")).to_have_text("Nairobi")
        expect(items(page, "Reminders")).to_contain_text("Next: 21:15")

    def test_each_repeat_is_described_with_its_next_rings(self, page):
        expected = {
            "Twice a day": "Every day at 08:00, 20:00Next: 08:00 · 20:00",
            "Monday to Friday": "On Mon, Tue, Wed, Thu, Fri at 08:00Next: 08:00 · Mon 18 Jan 08:00",
            "Later at weekends": "at 08:00, but Sat at 10:00; Sun at 10:00Next: 08:00 · Sat 16 Jan 10:00",
            "Hourly for 8 hours": "every hour from 08:00 to 16:00Next: 08:00 · 09:00 · 10:00",
            "Every 8 hours": "Every 8 hours from Fri 15 Jan 08:00 (UTC+00:00)Next: 08:00 · 16:00 · Sat 16 Jan 00:00",
            "21 days on, 7 off": "21 days on and 7 off at 08:00, from Fri 15 JanNext: 08:00 · Sat 16 Jan 08:00",
            "Every other week": "FREQ=WEEKLY;INTERVAL=2 at 08:00, from Fri 15 JanNext: 08:00 · Fri 29 Jan 08:00",
        }
        for number, (repeat, text) in enumerate(expected.items()):
            save(page, "Add a reminder", {"Title": f"Number {number}", "Repeat": repeat})
            expect(items(page, "Reminders").filter(has_text=f"Number {number}")).to_contain_text(text)

    def test_a_wrong_field_is_named_as_the_form_names_it_in_plain_words(self, page, loop):
        press(page, "Add a reminder")
        fill(page, {"Title": "Pill", "Repeat": "Twice a day"})
        fill(page, {"Repeat": "Other, as JSON"})
        expect(field(page, "Schedule")).to_have_value('{"times":["08:00","20:00"]}')
        alert, daily = page.get_by_role("alert"), '{"times": ["08:00"]}'

        for values, words in [
            ({"Schedule": "{times: 8}"}, "Schedule as JSON: this isn't JSON"),
            ({"Schedule": "8"}, "Schedule as JSON: "),
            ({"Schedule": '{"times": ["08:00", "25:00"]}'}, "Schedule as JSON, times, item 2: "),
            ({"Schedule": daily, "Follow up": "2", "Escalate": "1"}, "Follow up (minutes): "),
            ({"Follow up": ""}, "Escalate (minutes): "),
            ({"Escalate": "", "Title": " "}, "Title: "),
            ({"Title": "Pill", "Group": "a b"}, "Group: a label has"),
        ]:
            fill(page, values)
            press(page, "Save")
            expect(alert).to_contain_text(words)
            expect(alert).not_to_contain_text(re.compile("Input should|extract fields|/[a-z]"))

        fill(page, {"Schedule": '{"asNeeded": true}', "Repeat": "Every day"})
        fill(page, {"Repeat": "Other, as JSON"})
        expect(field(page, "Schedule")).to_have_value('{"asNeeded": true}')
        assert schedules(loop) == []

    def test_an_edit_changes_only_what_was_touched(self, page, loop):
        hidden = {"url": "app://pill", "data": {"a": 1}, "lateLimitMinutes": 90, "locked": True}
        dose = [{"text": "3 mg", "weekdays": ["fri"]}, {"text": "5 mg"}]
        schedule = {"times": ["08:00"], "cycle": {"daysOn": 21, "daysOff": 7}, "startDate": "2027-01-02"}
        pill = {"title": "Pill", "body": "Two\nlines", "dose": dose, "schedule": schedule} | hidden
        loop.backend("PUT", "/reminders/pill", pill | {"followUp": {"everyMinutes": 10, "times": 7}})

        def stored():
            found = loop.ok("GET", "/reminders/pill")
            return {name: found[name] for name in [*pill, "followUp"]}

        save(page, "Edit pill", {"Title": "Warfarin", "Local time": "09:00", "Follow up": "20"})
        edited = pill | {"title": "Warfarin", "followUp": {"everyMinutes": 20, "times": 7}}
        assert stored() == edited | {"schedule": schedule | {"times": ["09:00"]}}

        expect(items(page, "Reminders")).to_contain_text("09:00")
        save(page, "Edit pill", {"Repeat": "Every day", "Dose": "4 mg", "Group": "morning", "Follow up": ""})
        assert stored() == edited | {"schedule": {"times": ["09:00"]}, "dose": "4 mg", "followUp": None}
        expect(items(page, "Reminders")).to_contain_text(in_order("group morning", "Dose: 4 mg"))

        press(page, "Edit pill")
        loop.backend("PATCH", "/reminders/pill", {"title": "From elsewhere"})
        fill(page, {"Title": "Mine"})
        press(page, "Save")
        expect(page.get_by_role("alert")).to_contain_text("changed or deleted after you opened it")
        assert stored()["title"] == "From elsewhere"

    def test_a_schedule_that_lies_in_the_past_is_said_not_to_ring_with_its_year(self, page):
        unfold(page, "Reminders")
        past = {
            "Once, on Wed 1 Jan 2020 at 08:00": '{"at": "2020-01-01T08:00"}',
            "at 08:00, until Fri 3 Jan 2020": '{"times": ["08:00"], "endDate": "2020-01-03"}',
            "Only Thu 31 Dec 2026 at 08:00": '{"dateTimes": {"2026-12-31": ["08:00"]}}',
        }
        for number, (text, schedule) in enumerate(past.items()):
            save(
                page,
                "Add a reminder",
                {"Title": f"Old {number}", "Repeat": "Other, as JSON", "Schedule": schedule},
            )
            row = items(page, "Reminders").filter(has_text=f"Old {number}")
            expect(row).to_contain_text(in_order(text, "lies wholly in the past, so it won't ring"))

    def test_a_deleted_one_keeps_its_title_in_its_past_rows(self, page, loop):
        loop.remind("07:05", "07:10", "07:30")
        loop.answer("07:10", label="lunch")
        loop.run_until("07:11")

        press(page, "Delete lunch")

        expect(items(page, "Reminders")).to_have_count(0)
        expect(items(page, "Today").locator(".heading b")).to_have_text(["Lunch time"] * 2)
        expect(items(page, "Timeline").locator(".heading b")).to_have_text(["Lunch time"] * 3)

    def test_one_that_is_switched_off_stays_in_view_as_off(self, page, loop):
        loop.remind("12:30")
        row = items(page, "Reminders")

        row.get_by_role("switch").click()
        expect(row.locator(".status")).to_have_text("Off")
        expect(row).to_be_visible()
        assert loop.ok("GET", "/reminders/lunch")["enabled"] is False

        row.get_by_role("switch").click()
        expect(row).to_contain_text("Next: 12:30")

    def test_one_that_something_else_silences_stays_in_view_with_the_reason(self, page, loop):
        loop.remind("07:10")
        page.get_by_role("switch", name="Reminders on").click()

        expect(items(page, "Warnings")).to_contain_text("Nothing is being sent")
        expect(items(page, "Reminders")).to_contain_text(in_order("opted_out", "Won't ring"))
        loop.run_until("07:11")
        expect(items(page, "Timeline")).to_contain_text(in_order("opted_out", "switched off", "Not sent"))
        expect(items(page, "Notifications")).to_have_count(0)

    def test_a_one_off_that_has_rung_is_put_away(self, page, loop):
        loop.remind(schedule={"at": "2027-01-15T07:05"})
        expect(items(page, "Reminders")).to_contain_text("Once, on Fri 15 Jan at 07:05")

        loop.run_until("07:06")
        expect(items(page, "Reminders")).to_have_count(0)
        page.get_by_label("Show 1 finished").check()
        expect(items(page, "Reminders")).to_contain_text("Finished")

    def test_a_one_off_stays_in_view_with_its_label_while_it_is_followed_up(self, page, loop):
        loop.pill(schedule={"at": "2027-01-15T07:05"}, every=10)
        loop.run_until("07:06")

        expect(items(page, "Today")).to_contain_text("Follows up at 07:15")
        expect(items(page, "Reminders")).to_contain_text("Warfarinpill")

    def test_markup_is_shown_as_text(self, page, loop):
        loop.pill("07:05", escalate=5, title=MARKUP, body=MARKUP)
        loop.add_caregiver(name=MARKUP)
        loop.run_until("07:11")

        expect(items(page, "Notifications")).to_contain_text(MARKUP + MARKUP)
        for name in ("Timeline", "Reminders", "Today", "On the phone of leo"):
            expect(items(page, name)).to_contain_text(MARKUP)
        expect(page.locator("img[src=x]")).to_have_count(0)
        expect(page).to_have_title("Daybell dev")


class TestRegimens:
    def test_a_groups_push_is_shown_once_and_done_answers_each_drug(self, page, loop):
        take_together(loop, "07:05")
        loop.run_until("07:06")
        loop.answer("07:05", "skipped", label="aspirin")
        phone = items(page, "Notifications")

        expect(items(page, "Timeline")).to_have_count(1)
        expect(items(page, "Timeline")).to_contain_text("pills: aspirin, ramipril, warfarin")
        rows = ["07:05pillsgroup of 3All done", in_order("75 mg", "Skipped"), "10 mg", "3 mg"]
        expect(items(page, "Today")).to_contain_text(rows)
        assert phone.locator("p").inner_text().splitlines()[-1] == "Warfarin tablets · 3 mg"
        press(phone, "Done")

        expect(phone).to_contain_text("Answered")
        assert loop.states() == ["07:05 skipped", "07:05 done", "07:05 done"]

        press(page, "Undo warfarin")
        press(page, "All done pills")
        expect(items(page, "Today").last.locator(".status")).to_have_text("Done")

    def test_each_schedule_dose_and_pause_is_described(self, page, loop):
        daily, start = {"times": ["08:00"]}, {"startAt": "2027-01-15T08:00"}
        schedules = {
            "When needed": {"asNeeded": True},
            "Every day at 08:00, 3 in all from Fri 15 Jan 08:00": daily | start | {"count": 3},
            "Every 3 months at 08:00, from Fri 15 Jan": daily | {"everyMonths": 3, "startDate": "2027-01-15"},
            "Only Sat 16 Jan at 05:41": {"dateTimes": {"2027-01-16": ["05:41"]}},
            "Every day at 08:00, but not Sat 16 Jan": daily | {"dateTimes": {"2027-01-16": []}},
            "at 00:30, with days that start at 04:00": {"times": ["00:30"], "dayStartsAt": "04:00"},
            "(UTC+00:00), counted from the last Done": start | {"intervalMinutes": 480, "fromLastDone": True},
        }
        for number, schedule in enumerate(schedules.values()):
            loop.remind(label=f"r{number}", schedule=schedule, dose="5 mg")
        taper = [{"text": "40 mg", "until": "2027-01-15"}, {"text": "20 mg"}]
        pauses = [{"from": "2027-01-18", "until": "2027-01-19"}, {"from": "2027-02-01"}]
        loop.remind("08:00", label="taper", dose=taper, pause=pauses)
        paused = "Paused from Mon 18 Jan until Tue 19 Jan, and from Mon 1 Feb until further notice"

        expect(items(page, "Reminders")).to_contain_text([*schedules, f"Dose: varies{paused}"])
        expect(items(page, "Reminders").first).to_contain_text("When neededDose: 5 mgEditDelete")


class TestTheTimelineFollows:
    @pytest.fixture
    def timeline(self, page, loop):
        loop.remind("07:20")
        expect(items(page, "Timeline")).to_contain_text(in_order("07:20", "Due in 20 min", "Planned"))
        return items(page, "Timeline")

    def test_a_deletion(self, page, timeline):
        press(page, "Delete lunch")

        expect(timeline).to_contain_text(in_order("cancelled", "Won't be sent"))
        expect(timeline).not_to_contain_text("Due in")

    def test_a_move_and_a_move_back(self, loop, timeline):
        loop.remind("07:25")
        expect(timeline).to_contain_text(
            [in_order("07:25", "Due in 25 min"), in_order("07:20", "Won't be sent")]
        )

        loop.remind("07:20")
        expect(timeline).to_contain_text(
            [in_order("07:25", "Won't be sent"), in_order("07:20", "Due in 20 min")]
        )

    def test_the_daily_cap(self, loop, timeline):
        loop.patch(dailyCap=1)
        loop.remind("07:10", "07:20")

        expect(timeline).to_contain_text([in_order("daily_cap", "Won't be sent"), "Due in 10 min"])

    def test_a_flight_west(self, page, timeline):
        travel(page, "Atlantic/Azores")

        expect(timeline).to_contain_text(in_order("07:20", "Due in 80 min"))

    def test_an_early_answer_which_is_undone_later(self, page, loop, timeline):
        press(items(page, "Today"), "Done")

        expect(timeline).to_contain_text(in_order("already_done", "Won't be sent"))

        loop.run_until("09:00")
        press(page, "Undo lunch")
        expect(items(page, "Today")).to_contain_text(
            "It didn't ring, because it had an answer when it was due. That answer has been undone.Unanswered"
        )


class TestSnooze:
    @pytest.fixture
    def notification(self, page, loop):
        loop.remind("07:05")
        loop.run_until("07:06")
        return items(page, "Notifications")

    def test_it_is_shown_in_the_zone_that_the_user_is_in_now_and_rings(self, page, loop, notification):
        press(notification, "Snooze")
        expect(notification).to_contain_text("Snoozed until 07:07")

        travel(page, "Asia/Kathmandu")

        expect(notification).to_contain_text("Snoozed until 12:52")
        expect(items(page, "Timeline")).to_contain_text(
            [in_order("12:52:00", "snooze", "Due in 60 s"), in_order("12:50:00", "07:05 UTC time")]
        )
        loop.run_until("07:08")
        expect(notification).to_contain_text(["12:52", "12:50"])

    def test_it_shows_on_each_of_the_users_devices(self, page, loop):
        loop.register(device="d2")
        loop.remind("07:05")
        loop.run_until("07:06")
        press(items(page, "Notifications"), "Snooze")
        expect(items(page, "Notifications")).to_contain_text("Snoozed until 07:07")

        page.get_by_label("Device").select_option("d2")

        wait_for_two_polls(page)
        expect(items(page, "Notifications")).to_contain_text("Snoozed until 07:07")

    def test_it_is_refused_with_the_cause_once_the_reminder_is_deleted(self, page, loop, notification):
        loop.ok("DELETE", "/reminders/lunch")

        press(notification, "Snooze")

        expect(page.get_by_role("alert")).to_contain_text("the reminder has been deleted")
        expect(notification).not_to_contain_text("Snoozed")

    def test_its_promise_is_taken_back_if_the_reminder_is_deleted_afterwards(self, page, notification):
        press(notification, "Snooze")
        expect(notification).to_contain_text("Snoozed until")

        press(page, "Delete lunch")

        expect(notification).to_contain_text("Snoozed, but it won't ring")


class TestADoubleClickActsOnce:
    @pytest.fixture
    def writes(self, page):
        sent = []
        page.on("request", lambda each: each.method == "GET" or sent.append(each.method))
        return sent

    def test_at_full_speed(self, page, writes):
        button(page, "Send a test").dblclick()
        for name in ("Ring in 10 seconds", "Save"):
            press(page, "Add a reminder")
            fill(page, {"Title": "Stretch"})
            button(page, name).dblclick()
            expect(dialog(page)).to_have_count(0)

        wait_for_two_polls(page)
        assert writes == ["POST", "PUT", "PUT"]

    def test_when_the_first_click_has_already_turned_done_into_undo(self, page, loop, writes):
        loop.remind("12:30")
        press(items(page, "Today"), "Done")
        button(page, "Undo").hover()

        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)

        wait_for_two_polls(page)
        assert (writes, loop.states()) == (["PUT"], ["12:30 done"])

    def test_and_so_does_enter_held_down(self, page, loop, writes):
        loop.remind("12:30")
        button(page, "Done").focus()
        page.keyboard.down("Enter")
        expect(button(page, "Undo")).to_be_focused()

        page.keyboard.down("Enter")

        wait_for_two_polls(page)
        assert writes == ["PUT"]

    def test_and_so_does_enter_pressed_twice_before_the_answer(self, page, writes):
        held = []
        page.route("**/test", lambda route: held.append(route))

        button(page, "Send a test").press("Enter")
        button(page, "Send a test").press("Enter")

        wait_for_two_polls(page)
        assert writes == ["POST"]
        held[0].continue_()


class TestASlowAnswer:
    """The write has been made and a poll has drawn its result, but its response is still on the way."""

    @pytest.fixture
    def release(self, page):
        """Holds the response to the first write, and is the function that lets it go."""
        routes, responses = [], []

        def hold(route):
            if route.request.method == "GET" or routes:
                route.continue_()
            else:
                routes.append(route)
                responses.append(route.fetch())

        def let_go():
            while not responses:
                wait_for_two_polls(page)
            routes[0].fulfill(response=responses[0])

        page.route("**/*", hold)
        yield let_go
        page.unroute_all(behavior="ignoreErrors")

    def test_each_press_of_the_clock_counts_in_its_turn(self, page, loop, release):
        loop.remind("07:10", "07:20", "07:30", "08:00", "09:00")
        clock = page.get_by_role("region", name="Clock")
        press(clock, "Next due")
        expect(clock).to_contain_text("07:10")

        button(clock, "Next due").dblclick()
        button(clock, "+1 hour").dblclick()
        press(clock, "+5 min")
        expect(clock.locator("[aria-busy]")).to_be_visible()
        release()

        expect(clock).to_contain_text("09:35")
        expect(clock.locator("[aria-busy]")).to_have_count(0)

    def test_a_step_that_fails_drops_the_rest_and_is_told_once_a_dialog_has_closed(self, page, release):
        clock = page.get_by_role("region", name="Clock")
        for step in ("+5 min", "Next due", "+1 hour"):
            press(clock, step)
        submit(page, "Add a user", {"User id": "u1"}, by="Add user")
        expect(page.get_by_role("alert")).to_contain_text("There is already a user")

        release()
        expect(page.locator("[aria-busy]")).to_have_count(0)
        expect(page.get_by_role("alert")).to_contain_text("There is already a user")
        press(dialog(page), "Cancel")

        expect(page.get_by_role("alert")).to_have_text("Nothing more is due for u1.")
        wait_for_two_polls(page)
        expect(clock).to_contain_text("07:05")

    def test_a_dialog_that_has_been_opened_again_stays_open(self, page, loop, release):
        submit(page, "Add a reminder", {"Title": "First"})
        page.keyboard.press("Escape")
        expect(items(page, "Reminders")).to_contain_text("First")
        press(page, "Add a reminder")
        fill(page, {"Title": "Second"})

        release()
        press(page, "Save")

        expect(items(page, "Reminders")).to_contain_text(["First", "Second"])

    def test_a_button_is_shown_as_busy_until_it_takes_a_press_again(self, page, loop, release):
        loop.remind("12:30")
        button(page, "Done").press("Enter")
        expect(button(page, "Undo")).to_be_disabled()
        expect(button(page, "Undo")).to_be_focused()

        release()
        press(page, "Undo")

        expect(items(page, "Today")).to_contain_text("Upcoming")

    def test_a_busy_switch_stays_as_it_is(self, page, release):
        switch = page.get_by_role("switch", name="Flight mode")
        switch.click()
        expect(page.locator("#place")).to_contain_text("in flight mode")

        switch.press("Space")

        assert (switch.is_checked(), switch.is_disabled()) == (True, True)
        release()
        expect(switch).to_be_enabled()

    def test_a_form_shows_it_on_its_button_and_keeps_what_is_typed_meanwhile(self, page, release):
        travel(page, "Africa/Nairobi")
        expect(page.locator("#place")).to_have_text("Nairobi")
        expect(button(page, "Travel")).to_be_disabled()

        page.get_by_label("Travel to").fill("Asia/Tokyo")
        release()
        press(page, "Travel")

        expect(page.locator("#place")).to_have_text("Tokyo")
        expect(page.get_by_label("Travel to")).to_have_value("")


class TestFocusStays:
    def test_on_a_user_while_the_clock_moves_and_others_are_added(self, page, loop):
        link = items(page, "Users").get_by_role("link", name="u1")
        link.focus()

        loop.register("ana")
        loop.run_until("07:01")

        expect(items(page, "Users")).to_contain_text(["anaUTC07:01", "u1UTC07:01"])
        expect(link).to_be_focused()

    def test_on_a_reminder_whose_next_ring_changes_and_on_one_that_finishes(self, page, loop):
        loop.remind("07:05")
        loop.remind(label="once", schedule={"at": "2027-01-15T07:10"})

        for label, until, text in [("lunch", "07:06", "Next: Sat"), ("once", "07:11", "Finished")]:
            button(page, f"Delete {label}").focus()
            loop.run_until(until)
            expect(page.get_by_role("list", name="Reminders")).to_contain_text(text)
            expect(button(page, f"Delete {label}")).to_be_focused()

    def test_on_a_notification_that_a_follow_up_replaces_and_moves_to_the_top(self, page, loop):
        loop.pill("07:05", every=5)
        loop.remind("07:07")
        loop.run_until("07:08")
        expect(items(page, "Notifications")).to_contain_text(["Lunch", "Warfarin"])
        button(items(page, "Notifications").last, "Done").focus()

        loop.run_until("07:11")

        expect(items(page, "Notifications")).to_contain_text(["Follow-up", "Lunch"])
        expect(button(items(page, "Notifications").first, "Done")).to_be_focused()

    def test_in_the_row_when_its_button_goes_and_in_the_card_when_its_row_goes(self, page, loop):
        loop.remind("12:30")

        button(page, "Skip lunch").press("Enter")
        expect(button(page, "Undo lunch")).to_be_focused()

        button(page, "Delete lunch").press("Enter")
        expect(page.get_by_role("region", name="Reminders")).to_be_focused()


FAULTS_OF_LAYOUT = """() => {
  const faults = document.documentElement.scrollWidth > innerWidth ? ["the page scrolls sideways"] : [];
  const within = document.querySelector("dialog[open]") ?? document;
  const visible = (selector) => [...within.querySelectorAll(selector)].filter((each) => each.checkVisibility());
  for (const control of visible("button, input, select, summary, a")) {
    control.scrollIntoView({ block: "nearest" });
    const { left, right, top, bottom } = control.getBoundingClientRect();
    const [x, y] = [(left + right) / 2, (top + bottom) / 2];
    const edges = [[left + 3, y], [right - 3, y], [x, top + 3], [x, bottom - 3]];
    const isWhole = edges.every((point) => control.contains(document.elementFromPoint(...point)));
    const fitsItsText = control.tagName !== "BUTTON" || control.scrollWidth <= control.clientWidth;
    if (!isWhole || !fitsItsText) faults.push(`cut off: ${control.outerHTML}`);
  }
  for (const text of visible(".list .grow, .notification b, #name")) {
    if (text.clientWidth < 120 || text.scrollWidth > text.clientWidth) faults.push(`squeezed: ${text.textContent}`);
  }
  return faults;
}"""


def test_everything_is_readable_and_within_reach_at_every_size_with_a_long_title(page, loop):
    title = "Take the small white tablet with a full glass of water " * 3 + "W" * 80
    loop.pill("07:05", "19:00", every=5, escalate=5, title=title, body=title)
    loop.remind("07:08")
    loop.add_caregiver(name="M" * 100)
    loop.backend("PUT", "/caregivers/leo", {"name": "M" * 100, "can": ["view", "answer"]})
    take_together(loop, "07:05")
    loop.run_until("07:11")
    unfold(page, "Adherence")
    expect(page.get_by_role("table")).to_contain_text("0/5")
    expect(items(page, "On the phone of leo")).to_have_count(1)

    for width, height in [(320, 568), (768, 1024), (1130, 700), (1280, 800), (1920, 1080)]:
        page.set_viewport_size({"width": width, "height": height})
        assert page.evaluate(FAULTS_OF_LAYOUT) == [], width

    page.set_viewport_size({"width": 320, "height": 568})
    for opener in ("Edit pill", "Open the app of leo"):
        press(page, opener)
        expect(dialog(page)).to_be_visible()
        assert page.evaluate(FAULTS_OF_LAYOUT) == [], opener
        page.keyboard.press("Escape")


def test_on_a_laptop_the_phone_and_its_buttons_fit_without_scrolling(page):
    page.set_viewport_size({"width": 1280, "height": 800})

    for part in (page.locator("#phone"), button(page, "Send a test"), button(page, "Add a caregiver")):
        expect(part).to_be_in_viewport(ratio=1)


def test_a_default_shows_what_is_overridden_and_can_be_reset_and_a_broadcast_is_named(loop, page):
    loop.admin("PUT", "/defaults/water", {"title": "Drink", "schedule": {"times": ["10:00"]}})
    loop.admin("PUT", "/broadcasts/news", {"title": "News", "at": "2027-01-15T07:10Z"})
    loop.ok("PATCH", "/reminders/water", {"schedule": {"times": ["11:00"]}})
    loop.run_until("07:11")
    expect(page.locator("#timeline")).to_contain_text(in_order("News", "broadcast"))
    expect(page.locator("#reminders")).to_contain_text(in_order("Drink", "default", "Overridden: schedule."))

    page.get_by_role("button", name="Delete water").click()
    expect(page.locator("#reminders")).to_contain_text(in_order("Drink", "Removed by this user."))
    page.get_by_role("button", name="Reset water").click()
    expect(page.locator("#reminders")).to_contain_text("10:00")


def test_defaults_and_broadcasts_are_added_edited_and_deleted(loop, page):
    lunch = {
        "template": "lunch",
        "url": "app://lunch",
        "schedule": {"times": ["12:30"]},
        "from": "2027-01-20",
    }
    loop.admin("PUT", "/defaults/lunch", lunch)
    loop.admin(
        "PUT",
        "/broadcasts/tip",
        {"title": "Tip", "url": "app://tip", "day": 2, "time": "09:00", "tag": "trial"},
    )
    page.get_by_role("link", name="Defaults and broadcasts").click()
    defaults, broadcasts = items(page, "Defaults"), items(page, "Broadcasts")

    submit(page, "Add a default", {"Title": "Water", "Category": "safety"})
    expect(page.get_by_role("alert")).to_contain_text("Category: ")
    fill(page, {"Category": "hydration"})
    press(page, "Save")
    submit(page, "Edit lunch", {"Only for the tag": "trial", "Body": "Eat well"})
    expect(page.get_by_role("alert")).to_contain_text("Title: give a title too")
    fill(page, {"Body": ""})
    press(page, "Save")
    expect(dialog(page)).to_have_count(0)
    assert loop.admin("GET", "/defaults/lunch").items() >= (lunch | {"tag": "trial"}).items()
    save(page, "Edit water", {"Local time": "10:00"})
    expect(defaults.last).to_contain_text("Every day at 10:00This schedule applies from Sat 16 Jan.")
    save(page, "Edit water", {"Title": "Drink"})
    press(page, "Delete lunch")
    expect(defaults).to_contain_text([in_order("Drink", "10:00", "from Sat 16 Jan")])
    expect(defaults).to_have_count(1)
    save(page, "Add a default", {"Title": "Drops", "Repeat": "Every 8 hours", "Only for the tag": "trial"})
    expect(defaults.first).to_contain_text("Every 8 hours from Fri 15 Jan 08:00 (UTC+00:00)")
    ended = {"times": ["08:00"], "endDate": "2020-01-03"}
    loop.admin("PUT", "/defaults/old", {"title": "Old", "schedule": ended})
    expect(defaults.nth(1)).to_contain_text("until Fri 3 Jan 2020Its last date has passed.")

    save(page, "Add a broadcast", {"Title": "News"})
    save(page, "Add a broadcast", {"Title": "Soon", "When": "localAt", "Each user's": "2027-02-01T10:00"})
    save(page, "Edit tip", {"Day": "3"})
    expect(broadcasts).to_contain_text(
        ["15 Jan at 07:10 UTC", "1 Feb at 10:00 in each user's zone", "On day 3 of the tag, at 09:00"]
    )
    assert loop.admin("GET", "/broadcasts/tip")["url"] == "app://tip"
    press(page, "Cancel tip")
    expect(broadcasts.last).to_contain_text("Whoever hasn't had it yet won't get it.Cancelled")
    expect(button(page, "Cancel tip")).to_have_count(0)
    loop.run_until("07:11")
    press(page, "Edit news")
    expect(dialog(page)).to_contain_text("Its pushes: 1 sent.")
    press(dialog(page), "Cancel")

    save(
        page, "Add a broadcast", {"Title": "Day one", "When": "day", "Only for": "trial", "Time of": "07:30"}
    )
    page.get_by_role("link", name="u1").click()
    tag = page.get_by_role("textbox", name="Tag", exact=True)
    tag.fill("a b")
    tag.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Tag: a tag has")
    tag.fill("trial")
    tag.press("Enter")
    expect(items(page, "Tags")).to_contain_text(in_order("trial", "Day 1 is Fri 15 Jan."))
    loop.run_until("07:16")
    expect(items(page, "Timeline").first).to_contain_text(in_order("Day one", "broadcast", "Planned"))
    expect(page.locator("#today")).to_contain_text("Drops")
    press(page, "Remove the tag trial")
    expect(items(page, "Timeline").first).to_contain_text(in_order("Day one", "Won't be sent"))


def test_the_calendar_counts_each_date_as_the_api_does(loop, page):
    loop.pill("08:00", "20:00", pause={"from": "2027-01-17", "until": "2027-01-17"})
    for day, slot, state in [
        (15, "08:00", "done"),
        (15, "20:00", "done"),
        (16, "08:00", "done"),
        (16, "20:00", "skipped"),
    ]:
        loop.answer(slot, state, day=f"2027-01-{day}")
    loop.run_until("2027-01-18T09:00")
    calendar = page.get_by_role("region", name="Adherence")

    unfold(page, "Adherence")

    expect(calendar).to_contain_text("January 202760% of 5 due: 3 done, 1 skipped, 1 unanswered, 2 paused")
    assert loop.ok("GET", "/adherence?from=2027-01-01&to=2027-01-31")["rate"] == 0.6
    expect(calendar.get_by_role("row").nth(3).get_by_role("cell")).to_have_text(
        ["11", "12", "13", "14", "152/2", "161/2", "17"]
    )
    press(calendar, "Earlier month")
    expect(calendar).to_contain_text("December 2026Nothing was due")

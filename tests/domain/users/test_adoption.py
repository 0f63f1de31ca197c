"""An adopted copy goes on ringing as it did. tests/operations/test_adopt.py has the wiring."""

from datetime import date, timedelta
from itertools import islice

import pytest

from daybell.domain.time.schedule import Schedule
from daybell.domain.users.adoption import NotAdopted, adopted
from daybell.domain.users.default_edits import with_default, without_default
from daybell.domain.users.following import with_defaults, without_defaults
from daybell.domain.users.reminder import ReminderDefinition
from daybell.domain.users.settings_edits import with_settings
from daybell.domain.users.shared import NOTHING_SHARED
from daybell.domain.users.tags import Tag
from daybell.domain.users.user import User
from daybell.settings import read_catalog
from tests.world import at

CATALOG = read_catalog()
LONG_AGO, NOW = at("2027-01-01T00:00"), at("06:00")


def lunch(time="12:30", **fields):
    given = {
        "label": "lunch",
        "category": "meal",
        "title": "Lunch",
        "body": "Eat",
        "schedule": {"times": [time]},
    }
    return ReminderDefinition.model_validate(given | fields)


def put(definition, shared=NOTHING_SHARED, *, tag=None, from_=None, now=NOW):
    return with_default(shared, definition, tag, from_ and date(2027, 1, from_), now)


def tagged(day):
    return (Tag(name="trial", began=date(2027, 1, day), set_at=LONG_AGO),)


def read(user, shared):
    return with_defaults(User.model_validate(without_defaults(user).model_dump(exclude_none=True)), shared)


def adopt(copy, shared, zone="UTC", **fields):
    user = with_defaults(User(id="u", timezone=zone, **fields).with_reminder(copy, LONG_AGO), shared)
    result = adopted(user, shared.present_defaults["lunch"], CATALOG, NOW)
    return result if isinstance(result, NotAdopted) else read(result, shared)


def rings(user):
    """The next five from yesterday on, as `14 12:30`."""
    slots = user.reminder("lunch").planned_slots("UTC", at("2027-01-14T00:00"))
    return [f"{each.instant:%d %H:%M}" for each in islice(slots, 5)]


def daily(*times):
    return [f"{day} {time}" for day, time in enumerate(times, 14)]


def test_a_copy_that_equals_the_default_leaves_no_override_and_keeps_its_state():
    steps = {"followUp": {"everyMinutes": 10, "times": 2}, "backOff": {"afterDays": 3, "everyDays": 3}}
    copy = lunch(data='{"a":1,"b":2}', **steps)

    user = adopt(copy, put(lunch(data='{"b":2,"a":1}', **steps)))

    assert (user.default_labels, user.overrides, user.rescheduled_at) == ({"lunch"}, None, None)
    state = user.reminder("lunch").state
    assert (state.since, state.follows_up_since, state.ignored_since) == (LONG_AGO,) * 3


def test_follow_ups_that_the_default_changes_after_the_adoption_count_from_that_change():
    shared = put(before := lunch(followUp={"everyMinutes": 10, "times": 2}))
    user = adopt(before, shared)

    changed = put(lunch(followUp={"everyMinutes": 5, "times": 2}), shared)

    assert read(user, changed).reminder("lunch").state.follows_up_since == changed.version


@pytest.mark.parametrize(
    ("fields", "overridden"),
    [
        ({"schedule": {"times": ["13:00"]}}, ("schedule",)),
        ({"enabled": False, "timezone": "Asia/Tokyo"}, ("enabled", "timezone")),
        ({"followUp": None}, ("followUp",)),
        ({"title": None, "body": None, "template": "lunch"}, ("body", "template", "title")),
        ({"schedule": {"intervalMinutes": 480, "startAt": "2027-01-01T08:00+01:00"}}, ("schedule",)),
    ],
)
def test_what_differs_becomes_an_override_and_the_reminder_stays_the_same(fields, overridden):
    steps = {"followUp": {"everyMinutes": 10, "times": 2}}
    copy = lunch(**steps | fields)

    user = adopt(copy, put(lunch(**steps)))

    assert user.override_of("lunch").sent == overridden
    assert user.reminder("lunch").canonical_json() == copy.canonical_json()


def test_text_that_differs_is_overridden_whole_and_the_rest_follows():
    shared = put(lunch())
    user = adopt(lunch(title="Mine"), shared)

    reminder = read(user, put(lunch(body="New", url="app://new"), shared)).reminder("lunch")

    assert (reminder.title, reminder.body, reminder.url) == ("Mine", "Eat", "app://new")


@pytest.mark.parametrize("time", ["12:30", "13:00"])
@pytest.mark.parametrize(("from_", "tag_day"), [(17, 1), (None, 17), (None, 15), (16, 18)])
def test_no_date_is_lost_before_the_defaults_first_date_or_the_tags(time, from_, tag_day):
    user = adopt(lunch(time), put(lunch(), tag="trial", from_=from_), tags=tagged(tag_day))

    assert rings(user) == daily(*[time] * 5)
    assert user.override_of("lunch").sent == (() if time == "12:30" else ("schedule",))


@pytest.mark.parametrize(
    ("time", "expected", "overridden"),
    [
        ("12:30", ["12:30"] * 3 + ["13:00"] * 2, ()),
        ("13:00", ["13:00"] * 5, ()),
        ("14:00", ["14:00"] * 5, ("schedule",)),
    ],
)
def test_while_a_change_waits_a_copy_with_either_schedule_follows(time, expected, overridden):
    shared = put(lunch("13:00"), put(lunch("12:30"), now=LONG_AGO), from_=17)

    user = adopt(lunch(time), shared)

    assert rings(user) == daily(*expected)
    assert (user.overrides[0].sent if user.overrides else ()) == overridden


def test_a_default_that_is_changed_before_it_starts_leaves_the_copys_dates_alone():
    shared = put(lunch(), from_=16)
    user = adopt(lunch(), shared)

    assert rings(read(user, put(lunch("13:00"), shared, from_=17))) == daily(*["12:30"] * 3, *["13:00"] * 2)


def test_a_later_date_of_the_tag_and_a_default_that_is_made_again_later_are_new_starts():
    shared = put(lunch(), tag="trial")
    user = adopt(lunch(), shared, tags=tagged(15))
    again = put(
        lunch(), without_default(shared, "lunch", NOW), tag="trial", from_=20, now=NOW + timedelta(days=2)
    )

    assert rings(with_settings(user, NOW, tags=tagged(20)))[0] == "20 12:30"
    assert rings(read(user, again))[0] == "20 12:30"


def test_a_rule_that_ends_at_an_instant_is_no_difference():
    schedule = Schedule(
        times=["12:30"], rrule="FREQ=DAILY;UNTIL=20270301T000000Z", start_date=date(2027, 1, 1)
    )

    assert adopt(lunch(schedule=schedule), put(lunch(schedule=schedule)), "Asia/Tokyo").overrides is None


def test_a_copy_is_skipped_if_it_is_urgent_or_its_user_lacks_a_zone_or_the_tag():
    assert adopt(lunch(category="safety"), put(lunch())) is NotAdopted.NOT_A_DEFAULT
    assert adopt(lunch(timezone="UTC"), put(lunch()), zone=None) is NotAdopted.NO_ZONE
    assert adopt(lunch(), put(lunch(), tag="trial")) is NotAdopted.NO_TAG

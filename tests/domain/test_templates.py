import json
import re
from collections import Counter
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from daybell.adapters.push.expo_payload import to_payload
from daybell.domain.catalog import Category, parse_catalog
from daybell.domain.errors import ConfigError, RefusedError
from daybell.domain.messages.kinds import Kind
from daybell.domain.messages.message import Message
from daybell.domain.sending.notification import MAX_PUSH_BYTES, MAX_TOKEN_LENGTH, Push, check_size, compose
from daybell.domain.sending.text import turn_of
from daybell.domain.templates import Text, Translation
from daybell.domain.users.content import Content
from daybell.domain.users.device import Login
from daybell.domain.users.reminder import Reminder
from daybell.settings import read_catalog, shipped
from tests.world import at

SHIPPED = shipped("daybell.toml").read_text(encoding="utf-8")
GREETING = """
[templates.hi.en]
vars = { name = "there" }
wordings = [{ title = "Hi $name", body = "Only $$5" }]
[templates.hi.es]
wordings = [{ title = "Hola" }]
[templates.hi.es_mx]
wordings = [{ title = "Quiubo" }]
"""


@pytest.fixture
def configured(make_world, tmp_path):
    def build(text):
        (tmp_path / "daybell.toml").write_text(text, encoding="utf-8")
        return make_world(config=tmp_path / "daybell.toml")

    return build


def size(push):
    return len(json.dumps(push, ensure_ascii=False).encode())


@pytest.mark.parametrize(
    "name", ["breakfast", "lunch", "dinner", "mood", "hydration", "activity", "sleep", "medication"]
)
def test_english_and_spanish_ship_with_several_wordings(name):
    assert {locale: len(text.wordings) for locale, text in read_catalog().templates[name].items()} == {
        "en": 3,
        "es": 3,
    }


def test_the_locale_falls_back_to_its_language_and_then_the_default(configured):
    world = configured(SHIPPED + GREETING)
    world.crowd(4, "09:00", template="hi")
    for number, locale in enumerate(["es_MX", "es-AR", "de-CH", None]):
        world.patch(f"u{number}", locale=locale)

    world.run_until("09:01")

    titles = [push["title"] for push in sorted(world.pushes(), key=lambda push: push["to"])]
    assert titles == ["Quiubo", "Hola", "Hi there", "Hi there"]
    assert world.messages("u1")[0]["wording"].startswith("hi.es.1.")


def test_an_urgent_category_resends_unless_it_says_otherwise():
    fields = {"name": "Insulin", "queue": "safety", "channel": "insulin", "sound": "default"}
    choices = [{}, {"urgent": True}, {"urgent": True, "resend_unconfirmed": False}]

    assert [Category(**fields | each).resend_unconfirmed for each in choices] == [False, True, False]


def test_medication_stays_urgent_when_its_category_is_renamed(configured):
    world = configured(SHIPPED.replace("[categories.safety]", "[categories.pills]"))
    world.register()
    world.patch(quietHours={"from": "22:00", "to": "07:00"})
    world.remind("00:10", category="pills")
    world.collection("User").update_one({}, {"$set": {"reminders.0.category": "safety"}})

    world.run_until("00:11")

    assert [push["interruptionLevel"] for push in world.pushes()] == ["time-sensitive"]


def test_the_discreet_text_never_gets_a_reminders_variables(configured):
    plain = 'wordings = [{ title = "Reminder", '
    world = configured(SHIPPED.replace(plain, 'vars = { name = "you" }\nwordings = [{ title = "For $name", '))
    world.register()
    world.patch(discreet=True, vars={"name": "Ana"})
    world.remind("00:10", template="lunch", category="reminder", vars={"name": "Sertraline"})
    world.run_until("01:00")
    assert [push["title"] for push in world.pushes()] == ["For Ana"]


def test_a_users_text_is_never_a_template(configured):
    world = configured(SHIPPED + GREETING)
    world.register()
    world.patch(vars={"name": "$other {0} %s", "other": "secret"})
    world.remind("09:00", template="hi")
    world.remind("10:00", label="own", title="$name {name}")

    world.run_until("11:00")

    texts = [(push["title"], push.get("body")) for push in world.pushes()]
    assert texts == [("Hi $other {0} %s", "Only $5"), ("$name {name}", None)]


@pytest.mark.parametrize(
    ("deployed", "title"), [(SHIPPED + GREETING.replace("Hi", "Hello"), "Hello there"), (SHIPPED, "Reminder")]
)
def test_a_deploy_changes_or_removes_the_text_of_what_is_already_planned(configured, deployed, title):
    before, after = configured(SHIPPED + GREETING), configured(deployed)
    before.register()
    before.remind("00:10", template="hi")

    after.run_until("00:20")

    assert [push["title"] for push in after.pushes()] == [title]


def test_occurrences_in_a_row_differ_and_all_pushes_of_one_agree_without_a_write_to_the_user(world):
    world.register()
    world.register(device="d2")
    world.remind("00:10", "00:20", "00:30", template="hydration", followUp={"everyMinutes": 5, "times": 1})
    world.run_until("00:31")
    world.ok("POST", f"/messages/{world.messages()[-1]['id']}/snooze", {"minutes": 1})
    world.run_until("00:33")

    sent = [each for each in world.messages() if each["status"] == "success"]
    assert {each["kind"] for each in sent} == {"reminder", "follow_up", "snooze"}
    assert len({each["wording"] for each in sent}) == len({(m["slot"], m["wording"]) for m in sent}) == 3
    assert "stamp" not in world.collection("User").find_one()["ledger"]


def test_across_users_each_time_of_day_gets_each_wording_equally():
    times = ("08:00", "13:00", "19:00")
    reminder = Reminder(
        label="meal", category="meal", schedule={"times": times}, state={"since": at("00:00")}
    )
    message = Message(
        id="", user_id="", device_id="", label="meal", local_date=date(2027, 1, 15), kind=Kind.REMINDER,
        slot="08:00", category="meal", queue="meal", timezone="UTC", scheduled_at=at("08:00"),
    )  # fmt: skip

    shares = Counter(
        (slot, turn_of(message.model_copy(update={"user_id": f"u{user}", "slot": slot}), reminder) % 3)
        for user in range(900)
        for slot in times
    )

    assert len(shares) == 9
    assert all(260 < share < 340 for share in shares.values())


def test_a_wordings_id_follows_its_text_and_not_its_variables():
    def id_of(title, name):
        translation = Translation(vars={"name": ""}, wordings=[{"title": title}])
        return translation.render("hi", "en", 0, {"name": name}).wording

    assert re.fullmatch(r"hi\.en\.1\.[0-9a-f]{6}", id_of("Hi $name", "Ana"))
    assert id_of("Hi $name", "Ana") == id_of("Hi $name", "Leo") != id_of("Hello $name", "Ana")


@pytest.mark.parametrize(
    ("locale", "value", "shown"),
    [
        *(("en", one, "one 1") for one in (1, "1", " ")),
        ("en", 0, "other 0"),
        ("en", -1, "one -1"),
        ("en", 1.0, "other 1.0"),
        ("en", "many", "other many"),
        ("en", "NaN", "other NaN"),
        ("en", "1e999999999", "other 1e999999999"),
        ("fr", 1.5, "one 1.5"),
        ("pt", 0, "one 0"),
        ("pt-PT", 0, "other 0"),
        ("ru", "22", "few 22"),
        ("ru", 5, "other 5"),  # It has no form for `many`.
        ("ru-JP", 21, "one 21"),
        ("ja", 1, "other 1"),
        ("qqq", 1, "other 1"),
    ],
)
def test_a_plural_form_is_chosen_by_the_value_as_it_is_shown(locale, value, shown):
    forms = {category: f"{category} $n" for category in ("one", "few", "other")}
    translation = Translation(vars={"n": 1}, wordings=[{"count": "n", "title": forms, "body": forms}])

    assert translation.render("streak", locale, 0, {"n": value})[:2] == (shown, shown)


def test_plural_rules_are_those_of_the_translation_and_not_of_the_users_locale(configured):
    streak = """
[templates.streak.en]
vars = { days = 0 }
wordings = [{ count = "days", title = { one = "$days day", other = "$days days" } }]
"""
    world = configured(SHIPPED + streak)
    world.register(locale="ru")
    world.remind("00:01", template="streak", vars={"days": 21})
    world.run_until("00:02")
    assert [push["title"] for push in world.pushes()] == ["21 days"]


def test_a_stored_template_that_lacks_a_new_default_locale_still_has_a_text():
    catalog = read_catalog().with_templates({"hi": {"es": Translation(wordings=[{"title": "Hola"}])}})
    assert catalog.translation("hi", "de")[0] == "es"


def test_an_open_is_counted_once_under_its_wording(world, capsys):
    world.register()
    world.remind("09:00", template="lunch")
    world.run_until("09:01")
    path = f"/messages/{world.messages()[0]['id']}/opened"

    first = world.ok("POST", path)
    world.run_until("09:30")

    assert world.ok("POST", path)["openedAt"] == first["openedAt"] == "2027-01-15T09:01:00Z"
    assert capsys.readouterr().out.count(f'"wording":"{first["wording"]}"') == 1


def test_a_long_variable_is_cut_so_that_the_push_fits(configured):
    world = configured(SHIPPED + GREETING)
    world.register()
    world.patch(vars={"name": "🥗" * 1900})
    world.remind("09:00", template="hi", data={"notes": "x" * 2500})

    world.run_until("09:01")

    [push] = world.pushes()
    assert MAX_PUSH_BYTES - 30 < size(push) <= MAX_PUSH_BYTES
    assert push["title"].startswith("Hi 🥗")
    assert push["title"].endswith("🥗…")


@given(unit=st.sampled_from(["a", "é", "🥗", '"', "\x01"]), length=st.integers(1, 4096))
def test_any_reminder_that_is_accepted_fits_with_the_longest_names(unit, length):
    label, name = "l" * 64, "c" * 32
    reminder = Content(category=name, title="t", body=unit * length, late_limit_minutes=720)
    message = Message(
        id="", user_id="u", device_id="", label=label, local_date=date(2027, 1, 15), kind=Kind.FOLLOW_UP,
        slot="09:00:30", category=name, queue="meal", timezone="UTC", scheduled_at=at("09:00"),
    ).on_device("d")  # fmt: skip
    category = Category(name="", queue="meal", channel="c" * 64, sound="s" * 64)
    notification = compose(message, reminder, category, Text(reminder.title, reminder.body))
    device = Login(user_id="u", device_id="d", token="t" * MAX_TOKEN_LENGTH).to_device(None, at("00:00"))
    push = to_payload(Push(message, category, device, notification, at("21:00")), now=at("09:00"))

    if push["body"] != reminder.body:
        with pytest.raises(RefusedError, match="bytes over"):
            check_size(reminder)
    elif size(push) < MAX_PUSH_BYTES - 100:
        check_size(reminder)


@pytest.mark.parametrize(
    ("broken", "named"),
    [
        (GREETING.replace("$name", "$nmae"), r"templates.hi.en: wording 1 uses \$nmae"),
        (GREETING.replace("$$5", "$5"), r"write \$\$ for a dollar"),
        (GREETING.replace("hi.en", "hi.fr"), "templates.hi has no text in the default locale"),
        (GREETING.replace("hi.es]", "hi.ES-MX]"), "one locale under two spellings"),
        (GREETING.replace('{ title = "Hola" }', ""), "templates.hi.es.wordings"),
        (GREETING.replace("body", "bdoy"), "bdoy"),
        (GREETING.replace('"Hola"', '{ one = "Hola" }'), "templates.hi.es.wordings.0.title: .* need `other`"),
        (GREETING.replace('"there"', "nan"), "templates.hi.en.vars.name: a variable is a string or a number"),
        ('[categories.x]\nname = "X"\nqueue = "sixth"\nchannel = "x"\nsound = "x.wav"', "categories.x.queue"),
        (
            '[categories.x]\nname = "X"\nqueue = "broadcast"\nchannel = "x"\nsound = "x.wav"',
            "categories.x.queue: .*broadcast is only for broadcasts; use one of meal, ",
        ),
        ("[categories]\nx = 1", "daybell.toml: categories.x: must be a table$"),
        (
            '[categories.X]\nqueue = "meal"\nchannel = "a b"\nsound = "x.wav"\nurgent = 2',
            "toml: categories.X: as a name, it must have 1 to 32 lowercase [^;]*; categories.X.name: is missing; "
            "categories.X.channel: must have 1 to 64 letters[^;]*; categories.X.urgent: must be true or false$",
        ),
        ("[templates", "daybell.toml: .*end of document"),
    ],
)
def test_a_broken_configuration_names_its_fault(broken, named):
    with pytest.raises(ConfigError, match=named):
        parse_catalog((SHIPPED + broken).encode(), "daybell.toml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_configuration_reads_the_same_as_windows_saves_it(encoding):
    assert parse_catalog(SHIPPED.replace("\n", "\r\n").encode(encoding), "daybell.toml") == read_catalog()

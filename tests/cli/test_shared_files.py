"""The files that `put` reads."""

import json

import pytest

from daybell.cli.common import CommandError
from daybell.cli.shared.files import items_in, read_items
from daybell.cli.shared.kinds import BROADCASTS, DEFAULTS, TEMPLATES

LUNCH = {"title": "Lunch", "schedule": {"times": ["12:30:00"]}, "from": "2027-02-01"}
LUNCH_TOML = 'title = "Lunch"\nschedule.times = [12:30:00]\nfrom = 2027-02-01\n'
TEXT = {"en": {"wordings": [{"title": "Hi"}]}}


@pytest.fixture
def read(tmp_path):
    def read(content, kind=DEFAULTS, name=None, file="items"):
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        (tmp_path / file).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_items(tmp_path / file, kind, name)

    return read


@pytest.mark.parametrize("name", [None, "lunch"])
@pytest.mark.parametrize(
    "content",
    [
        {"lunch": LUNCH},
        {"defaults": {"lunch": LUNCH}, "templates": {"hi": TEXT}},
        {"items": [LUNCH | {"label": "lunch"}], "unreadable": []},
        [LUNCH | {"label": "lunch"}],
        LUNCH | {"label": "lunch"},
        f"[defaults.lunch]\n{LUNCH_TOML}",
        f"[lunch]\n{LUNCH_TOML}".encode("utf-16"),
        f'[[defaults]]\nlabel = "lunch"\n{LUNCH_TOML}'.replace("\n", "\r\n").encode("utf-8-sig"),
    ],
    ids=range(8),
)
def test_every_form_gives_the_same_body(read, content, name):
    [(label, body)] = read(content, name=name).items()

    assert (label, body | {"label": label}) == ("lunch", LUNCH | {"label": "lunch"})


def test_a_name_takes_the_apis_body_or_picks_one_of_several(read):
    assert read(LUNCH_TOML, name="lunch") == {"lunch": LUNCH}
    assert read({"lunch": LUNCH, "tea": LUNCH}, name="tea") == {"tea": LUNCH}
    assert read(TEXT, TEMPLATES, "hi") == {"hi": TEXT}


@pytest.mark.parametrize(
    "content",
    [
        'default_locale = "en"\n[categories.meal]\n[templates.hi.en]\nwordings = [{title = "Hi"}]',
        {"hi": TEXT},
        {"items": [{"name": "hi", "source": "stored", "locales": TEXT}]},
        {"name": "hi", "locales": TEXT},
    ],
    ids=range(4),
)
def test_templates_come_as_in_daybell_toml_or_as_they_are_listed(read, content):
    assert read(content, TEMPLATES) == {"hi": TEXT}


def test_tomls_instants_keep_their_offset_and_its_local_times_have_none(read):
    items = read("a.at = 2027-02-01T10:00:00+01:00\nb.localAt = 2027-02-01 10:00:00", BROADCASTS)

    assert items == {"a": {"at": "2027-02-01T10:00:00+01:00"}, "b": {"localAt": "2027-02-01T10:00:00"}}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "has no defaults"),
        ({"templates": {"hi": TEXT}}, "has no defaults"),
        (LUNCH, "use `daybell defaults put NAME FILE`"),
        ([LUNCH], "default 1 needs its `label`"),
        ([LUNCH | {"label": "a"}] * 2, "'a' is given twice"),
        ('{"a": {}, "a": {}}', "'a' is given twice"),
        ({"a/b": LUNCH}, "default 'a/b': a label has"),
        ({"defaults": {"a": 1}}, "default a: it must be a table"),
        ({"defaults": 1}, "it must hold a default"),
        ('{"a": }', "it isn't JSON: Expecting value: line 1 column 7"),
        ("a = ", "it isn't TOML"),
        ("a.data.b = nan", "NaN"),
        ('{"a":' * 100_000, "nested too deep"),
        ('title = "é"'.encode("cp1252"), "line 1 isn't UTF-8"),
    ],
    ids=range(14),
)
def test_a_file_that_is_wrong_is_named_with_the_cause(read, content, cause):
    with pytest.raises(CommandError, match="items") as raised:
        read(content)

    assert cause in str(raised.value)


def test_a_listed_template_of_the_configuration_is_put_only_if_it_is_named():
    listed = {"items": [{"name": name, "source": name, "locales": {"en": {}}} for name in ("file", "stored")]}

    assert list(items_in(listed, TEMPLATES)) == ["stored"]
    assert "file" in items_in(listed, TEMPLATES, "file")

"""How doses stand in a push's text: alone, in a group, and when the text has to be cut."""

import pytest

from daybell.domain.sending.group_text import group_text
from daybell.domain.sending.notification import MAX_PUSH_BYTES, fitted, json_size
from daybell.domain.templates import Text


def drug(title, dose=None, body=None):
    return Text(title, body).led_by(dose)


@pytest.mark.parametrize(
    ("members", "title", "lines"),
    [
        ([drug("A", "1 mg", "x")], "A", ["1 mg · x"]),
        ([drug("A"), drug("B")], "A, B", []),
        ([drug("A", body="x"), drug("B", body="x")], "A, B", ["x"]),
        ([drug("A", "1 mg", "x"), drug("B", body="y")], "A, B", ["A · 1 mg · x", "B · y"]),
        ([drug("Pills", "1 mg", "A"), drug("Pills", "2 mg", "B")], "Pills", ["1 mg · A", "2 mg · B"]),
        ([drug("Pills", "1 mg"), drug("Pills", "1 mg")], "Pills", ["1 mg", "1 mg"]),
        ([Text(name, "Take 1 mg", dose="1 mg") for name in "AB"], "A, B", ["A · Take 1 mg", "B · Take 1 mg"]),
        ([Text("Take 1 mg", name, dose="1 mg") for name in "AB"], "Take 1 mg", ["1 mg · A", "1 mg · B"]),
        (
            [Text(f"1 mg {name}", None, dose="1 mg") for name in "AAB"],
            "1 mg A, 1 mg B",
            ["1 mg A", "1 mg A", "1 mg B"],
        ),
        ([drug("Reminder", body="Open the app")] * 3, "Reminder", ["Open the app"]),
    ],
)
def test_a_group_says_once_what_is_shared_and_every_dose_beside_its_drug(members, title, lines):
    text = group_text(members)

    assert (text.title, (text.body or "").splitlines()) == (title, lines)


@pytest.mark.parametrize("length", range(MAX_PUSH_BYTES - 45, MAX_PUSH_BYTES - 20))
def test_a_cut_leaves_the_dose_whole_and_no_part_of_it(length):
    text = Text("A", "x" * length + " 1250 mg now", dose="1250 mg")

    body = fitted(text, Text.shown, json_size)["body"]

    assert "1250 mg" in body
    assert "1" not in body.replace("1250 mg", "")

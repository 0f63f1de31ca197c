"""`daybell report` and `daybell adherence`."""

import csv
from datetime import date

import pytest

from daybell.cli.arguments import Span, rate_of
from daybell.cli.bar_table import Bar, Share, print_bar_table
from daybell.cli.common import CommandError
from daybell.cli.spreadsheet import print_csv
from tests.loop import TODAY, Loop


@pytest.mark.parametrize(
    ("text", "rate"),
    [
        ("0.8", 0.8),
        (".8", 0.8),
        ("0,8", 0.8),
        ("80", 0.8),
        (" 80 %", 0.8),
        ("1", 1),
        ("1%", 0.01),
        ("99.9", 0.999),
    ],
)
def test_a_rate_is_a_fraction_or_a_percentage(text, rate):
    assert rate_of("--below", text) == rate


@pytest.mark.parametrize(
    "text", ["", "0", "101", "-0.5", "nan", "1e-1", "80%%", "9" * 5000], ids=lambda text: text[:5]
)
def test_anything_else_is_no_rate(text):
    with pytest.raises(CommandError, match="--below: write a rate"):
        rate_of("--below", text)


@pytest.mark.parametrize(
    ("first", "last", "span"),
    [
        (None, None, "from 2027-01-09 to 2027-01-15"),
        ("2027/1/1", None, "from 2027-01-01 to 2027-01-15"),
        (None, "2027-01-07", "from 2027-01-01 to 2027-01-07"),
        ("2027-01-20", None, "on 2027-01-20"),
    ],
)
def test_a_span_has_a_default_for_each_end(first, last, span):
    assert str(Span.of(first, last, 7, lambda: date(2027, 1, 15))) == span


def test_a_share_is_never_rounded_up_to_a_threshold_or_down_to_nothing():
    shares = [(0, 0), (0, 5), (1, 1000), (799, 1000), (999, 1000), (5, 5)]
    assert [str(Share(*each)) for each in shares] == ["-", "0%", "<1%", "79%", "99%", "100%"]


def test_a_table_fits_80_columns_and_keeps_each_name_whole_and_harmless(capsys):
    rows = [("[red]\x1b[2J", [1200, Bar(1, 4)]), ("x" * 70, [0, Bar(0, 0)]), ("薬", [5, Bar(5, 5)])]

    print_bar_table(["Label", "Due", "Rate"], lambda: rows)

    assert capsys.readouterr().out.splitlines() == [
        "  Label        Due  Rate",
        "  [red] [2J  1,200   25% ██▌·······",
        f"  {'x' * 70}",
        "                 0     -",
        "  薬             5  100% ██████████",
    ]


def test_text_stays_text_in_a_spreadsheet(capsys):
    print_csv(
        ["id", "rate"], [{"id": each, "rate": None} for each in ("-1+1", "a|=1", "007", "a\x1b", "ana")]
    )

    assert capsys.readouterr().out.splitlines() == ["id,rate", "'-1+1,", "a|'=1,", "'007,", "a ,", "ana,"]


@pytest.fixture
def clinic(make_world):
    """Of today's two pills, ana has taken both, bo one and -cy none. Bo has also had lunch."""
    world = make_world(Loop)
    for user in ("ana", "bo", "-cy"):
        world.register(user)
        world.pill("08:00", "09:00", user=user)
    world.remind("09:00", user="bo")
    world.patch("-cy", enabled=False)
    world.run_until("09:05")
    for user, answer in [
        ("ana", "pill/done/{}/08:00"),
        ("ana", "pill/done/{}/09:00"),
        ("bo", "pill/done/{}/09:00"),
        ("bo", "lunch/done/{}"),
    ]:
        world.ok("PUT", f"/reminders/{answer.format(TODAY)}", user=user)
    return world


def rows_of(ran):
    return list(csv.DictReader(ran.out.splitlines()))


def test_a_users_adherence_is_shown_by_label(clinic, daybell):
    assert daybell(clinic, "adherence", "bo").out.splitlines() == [
        "bo from 2027-01-02 to 2027-01-15",
        "2 of 3 done (66%).",
        "",
        "  Label  Rate             Due  Done  Skipped  Unanswered  Silenced",
        "  lunch  100% ██████████    1     1        0           0         0",
        "  pill    50% █████·····    2     1        0           1         0",
    ]
    (row,) = rows_of(daybell(clinic, "adherence", "bo", "--category", "safety", "--csv"))
    assert (row["label"], row["rate"]) == ("pill", "0.5")
    shown = daybell(clinic, "adherence", "bo", "--label", "lunch", "--days", "1", "--json").json
    assert shown == clinic.backend("GET", f"/adherence?from={TODAY}&to={TODAY}&label=lunch", user="bo")
    assert "only pil Nothing was due." in daybell(clinic, "adherence", "bo", "--label", "pil").text


def test_an_unknown_user_or_category_is_an_error_and_no_empty_table(clinic, daybell):
    for arguments, code, cause in [
        (["nobody"], 1, "user"),
        (["nobody", "--to", TODAY], 1, "user"),
        (["bo", "--category", "pills"], 2, "use one of meal"),
        (["--category", "pills", "--csv"], 2, "use one of meal"),
    ]:
        ran = daybell(clinic, "adherence", *arguments)
        assert (ran.code, ran.out, cause in ran.err) == (code, "", True), ran


def test_the_users_below_a_rate_are_listed_lowest_first_over_all_pages(clinic, daybell, monkeypatch):
    monkeypatch.setattr("daybell.cli.users_below.USERS_PER_PAGE", 1)
    clinic.ok("DELETE", f"/reminders/pill/done/{TODAY}/08:00", user="ana")

    assert daybell(clinic, "adherence").out.splitlines() == [
        "3 of 3 users below 80% in the last 14 days",
        "",
        "  User  Rate             Due  Done  Silenced",
        "  -cy     0% ··········    2     0         2",
        "  ana    50% █████·····    2     1         0",
        "  bo     66% ██████▋···    3     2         0",
    ]
    assert [row["userId"] for row in rows_of(daybell(clinic, "adherence", "--below", "60", "--csv"))] == [
        "'-cy",
        "ana",
    ]
    shown = daybell(clinic, "adherence", "--below", "60%", "--category", "safety", "--json").json
    assert (shown["examined"], [each["userId"] for each in shown["items"]]) == (3, ["-cy", "ana", "bo"])
    assert daybell(clinic, "adherence", "--category", "meal", "--json").json["items"] == []


def test_a_user_who_cannot_be_read_is_named_and_the_others_are_listed(clinic, daybell):
    clinic.collection("User").update_one({"_id": "ana"}, {"$set": {"enabled": "perhaps"}})

    ran = daybell(clinic, "adherence", "--csv")

    assert (ran.code, len(rows_of(ran))) == (1, 2)
    assert "left out as unreadable: 1 user: ana" in ran.err


def test_the_report_says_what_it_has_not_counted(clinic, daybell):
    assert "A date is counted within three days." in daybell(clinic, "report").text
    clinic.run_until("2027-01-18T07:00")
    clinic.simulation.run("receipts")

    shown = daybell(clinic, "report").text
    assert (
        f"By reminder from 2026-12-17 to {TODAY}, complete through {TODAY} 7 due, 5 rang, 0 opened, 4 done"
        in shown
    )
    assert "safety (own) 6 66% 0% ·········· 50% █████·····" in shown
    assert "opted_out 2 100%" in shown
    assert "Reachable 2 66% ██████▋··· Switched off 1 33%" in shown
    (row,) = rows_of(ran := daybell(clinic, "report", "--by", "date", "--to", "2027-01-18", "--csv"))
    assert (row["key"], row["due"], row["notRung.opted_out"]) == (TODAY, "7", "2")
    assert f"Dates after {TODAY} are left out." in ran.err
    assert "(own text) 5 100%" in daybell(clinic, "report", "--by", "wording").text
    clinic.ok("PUT", f"/reminders/pill/done/{TODAY}/08:00", user="bo")
    assert "Still counting" in daybell(clinic, "report").out
    assert daybell(clinic, "report", "--json").json == clinic.admin(
        "GET", f"/report?from=2026-12-17&to={TODAY}"
    )

"""What phones and people write gives the clean value, or a refusal that names the cause."""

from datetime import date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from daybell.domain.errors import RefusedError
from daybell.domain.time import parsing
from daybell.domain.time.zones import load_zone, parse_zone

NARROW = "\N{NARROW NO-BREAK SPACE}"
MARK = "\N{LEFT-TO-RIGHT MARK}"


def cases(table):
    return [(text, meaning) for meaning, texts in table.items() for text in texts]


def refusal(parse, text):
    with pytest.raises(RefusedError) as refused:
        parse(text)
    return f"{refused.value.code}: {refused.value}"


ZONES = {
    "Europe/Kiev": ["Europe/Kiev"],
    "Asia/Calcutta": ["Asia/Calcutta"],
    "Europe/Madrid": ["europe/madrid", "Europe/Madrid ", "EUROPE/MADRID\n", f"{MARK}Europe/Madrid"],
    "America/New_York": ["America/New York"],
    "US/Central": ["us/central"],
    "UTC": ["utc"],
    "GMT-06:00": ["GMT-06:00", "UTC-6", "-0600", "GMT\N{MINUS SIGN}6"],
    "GMT+01:00": ["GMT+1", "utc +1", "+01:00"],
    "GMT+05:45": ["GMT+5:45", "+0545"],
}
NOT_ZONES = {
    "ambiguous_zone: an abbreviation": ["IST", "EST", "mst", "CEST", "PST"],
    "ambiguous_zone: a region": ["America", "America/Argentina"],
    "unknown_zone: a placeholder": ["localtime", "Factory", "Etc/Unknown", "posixrules"],
    "did you mean Europe/Madrid?": ["Madrid", "Spain/Madrid"],
    "from -12:00 to +14:00": ["GMT+15", "GMT-13", "+05:20"],
    "not an IANA zone such as": ["", "-300", "Eastern Standard Time", "../zones", "zone.tab", "UTC\0"],
}
TIMES = {
    "09:05": ["9:05", "09:05:00", "09:05:00.000", "9.05", "9h05", "9 h 05", "kl. 9.05", "9:05 a.m."],
    "21:05": [f"9:05{NARROW}PM", "21.05", "9:05pm", "9:05 p. m.", "午後9:05", "오후 9:05", "21:05 Uhr"],
    "19:48": ["\u0661\u0669:\u0664\u0668", "\uff11\uff19\uff1a\uff14\uff18"],  # Arabic and full-width digits
    "21:00": ["9 PM", "21h", "21 Uhr"],
    "00:00": ["24:00", "12 AM", "midnight"],
    "00:30": ["12:30 AM", "午前0:30"],
    "12:00": ["noon", "12 PM"],
}
NOT_TIMES = {
    "no Z or offset": ["09:00Z", "09:00+01:00", "09:00 UTC"],
    "runs from 00:00 to 24:00": ["25:00", "24:01", "09:60"],
    "at most 12": ["13:00 PM"],
    "whole minutes": ["09:05:30"],
    "ambiguous_time": ["9"],
    "write a wall time": ["", "9:5", "9.5", "905", "am 9:05 pm", "lunch"],
}
WEEKDAYS = {"mon": ["Monday", "MON", "Mo", "mondays", " Mon. "], "thu": ["Thurs", "th"], "sun": ["Su"]}
NOT_WEEKDAYS = {"ambiguous_weekday": ["0", "1"], "invalid_weekday": ["", "T", "S", "lunes", "month"]}
LOCALES = {
    "es-MX": ["es_MX", "es-mx", "es_MX.UTF-8", "es-rMX", "es-MX-u-ca-gregory", "es_MX@currency=USD"],
    "es-419": ["es-419"],
    "sr-Latn-RS": ["sr-latn-rs", "sr_RS_#Latn"],
    "he-IL": ["iw_IL"],
}
NOT_LOCALES = {"invalid_locale": ["", "C", "und", "Spanish", "es,en"]}
DATES = {date(2027, 3, 1): ["2027-03-01", "2027/3/1", "2027.03.01 "]}
NOT_DATES = {"year first": ["01/03/2027", "27-03-01"], "no such day": ["2027-02-29"], "1970": ["0001-01-01"]}
WALLS = {
    "2027-03-01T09:00": ["2027-03-01T09:00:00", "2027-03-01 9:00 AM"],
    "2027-03-01T09:00:30": ["2027-03-01t09:00:30"],
}
NOT_WALLS = {
    "no Z or offset": ["2027-03-01T09:00:00.000Z", "2027-03-01T09:00-05:00"],
    "date and time": ["2027-03-01"],
    "either end": ["2027-03-01T24:00"],
}
PARSERS = {
    parse_zone: (ZONES, NOT_ZONES),
    parsing.parse_time: (TIMES, NOT_TIMES),
    parsing.parse_weekday: (WEEKDAYS, NOT_WEEKDAYS),
    parsing.parse_locale: (LOCALES, NOT_LOCALES),
    parsing.parse_date: (DATES, NOT_DATES),
    parsing.parse_wall: (WALLS, NOT_WALLS),
}


@pytest.mark.parametrize(
    ("parse", "text", "clean"),
    [(parse, *case) for parse, (good, _) in PARSERS.items() for case in cases(good)],
)
def test_a_spelling_gives_the_clean_value_which_reads_as_itself(parse, text, clean):
    assert parse(text) == parse(str(clean)) == clean


@pytest.mark.parametrize(
    ("parse", "text", "cause"), [(parse, *case) for parse, (_, bad) in PARSERS.items() for case in cases(bad)]
)
def test_a_refusal_names_its_cause(parse, text, cause):
    assert cause in refusal(parse, text)


@pytest.mark.parametrize(
    ("text", "hours"), [("GMT-06:00", -6), ("GMT+1", 1), ("Etc/GMT+1", -1), ("GMT+0", 0)]
)
def test_an_offset_has_the_sign_that_its_writer_meant(text, hours):
    assert load_zone(parse_zone(text)).utcoffset(datetime.fromisoformat("2027-07-01")) == timedelta(
        hours=hours
    )


@given(st.times(), st.sampled_from(["%H:%M", "%H.%M", "%Hh%M", "%H:%M:00", "%I:%M %p", f"%I.%M{NARROW}%p"]))
def test_no_minute_of_the_day_is_misread(time, form):
    assert parsing.parse_time(time.strftime(form)) == f"{time:%H:%M}"


@given(st.text("0123456789²٣:.+-/_ TZGMapmh", max_size=12) | st.text(max_size=12))
def test_any_text_is_refused_or_read_to_a_value_that_stays(text):
    for parse in PARSERS:
        try:
            clean = parse(text)
        except RefusedError:
            continue
        assert parse(str(clean)) == clean

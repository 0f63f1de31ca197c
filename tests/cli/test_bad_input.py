"""Whatever is typed or stands in a file, a command ends with one line that names the cause, and exit code 2."""

import json
import os

import pytest

from tests.commands import loaded_commands, run_command
from tests.telemetry import telemetry_restored

NOT_UTF_8 = os.fsdecode(b"caf\xe9")
INSTANT = "2020-01-15T00:00Z"
NEEDED = {
    "explain": ["u1"],
    "import": [os.devnull],
    "export": ["unwritten.jsonl"],
    "restore": ["--database", "restored", "--backup-at", INSTANT, "--erased", os.devnull],
}
TEXTS = [
    (name, parameter.opts[0])
    for name, command in loaded_commands().items()
    for parameter in command.params
    if parameter.type_descriptor.annotation in (str, list[str])
]


@pytest.fixture(autouse=True)
def nothing_answers(monkeypatch, closed_port, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DAYBELL_URL", f"http://127.0.0.1:{closed_port}")
    monkeypatch.setenv("DAYBELL_MONGO_URI", f"mongodb://127.0.0.1:{closed_port}")
    monkeypatch.setattr("daybell.local.dev.signals.interrupt_on_signals", lambda: None)
    with telemetry_restored():
        yield


def assert_refused(cause, *arguments):
    ran = run_command(*arguments)
    assert (ran.code, ran.out, len(ran.err.splitlines())) == (2, "", 1), ran.err
    assert cause in ran.err


def test_every_text_of_every_command_refuses_a_byte_that_is_not_utf_8():
    assert {("explain", "--label"), ("pause", "category"), ("import", "--column")} <= set(TEXTS)
    for command, name in TEXTS:
        given = [*NEEDED.get(command, ()), name, NOT_UTF_8] if name.startswith("-") else [NOT_UTF_8]
        assert_refused(f"{name} holds a byte that isn't UTF-8", command, *given)


@pytest.mark.parametrize(
    ("cause", "arguments"),
    [
        ("File name too long", ["export", "x" * 5000]),
        ("File name too long", ["simulate", "x" * 5000]),
        ("No such file", ["simulate", NOT_UTF_8]),
        ("it is over 32 MB", ["simulate", "/dev/zero"]),
        ("it is over 32 MB", ["restore", *NEEDED["restore"], "--erased", "/dev/zero"]),
        ("--to is before --from", ["report", "--from", "2027-02-01", "--to", "2027-01-01"]),
        (
            "--to is at most 400 days after --from",
            ["adherence", "u1", "--from", "2025-01-01", "--to", "2027-01-01"],
        ),
        ("--from: write a local date with the year first", ["report", "--from", "01/02/2027"]),
        ("--to: the calendar has no such day", ["adherence", "u1", "--to", "2027-02-30"]),
        ("such as 0.8 or 80%", ["adherence", "--below", "most"]),
        ("a user id has", ["adherence", "../admin"]),
        ("need a user", ["adherence", "--label", "pill"]),
        ("without a user", ["adherence", "u1", "--below", "0.5"]),
        ("--from or --days, not both", ["adherence", "u1", "--from", "2027-01-01", "--days", "7"]),
        ("--csv or --json, not both", ["report", "--csv", "--json"]),
        ("database", ["restore", *NEEDED["restore"], "--database", "two words"]),
    ],
    ids=lambda value: value if isinstance(value, str) else value[0],
)
def test_an_argument_that_cannot_be_used_is_named(cause, arguments):
    assert_refused(cause, *arguments)


def test_a_variable_that_is_nested_very_deep_is_refused(monkeypatch):
    monkeypatch.setenv("DAYBELL_PARTITIONS", "[" * 100_000)

    assert_refused("nested too deep", "restore", *NEEDED["restore"])


CONFIGS = {
    "arrays": ("a = " + "[" * 100_000, "nested too deep"),
    "tables": ("a = " + "{a = " * 100_000, "nested too deep"),
    "a key": ("a." * 100_000 + "a = 1", "nested too deep"),
    "a header": ("[" + "a." * 100_000 + "a]", "nested too deep"),
    "digits": ("a = " + "9" * 10_000, "too many digits"),
    "hexadecimal digits": ("default_locale = 0x" + "f" * 10_000, "default_locale"),
    "a line break in a key": ('"a\\nb" = 1', "a b"),
}


@pytest.mark.parametrize(("text", "cause"), CONFIGS.values(), ids=CONFIGS)
def test_a_daybell_toml_that_cannot_be_read_is_refused(tmp_path, text, cause):
    (tmp_path / "daybell.toml").write_text(text)
    (tmp_path / "empty.json").write_text(json.dumps({"start": INSTANT, "end": INSTANT, "steps": []}))

    assert_refused(cause, "simulate", "empty.json", "--config", "daybell.toml")
    assert_refused(cause, "dev", "--port", "0", "--no-activemq")


@pytest.mark.parametrize(
    ("body", "cause"),
    [("[" * 100_000, "nested too deep"), ("9" * 10_000, "number out of range"), ('"\\ud800"', "isn't JSON")],
    ids=["depth", "digits", "a lone surrogate"],
)
def test_a_scenario_that_cannot_be_read_is_refused(tmp_path, body, cause):
    (tmp_path / "bad.json").write_text(f'{{"steps": [{{"body": {body}}}]}}')

    assert_refused(cause, "simulate", "bad.json")

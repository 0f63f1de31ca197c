import re
import signal
import sys
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from daybell.domain.time.zones import to_wall
from daybell.local.demo.story import CITIES, DEFAULT_TITLE, LATE_LIMIT, DemoResult
from daybell.local.demo.verdict import judge
from tests.local.command import Command
from tests.waiting import until

TOKYO, KATHMANDU, NAIROBI, REYKJAVIK, SAO_PAULO, _ = CITIES
DUE = datetime(2027, 1, 15, 9, tzinfo=UTC)

# No ActiveMQ, and three guards gone. Only the demo's own runs of the creator can give Tokyo three pushes.
SABOTAGED = """
import secrets
from daybell.cli.main import main
from daybell.domain import planning
from daybell.domain.follow_ups import watch
from daybell.domain.messages import message
from daybell.domain.sending import decision
from daybell.local.servers import programs

programs._ACTIVEMQ_HOMES.clear()
planning.message_id = lambda _, *rest: message.message_id(secrets.token_hex(), *rest)
decision.reasons_not_to_ring = lambda *_: iter(())
watch.why_not_to_pursue = lambda *_: None
main()
"""


def test_the_demo_keeps_every_promise_through_activemq(tmp_path):
    with Command(tmp_path, "demo") as demo:
        demo.says("Pushes go to")
        assert set(demo.servers()) == {"mongod", "java"}
        assert demo.exit_code() == 0, demo.out + demo.err

    utc = datetime.strptime(demo.says(r"for (\S+) UTC")[1] + "Z", "%H:%M:%S%z").timetz()
    for city, ending in [
        (TOKYO, r"1 +\d+\.\ds +success +active"),
        (KATHMANDU, r"1 +\d+\.\ds +success +active"),
        (REYKJAVIK, r"1 +\d+\.\ds +success +active"),
        (NAIROBI, "0 +- +is_missed +opted_out +active"),
        (SAO_PAULO, r"1 +\d+\.\ds +failed +device_not_registered +retired"),
    ]:
        local = to_wall(datetime.combine(DUE, utc), city.zone)
        assert demo.says(f"{city.name} +{local:%H:%M:%S} +{ending}")
    assert demo.says(r"08:25 .* leo +push +daybell-caregiver 08:00 to phone: Mum hasn't answered")
    assert demo.says(r"08:27 .* leo +push +daybell-caregiver 08:00, all-clear, to phone: Mum has answered")
    assert demo.says("kept +Closed loop")
    assert demo.says("Every promise was kept")
    assert demo.err == ""
    assert not list(tmp_path.glob("daybell-demo-*"))


def test_the_demo_fails_when_the_pipeline_loses_its_guards(tmp_path):
    program = [sys.executable, "-c", SABOTAGED]
    with Command(tmp_path, "demo", program=program, env={"ACTIVEMQ_HOME": ""}) as demo:
        assert demo.exit_code() == 1, demo.out + demo.err

    assert demo.says("an in-process queue, as ActiveMQ isn't installed")
    assert demo.says(r"Tokyo +\S+ +3 ")
    assert re.findall(r"BROKEN (.+?) +in (\w+)", demo.out) == [
        ("Once", "Tokyo"),
        ("Accounted for", "Tokyo"),
        ("Current intent", "Nairobi"),
        ("Closed loop", "Reykjavik"),
    ]


def test_an_interrupted_demo_leaves_nothing_and_does_not_pass(tmp_path, mongod_that_hangs):
    with Command(tmp_path, "demo", "--no-activemq", env=mongod_that_hangs) as demo:
        until(lambda: "sleep" in demo.servers())
        assert demo.stop(signal.SIGTERM) == 130

    assert not list(tmp_path.glob("daybell-demo-*"))


def outcome(city, *, late=(timedelta(),), ending=("success", None), retired=None, title=None):
    return DemoResult(
        city,
        DUE,
        messages=[SimpleNamespace(status=ending[0], reason=ending[1])],
        pushes=[SimpleNamespace(at=DUE + each, push={"title": title or city.title}) for each in late],
        devices=[SimpleNamespace(active=not retired, retired_reason=retired)],
    )


@pytest.mark.parametrize(
    ("what_happened", "broken"),
    [
        (outcome(TOKYO), []),
        (outcome(TOKYO, late=[timedelta(milliseconds=-1)]), ["On time"]),
        (outcome(TOKYO, late=[LATE_LIMIT + timedelta(milliseconds=1)]), ["On time"]),
        (outcome(REYKJAVIK, title=DEFAULT_TITLE), []),
        (outcome(TOKYO, title=DEFAULT_TITLE), ["One default"]),
        (outcome(TOKYO, late=[]), ["Once"]),
        (outcome(TOKYO, ending=("sending", None)), ["Accounted for"]),
        (outcome(TOKYO, retired="device_not_registered"), ["Live devices"]),
        (outcome(NAIROBI, late=[], ending=("is_missed", "too_late")), ["Accounted for"]),
        (outcome(NAIROBI, ending=("is_missed", "opted_out")), ["Current intent"]),
        (outcome(SAO_PAULO, ending=("failed", "device_not_registered")), ["Live devices"]),
    ],
)
def test_the_verdict_names_the_promise_that_broke(what_happened, broken):
    assert [verdict.promise for verdict in judge([what_happened]) if verdict.broken_in] == broken

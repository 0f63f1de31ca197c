"""What reads the sandboxes doesn't take a silent push for a ring."""

import requests

from daybell.local.sandbox import Fault, Sandbox
from daybell.local.sandbox.combined import Sandboxes
from tests.world import at, token
from trials.verdict.evidence import Journal


def send_both(sandbox):
    silent = {"data": {"daybell": {"messageId": "silent"}}, "_contentAvailable": True}
    about = {"messageId": "shown", "label": "pill", "kind": "snooze"}
    pushes = [push | {"to": token("a")} for push in (silent, {"title": "Pill", "data": {"daybell": about}})]
    with requests.Session() as session:
        session.trust_env = False
        session.post(f"{sandbox.url}/--/api/v2/push/send", json=pushes, timeout=10)


def test_a_verdict_counts_it_neither_as_an_arrival_nor_as_a_loss():
    with Sandbox(lambda: at("09:00")) as sandbox:
        sandbox.fail(Fault.ERROR_500)
        send_both(sandbox)
        send_both(sandbox)
    journal = Journal({"expo": sandbox})

    journal.take_logs()

    assert [each.key.occurrence for each in journal.arrivals] == ["shown"]
    assert [key.occurrence for each in journal.failed_requests for key in each.keys] == ["shown"]


def test_the_combined_sandboxes_list_it_as_silent():
    with Sandboxes(Sandbox(lambda: at("09:00")), lambda: at("09:00")) as sandboxes:
        send_both(sandboxes.expo)

    assert [each.silent for each in sandboxes.accepted] == [True, False]

"""A restored backup brings back no link that was ended, and no right that may have been withdrawn."""

import pytest

from daybell.accounts.restore import Gap, prepare_restored
from daybell.adapters.audit_log import Action, AuditEntry
from tests.loop import TODAY
from tests.telemetry import audit_entries, captured_log
from tests.world import at

USERS = ("by_app", "by_backend", "imported", "narrowed", "untouched")


@pytest.fixture
def audited(loop):
    """The users are as they were at the backup. Returns the log's writes since."""
    loop.register("leo")
    for user in USERS:
        loop.register(user)
        loop.pill(user=user)
        loop.allow("view", "answer", user=user)
    backup = list(loop.collection("User").find())
    with captured_log() as log:
        loop.ok("DELETE", "/caregivers/leo", user="by_app")
        loop.backend("DELETE", "/caregivers/leo", user="by_backend")
        loop.admin("POST", "/import", {"users": [{"userId": "imported", "user": {"caregivers": []}}]})
        loop.allow("view", user="narrowed")
        loop.call("PUT", "/v1/users/untouched/caregivers/leo", {"name": "Mum", "can": ["typo"]})
        loop.ok("PUT", f"/patients/untouched/reminders/pill/done/{TODAY}", user="leo")
    loop.collection("User").delete_many({})
    loop.collection("User").insert_many(backup)
    return [
        entry for entry in map(AuditEntry.model_validate, audit_entries(log)) if entry.action is Action.CHANGE
    ]


def patients(loop):
    return [each["userId"] for each in loop.ok("GET", "/patients", user="leo")["items"]]


@pytest.mark.parametrize(
    ("is_all_audited", "keep_rights", "withdrawn"),
    [
        (True, False, ["imported", "narrowed"]),
        (False, False, ["imported", "narrowed", "untouched"]),
        (False, True, ["narrowed"]),
    ],
)
def test_each_run_names_the_links_and_they_come_back_with_a_put(
    loop, audited, is_all_audited, keep_rights, withdrawn
):
    gap = Gap(at("06:00"), at("07:00"), audited, (), is_all_audited)

    for dry_run in (True, False, False):
        restored = prepare_restored(loop.new_invocation(), gap, dry_run=dry_run, keep_rights=keep_rights)
        assert [each.user_id for each in restored.unlinked] == ["by_app", "by_backend"]
        assert [each.user_id for each in restored.withdrawn_rights] == withdrawn
        assert patients(loop) == [
            user for user in USERS if dry_run or user not in ("by_app", "by_backend", *withdrawn)
        ]

    assert restored.changed_since == ["by_backend", "imported", "leo", "narrowed"]
    assert [user for user in USERS if loop.ok("GET", "/caregivers", user=user)["items"]] == list(USERS[2:])
    loop.allow("view", user="narrowed")
    assert "narrowed" in patients(loop)


def test_a_backends_answer_for_a_caregiver_changed_only_the_patient(loop):
    loop.register("leo")
    loop.register()
    loop.pill()
    loop.allow("answer")
    with captured_log() as log:
        loop.backend("PUT", f"/patients/u1/reminders/pill/done/{TODAY}", user="leo")
    gap = Gap(at("06:00"), at("07:00"), list(map(AuditEntry.model_validate, audit_entries(log))), (), True)

    assert prepare_restored(loop.new_invocation(), gap, dry_run=True).changed_since == ["u1"]

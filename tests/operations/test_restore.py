"""`daybell restore`, on databases that went through the real mongodump and mongorestore."""

import json
import os
import subprocess
import uuid
from datetime import UTC, datetime, timedelta
from unittest import mock

import boto3
import pytest
from moto import mock_aws

from daybell import wiring
from daybell.accounts.restore import Gap, prepare_restored
from daybell.adapters.audit_log import AuditEntry, reaches_back_to, read_writes, write
from daybell.local.servers import conda
from daybell.local.simulate.simulation import Simulation
from tests.commands import run_command
from tests.loop import Loop
from tests.operations.drugs import take_together
from tests.telemetry import captured_log
from tests.world import COLLECTIONS, at, token

GROUP = "/aws/lambda/daybell-prod-api"
LATER_GROUP = f"{GROUP}-20270115T080500"
BACKUP_AT, STOPPED_AT = "2027-01-15T07:55Z", "2027-01-15T08:20Z"


class Incident:
    """A backup at 07:55, a database that is lost at 08:20, and a restored one at 08:40."""

    def __init__(self, world, uri, folder):
        self.world, self._uri, self.name = world, uri, f"restored_{uuid.uuid4().hex[:8]}"
        for user, time in (("ana", "08:00"), ("early", "07:50"), ("gone", "09:00"), ("left", "09:00")):
            world.register(user)
            world.pill(time, every=30, escalate=60, user=user)
        for user, time in (("outage", "08:30"), ("later", "09:00"), ("kept", "09:00")):
            world.register(user)
            world.pill(time, user=user)
        world.register("leo")
        for user in ("ana", "early"):
            world.backend("PUT", "/caregivers/leo", {"name": user}, user=user)
        for user in ("outage", "later"):
            world.allow("view", user=user)
        world.backend("PUT", "/caregivers/gone", {"name": "Ana"}, user="ana")
        world.run_until("07:55")
        lost, archive = world.services.settings.database, f"--archive={folder / 'backup'}"
        self._tool("mongodump", archive, f"--db={lost}")
        with captured_log() as self.log:
            world.run_until("08:05")
            for user, slot in (("ana", "08:00"), ("early", "07:50")):
                world.ok("PUT", f"/reminders/pill/done/2027-01-15/{slot}", user=user)
            world.backend("PATCH", "", {"locale": "es"}, user="gone")
            world.backend("DELETE", "", user="gone")
            world.ok("DELETE", "", user="left")
            world.call("DELETE", "/v1/users/kept?by=accident")
            world.backend("PATCH", "", {"locale": "es"}, user="later")
            world.ok("DELETE", "/caregivers/leo", user="outage")
            world.allow(user="later")
            world.backend("PATCH", "", {"locale": "es"}, user="left")
        world.run_until("08:20")
        world.clock.sleep_until(at("08:40"))
        self._tool("mongorestore", archive, f"--nsFrom={lost}.*", f"--nsTo={self.name}.*")

    def go_live(self):
        """Moves the functions to the restored database, and returns who then gets what until 10:00."""
        world, before = self.world, len(self.world.pushes())
        settings, bus = world.services.settings.model_copy(update={"database": self.name}), world.services.bus
        world.services.db.close()
        world.services = wiring.build(settings, clock=world.clock, broker=world.queue, bus=bus)
        world.simulation = Simulation(world.services, world.queue)
        world.run_until("10:00")
        return {(push["to"], push["data"]["daybell"]["kind"]) for push in world.pushes()[before:]}

    def _tool(self, name, *arguments):
        program = conda.installed("mongo-tools", "100") / name
        subprocess.run([program, "--quiet", f"--uri={self._uri}", *arguments], check=True)


@pytest.fixture
def incident(make_world, mongo, tmp_path):
    return Incident(make_world(Loop), mongo.uri, tmp_path)


@pytest.fixture
def restore(monkeypatch, mongo):
    monkeypatch.setenv("DAYBELL_MONGO_URI", mongo.uri)
    monkeypatch.setattr(wiring.SystemClock, "now", lambda _: at("08:40"))
    return lambda database, *rest: run_command(
        "restore", "--database", database, "--backup-at", BACKUP_AT, *rest
    )


@pytest.fixture
def cloudwatch():
    """moto's CloudWatch Logs, at the story's time."""
    with mock_aws(), mock.patch("moto.logs.models.utcnow") as now:
        now.return_value = at("08:40").replace(tzinfo=None)
        logs = boto3.client("logs")
        logs.create_log_group(logGroupName=GROUP)
        logs.create_log_stream(logGroupName=GROUP, logStreamName="api")
        yield logs


def ship(log, cloudwatch):
    """The same lines stand for the entries from before the backup."""
    stamps = [round(at(time).timestamp() * 1000) for time in ("07:00", "08:05")]
    events = [
        {"timestamp": stamp, "message": line} for stamp in stamps for line in log.getvalue().splitlines()
    ]
    cloudwatch.put_log_events(logGroupName=GROUP, logStreamName="api", logEvents=events)


def log_an_erasure(cloudwatch, group, user, time):
    with captured_log() as log:
        write(
            AuditEntry(
                at=at(time),
                caller="self",
                action="erase",
                user_ids=(user,),
                route="DELETE /v1/me",
                status=204,
            )
        )
    cloudwatch.create_log_stream(logGroupName=group, logStreamName=time.replace(":", ""))
    event = {"timestamp": round(at(time).timestamp() * 1000), "message": log.getvalue()}
    cloudwatch.put_log_events(logGroupName=group, logStreamName=time.replace(":", ""), logEvents=[event])


def stored(world):
    return json.dumps([list(world.collection(name).find()) for name in COLLECTIONS], default=str)


def test_without_the_command_a_backup_rings_again_and_brings_back_the_erased(incident):
    heard = incident.go_live()
    assert {(token("ana-d1"), "reminder"), (token("gone-d1"), "reminder")} <= heard
    assert {(token("early-d1"), "follow_up"), (token("leo-d1"), "escalation")} <= heard


def test_after_it_only_what_was_never_sent_rings_and_the_erased_stay_erased(incident, restore, cloudwatch):
    ship(incident.log, cloudwatch)
    options = ("--stopped-at", STOPPED_AT, "--audit-log", GROUP)
    expected = {
        "sendsFrom": "2027-01-15T08:21:00Z",
        "erased": ["gone", "left"],
        "changedSince": ["later", "left", "leo"],
        "sharedSince": [],
        "cancelledBroadcasts": [],
        "unlinked": [{"userId": "outage", "caregiverId": "leo"}],
        "withdrawnRights": [{"userId": "later", "caregiverId": "leo"}],
    }

    assert restore(incident.name, *options, "--dry-run", "--json").json == expected | {"paused": []}
    text = restore(incident.name, *options).text
    assert "Erased again: 2 users." in text
    assert "Unlinked again: 1 caregiver. Withdrawn, as they may have changed: the rights of 1 link." in text
    assert restore(incident.name, *options).code == 0

    assert incident.go_live() == {(token(f"{user}-d1"), "reminder") for user in ("outage", "later", "kept")}
    assert incident.world.events("occurrence.unanswered", "message.too_late") == []
    assert [user for user in ("gone", "left", "kept") if f'"{user}"' in stored(incident.world)] == ["kept"]
    incident.world.simulation.run("sweeper")
    assert "already prepared and in use" in restore(incident.name, *options).text


@pytest.mark.parametrize("given", [GROUP, LATER_GROUP])
def test_the_log_of_a_destroyed_stack_is_read_with_that_of_the_present_one(cloudwatch, given):
    log_an_erasure(cloudwatch, GROUP, "before the backup", "07:00")
    log_an_erasure(cloudwatch, GROUP, "before the destroy", "08:00")
    for group in (LATER_GROUP, f"{GROUP}-of-another-team"):
        cloudwatch.create_log_group(logGroupName=group)
        log_an_erasure(cloudwatch, group, group, "08:10")

    erased = [entry.user_ids for entry in read_writes(given, at("07:55"))]

    assert erased == [("before the destroy",), (LATER_GROUP,)]
    assert reaches_back_to(given, at("07:55"), at("08:40"))


def test_a_destroyed_stacks_log_does_not_vouch_for_a_later_one_whose_entries_expire(cloudwatch):
    log_an_erasure(cloudwatch, GROUP, "before the backup", "07:00")
    cloudwatch.create_log_group(logGroupName=LATER_GROUP)
    cloudwatch.put_retention_policy(logGroupName=LATER_GROUP, retentionInDays=30)
    (group,) = cloudwatch.describe_log_groups(logGroupNamePrefix=LATER_GROUP)["logGroups"]
    created = datetime.fromtimestamp(group["creationTime"] / 1000, UTC)

    assert [reaches_back_to(GROUP, at("07:55"), created + timedelta(days)) for days in (29, 31)] == [
        True,
        False,
    ]


def test_a_dose_of_the_minute_in_which_sending_stopped_counts_as_rung_even_if_it_is_moved(incident, restore):
    assert restore(incident.name, "--stopped-at", "2027-01-15T08:00Z", "--erased", os.devnull).code == 0
    assert token("ana-d1") not in dict(incident.go_live())
    world, before = incident.world, len(incident.world.pushes())
    world.pill("11:00", user="ana")
    world.run_until("2027-01-16T07:00")
    assert token("ana-d1") not in [push["to"] for push in world.pushes()[before:]]
    (dose,) = world.ok("GET", "/occurrences?from=2027-01-15&to=2027-01-15", user="ana")["items"]
    assert (dose["state"], dose["reason"]) == ("unanswered", "unconfirmed")


def test_an_edit_after_the_restore_revives_nothing_and_the_next_day_is_as_usual(incident, restore, tmp_path):
    (tmp_path / "erased.txt").write_bytes("gone\r\n\r\n left \r\nnever-seen".encode("utf-16"))
    assert restore(incident.name, "--erased", tmp_path / "erased.txt", "--json").json["erased"] == [
        "gone",
        "left",
        "never-seen",
    ]
    assert incident.go_live() == {(token(f"{user}-d1"), "reminder") for user in ("later", "kept")}
    world, before = incident.world, len(incident.world.pushes())
    world.pill("07:50", every=60, escalate=180, user="early")
    world.run_until("2027-01-16T07:00")
    assert len(world.pushes()) == before
    world.run_until("2027-01-16T09:01")
    assert {"08:00 reminder", "08:30 follow_up", "09:00 escalation"} <= set(world.heard()[before:])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "say who was erased"),
        (f"--audit-log {GROUP} --backup-at 2027-01-15T07:55", "with its offset"),
        (f"--audit-log {GROUP} --backup-at {STOPPED_AT} --stopped-at {BACKUP_AT}", "must be before"),
        ("--erased /dev/null --stopped-at 2027-01-15T09:00Z", "in the past"),
        (f"--audit-log {GROUP}", "no entry from before the backup"),
        ("--erased missing.txt", "missing.txt: No such file"),
        (f"--erased {__file__}", "line 1: a user id has"),
        ("--erased /dev/null", "holds no backup of Daybell"),
    ],
)
def test_what_could_let_a_mistake_through_is_refused_with_its_cause(restore, cloudwatch, arguments, cause):
    ran = restore("empty", *arguments.split())
    assert ran.code == 2
    assert cause in ran.text.replace(" │ │", "")


def test_an_audit_log_that_cannot_be_read_stops_it(restore, cloudwatch):
    ran = restore("empty", "--audit-log", "misspelt", "--erased", os.devnull)
    assert (ran.code, "the audit log misspelt can't be read" in ran.text) == (3, True)


def backed_up_with_broadcasts(world):
    """Each broadcast falls in the gap for one user, and after it for the other."""
    world.register("east")
    world.register("west", zone="Etc/GMT+1")
    for id_ in ("untouched", "cancelled", "moved"):
        world.admin("PUT", f"/broadcasts/{id_}", {"title": id_, "localAt": "2027-01-15T08:10"})
    world.run_until("07:55")
    world.clock.sleep_until(at("08:25"))


def test_a_broadcast_that_was_touched_in_the_gap_is_cancelled_and_each_lost_change_is_named(world):
    backed_up_with_broadcasts(world)
    audited = [
        AuditEntry(
            at=at("08:00"), caller="ops", action="change", user_ids=(), item=item, route=route, status=status
        )
        for route, item, status in (
            ("DELETE /v1/admin/broadcasts/{id}", "cancelled", 204),
            ("PUT /v1/admin/broadcasts/{id}", "moved", 503),
            ("PUT /v1/admin/broadcasts/{id}", "untouched", 422),
            ("PUT /v1/admin/defaults/{label}", "untouched", 200),
            ("DELETE /v1/admin/defaults/{label}", "untouched", 204),
            ("POST /v1/admin/import/templates", "tip", 200),
        )
    ]
    gap = Gap(at("07:55"), at("08:20"), audited, [], is_all_audited=True)

    restored = prepare_restored(world.new_invocation(), gap, dry_run=False)
    world.run_until("10:00")

    assert [(push["to"], push["title"]) for push in world.pushes()] == [(token("west-d1"), "untouched")]
    assert [(each.kind, each.name, each.deleted) for each in restored.shared_since] == [
        ("broadcast", "cancelled", True),
        ("broadcast", "moved", False),
        ("default", "untouched", True),
        ("template", "tip", False),
    ]


@pytest.mark.parametrize(("options", "pushes"), [((), 0), (("--keep-broadcasts",), 3), (("--dry-run",), 3)])
def test_without_an_audit_log_every_coming_broadcast_is_cancelled(world, restore, options, pushes):
    backed_up_with_broadcasts(world)
    ran = restore(world.services.settings.database, "--erased", os.devnull, *options)
    world.run_until("10:00")
    assert "No audit log covers the gap" in ran.text
    assert ("since: cancelled, moved, untouched." in ran.text) == ("--keep-broadcasts" not in options)
    assert [push["to"] for push in world.pushes()].count(token("west-d1")) == pushes


def test_a_group_that_rang_in_the_gap_stays_silent_and_its_dose_stays_part_of_the_course(make_world):
    world = make_world(Loop)
    world.register()
    course = {"times": ["08:00", "09:00", "10:00"], "startAt": "2027-01-15T07:00", "count": 2}
    take_together(world, schedule=course, followUp={"everyMinutes": 30, "times": 1})
    world.run_until("07:55")
    world.clock.sleep_until(at("08:25"))

    prepare_restored(world.new_invocation(), Gap(at("07:55"), at("08:20"), [], []), dry_run=False)
    world.run_until("10:05")

    assert world.heard() == ["09:00 reminder", "09:30 follow_up"]

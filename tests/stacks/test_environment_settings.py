import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from daybell.domain.errors import ConfigError
from stacks.environment_settings import read_deployments
from tests.stacks.templates import ROOT

CONTEXT = json.loads((ROOT / "cdk.json").read_text())["context"]
VPC = {"vpcId": "vpc-0123abcd", "subnetIds": ["subnet-0000000a"]}
JWT = {"issuer": "https://login.example.com", "audience": ["app"]}
SECRET_IN_OHIO = "arn:aws:secretsmanager:us-east-2:123456789012:secret:atlas-AbCdEf"
BUS_IN_IRELAND = "arn:aws:events:eu-west-1:123456789012:event-bus/health"


def context_with(**settings):
    return {"environment": "dev", "environments": {"dev": {"mongoSecret": "atlas"} | settings}}


def run_app(context, **variables):
    variables = os.environ | {"CDK_CONTEXT_JSON": json.dumps(context)} | variables
    return subprocess.run([sys.executable, "app.py"], cwd=ROOT, env=variables, capture_output=True, text=True)


def test_the_shipped_environments_are_valid_and_share_no_database():
    deployments = read_deployments(CONTEXT | {"environment": ",".join(CONTEXT["environments"])})
    databases = {deployment.variables()["DAYBELL_DATABASE"] for deployment in deployments}
    assert len(databases) == len(CONTEXT["environments"])


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"mongoSecret": None}, "mongoSecret"),
        ({"mongoSecret": "arn:aws:secretsmanager:eu-west-1:123456789012:secret:atlas"}, "mongoSecret"),
        ({"ratelimit": 100}, "ratelimit"),
        ({"rateLimit": "100"}, "rateLimit"),
        ({"rateLimit": 0}, "rateLimit"),
        ({"rateLimit": 5}, "reservedRate"),
        ({"apnsSecret": "-----BEGIN PRIVATE KEY-----"}, "apnsSecret"),
        ({"fcmSecret": "firebase", "fcmRateLimit": 0}, "fcmRateLimit"),
        ({"fcmSecret": "firebase", "apnsRateLimit": 100}, "without apnsSecret"),
        ({"retentionDays": 3}, "retentionDays"),
        ({"logRetentionDays": 31}, "logRetentionDays"),
        ({"partitions": {"meal": 0}}, "partitions.meal"),
        ({"partitions": {"meal": 11}}, "partitions.meal"),
        ({"partitions": {"lunch": 2}}, "partitions.lunch: as a name, it must be .meal., .mood."),
        ({"shards": 0}, "shards"),
        ({"shards": True}, "shards"),
        ({"broker": "cluster"}, "broker"),
        ({"brokerSize": "mq.m7g.large"}, "brokerSize"),
        ({"brokerMaintenance": "SUNDAY 24:00"}, "brokerMaintenance"),
        ({"database": "day.bell"}, "database"),
        ({"account": 123456789012}, "account"),
        ({"region": "Ireland"}, "region"),
        ({"vpcCidr": "10.0.0.0/28"}, "vpcCidr"),
        ({"vpcCidr": "10.0.0.1/16"}, "vpcCidr"),
        ({"vpcCidr": "10.0.0.0/16", "existingVpc": VPC}, "vpcCidr"),
        ({"existingVpc": VPC, "broker": "pair"}, "existingVpc.subnetIds"),
        ({"existingVpc": VPC | {"subnetIds": VPC["subnetIds"] * 2}}, "existingVpc.subnetIds"),
        ({"existingVpc": VPC | {"vpcId": "main"}}, "existingVpc.vpcId"),
        ({"jwt": {"issuer": "http://login.example.com", "audience": ["app"]}}, "jwt.issuer"),
        ({"jwt": {"issuer": "https://login.example.com"}}, "jwt.audience"),
        ({"jwt": JWT | {"scopes": ["read write"]}}, "jwt.scopes"),
        *(
            ({"jwt": JWT | {"userClaim": claim}}, f"jwt.userClaim: users can choose their own {claim}")
            for claim in (
                "preferred_username",
                "name",
                "custom:id",
                "cognito:username",
                "https://a.example/nickname",
            )
        ),
        ({"jwt": JWT | {"userClaim": "client_id"}}, "jwt.userClaim: many users have the same"),
        *(
            ({setting: SECRET_IN_OHIO, "region": "eu-west-1"}, f"one region: .*{setting} is in us-east-2")
            for setting in ("mongoSecret", "expoSecret", "apnsSecret", "fcmSecret")
        ),
        ({"eventBus": BUS_IN_IRELAND, "mongoSecret": SECRET_IN_OHIO}, "eventBus is in eu-west-1"),
        (
            {"secretsKeyArn": "arn:aws:kms:us-east-1:123456789012:key/0b1c", "region": "eu-west-1"},
            "one region",
        ),
        ({"alarmEmails": ["ops"]}, "alarmEmails"),
        ({"availabilityZones": ["eu-west-1a"]}, "availabilityZones"),
        ({"availabilityZones": ["eu-west-1a", "eu-west-1a"]}, "a zone twice"),
        ({"availabilityZones": ["euw1-az1", "euw1-az2"]}, "not its id"),
        ({"availabilityZones": ["eu-west-1a", "eu-west-1b"], "region": "eu-west-2"}, "one region"),
        ({"availabilityZones": ["eu-west-1a", "eu-west-1b"], "existingVpc": VPC}, "for a new VPC"),
        ({"kmsKeyArn": "alias/daybell"}, "kmsKeyArn"),
        ({"kmsKeyArn": "arn:aws:kms:us-east-1:123456789012:key/0b1c", "region": "eu-west-1"}, "one region"),
        ({"permissionsBoundary": "my boundary"}, "permissionsBoundary"),
        ({"tags": {"AWS:team": "care"}}, "not begin with aws:"),
        ({"tags": {"team": "care & cure"}}, "tags.team"),
        ({"domain": {"name": "https://reminders.example.com"}}, "domain.name"),
        ({"corsOrigins": ["*"]}, "corsOrigins"),
        ({"corsOrigins": ["https://app.example.com/"]}, "with no path"),
        ({"auditRetentionDays": 31}, "auditRetentionDays"),
    ],
)
def test_a_wrong_setting_is_named(settings, named):
    with pytest.raises(ConfigError, match=rf"environments\.dev: .*{named}"):
        read_deployments(context_with(**settings))


@pytest.mark.parametrize(
    ("context", "message"),
    [
        (context_with() | {"environment": "staging"}, "'staging' isn't in cdk.json, which has dev"),
        ({"environment": "My-Env", "environments": {"My-Env": {}}}, "'My-Env' must be"),
        (context_with() | {"shards": "4"}, "shards belongs in cdk.json"),
        (context_with() | {"environments": "{"}, "environments isn't JSON"),
        ({}, "environments must be an object"),
    ],
)
def test_a_wrong_choice_of_environment_is_explained(context, message):
    with pytest.raises(ConfigError, match=message):
        read_deployments(context)


@pytest.mark.parametrize(
    ("settings", "days"),
    [({"logRetentionDays": 7}, 400), ({"logRetentionDays": 731}, 731), ({"auditRetentionDays": 90}, 90)],
)
def test_by_default_the_audit_log_is_kept_400_days_and_no_shorter_than_the_other_logs(settings, days):
    assert read_deployments(context_with(**settings))[0].audit_days == days


def test_a_connection_string_given_as_a_secrets_name_stops_synth_and_is_not_repeated():
    done = run_app(context_with(mongoSecret="mongodb+srv://daybell:hunter2@cluster.example.com"))
    assert done.returncode == 1
    assert done.stderr.startswith("cdk.json: environments.dev: mongoSecret: must be the name")
    assert "hunter2" not in done.stderr


def test_a_broken_template_stops_synth(tmp_path):
    package = shutil.copytree(ROOT / "layers/core/daybell", tmp_path / "daybell")
    broken = (ROOT / "daybell.toml").read_text() + '[templates.tea.en]\nwordings = [{ title = "Hi $who" }]\n'
    (package / "daybell.toml").write_text(broken)
    done = run_app(context_with(), PYTHONPATH=str(tmp_path))
    assert done.returncode == 1
    assert re.fullmatch(r".*daybell\.toml.*tea.*\n", done.stderr)

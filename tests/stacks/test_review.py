"""What a security review asks of the stacks."""

import json
import re
from fnmatch import fnmatchcase

import pytest

from daybell.api.app import routes
from daybell.operations.explain.explanation import Filters, explain_user
from tests.stacks.conftest import ENVIRONMENTS
from tests.stacks.templates import listed, watched_by

KEY = ENVIRONMENTS["reviewed"]["kmsKeyArn"]


def support_may(environment, method, path):
    statements = environment.all("IAM::ManagedPolicy")[environment.output("SupportPolicyArn")][
        "PolicyDocument"
    ]
    effects = {
        each["Effect"]
        for each in statements["Statement"]
        for arn in listed(each["Resource"])
        if fnmatchcase(f"$default/{method}{path}", arn.partition("/")[2])
    }
    return effects == {"Allow"}


def test_it_is_all_off_by_default(dev):
    optional = "Kms|EncryptionOptions|PermissionsBoundary|Cors|DomainName|Logs::ResourcePolicy|DISCREET"
    assert not re.search(optional, json.dumps(dev.resources))
    assert "Logs" not in dev.only("AmazonMQ::Broker")


def test_the_key_encrypts_the_broker_its_secret_every_log_and_the_topic(reviewed):
    assert reviewed.only("AmazonMQ::Broker")["EncryptionOptions"] == {
        "KmsKeyId": KEY,
        "UseAwsOwnedKey": False,
    }
    assert reviewed.only("SecretsManager::Secret")["KmsKeyId"] == KEY
    assert {group["KmsKeyId"] for group in reviewed.each("Logs::LogGroup")} == {KEY}
    assert reviewed.only("SNS::Topic")["KmsMasterKeyId"] == KEY
    for function in reviewed.functions().values():
        (decrypt,) = (each for each in reviewed.statements(function) if each["Action"] == "kms:Decrypt")
        assert (decrypt["Resource"], list(decrypt["Condition"]["StringLike"])) == (KEY, ["kms:ViaService"])


def test_the_alarms_follow_the_broker_to_the_name_that_the_key_gives_it(reviewed):
    name = reviewed.only("AmazonMQ::Broker")["BrokerName"]
    watched = (
        dict(series.dimensions)
        for alarm in reviewed.each("CloudWatch::Alarm")
        for series in watched_by(alarm)
    )
    assert name != "daybell-reviewed-single"
    assert {each["Broker"] for each in watched if "Broker" in each} == {f"{name}-1"}


def test_the_broker_logs_once_it_has_been_allowed_to(reviewed):
    (broker,), (policy,) = reviewed.all("AmazonMQ::Broker"), reviewed.all("Logs::ResourcePolicy")
    assert reviewed.only("AmazonMQ::Broker")["Logs"] == {"Audit": True, "General": True}
    assert policy in reviewed.resources[broker]["DependsOn"]
    (statement,) = json.loads(reviewed.only("Logs::ResourcePolicy")["PolicyDocument"])["Statement"]
    assert statement["Principal"] == {"Service": "mq.amazonaws.com"}


def test_every_role_has_the_boundary(reviewed):
    boundaries = {role.get("PermissionsBoundary") for role in reviewed.each("IAM::Role")}
    assert boundaries == {"arn:aws:iam::123456789012:policy/workloads"}


def test_the_teams_tags_go_wherever_daybells_own_does(reviewed):
    tags = [json.dumps(each.get("Properties", {}).get("Tags")) for each in reviewed.resources.values()]
    assert all(("cost centre" in each) == ("daybell:environment" in each) for each in tags)
    assert {"Key": "cost centre", "Value": "care"} in reviewed.only("AmazonMQ::Broker")["Tags"]


def test_the_domain_leads_to_the_apis_stage_with_no_path_before_it(reviewed):
    (api,), (stage,), (name,) = (
        reviewed.all(f"ApiGatewayV2::{kind}") for kind in ("Api", "Stage", "DomainName")
    )
    assert reviewed.only("ApiGatewayV2::ApiMapping") == {"ApiId": api, "Stage": stage, "DomainName": name}
    record = reviewed.only("Route53::RecordSet")
    assert (record["Name"], record["AliasTarget"]["DNSName"]) == (
        "reminders.example.com",
        reviewed.output("DomainTarget"),
    )


def test_a_page_of_a_listed_origin_can_use_every_method_and_etags(reviewed):
    cors = reviewed.only("ApiGatewayV2::Api")["CorsConfiguration"]
    assert cors["AllowOrigins"] == ["https://app.example.com"]
    assert set(cors["AllowMethods"]) == {route.method for route in routes()}
    assert {"authorization", "if-match"} <= set(cors["AllowHeaders"])
    assert {"date", "etag"} <= set(cors["ExposeHeaders"])


def test_discreet_reaches_every_function(reviewed):
    assert {
        each["Environment"]["Variables"]["DAYBELL_DISCREET"] for each in reviewed.functions().values()
    } == {"true"}


def test_the_audit_log_is_the_api_functions_and_has_its_own_retention(dev, reviewed):
    for environment, days in ((dev, 400), (reviewed, 731)):
        groups, audit = environment.all("Logs::LogGroup"), environment.output("AuditLogGroup")
        (api,) = (each for each in environment.functions().values() if each["FunctionName"].endswith("-api"))
        assert api["LoggingConfig"]["LogGroup"] == audit
        assert groups.pop(audit)["RetentionInDays"] == days
        assert {group["RetentionInDays"] for group in groups.values()} == {30}


def test_only_the_audit_log_outlives_the_stacks_and_its_name_is_picked_at_the_deploy(dev):
    audit = dev.output("AuditLogGroup")
    kept = {
        key: (each["DeletionPolicy"], each["UpdateReplacePolicy"])
        for key, each in dev.resources.items()
        if each.get("DeletionPolicy", "Delete") != "Delete"
    }
    assert kept == {audit: ("RetainExceptOnCreate", "Retain")}
    assert [dev.all("Logs::LogGroup")[audit]["LogGroupName"]] == list(dev.all("Custom::AuditLogName"))


def test_every_role_that_writes_a_log_may_use_the_key_through_cloudwatch_logs(reviewed):
    through_logs = {"StringEquals": {"kms:ViaService": "logs.eu-west-1.amazonaws.com"}}
    writers = [
        role for role in reviewed.all("IAM::Role") if "PutLogEvents" in str(reviewed.statements_of(role))
    ]
    assert (
        len(writers) == len(reviewed.each("Logs::LogGroup")) - 1
    )  # API Gateway writes its log without a role.
    for role in writers:
        (use,) = (each for each in reviewed.statements_of(role) if each.get("Condition") == through_logs)
        assert (use["Effect"], use["Resource"]) == ("Allow", KEY)
        assert {"kms:Decrypt", "kms:DescribeKey", "kms:Encrypt", "kms:GenerateDataKey"} <= set(use["Action"])


@pytest.mark.parametrize("end", ["/", "//", "?x"])
def test_support_is_denied_an_export_however_its_path_ends(dev, end):
    assert not support_may(dev, "GET", f"/v1/users/u1/export{end}")
    assert support_may(dev, "GET", "/v1/users/exporter/reminders")


def test_support_can_change_nothing_and_export_nobody(dev):
    allowed = [route for route in routes() if support_may(dev, *route)]
    assert {route.method for route in allowed} == {"GET"}
    exports = {"/v1/users/{userId}/export", "/v1/admin/users", "/v1/admin/history"}
    assert not exports & {route.path for route in allowed}


def test_support_may_make_every_call_of_explain_and_status(dev, world):
    class AsSupport:
        def call(self, method, target, body=None):
            assert support_may(dev, method, target.partition("?")[0]), target
            return world.call(method, target, body)

    world.register()
    world.remind("08:00")
    explained = explain_user(AsSupport(), "u1", Filters(None, None, 20), world.clock.now())
    assert [reminder.label for reminder in explained.reminders] == ["lunch"]
    assert AsSupport().call("GET", "/v1/admin/status").status == 200

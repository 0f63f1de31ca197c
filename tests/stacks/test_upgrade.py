"""An upgrade from each release keeps what holds state. `make rehearse ARGS=--write-fixture` records the releases."""

import json

import pytest

from tests.stacks.templates import ROOT
from trials.rehearse.schemas import stateful_resources
from trials.upgrade.versions import RELEASES


@pytest.fixture(params=RELEASES)
def recorded(request):
    return json.loads((ROOT / "tests/upgrade" / request.param / "stacks.json").read_text())


@pytest.mark.parametrize("name", ["dev", "prod", "guest"])
@pytest.mark.parametrize("part", ["base", "service"])
def test_each_stateful_resource_keeps_its_logical_id_and_what_would_replace_it(
    environments, recorded, name, part
):
    today, released = stateful_resources(getattr(environments[name], part)), recorded[name][part]
    for each in today.values():
        if each.get("LogGroupName") == {"Ref": "AuditLogName"}:  # In an upgrade it picks this name.
            each["LogGroupName"] = environments[name].only("Custom::AuditLogName")["Name"]
    assert {logical_id: today.get(logical_id) for logical_id in released} == released


def test_the_record_holds_the_broker_the_nats_address_the_secret_and_the_api(recorded):
    held = {each["Type"]: each for part in ("base", "service") for each in recorded["prod"][part].values()}
    assert {"BrokerName", "DeploymentMode", "SubnetIds"} <= held["AWS::AmazonMQ::Broker"].keys()
    assert "GenerateSecretString" in held["AWS::SecretsManager::Secret"]
    assert {"AWS::EC2::EIP", "AWS::ApiGatewayV2::Api"} <= held.keys()


def test_the_released_routes_stay_in_the_service_stack_and_no_other_joins_them(prod):
    surfaces = [
        json.loads((ROOT / "tests/upgrade" / each / "surface.json").read_text())
        for each in ("aa3c4bb", "e0f0f08")
    ]
    paths = (each for surface in surfaces for each in surface["openapi"]["paths"].items())
    released = {f"{method.upper()} {path.rstrip('/')}" for path, methods in paths for method in methods}
    routes = (
        each for each in prod.service["Resources"].values() if each["Type"] == "AWS::ApiGatewayV2::Route"
    )
    assert {each["Properties"]["RouteKey"] for each in routes} == released

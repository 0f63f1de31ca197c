"""`daybell.cdk`, installed from the wheel, in a team's own CDK app outside the checkout."""

import json
import os
import re
import subprocess
from zipfile import ZipFile

import boto3
import pytest
from moto.server import ThreadedMotoServer

from daybell.domain.errors import ConfigError
from daybell.local.servers import find_node
from stacks.environment_settings import deployment_from_keywords, read_deployments
from tests.stacks.conftest import ENVIRONMENTS
from tests.stacks.templates import ROOT, Environment
from tests.wheel import build, copy_source, install

pytestmark = pytest.mark.filterwarnings("ignore:Tried to parse AWS..AmazonMQ")

APP = """
import aws_cdk
import stacks
from daybell.cdk import Daybell

assert stacks.OWNER == "the team"
app = aws_cdk.App(outdir="cdk.out")
Daybell(app, "dev", mongo_secret="daybell/dev/mongo")
stage = aws_cdk.Stage(app, "Live", env=aws_cdk.Environment(region="eu-west-1"))
own = Daybell(stage, "own", mongo_secret="atlas", config="ours.toml", termination_protection=True)
aws_cdk.CfnOutput(own.service, "Added", value="by the team")
try:
    Daybell(aws_cdk.App(), "own", region="eu-west-1", mongo_secret="atlas", vpc_cidr="10.9.0.0/20")
except Exception as error:
    print(error)
app.synth()
"""
LIVE_BASE = {
    "Resources": {
        "Vpc": {"Type": "AWS::EC2::VPC", "Properties": {"CidrBlock": "10.42.0.0/20"}},
        "Broker": {"Type": "AWS::AmazonMQ::Broker", "Properties": {"BrokerName": "daybell-own-single"}},
    }
}


@pytest.fixture(scope="module")
def signed_in():
    """The variables of a CDK that has signed in to moto, where only the base stack of `own` is deployed."""
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    url = "http://{}:{}".format(*server.get_host_and_port())
    cloudformation = boto3.client("cloudformation", "eu-west-1", endpoint_url=url)
    cloudformation.create_stack(StackName="daybell-own-base", TemplateBody=json.dumps(LIVE_BASE))
    yield {"AWS_ENDPOINT_URL": url, "CDK_DEFAULT_ACCOUNT": "123456789012"}
    server.stop()


@pytest.fixture(scope="module")
def team(tmp_path_factory, assembly, signed_in):
    """The team's folder after a synth. `assembly` has filled the cache of the layer's libraries."""
    source, wheels, home, folder = map(tmp_path_factory.mktemp, ("source", "wheel", "environment", "team"))
    python = install(build(copy_source(source), wheels), home, ["cdk"]) / "python"
    (folder / "app.py").write_text(APP)
    (folder / "stacks.py").write_text('OWNER = "the team"')
    (folder / "ours.toml").write_text(
        (ROOT / "daybell.toml").read_text().replace("Open the app", "Open Acme")
    )
    variables = {"PATH": f"{find_node()}:{os.environ['PATH']}", "PYTHONPATH": "", "CDK_DOCKER": "false"}
    done = subprocess.run(
        [python, "app.py"], cwd=folder, env=os.environ | variables | signed_in, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    (folder / "printed").write_text(done.stdout)
    return folder


def without_metadata(template):
    """A nested template's name is a hash of it, metadata included."""
    template = json.loads(re.sub(r"[0-9a-f]{64}\.json", "nested.json", json.dumps(template)))
    resources = {key: each | {"Metadata": None} for key, each in template["Resources"].items()}
    return template | {"Resources": resources}


def test_it_gives_the_checkouts_templates_and_so_the_same_layer_and_functions(team, dev):
    theirs = Environment(team / "cdk.out", "dev")
    assert without_metadata(theirs.base) == without_metadata(dev.base)
    assert without_metadata(theirs.service) == without_metadata(dev.service)
    assert without_metadata(theirs.routes) == without_metadata(dev.routes)


def test_the_teams_own_configuration_goes_into_the_layer_and_it_can_add_to_a_stack(team):
    (path,) = (
        each
        for each in (team / "cdk.out/assembly-Live").glob("*service*.template.json")
        if "nested" not in each.name
    )
    service = json.loads(path.read_text())
    (key,) = (
        each["Properties"]["Content"]["S3Key"]
        for each in service["Resources"].values()
        if "LayerVersion" in each["Type"]
    )
    with ZipFile(team / f"cdk.out/asset.{key}") as layer:
        assert layer.read("python/daybell/daybell.toml") == (team / "ours.toml").read_bytes()
    assert service["Outputs"]["Added"]["Value"] == "by the team"


def test_only_a_stack_that_has_been_created_is_protected_so_a_first_deploy_can_be_retried(team):
    artifacts = json.loads((team / "cdk.out/assembly-Live/manifest.json").read_text())["artifacts"]
    stacks = [each["properties"] for each in artifacts.values() if each["type"] == "aws:cloudformation:stack"]
    protected = {each["stackName"]: each["terminationProtection"] for each in stacks}
    assert protected == {"daybell-own-base": True, "daybell-own-service": False}


def test_it_refuses_to_move_the_live_broker(team):
    assert "vpcCidr differs from what is deployed" in (team / "printed").read_text()


def test_every_setting_is_a_keyword_spelled_either_way():
    for name, settings in ENVIRONMENTS.items():
        (expected,) = read_deployments({"environment": name, "environments": ENVIRONMENTS})
        assert (
            deployment_from_keywords(
                name,
                expected.model_dump(
                    include=set(type(expected).model_fields) - {"environment"}, exclude_defaults=True
                ),
            )
            == expected
        )
        assert deployment_from_keywords(name, settings) == expected


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({}, "mongo_secret: is missing"),
        ({"mongo_secret": "atlas", "rate_limt": 5}, "rate_limt"),
        ({"mongo_secret": "atlas", "rate_limit": 5}, "reserved_rate must be below rate_limit"),
        ({"mongo_secret": "${Token[TOKEN.24]}"}, "mongo_secret: must be plain text, not a CDK token"),
        ({"mongo_secret": object()}, "mongo_secret: must be the name"),
        ({"mongo_secret": "atlas", "config": "missing.toml"}, "missing.toml: No such file"),
    ],
)
def test_a_wrong_keyword_is_named_as_it_is_spelled_in_python(keywords, cause):
    with pytest.raises(ConfigError, match=cause):
        deployment_from_keywords("dev", keywords)

"""An emulated AWS account, with real servers behind it, and the CDK's command line pointed at it."""

import itertools
import json
import os
import platform
import socket
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import boto3

from daybell.local.aws.runtime import OFFLINE
from daybell.local.sandbox import Sandbox
from daybell.local.servers import ActiveMqServer, Child, MongoServer, free_port
from stacks.layer import libraries, requirements
from trials.isolation import path_with_node
from trials.lab import LabError, clock, wait_until
from trials.rehearse.schemas import replacing_properties
from trials.upgrade.versions import CHECKOUT, Version

TOOLS = CHECKOUT / "build/rehearse"
EMULATOR_PYTHON = TOOLS / "venv/bin/python"
MISSING_SIZE = "mq.m5.4xlarge"

_RECORDED = (
    "AWS::AmazonMQ::Broker",
    "AWS::AmazonMQ::Configuration",
    "AWS::CloudWatch::Alarm",
    "AWS::EC2::EIP",
    "AWS::EC2::FlowLog",
    "AWS::EC2::NatGateway",
    "AWS::EC2::SecurityGroupEgress",
    "AWS::EC2::SecurityGroupIngress",
)
_CDK = (str(CHECKOUT / "node_modules/.bin/cdk"), "--no-notices", "--no-lookups", "--no-color")
_WITHOUT_AWS = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "CDK_DISABLE_CLI_TELEMETRY": "true",
    "CDK_DISABLE_VERSION_CHECK": "true",
}

Environments = Mapping[str, Mapping[str, Any]]


class Account:
    def __init__(self, folder: Path, logs: Path, stack: ExitStack) -> None:
        self._folder, self._logs, self._numbers = folder, logs, itertools.count(1)
        self.mongo = stack.enter_context(MongoServer(folder / "mongo"))
        self.sandbox = stack.enter_context(Sandbox(clock.now))
        self.broker_urls = {
            mode: stack.enter_context(ActiveMqServer(folder / mode)).url
            for mode in ("SINGLE_INSTANCE", "ACTIVE_STANDBY_MULTI_AZ")
        }
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self._variables = OFFLINE | {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_REGION": OFFLINE["AWS_DEFAULT_REGION"],
            "CDK_HOME": str(folder / "cdk"),
            "CDK_S3_FORCE_PATH_STYLE": "true",
        }
        for name in [
            name for name in os.environ if name.startswith("AWS_") or name.upper().endswith("_PROXY")
        ]:
            del os.environ[name]
        os.environ.update(_WITHOUT_AWS | self._variables)
        stack.callback(self._start_emulator(port).stop)

    def client(self, service: str) -> Any:
        return boto3.client(service)

    def cdk(
        self, version: Version, environments: Environments, *arguments: str
    ) -> subprocess.CompletedProcess[str]:
        done = _cdk(version, environments, self._folder / "cdk.out", arguments, self._variables)
        (self._logs / f"{next(self._numbers):02}-{arguments[0]}.log").write_text(done.stdout)
        return done

    def stacks(self, environment: str) -> dict[str, dict[str, Any]]:
        """Returns the environment's stacks that exist, as `base` and `service`."""
        prefix, listed = f"daybell-{environment}-", self.client("cloudformation").describe_stacks()["Stacks"]
        return {
            each["StackName"].removeprefix(prefix): each
            for each in listed
            if each["StackName"] in (f"{prefix}base", f"{prefix}service")
            and each["StackStatus"] != "DELETE_COMPLETE"
        }

    def output(self, environment: str, name: str) -> str:
        outputs = (output for stack in self.stacks(environment).values() for output in stack["Outputs"])
        return str(next(each["OutputValue"] for each in outputs if each["OutputKey"] == name))

    def resources(self, environment: str) -> dict[tuple[str, str], str]:
        """Returns each resource's physical id, by its type and logical id."""
        pages = self.client("cloudformation").get_paginator("list_stack_resources")
        return {
            (each["ResourceType"], each["LogicalResourceId"]): each["PhysicalResourceId"]
            for stack in self.stacks(environment).values()
            for each in pages.paginate(StackName=stack["StackName"]).search("StackResourceSummaries")
        }

    def updates(self, environment: str) -> list[str]:
        """Returns the physical ids that the service stack's latest deploy went through, in its order."""
        stack = self.stacks(environment)["service"]["StackName"]
        pages = self.client("cloudformation").get_paginator("describe_stack_events").paginate(StackName=stack)
        newest_first = itertools.takewhile(
            lambda each: (each["LogicalResourceId"], each["ResourceStatus"]) != (stack, "UPDATE_IN_PROGRESS"),
            pages.search("StackEvents"),
        )
        done = ("CREATE_COMPLETE", "UPDATE_COMPLETE")
        return [each["PhysicalResourceId"] for each in newest_first if each["ResourceStatus"] in done][::-1]

    def _start_emulator(self, port: int) -> Child:
        stand_ins = {
            "brokerUrls": self.broker_urls,
            "missingSize": MISSING_SIZE,
            "libraries": str(libraries(requirements(), platform.machine())),
            "replacedBy": {kind: replacing_properties(kind) for kind in _RECORDED},
        }
        variables = {
            "BIND_HOST": "127.0.0.1",
            "GATEWAY_PORT": str(port),
            "SFTP_ENABLED": "0",
            "IOT_MTLS_ENABLED": "0",
            "TMPDIR": str(self._folder),
            "NODE_PATH": str(
                TOOLS / "node_modules"
            ),  # Lambda's Node has the SDK, which the deploy's sweep needs.
            "STAND_INS": json.dumps(stand_ins),
            "DAYBELL_EXPO_URL": self.sandbox.url,  # The emulator's functions inherit its variables.
        }
        settings = [f"{name}={value}" for name, value in (variables | path_with_node()).items()]
        program: list[str | Path] = [EMULATOR_PYTHON, "-P", Path(__file__).with_name("emulator.py")]
        child = Child(["env", *settings, *program], log=self._logs / "emulator.log", cwd=self._folder)
        if (
            not wait_until(lambda: child.exit_code is not None or _listens(port), 60)
            or child.exit_code is not None
        ):
            raise LabError("the emulator didn't start; see emulator.log")
        return child


@contextmanager
def open_account(folder: Path, logs: Path) -> Iterator[Account]:
    with ExitStack() as stack:
        yield Account(folder, logs, stack)


def synthesize(version: Version, environments: Environments, output: Path) -> None:
    """The CDK is shown no credentials, so it asks AWS nothing."""
    if (done := _cdk(version, environments, output, ("synth",), {})).returncode:
        raise LabError(done.stdout)


def _cdk(
    version: Version,
    environments: Environments,
    output: Path,
    arguments: tuple[str, ...],
    aws: Mapping[str, str],
) -> subprocess.CompletedProcess[str]:
    chosen = ["-c", f"environment={','.join(environments)}", "-c", f"environments={json.dumps(environments)}"]
    variables = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
    variables |= _WITHOUT_AWS | version.variables | path_with_node()
    return subprocess.run(
        [*_CDK, *arguments, "--output", str(output), *chosen],
        cwd=version.root,
        env=variables | dict(aws),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0

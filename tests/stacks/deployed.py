"""An environment of cdk.out, brought up on this machine from nothing but its templates and assets."""

import json
import platform
import re
import shutil
import socket
from contextlib import ExitStack, closing
from importlib import resources
from pathlib import Path
from xml.dom import minidom
from zipfile import ZipFile

import boto3
from moto.server import ThreadedMotoServer

from daybell.local.aws.gateway import http_event
from daybell.local.aws.runtime import OFFLINE, mq_event
from daybell.local.sandbox import Sandbox
from daybell.local.servers import ActiveMqServer
from daybell.wiring import SystemClock
from stacks.layer import ROOT, build_layer, libraries
from tests.stacks.cloud import PSEUDO, Environment
from tests.stacks.runtime import Runtime
from tests.stacks.tls import LOGIN, Authority, subscription

EXPO_TOKEN = "expo-access-token"

# What Lambda provides. The SDK is pure Python, so our own copy serves; the client is compiled for one version.
_SDK = ("boto3", "botocore", "s3transfer", "dateutil")
_RUNTIME_CLIENT = "awslambdaric|simplejson|snapshot-restore-py"


class TemplatesBroker(ActiveMqServer):
    """Has no scheduler and no queue but for what the template's configuration gives it."""

    def __init__(self, folder, configuration, authority):
        super().__init__(folder, scheduler=False, tls=authority.identity(), credentials=LOGIN)
        document, given = minidom.parseString(self._xml), minidom.parseString(configuration).documentElement
        (broker,) = document.getElementsByTagName("broker")
        for name, value in given.attributes.items():
            broker.setAttribute(name, value)
        for child in given.childNodes:
            broker.appendChild(document.importNode(child, deep=True))
        self._xml = document.toxml()


class Deployed(ExitStack):
    def start(self, environment, mongo_uri, folder):
        self._folder, self._runtimes, self._warm = folder, [], {}
        authority = Authority(folder)
        configuration = environment.only("AmazonMQ::Configuration")["Data"]
        self.broker = self.enter_context(TemplatesBroker(folder / "broker", configuration, authority))
        self._take = self.enter_context(subscription(self.broker.url, authority))
        self.sandbox = self.enter_context(Sandbox(SystemClock().now))
        self.sandbox.access_token = EXPO_TOKEN
        self._outside = OFFLINE | {
            "AWS_DEFAULT_REGION": PSEUDO["AWS::Region"],
            "AWS_ENDPOINT_URL": self._start_secrets_manager(),
            "DAYBELL_EXPO_URL": self.sandbox.url,
            "SSL_CERT_FILE": str(authority.file),  # in place of the system's authorities
        }
        self.store_secret("daybell/prod/mongo", mongo_uri)
        self.store_secret("daybell/prod/expo", json.dumps({"token": EXPO_TOKEN}))
        self.environment = self._created(environment)
        self._libraries = self._unpack()

    def store_secret(self, name, value):
        return self._secrets.create_secret(Name=name, SecretString=value)["ARN"]

    def refusing_address(self):
        """A port that we hold without listening, so that nothing else can come to answer on it."""
        held = self.enter_context(socket.socket())
        held.bind(("127.0.0.1", 0))
        return "{}:{}".format(*held.getsockname())

    def cold_start(self, logical_id, **variables):
        function = self.environment.functions()[logical_id]
        asset = f"asset.{function['Code']['S3Key'].removesuffix('.zip')}"
        code = shutil.copytree(self.environment.assembly / asset, self._folder / asset, dirs_exist_ok=True)
        variables = function["Environment"]["Variables"] | self._outside | variables
        log = self._folder / f"{function['FunctionName']}-{len(self._runtimes)}.log"
        runtime = Runtime(function, path=[code, *self._libraries], variables=variables, log=log)
        self._runtimes.append(self.enter_context(closing(runtime)))
        return runtime

    def invoke(self, target, event):
        logical_id = target.removesuffix(".Arn")
        if logical_id not in self._warm:
            self._warm[logical_id] = self.cold_start(logical_id)
        return self._warm[logical_id].invoke(event)

    def request(self, method, path, body=None, *, user=None):
        """As API Gateway: from `user`'s app, or else from the backend."""
        bearer = {"authorization": f"Bearer dev:{user}" if user else "Bearer dev-admin"}
        event = http_event(method, path, bearer, json.dumps(body).encode() if body else b"", user_claim="uid")
        answer = self.invoke(self.environment.only("ApiGatewayV2::Integration")["IntegrationUri"], event)
        return answer["statusCode"], json.loads(answer["body"] or "null")

    def fire(self, duty):
        """As EventBridge Scheduler."""
        schedules = [each for each in self.environment.each("Scheduler::Schedule") if duty in each["Name"]]
        return [self.invoke(each["Target"]["Arn"], json.loads(each["Target"]["Input"])) for each in schedules]

    def consumer(self, queue):
        mappings = self.environment.each("Lambda::EventSourceMapping")
        return next(each["FunctionName"] for each in mappings if each["Queues"] == [queue])

    def poll(self):
        """As the mappings: hands the next frame to its queue's consumer, and returns what that counted."""
        queue, body = self._take()
        return self.invoke(self.consumer(queue), mq_event([body]))

    def emitted(self):
        return {series for runtime in self._runtimes for series in runtime.emitted()}

    def logs(self):
        return "".join(runtime.log.read_text() for runtime in self._runtimes)

    def _start_secrets_manager(self):
        server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
        server.start()
        self.callback(server.stop)
        url = "http://{}:{}".format(*server.get_host_and_port())
        self._secrets = boto3.client("secretsmanager", PSEUDO["AWS::Region"], endpoint_url=url)
        return url

    def _created(self, environment):
        """With what only a deploy can know. The first of the pair is the standby, which doesn't answer."""
        (broker,), (secret,) = environment.all("AmazonMQ::Broker"), environment.all("SecretsManager::Secret")
        known = {
            secret: self.store_secret("broker", json.dumps({"username": LOGIN[0], "password": LOGIN[1]})),
            f"{broker}.StompEndpoints": [f"stomp+ssl://{self.refusing_address()}", self.broker.url],
        }
        return Environment(environment.assembly, environment.name, known)

    def _unpack(self):
        """/opt/python and /var/runtime, in the order of Lambda's path."""
        pins = re.findall(rf"^(?:{_RUNTIME_CLIENT})==\S+", (ROOT / "requirements-dev.txt").read_text(), re.M)
        archives = {
            "opt": build_layer(self._folder / "layer.zip", platform.machine()),
            "runtime": libraries(pins, platform.machine()),
        }
        for name, archive in archives.items():
            with ZipFile(archive) as opened:
                opened.extractall(self._folder / name)
        opt, runtime = (self._folder / name / "python" for name in archives)
        for name in _SDK:
            shutil.copytree(resources.files(name), runtime / name, copy_function=_link)
        return [opt, runtime]


def _link(source, target):
    Path(target).symlink_to(source)

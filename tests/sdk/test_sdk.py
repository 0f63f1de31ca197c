"""daybell-sdk. It is one file, so that one worker builds the package once."""

import json
import re
import shutil
import sys
import tarfile
from functools import partial
from pathlib import Path

import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from daybell.domain.messages.events import Event, EventType
from tests.cli.iam_gateway import KEY_ID, REGION, SECRET, iam_gateway
from tests.docs.manual import ROOT, blocks, read, sections
from trials.phones.stand_in import install_packages, run_in_client

SDK = ROOT / "sdk"
run = partial(run_in_client, folder=SDK)


@pytest.fixture(scope="module")
def built():
    install_packages(SDK)
    shutil.rmtree(SDK / "dist", ignore_errors=True)
    run("node", "node_modules/typescript/bin/tsc")


@pytest.fixture(scope="module")
def project(built, tmp_path_factory):
    """A CommonJS project with the packed tarball in it, and only the dependencies that the tarball names."""
    folder = tmp_path_factory.mktemp("project")
    modules = folder / "node_modules"
    with tarfile.open(
        folder / run("npm", "pack", "--silent", "--pack-destination", folder).strip()
    ) as tarball:
        tarball.extractall(modules, filter="data")
    package = (modules / "package").rename(modules / "daybell-sdk")
    for name in json.loads(read(package / "package.json"))["dependencies"]:
        (modules / name).parent.mkdir(exist_ok=True)
        (modules / name).symlink_to(SDK / "node_modules" / name)
    return folder


@pytest.mark.parametrize("name", sorted(path.name for path in SDK.glob("test/*.test.mjs")))
def test_in_node(built, name, monkeypatch):
    monkeypatch.setenv("DAYBELL_COMMAND", str(Path(sys.executable).with_name("daybell")))
    assert re.search(r"^# pass [1-9]", run("node", "--test-reporter=tap", f"test/{name}"), re.M)


def test_the_types_are_those_of_the_openapi_document():
    install_packages()  # The client has the generator.
    command = json.loads(read("sdk/package.json"))["scripts"]["types"].partition(" > ")[0]
    is_current = run(*command.split()) == read("sdk/src/schema.ts")
    assert is_current, "run `make openapi`"


def test_the_lock_names_no_registry_and_pins_each_package_by_its_digest():
    _, *packages = json.loads(read("sdk/package-lock.json"))["packages"].values()
    assert {("resolved" in entry, "integrity" in entry) for entry in packages} == {(False, True)}


def test_require_and_import_give_the_same_classes(project):
    script = """
        for (const name of ["daybell-sdk", "daybell-sdk/testing"]) {
          const required = Object.entries(require(name));
          const imported = await import(name);
          console.log(required.length > 0 && required.every(([key, value]) => imported[key] === value));
        }"""
    assert run("node", "-e", f"(async () => {{ {script} }})()", folder=project).split() == ["true", "true"]


def documented_events():
    """Returns the further fields of each type, from the table in events.md."""
    rows = re.findall(r"^\| (`\w+\..*?) \|.*\|(.*)\|$", sections(read("docs/events.md"))["Types"], re.M)
    return {name: quoted(fields) for names, fields in rows for name in quoted(names)}


def quoted(text):
    return re.findall(r"`([\w.]+)`", text)


def events_as_types():
    """Returns TypeScript that compiles only if the union has the manual's types and fields, with Python's values."""
    schemas = Event.model_json_schema(mode="serialization")["properties"]
    values = {"string": "string", "integer": "number", "array": "string[]"}
    lines = [
        'import type { EventOf, EventType } from "daybell-sdk";',
        "type Same<A, B> = [A, B, keyof A, keyof B] extends [B, A, keyof B, keyof A] ? true : false;",
        f"true satisfies Same<EventType, {' | '.join(json.dumps(each) for each in EventType)}>;",
    ]
    for name, fields in documented_events().items():
        of_a_group = ["labels"] if {"label", "deviceId"} <= set(fields) else []
        members = "".join(
            f"{field}: {values[schemas[field].get('anyOf', [schemas[field]])[0]['type']]}; "
            for field in ["id", "at", "userId", *fields, *of_a_group]
        )
        lines.append(f'true satisfies Same<Required<EventOf<"{name}">>, {{ type: "{name}"; {members}}}>;')
    return "\n".join(lines)


def as_a_module(example):
    """Puts an example's statements in a function, so that CommonJS allows their `await`."""
    imports, _, statements = example.partition("\n\n") if example.startswith("import") else ("", "", example)
    return (
        f'{imports}\nexport default async (daybell: import("daybell-sdk").Daybell) => {{{{\n{statements}}}}};'
    )


def test_the_manual_has_each_type_and_field_of_an_event():
    documented = documented_events()
    assert documented.keys() == set(EventType)
    fields = {"id", "type", "at", "userId", "labels"}.union(*documented.values())
    assert fields == Event.model_json_schema()["properties"].keys()


def test_the_manuals_examples_and_events_type_check_under_each_resolution_and_misuse_does_not(project):
    examples = [block.code for block in blocks(read("docs/sdk.md")) if block.language == "ts"]
    files = {f"example{number}.ts": as_a_module(code) for number, code in enumerate(examples)}
    files |= {"events.ts": events_as_types()}
    files |= dict.fromkeys(["misuse.ts", "as-esm.mts"], read("sdk/test/misuse.ts"))
    for name, code in files.items():
        (project / name).write_text(code, "utf-8")
    assert examples
    assert run("node", SDK / "test/typecheck.mjs", *files, folder=project) == ""


def test_the_manual_names_every_method():
    source = "".join(read(f"sdk/src/{name}.ts") for name in ["daybell", "admin", "testing/index"])
    methods = set(re.findall(r"^  (?:async )?(?!constructor|if )(\w+)\(", source, re.M))
    assert len(methods) > 70
    assert methods - set(quoted(read("docs/sdk.md"))) == set()


@pytest.mark.parametrize(
    ("base_url", "token"),
    [
        (f"https://abc.execute-api.{REGION}.amazonaws.com", None),
        ("https://api.test:8443/day bell/", "a/b+c="),
    ],
)
def test_signatures_are_those_of_botocore(built, base_url, token):
    """Nothing is sent: the script only prints its requests."""
    credentials = {"accessKeyId": KEY_ID, "secretAccessKey": SECRET} | (
        {"sessionToken": token} if token else {}
    )
    options = {"baseUrl": base_url, "region": REGION, "credentials": credentials}
    requests = json.loads(run("node", "test/signed.mjs", json.dumps(options)))
    signer = SigV4Auth(Credentials(KEY_ID, SECRET, token), "execute-api", REGION)
    assert any("/users/auth0%7C1/devices/" in sent["url"] for sent in requests)
    for sent in requests:
        headers = {name: value for name, value in sent["headers"].items() if name.startswith("x-amz-")}
        request = AWSRequest(sent["method"], sent["url"], headers, sent.get("body", "").encode())
        request.context["timestamp"] = headers["x-amz-date"]
        signature = signer.signature(
            signer.string_to_sign(request, signer.canonical_request(request)), request
        )
        assert sent["headers"]["authorization"].endswith(f"Signature={signature}"), sent["url"]
        assert headers.get("x-amz-security-token") == token


def test_a_gateway_accepts_the_signature_of_what_arrives(built, world, tmp_path, monkeypatch):
    user = "auth0|o'a+b@c:d=e"
    world.register(user)
    script = """
        const [baseUrl, userId, region, accessKeyId, secretAccessKey] = process.argv.slice(1);
        const { Daybell } = await import("daybell-sdk");
        const client = (credentials) => new Daybell({ baseUrl, region, credentials });
        const daybell = client({ accessKeyId, secretAccessKey });
        console.log(JSON.stringify([
          (await daybell.getUser(userId)).userId,
          (await daybell.admin.listUsers({ limit: 1, cursor: "A é+'" }).toArray()).length,
          (await daybell.admin.pause({ category: "meal" })).paused,
          await client({ accessKeyId, secretAccessKey: "wrong" }).getUser(userId).catch((error) => error.status),
        ]));"""
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", str(tmp_path / "gateway.pem"))
    with iam_gateway(world, tmp_path / "gateway.pem") as gateway:
        printed = run("node", "--input-type=module", "-e", script, gateway.url, user, REGION, KEY_ID, SECRET)
    assert json.loads(printed) == [user, 1, ["meal"], 403]

"""Describes what a version offers to its users. It runs under either version.

Wherever it can, it uses JSON Schema without the prose, so that one comparison serves the API, commands and settings.
"""

import json
import re
import sys
from typing import Any

import typer.main
from pydantic import TypeAdapter

from trials.upgrade.either_version import PACKAGE, load

Schema = dict[str, Any]

_ROOT = PACKAGE.parents[2]
_PROSE = {"description", "examples", "operationId", "summary", "tags", "title"}


def describe() -> dict[str, Any]:
    # Another test checks that this file matches what is served.
    openapi = without_prose(json.loads(_read("docs/openapi.json")))
    for operations in openapi["paths"].values():
        for operation in operations.values():
            # Every error is the same problem document, so the 503, which all routes have, stands for the 4xx.
            responses = operation["responses"].items()
            operation["responses"] = {
                status: each for status, each in responses if not status.startswith("4")
            }
    return {
        "openapi": {"paths": openapi["paths"]} | openapi["components"],
        "commands": without_prose({"properties": _commands()})["properties"],
        "settings": {name: without_prose(schema) for name, schema in _settings().items()},
        "names": _names(),
    }


def without_prose(value: Any) -> Any:
    """Drops titles, descriptions and the like, but keeps a field that has such a name, as a reminder's `title`."""
    if isinstance(value, list):
        return [without_prose(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: {name: without_prose(field) for name, field in item.items()}
        if key == "properties"
        else without_prose(item)
        for key, item in value.items()
        if key not in _PROSE
    }


def _commands() -> dict[str, Schema]:
    """Describes each command as an object whose fields are its flags and its numbered arguments."""
    group: Any = typer.main.get_command(load("daybell.cli.main").app)
    schemas = {}
    for name in group.commands:
        _, command, _ = group.resolve_command(None, [name])
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        options = [each for each in command.params if each.param_type_name == "option"]
        parameters = {f"argument {number}": each for number, each in enumerate(arguments, 1)}
        parameters |= {flag: each for each in options for flag in (*each.opts, *each.secondary_opts)}
        schemas[name] = {
            "type": "object",
            "properties": {flag: _parameter(each) for flag, each in parameters.items()},
            "required": [flag for flag, each in parameters.items() if each.required],
        }
    return schemas


def _parameter(parameter: Any) -> Schema:
    schema = TypeAdapter(parameter.type_descriptor.annotation).json_schema()
    default = None if parameter.default is None else str(parameter.default)
    facts = {
        "minimum": parameter.min,
        "maximum": parameter.max,
        "default": default,
        "envvar": parameter.envvar,
    }
    return schema | {name: value for name, value in facts.items() if value is not None}


def _settings() -> dict[str, Schema]:
    settings = load("daybell.settings").Settings
    variables = settings.model_json_schema()
    prefix = settings.model_config["env_prefix"]
    variables["properties"] = {prefix + name.upper(): each for name, each in variables["properties"].items()}
    return {
        "environment variables": variables,
        "daybell.toml": load("daybell.domain.catalog").Catalog.model_json_schema(),
        "cdk.json": load("stacks.environment_settings").EnvironmentSettings.model_json_schema(),
    }


def _names() -> dict[str, list[str]]:
    sources = "".join(path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py"))
    rules = re.findall(r"^([a-z][a-z ]*):(?!=)", _read("Makefile"), re.MULTILINE)
    exports = re.findall(
        r"^export (?:type )?\{(.*?)\}", _read("client/src/index.ts"), re.MULTILINE | re.DOTALL
    )
    names = {
        "metrics": [metric.value for metric in load("daybell.telemetry").Metric],
        "other environment variables": re.findall(r'"(DAYBELL_[A-Z_]+)"', sources),
        "make targets": " ".join(rules).split(),
        "client exports": [item.split()[-1] for item in ",".join(exports).split(",") if item.strip()],
    }
    return {kind: sorted(set(found)) for kind, found in names.items()}


def _read(name: str) -> str:
    return (_ROOT / name).read_text(encoding="utf-8")


if __name__ == "__main__":
    sys.path.insert(0, str(_ROOT))  # `stacks` must come from the same version as the package.
    print(json.dumps(describe()))

"""Imports for the modules that run under both versions: environment.py and surface.py.

Those two may use only the standard library, the release's dependencies and what `load` returns.
"""

from importlib import import_module
from pathlib import Path
from typing import Any

import daybell

PACKAGE = Path(daybell.__file__).resolve().parent
"""The package that this process has imported."""

_IS_RELEASE = not PACKAGE.is_relative_to(Path(__file__).resolve().parents[2] / "layers")

_NAMES_IN_THE_RELEASE = {
    "domain.messages.frame": "domain.frame",
    "domain.messages.message": "domain.message",
    "domain.queues": "domain.message",
    "domain.sending.switches": "domain.switches",
    "domain.sending.token_failures": "domain.failures",
    "domain.users.device": "domain.device",
    "domain.users.user": "domain.user",
    "local.aws.gateway": "local.gateway",
    "local.aws.runtime": "local.functions",
    "local.aws.trigger": "local.trigger",
}


def load(name: str) -> Any:
    """Imports a module of Daybell's by today's name, such as `domain.queues`, from wherever this version has it."""
    return import_module("daybell." + (_NAMES_IN_THE_RELEASE.get(name, name) if _IS_RELEASE else name))


def load_stack_settings() -> Any:
    """Imports the module that reads cdk.json."""
    return import_module("stacks.deployment" if _IS_RELEASE else "stacks.environment_settings")

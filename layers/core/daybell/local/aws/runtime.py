"""Stands in for Lambda: loads the real handlers from functions/ by their paths, and invokes them."""

import base64
import importlib.util
import logging
import os
import sys
import threading
import uuid
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from datetime import timedelta
from functools import cache
from typing import Any, cast

from daybell.adapters.mongo.control import CONTROL
from daybell.adapters.mongo.database import Database
from daybell.adapters.mongo.documents import driver_errors
from daybell.adapters.mongo.schema import VERSION_DOCUMENT
from daybell.settings import TIMEOUTS, shipped
from daybell.stages.invocation import Services
from daybell.telemetry import logger

OFFLINE = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_DEFAULT_REGION": "us-east-1",
}

_ONE_REQUEST_AT_A_TIME = threading.Lock()


def stay_offline() -> None:
    """Sets dummy AWS credentials, so that nothing finds real ones or asks a metadata address for them."""
    os.environ.update(OFFLINE)


def keep_stdout_clear() -> None:
    """Turns metrics off and logs only warnings and errors, to stderr, leaving stdout to the command."""
    os.environ["POWERTOOLS_METRICS_DISABLED"] = "true"
    logger.setLevel(logging.WARNING)
    cast("logging.StreamHandler[Any]", logger.registered_handler).setStream(sys.stderr)


class Context:
    """Lambda's context object, plus `services`, which `wiring` uses instead of building its own."""

    def __init__(self, services: Services, timeout: timedelta) -> None:
        self.services = services
        self.aws_request_id = str(uuid.uuid4())
        self._deadline = services.clock.now() + timeout

    def get_remaining_time_in_millis(self) -> int:
        return (self._deadline - self.services.clock.now()) // timedelta(milliseconds=1)


def invoke(
    name: str, event: dict[str, Any], services: Services, timeout: timedelta | None = None
) -> dict[str, Any]:
    """Runs the named function's handler. API requests run one at a time, as in a single Lambda environment."""
    with _ONE_REQUEST_AT_A_TIME if name == "api" else nullcontext():
        return _handler(name)(event, Context(services, timeout or TIMEOUTS[name]))


def set_up_database(services: Services) -> None:
    """Migrates a new database. On AWS the deploy does that, by invoking the sweeper."""
    if not services.db.has_schema():
        invoke("sweeper", {}, services)


@driver_errors()
def empty_database(database: Database) -> None:
    """Deletes every record but the format's. The indexes stay, as building them takes half a second."""
    stored = database.collection(CONTROL).database
    for name in stored.list_collection_names():
        stored[name].delete_many({"$nor": [VERSION_DOCUMENT]} if name == CONTROL else {})


def mq_event(bodies: Iterable[bytes]) -> dict[str, Any]:
    """Builds the event that the MQ trigger sends, leaving out the fields on which AWS's own samples disagree."""
    return {
        "eventSource": "aws:mq",
        "messages": [{"data": base64.b64encode(body).decode()} for body in bodies],
    }


@cache
def _handler(name: str) -> Callable[[dict[str, Any], Context], dict[str, Any]]:
    spec = importlib.util.spec_from_file_location(
        f"{name}_handler", shipped("functions") / name / "handler.py"
    )
    if spec is None or spec.loader is None:
        raise LookupError(f"there is no function named {name}")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    handler: Callable[[dict[str, Any], Context], dict[str, Any]] = module.handler
    return handler

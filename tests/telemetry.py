"""Reads the process's log, and restores it after the dev stack or the simulator has silenced it."""

import io
import json
import os
from contextlib import contextmanager
from unittest import mock

from daybell.telemetry import logger


@contextmanager
def telemetry_restored():
    handler = logger.registered_handler
    level, stream = logger.log_level, handler.stream
    try:
        with mock.patch.dict(os.environ):
            yield
    finally:
        logger.setLevel(level)
        handler.stream = stream


@contextmanager
def captured_log():
    with telemetry_restored():
        logger.registered_handler.stream = io.StringIO()
        yield logger.registered_handler.stream


def audit_entries(log):
    return [line["audit"] for line in map(json.loads, log.getvalue().splitlines()) if "audit" in line]

"""The dev stack and the simulator silence the process's logs and metrics, which other tests read."""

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

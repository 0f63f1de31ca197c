"""Invokes the consumer functions through Lambda's API, without the broker and its trigger."""

import json
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Protocol

from daybell.adapters.aws_client import aws_client
from daybell.domain.errors import UnavailableError
from daybell.domain.messages.frame import Frame
from daybell.domain.queues import Queue

_TIMEOUT_SECONDS = 3


class Consumers(Protocol):
    def invoke(self, queue: Queue, frames: Sequence[Frame]) -> None:
        """Starts the queue's consumer with one batch, and doesn't wait for it. May raise UnavailableError."""


def bypass_event(frames: Sequence[Frame]) -> dict[str, Any]:
    """Builds the consumer's event. A full batch takes 180 KB, and Lambda allows at least 256 KB.

    The users' ids wouldn't fit, so on a sharded cluster such a consumer asks all shards for its messages.
    """
    return {"frames": [frame.model_dump_json(exclude={"users"}) for frame in frames]}


class LambdaConsumers:
    """Each function's name is `prefix` followed by its queue."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix

    def invoke(self, queue: Queue, frames: Sequence[Frame]) -> None:
        from botocore.exceptions import BotoCoreError, ClientError

        payload = json.dumps(bypass_event(frames))
        try:
            self._client.invoke(FunctionName=self._prefix + queue, InvocationType="Event", Payload=payload)
        except ClientError as error:
            raise UnavailableError(f"Lambda: {error.response['Error'].get('Code')}") from None
        except BotoCoreError as error:
            raise UnavailableError(f"Lambda: {type(error).__name__}") from None

    @cached_property
    def _client(self) -> Any:
        """It may retry, as a batch that comes twice is harmless."""
        return aws_client("lambda", _TIMEOUT_SECONDS, attempts=2)

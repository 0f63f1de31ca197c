"""Entries to the API, in batches that fit a request."""

import json
from collections.abc import Iterable, Iterator, Sequence
from multiprocessing.pool import ThreadPool
from time import sleep
from typing import Any, NamedTuple

from daybell.cli.client import ApiClient
from daybell.cli.common import CommandError, Exit
from daybell.cli.importing.entry import Entry
from daybell.domain.errors import UnavailableError
from daybell.domain.time.backoff import backoff
from daybell.local.aws.gateway import Answer

_BATCH_BYTES = 63 * 1024  # the API's limit, less room for the options
_ATTEMPTS = 7
_REFUSED = (400, 413, 422)
_PASSING = (429, 500, 502, 503, 504)


class Answered(NamedTuple):
    entry: Entry
    item: dict[str, Any]
    """As the route answers for one user."""


class Upload:
    """One request at a time: where two users claim a token, every run then decides alike."""

    def __init__(self, remote: ApiClient, options: dict[str, Any]) -> None:
        self._remote, self._options = remote, options
        self._reached = False

    def send(self, entries: Iterable[Entry]) -> Iterator[Answered]:
        """The next batch is put together while the API works on this one."""
        with ThreadPool(1) as sender:  # unlike an executor, it doesn't make Ctrl-C wait for the request
            pending = []
            for batch in _batches(entries):
                pending.append(sender.apply_async(self._send, [batch]))
                if len(pending) > 1:
                    yield from pending.pop(0).get()
            for last in pending:
                yield from last.get()

    def _send(self, batch: Sequence[tuple[Entry, dict[str, Any]]]) -> list[Answered]:
        """One value can spoil a whole request, by its size or depth or as NaN. Halving finds it."""
        status, answer = self._post([body for _, body in batch])
        if status not in _REFUSED:
            return [Answered(entry, item) for (entry, _), item in zip(batch, answer["items"], strict=True)]
        if half := len(batch) // 2:
            return self._send(batch[:half]) + self._send(batch[half:])
        entry = batch[0][0]
        if len(entry.devices) + len(entry.reminders) > 1:
            return [_joined(entry, [self._alone(half) for half in entry.halves()])]
        return [Answered(entry, self._refused(entry, _detail(answer)))]

    def _alone(self, entry: Entry) -> dict[str, Any]:
        return self._send([(entry, entry.body())])[0].item

    def _refused(self, entry: Entry, detail: str) -> dict[str, Any]:
        """The user's settings go again without the piece, as they may hold an opt-out."""
        if entry.devices or entry.reminders:
            item = self._alone(entry.halves()[0])
            pointer = "/devices/0" if entry.devices else "/reminders/0"
        else:
            item, pointer = {"user": "rejected", "held": False, "errors": []}, "/user"
        return item | {
            "devices": ["rejected"] * len(entry.devices),
            "reminders": ["rejected"] * len(entry.reminders),
            "errors": item["errors"] or [{"pointer": pointer, "detail": detail}],
        }

    def _post(self, users: list[dict[str, Any]]) -> Answer:
        """A batch can be repeated, so anything that may pass is waited out, for about half a minute."""
        for attempt in range(1, _ATTEMPTS + 1):
            try:
                answer = self._remote.call("POST", "/v1/admin/import", self._options | {"users": users})
            except UnavailableError:
                if not self._reached or attempt == _ATTEMPTS:
                    raise
            else:
                self._reached = True
                if answer.status not in _PASSING or attempt == _ATTEMPTS:
                    break
            sleep(backoff(attempt, first=0.5, longest=16).total_seconds())
        if answer.status in _REFUSED or (isinstance(answer.body, dict) and "items" in answer.body):
            return answer
        raise CommandError(f"{_detail(answer.body)} (HTTP {answer.status})", Exit.UNAVAILABLE)


def _batches(entries: Iterable[Entry]) -> Iterator[list[tuple[Entry, dict[str, Any]]]]:
    batch: list[tuple[Entry, dict[str, Any]]] = []
    size = 0
    for entry in entries:
        body = entry.body()
        text = json.dumps(body, ensure_ascii=False, separators=(",", ":"))
        length = len(text.encode(errors="backslashreplace")) + len(",")
        if batch and size + length > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
        batch.append((entry, body))
        size += length
    if batch:
        yield batch


def _joined(entry: Entry, halves: Sequence[dict[str, Any]]) -> Answered:
    first, second = halves
    errors = [*first["errors"]]
    for error in second["errors"]:
        steps = error["pointer"].split("/")
        if steps[1] in ("devices", "reminders"):
            steps[2] = str(int(steps[2]) + len(first[steps[1]]))
        errors.append(error | {"pointer": "/".join(steps)})
    outcomes = {kind: first[kind] + second[kind] for kind in ("devices", "reminders")}
    user = second if first["user"] == "rejected" else first
    return Answered(entry, user | outcomes | {"errors": errors})


def _detail(body: Any) -> str:
    fields = body if isinstance(body, dict) else {}
    return str(fields.get("detail") or fields.get("message") or "that isn't an answer of Daybell's")

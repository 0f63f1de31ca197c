"""Sends entries to the API, in batches that each fit into one request."""

import json
from collections.abc import Iterable, Iterator, Sequence
from multiprocessing.pool import ThreadPool
from typing import Any, NamedTuple

from daybell.cli.client import ApiClient
from daybell.cli.importing.entry import UserEntry
from daybell.cli.importing.unsendable import BATCH_BYTES
from daybell.cli.retries import PatientClient, detail_of, refusal
from daybell.local.aws.gateway import ApiResponse

_BODY_REFUSED = (400, 413, 422)
_REPEATED = "perhaps: the request had to be repeated, and what its first try changed is unknown"


class EntryResult(NamedTuple):
    entry: UserEntry
    item: dict[str, Any]
    """The API's result for this entry: one of the answer's `items`."""


class Upload:
    """Sends one request at a time, so that a token claimed by two users goes to the same one on every run."""

    def __init__(self, remote: ApiClient, options: dict[str, Any]) -> None:
        self._remote, self._options = PatientClient(remote), options

    def send(self, entries: Iterable[UserEntry]) -> Iterator[EntryResult]:
        """Yields each entry's result. The next batch is built while the API works on the current one."""
        with ThreadPool(1) as sender:  # with a ThreadPoolExecutor, Ctrl-C would wait for the request
            pending = []
            for batch in _batches(entries):
                pending.append(sender.apply_async(self._send, [batch]))
                if len(pending) > 1:
                    yield from pending.pop(0).get()
            for last in pending:
                yield from last.get()

    def _send(self, batch: Sequence[tuple[UserEntry, dict[str, Any]]]) -> list[EntryResult]:
        """Sends a batch. If the API refuses the whole request, it sends it again without the values that caused that.

        If no single value did, it sends each half, until the part that is too large is alone.
        """
        status, answer = self._post([body for _, body in batch])
        if status not in _BODY_REFUSED:
            if self._remote.may_have_run_twice and not self._options.get("dryRun"):
                for (entry, _), item in zip(batch, answer["items"], strict=True):
                    item["notes"].append({"userId": entry.user_id, "outcome": "updated", "detail": _REPEATED})
            return [EntryResult(entry, item) for (entry, _), item in zip(batch, answer["items"], strict=True)]
        if sum(entry.mark_unsendable() for entry, _ in batch):
            return self._send([(entry, entry.body()) for entry, _ in batch])
        if half := len(batch) // 2:
            return self._send(batch[:half]) + self._send(batch[half:])
        entry = batch[0][0]
        if len(entry.devices) + len(entry.reminders) > 1:
            return [_join_halves(entry, [self._send_alone(half) for half in entry.halves()])]
        return [EntryResult(entry, self._reject_part(entry, detail_of(answer)))]

    def _send_alone(self, entry: UserEntry) -> dict[str, Any]:
        return self._send([(entry, entry.body())])[0].item

    def _reject_part(self, entry: UserEntry, detail: str) -> dict[str, Any]:
        """Returns the result for a refused entry that has at most one device or reminder.

        The user's settings are sent again without that part, because they may contain an opt-out.
        """
        if entry.devices or entry.reminders:
            item = self._send_alone(entry.halves()[0])
            pointer = "/devices/0" if entry.devices else "/reminders/0"
        else:
            item, pointer = {"user": "rejected", "held": False, "errors": [], "notes": []}, "/user"
        return item | {
            "devices": ["rejected"] * len(entry.devices),
            "reminders": ["rejected"] * len(entry.reminders),
            "errors": item["errors"] or [{"pointer": pointer, "detail": detail}],
        }

    def _post(self, users: list[dict[str, Any]]) -> ApiResponse:
        answer = self._remote.call("POST", "/v1/admin/import", self._options | {"users": users})
        if answer.status in _BODY_REFUSED or (isinstance(answer.body, dict) and "items" in answer.body):
            return answer
        raise refusal(answer)


def _batches(entries: Iterable[UserEntry]) -> Iterator[list[tuple[UserEntry, dict[str, Any]]]]:
    batch: list[tuple[UserEntry, dict[str, Any]]] = []
    size = 0
    for entry in entries:
        body = entry.body()
        text = json.dumps(body, ensure_ascii=False, separators=(",", ":"))
        length = len(text.encode(errors="backslashreplace")) + len(",")
        if batch and size + length > BATCH_BYTES:
            yield batch
            batch, size = [], 0
        batch.append((entry, body))
        size += length
    if batch:
        yield batch


def _join_halves(entry: UserEntry, halves: Sequence[dict[str, Any]]) -> EntryResult:
    """Combines the results of an entry's two halves, renumbering the pointers in the second half's errors."""
    first, second = halves
    errors = [*first["errors"]]
    for error in second["errors"]:
        steps = error["pointer"].split("/")
        if steps[1] in ("devices", "reminders"):
            steps[2] = str(int(steps[2]) + len(first[steps[1]]))
        errors.append(error | {"pointer": "/".join(steps)})
    outcomes = {kind: first[kind] + second[kind] for kind in ("devices", "reminders")}
    notes = first["notes"] + [note for note in second["notes"] if note not in first["notes"]]
    user = second if first["user"] == "rejected" else first
    history = first.get("history", {}) | second.get("history", {})
    return EntryResult(entry, user | outcomes | {"errors": errors, "notes": notes, "history": history})

"""Sends the history to the API: a reminder's answers, or a user's exported days, in requests of a bounded size."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, groupby
from typing import Any

from daybell.api.models.history_imports import MAX_ANSWERS, MAX_ENTRIES
from daybell.api.request import HISTORY_IMPORT, MAX_HISTORY_BYTES
from daybell.cli.client import ApiClient
from daybell.cli.importing.exported import history_line
from daybell.cli.importing.rejects_file import Reject
from daybell.cli.importing.staging import StagedHistory, Staging
from daybell.cli.importing.summary import Tally
from daybell.cli.importing.unsendable import why_unsendable
from daybell.cli.retries import PatientClient, detail_of, refusal
from daybell.domain.plain_words import MISSING
from daybell.importing.incoming import ImportOutcome
from daybell.importing.past.other_system import NO_REMINDER

_BODY_REFUSED = (400, 413, 422)
_NOT_STORED = ("no_user", "no_reminder")
_BYTES = MAX_HISTORY_BYTES // 2
"""Of the parts. An entry's other fields need room too."""
_PARTS = MAX_ANSWERS // 2


@dataclass
class _Entry:
    heading: dict[str, Any]
    parts: list[StagedHistory] = field(default_factory=list)
    size: int = 0
    has_more: bool = False

    @property
    def name(self) -> str | None:
        """The label or the title. An export's entry has neither."""
        return self.heading.get("label") or self.heading.get("title")

    def body(self) -> dict[str, Any]:
        given = [each.body for each in self.parts if each.body is not None]
        return self.heading | ({"answers": given, "hasMore": self.has_more} if self.name else {"days": given})


class HistoryUpload:
    def __init__(
        self,
        remote: ApiClient,
        staging: Staging,
        tally: Tally,
        advance: Callable[[int], None],
        *,
        dry_run: bool,
    ) -> None:
        self._remote, self._is_dry_run = PatientClient(remote), dry_run
        self._staging, self._tally, self._advance = staging, tally, advance
        self._unfinished: list[tuple[str, str]] = []

    def send(self, history: Iterable[StagedHistory]) -> None:
        """Takes them in the order of user, reminder and date. It also finishes what `note_lists` has noted."""
        batch: list[_Entry] = []
        unfinished, self._unfinished = self._unfinished, []
        for entry in chain(
            (_Entry({"userId": user, "label": label}) for user, label in unfinished), _entries(history)
        ):
            joined = [*batch, entry]
            size, parts = sum(each.size for each in joined), sum(len(each.parts) for each in joined)
            if batch and (size > _BYTES or parts > _PARTS or len(joined) > MAX_ENTRIES):
                self._send(batch)
                batch = []
            batch.append(entry)
        if batch:
            self._send(batch)

    def note_lists(self, user_id: str, by_label: dict[str, dict[str, Any]]) -> None:
        """Takes the results of a user's `done` and `skipped`. A mark that names no dose rejects no reminder."""
        for label, item in by_label.items():
            self._tally.add_history(user_id, label, item)
            for cause, same in groupby(sorted(error["detail"] for error in item["errors"])):
                self._tally.add_rejected_marks(user_id, label, len(list(same)), cause)
            if item["unfinished"]:
                self._unfinished.append((user_id, label))

    def _send(self, batch: Sequence[_Entry]) -> None:
        while batch:
            request = {"entries": [entry.body() for entry in batch], "dryRun": self._is_dry_run}
            answer = self._remote.call("POST", HISTORY_IMPORT, request)
            if answer.status in _BODY_REFUSED:
                return self._send_halves(batch, detail_of(answer.body))
            if not (isinstance(answer.body, dict) and "items" in answer.body):
                raise refusal(answer)
            results = list(zip(batch, answer.body["items"], strict=True))
            for entry, item in results:
                self._note(entry, item)
            batch = [_Entry(entry.heading) for entry, item in results if item["unfinished"]]
        return None

    def _send_halves(self, batch: Sequence[_Entry], detail: str) -> None:
        """Finds the part for which the API refuses a whole request."""
        entry = batch[0]
        if half := len(batch) // 2:
            self._send(batch[:half])
            self._send(batch[half:])
        elif half := len(entry.parts) // 2:
            self._send([replace(entry, parts=entry.parts[:half], has_more=True)])
            self._send([replace(entry, parts=entry.parts[half:])])
        else:
            cause = why_unsendable((), entry.body(), MAX_HISTORY_BYTES) or detail
            self._note(entry, {"errors": [{"pointer": "", "code": "", "detail": cause}]})
            if entry.name and not entry.has_more and entry.parts and not why_unsendable((), entry.heading):
                self._send([_Entry(entry.heading)])

    def _note(self, entry: _Entry, item: dict[str, Any]) -> None:
        parts = [each for each in entry.parts if each.body is not None]
        causes: defaultdict[int, list[str]] = defaultdict(list)
        for error in (item := self._as_after_the_users(entry, item) if self._is_dry_run else item)["errors"]:
            steps = error["pointer"].split("/")[1:]
            is_of_one = len(steps) > 1 and steps[0] in ("answers", "days")
            name = ".".join(steps[2:] if is_of_one else steps)
            detail = "missing" if error["detail"] == MISSING else error["detail"]
            for position in [int(steps[1])] if is_of_one else range(len(parts or entry.parts)):
                causes[position].append(f"{name}: {detail}" if name else detail)
        if item.get("isNew"):
            item = item | {"counts": {ImportOutcome.ADDED: len(parts) - len(causes)}}
        self._tally.add_history(entry.heading["userId"], entry.name, item)
        for position, own in causes.items():
            self._reject((parts or entry.parts)[position], "; ".join(own))
        self._advance(len(entry.parts))

    def _reject(self, part: StagedHistory, cause: str) -> None:
        self._tally.add_rejected_history()
        if part.row is None:
            day = part.body if isinstance(part.body, dict) else {}
            named = f"history of {day.get('label')} on {day.get('localDate')}" if day else "history"
            self._staging.reject(
                [Reject(part.line, f"{named}, {cause}", [history_line(part.heading, part.body)])]
            )
        else:
            self._staging.reject([Reject(part.line, cause, self._staging.cells_of(part.row))])

    def _as_after_the_users(self, entry: _Entry, item: dict[str, Any]) -> dict[str, Any]:
        """A dry run hasn't stored the file's users and reminders, so the API misses those that the file brings."""
        user_id, others = entry.heading["userId"], [e for e in item["errors"] if e["code"] not in _NOT_STORED]
        is_missed = others != item["errors"] or ImportOutcome.ERASED in item.get("counts", ())
        if not (is_missed and self._staging.was_accepted(user_id, None)):
            return item
        if self._staging.was_accepted(user_id, entry.name) or entry.name in self._default_labels:
            return {"errors": others, "isNew": True}
        return {"errors": [*others, {"pointer": "/label", "detail": NO_REMINDER}]}

    @cached_property
    def _default_labels(self) -> set[str]:
        answer = self._remote.call("GET", "/v1/admin/defaults")
        if not (isinstance(answer.body, dict) and "items" in answer.body):
            raise refusal(answer)
        return {each["label"] for each in answer.body["items"]}


def _entries(history: Iterable[StagedHistory]) -> Iterator[_Entry]:
    """A date's answers stay together if they can, so that they compete for its slots."""
    for heading, parts in groupby(history, lambda each: each.heading):
        size = len(json.dumps(heading))
        entry = _Entry(heading, size=size)
        for part in parts:
            is_full = entry.size + part.size > _BYTES or len(entry.parts) >= MAX_ANSWERS
            if entry.parts and (is_full or (len(entry.parts) >= _PARTS and part.day != entry.parts[-1].day)):
                yield replace(entry, has_more=True)
                entry = _Entry(heading, size=size)
            entry.parts.append(part)
            entry.size += part.size
        yield entry

"""Sends an export's templates, defaults and broadcasts to the API, one to a request."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from daybell.cli.client import ApiClient
from daybell.cli.importing.row import Row, SharedItem
from daybell.cli.importing.unsendable import why_unsendable
from daybell.cli.retries import PatientClient, detail_of, refusal
from daybell.domain.users.shared import SharedKind
from daybell.importing.incoming import ImportOutcome

_REFUSED = (400, 413, 422)


class SharedResult(NamedTuple):
    outcome: ImportOutcome
    detail: str | None


class SharedUpload:
    def __init__(self, remote: ApiClient, *, dry_run: bool) -> None:
        self._remote, self._is_dry_run = PatientClient(remote), dry_run
        self._unstored: list[Any] = []
        """The templates that a dry run would have added."""

    def send(self, item: SharedItem) -> SharedResult:
        body = item.body
        if cause := why_unsendable((), [item.name, body]):
            return SharedResult(ImportOutcome.REJECTED, cause)
        if isinstance(body, dict) and body.get("template") in self._unstored:
            body = body | {"template": None, "title": body["template"]}
        request = {"name": item.name, "body": body, "dryRun": self._is_dry_run}
        answer = self._remote.call("POST", f"/v1/admin/import/{item.kind}s", request)
        if answer.status in _REFUSED:
            return SharedResult(ImportOutcome.REJECTED, "; ".join(_causes(answer.body)))
        if not (isinstance(answer.body, dict) and "outcome" in answer.body):
            raise refusal(answer)
        outcome = ImportOutcome(answer.body["outcome"])
        if self._is_dry_run and (item.kind, outcome) == (SharedKind.TEMPLATE, ImportOutcome.ADDED):
            self._unstored.append(item.name)
        return SharedResult(outcome, answer.body["detail"])

    def with_stand_ins(self, rows: list[Row]) -> list[Row]:
        """A dry run stores no template, so a title stands in for each that it would have added."""
        for reminder in (each for row in rows for each in row.reminders) if self._unstored else ():
            if reminder.get(("template",)) in self._unstored:
                reminder["title",] = reminder.pop(("template",))
        return rows


def _causes(problem: Any) -> Iterator[str]:
    errors = problem.get("errors") if isinstance(problem, dict) else None
    for error in errors or [{"pointer": "", "detail": detail_of(problem)}]:
        field = error["pointer"].removeprefix("/body/").strip("/").replace("/", ".")
        yield f"{field}: {error['detail']}" if field else error["detail"]

"""Counts what an import did, and prints the summary."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from rich.console import Console
from rich.text import Text

from daybell.cli.common import out, printable
from daybell.cli.importing.row import SharedItem
from daybell.cli.reporting import print_heading, print_rows
from daybell.domain.record import Record
from daybell.importing.incoming import ImportNote, ImportOutcome
from daybell.operations.phrases import counted

SHOWN_REJECTS = 10

_KINDS = ("users", "devices", "reminders")
_OTHER_KINDS = ("history", "templates", "defaults", "broadcasts")
_MEANINGS = {
    ImportOutcome.KEPT: "Kept: Daybell keeps its own value. To take the file's, set it through the API.",
    ImportOutcome.ERASED: "Erased: these users were erased in Daybell. --restore-erased brings them back.",
}


class Tally:
    """Counts the outcomes in the API's answers."""

    def __init__(self) -> None:
        self._counts: dict[str, Counter[str]] = {kind: Counter() for kind in (*_KINDS, *_OTHER_KINDS)}
        self.held = self.unanswered = self.expired = 0
        self.notes: list[ImportNote] = []
        self.shared_notes: list[str] = []

    def add(self, item: dict[str, Any]) -> None:
        self._counts["users"][item["user"]] += 1
        self._counts["devices"].update(item["devices"])
        self._counts["reminders"].update(item["reminders"])
        self.held += item["held"]
        self.notes += map(ImportNote.model_validate, item["notes"])

    def add_history(self, user_id: str, name: str | None, item: dict[str, Any]) -> None:
        """`name` is the reminder's, and None for an export's days."""
        counts = item.get("counts", {})
        self._counts["history"].update(counts)
        self.unanswered += item.get("unanswered", 0)
        self.expired += item.get("expired", 0)
        subject, unit = (f"history of {name}", "answer") if name else ("history", "day")
        for outcome, what in ((ImportOutcome.UPDATED, "changed"), (ImportOutcome.KEPT, "set in Daybell")):
            if number := counts.get(outcome):
                detail = f"{subject}: {counted(number, unit)} {what}"
                self.notes.append(ImportNote(user_id=user_id, outcome=outcome, detail=detail))

    def add_rejected_history(self, number: int = 1) -> None:
        self._counts["history"][ImportOutcome.REJECTED] += number

    def add_rejected_marks(self, user_id: str, label: str, number: int, cause: str) -> None:
        self.add_rejected_history(number)
        detail = f"history of {label}: {counted(number, 'mark')} left out: {cause}"
        self.notes.append(ImportNote(user_id=user_id, outcome=ImportOutcome.REJECTED, detail=detail))

    def add_shared(self, item: SharedItem, outcome: ImportOutcome, detail: str | None) -> None:
        self._counts[f"{item.kind}s"][outcome] += 1
        if outcome in (ImportOutcome.UPDATED, ImportOutcome.KEPT):
            self.shared_notes.append(
                f"{outcome.capitalize():7}  {item.kind} {item.name}: {detail or 'changed'}"
            )

    def of(self, kind: str) -> dict[ImportOutcome, int]:
        return {outcome: self._counts[kind][outcome] for outcome in ImportOutcome}


class RejectedRow(Record):
    line: int
    cause: str


class Summary(Record):
    dry_run: bool
    send_from: datetime | None
    rows: int
    users: dict[ImportOutcome, int]
    devices: dict[ImportOutcome, int]
    reminders: dict[ImportOutcome, int]
    history: dict[ImportOutcome, int]
    """Another system's answers, and an export's days."""
    unanswered: int
    """The occurrences that were added as unanswered."""
    expired: int
    """The answers and days that are older than `answerRetentionDays`."""
    templates: dict[ImportOutcome, int]
    defaults: dict[ImportOutcome, int]
    broadcasts: dict[ImportOutcome, int]
    held: int
    notes: list[ImportNote]
    shared_notes: list[str]
    ignored_columns: list[str]
    read_as_empty: dict[str, int]
    """For each field, the cells that had a placeholder such as n/a."""
    rejected_rows: int
    first_rejected: list[RejectedRow]
    rejects_file: str | None


def show(summary: Summary, retry_command: str) -> None:
    """Prints the summary. `retry_command` is the command that imports the rejected rows once they are corrected."""
    rows = counted(summary.rows, "row")
    title = f"Dry run of {rows}: nothing was stored." if summary.dry_run else f"Read {rows}."
    out.print(Text(title, "bold"))
    shown = (*_KINDS, *(kind for kind in _OTHER_KINDS if any(getattr(summary, kind).values())))
    counts = [[kind.capitalize(), *getattr(summary, kind).values()] for kind in shown]
    print_rows(counts, ["", *(outcome.capitalize() for outcome in ImportOutcome)])
    for remark in _remarks(summary):
        out.print(printable(remark), soft_wrap=True)
    if summary.shared_notes:
        print_heading("For everyone")
        for note in summary.shared_notes:
            out.print(printable(f"  {note}"), soft_wrap=True)
    if summary.notes:
        print_heading("By user")
        print_notes(summary.notes, out)
    if summary.rejected_rows:
        if_truncated = (
            f", of which the first {SHOWN_REJECTS}" if summary.rejected_rows > SHOWN_REJECTS else ""
        )
        print_heading(f"Rejected: {counted(summary.rejected_rows, 'row')}{if_truncated}")
        print_rows(((row.line, row.cause) for row in summary.first_rejected), ["Line", "Cause"])
        advice = "They are in" if summary.dry_run else "Correct them in"
        out.print(printable(f"{advice} {summary.rejects_file}"), soft_wrap=True)
        if not summary.dry_run:
            out.print(printable(f"Then run: {retry_command}"), soft_wrap=True)


def print_notes(notes: Sequence[ImportNote], console: Console) -> None:
    """Prints every one, on a line that can be searched for. A table would be too slow for a large file."""
    for note in notes:
        print(printable(f"  {note.outcome.capitalize():7}  {note.user_id}  {note.detail}"), file=console.file)


def _remarks(summary: Summary) -> Iterator[str]:
    for outcome, meaning in _MEANINGS.items():
        if any(getattr(summary, kind)[outcome] for kind in (*_KINDS, *_OTHER_KINDS)):
            yield meaning
    yield from _remarks_on_history(summary)
    if summary.held:
        users = counted(summary.held, "user")
        yield f"Held: {users} whose opt-out can't be read, switched off until a row gives `enabled`."
    if summary.ignored_columns:
        yield f"Not read: {', '.join(summary.ignored_columns)}."
    if summary.read_as_empty:
        listed = ", ".join(
            f"{name} in {counted(rows, 'row')}" for name, rows in summary.read_as_empty.items()
        )
        yield f"Read as empty, for holding n/a, none or the like: {listed}."
    if summary.defaults[ImportOutcome.ADDED] or summary.broadcasts[ImportOutcome.ADDED]:
        yield "Defaults and broadcasts also reach the users who aren't in this file, from their own cutover or at once."
    if summary.send_from:
        yield f"Cutover: what is due before {summary.send_from:%Y-%m-%d %H:%M:%S} UTC isn't sent."
    elif any(getattr(summary, kind)[ImportOutcome.ADDED] for kind in _KINDS):
        yield "No --send-from: reminders ring at once, unless their user already has a cutover."


def _remarks_on_history(summary: Summary) -> Iterator[str]:
    if summary.unanswered:
        doses = counted(summary.unanswered, "occurrence")
        yield f"Unanswered: {doses} that had no answer in the history. None of them rings or is escalated."
    if summary.expired:
        yield f"Too old to store: {summary.expired:,} of the history. To keep them, raise answerRetentionDays."

"""The guards: each is a piece of the source, what takes its place, and the machine's rule that leans on it."""

from pathlib import Path
from typing import NamedTuple


class Cut(NamedTuple):
    file: str
    old: str
    new: str

    def applied(self, package: Path) -> str:
        """The file's source without the guard."""
        source = (package / self.file).read_text()
        if (count := source.count(self.old)) != 1:
            raise LookupError(
                f"{self.file} holds {self.old!r} {count} times: update benchmarks/guards/catalog.py"
            )
        return source.replace(self.old, self.new)


class Guard(NamedTuple):
    promise: str
    name: str
    cut: Cut
    rule: str
    """The search uses only this one, which saves time and leaves every check as it is."""


def _never(file: str, condition: str) -> Cut:
    return Cut(file, condition, "False")


def _without(file: str, code: str) -> Cut:
    return Cut(file, code, "")


def _skipping(file: str, statement: str) -> Cut:
    return Cut(file, statement, "pass")


_DECISION, _INTENT, _PLANNING = "domain/decision.py", "domain/intent.py", "domain/planning.py"
_TRANSITIONS = "domain/transitions.py"
_ACCOUNTS, _DELIVER, _REVIEW = "stages/accounts.py", "stages/deliver.py", "stages/review.py"
_MESSAGES, _TOKENS, _USERS = (f"adapters/mongo/{name}.py" for name in ("messages", "tokens", "users"))

GUARDS = (
    Guard(
        "P1", "not-before-it-is-due", _never(_DECISION, "now < message.due_at"), "deliver_every_frame_early"
    ),
    Guard(
        "P1",
        "late-limit",
        _never(_DECISION, "self.now > self.message.scheduled_at + self.reminder.late_limit"),
        "ring_slowly",
    ),
    Guard(
        "P1",
        "look-again-before-the-request",
        Cut(  # two checks that back each other up, so both go
            _DELIVER,
            "self._checked(batch) if run.clock.now() > outdated_at else batch",
            "[push._replace(expires_at=push.expires_at.replace(year=2100)) for push in batch]",
        ),
        "ring_slowly",
    ),
    Guard(
        "P1",
        "zone-at-send-time",
        Cut(_DECISION, "zone = intent.user.zone_of(reminder)", "zone = message.timezone"),
        "change_before_ringing",
    ),
    Guard("P1", "bring-forward", _never(_MESSAGES, "at > planned.scheduled_at"), "change_before_ringing"),
    Guard(
        "P1",
        "replan-after-postponing",
        _skipping(_REVIEW, "self._postponed.add(stored.user_id)"),
        "fly_on_while_postponed",
    ),
    Guard(
        "P1",
        "nothing-before-the-schedule",
        Cut(_PLANNING, "max(start, reminder.since)", "start"),
        "think_again_after_ringing",
    ),
    Guard(
        "P1",
        "nothing-before-the-device",
        Cut(_PLANNING, "device.active_since <= ringing.instant", "True"),
        "think_again_after_ringing",
    ),
    Guard(
        "P1",
        "snooze-keeps-its-instant",
        Cut(_DECISION, "if message.is_scheduled:", "if True:"),
        "sleep_through_a_snooze",
    ),
    Guard(
        "P2",
        "no-zone-in-the-id",
        Cut(_PLANNING, "user.id, device.device_id,", "user.id, device.device_id + user.zone_of(reminder),"),
        "change_after_ringing",
    ),
    Guard(
        "P2", "send-only-what-was-won", _without(_DELIVER, " if item.stored.id in won"), "race_for_the_claim"
    ),
    Guard(
        "P2",
        "transition-guards-attempts",
        _without(_MESSAGES, '"attempts": message.attempts,'),
        "race_for_the_claim",
    ),
    Guard(
        "P2",
        "transition-guards-claim",
        _without(_MESSAGES, '"claim": message.claim,'),
        "race_a_consumer_that_dies",
    ),
    Guard(
        "P2",
        "5xx-is-unconfirmed",
        Cut("adapters/expo.py", "not 400 <= response.status_code < 500", "response.status_code < 400"),
        "ring_while_expo_fails",
    ),
    Guard(
        "P2",
        "unconfirmed-is-not-resent",
        Cut(_DELIVER, "p.category.resend_unconfirmed", "True"),
        "ring_while_expo_fails",
    ),
    Guard(
        "P2",
        "abandoned-is-not-resent",
        Cut("stages/sweep.py", "resend=resend", "resend=True"),
        "race_a_consumer_that_dies",
    ),
    Guard(
        "P2",
        "two-resends-at-most",
        Cut(_TRANSITIONS, "timedelta(seconds=60))", "timedelta(seconds=20), timedelta(seconds=20))"),
        "race_for_the_claim",
    ),
    Guard(
        "P2",
        "moved-slot-has-rung",
        _never(_DECISION, "history.rang_at_another_time(self.reminder, message.local_date, message.slot)"),
        "think_again_after_ringing",
    ),
    Guard(
        "P2",
        "reinstall-has-rung",
        _never(_DECISION, "history.rang_before(message.occurrence, self.device.active_since)"),
        "change_after_ringing",
    ),
    Guard(
        "P3",
        "transition-guards-status",
        _without(_MESSAGES, '"status": message.status,'),
        "race_for_the_claim",
    ),
    Guard(
        "P3",
        "cursor-guards-revision",
        Cut(_USERS, '_among("revision", planned)', '{"_id": {"$in": list(planned)}}'),
        "plan_from_a_stale_user",
    ),
    Guard(
        "P3",
        "claim-outlasts-its-worker",
        Cut(_DELIVER, "self._run.deadline + _CLAIM_SLACK", "self._run.clock.now()"),
        "ring_slowly",
    ),
    Guard(
        "P3",
        "answer-outlasts-a-failover",
        Cut(
            _DELIVER, "not run.has_time(timedelta(seconds=run.settings.database_timeout_seconds + 1))", "True"
        ),
        "fail_around_the_request",
    ),
    Guard(
        "P3",
        "release-a-doubtful-claim",
        _skipping(
            _DELIVER,
            "self._persist([transitions.released(change.after, self._run.clock.now()) for change in claims])",
        ),
        "fail_around_the_request",
    ),
    Guard(
        "P3",
        "sweep-lost-frames",
        Cut("stages/sweep.py", "_overdue(run, Status.PENDING, started - GRACE)", "()"),
        "lose_the_broker",
    ),
    Guard(
        "P3",
        "sweep-abandoned-claims",
        Cut("stages/sweep.py", "_overdue(run, Status.SENDING, started)", "()"),
        "race_a_consumer_that_dies",
    ),
    Guard("P4", "opt-out", _never(_INTENT, "not self.wants(reminder)"), "change_before_ringing"),
    Guard(
        "P4",
        "removed-slot",
        _never(_DECISION, "message.slot not in schedule.slots_on(message.local_date)"),
        "change_before_ringing",
    ),
    Guard("P4", "logout", _without(_DECISION, " or not device.active"), "change_before_ringing"),
    Guard(
        "P4",
        "done",
        _never(_INTENT, "reminder.is_done(ringing.local_date, ringing.slot)"),
        "change_before_ringing",
    ),
    Guard(
        "P4",
        "quiet-hours",
        _never(_DECISION, "self.intent.is_quiet(self.reminder, self.now)"),
        "change_before_ringing",
    ),
    Guard(
        "P4",
        "safety-ignores-quiet-hours",
        _without(_INTENT, " or self._is_urgent(reminder)"),
        "change_before_ringing",
    ),
    Guard("P4", "daily-cap", _never(_DECISION, "len(counted) >= cap"), "race_for_the_cap"),
    Guard(
        "P4", "ledger-guards-stamp", _without(_USERS, ', "ledger.stamp": ledger.stamp'), "race_for_the_cap"
    ),
    Guard("P4", "discreet", _without(_DECISION, "user.discreet or "), "change_before_ringing"),
    Guard("P4", "wordings-rotate", Cut("domain/ledger.py", "own[-1].number + 1", "own[-1].number"), "calm"),
    Guard(
        "P4",
        "transition-guards-instant",
        _without(_MESSAGES, '"scheduledAt": message.scheduled_at,\n'),
        "race_for_the_claim",
    ),
    Guard(
        "P4",
        "decide-again-after-waiting",
        Cut(_REVIEW, "Ready(stored, push, self._now)", "Ready(stored, push, self._now.replace(year=2100))"),
        "wait_for_a_permit",
    ),
    Guard("P4", "edit-guards-revision", _without(_USERS, ', "revision": revision'), "write_twice_at_once"),
    Guard("P5", "one-owner-index", _without(_TOKENS, " unique=True,"), "log_in_twice_at_once"),
    Guard(
        "P5",
        "login-retries",
        Cut(_ACCOUNTS, "if run.db.devices.take_over(device):", "if [run.db.devices.take_over(device)]:"),
        "log_in_twice_at_once",
    ),
    Guard(
        "P5",
        "retire-on-a-receipt",
        _skipping("stages/receipts.py", "_retire(run, dead, Retirement.DEVICE_NOT_REGISTERED)"),
        "ring_a_broken_token",
    ),
    Guard(
        "P5",
        "spare-a-new-registration",
        _without(_TOKENS, '"lastSeenAt": {"$lte": message.sent_at},'),
        "ring_a_broken_token",
    ),
    Guard(
        "P5",
        "three-failures",
        Cut("domain/failures.py", ">= FAILURES_TO_RETIRE", ">= 1"),
        "ring_a_broken_token",
    ),
    Guard(
        "P5",
        "credentials-never-count",
        Cut("domain/failures.py", "message.reason in TOKEN_ERRORS", "message.reason"),
        "ring_a_broken_token",
    ),
    Guard(
        "P6",
        "erase-tokens",
        Cut(
            _ACCOUNTS, "run.db.devices.delete_of(user_id)\n    run.db.failure_counts", "run.db.failure_counts"
        ),
        "write_twice_at_once",
    ),
    Guard(
        "P6",
        "login-during-erasure",
        _skipping(_ACCOUNTS, "run.db.devices.delete_of(user_id)  # erased while we wrote"),
        "log_in_twice_at_once",
    ),
    Guard(
        "P6",
        "erase-messages",
        _skipping(_ACCOUNTS, "run.db.messages.delete_of(user_id)"),
        "leave_after_ringing",
    ),
    Guard(
        "P6",
        "delete-orphans",
        Cut(
            _REVIEW,
            "self._orphans.append(stored)",
            "self._changes.append(transitions.missed(stored, Reason.CANCELLED))",
        ),
        "plan_from_a_stale_user",
    ),
)

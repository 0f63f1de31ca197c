"""Every guard: the promise that it keeps, how to remove it, and the machine's rule that should then fail."""

from typing import NamedTuple

from trials.guards.operators import Operator, Remove, ReplaceIterable, ReplaceTest, ReplaceValue


class Guard(NamedTuple):
    promise: str
    id: str
    """As in the comment `# guard: <id>` on the line above it."""
    operator: Operator
    rule: str
    """The search builds its stories from this rule alone, which saves time. It still checks every promise."""
    marks: int = 1
    """How many places have the mark. Checks that back each other up share an id, and are removed together."""


_NEVER, _ALWAYS = ReplaceTest("False"), ReplaceTest("True")

GUARDS = (
    # On time
    Guard("P1", "not-before-it-is-due", _NEVER, "deliver_every_frame_early"),
    Guard("P1", "late-limit", _NEVER, "send_slowly"),
    Guard("P1", "look-again-before-the-request", _NEVER, "send_slowly", marks=2),
    Guard("P1", "zone-at-send-time", ReplaceValue("message.scheduled_at"), "change_before_ringing"),
    Guard("P1", "bring-forward", ReplaceValue("{}"), "change_before_ringing", marks=2),
    Guard("P1", "nothing-before-the-schedule", ReplaceValue("start"), "change_a_past_slot"),
    Guard("P1", "nothing-before-the-device", _NEVER, "change_a_past_slot"),
    Guard("P1", "snooze-keeps-its-instant", ReplaceTest("isinstance(content, Reminder)"), "snooze_and_wait"),
    # Once
    Guard(
        "P2",
        "no-zone-in-the-id",
        ReplaceValue("message_id(user.id, device_id + user.zone_of(reminder), occurrence)"),
        "change_after_ringing",
    ),
    Guard("P2", "send-only-what-was-won", _ALWAYS, "race_for_the_claim"),
    Guard("P2", "transition-guards-attempts", Remove(), "race_for_the_claim"),
    Guard("P2", "transition-guards-claim", Remove(), "race_a_consumer_that_dies"),
    Guard("P2", "5xx-is-unconfirmed", ReplaceTest("response.status_code < 400"), "send_while_expo_fails"),
    Guard("P2", "unconfirmed-is-not-resent", ReplaceValue("True"), "send_while_expo_fails"),
    Guard("P2", "abandoned-is-not-resent", ReplaceValue("True"), "race_a_consumer_that_dies"),
    Guard("P2", "two-resends-at-most", ReplaceValue("ORIGINAL[:1] * 3"), "race_for_the_claim"),
    Guard("P2", "moved-slot-has-rung", _NEVER, "move_a_slot_that_has_rung"),
    Guard("P2", "reinstall-has-rung", _NEVER, "reinstall_and_fly_west"),
    # Accounted for
    Guard("P3", "transition-guards-status", Remove(), "race_for_the_claim"),
    Guard("P3", "cursor-guards-revision", ReplaceValue("{'_id': ORIGINAL['_id']}"), "plan_from_a_stale_user"),
    Guard("P3", "claim-outlasts-its-worker", ReplaceValue("invocation.clock.now()"), "send_slowly"),
    Guard("P3", "answer-outlasts-a-failover", _ALWAYS, "fail_around_the_request"),
    Guard("P3", "release-a-doubtful-claim", Remove(), "fail_around_the_request"),
    Guard("P3", "sweep-lost-frames", _NEVER, "lose_the_broker"),
    Guard("P3", "sweep-abandoned-claims", ReplaceIterable("()"), "race_a_consumer_that_dies"),
    # Current intent
    Guard("P4", "opt-out", _NEVER, "change_before_ringing"),
    Guard("P4", "removed-slot", _NEVER, "change_before_ringing"),
    Guard("P4", "logout", _NEVER, "change_before_ringing"),
    Guard("P4", "done", _NEVER, "change_before_ringing"),
    Guard("P4", "quiet-hours", _NEVER, "change_before_ringing"),
    Guard("P4", "safety-ignores-quiet-hours", _NEVER, "change_before_ringing"),
    Guard("P4", "daily-cap", _NEVER, "race_for_the_cap"),
    Guard("P4", "send-state-guards-revision", Remove(), "race_for_the_cap"),
    Guard("P4", "discreet", ReplaceValue("False"), "change_before_ringing"),
    Guard("P4", "transition-guards-instant", Remove(), "race_for_the_claim"),
    Guard("P4", "decide-again-after-waiting", _NEVER, "change_while_waiting_for_a_permit", marks=2),
    Guard("P4", "edit-guards-revision", Remove(), "write_twice_at_once"),
    Guard("P4", "hold-in-a-pause", _NEVER, "pause_and_resume"),
    Guard("P4", "drop-what-was-held", _NEVER, "pause_and_resume"),
    # No dose given up
    Guard("P7", "second-chance", _NEVER, "bring_back_what_was_skipped"),
    Guard("P7", "transition-guards-reconsidering", _NEVER, "undo_while_being_skipped"),
    Guard("P7", "jumped-dose-rings", ReplaceValue("None"), "fly_east_over_a_dose"),
    Guard("P7", "keep-doses-apart", _NEVER, "fly_east_over_a_dose"),
    Guard("P7", "release-what-was-held", Remove(), "pause_and_resume", marks=2),
    Guard("P7", "sweep-finishes-a-resume", Remove(), "resume_while_being_held"),
    # The loop
    Guard("P1", "only-the-latest-follow-up", _NEVER, "change_between_review_and_send"),
    Guard("P1", "review-guards-revision", Remove(), "race_the_review"),
    Guard("P3", "keep-what-the-bus-refused", ReplaceValue("list(stored)"), "publish_twice_at_once"),
    Guard("P3", "sweep-events", Remove(), "change_between_steps"),
    Guard("P4", "watch-reads-the-answer", ReplaceValue("True"), "change_between_steps"),
    Guard("P4", "decision-reads-the-watch", _NEVER, "change_between_review_and_send"),
    Guard("P4", "unwanted-is-not-pursued", ReplaceValue("True"), "begin_next_dose"),
    Guard("P7", "wake-after-an-edit", Remove(), "change_between_steps"),
    Guard("P7", "sweep-lost-watches", Remove(), "go_down"),
    Guard("P7", "nothing-before-the-ring", _NEVER, "ring_at_another_time"),
    Guard("P7", "undo-revives-the-escalation", _NEVER, "undo_after_the_escalation_was_due"),
    Guard("P7", "undo-revives-the-alert", _NEVER, "join_two_alerts"),
    Guard("P7", "decide-a-joined-alert-again", ReplaceValue("inserted"), "join_two_alerts"),
    Guard("P2", "one-more-escalation", _NEVER, "undo_around_the_all_clear"),
    Guard("P3", "answer-wakes-the-watch", ReplaceValue("[]"), "answer_the_alert"),
    Guard("P3", "look-for-a-late-answer", ReplaceValue("watch"), "answer_the_alert"),
    Guard("P4", "no-all-clear-for-the-giver", ReplaceValue("True"), "answer_the_alert"),
    Guard("P4", "all-clear-reads-the-answers", _NEVER, "undo_around_the_all_clear"),
    Guard("P7", "wait-for-a-push-to-end", ReplaceValue("None"), "undo_around_the_all_clear"),
    # Defaults and broadcasts
    Guard(
        "P1",
        "new-schedule-waits-for-its-date",
        ReplaceValue("phased(reminder.schedule, (), starts_on, reminder.timezone or zone)"),
        "move_the_default",
    ),
    Guard("P2", "default-made-again-is-an-edit", ReplaceValue("NO_PUSHES"), "make_the_default_again"),
    Guard(
        "P2",
        "no-zone-in-a-broadcasts-id",
        ReplaceValue("request.message_id(device.device_id + zone)"),
        "travel_around_a_broadcast",
    ),
    Guard(
        "P3",
        "record-the-version-that-was-read",
        ReplaceValue("_stored(self._shared.get().version)"),
        "race_two_creators",
    ),
    # Live devices
    Guard("P5", "one-owner-index", Remove(), "log_in_twice_at_once"),
    Guard("P5", "login-retries", _ALWAYS, "log_in_twice_at_once"),
    Guard("P5", "retire-on-a-receipt", Remove(), "send_to_a_broken_token"),
    Guard("P5", "spare-a-new-registration", Remove(), "send_to_a_broken_token"),
    Guard("P5", "three-failures", ReplaceValue("failures >= 1"), "send_to_a_broken_token"),
    Guard("P5", "credentials-never-count", ReplaceTest("message.reason"), "keep_a_token_broken"),
    # Private
    Guard("P6", "erase-tokens", Remove(), "write_twice_at_once"),
    Guard("P6", "login-during-erasure", Remove(), "log_in_twice_at_once"),
    Guard("P6", "erase-messages", Remove(), "erase_after_ringing"),
)

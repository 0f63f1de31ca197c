"""What a message records of its push, whether a provider gets that or the device rings it as an alarm."""

from typing import Any

from daybell.domain.messages.kinds import Kind
from daybell.domain.messages.transitions import UNGROUPED
from daybell.domain.sending.notification import Push


def text_of(push: Push) -> dict[str, Any]:
    """The history reads what an occurrence's first push showed. An unconfirmed attempt may have been that push."""
    is_first = push.message.kind is Kind.REMINDER and not push.message.unconfirmed
    is_kept = is_first and (push.shown or push.message.shown)
    return {"wording": push.notification.text.wording} | ({"shown": push.shown} if is_kept else {})


def membership_of(push: Push) -> dict[str, Any]:
    if not push.group:
        former = UNGROUPED if push.message.group or push.message.lead_id else {}
        return former | ({"stands_apart": True} if push.stands_apart else {})
    return {
        "group": push.group,
        "labels": tuple(each.message.label for each in push.members),
        "rider_ids": tuple(each.message.id for each in push.riders) or None,
        "lead_id": None,
    }

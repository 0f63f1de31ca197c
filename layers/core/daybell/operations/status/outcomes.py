"""Sums up what happened to a set of messages: their statuses, lateness, receipts and opens."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Self

from pydantic import Field

from daybell.domain.history.engagement import OWN_TEXT
from daybell.domain.messages.message import Message, Status
from daybell.domain.providers import ON_THE_DEVICE, ProviderName
from daybell.domain.record import Record


class OutcomeCount(Record):
    category: str
    status: Status
    reason: str | None
    count: int


class Lateness(Record):
    """Seconds from a push's scheduled time to the request that a provider accepted. Broadcasts don't count."""

    p50: float
    p99: float
    max: float


class Wording(Record):
    wording: str = Field(description=f"`{OWN_TEXT}` for reminders that have no template.")
    sent: int
    opened: int


class Outcomes(Record):
    messages: int
    counts: list[OutcomeCount]
    lateness: Lateness | None
    receipts: dict[str, int] = Field(
        description="The pushes that Expo accepted, by `ok`, `error`, `unknown` or `awaited`."
    )
    wordings: list[Wording]
    kinds: dict[str, int] = Field({}, description="Accepted pushes by `kind`.")
    providers: dict[str, int] = Field({}, description="Accepted pushes by `provider`.")
    phone_alarms: int = Field(
        0, description="Those that needed no push, as their device held them as alarms."
    )

    @classmethod
    def of(cls, messages: Sequence[Message]) -> Self:
        """Each of a group's members has a message. Their push counts once."""
        accepted = [message for message in messages if message.ticket and not message.lead_id]
        alarms = [each for each in messages if each.provider == ON_THE_DEVICE and not each.lead_id]
        return cls(
            messages=len(messages),
            counts=_counts(messages),
            lateness=_lateness([message for message in accepted if not message.is_of_a_broadcast]),
            receipts=Counter(m.receipt or "awaited" for m in accepted if m.provider is ProviderName.EXPO),
            providers=Counter(str(message.provider) for message in accepted if message.provider),
            kinds=Counter(message.kind.value for message in accepted),
            wordings=_wordings(
                [message for message in (*accepted, *alarms) if message.status is Status.SUCCESS]
            ),
            phone_alarms=len(alarms),
        )


def _counts(messages: Sequence[Message]) -> list[OutcomeCount]:
    counts = Counter((message.category, message.status, message.reason) for message in messages)
    outcomes = [
        OutcomeCount(category=category, status=status, reason=reason, count=count)
        for (category, status, reason), count in counts.items()
    ]
    return sorted(
        outcomes, key=lambda found: (found.category, -found.count, found.status, found.reason or "")
    )


def _lateness(accepted: Sequence[Message]) -> Lateness | None:
    seconds = sorted((m.sent_at - m.scheduled_at).total_seconds() for m in accepted if m.sent_at)
    if not seconds:
        return None
    p50, p99 = (seconds[math.ceil(share * len(seconds)) - 1] for share in (0.5, 0.99))
    return Lateness(p50=p50, p99=p99, max=seconds[-1])


def _wordings(sent: Sequence[Message]) -> list[Wording]:
    totals = Counter(message.wording or OWN_TEXT for message in sent)
    opens = Counter(message.wording or OWN_TEXT for message in sent if message.opened_at)
    return [Wording(wording=name, sent=totals[name], opened=opens[name]) for name in sorted(totals)]

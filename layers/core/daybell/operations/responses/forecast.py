"""A page of the forecast."""

from pydantic import Field

from daybell.domain.providers import ProviderName
from daybell.domain.record import Instant, Record
from daybell.operations.forecast.predict_lateness import Load
from daybell.operations.forecast.unanswered import IfUnanswered


class Rate(Record):
    rate_limit: int
    pushes_per_second: float


class ForecastPage(Record):
    start: Instant = Field(description="Pass it back, so that every page covers the same 24 hours.")
    cursor: str | None = Field(
        description="Pass it back for the next page. Null on the last, and on a sample."
    )
    users: int = Field(description="How many this page read, the unreadable included.")
    unreadable: int
    total_users: int
    rate_limit: int
    pushes_per_second: float = Field(description="The rate at which a backlog really drains.")
    direct: dict[ProviderName, Rate] = Field(
        {},
        description="The two above are Expo's. These are the same for each direct provider that is configured.",
    )
    loads: list[Load]
    if_unanswered: IfUnanswered = Field(default_factory=IfUnanswered)
    phone_alarms: int = Field(0, description="Rings that devices hold as alarms. They are in no load.")

    @property
    def direct_rates(self) -> dict[ProviderName, float]:
        return {name: rate.pushes_per_second for name, rate in self.direct.items()}

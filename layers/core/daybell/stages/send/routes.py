"""A route is a provider with its own circuit breaker and its own rate limit."""

from typing import NamedTuple

from daybell.adapters.push.provider import Provider
from daybell.domain.providers import ProviderName
from daybell.domain.sending.rate_limit import Pace, RateLimit
from daybell.stages.invocation import Invocation
from daybell.stages.send.circuit_breaker import CircuitBreaker
from daybell.stages.send.paced_permits import PacedPermits
from daybell.stages.send.permits import Permits


class Route(NamedTuple):
    provider: Provider
    breaker: CircuitBreaker
    permits: Permits | PacedPermits


def routes_of(invocation: Invocation) -> dict[ProviderName, Route]:
    return {
        name: Route(provider, CircuitBreaker(invocation, provider), _permits(invocation, provider.rate_limit))
        for name, provider in invocation.providers.items()
    }


def _permits(invocation: Invocation, limit: RateLimit | Pace) -> Permits | PacedPermits:
    return PacedPermits(invocation, limit) if isinstance(limit, Pace) else Permits(invocation, limit)

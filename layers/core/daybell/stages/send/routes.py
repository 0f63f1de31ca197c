"""A route is a provider with its own circuit breaker and its own rate limit."""

from typing import NamedTuple

from daybell.adapters.push.provider import Provider
from daybell.domain.providers import ProviderName
from daybell.stages.invocation import Invocation
from daybell.stages.send.circuit_breaker import CircuitBreaker
from daybell.stages.send.permits import Permits


class Route(NamedTuple):
    provider: Provider
    breaker: CircuitBreaker
    permits: Permits


def routes_of(invocation: Invocation) -> dict[ProviderName, Route]:
    return {
        name: Route(provider, CircuitBreaker(invocation, provider), Permits(invocation, provider.rate_limit))
        for name, provider in invocation.providers.items()
    }

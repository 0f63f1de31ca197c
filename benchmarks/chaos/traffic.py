"""Who is to be reminded during the run, and what is wrong with some of them. All of it follows from the seed."""

import random
from dataclasses import dataclass
from datetime import datetime, timedelta

from benchmarks.population import Daily, Person
from daybell.local.sandbox import Sandbox

_WAVE = timedelta(seconds=2)
_CATEGORIES = {
    "meal": 40,
    "mood": 15,
    "activity": 10,
    "hydration": 10,
    "sleep": 10,
    "reminder": 5,
    "safety": 10,
}


@dataclass(frozen=True)
class Traffic:
    people: list[Person]
    uninstalled: set[str]
    """Tokens that Expo calls dead, in the ticket or in the receipt."""
    foreign: set[str]
    """Tokens of another Expo project. They spoil a request, and must still get their pushes."""
    invalid: set[str]
    """Tokens whose every push fails validation, and takes its request with it."""
    opt_outs: list[tuple[datetime, Person]]
    """Each a few seconds before one of the person's reminders is due."""

    def tell(self, sandbox: Sandbox) -> None:
        for number, token in enumerate(sorted(self.uninstalled)):
            sandbox.uninstall(token, at_once=number % 2 == 0)
        for token in self.foreign:
            sandbox.set_project(token, "@another/app")
        for token in self.invalid:
            sandbox.reject(token)


def make_traffic(chance: random.Random, users: int, start: datetime, span: timedelta) -> Traffic:
    """A wave every two seconds, and every fifteenth ten times the size, so that requests of 100 occur."""
    waves = [start + number * _WAVE for number in range(span // _WAVE)]
    sizes = [10 if number % 15 == 0 else 1 for number in range(len(waves))]

    def daily(label: str) -> Daily:
        category = chance.choices(list(_CATEGORIES), list(_CATEGORIES.values()))[0]
        return Daily(label, category, chance.choices(waves, sizes)[0], chance.choice([None, "lunch"]))

    people = [Person(n, (daily("first"), daily("second")), 1 + (chance.random() < 0.1)) for n in range(users)]
    drawn = iter(chance.sample(people, users))

    def some(share: float) -> list[Person]:
        return [next(drawn) for _ in range(max(1, round(share * users)))]

    uninstalled, foreign, invalid = ({p.tokens[0] for p in some(share)} for share in (0.01, 0.002, 0.001))
    opt_outs = [(p.reminders[0].instant - timedelta(seconds=chance.randint(2, 20)), p) for p in some(0.02)]
    return Traffic(people, uninstalled, foreign, invalid, sorted(opt_outs))

"""Plays a few stories. For a long run: `DAYBELL_EXAMPLES=1000 pytest tests/machine`."""

import os

import pytest

from tests.machine.search import LOOP_RULES, RULES, SHARED_RULES, STEPS, Search

EXAMPLES = int(os.environ.get("DAYBELL_EXAMPLES", "6"))
_LOOP_STEPS = 10
"""Fewer, as many of its rules play a whole dose."""
_SHARED_STEPS = 6


@pytest.mark.parametrize(
    ("rules", "steps"),
    [(RULES, STEPS), (LOOP_RULES, _LOOP_STEPS), (SHARED_RULES, _SHARED_STEPS)],
    ids=["pipeline", "loop", "shared"],
)
def test_every_promise_holds_in_every_story(mongo, database_name, rules, steps):
    search = Search(mongo.uri, database_name, rules, steps)

    search.explore(EXAMPLES, seed=1)

    assert search.unexpected_errors == []
    assert search.push_count > EXAMPLES

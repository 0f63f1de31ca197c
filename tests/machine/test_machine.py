"""Plays a few stories. For a long run: `DAYBELL_EXAMPLES=1000 pytest tests/machine`."""

import os

import pytest

from tests.machine.search import LOOP_RULES, RULES, Search

EXAMPLES = int(os.environ.get("DAYBELL_EXAMPLES", "8"))


@pytest.mark.parametrize("rules", [RULES, LOOP_RULES], ids=["pipeline", "loop"])
def test_every_promise_holds_in_every_story(mongo, database_name, rules):
    search = Search(mongo.uri, database_name, rules)

    search.explore(EXAMPLES, seed=1)

    assert search.unexpected_errors == []
    assert search.push_count > EXAMPLES

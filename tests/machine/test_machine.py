"""Plays a few stories. For a long run: `DAYBELL_EXAMPLES=1000 pytest tests/machine`."""

import os

from tests.machine.search import Search

EXAMPLES = int(os.environ.get("DAYBELL_EXAMPLES", "15"))


def test_every_promise_holds_in_every_story(mongo, database_name):
    search = Search(mongo.uri, database_name)

    search.explore(EXAMPLES, seed=1)

    assert search.unexpected_errors == []
    assert search.push_count > EXAMPLES

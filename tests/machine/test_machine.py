"""The quick run. `DAYBELL_EXAMPLES=1000 pytest tests/machine` is a long one."""

import ast
import os
from pathlib import Path

import pytest

import daybell
from benchmarks.guards.catalog import GUARDS
from tests.machine.search import RULES, Search

EXAMPLES = int(os.environ.get("DAYBELL_EXAMPLES", "15"))


def test_every_promise_holds_in_every_story(mongo, database_name):
    search = Search(mongo.uri, database_name)

    search.explore(EXAMPLES, seeded=1)

    assert search.pushes > EXAMPLES


@pytest.mark.parametrize("guard", GUARDS, ids=lambda guard: guard.name)
def test_make_guards_can_still_find_the_guard(guard):
    assert ast.parse(guard.cut.applied(Path(daybell.__file__).parent))
    assert guard.rule in RULES

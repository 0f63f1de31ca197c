"""Runs a state machine. As a program, it prints what it found as JSON, for `make guards`."""

import json
import logging
import re
import sys
from contextlib import suppress
from functools import partial

import hypothesis
from hypothesis import HealthCheck, Phase, reproduce_failure, settings
from hypothesis.errors import DidNotReproduce
from hypothesis.stateful import run_state_machine_as_test

import daybell
from daybell.local.aws.runtime import keep_stdout_clear, stay_offline
from daybell.telemetry import logger
from tests.machine.loop_machine import LoopMachine
from tests.machine.loop_rig import new_world
from tests.machine.machine import Machine
from tests.machine.safety import BrokenPromiseError
from tests.machine.shared_machine import SHARED_START, SharedMachine
from tests.machine.strategies import START
from tests.world import World

STEPS = 15
RULES, LOOP_RULES, SHARED_RULES = (
    {rule.function.__name__ for rule in each.setup_state().rules}
    for each in (Machine, LoopMachine, SharedMachine)
)

_SETTINGS = {"database_timeout_seconds": 10}
"""Leaves a consumer that has stalled for a minute the time to go on and send."""

_MACHINES = (
    (Machine, RULES, partial(World, start=START, **_SETTINGS)),
    (LoopMachine, LOOP_RULES, new_world),
    (SharedMachine, SHARED_RULES, partial(World, start=SHARED_START)),
)


class Search:
    """Plays stories, each of up to `steps` of one machine's `rules`, and keeps the world of each."""

    def __init__(self, uri, database, rules=RULES, steps=STEPS):
        machine, known, make_world = max(_MACHINES, key=lambda each: len(each[1] & set(rules)))
        if unknown := set(rules) - known:
            raise LookupError(f"the machine has no rule {', '.join(sorted(unknown))}")
        self._new_world = partial(make_world, uri, database=database)
        self._machine = type("Machine", (machine,), dict.fromkeys(known - set(rules)))
        self._steps = steps
        self.worlds = []
        self.unexpected_errors = []
        """The exceptions that Daybell caught and logged without expecting them, such as a NameError."""

    @property
    def push_count(self):
        return sum(len(world.sandbox.accepted) for world in self.worlds)

    def explore(self, examples, seed):
        self._run(hypothesis.seed(seed), examples)

    def replay(self, story):
        """Plays one story again. `story` is the blob that Hypothesis printed for `reproduce_failure`."""
        with suppress(DidNotReproduce):
            self._run(reproduce_failure(hypothesis.__version__, story.encode()), 1)

    def _run(self, choose_stories, examples):
        @choose_stories
        def machine():
            self.worlds.append(self._new_world())
            return self._machine(self.worlds[-1])

        options = settings(
            max_examples=examples,
            stateful_step_count=self._steps,
            phases=[Phase.generate],  # Shrinking would take many minutes.
            report_multiple_bugs=False,
            print_blob=True,
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        )
        logger.addFilter(self._note_unexpected_error)
        try:
            run_state_machine_as_test(machine, settings=options)
        finally:
            logger.removeFilter(self._note_unexpected_error)

    def _note_unexpected_error(self, record):
        if stack := getattr(record, "stack", None):  # Only `log_crash` logs one.
            self.unexpected_errors.append(f"{record.error} at {stack[-1]}")
        return True


def main(uri, database, rules, steps, examples, seed, story=None):
    stay_offline()
    keep_stdout_clear()
    logger.setLevel(logging.ERROR)
    search, found = Search(uri, database, rules, steps), {}
    try:
        search.replay(story) if story else search.explore(examples, seed)
    except BrokenPromiseError as error:
        notes = "\n".join(getattr(error, "__notes__", ()))
        print(*error.args, notes, sep="\n", file=sys.stderr)
        found = {
            "check": error.args[0],
            "story": story or re.search(r"reproduce_failure\(.*b'(.*)'", notes)[1],
        }
        search.worlds.pop()  # Hypothesis plays a failing story a second time.
    except Exception:
        if not search.unexpected_errors:  # Otherwise they are the cause, and the report below names them.
            raise
    found |= {"examples": len(search.worlds), "unexpected_errors": search.unexpected_errors}
    print(json.dumps({"package": daybell.__file__} | found))


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))

"""Keeps garbage collection out of a cold start. It imports nothing else, so that a handler can use it first."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def starting_up() -> Iterator[None]:
    """For importing modules and building clients. They live as long as the process, so no collection looks at them."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if was_enabled:
            gc.enable()

"""Overlaps a stage's writes with its next read."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager


@contextmanager
def one_behind() -> Iterator[Callable[[Callable[[], None]], None]]:
    """Yields a function that starts a job in another thread, once the job before it has ended.

    A job's error is raised by the next call, or at the end of the block.
    """
    running: list[Future[None]] = []

    def finish() -> None:
        if running:
            running.pop().result()

    def start(job: Callable[[], None]) -> None:
        finish()
        running.append(pool.submit(job))

    with ThreadPoolExecutor(1) as pool:
        yield start
        finish()

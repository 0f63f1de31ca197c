"""Overlaps a stage's jobs, so that Python works on one while MongoDB works on another."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager


@contextmanager
def overlapping(most: int) -> Iterator[Callable[[Callable[[], None]], None]]:
    """Yields a function that starts a job in another thread. When that returns, all but the last `most` have ended.

    A job's error is raised by a later call, or at the end of the block.
    """
    running: deque[Future[None]] = deque()

    def start(job: Callable[[], None]) -> None:
        while running and (len(running) == most or running[0].done()):
            running.popleft().result()
        running.append(pool.submit(job))

    with ThreadPoolExecutor(most) as pool:
        yield start
        for job in running:
            job.result()

"""The progress bar of a long command. It is shown only on a terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.progress import MofNCompleteColumn, Progress

from daybell.cli.common import err


def progress_bar() -> Progress:
    columns = [*Progress.get_default_columns(), MofNCompleteColumn()]
    return Progress(*columns, console=err, transient=True, disable=not err.is_terminal)


@contextmanager
def progress_of(work: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function to call with how much is done, and of how much."""
    with progress_bar() as progress:
        task = progress.add_task(work, visible=False)
        yield lambda done, total: progress.update(task, completed=done, total=total, visible=True)

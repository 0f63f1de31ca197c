"""The progress bar of a long command. It is shown only on a terminal."""

from rich.progress import MofNCompleteColumn, Progress

from daybell.cli.common import err


def progress_bar() -> Progress:
    columns = [*Progress.get_default_columns(), MofNCompleteColumn()]
    return Progress(*columns, console=err, transient=True, disable=not err.is_terminal)

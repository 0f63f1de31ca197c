"""Turns the error that ended a command into a message and an exit code."""

import sys
from typing import NoReturn

from daybell.cli.common import CommandError, Exit, err, printable
from daybell.domain.errors import ConfigError, UnavailableError
from daybell.local.servers import ServerError
from daybell.operations.remote import ApiError

_EXIT_BY_PROBLEM_STATUS: dict[int | None, Exit] = {
    404: Exit.FINDINGS,
    400: Exit.BAD_INPUT,
    409: Exit.BAD_INPUT,
    413: Exit.BAD_INPUT,
    422: Exit.BAD_INPUT,
}


def exit_if_expected(error: Exception) -> None:
    """Returns only for a bug, whose traceback the caller lets through."""
    match error:
        case CommandError():
            _fail(error, error.code)
        case ApiError():
            _fail(error, _EXIT_BY_PROBLEM_STATUS.get(error.problem_status, Exit.UNAVAILABLE))
        case ConfigError():
            _fail(error, Exit.BAD_INPUT)
        case ServerError() | UnavailableError():
            _fail(error, Exit.UNAVAILABLE)
        case OSError() if error.filename is not None:
            _fail(CommandError(f"{error.filename}: {error.strerror}"), Exit.BAD_INPUT)


def _fail(error: Exception, code: Exit) -> NoReturn:
    err.print("\n".join(map(printable, f"daybell: {error}".splitlines())), soft_wrap=True)
    sys.exit(code)

"""What can go wrong, in words that are safe to log and to show."""

from pydantic import ValidationError


class RefusedError(ValueError):
    """A value that breaks a rule. `pointer` is a JSON Pointer to it, where the rule knows."""

    def __init__(self, code: str, detail: str, pointer: str = "") -> None:
        super().__init__(detail)
        self.code = code
        self.pointer = pointer


class NotFoundError(Exception):
    pass


class AlreadyExistsError(Exception):
    pass


class UnavailableError(Exception):
    """A service didn't answer in time. A write that raises this may still have been stored."""


class CorruptError(Exception):
    """A stored document that can't be read."""


class ConfigError(Exception):
    """A setting or the configuration file is wrong; the message names which part."""


def summarize(error: ValidationError) -> str:
    """One line that names each bad field and the cause."""
    return "; ".join(
        ": ".join(filter(None, [".".join(map(str, e["loc"])), e["msg"].removeprefix("Value error, ")]))
        for e in error.errors()
    )


def json_pointer(*path: str | int) -> str:
    return "".join("/" + str(part).replace("~", "~0").replace("/", "~1") for part in path)

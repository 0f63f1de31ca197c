"""Daybell's exceptions. Their messages never quote a user's text or a token, so they are safe to log and show."""

from datetime import timedelta


class RefusedError(ValueError):
    """An input value breaks a rule. `pointer` is a JSON Pointer to the value, if the rule knows its place."""

    def __init__(self, code: str, detail: str, pointer: str = "") -> None:
        super().__init__(detail)
        self.code = code
        self.pointer = pointer


class LimitReachedError(Exception):
    """A user has made as many requests of one kind as a limit allows. The next is allowed after `wait`."""

    def __init__(self, code: str, detail: str, wait: timedelta) -> None:
        super().__init__(detail)
        self.code = code
        self.wait = wait


class NotFoundError(Exception):
    pass


class NoAccessError(NotFoundError):
    """A caregiver is refused. It has one text, so that it doesn't tell whether a user or a label exists."""

    def __init__(self) -> None:
        super().__init__(
            "there is no such patient or occurrence, or the link to the patient doesn't allow this"
        )


class ForbiddenError(Exception):
    """Only the backend may do this, and the app has asked."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(detail)
        self.code = code


class AlreadyExistsError(Exception):
    pass


class ConflictError(Exception):
    """The request is valid, but what is stored doesn't allow it."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(detail)
        self.code = code


class NotLoggedInError(ConflictError):
    """A registration from the background would bring back a device that was logged out or erased."""

    def __init__(self) -> None:
        super().__init__("not_logged_in", "the device isn't logged in, so register it without `background`")


class OutdatedSequenceError(Exception):
    """A device's report of its alarms was overtaken by a later one, which has this `sequence`."""

    def __init__(self, sequence: int) -> None:
        super().__init__(f"a later report is stored, with the sequence {sequence}; continue from that")
        self.sequence = sequence


class StaleError(Exception):
    """An `If-Match` names a version that has since been changed or deleted."""


class UnavailableError(Exception):
    """A service didn't answer in time. A write that raises this may still have been stored."""


class WrongFormatError(UnavailableError):
    """This code can't work on the database: it isn't set up yet, or a later release has upgraded it."""


class CorruptError(Exception):
    """A stored record can't be read. `kind` says which, such as a user or a device."""

    def __init__(self, detail: str, kind: str = "record") -> None:
        super().__init__(detail)
        self.kind = kind


class UnreadablePausesError(CorruptError):
    """The document that holds the pauses can't be read, so nothing may be sent."""


class ConfigError(Exception):
    """A setting or the configuration file is wrong; the message names which part."""


def json_pointer(*path: str | int) -> str:
    return "".join("/" + str(part).replace("~", "~0").replace("/", "~1") for part in path)

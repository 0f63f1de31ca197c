"""Says how a user's reminders relate to the defaults, and why they lack one."""

from collections.abc import Container, Iterator

from daybell.operations.remote import Remote, parse
from daybell.operations.responses.defaults import Defaults, DefaultView
from daybell.views import ReminderView, UserView


def read_defaults(remote: Remote) -> dict[str, DefaultView]:
    """Returns none if the request is refused, as the backend's IAM policy doesn't allow /v1/admin."""
    status, body = remote.call("GET", "/v1/admin/defaults")
    return {each.label: each for each in parse(Defaults, body).items} if status < 300 else {}


def origin_of(reminder: ReminderView, defaults: Container[str]) -> str | None:
    if reminder.source == "own":
        return "The user's own, in place of the default." if reminder.label in defaults else None
    return (
        f"A default, with the user's own {', '.join(reminder.overridden)}."
        if reminder.overridden
        else "A default."
    )


def lacking_defaults(
    defaults: dict[str, DefaultView], user: UserView, labels: Container[str], groups: Container[str]
) -> Iterator[tuple[DefaultView, str]]:
    """Yields each default whose label the user has no reminder with, and why."""
    for default in (each for each in defaults.values() if each.label not in labels):
        if default.label in groups:
            yield default, "A default, which gives way to the user's group of that name."
        elif default.tag and default.tag not in user.tags:
            yield default, f"A default for the tag {default.tag}, which the user lacks."
        elif not user.timezone:
            yield default, "A default, which applies once the user has a time zone."
        else:
            yield default, "A default that the user has removed."

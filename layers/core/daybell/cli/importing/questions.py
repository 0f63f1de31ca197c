"""Stops an import whose columns could switch off the wrong thing, and asks what they mean."""

from collections.abc import Sequence

from daybell.cli.common import CommandError
from daybell.cli.importing.devices import main_token
from daybell.cli.importing.fields import Values
from daybell.cli.importing.row import Row


def check_switches(rows: Sequence[Row]) -> None:
    """Takes one user's rows. A column such as `active` is the device's, unless it could as well be another's.

    Beside a reminder, `no` may mean that the drug was stopped. It doesn't if the column stands among the device's,
    or if the same reminder is also on an active row, as in a table that joins each reminder with each phone.
    """
    on = [row for row in rows if row.reminders and not row.vague_switch]
    labels = {_label(reminder) for row in on for reminder in row.reminders}
    active = {
        _token(device): row for row in on for device in row.devices if device.get(("active",), True) is True
    }
    for row in rows:
        if not (name := row.vague_switch):
            continue
        if row.is_a_user or not (row.devices or row.reminders):
            raise _question(row, name, "could switch off the user or a device", "userEnabled")
        if not row.reminders:
            continue
        if other := next((active[token] for token in map(_token, row.devices) if token in active), None):
            cause = f"says that a device is off, and line {other.line} that it is active"
            raise _question(row, name, cause, "reminderEnabled")
        (reminder,) = row.reminders
        if not (
            row.devices
            and (row.switch_is_beside_device or ("enabled",) in reminder or _label(reminder) in labels)
        ):
            raise _question(row, name, "could switch off the reminder or a device", "reminderEnabled")


def _label(reminder: Values) -> str:
    return repr(reminder.get(("label",)))


def _token(device: Values) -> str:
    return repr(main_token(device))


def _question(row: Row, name: str, cause: str, other: str) -> CommandError:
    device = "deviceActive"
    if "delet" in name.lower() or name.lower() == "retired":
        other, device = other.replace("Enabled", "Deleted"), "deviceDeleted"
    return CommandError(
        f'line {row.line}: "{name}" {cause}. Pass --column {name}={other}, or --column {name}={device} if it is '
        "about the device. Nothing was imported."
    )

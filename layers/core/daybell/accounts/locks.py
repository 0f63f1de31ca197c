"""What the app may not change, because the backend has locked a reminder."""

from datetime import date

from daybell.domain.errors import ForbiddenError
from daybell.domain.time.pause import UserPause
from daybell.domain.users.reminder import Reminder
from daybell.domain.users.user import User


def check_reminder_edit(before: Reminder | None, after: Reminder | None) -> None:
    """Sending a locked reminder back as it is changes nothing, and is allowed."""
    if before and before.locked:
        if after is None or after.canonical_json() != before.canonical_json():
            raise ForbiddenError("locked", "the reminder is locked, so only the backend can change it")
    elif after and after.locked:
        raise ForbiddenError("backend_only", "only the backend can lock a reminder")


def as_edited_by_the_app(before: User, after: User, today: date) -> User:
    """Refuses what would silence a locked reminder unnoticed, and notes the switches that the app has turned off."""
    if any(each.locked for each in before.reminders):
        if after.send_from != before.send_from:
            raise ForbiddenError("locked", "a reminder is locked, so only the backend can change sendFrom")
        old, new = _urgent_pauses(before), _urgent_pauses(after)
        if new - old or any(not each.has_ended(today) for each in old - new):
            detail = "a reminder is locked, so only the backend can change a pause with includeUrgent"
            raise ForbiddenError("locked", detail)
    turned_off = after.switched_off - before.switched_off
    return after.with_switches_of_the_app(turned_off.union(after.switched_off_by_app or ()))


def _urgent_pauses(user: User) -> set[UserPause]:
    return {each for each in user.pauses if each.include_urgent}

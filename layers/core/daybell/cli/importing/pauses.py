"""Makes the API's `pause` of the columns that describe it."""

from daybell.cli.importing.fields import INCLUDE_URGENT, PAUSE, Unreadable, Values
from daybell.cli.importing.values import NO_END

_FROM, _UNTIL = ("pause", "from"), ("pause", "until")


def gather_pauses(owner: Values) -> None:
    """Takes a user's values or a reminder's. `includeUrgent` applies to each pause, and makes none by itself."""
    if PAUSE in owner and owner.keys() & {_FROM, _UNTIL}:
        owner[PAUSE] = Unreadable("give either a list of pauses or one pause's two dates")
    if owner.get(_UNTIL) == NO_END:
        del owner[_UNTIL]
        if _FROM not in owner:
            owner.setdefault(PAUSE, [{}])
    if INCLUDE_URGENT not in owner or owner.keys() & {_FROM, _UNTIL}:
        return
    urgent, pauses = owner.pop(INCLUDE_URGENT), owner.get(PAUSE)
    if isinstance(urgent, Unreadable):
        owner[PAUSE] = Unreadable(f"includeUrgent: {urgent.cause}")
    elif pauses is None:
        owner[PAUSE] = Unreadable("includeUrgent needs the pause's dates, or open as its end")
    elif isinstance(pauses, list):
        owner[PAUSE] = [
            {"includeUrgent": urgent} | each if isinstance(each, dict) else each for each in pauses
        ]

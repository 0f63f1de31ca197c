"""Each check reads what one phone showed, and yields a sentence for each violation."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime

from trials.phones.model.diary import Diary, Shown
from trials.phones.model.phone import Phone
from trials.phones.model.rings import ON_TIME, Ring, Rings
from trials.phones.model.story import HOUR, MINUTE, SECOND, SNOOZE, Dose

_LATE_LIMIT = HOUR
_FOLLOWED_UP_WITHIN = 10 * MINUTE
_SNOOZE_ROUNDING = MINUTE
_HARMLESS = ("online", "offline", "open")


def not_once(phone: Phone) -> Iterator[str]:
    """With a network each dose rings once, unless a stale alarm rings too."""
    yield from _missing(phone)
    yield from _unwanted(phone)
    yield from _doubled(phone)
    yield from _snoozes_not_once(phone, online=True)


def silent_offline(phone: Phone) -> Iterator[str]:
    """Without a network, each alarm that the phone still holds rings, whether or not it is stale."""
    for ring in sorted(set().union(*map(phone.rings.as_of, phone.rings.changes))):
        state = phone.state(ring.at)
        if state.has_network or not state.is_on or ring.by >= phone.diary.story.end:
            continue
        if phone.has_armed(ring, ring.at) and not phone.may_have_lost_alarms(ring.at):
            alarms = [each for each in phone.shown if each.is_alarm]
            if silent := ring.doses - phone.answered_here(ring.at) - _doses(alarms, ring.at, ring.by):
                yield f"no alarm rang at {_time(ring.at)} for {_names(silent)}"
    yield from _snoozes_not_once(phone, online=False)


def not_followed_up(phone: Phone) -> Iterator[str]:
    """A lost alarm is followed up within ten minutes, given a network."""
    for ring in phone.rings.due:
        due, end = ring.at + _FOLLOWED_UP_WITHIN, ring.by + _FOLLOWED_UP_WITHIN
        # A phone that had armed nothing is owed only the push at the dose's time, which it has to be there for.
        since = ring.at + 5 * MINUTE if phone.has_armed(ring, ring.at) else ring.at
        if end >= phone.diary.story.end or not phone.always(lambda state: state.gets_pushes, since, end):
            continue
        if not phone.is_signed_in(ring, ring.at, end) or any(ring.at < at <= end for at in phone.rings.edits):
            continue
        pressed = {dose for press in phone.diary.presses if press.at <= end for dose in press.doses}
        if silent := ring.doses - pressed - _doses(phone.shown, ring.at, end):
            yield f"nothing came from {_time(ring.at)} to {_time(due)} for {_names(silent)}"


def after_logout(phone: Phone) -> Iterator[str]:
    """Nothing rings for a user once the phone knows of their logout, and nothing is pushed once the server does."""
    if logout := _logout(phone):
        phone_knows, server_knows = logout
        for shown in phone.shown:
            is_late = shown.at > (phone_knows if shown.is_alarm else server_knows)
            if is_late and _is_of_first_user(phone, shown) and not phone.just_came_back(shown.at):
                yield f"{_describe(shown)} came after the logout"


CHECKS: dict[str, Callable[[Phone], Iterator[str]]] = {
    "once, with a network": not_once,
    "rings without a network": silent_offline,
    "a lost alarm is followed up": not_followed_up,
    "nothing after a logout": after_logout,
}


def phones_of(diary: Diary) -> list[Phone]:
    rings = Rings(diary)
    return [Phone(diary, device, rings) for device in diary.story.devices]


def violations(diary: Diary) -> dict[str, list[str]]:
    """Returns the sentences of each check that the diary breaks."""
    phones = phones_of(diary)
    found = {
        name: [f"on the {phone.name}, {sentence}" for phone in phones for sentence in check(phone)]
        for name, check in CHECKS.items()
    }
    return {name: sentences for name, sentences in found.items() if sentences}


def is_current(phone: Phone, shown: Shown) -> bool:
    """A general text doesn't show which version it is, so it counts as stale if it may be."""
    versions = phone.lists(shown.at) if shown.is_general else []
    if any(_is(phone, shown, ring) for rings in versions for ring in rings.difference(phone.rings.due)):
        return False
    return any(_is(phone, shown, ring) for ring in phone.rings.due)


def _is(phone: Phone, shown: Shown, ring: Ring) -> bool:
    """A group's alarm leaves out a dose that was answered on this phone, of which the server may not know.

    It then has the general text. So has an alarm that the phone lost, and set again without a network.
    """
    may_be_late = phone.may_be_inexact(shown.at) if shown.is_alarm else phone.just_came_back(shown.at)
    if not ring.at <= shown.at <= ring.by + may_be_late * _LATE_LIMIT:
        return False
    left_out, lines = ring.doses - shown.doses, ring.lines
    if shown.is_general and (left_out or phone.may_have_lost_alarms(shown.at)):
        lines = frozenset(line._replace(milligrams=None) for line in lines)
    return shown.lines <= lines and left_out <= phone.answered_here(shown.at)


def _rings_shown(phone: Phone) -> list[Shown]:
    """Without those after a logout, which have a check of their own."""
    return [
        each
        for each in phone.shown
        if each.kind == "reminder" and {dose.user for dose in each.doses} == {phone.state(each.at).user}
    ]


def _missing(phone: Phone) -> Iterator[str]:
    for ring in phone.rings.due:
        if not phone.is_signed_in(ring, ring.at, ring.by) or phone.may_have_lost_alarms(ring.at):
            continue
        if phone.always(lambda state: state.gets_pushes, ring.at, ring.by):
            current = [each for each in _rings_shown(phone) if _is(phone, each, ring)]
            if not current and ring.doses - phone.answered_here(ring.at):
                yield f"nothing right rang at {_time(ring.at)} for {_names(ring.doses)}"


def _unwanted(phone: Phone) -> Iterator[str]:
    for shown in _rings_shown(phone):
        if is_current(phone, shown):
            continue
        if not shown.is_alarm:
            yield f"{_describe(shown)} wasn't due"
        elif not any(_is(phone, shown, ring) for rings in phone.lists(shown.at) for ring in rings):
            yield f"{_describe(shown)} was stale, and the phone could have known"
    for shown in phone.shown:
        if shown.is_alarm and shown.doses <= phone.answered_here(shown.at):
            yield f"{_describe(shown)} had been answered on this phone"
        elif not shown.is_alarm and shown.kind != "reminder" and not phone.just_came_back(shown.at):
            answered = {dose for dose, at in phone.rings.answered.items() if at < shown.at}
            if shown.doses & answered:
                yield f"{_describe(shown)} had been answered"


def _doubled(phone: Phone) -> Iterator[str]:
    rang: set[Dose] = set()
    stale: dict[Dose, datetime] = {}
    for shown in _rings_shown(phone):
        if not is_current(phone, shown):
            stale |= dict.fromkeys(shown.doses - stale.keys(), shown.at)
            continue
        if shown.doses & rang:
            yield f"{_describe(shown)} was a second ring"
        elif shown.doses & stale.keys() and not (shown.says_to_check or phone.just_came_back(shown.at)):
            yield f"{_describe(shown)} followed a stale alarm, and didn't say to check the app"
        rang |= shown.doses


def _snoozes_not_once(phone: Phone, *, online: bool) -> Iterator[str]:
    """Only a snooze that nothing but the network interferes with is judged, on the phone where it was pressed."""
    for press in phone.diary.presses:
        due, end = press.at + SNOOZE, press.at + SNOOZE + 2 * _SNOOZE_ROUNDING
        if (press.device, press.button) != (phone.name, "snooze") or end >= phone.diary.story.end:
            continue
        state, since = phone.state(press.at), phone.last_sync(press.at - _LATE_LIMIT)
        is_disturbed = (
            any(
                each is not press and each.at <= end and each.doses & press.doses
                for each in phone.diary.presses
            )
            or any(since < at <= end for at in phone.rings.edits)
            or any(press.at < step.at <= end and step.kind not in _HARMLESS for step in phone.steps)
            or {dose.user for dose in press.doses} != {state.user}
        )
        is_online = phone.always(lambda now: now.is_online, press.at, end)
        if is_disturbed or is_online != online or not (is_online or state.has_permission):
            continue
        snoozes = [each for each in phone.shown if each.kind == "snooze" and each.doses & press.doses]
        times = [each.at for each in snoozes if press.at < each.at <= end]
        if len(times) != 1 or abs(times[0] - due) > _SNOOZE_ROUNDING:
            yield f"the snooze that was due at {_time(due)} rang at {list(map(_time, times))}"


def _logout(phone: Phone) -> tuple[datetime, datetime] | None:
    """When the phone and the server must each know that the first user has left this phone."""
    step = next((step for step in phone.steps if phone.state(step.at).user != "first"), None)
    if step is None:
        return None
    if step.device == phone.name and step.kind != "log out elsewhere":
        return step.at, phone.diary.told(phone.name, step.at)
    opened = (each.at for each in phone.steps if each.kind == "open" and each.at > step.at)
    knows = [phone.diary.story.end, *opened]
    has_alarms = any(
        phone.has_armed(ring, step.at - SECOND)
        for ring in phone.rings.as_of(step.at - SECOND)
        if ring.at > step.at
    )
    if has_alarms and phone.can_be_told(step.at):
        knows.append(step.at + MINUTE)
    return min(knows), step.at + ON_TIME


def _is_of_first_user(phone: Phone, shown: Shown) -> bool:
    """The push about stale alarms names no dose."""
    return (
        any(dose.user == "first" for dose in shown.doses) if shown.lines else not phone.state(shown.at).user
    )


def _doses(shown: Iterable[Shown], start: datetime, end: datetime) -> set[Dose]:
    return {dose for each in shown if start <= each.at <= end for dose in each.doses}


def _time(at: datetime) -> str:
    return f"{at:%a %H:%M:%S}"


def _names(doses: set[Dose]) -> str:
    return " and ".join(map(str, sorted(doses)))


def _describe(shown: Shown) -> str:
    way = "alarm" if shown.is_alarm else "push"
    return f"the {way} ({shown.kind}) at {_time(shown.at)} for {_names(shown.doses) or 'no dose'}"

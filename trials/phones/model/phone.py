"""What the story says of one phone: when it could be reached, and what it must have known."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import pairwise
from typing import Any, NamedTuple

from trials.phones.model.diary import Diary
from trials.phones.model.rings import Ring, Rings
from trials.phones.model.story import HOUR, MINUTE, START, Device, Dose, Kind, Step, User

HORIZON = 72 * HOUR
_HEARD_WITHIN = MINUTE
_REFRESHED_WITHIN = 25 * HOUR


@dataclass(frozen=True)
class State:
    is_ios: bool
    has_network: bool = True
    is_on: bool = True
    is_stopped: bool = False
    has_permission: bool = True
    drops_silent_pushes: bool = False
    user: User | None = "first"
    """Who is signed in, and hasn't been logged out from either end."""
    is_registered: bool = False

    @property
    def is_online(self) -> bool:
        return self.has_network and self.is_on

    @property
    def gets_pushes(self) -> bool:
        return self.is_online and (self.is_ios or not self.is_stopped)

    @property
    def can_be_woken(self) -> bool:
        return self.is_online and self.is_registered and not self.is_stopped

    @property
    def gets_silent_pushes(self) -> bool:
        return self.can_be_woken and not self.drops_silent_pushes

    def after(self, step: Step) -> "State":
        if step.kind == "open":
            return replace(self, is_stopped=False, is_registered=self.is_registered or self.has_network)
        return replace(self, **_EFFECTS.get(step.kind, {}))


_EFFECTS: dict[Kind, dict[str, Any]] = {
    "offline": {"has_network": False},
    "online": {"has_network": True},
    "switch off": {"is_on": False},
    "switch on": {"is_on": True},
    "force-stop": {"is_stopped": True},
    "revoke": {"has_permission": False},
    "grant": {"has_permission": True},
    "drop silent pushes": {"drops_silent_pushes": True},
    "pass silent pushes": {"drops_silent_pushes": False},
    "log out": {"user": None},
    "log out elsewhere": {"user": None},
    "erase": {"user": None},
    "erase elsewhere": {"user": None},
    "change user": {"user": "second", "is_registered": False},
}


class Sync(NamedTuple):
    """The phone has surely armed at some instant in this time. It may also have done so at any other, if online."""

    earliest: datetime
    latest: datetime


class Phone:
    def __init__(self, diary: Diary, device: Device, rings: Rings) -> None:
        self.name, self.diary, self.rings = device.name, diary, rings
        self.shown = [each for each in diary.shown if each.device == self.name]
        self.steps = [
            step for step in diary.steps if step.device in (self.name, None) or step.kind == "erase"
        ]
        self._states = [(START, State(device.os == "ios"))]
        for step in self.steps:
            self._states.append((step.at, self._states[-1][1].after(step)))
        opens = [step.at for step in self.steps if step.kind == "open"]
        self._syncs = [Sync(at, at) for at in opens if self.state(at).is_online] + self._refreshes()
        for change in rings.changes:
            if self.hears_of(change):
                self._syncs.append(Sync(change, change + _HEARD_WITHIN))

    def state(self, at: datetime) -> State:
        return next(state for since, state in reversed(self._states) if since <= at)

    def always(self, holds: Callable[[State], bool], start: datetime, end: datetime) -> bool:
        later = [state for since, state in self._states if start < since <= end]
        return all(map(holds, [self.state(start), *later]))

    def is_signed_in(self, ring: Ring, start: datetime, end: datetime) -> bool:
        (user,) = {dose.user for dose in ring.doses}
        return self.always(lambda state: state.user == user and state.is_registered, start, end)

    def last_sync(self, before: datetime) -> datetime:
        return max((sync.earliest for sync in self._syncs if sync.latest < before), default=START)

    def lists(self, before: datetime) -> list[set[Ring]]:
        """Each version of the rings that the phone may have armed last."""
        spans = pairwise([*self._states, (before, self._states[-1][1])])
        online_until = max(
            min(end, before) for (start, state), (end, _) in spans if state.is_online and start < before
        )
        return self.rings.versions(self.last_sync(before), online_until - before.resolution)

    def has_armed(self, ring: Ring, before: datetime) -> bool:
        """Whether the phone has surely set this alarm and reported it. It may have lost it since."""
        since = self.last_sync(before)
        return (
            since < ring.at < since + HORIZON
            and not ring.is_jumped
            and self.is_signed_in(ring, since, before)
            and self.always(lambda state: state.has_permission, since, before)
            and all(ring in each for each in self.lists(before))
        )

    def may_have_lost_alarms(self, before: datetime) -> bool:
        since = self.last_sync(before)
        return any(step.kind in ("force-stop", "revoke") and since < step.at < before for step in self.steps)

    def may_be_inexact(self, before: datetime) -> bool:
        """After a revoked permission, a reboot brings Android's alarms back up to an hour late."""
        since = self.last_sync(before)
        reboots = (step.at for step in self.steps if step.kind == "switch on" and since < step.at < before)
        return any(not self.state(at).has_permission for at in reboots)

    def answered_here(self, before: datetime) -> set[Dose]:
        presses = [each for each in self.diary.presses if each.device == self.name and each.at < before]
        return {dose for press in presses if press.button == "done" for dose in press.doses}

    def just_came_back(self, at: datetime) -> bool:
        """A push that arrives then may have been sent long before."""
        return any(step.at == at and step.kind in ("online", "switch on") for step in self.steps)

    def can_be_told(self, at: datetime) -> bool:
        """Whether a silent push that is caused now must arrive. It needn't, if another went in the hour before."""
        causes = [
            *self.rings.changes,
            *(self.diary.told(each.device, each.at) for each in self.diary.presses),
        ]
        return not any(at - HOUR - _HEARD_WITHIN <= cause < at for cause in causes) and self.always(
            lambda state: state.gets_silent_pushes, at, at + _HEARD_WITHIN
        )

    def hears_of(self, change: datetime) -> bool:
        """Whether the change makes an alarm stale, and the phone must get the silent push."""
        stale = self.rings.as_of(change - change.resolution) - self.rings.as_of(change)
        return self.can_be_told(change) and any(
            ring.at > change + _HEARD_WITHIN and self.has_armed(ring, change) for ring in stale
        )

    def _refreshes(self) -> list[Sync]:
        """The periodic task runs at least once a day."""
        syncs, since = [], None
        for (start, state), (end, _) in pairwise(
            [*self._states, (self.diary.story.end, self._states[-1][1])]
        ):
            since = (since or start) if state.can_be_woken else None
            while since and since + _REFRESHED_WITHIN < end:
                syncs.append(Sync(since, since := since + _REFRESHED_WITHIN))
        return syncs

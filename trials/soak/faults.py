"""The faults of a soak run. Each begins inside a wave, while a consumer holds a claim, and must be seen to fire."""

import random
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import partial

from daybell.domain.messages.message import CAREGIVER_LABEL
from daybell.domain.providers import ProviderName
from daybell.domain.queues import CATEGORY_QUEUES, Queue
from daybell.domain.sending.notification import Push
from daybell.local.sandbox import Fault, Sandbox
from daybell.settings import SWEEPER_EVERY
from trials.faults import FLAKY_EXPO_FAULTS, Disruption, Killed, flaky_spell, operator_pause, outage
from trials.lab import LabError
from trials.patients import LABEL
from trials.soak.rig import Rig
from trials.soak.timeline import Timeline
from trials.soak.traffic import WAVE_EVERY
from trials.verdict.evidence import Episode, EpisodeKind, Journal

_BETWEEN_WAVES = (LABEL, CAREGIVER_LABEL)
"""The labels of the patients' and their caregivers' pushes."""


class Faults:
    """`wave` is about how many pushes fall due at once."""

    def __init__(self, rig: Rig, timeline: Timeline, journal: Journal, rng: random.Random, wave: int) -> None:
        self._rig = rig
        self._expo: dict[str, Sandbox] = {ProviderName.EXPO: rig.sandbox}
        self._timeline = timeline
        self._journal = journal
        self._rng = rng
        self._wave = wave

    def fail_expo(self, name: str, fault: Fault, lasts: timedelta) -> None:
        """The sandbox can't see a refused connection, so that fault has fired only if nothing got through."""
        began = self._hold(name, outage(self._expo, fault), lasts)
        if fault is Fault.REFUSE:
            _require(not any(began < each.at < began + lasts for each in self._rig.sandbox.accepted))

    def flake(self, name: str, share: float, lasts: timedelta) -> None:
        """Goes on past `lasts` if no request has failed yet."""
        spell = flaky_spell(self._expo, FLAKY_EXPO_FAULTS, share, random.Random(self._rng.random()))
        began = self._begin_in_a_wave(spell.begin)
        self._timeline.run_until(began + lasts)
        self._timeline.wait(spell.has_fired, "no request failed")
        spell.end()
        self._journal.episodes += spell.episodes(name, began, self._rig.clock.now())

    def kill_broker(self, name: str, lasts: timedelta, *, wipe: bool = False) -> None:
        broker = self._rig.broker
        refused = broker.refused_enqueues

        def begin() -> None:
            _require(broker.next_due() is not None)
            broker.is_down = True
            if wipe:
                broker.close()

        def has_fired() -> bool:
            """The creator enqueues every five minutes, so a shorter outage may refuse nothing."""
            return broker.refused_enqueues > refused or lasts <= timedelta(minutes=5)

        self._hold(name, Disruption(begin, broker.recover, has_fired), lasts)

    def lose_broker(self, name: str, lasts: timedelta, *, only_its_trigger: bool) -> None:
        """No other fault follows until what fell due in this one should have gone out."""
        broker, clock = self._rig.broker, self._rig.clock

        def begin() -> None:
            broker.is_down, broker.is_trigger_down = not only_its_trigger, only_its_trigger

        def end() -> None:
            held.append(broker.holds_a_frame_due_by(clock.now() - lasts / 2))
            broker.recover()

        held: list[bool] = []
        self._hold(name, Disruption(begin, end, lambda: any(held), EpisodeKind.BROKER_LOSS), lasts)
        self._timeline.run_until(clock.now() + 2 * SWEEPER_EVERY)

    def stop_consumers(self, name: str, queue: Queue, lasts: timedelta) -> None:
        """The time counts from the first frame that finds no consumer."""
        broker, began = self._rig.broker, self._rig.clock.now()
        broker.unattended = queue
        self._timeline.wait(lambda: bool(broker.undelivered), "no frame fell due")
        self._timeline.run_until(self._rig.clock.now() + lasts)
        broker.recover()
        self._note(name, began)

    def pause_sending(self, name: str, lasts: timedelta) -> None:
        """The time between two waves is added to `lasts`, so that it holds at least one."""
        rig, pause = self._rig, operator_pause(self._rig.services)
        began = rig.clock.now()
        pause.begin()
        self._timeline.run_until(began + WAVE_EVERY + lasts)
        self._journal.episodes += pause.episodes(name, began, pause.stop(rig.clock.now))

    def kill_database(self, name: str, lasts: timedelta) -> None:
        database = self._rig.database
        failed = database.failed_commands
        begin, end = partial(database.set_down, True), partial(database.set_down, False)
        self._hold(name, Disruption(begin, end, lambda: database.failed_commands > failed), lasts)

    def kill_consumers(self, name: str, *, after_request: bool) -> None:
        """Kills a consumer of the safety queue, and one of another."""
        rig, began = self._rig, self._rig.clock.now()
        doomed = {"safety", self._rng.choice([queue for queue in CATEGORY_QUEUES if queue != "safety"])}

        def kill(batch: Sequence[Push]) -> None:
            if (queue := batch[0].message.queue) in doomed:
                doomed.remove(queue)
                raise Killed

        rig.expo.before_request, rig.expo.after_request = (None, kill) if after_request else (kill, None)
        self._timeline.wait(lambda: not doomed, "no request was made")
        rig.expo.before_request = rig.expo.after_request = None
        self._note(name, began)
        _require(bool(self._journal.episodes[-1].claimed))

    def _hold(self, name: str, disruption: Disruption, lasts: timedelta) -> datetime:
        """Ends it on time even while a function sleeps, and returns when it began."""
        clock = self._rig.clock

        def begin_and_set_the_end() -> None:
            disruption.begin()
            clock.call_at(clock.now() + lasts, disruption.end)

        began = self._begin_in_a_wave(begin_and_set_the_end)
        self._timeline.run_until(began + lasts)
        self._journal.episodes += disruption.episodes(name, began, began + lasts, self._rig.take_abandoned())
        _require(disruption.has_fired())
        return began

    def _begin_in_a_wave(self, begin: Callable[[], None]) -> datetime:
        """Calls `begin` just before a request in the next wave's first half, so that other pushes are waiting."""
        rig = self._rig
        to_pass = self._rng.randrange(self._wave // 3 + 1)
        began: list[datetime] = []
        passed: set[str] = set()

        def count(batch: Sequence[Push]) -> None:
            passed.update(push.message.id for push in batch if push.message.label not in _BETWEEN_WAVES)
            if len(passed) > to_pass:
                rig.expo.before_request = None
                began.append(rig.clock.now())
                begin()

        rig.expo.before_request = count
        self._timeline.wait(lambda: bool(began), "pushes didn't flow")
        return began[0]

    def _note(self, name: str, began: datetime) -> None:
        rig = self._rig
        self._journal.episodes.append(
            Episode(name, EpisodeKind.OTHER, began, rig.clock.now(), rig.take_abandoned())
        )


def _require(has_fired: bool) -> None:
    if not has_fired:
        raise LabError("it never fired")

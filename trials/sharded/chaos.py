"""Sends three peaks in real time, while chunks move and the shards' primaries are killed."""

import random
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from itertools import cycle
from pathlib import Path
from threading import Event

from pymongo.errors import PyMongoError

from daybell.adapters.mongo.messages import MessageStore
from daybell.adapters.mongo.users import UserStore
from daybell.adapters.mongo.watches import WatchStore
from daybell.domain.providers import ProviderName
from daybell.domain.users.reminder import FollowUp
from daybell.local.servers import ShardedCluster
from trials.chaos.faults import Faults
from trials.faults import Disruption
from trials.lab import Lab, clock, open_lab, wait_until
from trials.population import Person, store
from trials.sharded.layout import Database, even_bounds, move, owner_of, ranges_between, spread
from trials.timed_requests import OptOuts
from trials.traffic import draw_people, draw_traffic
from trials.verdict.checks import Finding
from trials.verdict.evidence import Episode, EpisodeKind, Evidence, Journal, gather, has_any
from trials.verdict.losses import find_unconfirmed

_LEAD = timedelta(seconds=35)
"""Time to store the users and to plan them."""
_BETWEEN_PEAKS = timedelta(seconds=30)
_LONGEST_RUN = timedelta(minutes=6)
_RANGES = 6
_DOWN_SECONDS = 8
_INTO_THE_PEAK = 500
"""How many of a peak's pushes go out before its primary is killed."""

_MOVED = (MessageStore.NAME, UserStore.NAME, MessageStore.NAME, WatchStore.NAME)


class _Mover:
    """Moves one chunk after another to the other shard, aiming at the users whose pushes are going out."""

    def __init__(self, lab: Lab, shards: Sequence[str], people: Sequence[Person]) -> None:
        self._db, self._sandbox, self._shards = lab.services.db.schema.database, lab.sandbox, shards
        self._users = {token: person.id for person in people for token in person.tokens}
        self._bounds = even_bounds((person.id for person in people), _RANGES)
        self._names = cycle(_MOVED)
        self.moved_at: list[datetime] = []
        spread(self._db, self._bounds, shards)

    @contextmanager
    def moving(self) -> Iterator[None]:
        stopped = Event()
        with ThreadPoolExecutor(1) as pool:
            work = pool.submit(self._move_until, stopped)
            try:
                yield
            finally:
                stopped.set()
            work.result()

    def _move_until(self, stopped: Event) -> None:
        while not stopped.wait(0.05):
            latest = self._sandbox.accepted[-1:]
            user_id = self._users[latest[0].push["to"]] if latest else random.choice(self._bounds)
            start, end = ranges_between(self._bounds)[bisect_right(self._bounds, user_id)]
            name = next(self._names)
            with suppress(PyMongoError):  # A killed primary ends the move that it was part of.
                owner = owner_of(self._db, name, start)
                move(self._db, name, start, end, next(each for each in self._shards if each != owner))
                self.moved_at.append(clock.now())


def run_chaos(
    folder: Path, users: int, seed: int, log: Callable[[str], None]
) -> tuple[Evidence, list[Finding]]:
    with (
        ShardedCluster(folder / "mongo", nodes_a_shard=3) as cluster,
        open_lab(folder, cluster.uri, receipt_delay_seconds=5) as lab,
    ):
        rng, db = random.Random(seed), lab.services.db
        journal, deadline = Journal({ProviderName.EXPO: lab.sandbox}), clock.now() + _LONGEST_RUN
        faults = Faults(lab, cluster.shards["shard-0"], {}, journal, deadline)
        mover = _Mover(lab, list(cluster.shards), [Person(number, (), devices=2) for number in range(users)])
        peaks = [clock.now().replace(microsecond=0) + _LEAD + number * _BETWEEN_PEAKS for number in range(3)]
        people = list(map(_with_more_writes, draw_people(rng, range(users), lambda: rng.choice(peaks))))
        traffic, opt_outs = draw_traffic(rng, people, peaks[0]), OptOuts(lab.services)
        traffic.set_token_faults(lab.sandbox)
        store(lab.services, rng.sample(people, users))
        opt_outs.follow(traffic.opt_outs)
        with mover.moving():
            log("Planning and the first peak, while chunks move")
            lab.invoke("creator")
            for function, seconds in (("sweeper", 15), ("receipts", 10), ("creator", 30)):
                lab.schedule(function, seconds)
            for peak, (name, shard) in zip(peaks[1:], cluster.shards.items(), strict=True):
                clock.sleep_until(peak)
                faults.await_traffic(_INTO_THE_PEAK)
                log(f"{len(lab.sandbox.accepted):>6,} accepted; killing the primary of {name}")
                faults.hold(
                    f"kill {name}'s primary",
                    Disruption(shard.kill_primary, shard.restart_dead),
                    _DOWN_SECONDS,
                )
            clock.sleep_until(peaks[-1] + _BETWEEN_PEAKS)
        log("No more faults. Waiting for the backlog and the receipts.")
        ended = clock.now()
        journal.episodes.append(Episode("move chunks", EpisodeKind.OTHER, peaks[0], ended))
        timeout = (deadline - ended).total_seconds()
        wait_until(
            lambda: not any(has_any(db, field, ended) for field in ("wakeAt", "checkAt")), timeout, every=2
        )
        opt_outs.stop()
        evidence = gather(lab.services, journal, traffic, opt_outs.confirmed_at, ended)
        return evidence, [
            *_nothing_lost_or_doubled(evidence, db.schema.database),
            *_faults_struck(evidence, mover),
        ]


def _with_more_writes(person: Person) -> Person:
    """A cap makes each push write to its user, and a follow-up gives it a watch."""
    if person.number % 3:
        return person
    followed = (each._replace(follow_up=FollowUp(every_minutes=30, times=1)) for each in person.reminders)
    return person._replace(daily_cap=10, reminders=tuple(followed))


def _nothing_lost_or_doubled(evidence: Evidence, db: Database) -> Iterator[Finding]:
    """No consumer dies and Expo always answers, so this run allows less than the chaos run's verdict does."""
    times = Counter(arrival.key for arrival in evidence.arrivals)
    yield Finding("Sent twice, safety included", times.total() - len(times))
    yield Finding("Unconfirmed", len(find_unconfirmed(evidence)))
    ids = [Counter(each["_id"] for each in db[name].find({}, ["_id"])) for name in set(_MOVED)]
    yield Finding("Ids that two shards have each stored", sum(each.total() - len(each) for each in ids))
    late = (
        each.at - evidence.due[each.key].instant for each in evidence.arrivals if each.key in evidence.due
    )
    yield Finding("Seconds that the latest push was late", round(max(late).total_seconds(), 1), None)


def _faults_struck(evidence: Evidence, mover: _Mover) -> Iterator[Finding]:
    def is_mid_peak(instant: datetime) -> bool:
        """Whether one peak had pushes both before and after it."""
        sides = {
            (evidence.due[key].instant, at > instant)
            for key, at, _ in evidence.arrivals
            if key in evidence.due
        }
        return len(sides) > len({peak for peak, _ in sides})

    moves = sum(map(is_mid_peak, mover.moved_at))
    kills = [each.began for each in evidence.episodes if each.name.startswith("kill")]
    yield Finding("Chunks moved", len(mover.moved_at), None)
    yield Finding("Of those, in mid-peak", moves, None)
    yield Finding("Faults that missed their peak", sum(not is_mid_peak(each) for each in kills) + (not moves))

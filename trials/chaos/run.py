"""A chaos run from its first user to its evidence. A step that fails is noted, and the run goes on."""

import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime, timedelta

from pymongo.errors import PyMongoError

from daybell.domain.errors import UnavailableError
from daybell.domain.providers import ProviderName
from daybell.local.sandbox.direct import DirectSandbox
from daybell.local.servers import ReplicaSet
from daybell.local.servers.errors import ServerError
from trials.bus import BusSandbox
from trials.chaos import everyone, plan
from trials.chaos.alarms import Phones
from trials.chaos.faults import Faults
from trials.chaos.heavy_user import HeavyUser
from trials.chaos.loop_verdict import LoopEvidence, stored_changes, users_with_open_watches
from trials.chaos.traffic import make_traffic, with_native_tokens, with_passing_errors
from trials.faults import Step
from trials.lab import Lab, LabError, clock, wait_until
from trials.patients import Answers, Patient, make_patients, with_alarms
from trials.population import store, to_native
from trials.timed_requests import OptOuts
from trials.traffic import Traffic
from trials.verdict.evidence import Episode, EpisodeKind, Evidence, Journal, gather, has_any

_FAULTS_END_BY = timedelta(minutes=39)
_LONGEST_SETTLING = timedelta(minutes=7)

_LEAD = timedelta(seconds=150)
"""Time to store the users, and for the creator's first run, which plans all of their reminders at once."""
_QUICK_LEAD = timedelta(seconds=45)
_FIRST_SPAN = timedelta(minutes=12)
_QUICK_SPAN = timedelta(minutes=8)
_LATER_SPAN = timedelta(minutes=25)
_LATER_SHARE = 0.25
"""The long outages have this share of the traffic, so that two cores can send one's backlog before the next."""
_TIME_FOR_DIRECT_FAULTS = timedelta(minutes=3)

_CALM = timedelta(seconds=30)
"""The run's first stretch, between two large waves, has no fault but the heavy user."""
_HEAVY_FROM, _BURST_AT, _HEAVY_UNTIL = (timedelta(seconds=seconds) for seconds in (7, 14, 27))

_EVERY_SECONDS = (("sweeper", 15), ("sweeper", 25), ("receipts", 20), ("creator", 30))
"""These run more often than on AWS, so that they overlap with the faults, the consumers and each other."""

_SHARE_OF_PATIENTS = 0.03
_FIRST_PATIENT = 1_000_000
_TIME_TO_PUBLISH = timedelta(minutes=1)


class Run:
    """`users` is how many have their reminders in each ten minutes. Time limits count from `began`."""

    def __init__(
        self,
        lab: Lab,
        mongo: ReplicaSet,
        bus: BusSandbox,
        direct: Mapping[str, DirectSandbox],
        began: datetime,
        users: int,
        log: Callable[[str], None],
    ) -> None:
        self._lab = lab
        self._bus = bus
        self._users = users
        self._log = log
        self._journal = Journal({ProviderName.EXPO: lab.sandbox, **direct})
        self._traffic = Traffic([], set(), set(), set(), [])
        self._opt_outs = OptOuts(lab.services)
        self._patients: list[Patient] = []
        self._answers = Answers(lab.services)
        self._phones = Phones(lab.services)
        self._still_watched: set[str] = set()
        extra = _TIME_FOR_DIRECT_FAULTS if direct else timedelta()
        self._first_span, self._deadline = _FIRST_SPAN + extra, began + _FAULTS_END_BY + extra
        self._faults = Faults(lab, mongo, direct, self._journal, self._deadline)
        self._direct = direct

    def play(self, rng: random.Random, *, quick: bool) -> tuple[Evidence, LoopEvidence]:
        start = clock.now().replace(microsecond=0) + (_QUICK_LEAD if quick else _LEAD)
        traffic_rng = random.Random(rng.random())

        def during_the_longest_outage() -> None:
            """The later users are planned after the broker's wipe, which makes all that was planned before it late."""
            if not quick:
                self._add_traffic(
                    traffic_rng, max(start + self._first_span, _in_a_minute()), _LATER_SPAN, _LATER_SHARE
                )

        steps = [
            *plan.flaky_spells(self._faults, rng, quick=quick),
            *plan.original_faults(self._faults, rng, self._opt_out_while_waiting, quick=quick),
            *plan.long_outages(self._faults, rng, during_the_longest_outage, quick=quick),
        ]
        if self._direct:
            steps[:0] = plan.direct_faults(self._faults, rng, quick=quick)
        self._add_traffic(traffic_rng, start, _QUICK_SPAN if quick else self._first_span)
        self._add_passing_errors(start + 2 * _CALM)
        self._add_followers()
        for function, seconds in _EVERY_SECONDS:
            self._lab.schedule(function, seconds)
        with self._noting_problems("the heavy user"):
            self._play_heavy_user(start)
        with self._noting_problems("the default and the broadcasts"):
            self._put_for_everyone(quick=quick)
        for step in steps:
            self._take(step)
        evidence = self._settle(clock.now())
        return evidence, self._gather_the_loop(evidence)

    def _add_traffic(self, rng: random.Random, start: datetime, span: timedelta, share: float = 1) -> None:
        users = round(share * self._users * (span / timedelta(minutes=10)))
        traffic = make_traffic(rng, users, start, span, first_number=len(self._traffic.people), calm=_CALM)
        if self._direct:
            traffic = replace(traffic, people=list(map(with_native_tokens, traffic.people)))
        self._traffic = self._traffic.plus(traffic)
        traffic.set_token_faults(self._lab.sandbox)
        store(self._lab.services, traffic.people)
        # APNs says when a token died and a later registration outweighs that, so this follows the storing.
        for person in traffic.people:
            if person.has_native_token and person.tokens[0] in traffic.uninstalled:
                self._direct[person.direct_provider].uninstall(to_native(person.tokens[0]))
        self._opt_outs.follow(traffic.opt_outs)
        self._add_patients(rng, round(users * _SHARE_OF_PATIENTS), start, span)
        if clock.now() > start:
            self._journal.problems.append(
                "storing the users took so long that the first reminders had passed"
            )

    def _add_patients(self, rng: random.Random, count: int, start: datetime, span: timedelta) -> None:
        patients = with_alarms(
            make_patients(rng, count, start, span, _FIRST_PATIENT + 2 * len(self._patients))
        )
        if self._direct:
            patients = [
                each._replace(
                    person=with_native_tokens(each.person), caregiver=with_native_tokens(each.caregiver)
                )
                for each in patients
            ]
        self._patients += patients
        self._traffic = self._traffic.plus(
            Traffic([each.person for each in patients], set(), set(), set(), [])
        )
        store(self._lab.services, [person for each in patients for person in (each.person, each.caregiver)])
        self._answers.follow(sorted((each.answers_at, each.person) for each in patients if each.answers_at))
        self._phones.arm(patients)

    def _add_passing_errors(self, start: datetime) -> None:
        people = with_passing_errors(self._lab.sandbox, [start + n * timedelta(seconds=7) for n in range(20)])
        self._traffic = self._traffic.plus(Traffic(people, set(), set(), set(), []))
        store(self._lab.services, people)

    def _add_followers(self) -> None:
        followers = everyone.FOLLOWERS
        store(self._lab.services, map(with_native_tokens, followers) if self._direct else followers)
        everyone.tag_followers(self._lab.services)

    def _put_for_everyone(self, *, quick: bool) -> None:
        """Everyone is planned by now, so the creator has to reach them again while the first faults strike."""
        self._journal.promised |= everyone.put_default(self._lab.services)
        for at in everyone.broadcast_instants(clock.now(), quick=quick):
            self._journal.promised |= everyone.put_broadcast(self._lab.services, at)

    def _play_heavy_user(self, start: datetime) -> None:
        heavy = HeavyUser(self._lab.services, start + _BURST_AT)
        self._traffic = self._traffic.plus(
            Traffic([heavy.person], set(), set(), set(), [], set(heavy.person.tokens))
        )
        heavy.store()
        self._log(
            f"The heavy user is stored, {(start - clock.now()).total_seconds():.0f} s before the first push"
        )
        if clock.now() > start + _HEAVY_FROM:
            raise LabError("storing them took so long that the calm stretch had begun")
        clock.sleep_until(start + _HEAVY_FROM)
        self._journal.promised |= heavy.send_tests(until=start + _HEAVY_UNTIL)
        self._journal.episodes.append(
            Episode("heavy user", EpisodeKind.HEAVY_USER, start + _HEAVY_FROM, start + _HEAVY_UNTIL)
        )
        clock.sleep_until(start + _CALM)
        if not self._journal.promised:
            raise LabError("every POST /test was refused")

    def _take(self, step: Step) -> None:
        episodes = self._journal.episodes
        if clock.now() >= self._deadline:
            self._journal.problems.append(f"{step.name}: there was no time left for it")
            return
        with self._noting_problems(f"before {step.name}"):
            self._faults.await_traffic()
        self._log(f"{len(self._lab.sandbox.accepted):>6,} accepted; {step.name}")
        seen = len(episodes)
        with self._noting_problems(step.name):
            step.inject(step.name)
        episodes[seen:] = [each._replace(is_original=step.is_original) for each in episodes[seen:]]
        if step.rest_seconds:
            with suppress(LabError):  # If pushes don't flow again, the verdict says so.
                self._faults.await_traffic()
                self._faults.pause(step.rest_seconds)

    def _opt_out_while_waiting(self) -> None:
        """A minute into an outage, some users whose pushes are waiting opt out."""
        began = clock.now()
        self._faults.pause(60)
        others = (
            p for p in self._traffic.people if p.tokens[0] not in self._traffic.heavy and not p.caregiver_id
        )
        waiting = [p for p in others if began < p.reminders[0].instant < clock.now()]
        self._opt_outs.follow((began, person) for person in waiting[:100])

    def _settle(self, ended: datetime) -> Evidence:
        """A message that doesn't settle in time is left for the verdict to find."""
        self._log("No more faults. Waiting for the backlog, abandoned claims and receipts.")
        lab, db = self._lab, self._lab.services.db
        with self._noting_problems("settling"):
            wait_until(
                lambda: (
                    not any(db.watches.overdue(ended, 1, framed=True))
                    and not any(has_any(db, field, ended) for field in ("wakeAt", "checkAt"))
                ),
                timeout=_LONGEST_SETTLING.total_seconds(),
                every=2,
            )
        self._opt_outs.stop()
        self._answers.stop()
        self._phones.stop()
        self._still_watched = users_with_open_watches(db)
        opted_out_at, answered = self._opt_outs.confirmed_at, self._answers.confirmed_at
        evidence = gather(lab.services, self._journal, self._traffic, opted_out_at, ended, answered)
        return replace(evidence, spared=self._phones.spared())

    def _gather_the_loop(self, evidence: Evidence) -> LoopEvidence:
        db = self._lab.services.db
        before, read_at = stored_changes(db), clock.now()
        wait_until(lambda: (db.outbox.oldest() or clock.now()) > read_at, _TIME_TO_PUBLISH.seconds, every=1)
        events = list(self._bus.events)
        return LoopEvidence(
            patients=self._patients,
            judged_until=evidence.judged_until,
            arrivals=[*evidence.arrivals, *evidence.steps],
            answered_at=self._answers.confirmed_at,
            changes_before=before,
            events=events,
            changes_after=stored_changes(db),
            still_watched=self._still_watched,
            armed=self._phones.settled(),
        )

    @contextmanager
    def _noting_problems(self, what: str) -> Iterator[None]:
        try:
            yield
        except (LabError, ServerError, UnavailableError, PyMongoError) as error:
            self._journal.problems.append(f"{what}: {error}")
            self._log(self._journal.problems[-1])


def _in_a_minute() -> datetime:
    return clock.now().replace(microsecond=0) + timedelta(minutes=1)

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from daybell.adapters.mongo.clock_offset import ClockOffset
from daybell.domain.limits.rate_limit import NextInLine, Pace, lane
from daybell.domain.messages.priority import BROADCAST, ORDINARY, Priority, Rank
from daybell.local.aws.runtime import invoke, mq_event
from daybell.local.sandbox import Fault
from daybell.local.simulate.simulation import VirtualClock
from daybell.stages.send.paced_permits import PacedPermits
from daybell.stages.send.permits import Permits
from daybell.wiring import SystemClock
from tests.world import at

SECOND = timedelta(seconds=1)
URGENT = Priority(Rank.URGENT)


def new_permits(world):
    return Permits(world.new_invocation(), world.services.expo.rate_limit)


@pytest.fixture(params=["expo", "direct"])
def new_consumer(world, request):
    if request.param == "expo":
        return lambda: new_permits(world)
    return lambda: PacedPermits(world.new_invocation(), Pace("apns", 600))


@given(
    rate=st.sampled_from([1, 7, 100, 101, 594, 600, 2500]),
    asks=st.lists(
        st.tuples(st.integers(1, 100), st.sampled_from([0, 0, 0, 5, 150, 180, 400, 1100])), max_size=80
    ),
)
def test_no_sliding_second_holds_more_than_the_limit(rate, asks):
    shared, tick, now, permits = lane("shared", rate), None, at("09:00"), []
    for wanted, pause in asks:
        now += timedelta(milliseconds=pause)
        tick, permit = shared.book(tick, wanted, now)
        assert permit.at >= now
        assert 1 <= permit.size <= wanted
        permits.append(permit)

    for first in permits:
        assert sum(p.size for p in permits if first.at <= p.at <= first.at + SECOND) <= rate


def test_the_default_rate_is_over_97_percent_of_expos_limit():
    shared = lane("shared", 600 - 6)

    assert shared.pushes_per_tick / shared.interval.total_seconds() > 0.97 * 600


@pytest.mark.parametrize(("wanted", "next_after_ms"), [(100, 169), (99, 338)])
def test_the_first_tick_after_a_lull_closes_at_once_for_a_full_group(wanted, next_after_ms):
    shared, now = lane("shared", 594), at("09:00")
    tick, _ = shared.book(None, wanted, now)

    assert shared.book(tick, 99, now)[1].at == now + timedelta(milliseconds=next_after_ms)


@pytest.mark.parametrize(
    ("last_429_seconds_ago", "asked", "pauses"), [(60, None, False), (2, None, True), (60, SECOND, True)]
)
def test_in_a_peak_only_a_repeated_429_or_expos_wish_costs_a_pause(last_429_seconds_ago, asked, pauses):
    shared, now = lane("shared", 594), at("09:00")
    tick = shared.after_throttling(None, None, now - last_429_seconds_ago * SECOND)
    for _ in range(4):
        tick, permit = shared.book(tick, 99, now)

    _, following = shared.book(shared.after_throttling(tick, asked, now), 99, now)

    assert (following.at > permit.at + shared.interval) == pauses


def test_of_two_consumers_that_find_a_lane_unused_only_one_gets_its_first_tick(world):
    ticks, shared = world.services.db.ticks, world.services.expo.rate_limit.shared
    tick, _ = shared.book(None, 99, world.clock.now())

    assert [ticks.replace(shared, None, tick) for _ in range(2)] == [True, False]


def test_all_queues_share_one_limit(make_world):
    world = make_world(rate_limit=12, reserved_rate=2)
    world.sandbox.rate_limit = 12
    world.crowd(15, "09:00")
    for number in range(15):
        world.remind("09:00", user=f"u{number}", label="mood", category="mood")

    world.run_until("09:01")

    assert len(world.pushes()) == 30
    assert {answer.status for answer in world.sandbox.answered} == {200}


def test_skipped_messages_use_no_permits(make_world):
    world = make_world(rate_limit=3, reserved_rate=0)
    world.crowd(9, "09:00")
    for number in range(6):
        world.patch(f"u{number}", enabled=False)

    world.run_until("09:01")

    assert [accepted.at for accepted in world.sandbox.accepted] == [at("09:00")] * 3


def test_an_opt_out_while_a_push_waits_for_its_permit_stops_it(make_world):
    world = make_world(rate_limit=1, reserved_rate=0)
    world.crowd(3, "09:00")
    world.sandbox.on_send = lambda _: [world.patch(f"u{number}", enabled=False) for number in range(3)]

    world.run_until("09:01")

    assert len(world.pushes()) == 1


def test_safety_has_permits_of_its_own_while_everyone_else_must_wait(world):
    permits, now = new_permits(world), world.clock.now()
    permits.slow_down(timedelta(seconds=30))

    assert permits.take(1, URGENT, until=now + 5 * SECOND).at == now
    assert permits.take(1, ORDINARY, until=now + 5 * SECOND) is None


def test_urgent_pushes_keep_the_whole_rate_until_the_last_is_booked(new_consumer):
    pills, meals, until = new_consumer(), new_consumer(), at("09:00")

    for _ in range(5):
        assert pills.take(99, URGENT, until=until, more=True).size == 99
        assert meals.take(99, ORDINARY, until=until) is None
    pills.take(99, URGENT, until=until)

    assert meals.take(99, ORDINARY, until=until)


@pytest.mark.parametrize(("their_limit", "gives_way"), [("00:01", True), ("00:03", False)])
def test_among_the_rest_the_nearest_late_limit_is_next_in_line(new_consumer, their_limit, gives_way):
    theirs, ours, until = new_consumer(), new_consumer(), at("09:00")
    theirs.take(99, Priority(Rank.EXPIRING, at(their_limit)), until=until, more=True)

    permit = ours.take(99, Priority(Rank.EXPIRING, at("00:02")), until=until)

    assert (permit is None) == gives_way


def test_a_consumer_that_dies_while_next_in_line_loses_its_place_within_a_second(world, new_consumer):
    start = world.clock.now()
    new_consumer().take(99, URGENT, until=at("09:00"), more=True)

    world.clock.sleep_until(start + SECOND)

    assert new_consumer().take(99, ORDINARY, until=at("09:00"))


def test_an_expiring_push_that_finds_no_room_goes_next(world, new_consumer):
    expiring, ordinary, until = new_consumer(), new_consumer(), at("09:00")
    soon = Priority(Rank.EXPIRING, at("00:10"))
    ordinary.slow_down(timedelta(milliseconds=501))

    assert expiring.take(99, soon, until=until) is None
    world.clock.sleep_until(at("00:00:00.3"))

    assert ordinary.take(99, ORDINARY, until=until) is None
    assert expiring.take(99, soon, until=until)


def test_an_ordinary_peak_holds_back_a_broadcast_but_no_other_queue(world, new_consumer):
    meals, moods, news, until = new_consumer(), new_consumer(), new_consumer(), at("09:00")

    first = meals.take(99, ORDINARY, until=until, more=True)
    world.clock.sleep_until(first.at + SECOND / 5)

    assert news.take(99, BROADCAST, until=until) is None
    assert moods.take(99, ORDINARY, until=until)


@pytest.fixture(params=["expo", "direct"])
def race(world, request):
    """Runs consumers side by side, each under a clock of its own. Returns the instants of each one's pushes.

    A consumer is its priority, the second at which it starts, and its number of pushes.
    """

    def run(*consumers):
        start, clocks, permits, sent = world.clock.now(), [], [], [[] for _ in consumers]
        for _, second, _ in consumers:
            clocks.append(VirtualClock(start + second * SECOND))
            invocation = replace(world.new_invocation(), clock=clocks[-1], clock_offset=timedelta)
            permits.append(
                Permits(invocation, world.services.expo.rate_limit)
                if request.param == "expo"
                else PacedPermits(invocation, Pace("apns", 582))
            )
        while busy := [n for n, (_, _, pushes) in enumerate(consumers) if len(sent[n]) < pushes]:
            n = min(busy, key=lambda n: clocks[n].now())
            priority, left = consumers[n][0], consumers[n][2] - len(sent[n])
            if permit := permits[n].take(min(left, 100), priority, until=at("09:00"), more=left > 100):
                sent[n] += [(permit.at - start).total_seconds()] * permit.size
                clocks[n].sleep_until(clocks[n].now() + SECOND / 10)  # It reads and decides the next group.
        return sent

    return run


@pytest.mark.parametrize("consumers", [1, 5])
def test_a_broadcast_alone_gets_the_whole_rate(race, consumers):
    sent = race(*[(BROADCAST, 0, 3000 // consumers)] * consumers)

    assert max(map(max, sent)) < 3000 / 582 + 0.2


def test_a_reminder_that_falls_due_during_a_broadcast_waits_half_a_second_at_most(race):
    [reminder], *broadcast = race((ORDINARY, 2, 1), *[(BROADCAST, 0, 500)] * 5)

    assert reminder < 2.5 < max(map(max, broadcast))


@pytest.mark.parametrize("consumers", [1, 3])
def test_a_peak_of_reminders_takes_the_rate_from_a_broadcast_and_gives_it_back(race, consumers):
    sent = race(*[(ORDINARY, 1, 2400 // consumers)] * consumers, *[(BROADCAST, 0, 400)] * 5)

    assert max(map(max, sent[:consumers])) < 1.5 + (2400 + 100) / 582
    assert max(map(max, sent)) < 4400 / 582 + 0.5


def test_consumers_that_book_a_direct_provider_at_once_each_get_their_own_time(world):
    paces, pace, now = world.services.db.paces, Pace("apns", 40_000), world.clock.now()
    turn = NextInLine(holder="any", rank=Rank.ORDINARY, expires_at=now, until=now)

    def book(_):
        return paces.book(pace, 100, now, now + SECOND, turn, keep=False)

    with ThreadPoolExecutor(20) as pool:
        booked = [book(0), *pool.map(book, range(199))]

    assert sorted(booked) == [now + timedelta(milliseconds=int(2.5 * number)) for number in range(200)]


@pytest.mark.parametrize("damage", [{"freeAt": "soon"}, {"freeAt": None}, {"rightOfWay": 7}])
def test_a_damaged_pace_stops_no_booking(world, damage):
    world.collection("Control").insert_one({"_id": "pace/apns"} | damage)

    permit = PacedPermits(world.new_invocation(), Pace("apns", 600)).take(1, ORDINARY, until=at("09:00"))

    assert permit.at == at("00:00")


@pytest.mark.parametrize("skew_ms", [100, -100, 900])
def test_consumers_whose_clocks_differ_stay_within_the_limit(world, skew_ms):
    skew = timedelta(milliseconds=skew_ms)
    wrong = SimpleNamespace(
        now=lambda: world.clock.now() + skew,
        sleep_until=lambda instant: world.clock.sleep_until(instant - skew),
    )
    services = replace(world.services, clock=wrong, clock_offset=ClockOffset(wrong, world.clock.now))
    skewed = Permits(services.start_invocation(timedelta(minutes=2)), services.expo.rate_limit)
    turns = [(new_permits(world), timedelta()), (skewed, skew)] * 15

    sent = [(permits.take(99, ORDINARY, until=at("09:00")), error) for permits, error in turns]

    times = [permit.at - error for permit, error in sent]
    assert max(sum(first <= other <= first + SECOND for other in times) for first in times) == 6


def test_a_request_that_leaves_late_does_not_crowd_those_a_second_after_it(world):
    permits, sent = new_permits(world), []
    for number in range(20):
        permit = permits.take(99, ORDINARY, until=at("09:00"))
        if number == 5:
            world.clock.sleep_until(permit.at + timedelta(milliseconds=120))
        permits.wait_for(permit)
        sent.append(world.clock.now())

    assert max(sum(first <= other <= first + SECOND for other in sent) for first in sent) == 6


def test_the_offset_is_measured_against_the_database(world):
    behind = SimpleNamespace(now=lambda: SystemClock().now() - timedelta(hours=1))

    offset = ClockOffset(behind, world.services.db.server_time)()

    assert round(offset / timedelta(minutes=1)) == 60


def test_a_429_pauses_every_consumer(make_world):
    world = make_world(rate_limit=200, reserved_rate=0)
    world.crowd(1, "09:00")
    world.remind("09:00", user="u0", label="mood", category="mood")
    world.sandbox.fail(Fault.THROTTLE)

    world.run_until("09:01")

    assert len(world.pushes()) == 2
    assert min(accepted.at for accepted in world.sandbox.accepted) >= at("09:00:01")


def test_a_push_that_is_throttled_once_waits_only_for_a_new_permit(world):
    world.crowd(1, "09:00", category="safety")
    world.sandbox.fail(Fault.THROTTLE)

    world.run_until("09:01")

    assert world.rung_at() == [at("09:00")]


def test_an_invocation_that_is_running_out_of_time_hands_the_rest_back(make_world):
    world = make_world(rate_limit=1, reserved_rate=0, database_timeout_seconds=5)
    world.crowd(8, "00:10")
    world.clock.sleep_until(at("00:10"))
    event = mq_event(world.queue.take(at("00:10"))["meal"])

    counts = invoke("consumer", event, world.services, timedelta(seconds=41))
    assert counts == {"Messages": 3, "Accepted": 3, "HandedBack": 5}

    world.run_until("00:10:30")
    assert len({push["to"] for push in world.pushes()}) == len(world.pushes()) == 8

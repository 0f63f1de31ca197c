from datetime import timedelta

from hypothesis import given
from hypothesis import strategies as st

from daybell.domain.sending.rate_limit import lane
from daybell.local.aws.runtime import invoke, mq_event
from daybell.local.sandbox import Fault
from daybell.stages.send.circuit_breaker import CircuitBreaker
from daybell.stages.send.permits import Permits
from tests.world import at

SECOND = timedelta(seconds=1)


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


def test_the_default_rate_is_over_95_percent_of_expos_limit():
    shared = lane("shared", 600 - 6)

    assert shared.pushes_per_tick / shared.interval.total_seconds() > 0.95 * 600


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
    invocation, now = world.new_invocation(), world.clock.now()
    permits = Permits(invocation, CircuitBreaker(invocation))
    permits.slow_down(timedelta(seconds=30))

    assert permits.wait(1, urgent=True, until=now + 5 * SECOND).at == now
    assert permits.wait(1, urgent=False, until=now + 5 * SECOND) is None


def test_a_429_pauses_every_consumer(make_world):
    world = make_world(rate_limit=200, reserved_rate=0)
    world.crowd(1, "09:00")
    world.remind("09:00", user="u0", label="mood", category="mood")
    world.sandbox.fail(Fault.THROTTLE)

    world.run_until("09:01")

    assert len(world.pushes()) == 2
    assert min(accepted.at for accepted in world.sandbox.accepted) >= at("09:00:01")


def test_an_invocation_that_is_running_out_of_time_hands_the_rest_back(make_world):
    world = make_world(rate_limit=1, reserved_rate=0, database_timeout_seconds=5)
    world.crowd(8, "00:10")
    world.clock.sleep_until(at("00:10"))
    event = mq_event(world.queue.take(at("00:10"))["meal"])

    counts = invoke("consumer", event, world.services, timedelta(seconds=41))
    assert counts == {"Messages": 3, "HandedBack": 5}

    world.run_until("00:10:30")
    assert len({push["to"] for push in world.pushes()}) == len(world.pushes()) == 8

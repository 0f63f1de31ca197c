from datetime import timedelta

from daybell.adapters.mongo.users import Shard
from daybell.local.aws.runtime import invoke
from daybell.stages.plan import plan, plan_shard
from daybell.telemetry import Metric
from tests.world import at


def cursor(world, user="u1"):
    return world.services.db.users.get(user).cursor


def test_a_push_has_everything_that_the_phone_needs(world):
    world.register(zone="Asia/Kathmandu")
    world.remind("09:00", body="Log it", url="myapp://lunch", data={"plan": 7, "url": "lost"})

    world.run_until("03:16")

    [message] = world.messages()
    about = {
        "messageId": message["id"],
        "label": "lunch",
        "category": "meal",
        "localDate": "2027-01-15",
        "slot": "09:00",
        "kind": "reminder",
    }
    assert world.pushes() == [
        {
            "to": "ExponentPushToken[u1-d1]",
            "title": "Lunch time",
            "body": "Log it",
            "channelId": "meal",
            "sound": "meal.wav",
            "categoryId": "meal",
            "priority": "high",
            "ttl": 3600,
            "collapseId": message["id"],
            "tag": message["id"],
            "data": {"plan": 7, "url": "myapp://lunch", "daybell": about},
        }
    ]
    assert message["scheduledAt"] == message["sentAt"] == "2027-01-15T03:15:00Z"


def test_an_api_write_plans_the_next_half_hour_at_once(world):
    world.register()
    world.remind("00:10", "00:30", "00:31")

    assert [message["slot"] for message in world.messages()] == ["00:10", "00:30"]
    assert cursor(world) == at("00:31")


def test_each_category_travels_on_its_queue(world):
    world.register()
    for category in world.services.catalog.categories:
        world.remind("00:10", label=category, category=category)

    frames = world.queue.take(at("00:10"))

    assert {queue: len(bodies) for queue, bodies in frames.items()} == {
        "meal": 1, "mood": 1, "activity": 2, "safety": 1, "reminder": 2,
    }  # fmt: skip


def test_the_creator_builds_frames_across_users_and_the_consumer_sends_groups(world):
    world.crowd(120, "09:00")
    world.clock.sleep_until(at("08:40"))

    world.simulation.run("creator")
    world.clock.sleep_until(at("09:00"))
    invocations = world.simulation.run("consumer")

    assert invocations == [{"Messages": 120, "Accepted": 120}]
    assert [answer.size for answer in world.sandbox.answered] == [99, 21]


def test_shards_share_the_users_without_overlap(world):
    world.crowd(12, "09:00")
    world.clock.sleep_until(at("08:40"))

    planned = [
        invoke("creator", {"shard": n, "shards": 3}, world.services).get("Planned", 0) for n in range(3)
    ]

    assert sum(planned) == 12
    assert max(planned) < 12


def test_a_device_gets_only_what_falls_due_after_it_registers(world):
    world.patch(timezone="UTC")
    world.remind("09:00", "12:00")

    world.run_until("09:10")
    world.register()
    world.run_until("13:00")

    assert world.rung_at() == [at("12:00")]
    assert world.outcomes() == [("success", None)]


def test_a_stale_planner_does_not_move_the_cursor_past_a_newer_edit(world):
    world.register()
    world.remind("20:00")
    stale = world.services.db.users.get("u1")
    world.remind("09:00")

    plan(world.new_invocation(), [stale])
    world.run_until("23:00")

    assert world.rung_at() == [at("09:00")]


def test_an_identical_put_does_not_lose_what_a_late_creator_has_yet_to_plan(world):
    world.register()
    world.remind("09:00")
    world.clock.sleep_until(at("09:05"))

    world.remind("9:00 AM", title="New words")
    world.run_until("10:00")

    assert world.rung_at() == [at("09:05")]


def test_a_creator_that_was_down_for_hours_sends_nothing_stale_and_records_what_was_missed(world):
    world.register()
    world.remind("08:00", "10:00", "13:30", "16:00")
    world.simulation.stopped.add("creator")
    world.run_until("14:00")

    world.simulation.stopped.clear()
    world.run_until("17:00")

    assert world.outcomes() == [("is_missed", "too_late")] * 2 + [("success", None)] * 2
    assert world.rung_at() == [at("14:00"), at("16:00")]
    assert world.pushes()[0]["ttl"] == 30 * 60


def test_a_creator_that_runs_out_of_time_leaves_the_rest_to_the_next_run(world):
    world.crowd(2, "09:00")
    world.clock.sleep_until(at("08:40"))
    hurried, next_run = world.services.start_invocation(timedelta(seconds=1)), world.new_invocation()

    plan_shard(hurried, Shard())
    plan_shard(next_run, Shard())

    assert (hurried.metrics.total(Metric.CREATOR_RUNS), hurried.metrics.total(Metric.PLANNED)) == (0, 0)
    assert (next_run.metrics.total(Metric.CREATOR_RUNS), next_run.metrics.total(Metric.PLANNED)) == (1, 2)


def test_what_changes_after_planning_decides(world):
    world.crowd(5, "00:20")
    world.ok("DELETE", "/reminders/lunch", user="u0")
    world.ok("DELETE", "/devices/d1", user="u1")
    world.remind("00:20", user="u2", enabled=False)
    world.remind("00:20", user="u3", title="Rewritten", category="mood")
    world.patch("u4", sendFrom="2027-01-15T00:21:00Z")

    world.run_until("01:00")

    reasons = [world.outcomes(f"u{n}")[0][1] for n in range(5)]
    assert reasons == ["cancelled", "no_device", "opted_out", None, "before_send_from"]
    assert [(push["title"], push["channelId"]) for push in world.pushes()] == [("Rewritten", "mood")]

"""How a broadcast may change, and which one a user is to get next."""

from datetime import timedelta

import pytest

from daybell.domain.errors import ConflictError, RefusedError
from daybell.domain.messages.broadcast_requests import requests_to_plan
from daybell.domain.users.broadcast import Timing
from daybell.domain.users.broadcast_edits import requested_broadcast, with_broadcast, with_cancelled
from daybell.domain.users.content import Content
from daybell.domain.users.following import with_defaults
from daybell.domain.users.shared import NOTHING_SHARED
from daybell.domain.users.tags import Tag
from daybell.domain.users.user import User
from tests.world import at

NEWS = Content(category="reminder", title="News")
NOW = at("06:00")


def put(shared, id_="news", now=NOW, **timing):
    shared = shared.in_next_version(now)
    old, nonce = shared.broadcasts_by_id.get(id_), len(shared.versions)
    return with_broadcast(
        shared,
        requested_broadcast(id_, NEWS, Timing(**timing), old, nonce, shared.version, timedelta(days=4)),
        now,
    )


def coming(shared, zone="UTC", end=NOW + timedelta(days=30), **tags):
    tags = [Tag(name=name, began=began, set_at=NOW) for name, began in tags.items()]
    user = with_defaults(User(id="ana", timezone=zone, tags=tags), shared)
    return [(each.label, each.scheduled_at) for each in requests_to_plan(user, NOW, end)]


def test_a_local_time_that_has_passed_for_some_reaches_those_within_its_late_limit():
    shared = put(NOTHING_SHARED, local_at="2027-01-15T06:30")

    assert coming(shared, "Europe/Madrid") == [("news", at("05:30"))]
    assert coming(shared, "Europe/Athens") == coming(shared, None) == []


def test_a_tag_counts_from_its_date():
    shared = put(NOTHING_SHARED, at=at("23:30"), tag="trial")

    assert coming(shared) == coming(shared, trial="2027-01-16") == []
    assert coming(shared, "Europe/Madrid", trial="2027-01-16") == [("news", at("23:30"))]


def test_a_programmes_time_keeps_to_the_clock_and_a_plan_looks_at_one_step_ahead():
    shared = NOTHING_SHARED
    for day in (90, 80, 2):
        shared = put(shared, f"day-{day}", day=day, time="09:00", tag="trial")

    assert coming(shared, "Europe/Madrid", trial="2027-01-15") == [
        ("day-2", at("2027-01-16T08:00")),
        ("day-80", at("2027-04-04T07:00")),
    ]


def test_an_id_is_free_again_only_if_nobody_can_have_had_the_push():
    shared = put(NOTHING_SHARED, at=at("10:00"))
    early, late = (with_cancelled(shared, "news", at(time)) for time in ("09:59", "10:00"))

    assert put(early, now=at("10:05"), at=at("10:30")).broadcasts[0].nonce != shared.broadcasts[0].nonce
    assert put(late, now=at("10:05"), at=at("10:30")).broadcasts[0].nonce == shared.broadcasts[0].nonce


@pytest.mark.parametrize(
    "timing", [{"at": at("2027-01-19T10:00")}, {"day": 1, "time": "09:00", "tag": "trial"}]
)
def test_one_that_has_begun_cannot_move_to_when_its_first_messages_may_have_expired(timing):
    with pytest.raises(ConflictError):
        put(put(NOTHING_SHARED, at=at("10:00")), now=at("10:05"), **timing)


def test_at_most_200_are_still_to_come():
    shared = NOTHING_SHARED
    for number in range(200):
        shared = put(shared, f"news-{number}", at=at("10:00") + timedelta(hours=number))

    with pytest.raises(RefusedError, match="at most 200"):
        put(shared, at=at("23:00"))
    assert len(put(shared, "news-0", at=at("23:00")).broadcasts) == 200
    assert len(put(shared, now=at("10:01"), at=at("23:00")).broadcasts) == 201


def test_a_programmes_step_moves_only_as_far_from_its_earliest_day_as_messages_are_kept():
    shared = NOTHING_SHARED
    for day in (9, 2, 5):
        shared = put(shared, day=day, time="09:00", tag="trial")

    with pytest.raises(ConflictError, match="at most 3 days"):
        put(shared, day=6, time="09:00", tag="trial")

"""`createUser=false` updates a user, and never brings back one who was erased."""

import pytest

from daybell.accounts.erasure import erase_user
from daybell.accounts.preconditions import Preconditions
from daybell.adapters.mongo.users import UserStore
from tests.world import token

REMINDER = {"title": "Pill", "timezone": "UTC", "schedule": {"times": ["08:00"]}}
WRITES = [
    ("PATCH", "?createUser=false", {"timezone": "Asia/Tokyo"}),
    ("PUT", "/devices/d2?createUser=false", {"token": token("new"), "timezone": "Asia/Tokyo"}),
    ("PUT", "/reminders/pill?createUser=false", REMINDER),
    ("PUT", "/caregivers/leo?createUser=false", {"name": "Mum"}),
    ("PATCH", "/reminders/lunch", {"title": "Mine"}),
    ("POST", "/reminders/lunch/reset", None),
]


@pytest.mark.parametrize(("method", "target", "body"), WRITES)
def test_a_write_succeeds_until_the_user_is_erased_even_during_it(loop, monkeypatch, method, target, body):
    def write():
        return loop.call(method, f"/v1/users/u1{target}", body).status

    def erase_and_save(*arguments, **options):
        monkeypatch.undo()
        erase_user(loop.new_invocation(), "u1", Preconditions())
        return UserStore.save(*arguments, **options)

    loop.register("leo")
    loop.admin("PUT", "/defaults/lunch", REMINDER)
    assert write() == 200
    loop.register(device="d2", zone="Europe/Oslo")  # A login writes to the user only if it changes them.

    monkeypatch.setattr(UserStore, "save", erase_and_save)

    assert (write(), write()) == (404, 404)
    assert loop.call("GET", "/v1/users/u1").status == 404
    assert loop.collection("Token").count_documents({"userId": "u1"}) == 0


@pytest.mark.parametrize(
    ("query", "status"),
    [
        *(
            (each, 422)
            for each in ("createUser=", "createuser=false", "create_user=false", "createUser=nope")
        ),
        ("x?createUser=false", 400),
    ],
)
def test_a_slip_in_the_parameter_is_refused_and_creates_nobody(world, query, status):
    assert world.call("PATCH", f"/v1/users/ana?{query}", {"timezone": "UTC"}).status == status
    assert world.call("GET", "/v1/users/ana").status == 404

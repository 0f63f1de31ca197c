"""What the tests of logins and of receipts ask about devices."""

from tests.world import token

PHONE = token("u1-d1")


def retired(world, user="u1"):
    return {name: d["retiredReason"] for name, d in world.devices(user).items() if not d["active"]}


def active_rows(world):
    return list(world.collection("Token").find({"active": True}))

"""MongoDB's profiler, which shows what the queries were and how much each read."""

from contextlib import contextmanager

import pytest


@contextmanager
def profiled(world):
    """Yields a list that ends up with the profiler's entry for every query, so none has to be listed by hand."""
    if world.services.db.is_sharded:
        pytest.skip("mongos has no profiler")
    db, entries = world.collection("User").database, []
    db.system.profile.drop()
    db.create_collection("system.profile", capped=True, size=64 << 20)
    db.command("profile", 2)
    try:
        yield entries
    finally:
        db.command("profile", 0)
    entries += db.system.profile.find({"ns": {"$regex": r"\.Notification"}})
    db.system.profile.drop()  # Later tests share the database, and may search all of it for a user's id.

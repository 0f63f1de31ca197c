"""Faults inside the real MongoDB. One that never fires fails its test."""

from contextlib import contextmanager


@contextmanager
def server_fail_point(client, name, mode, data=None):
    def configure(mode):
        return client.admin.command("configureFailPoint", name, mode=mode, data=data or {})["count"]

    before = configure(mode)
    try:
        yield
    finally:
        fired = configure("off") - before
    assert fired, f"the fail point {name} never fired"


def fail_point(collection, commands, times=1, skip=0, **failure):
    """Fails the next `times` of these commands on the collection. With `skip`, it fails all after that many."""
    data = {"failCommands": commands, "namespace": collection.full_name} | failure
    return server_fail_point(
        collection.database.client, "failCommand", {"skip": skip} if skip else {"times": times}, data
    )

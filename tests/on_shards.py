"""For `pytest --sharded`: the tests' database, with its users spread over two shards."""

from contextlib import contextmanager

from daybell.adapters.mongo.messages import MessageStore
from daybell.adapters.mongo.users import UserStore
from tests.world import World
from trials.sharded.layout import inserted, spread

BOUNDS = ("u1", "u2", "u4", "u6", "user-0000020")
"""They part the usual user from their caregivers, and cut through every crowd."""


@contextmanager
def spread_over_shards(cluster, database):
    with World(cluster.uri, database=database) as world:
        spread(world.services.db.schema.database, BOUNDS, list(cluster.shards))
    yield
    counts = inserted(cluster, database)
    places = [(name, shard) for name in (UserStore.NAME, MessageStore.NAME) for shard in cluster.shards]
    assert [each for each in places if not counts[each]] == [], "the tests stored nothing there"

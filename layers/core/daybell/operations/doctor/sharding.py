"""Checks that a sharded cluster's collections are sharded, or will be."""

from daybell.adapters.mongo.sharding import SHARD_KEYS, permitted, unsharded
from daybell.operations.checks import Check, passed, warning
from daybell.stages.invocation import Invocation

_FIX_ROLE = (
    "Give the database user the role enableSharding on admin, and the sweeper shards them. Until then one shard "
    "does all of their work. Read docs/sharding.md first."
)


def check_sharding(invocation: Invocation) -> Check:
    db = invocation.db.schema.database
    if not (left := unsharded(db)):
        return passed("sharding", f"All {len(SHARD_KEYS)} collections that grow are sharded.")
    detail = f"Not sharded: {', '.join(left)}."
    if permitted(db, left) != left:
        return warning("sharding", f"{detail} The database user may not shard them.", _FIX_ROLE)
    return warning("sharding", detail, "Wait: the sweeper shards them, and sending goes on.")

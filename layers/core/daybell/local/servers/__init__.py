"""Runs real MongoDB and ActiveMQ servers on loopback, as child processes that never outlive their parent."""

from daybell.local.servers.activemq import ActiveMqServer
from daybell.local.servers.activemq_config import TlsIdentity
from daybell.local.servers.child import Child
from daybell.local.servers.errors import ServerError
from daybell.local.servers.mongo import MongoServer, ReplicaSet
from daybell.local.servers.programs import find_activemq, find_mongod, find_node
from daybell.local.servers.server import free_port
from daybell.local.servers.sharded import ShardedCluster

__all__ = [
    "ActiveMqServer",
    "Child",
    "MongoServer",
    "ReplicaSet",
    "ServerError",
    "ShardedCluster",
    "TlsIdentity",
    "find_activemq",
    "find_mongod",
    "find_node",
    "free_port",
]

"""Shows that each request of a user goes to one shard for each collection."""

from collections.abc import Callable, Iterator
from http import HTTPStatus
from pathlib import Path
from typing import Any

from daybell.adapters.mongo.documents import Document
from daybell.api.app import routes
from daybell.api.request import USERS
from daybell.api.routing import Route
from daybell.local.aws import gateway
from daybell.local.servers import ShardedCluster
from daybell.stages.invocation import Services
from trials.lab import LabError
from trials.population import as_operator
from trials.sharded.explain import Recorder, Routed, routes_of
from trials.sharded.layout import spread
from trials.sharded.rig import open_rig
from trials.sharded.story import CAREGIVER, tell
from trials.verdict.checks import Finding

_USER = USERS + "/{userId}"
_BY_CAREGIVER = {Route("GET", f"{_USER}/patients"), Route("DELETE", _USER)}
"""These look for the users whom this one cares for, who may be on any shard."""


class _Requests:
    """Makes requests, and explains the commands of each. An app's routes run the same code as the backend's."""

    def __init__(self, services: Services, recorder: Recorder) -> None:
        self._services, self._recorder = services, recorder
        self.not_called = {route for route in routes() if route.path.startswith(_USER)}
        self._routes = frozenset(self.not_called)
        self.made: list[tuple[Route, list[Routed]]] = []

    def call(self, user: str, method: str, path: str, body: object) -> Any:
        target, commands = f"{USERS}/{user}{path}", list[Document]()
        self._recorder.commands = commands
        status, answer = gateway.call(self._services, method, target, body)
        self._recorder.commands = None
        if status >= HTTPStatus.BAD_REQUEST:
            raise LabError(f"{method} {target} answered {status}: {answer}")
        [route] = (r for r in self._routes if r.method == method and r.parameters(target.partition("?")[0]))
        self.not_called.discard(route)
        db = self._services.db.schema.database
        self.made.append((route, [each for command in commands for each in routes_of(db, command)]))
        return answer


def explain_requests(folder: Path, log: Callable[[str], None]) -> Iterator[Finding]:
    recorder = Recorder()
    with (
        ShardedCluster(folder, expire=False) as cluster,
        open_rig() as rig,
        rig.on(cluster.uri, "targeting") as (services, simulation),
    ):
        spread(services.db.schema.database, [CAREGIVER], list(cluster.shards))
        as_operator(services, "PUT", "/defaults/walk", {"title": "Walk", "schedule": {"times": ["18:00"]}})
        requests = _Requests(services, recorder)
        tell(requests.call, simulation)
    explained = [(route, each) for route, own in requests.made for each in own]
    by_caregiver = {route for route, each in explained if len(each.shards) > 1 and _is_by_caregiver(each)}
    scattered = [
        (route, each) for route, each in explained if len(each.shards) != 1 and not _is_by_caregiver(each)
    ]
    for route, each in scattered:
        log(f"{route.key} went to {len(each.shards)} shards: {each.command}")
    yield Finding("Routes called", len({route for route, _ in requests.made}), None)
    yield Finding("Routes that the story leaves out", len(requests.not_called))
    yield Finding("Statements explained", len(explained), None)
    yield Finding("Of those, not sent to exactly one shard", len(scattered))
    yield Finding("Routes that ask all shards for a caregiver's patients", len(by_caregiver), None)
    yield Finding("Of those, unexpected or missing", len(by_caregiver ^ _BY_CAREGIVER))


def _is_by_caregiver(routed: Routed) -> bool:
    query = routed.command.get("filter", {})
    return bool(query.keys() & {"caregivers", "answerers"}) and not isinstance(query.get("_id"), str)

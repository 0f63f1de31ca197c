"""Builds a client of an AWS service that gives up quickly.

The imports are deferred because boto3 takes half a second to load, and only a deployment needs it.
"""

import threading
from functools import cache
from typing import Any

_session_lock = threading.Lock()
"""Threads may share a client, but not a session."""


def aws_client(service: str, timeout_seconds: float, attempts: int) -> Any:
    from botocore.config import Config

    config = Config(
        connect_timeout=timeout_seconds,
        read_timeout=timeout_seconds,
        retries={"total_max_attempts": attempts},
        tcp_keepalive=True,
    )
    with _session_lock:
        return _session().client(service, config=config)


@cache
def _session() -> Any:
    """One serves every client. Each new session would read all of AWS's endpoints again, while pushes wait."""
    import boto3
    from botocore.loaders import Loader
    from botocore.session import get_session

    used: set[str] = set()

    class OfUsedServices(Loader):  # type: ignore[misc]
        """botocore's own loader lists the folders of all 400 services, twice, only to check the name of one.

        This one accepts whatever is asked for, which includes STS or SSO if a profile signs in through them.
        """

        def load_service_model(self, service_name: str, *args: Any, **options: Any) -> Any:
            used.add(service_name)
            return super().load_service_model(service_name, *args, **options)

        def list_available_services(self, type_name: str) -> list[str]:
            return sorted(used)

    session = get_session()
    paths = session.get_component("data_loader").search_paths
    session.register_component("data_loader", OfUsedServices(paths, include_default_search_paths=False))
    return boto3.Session(botocore_session=session)

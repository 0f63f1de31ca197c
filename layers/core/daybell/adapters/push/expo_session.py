"""The HTTP session for one request to Expo."""

import requests
from requests.adapters import HTTPAdapter
from urllib3 import HTTPSConnectionPool
from urllib3.connection import HTTPSConnection
from urllib3.exceptions import NewConnectionError

from daybell.domain.errors import ConfigError


def new_session(access_token: str | None) -> requests.Session:
    """Each request has a connection of its own.

    A reused connection that died while idle fails just like one that died mid-request, so its 100 pushes would
    end as unconfirmed. At six requests a second, the extra handshakes don't matter.
    """
    session = requests.Session()
    session.trust_env = False
    session.headers.update({"accept": "application/json", "content-type": "application/json"})
    if access_token:
        if not (access_token.isascii() and access_token.isprintable()):
            raise ConfigError("the Expo access token holds characters that no token has")
        session.headers["authorization"] = f"Bearer {access_token}"
    adapter = HTTPAdapter()
    adapter.poolmanager.pool_classes_by_scheme = {"https": _Pool}
    session.mount("https://", adapter)
    return session


class _Connection(HTTPSConnection):
    def connect(self) -> None:
        """Reports a failed TLS handshake as a failure to connect. urllib3 reports it like a reset in mid-request."""
        try:
            super().connect()
        except (OSError, ValueError) as error:
            raise NewConnectionError(self, "the TLS handshake failed") from error


class _Pool(HTTPSConnectionPool):
    ConnectionCls = _Connection

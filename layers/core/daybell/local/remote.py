"""The command line's way to a running Daybell: `daybell dev` on loopback, or a deployment through IAM."""

import json
import re
from typing import Any
from urllib.parse import urlsplit

import requests

from daybell.domain.errors import ConfigError, UnavailableError
from daybell.local.gateway import ADMIN_TOKEN, Answer

DEV_PORT = 8787

_TIMEOUT_SECONDS = (5, 35)  # API Gateway gives up at 30


class Remote:
    """Safe to share between threads."""

    def __init__(self, url: str) -> None:
        self.url = url.strip().rstrip("/")
        parts = urlsplit(self.url)
        self._is_dev = parts.hostname in ("127.0.0.1", "localhost", "::1")
        if not parts.hostname or parts.scheme not in ("https", "http" if self._is_dev else "https"):
            raise ConfigError(
                f"the URL must be a deployment's https:// address, or http://127.0.0.1:{DEV_PORT}"
            )
        self._signer = None if self._is_dev else signer_for(parts.hostname)

    def call(self, method: str, target: str, body: Any = None) -> Answer:
        """`target` is a path and query, already quoted. Any status is an answer; only silence raises."""
        data = b"" if body is None else json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode()
        with requests.Session() as session:
            session.trust_env = not self._is_dev
            try:
                response = session.request(
                    method,
                    self.url + target,
                    data=data,
                    headers=self.headers(method, target, data),
                    timeout=_TIMEOUT_SECONDS,
                    allow_redirects=False,
                )
                return Answer(response.status_code, response.json() if response.content else None)
            except requests.JSONDecodeError:
                raise UnavailableError(
                    f"{self.url} doesn't answer in JSON; is it Daybell's address?"
                ) from None
            except requests.RequestException as error:
                hint = "; is `daybell dev` running there?" if self._is_dev else ""
                raise UnavailableError(f"no answer from {self.url} ({type(error).__name__}){hint}") from None

    def headers(self, method: str, target: str, data: bytes) -> dict[str, str]:
        headers = {"Content-Type": "application/json"}
        if self._signer is None:
            return headers | {"Authorization": f"Bearer {ADMIN_TOKEN}"}
        from botocore.awsrequest import AWSRequest

        request = AWSRequest(method, self.url + target, headers, data)
        self._signer.add_auth(request)
        return dict(request.headers)


def signer_for(host: str) -> Any:
    """Signs with the caller's usual AWS credentials. boto3 is imported only now, as it takes half a second."""
    import boto3
    from botocore.auth import SigV4Auth
    from botocore.exceptions import BotoCoreError

    try:
        session = boto3.Session()
        credentials = session.get_credentials()
    except BotoCoreError as error:
        raise ConfigError(f"AWS credentials: {error}") from None
    named = re.search(r"\.execute-api\.([a-z0-9-]+)\.", host)
    region = named[1] if named else session.region_name
    if credentials is None or region is None:
        raise ConfigError("a deployment needs AWS credentials and a region: set AWS_PROFILE, or log in")
    return SigV4Auth(credentials, "execute-api", region)

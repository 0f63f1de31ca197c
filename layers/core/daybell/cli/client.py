"""The HTTP client for a running Daybell: `daybell dev` on loopback, or a deployment with IAM-signed requests."""

import json
import re
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

import requests

from daybell.domain.errors import ConfigError, UnavailableError
from daybell.local.aws.gateway import ADMIN_TOKEN, ApiResponse

DEV_PORT = 8787

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_TIMEOUT_SECONDS = (5, 35)  # to connect, and to read; API Gateway gives up after 30


class ApiClient:
    """Calls one Daybell's API. It is safe to share between threads."""

    def __init__(self, url: str) -> None:
        self.url = url.strip().rstrip("/")
        scheme, host = _scheme_and_host(self.url)
        self._is_dev = scheme == "http"
        self._signer = None if self._is_dev else signer_for(host)

    def call(self, method: str, target: str, body: Any = None) -> ApiResponse:
        """Sends a request and returns the answer, whatever its status. `target` is a path and query, already quoted.

        Raises UnavailableError if there is no answer, or if it isn't JSON.
        """
        response = self._send(method, target, body)
        try:
            return ApiResponse(response.status_code, response.json() if response.content else None)
        except requests.JSONDecodeError:
            raise UnavailableError(f"{self.url} doesn't answer in JSON; is it Daybell's address?") from None

    def now(self) -> datetime:
        """Returns the server's time, to the second. Under `daybell dev --clock` it is far from this machine's."""
        try:
            return parsedate_to_datetime(self._send("GET", "/health").headers.get("Date", ""))
        except ValueError:
            raise UnavailableError(
                f"{self.url} doesn't say what time it is; is it Daybell's address?"
            ) from None

    def _send(self, method: str, target: str, body: Any = None) -> requests.Response:
        with requests.Session() as session:
            session.trust_env = not self._is_dev
            try:
                request = self.prepare(method, target, body)
                options = session.merge_environment_settings(request.url, {}, None, None, None)
                return session.send(request, timeout=_TIMEOUT_SECONDS, allow_redirects=False, **options)
            except requests.RequestException as error:
                hint = "; is `daybell dev` running there?" if self._is_dev else ""
                raise UnavailableError(f"no answer from {self.url} ({type(error).__name__}){hint}") from None

    def prepare(self, method: str, target: str, body: Any = None) -> requests.PreparedRequest:
        """Builds the request exactly as it will be sent.

        It is signed last, because requests quotes the URL again and the signature must cover the result.
        """
        text = "" if body is None else json.dumps(body, ensure_ascii=False, separators=(",", ":"))
        data = text.encode(errors="backslashreplace")  # writes a lone surrogate as its JSON escape
        headers = {"Content-Type": "application/json"}
        request = requests.Request(method, self.url + target, headers, data=data, auth=self._authorize)
        return request.prepare()

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers.update(
            _signature_headers(self._signer, request)
            if self._signer
            else {"Authorization": f"Bearer {ADMIN_TOKEN}"}
        )
        return request


def _scheme_and_host(url: str) -> tuple[str, str]:
    """Returns a URL's scheme and host. Plain HTTP is allowed only to this machine."""
    with suppress(ValueError):
        parts = urlsplit(url)
        schemes = ("http", "https") if parts.hostname in _LOOPBACK else ("https",)
        if parts.hostname and parts.scheme in schemes and parts.port != 0:
            return parts.scheme, parts.hostname
    raise ConfigError(f"the URL must be a deployment's https:// address, or http://127.0.0.1:{DEV_PORT}")


def _signature_headers(signer: Any, request: requests.PreparedRequest) -> dict[str, str]:
    """Returns the SigV4 headers. Credentials from single sign-on or a role are fetched here, and may have expired."""
    from botocore.awsrequest import AWSRequest
    from botocore.exceptions import BotoCoreError, ClientError

    signed = AWSRequest(request.method, request.url, data=request.body)
    try:
        signer.add_auth(signed)
    except (BotoCoreError, ClientError) as error:
        raise ConfigError(f"AWS credentials: {error}") from None
    return dict(signed.headers)


def signer_for(host: str) -> Any:
    """Returns a signer with the caller's usual AWS credentials. boto3 is imported late, as it takes half a second."""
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
    if credentials is None:
        raise ConfigError("a deployment needs AWS credentials: set AWS_PROFILE, or log in")
    if region is None:
        raise ConfigError(f"{host} doesn't name its AWS region: set AWS_DEFAULT_REGION")
    return SigV4Auth(credentials, "execute-api", region)

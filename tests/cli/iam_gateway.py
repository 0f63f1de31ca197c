"""An HTTPS server on loopback that checks a request's signature as API Gateway's IAM authorizer does.

The signature is computed here from the bytes that arrived, without any of botocore's code.
"""

import hashlib
import hmac
import json
import re
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import quote, unquote

import trustme

from daybell.local.aws import gateway

KEY_ID, SECRET, REGION = "operator", "only-for-this-test", "eu-west-1"

_AUTHORIZATION = re.compile(
    rf"AWS4-HMAC-SHA256 Credential={KEY_ID}/(\d{{8}}/{REGION}/execute-api/aws4_request), "
    r"SignedHeaders=(host;x-amz-date\S*), Signature=(\w+)"
)


@contextmanager
def iam_gateway(world, certificate):
    """Serves the world's API, and writes the certificate that a client must trust to the path `certificate`.

    The yielded server's `allowed` stands for the IAM policy: it holds the path prefixes that may be called. Its
    `lost_answers` is how many of the next requests are carried out, and then answered with 504.
    """
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority = trustme.CA()
    authority.cert_pem.write_to_path(certificate)
    authority.issue_cert("localhost").configure_cert(context)
    with HTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.world, server.allowed, server.lost_answers = world, ("/",), 0
        server.url = f"https://localhost:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not self.path.startswith("/v1/"):
            status, answer = 404, {"message": "Not Found"}
        elif self._is_signed(body) and self.path.startswith(self.server.allowed):
            status, answer = self._passed_on(body)
        else:
            status, answer = 403, {"message": "Forbidden"}
        encoded = json.dumps(answer).encode()
        self.send_response_only(status)
        self.send_header("Date", self.date_time_string())
        is_problem = status >= 400 and "errors" in answer
        self.send_header("Content-Type", "application/problem+json" if is_problem else "application/json")
        self.send_header("Content-Length", str(len(encoded)))
        self.end_headers()
        self.wfile.write(encoded)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET  # noqa: N815

    def _passed_on(self, body):
        conditions = {name: value for name, value in self.headers.items() if name.lower().startswith("if-")}
        response = gateway.call(self.server.world.services, self.command, self.path, body, headers=conditions)
        if not self.server.lost_answers:
            return response
        self.server.lost_answers -= 1
        return 504, {"message": "Endpoint request timed out"}

    def _is_signed(self, body):
        if not (found := _AUTHORIZATION.fullmatch(self.headers["Authorization"])):
            return False
        scope, names, signature = found.groups()
        request = _sha256(self._canonical(names, body).encode())
        text = "\n".join(["AWS4-HMAC-SHA256", self.headers["X-Amz-Date"], scope, request])
        key = f"AWS4{SECRET}".encode()
        for part in [*scope.split("/"), text]:
            key = hmac.digest(key, part.encode(), "sha256")
        return key.hex() == signature

    def _canonical(self, names, body):
        """Builds SigV4's canonical request: the path is quoted a second time, and the query is sorted and requoted."""
        path, _, query = self.path.partition("?")
        pairs = sorted([quote(unquote(s), safe="") for s in pair.split("=")] for pair in query.split("&"))
        headers = "".join(f"{name}:{self.headers[name]}\n" for name in names.split(";"))
        parts = [self.command, quote(path), "&".join(map("=".join, pairs)), headers, names, _sha256(body)]
        return "\n".join(parts)


def _sha256(data):
    return hashlib.sha256(data).hexdigest()

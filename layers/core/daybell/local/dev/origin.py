"""Keeps other sites out. The dev tokens are no secret, so any page in the developer's browser could use them."""

import re
from http import HTTPStatus

from daybell.api.problems import HttpError
from daybell.local.http_server import Request

_THIS_MACHINE = re.compile(r"(127\.0\.0\.1|localhost|\[::1\]|10\.0\.[23]\.2)(:[0-9]+)?", re.IGNORECASE)
"""10.0.2.2 and 10.0.3.2 are the host's loopback as Android's emulator and Genymotion see it."""

PROTECTIONS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cache-Control": "no-store",
}


def check_origin(request: Request) -> None:
    """Only browsers send Origin and Sec-Fetch-Site, so curl and apps pass on their Host alone."""
    host = request.headers.get("host", "localhost")
    if not _THIS_MACHINE.fullmatch(host):  # A site can point a name of its own at 127.0.0.1.
        raise _forbidden(
            "foreign_host", "call `daybell dev` as 127.0.0.1, localhost or, in an emulator, 10.0.2.2"
        )
    if request.headers.get("origin", f"http://{host}") != f"http://{host}" or _is_cross_site(request):
        raise _forbidden("foreign_origin", "`daybell dev` answers no page but its own")


def _is_cross_site(request: Request) -> bool:
    """A link to the page may be followed from anywhere."""
    followed_link = request.path == "/" and request.headers.get("sec-fetch-dest") == "document"
    return request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not followed_link


def _forbidden(code: str, detail: str) -> HttpError:
    return HttpError(HTTPStatus.FORBIDDEN, code, detail)

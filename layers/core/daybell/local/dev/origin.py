"""Refuses requests from other websites.

The dev tokens are public, so without this any page open in the developer's browser could call the API.
"""

import re
from http import HTTPStatus

from daybell.api.problems import HttpError
from daybell.local.http_server import Request

_LOCAL_HOSTS = re.compile(r"(127\.0\.0\.1|localhost|\[::1\]|10\.0\.[23]\.2)(:[0-9]+)?", re.IGNORECASE)
"""10.0.2.2 and 10.0.3.2 are the host's loopback as Android's emulator and Genymotion see it."""

SECURITY_HEADERS = {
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
    """Raises a 403 unless the request names this machine as its host and comes from no other web page.

    Only browsers send Origin and Sec-Fetch-Site, so for curl and apps only the Host header is checked.
    """
    host = request.headers.get("host", "localhost")
    # This stops DNS rebinding, where a site points its own name at 127.0.0.1.
    if not _LOCAL_HOSTS.fullmatch(host):
        raise _forbidden(
            "foreign_host", "call `daybell dev` as 127.0.0.1, localhost or, in an emulator, 10.0.2.2"
        )
    if request.headers.get("origin", f"http://{host}") != f"http://{host}" or _is_cross_site(request):
        raise _forbidden("foreign_origin", "`daybell dev` answers no page but its own")


def _is_cross_site(request: Request) -> bool:
    """Whether the browser says that another site made the request. Following a link to the page is allowed."""
    followed_link = request.path == "/" and request.headers.get("sec-fetch-dest") == "document"
    return request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not followed_link


def _forbidden(code: str, detail: str) -> HttpError:
    return HttpError(HTTPStatus.FORBIDDEN, code, detail)

"""Checks whether the installed time zone rules are out of date, without using the network.

The tzdata package has no release date. It does include the leap second list, which is renewed twice a year and
expires some months later. After that date the rules are certainly old. Before it, a newer release may still
exist.
"""

import re
from datetime import UTC, datetime, timedelta
from importlib.resources import files

import tzdata

from daybell.operations.checks import Check, failed, passed, skipped, warning

_NAME = "tzdata"
_FAIL_WHEN_EXPIRED_FOR = timedelta(days=365)
_UPGRADE = (
    "Pin the newest tzdata in layers/core/requirements.txt and deploy. The creator then replans everyone."
)


def expiry() -> datetime | None:
    """Returns when tzdata's leap second list expires, or None if the package doesn't say."""
    leap_seconds = files("tzdata.zoneinfo").joinpath("leapseconds")
    found = leap_seconds.is_file() and re.search(
        r"^#expires (\d+)", leap_seconds.read_text("utf-8"), re.MULTILINE
    )
    return datetime.fromtimestamp(int(found[1]), UTC) if found else None


def check_zone_rules(now: datetime) -> Check:
    release, expires = f"Release {tzdata.IANA_VERSION}", expiry()
    if expires is None:
        return skipped(_NAME, f"{release} carries no date to judge it by.")
    if now < expires:
        return passed(_NAME, f"{release}, which counts as old from {expires:%Y-%m-%d}.")
    detail = f"{release} has been old since {expires:%Y-%m-%d}: a country may have changed its clocks."
    return (failed if now - expires > _FAIL_WHEN_EXPIRED_FOR else warning)(_NAME, detail, _UPGRADE)

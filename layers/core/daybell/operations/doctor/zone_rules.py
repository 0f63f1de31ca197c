"""How old the zone rules are, as far as that can be known without a network.

The package holds no release date. It does hold the leap second list, whose publisher gives it an expiry
some months ahead and renews it twice a year. Past that date the rules are old; before it they may be too.
"""

import re
from datetime import UTC, datetime, timedelta
from importlib.resources import files

import tzdata

from daybell.operations.checks import Check, failed, passed, skipped, warning

_NAME = "tzdata"
_NEGLECTED = timedelta(days=365)
_UPGRADE = (
    "Pin the newest tzdata in layers/core/requirements.txt and deploy. The creator then replans everyone."
)


def expiry() -> datetime | None:
    listed = files("tzdata.zoneinfo").joinpath("leapseconds")
    found = listed.is_file() and re.search(r"^#expires (\d+)", listed.read_text("utf-8"), re.MULTILINE)
    return datetime.fromtimestamp(int(found[1]), UTC) if found else None


def check_zone_rules(now: datetime) -> Check:
    release, expires = f"Release {tzdata.IANA_VERSION}", expiry()
    if expires is None:
        return skipped(_NAME, f"{release} carries no date to judge it by.")
    if now < expires:
        return passed(_NAME, f"{release}, which counts as old from {expires:%Y-%m-%d}.")
    detail = f"{release} has been old since {expires:%Y-%m-%d}: a country may have changed its clocks."
    return (failed if now - expires > _NEGLECTED else warning)(_NAME, detail, _UPGRADE)

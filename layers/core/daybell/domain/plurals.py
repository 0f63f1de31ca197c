"""Finds the plural category of a number in a locale, by CLDR's rules."""

import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache

OTHER = "other"
CATEGORIES = ("zero", "one", "two", "few", "many", OTHER)

_NUMBER = re.compile(r"\s*[+-]?[0-9]{1,18}(\.[0-9]{1,9})?\s*")


def is_number(shown: str) -> bool:
    return bool(_NUMBER.fullmatch(shown))


@lru_cache(maxsize=4096)
def plural_category(shown: str, locale: str) -> str:
    """Takes the value as the text shows it, because English has "1 day" but "1.0 days"."""
    return _rule(locale)(Decimal(shown)) if is_number(shown) else OTHER


@lru_cache(maxsize=256)
def _rule(locale: str) -> Callable[[Decimal], str]:
    from babel import Locale, UnknownLocaleError  # Here, so that no cold start pays for it.

    for name in (locale, locale.partition("-")[0]):
        with suppress(UnknownLocaleError, ValueError):
            return Locale.parse(name, sep="-").plural_form
    return lambda _: OTHER

"""The catalog: the categories and templates of daybell.toml."""

import tomllib
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Self

from pydantic import Field, StringConstraints, ValidationError, field_validator, model_validator

from daybell.domain.decoding import NotUnicodeError, decode
from daybell.domain.errors import ConfigError
from daybell.domain.locales import best_match
from daybell.domain.plain_words import pattern_means, summarize
from daybell.domain.queues import BROADCAST_QUEUE, CATEGORY_QUEUES, CategoryQueue
from daybell.domain.templates import Locale, Section, Template, TemplateWording, Translation

FALLBACK_CATEGORY = "reminder"
TEST_TEMPLATE = "test"
SAFETY_CATEGORY = "safety"
CAREGIVER_TEMPLATE = "unanswered"
DISCREET_CAREGIVER_TEMPLATE = "unanswered_discreet"
ALL_CLEAR_TEMPLATE = "caregiver_all_clear"
DISCREET_ALL_CLEAR_TEMPLATE = "caregiver_all_clear_discreet"
STALE_ALARMS_TEMPLATE = "alarms_stale"
DISCREET_STALE_ALARMS_TEMPLATE = "alarms_stale_discreet"

_MAX_DOTS_IN_A_LINE = 2000

_BUILT_IN = {
    CAREGIVER_TEMPLATE: {
        "en": (
            "$name hasn't answered a reminder",
            "It was due at $time, their time. You may want to check in.",
        ),
        "es": (
            "$name no ha respondido a un recordatorio",
            "Era a las $time, su hora local. Quizá quieras llamar.",
        ),
    },
    DISCREET_CAREGIVER_TEMPLATE: {
        "en": ("Someone hasn't answered a reminder", "You may want to check in."),
        "es": ("Alguien no ha respondido a un recordatorio", "Quizá quieras llamar."),
    },
    ALL_CLEAR_TEMPLATE: {
        "en": ("$name has answered", "The reminder was due at $time, their time."),
        "es": ("$name ha respondido", "El recordatorio era a las $time, su hora local."),
    },
    DISCREET_ALL_CLEAR_TEMPLATE: {
        "en": ("Someone has answered", "It is the reminder that you were told about."),
        "es": ("Alguien ha respondido", "Es el recordatorio del que te avisamos."),
    },
    STALE_ALARMS_TEMPLATE: {
        "en": ("A reminder has changed", "Check the app before taking anything."),
        "es": ("Un recordatorio ha cambiado", "Consulta la app antes de tomar nada."),
    },
    DISCREET_STALE_ALARMS_TEMPLATE: {
        "en": ("A reminder has changed", "Check the app first."),
        "es": ("Un recordatorio ha cambiado", "Consulta primero la app."),
    },
}
"""The title and body of these templates, unless daybell.toml has its own."""

NAME_PATTERN = r"^[a-z][a-z0-9_]{0,31}$"
Name = Annotated[
    str,
    StringConstraints(pattern=NAME_PATTERN),
    pattern_means("1 to 32 lowercase letters, digits and underscores, and begin with a letter"),
]


class Category(Section):
    name: str
    """What Android shows in the app's notification settings."""
    queue: CategoryQueue
    channel: Annotated[
        str,
        StringConstraints(pattern=r"^[A-Za-z0-9._-]{1,64}$"),
        pattern_means("1 to 64 letters, digits, dots, underscores and hyphens"),
    ]
    sound: Annotated[
        str,
        StringConstraints(pattern=r"^[a-z0-9_.]{1,64}$"),
        pattern_means("1 to 64 lowercase letters, digits, dots and underscores"),
    ]
    discreet: Name = "discreet"
    """The template that is shown instead of the reminder's text to users who have set `discreet`."""
    urgent: bool = False
    """Its pushes ignore quiet hours and the daily cap, and go first at the rate limit."""
    resend_unconfirmed: bool = Field(default_factory=lambda others: others.get("urgent", False))
    """Send a push again when it isn't known whether a provider accepted it, at the risk of ringing twice."""

    @field_validator("queue", mode="before")
    @classmethod
    def _not_the_queue_of_broadcasts(cls, queue: Any) -> Any:
        if queue == BROADCAST_QUEUE:
            raise ValueError(f"{queue} is only for broadcasts; use one of {', '.join(CATEGORY_QUEUES)}")
        return queue

    def made_urgent(self) -> Self:
        return self.model_copy(update={"urgent": True, "resend_unconfirmed": True})


class Catalog(Section):
    default_locale: Locale = "en"
    categories: dict[Name, Category]
    templates: dict[Name, Template]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if FALLBACK_CATEGORY not in self.categories:
            raise ValueError(
                f"categories.{FALLBACK_CATEGORY} is missing: it stands in for any that is removed"
            )
        for needed in (TEST_TEMPLATE, *(category.discreet for category in self.categories.values())):
            if needed not in self.templates:
                raise ValueError(f"templates.{needed} is missing")
        for name, translations in self.templates.items():
            if self.default_locale not in translations:
                raise ValueError(f"templates.{name} has no text in the default locale, {self.default_locale}")
        return self

    def category(self, name: str) -> Category:
        """A category that has been removed from the file rings as the fallback. `safety` stays urgent even then."""
        if found := self.categories.get(name):
            return found
        fallback = self.categories[FALLBACK_CATEGORY]
        return fallback.made_urgent() if name == SAFETY_CATEGORY else fallback

    @property
    def urgent_names(self) -> list[str]:
        return [
            name for name in dict.fromkeys([*self.categories, SAFETY_CATEGORY]) if self.category(name).urgent
        ]

    def name_in_use(self, name: str) -> str:
        """Returns the name of the category that `category` returns."""
        return name if name in self.categories else FALLBACK_CATEGORY

    def category_for_caregivers(self) -> Category:
        """Whatever the file says of `safety`, a push to a caregiver is urgent and is resent."""
        return self.category(SAFETY_CATEGORY).made_urgent()

    def lacks(self, category: str, template: str | None) -> list[str]:
        """Returns which of a reminder's two names it doesn't have, as `categories.safety` or `templates.pill`."""
        missing = [] if category in self.categories else [f"categories.{category}"]
        return (
            missing if template is None or template in self.templates else [*missing, f"templates.{template}"]
        )

    @property
    def own_templates(self) -> set[str]:
        """The names of those that a push may use although its content doesn't name them."""
        return {TEST_TEMPLATE, *_BUILT_IN, *(each.discreet for each in self.categories.values())}

    def with_templates(self, stored: Mapping[str, Template]) -> Self:
        """Returns the catalog in which these override the file's."""
        return self.model_copy(update={"templates": {**self.templates, **stored}}) if stored else self

    def translation(self, template: str, locale: str | None) -> tuple[str, Translation]:
        """Returns the best translation for a locale, or else the default locale's, and the locale that it is in.

        A built-in or a stored template may lack the default locale, and then gives its first.
        """
        translations = self.templates.get(template) or _built_in()[template]
        offered = tuple(translations)
        found = (
            (locale and len(offered) > 1 and best_match(locale, offered))
            or best_match(self.default_locale, offered)
            or offered[0]
        )
        return found, translations[found]


@cache
def _built_in() -> dict[str, Template]:
    return {
        template: {
            locale: Translation(
                vars={"name": "", "time": ""}, wordings=(TemplateWording(title=title, body=body),)
            )
            for locale, (title, body) in texts.items()
        }
        for template, texts in _BUILT_IN.items()
    }


def parse_catalog(raw: bytes, source: str) -> Catalog:
    try:
        return Catalog.model_validate(parse_toml(decode(raw)))
    except (NotUnicodeError, tomllib.TOMLDecodeError) as error:
        cause = str(error)
    except ValidationError as error:
        cause = " ".join(summarize(error, "a table").splitlines())  # A key can hold a line break.
    except RecursionError:
        cause = "it is nested too deep"
    except ValueError:  # Python refuses to convert thousands of digits.
        cause = "a number in it has too many digits"
    raise ConfigError(f"{source}: {cause}")


def parse_toml(text: str) -> dict[str, Any]:
    """tomllib needs no recursion for a key such as `a.b.c`, but memory that grows with the square of its parts."""
    if any(line.count(".") > _MAX_DOTS_IN_A_LINE for line in text.split("\n")):
        raise RecursionError
    return tomllib.loads(text)

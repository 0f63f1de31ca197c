"""The body of a PATCH of a user. It is a JSON Merge Patch: a field that is left out stays, and null resets it."""

from datetime import date, datetime
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, ValidationError

from daybell.api.models.fields import (
    Date,
    EndTime,
    Input,
    Locale,
    Moment,
    Time,
    Variables,
    Whole,
    Zone,
)
from daybell.api.models.ids import TAG
from daybell.api.models.merge_patch import merged
from daybell.api.models.pause import UserPauses, patched_user_pauses
from daybell.domain.catalog import Catalog
from daybell.domain.errors import RefusedError, json_pointer
from daybell.domain.record import Record
from daybell.domain.time.parsing import parse_date
from daybell.domain.time.quiet_hours import QuietHours
from daybell.domain.time.zones import to_wall
from daybell.domain.users import today_vars
from daybell.domain.users.import_history import without_hold
from daybell.domain.users.json_text import variables_to_json
from daybell.domain.users.settings_edits import with_settings
from daybell.domain.users.tags import patched_tags
from daybell.domain.users.user import User
from daybell.domain.users.zone_source import ZoneSource

_R = TypeVar("_R", bound=Record)


def _parse_tag_date(value: object) -> object:
    if value is True or value is None:
        return value
    if not isinstance(value, str):
        raise RefusedError("invalid_tag", "a tag is a date, true for today, or null to remove it")
    return parse_date(value)


def _check_tag_names(tags: dict[str, Any]) -> dict[str, Any]:
    return {TAG.check(name, json_pointer(name)): value for name, value in tags.items()}


_TagDate = Annotated[date | Literal[True] | None, BeforeValidator(_parse_tag_date)]


class QuietHoursPatch(Input):
    from_: Time | None = Field(None, alias="from")
    to: EndTime | None = None


class UserPatch(Input):
    READ_ONLY = frozenset({"userId", "notSending", "etag"})

    timezone: Zone | None = None
    locale: Locale | None = None
    locale_chosen: StrictBool | None = Field(
        None, description="As a GET gave it. With `false`, sending back the same `locale` doesn't choose it."
    )
    enabled: StrictBool | None = None
    categories: dict[str, StrictBool | None] | None = None
    quiet_hours: QuietHoursPatch | None = None
    daily_cap: Annotated[Whole, Field(ge=1, le=2400)] | None = None
    vars: Variables | None = None
    today_vars: Variables | None = Field(None, description="They override `vars` until the user's date ends.")
    today_date: Date | None = Field(
        None,
        description="As a GET gave it. Unless it is the user's date, the values in `todayVars` are ignored.",
    )
    discreet: StrictBool | None = None
    send_from: Moment | None = None
    pause: UserPauses = None
    tags: Annotated[dict[str, _TagDate], AfterValidator(_check_tag_names)] | None = Field(
        None, description="Only the backend sets them. `true` is today, or keeps the date that the tag has."
    )

    def applied_to(self, user: User, catalog: Catalog, now: datetime) -> User:
        blank = User(id=user.id)
        fields = {
            name: getattr(blank, name) if getattr(self, name) is None else getattr(self, name)
            for name in self.model_fields_set - {"locale_chosen", "today_date"}
        }
        is_sent_back = self.locale_chosen is False and self.locale == user.locale
        if "locale" in fields and not is_sent_back:
            fields["locale_chosen"] = True if self.locale else None
        if self.categories is not None:
            # Only new names are checked, so a category that has left daybell.toml can still be reset.
            for name in self.categories.keys() - user.categories.keys():
                check_category(name, catalog, json_pointer("categories", name))
            fields["categories"] = merged(user.categories, self.categories)
        if self.vars is not None:
            fields["vars"] = variables_to_json(merged(user.variables, self.vars))
        if self.quiet_hours is not None:
            detail = "quiet hours need both from and to, and the two must differ"
            refusal = RefusedError("invalid_quiet_hours", detail, "/quietHours")
            fields["quiet_hours"] = _patched(QuietHours, user.quiet_hours, self.quiet_hours, refusal)
        if "timezone" in fields:
            fields.setdefault("zone_source", self.timezone and ZoneSource(timezone=self.timezone))
        if "enabled" in fields:
            fields["imported"] = without_hold(user.imported)
        fields |= self._dated_fields(user, fields.get("timezone", user.timezone), now)
        return with_settings(user, now, **fields)

    def _dated_fields(self, user: User, zone: str | None, now: datetime) -> dict[str, Any]:
        """These take today's date in the zone that the user has after this patch."""
        fields: dict[str, Any] = {}
        if self.today_vars is not None:
            fields["today_vars"] = today_vars.patched(
                user.today_vars, self.today_vars, self.today_date, zone, now
            )
        if self.pause is not None:
            fields["pause"] = patched_user_pauses(user, self.pause, to_wall(now, zone or "UTC").date())
        if self.tags is not None:
            fields["tags"] = patched_tags(user.tags, self.tags, zone, now)
        return fields


def check_category(name: str, catalog: Catalog, pointer: str) -> None:
    if name not in catalog.categories:
        raise RefusedError("unknown_category", f"use one of {', '.join(catalog.categories)}", pointer)


def _patched(kind: type[_R], current: _R | None, patch: Input, if_invalid: RefusedError) -> _R | None:
    """Returns None if the patch leaves nothing of it."""
    given = merged(current and current.model_dump(exclude_none=True), patch.model_dump(exclude_unset=True))
    try:
        return kind.model_validate(given) if given else None
    except ValidationError:
        raise if_invalid from None

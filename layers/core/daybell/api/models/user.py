"""The body of a PATCH of a user. It is a JSON Merge Patch: a field that is left out stays, and null resets it."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import Field, StrictBool, ValidationError, field_validator

from daybell.api.models.fields import EndTime, Input, Locale, Moment, Time, Whole, Zone, to_json
from daybell.domain.catalog import Catalog
from daybell.domain.errors import RefusedError, json_pointer
from daybell.domain.time.quiet_hours import QuietHours
from daybell.domain.users.user import User

MAX_VARS_BYTES = 8192


class QuietHoursPatch(Input):
    from_: Time | None = Field(None, alias="from")
    to: EndTime | None = None


class UserPatch(Input):
    READ_ONLY = frozenset({"userId", "notSending"})

    timezone: Zone | None = None
    locale: Locale | None = None
    enabled: StrictBool | None = None
    categories: dict[str, StrictBool | None] | None = None
    quiet_hours: QuietHoursPatch | None = None
    daily_cap: Annotated[Whole, Field(ge=1, le=2400)] | None = None
    vars: dict[str, str | int | float | None] | None = None
    discreet: StrictBool | None = None
    send_from: Moment | None = None

    @field_validator("vars", mode="before")
    @classmethod
    def _plain_values(cls, values: Any) -> Any:
        for name, value in values.items() if isinstance(values, dict) else ():
            if isinstance(value, bool | dict | list):
                raise RefusedError(
                    "invalid_variable", "a variable is a string or a number", json_pointer(name)
                )
        return values

    def applied_to(self, user: User, catalog: Catalog, now: datetime) -> User:
        blank = User(id=user.id)
        fields = {
            name: getattr(blank, name) if getattr(self, name) is None else getattr(self, name)
            for name in self.model_fields_set
        }
        if self.categories is not None:
            # Only new names are checked, so a category that has left daybell.toml can still be reset.
            for name in self.categories.keys() - user.categories.keys():
                check_category(name, catalog, json_pointer("categories", name))
            fields["categories"] = _merged(user.categories, self.categories)
        if self.vars is not None:
            fields["vars"] = _variables(_merged(user.variables, self.vars))
        if self.quiet_hours is not None:
            fields["quiet_hours"] = _quiet_hours(user.quiet_hours, self.quiet_hours)
        return user.with_fields(now, **fields)


def check_category(name: str, catalog: Catalog, pointer: str) -> None:
    if name not in catalog.categories:
        raise RefusedError("unknown_category", f"use one of {', '.join(catalog.categories)}", pointer)


def _merged(current: dict[str, Any], patch: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in (current | patch).items() if value is not None}


def _variables(values: dict[str, Any]) -> str | None:
    text = to_json(values, "/vars")
    if text and len(text.encode()) > MAX_VARS_BYTES:
        raise RefusedError("too_long", f"a user's variables take at most {MAX_VARS_BYTES} bytes", "/vars")
    return text


def _quiet_hours(current: QuietHours | None, patch: QuietHoursPatch) -> QuietHours | None:
    merged = _merged(current.model_dump() if current else {}, patch.model_dump(exclude_unset=True))
    try:
        return QuietHours.model_validate(merged) if merged else None
    except ValidationError:
        detail = "quiet hours need both from and to, and the two must differ"
        raise RefusedError("invalid_quiet_hours", detail, "/quietHours") from None

"""The field `pause` of a reminder and of a user: one pause, or a list of them."""

from datetime import date
from functools import cache
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, StrictBool, TypeAdapter, ValidationError

from daybell.api.models.fields import ONLY_KNOWN_FIELDS, Date
from daybell.api.models.merge_patch import merged
from daybell.domain.errors import RefusedError
from daybell.domain.time.pause import MAX_PAUSES, Pause, UserPause
from daybell.domain.users.user import User


class PauseDates(Pause):
    """Local dates, both included. Without `from` it begins at once, and without `until` it has no end."""

    model_config = ONLY_KNOWN_FIELDS

    from_: Date | None = Field(None, alias="from")
    until: Date | None = None


class PausePatch(PauseDates):
    """It spares urgent categories, unless it has `includeUrgent`."""

    include_urgent: StrictBool | None = None


@cache
def _list_of(model: type[Pause]) -> TypeAdapter[Any]:
    return TypeAdapter(tuple[model, ...])  # type: ignore[valid-type]


def _one_or_a_list(model: type[Pause]) -> BeforeValidator:
    """Chooses between the two, so that an error has the place in the body and no word of the other."""

    def validate(given: Any) -> Any:
        if not isinstance(given, list | tuple):
            return None if given is None else model.model_validate(given)
        if len(given) > MAX_PAUSES:
            raise RefusedError("too_many_pauses", f"pause is a list of at most {MAX_PAUSES}")
        return _list_of(model).validate_python(given) or None

    return BeforeValidator(validate)


ReminderPauses = Annotated[PauseDates | tuple[PauseDates, ...] | None, _one_or_a_list(PauseDates)]
UserPauses = Annotated[PausePatch | tuple[PausePatch, ...] | None, _one_or_a_list(PausePatch)]


def _check_objects(given: Any) -> Any:
    if given is None or all(
        isinstance(each, dict) for each in (given if isinstance(given, list) else [given])
    ):
        return given
    raise RefusedError("dict_type", "must be a JSON object, or a list of them")


ReminderPausePatch = Annotated[dict[str, Any] | list[dict[str, Any]] | None, BeforeValidator(_check_objects)]
"""Its fields are checked once it is merged."""


def patched_pause(stored: tuple[Pause, ...], patch: dict[str, Any], today: date) -> dict[str, Any] | None:
    """Merges an object into the one pause that hasn't ended. Last year's `from` would silence a year of history.

    An `includeUrgent` stays only for a change of a running pause's end, so that no holiday stops medication unasked.
    Null for both dates removes the pause, unless that only repeats it.
    """
    unended, base = [each for each in stored if not each.has_ended(today)], {}
    if len(unended) == 1:
        is_extended = patch.keys() <= {"until"} and unended[0].covers(today)
        base = unended[0].model_dump(
            mode="json", exclude_none=True, exclude=None if is_extended else {"include_urgent"}
        )
    fields: dict[str, Any] = merged(base, patch)
    is_cleared = {"from", "until"} <= patch.keys() and not any(fields.values())
    is_repeated = len(unended) == 1 and not base
    return None if is_cleared and not is_repeated else fields


def patched_user_pauses(
    user: User, patch: PausePatch | tuple[PausePatch, ...], today: date
) -> UserPause | tuple[UserPause, ...] | None:
    """An empty object changes nothing, and one that takes away a pause's last field removes the pause."""
    if isinstance(patch, tuple):
        return tuple(UserPause.model_validate(each.model_dump(exclude_none=True)) for each in patch)
    if not (given := patch.model_dump(mode="json", exclude_unset=True)):
        return user.pause
    try:
        new = UserPause.model_validate(patched_pause(user.pauses, given, today) or {})
    except ValidationError:
        raise RefusedError("invalid_pause", "until can't be before from", "/pause") from None
    return None if new == UserPause() and user.pauses != (new,) else new

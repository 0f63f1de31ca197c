"""The field `pause` of a reminder and of a user: one pause, or a list of them."""

from datetime import date
from functools import cache
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, StrictBool, TypeAdapter

from daybell.api.models.fields import ONLY_KNOWN_FIELDS, Date
from daybell.api.models.merge_patch import merged
from daybell.domain.errors import RefusedError
from daybell.domain.time.pause import MAX_PAUSES, Pause, UserPause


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


def pause_to_patch(stored: tuple[Pause, ...], patch: dict[str, Any], today: date) -> dict[str, Any]:
    """Returns what an object is merged into. Left in, last year's `from` would silence a year of history.

    An `includeUrgent` stays only for a change of a running pause's end, so that no holiday stops medication unasked.
    """
    unended = [each for each in stored if not each.has_ended(today)]
    if len(unended) != 1:
        return {}
    is_extended = patch.keys() == {"until"} and unended[0].covers(today)
    return unended[0].model_dump(
        mode="json", exclude_none=True, exclude=None if is_extended else {"include_urgent"}
    )


def patched_user_pauses(
    stored: tuple[UserPause, ...], patch: PausePatch | tuple[PausePatch, ...], today: date
) -> UserPause | tuple[UserPause, ...] | None:
    """An object that leaves nothing of the pause removes it, unless it repeats a pause that has neither date."""
    if isinstance(patch, tuple):
        return tuple(UserPause.model_validate(each.model_dump(exclude_none=True)) for each in patch)
    given = patch.model_dump(mode="json", exclude_unset=True)
    if not given and len(stored) > 1:
        return stored
    fields = merged(pause_to_patch(stored, given, today), given)
    if fields.get("until", "9") < fields.get("from", ""):
        raise RefusedError("invalid_pause", "until can't be before from", "/pause")
    new = UserPause.model_validate(fields)
    return None if new == UserPause() and stored != (new,) else new

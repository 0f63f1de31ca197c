"""The fields that a reminder and a notification share: what the push says, and how long it is worth sending."""

from typing import Annotated, Any, TypeVar

from pydantic import Field, StrictBool

from daybell.api.models.fields import Input, Variables, Whole
from daybell.domain.errors import RefusedError
from daybell.domain.sending.notification import check_size
from daybell.domain.users.content import MAX_LATE_LIMIT_MINUTES, Content
from daybell.domain.users.json_text import to_json, variables_to_json

_C = TypeVar("_C", bound=Content)


class ContentInput(Input):
    title: str | None = None
    body: str | None = None
    template: str | None = None
    url: str | None = None
    data: dict[str, Any] | None = None
    late_limit_minutes: Annotated[Whole, Field(ge=1, le=MAX_LATE_LIMIT_MINUTES)] | None = None
    ignore_quiet_hours: StrictBool | None = None
    vars: Variables | None = Field(None, description="For its template. They win over the user's.")

    def check_text(self) -> None:
        if self.template is None and not (self.title or "").strip():
            raise RefusedError("missing", "give a title, or a template in its place", "/title")
        if self.template is not None and (self.title or self.body):
            raise RefusedError(
                "text_and_template", "a template takes the place of title and body", "/template"
            )

    def to_store(self, model: type[_C], **fields: Any) -> _C:
        """Returns those of its fields that the model has, and these. Refuses a push that could be too big."""
        given = self.model_dump(exclude_none=True, exclude={"data", "vars", *fields})
        stored = {"data": to_json(self.data, "/data"), "vars": variables_to_json(self.vars)}
        content = model.model_validate(given | stored | fields)
        check_size(content)
        return content

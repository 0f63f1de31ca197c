"""The ids that callers choose. None can hold a slash, which separates them in keys and paths."""

import re
from typing import Annotated, NamedTuple
from urllib.parse import unquote

from pydantic import AfterValidator, BeforeValidator, WithJsonSchema

from daybell.domain.catalog import NAME_PATTERN
from daybell.domain.errors import RefusedError


class IdRule(NamedTuple):
    pattern: str
    in_words: str

    def check(self, text: str, pointer: str = "") -> str:
        if not re.fullmatch(self.pattern, text):
            raise RefusedError("string_pattern_mismatch", self.in_words, pointer)
        return text

    def schema(self) -> dict[str, str]:
        return {"type": "string", "pattern": self.pattern}


USER_ID = IdRule(
    r"^[A-Za-z0-9_-][A-Za-z0-9._@|:+='~-]{0,254}$",
    "a user id has 1 to 255 letters, digits and . _ - @ | : + = ' ~, and begins with a letter, a digit, _ or -",
)
LABEL = IdRule(
    r"^[A-Za-z0-9_-][A-Za-z0-9._-]{0,63}$",
    "a label has 1 to 64 letters, digits, dots, underscores and hyphens, and doesn't begin with a dot",
)
NOTIFICATION_ID = LABEL._replace(in_words=LABEL.in_words.replace("a label", "a notification's id"))
TAG = LABEL._replace(in_words=LABEL.in_words.replace("a label", "a tag"))
TEMPLATE_NAME = IdRule(
    NAME_PATTERN,
    "a template's name has 1 to 32 lowercase letters, digits and underscores, and begins with a letter",
)
DEVICE_ID = IdRule(
    r'^(?!\.+$)[ !"$&-.0->@-~]{1,128}$',
    "a device id has 1 to 128 printable ASCII characters other than / ? # and %, and isn't only dots",
)

UserId = Annotated[str, AfterValidator(lambda text: USER_ID.check(text)), WithJsonSchema(USER_ID.schema())]
Label = Annotated[str, AfterValidator(lambda text: LABEL.check(text)), WithJsonSchema(LABEL.schema())]
NotificationId = Annotated[
    str, AfterValidator(lambda text: NOTIFICATION_ID.check(text)), WithJsonSchema(LABEL.schema())
]
TagName = Annotated[str, AfterValidator(lambda text: TAG.check(text)), WithJsonSchema(LABEL.schema())]
TemplateName = Annotated[
    str, AfterValidator(lambda text: TEMPLATE_NAME.check(text)), WithJsonSchema(TEMPLATE_NAME.schema())
]
DeviceId = Annotated[
    str, AfterValidator(lambda text: DEVICE_ID.check(text)), WithJsonSchema(DEVICE_ID.schema())
]

Unquoted = BeforeValidator(lambda text: unquote(text))
"""For an id in a path, which `normalize_event` has quoted for the router."""

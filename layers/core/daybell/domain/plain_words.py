"""Words pydantic's errors for someone who wrote JSON or TOML, and needn't know Python. No value is ever quoted."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from daybell.domain.errors import RefusedError

MISSING = "is missing"
NOT_ALLOWED = "isn't allowed here"
"""For a kind of error that has no words of its own."""

IN_A_KEY = "[key]"
"""The last step of an error's location, if an object's key is wrong and not its value."""

_WORDS = {
    "missing": MISSING,
    "extra_forbidden": "there is no such field",
    "model_type model_attributes_type dict_type mapping_type dataclass_type": "must be {object}",
    "list_type tuple_type set_type frozen_set_type named_tuple_type arguments_type": "must be a list",
    "string_type string_unicode path_type": "must be a string",
    "bool_type bool_parsing": "must be true or false",
    "int_type int_parsing int_from_float": "must be a whole number",
    "int_parsing_size": "has too many digits",
    "float_type float_parsing": "must be a number",
    "finite_number": "must be a finite number",
    "none_required": "must be null",
    "literal_error enum": "must be {expected}",
    "greater_than": "must be more than {gt}",
    "greater_than_equal": "must be at least {ge}",
    "less_than": "must be less than {lt}",
    "less_than_equal": "must be at most {le}",
    "multiple_of": "must be a multiple of {multiple_of}",
    "string_too_short": "must have at least {min_length} characters",
    "string_too_long": "must have at most {max_length} characters",
    "too_short": "must have at least {min_length} items",
    "too_long": "must have at most {max_length} items",
    "string_pattern_mismatch": "must be a value that Daybell gave, unchanged",
    "date_type date_parsing date_from_datetime_parsing date_from_datetime_inexact": (
        "must be a date such as 2027-03-01"
    ),
    "datetime_type datetime_parsing datetime_from_date_parsing timezone_aware": (
        "must be an instant with its offset, such as 2027-01-15T09:00:00Z"
    ),
    "time_delta_type time_delta_parsing": "must be a duration such as PT30M",
    "ip_v4_network": "must be a range of addresses such as 10.42.0.0/20",
    "recursion_loop recursion_depth_exceeded": "is nested too deep",
    "value_error": "{error}",
}
_WORDS_BY_CODE = {code: words for codes, words in _WORDS.items() for code in codes.split()}
_JSON_CONSTANTS = {"True": "true", "False": "false", "None": "null"}


def in_plain_words(error: Mapping[str, Any], an_object: str = "a JSON object") -> str:
    """Says what one of `ValidationError.errors()` expected. The result reads on from the field's name and a colon."""
    facts = {name: _as_in_json(name, fact) for name, fact in error.get("ctx", {}).items()}
    if error["type"] in ("string_too_short", "too_short") and facts["min_length"] == 1:
        return "can't be empty"
    words = _WORDS_BY_CODE.get(error["type"], NOT_ALLOWED).format(object=an_object, **facts)
    return (
        f"as a name, it {words}" if error["loc"][-1:] == (IN_A_KEY,) and words.startswith("must") else words
    )


def summarize(error: ValidationError, an_object: str = "a JSON object") -> str:
    """Returns one line that names each bad field and the cause."""
    return "; ".join(
        ": ".join(filter(None, [".".join(place_of(each)), in_plain_words(each, an_object)]))
        for each in error.errors()
        if each["type"] != "default_factory_not_called"  # It only follows from another error.
    )


def place_of(error: Mapping[str, Any]) -> list[str]:
    return [str(step) for step in error["loc"] if step != IN_A_KEY]


def pattern_means(words: str) -> WrapValidator:
    """Explains the pattern before it in an `Annotated`. Only a string that Daybell itself makes can do without."""

    def validate(value: object, handler: ValidatorFunctionWrapHandler) -> object:
        try:
            return handler(value)
        except ValidationError as error:
            if error.errors()[0]["type"] != "string_pattern_mismatch":
                raise
        raise RefusedError("string_pattern_mismatch", f"must have {words}")

    return WrapValidator(validate)


def _as_in_json(name: str, fact: object) -> object:
    if name == "expected":  # Pydantic writes the choices as Python would: 'ios', <Kind.TEST: 'test'> or None.
        choices = re.sub(r"<[\w.]+: (.*?)>", r"\1", str(fact)).replace("'", '"')
        return re.sub(r"\b(True|False|None)\b", lambda found: _JSON_CONSTANTS[found[0]], choices)
    return int(fact) if isinstance(fact, float) and fact.is_integer() else fact

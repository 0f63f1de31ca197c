"""Stores a long list or table as JSON text, which a process parses once however often it reads the user.

A user at the limits has 120,000 times in `dateTimes`. Parsing those for each of their pushes would delay other users'.
"""

from functools import cache, lru_cache
from typing import Any

from pydantic import (
    GetCoreSchemaHandler,
    SerializationInfo,
    SerializerFunctionWrapHandler,
    TypeAdapter,
    ValidatorFunctionWrapHandler,
)
from pydantic_core import CoreSchema, core_schema

_KEY = "packed"


class Packed:
    """An annotation. A model's JSON has the value itself, and only its document has the text."""

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        @cache
        def adapter() -> TypeAdapter[Any]:
            return TypeAdapter(source)

        @lru_cache(maxsize=128)
        def unpack(text: str) -> Any:
            return adapter().validate_json(text)

        def validate(value: Any, as_usual: ValidatorFunctionWrapHandler) -> Any:
            is_packed = isinstance(value, dict) and isinstance(value.get(_KEY), str)
            return unpack(value[_KEY]) if is_packed else as_usual(value)

        def serialize(value: Any, as_usual: SerializerFunctionWrapHandler, info: SerializationInfo) -> Any:
            if info.mode_is_json() or not isinstance(value, dict | tuple):
                return as_usual(value)
            return {_KEY: adapter().dump_json(value, exclude_none=True).decode()}

        schema = handler(source)
        serialization = core_schema.wrap_serializer_function_ser_schema(
            serialize, schema=schema, info_arg=True
        )
        return core_schema.no_info_wrap_validator_function(validate, schema, serialization=serialization)

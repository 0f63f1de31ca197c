"""The result of one health check. `daybell doctor` lists every result, and `daybell status` only the failures."""

from typing import Literal

from pydantic import Field

from daybell.domain.record import Record


class Check(Record):
    name: str
    result: Literal["ok", "warning", "failed", "skipped"]
    detail: str
    fix: str | None = Field(None, description="What to do about a warning or a failure.")


class Checks(Record):
    items: list[Check]


def passed(name: str, detail: str) -> Check:
    return Check(name=name, result="ok", detail=detail)


def warning(name: str, detail: str, fix: str) -> Check:
    return Check(name=name, result="warning", detail=detail, fix=fix)


def failed(name: str, detail: str, fix: str) -> Check:
    return Check(name=name, result="failed", detail=detail, fix=fix)


def skipped(name: str, detail: str) -> Check:
    return Check(name=name, result="skipped", detail=detail)

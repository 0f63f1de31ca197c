"""Reads what a phone showed into the diary's terms."""

import re
from datetime import date, datetime, time
from typing import Any

from trials.phones.model.diary import Shown
from trials.phones.model.story import Line


def read_shown(device: str, drawn: dict[str, Any]) -> Shown:
    """`drawn` is an entry of the stand-in's `shown`."""
    text = "\n".join(filter(None, (drawn.get("title"), drawn.get("body"))))
    kind = drawn["data"]["daybell"]["kind"]
    lines = frozenset() if kind == "alarms_stale" else lines_of(drawn["data"], text)
    says_to_check = "check the app" in text.lower()
    return Shown(
        datetime.fromisoformat(drawn["at"]), device, drawn["by"] == "alarm", kind, lines, says_to_check
    )


def lines_of(data: dict[str, Any], text: str = "") -> frozenset[Line]:
    about = data["daybell"]
    day, slot = date.fromisoformat(about["localDate"]), time.fromisoformat(about["slot"])
    labels = about.get("labels") or [about["label"]]
    user = data.get("user") or about["alarm"]["userId"].rpartition("-")[2]
    return frozenset(Line.of(user, label, day, slot, _milligrams(label, text)) for label in labels)


def _milligrams(label: str, text: str) -> int | None:
    found = re.search(rf"(\d+) mg of {label}", text)
    return int(found[1]) if found else None

"""Reads pushes and the API's responses into the diary's terms."""

import re
from datetime import date, datetime
from typing import Any

from trials.patient.model.diary import Listed, Push
from trials.patient.model.schedules import EXTRA_SECOND, Dose
from trials.patient.model.story import Story


def dose_of(story: Story, about: dict[str, Any]) -> Dose:
    day, slot = date.fromisoformat(about["localDate"]), about["slot"]
    if slot[5:] == EXTRA_SECOND:
        return Dose.extra(day, slot)
    return story.situations[0].schedule.dose(day, slot)


def labels_in(push: dict[str, Any]) -> list[str]:
    about = push["data"]["daybell"]
    return list(about.get("labels") or [about["label"]])


def read_push(story: Story, at: datetime, device: str, push: dict[str, Any]) -> Push:
    """What a push says of one drug. In a push of several, that is the line with the drug's title."""
    about, lines = push["data"]["daybell"], (push.get("body") or "").splitlines()
    own = [line for line in lines if story.label.title() in line or len(labels_in(push)) == 1]
    amount = " and ".join(re.findall(r"\d+ mg", " ".join(own))) or None
    group = about["label"] if about["label"] != story.label else None
    return Push(
        at, dose_of(story, about), about["slot"], about["kind"], device, about["messageId"], amount, group
    )


def read_occurrences(story: Story, items: list[dict[str, Any]]) -> list[Listed]:
    return [
        Listed(
            dose_of(story, item),
            datetime.fromisoformat(item["scheduledAt"]),
            item["state"],
            item["rang"],
            item["reason"],
            item["dose"],
        )
        for item in items
        if item["label"] == story.label
    ]

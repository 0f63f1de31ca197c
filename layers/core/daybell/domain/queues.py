"""The broker's queues. Each category is assigned to one in daybell.toml."""

from typing import Literal

Queue = Literal["meal", "mood", "activity", "safety", "reminder"]
QUEUES: tuple[Queue, ...] = ("meal", "mood", "activity", "safety", "reminder")

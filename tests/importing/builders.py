"""Builds users, devices and reminders as an import file has them."""

from pathlib import Path

from tests.world import token

EXAMPLES = Path(__file__).parents[2] / "examples" / "import"


def phone(name="u1", **fields):
    return {"deviceId": "d1", "token": token(name)} | fields


def lunch(*times, **fields):
    schedule = {"times": list(times or ["12:00"])}
    return {"label": "lunch", "category": "meal", "title": "Lunch", "schedule": schedule} | fields


def person(name="u1", *times, **fields):
    return {
        "userId": name,
        "timezone": "UTC",
        "devices": [phone(name)],
        "reminders": [lunch(*times)],
    } | fields


def pushed_tokens(world):
    return sorted(push["to"] for push in world.pushes())

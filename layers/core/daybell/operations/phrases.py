"""Formats counts and durations for a person to read."""

from datetime import timedelta


def counted(number: int, noun: str, limit: int | None = None) -> str:
    """Returns "1 user" or "1,200 users". If counting stopped at `limit`, it adds a plus: "20,000+ users"."""
    return f"{number:,}{'+' if number == limit else ''} {noun}{'' if number == 1 else 's'}"


def duration(span: timedelta) -> str:
    """Formats a span in a unit that suits its size: "2.5 s", "45 s", "7 min", "3 hours" or "4 days"."""
    seconds = max(0.0, span.total_seconds())
    if seconds < 10:
        return f"{seconds:.1f} s"
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 2 * 3600:
        return f"{seconds / 60:.1f} min".replace(".0 ", " ")
    return f"{seconds / 3600:.0f} hours" if seconds < 48 * 3600 else f"{seconds / 86400:.0f} days"

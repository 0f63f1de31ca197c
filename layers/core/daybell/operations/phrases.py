"""Numbers and durations as a person says them."""

from datetime import timedelta


def counted(number: int, noun: str, limit: int | None = None) -> str:
    """A count that reached `limit` was cut short there."""
    return f"{number:,}{'+' if number == limit else ''} {noun}{'' if number == 1 else 's'}"


def duration(span: timedelta) -> str:
    seconds = max(0.0, span.total_seconds())
    if seconds < 10:
        return f"{seconds:.1f} s"
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 2 * 3600:
        return f"{seconds / 60:.1f} min".replace(".0 ", " ")
    return f"{seconds / 3600:.0f} hours" if seconds < 48 * 3600 else f"{seconds / 86400:.0f} days"

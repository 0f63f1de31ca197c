"""How much an import reads at once. Beyond these it stops before anything is sent, so its memory stays bounded."""

MAX_LINE = 8_000_000
"""Characters in a line, a row or a JSON document. A page of `GET /export` fits."""

MAX_CELL = 1_000_000
"""Characters. A cell of the rejected rows holds a user's whole document."""

MAX_ROWS_PER_USER = 10_000
MAX_CHARACTERS_PER_USER = 16_000_000


def too_long(what: str, limit: int) -> str:
    return f"{what} is longer than the limit of {limit:,} characters"

"""How much of the database one report may read."""

COUNT_LIMIT = 20_000
"""The most documents that one query reads. That many messages are about 10 MB, which fits the query timeout."""

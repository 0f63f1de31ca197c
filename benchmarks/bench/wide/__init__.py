"""The case `wide`: every route and command at two sizes, on varied data."""

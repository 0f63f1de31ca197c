"""Seeded stories of the real client on stand-in phones, against the real server."""
